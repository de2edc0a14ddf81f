import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from league.support import gunner

from tankyard import Entrant, RobotLoadError, Rules
from tankyard.errors import RobotError, TankyardWarning
from tankyard.hosting.runtimes.java.installation import api_jar, find_runtime
from tankyard.league import Challenge, challenge, read_challenge, replay_battle, tournament
from tankyard.league.errors import ChallengeFileError
from tankyard.league.fixtures import Outcome, SideOutcome
from tankyard.league.formats.rrc import SCORINGS
from tankyard.league.formats.scorings import figure

DATA = Path(__file__).parent / "data"
LADDER = {"Movers": [["sample.Walls"], ["sample.Crazy"]], "Sitters": [["sample.TrackFire"]]}


def test_the_samples():
    assert read_challenge(DATA / "duels.rrc") == Challenge("Club ladder", LADDER, "PERCENT_SCORE", 5)
    melee = {"": [["sample.Walls", "sample.Crazy", "sample.Fire"]]}
    assert read_challenge(DATA / "melee.rrc") == Challenge("Club melee", melee, "SURVIVAL_FIRSTS", 5, Rules(1000, 1000))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n# ours\n" + text.replace("\n", " \t\n\n"),
        lambda text: text.replace("PERCENT_SCORE", "Percent score").replace("5 rounds", "5 Rounds").replace(" {", "{"),
        lambda text: text.replace("Walls", "Walls,").rstrip(),
    ],
)
def test_files_as_people_save_them(change, tmp_path):
    (tmp_path / "c.rrc").write_bytes(change((DATA / "duels.rrc").read_text()).encode())
    assert read_challenge(tmp_path / "c.rrc") == read_challenge(DATA / "duels.rrc")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "too short"),
        ("A\nBEST\n5\nDuck", "line 2: the scoring"),
        ("A\nPERCENT_SCORE\nfive\nDuck", "line 3: this must give the rounds"),
        ("A\nPERCENT_SCORE\n" + "9" * 5000 + "\nDuck", "line 3: this must give the rounds"),
        ("A\nPERCENT_SCORE\n5\n800\n60\nDuck", "line 5: The field's height"),
        ("A\nPERCENT_SCORE\n5\nG {\nDuck", "line 4: this group is never closed"),
        ("A\nPERCENT_SCORE\n5\nDuck\n}", "line 5: this } closes no group"),
        ("A\nPERCENT_SCORE\n5\nG {\nH {", "line 5: the group of line 4"),
        ("A\nPERCENT_SCORE\n5\nG {\n}", "no opponents"),
        ("A\0", "Save it as UTF-8"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=range(11),
)
def test_faults_name_their_line(text, message, write):
    with pytest.raises(ChallengeFileError, match=message):
        read_challenge(write("c.rrc", text))


PIECES = st.sampled_from(["PERCENT_SCORE", "5 rounds", "0", "1000", "G {", "{", "}", "a.B 1.0, c.D", ",", "#", "²"])


@given(st.booleans(), st.lists(PIECES | st.text(max_size=8), max_size=10))
def test_any_text_is_read_or_refused(tmp_path_factory, has_heading, lines):
    path = tmp_path_factory.getbasetemp() / "fuzz.rrc"
    path.write_bytes(("A\nBULLET_DAMAGE\n3\n" * has_heading + "\n".join(lines)).encode())
    try:
        found = read_challenge(path)
    except ChallengeFileError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(name.strip() for group in found.groups.values() for line in group for name in line)


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        ("PERCENT_SCORE", (75 + 50) / 2),
        ("SURVIVAL_FIRSTS", (100 + 80) / 2),
        ("SURVIVAL_SCORE", (90 + 60) / 2),
        ("BULLET_DAMAGE", 70),
        ("MOVEMENT_CHALLENGE", 100 - (10 + 40) / 2),
        ("ENERGY_CONSERVED", 75),
    ],
)
def test_worked_scorings(scoring, expected):
    sides = (900, 450, 350, 4), (300, 50, 50, 0), (900, 300, 200, 1)
    outcome = Outcome(0, tuple(SideOutcome(a, b, 0, c, 0, 0, 0, d, 0, 0) for a, b, c, d in sides))
    assert figure(scoring, outcome, rounds=5) == pytest.approx(expected)


def test_the_command(write, command):
    write("club/rival.py", gunner())
    write("club/c.rrc", "Club\nPERCENT_SCORE\n2\nMovers {\nrival\nSpinner, Spinner\n}\nSitters {\nDuck\n}")
    result = json.loads(command("challenge", "club/c.rrc", "Hunter", "--battles", 3, "--json", "--workers", 1).stdout)
    movers, sitters = result["groups"]
    assert [line["opponents"] for line in movers["lines"]] == [["rival"], ["Spinner", "Spinner"]]
    assert movers["score"] == pytest.approx(sum(line["score"] for line in movers["lines"]) / 2)
    assert result["score"] == pytest.approx((movers["score"] + sitters["score"]) / 2)
    assert (result["battles"], sitters["score"]) == (9, 100)
    assert result["low"] < result["score"] < result["high"]
    again = command("challenge", "club/c.rrc", "Hunter", "--battles", 3)
    assert "Played 0 battles" in again.stderr
    assert f"{result['score']:.2f}" in again.stdout


def test_every_missing_opponent_is_named_at_once(write):
    with pytest.raises(RobotLoadError, match=r"(?s)no\.Such 1\.0.*no\.Other"):
        challenge(write("c.rrc", "A\nPERCENT_SCORE\n1\nno.Such 1.0\nDuck, no.Other"), "Hunter")


QUICK = {"battles": 2, "seed": 1, "workers": 1}


def course(scoring, opponent="Hunter"):
    return Challenge("Course", {"": [[opponent]]}, scoring, rounds=2)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_a_crash_gets_no_score(scoring, write):
    with pytest.raises(RobotError, match=r"(?s)crash\.py.*line 5.*ZeroDivisionError.*--allow-errors"):
        challenge(course(scoring), write("crash.py", gunner(first="1 / 0")), **QUICK)


@pytest.mark.parametrize("first", ["1 / (self.round_num - 1)", "self.ahead(50); raise SystemExit"])
def test_nor_does_a_later_crash_or_a_forfeit(first, write):
    with pytest.raises(RobotError, match="late went wrong"):
        challenge(course("MOVEMENT_CHALLENGE"), write("late.py", gunner(first=first)), **QUICK)


def test_a_mistyped_parameter_in_a_handler_is_an_error_even_from_the_database(write, tmp_path):
    robot = Entrant(write("mine.py", gunner().replace('.get("power", 2)', '["power"]')), params={"powr": 2})
    for _ in range(2):
        with pytest.raises(RobotError, match=r"(?s)mine\.py.*line 12.*KeyError: 'power'"):
            challenge(course("PERCENT_SCORE"), robot, db=tmp_path / "t.db", **QUICK)


def test_a_crashing_opponent_never_passes_unmentioned(write):
    broken = course("MOVEMENT_CHALLENGE", write("gun.py", gunner(first="1 / 0")))
    with pytest.warns(TankyardWarning, match="gun had 1 error"):
        challenge(broken, "Spinner", **QUICK)


def test_the_command_refuses_a_crash_or_if_told_to_scores_it_0(write, command):
    write("crash.py", gunner(first="1 / 0"))
    write("c.rrc", "A\nMOVEMENT_CHALLENGE\n2\nHunter")
    args = "challenge", "c.rrc", "crash.py", "--battles", 1, "--workers", 1, "--json"
    refused = command(*args)
    assert (bool(refused.returncode), refused.stdout, "crash.py" in refused.stderr) == (True, "", True)
    assert json.loads(command(*args, "--allow-errors").stdout)["score"] == 0


def test_a_line_that_is_listed_twice_is_no_more_evidence():
    once, twice = (
        challenge(Challenge("A", {"": [["Spinner"]] * times}, rounds=3), "Rammer", **QUICK | {"battles": 12})
        for times in (1, 2)
    )
    assert 0 < once.low < once.high < 100
    assert (twice.low, twice.high) == pytest.approx((once.low, once.high))


@pytest.fixture
def java():
    try:
        find_runtime()
        assert shutil.which("javac")
    except (RobotLoadError, AssertionError):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("A JDK and Robocode are needed")


def test_java_robots(java, write, tmp_path):
    source = write(
        "club/Mover.java",
        "package club; public class Mover extends robocode.Robot { public void run() { ahead(99); } }",
    )
    subprocess.run(["javac", "-cp", api_jar(), source], check=True)
    settings = {"db": tmp_path / "t.db", "battles": 1, "workers": 1}
    file = write("c.rrc", "A\nBULLET_DAMAGE\n1\nclub.Mover")
    [line] = challenge(file, "Hunter", **settings).groups[0].lines
    assert line.opponents == ["club.Mover"]
    assert line.score > 50
    os.utime(source.with_suffix(".class"), (10**9, 10**9))
    assert challenge(file, "Hunter", **settings).played == 0
    assert tournament([tmp_path / "club", "Hunter"], rounds=1, **settings).standings[1].name == "club.Mover"
    shutil.rmtree(tmp_path / "club")
    assert replay_battle(line.worst_battle, tmp_path / "t.db").mismatch is None
