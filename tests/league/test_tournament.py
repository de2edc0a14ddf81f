import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from league.support import gunner, write_class
from old_kernel import WITHOUT_LANDLOCK

from tankyard import Battle, Entrant, Robot, RobotLoadError, Rules, SettingError, Team
from tankyard.league import replay_battle, tournament
from tankyard.league.errors import StoreError

QUICK = {"rounds": 2, "battles": 1, "seed": 1, "workers": 1}


def by_name(result):
    return {standing.name: standing for standing in result.standings}


def test_a_teachers_folder(write, command, tmp_path):
    write("class/one two.py", gunner(50))
    write("class/=sum(1).py", gunner(90))
    write("class/Second Set/my_robot.py", gunner(130, first="1 / 0"))
    write("class/folder/robot.py", gunner(170, first="import helper"))
    write("class/folder/helper.py", "")
    write("class/typo.py", "def run(:")
    write("class/damaged.jar", "not a jar")
    write("class/deep/homework/my_robot.py", gunner())
    write("class/notebook.ipynb", "{}")
    write("class/notes.txt", "")
    write("class/Second Set/lone.py", "import my_robot")
    done = command(
        *("tournament", "class", "class/one two.py", "Duck", "Warden", "--battles", 2, "--rounds", 2),
        *("--csv", "out.csv", "--json", "--workers", 1),
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    standings = {each["name"]: each for each in result["standings"]}
    assert set(standings) == {"one two", "=sum(1)", "Second Set/my_robot", "folder", "Duck"}
    assert [each["rank"] for each in result["standings"]] == [1, 2, 3, 4, 5]
    assert all(
        each["battles"] == 8 and each["aps_low"] <= each["aps"] <= each["aps_high"] for each in standings.values()
    )
    assert standings["folder"]["errors"] == []
    assert "class/Second Set/my_robot.py, line 5" in standings["Second Set/my_robot"]["errors"][0]
    broken = {each["name"]: each["error"] for each in result["broken"]}
    assert set(broken) == {"typo", "damaged", "Warden", "deep", "notebook", "Second Set/lone"}
    assert "class/deep has no robot at its top level" in broken["deep"]
    assert "cannot import its neighbours" in broken["Second Set/lone"]
    assert "class/typo.py, line 1" in broken["typo"]
    assert "Played 20 battles, kept in tankyard.db" in done.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert float(rows["'=sum(1)"]["aps"]) == standings["=sum(1)"]["aps"]
    assert "SyntaxError" in rows["typo"]["errors"]

    listed = command(
        "tournament", "folder", "Duck", "--robots", "class", "--battles", 2, "--rounds", 2, "--list", "Duck"
    )
    assert "Played 0 battles" in listed.stderr
    battle_id = listed.stdout.split()[0]
    (tmp_path / "class").rename(tmp_path / "gone")
    again = command("tournament", "--replay", battle_id, "--record", "again.replay")
    assert "came out the same" in again.stderr
    assert "folder" in again.stdout
    assert (tmp_path / "again.replay").stat().st_size


def test_standings_come_from_the_battles_that_battle_plays():
    result = tournament(["Spinner", "Hunter"], **QUICK | {"battles": 3})
    shares, firsts = [], 0
    for fixture, _ in result.battles:
        played = Battle([player.name for player in fixture.players], rounds=2, seed=fixture.seed).run()
        scores = {score.name: score for score in played.scores}
        shares.append(100 * scores["Hunter"].total / (scores["Hunter"].total + scores["Spinner"].total))
        firsts += scores["Hunter"].firsts
    assert len({fixture.seed for fixture, _ in result.battles}) == 3
    assert by_name(result)["Hunter"].aps == pytest.approx(sum(shares) / 3)
    assert by_name(result)["Hunter"].survival == pytest.approx(100 * firsts / 6)
    assert f"{sum(shares) / 3:.2f}" in str(result)


def test_order_and_workers_do_not_matter(undisturbed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = sorted(write_class(Path("class")).iterdir(), reverse=True)
    assert tournament(files, battles=5, rounds=2, seed=5, workers=3).to_dict() == undisturbed


def test_only_what_is_missing_is_played(tmp_path):
    folder, settings = write_class(tmp_path / "class", 3), QUICK | {"db": tmp_path / "t.db"}
    reports = []
    first = tournament([folder], on_progress=reports.append, **settings)
    assert first.played == 3
    assert [(each.done, each.total, each.unit) for each in reports[2::4]] == [(3, 3, "robots tried"), (3, 3, "battles")]
    again = tournament([folder], **settings | {"seed": None})
    assert (again.played, again.to_dict()) == (0, first.to_dict())
    (folder / "c.py").rename(folder / "renamed.py")
    assert tournament([folder], **settings).played == 0
    (folder / "copy.py").write_text((folder / "a.py").read_text())
    (folder / "b.py").write_text(gunner(77))
    assert tournament([folder], **settings).played == 5  # all but a against renamed
    pair = [folder / "a.py", folder / "b.py"]
    assert tournament([Entrant(pair[0], params={"power": 3}), pair[1]], **settings).played == 1
    assert tournament(pair, rules=Rules(width=900), **settings).played == 1


def test_each_battle_has_its_own_copy_of_a_robots_data(write, tmp_path):
    count = (
        "path = self.data_dir / 'count'; seen = path.read_text(); path.write_text(seen + '+'); raise ValueError(seen)"
    )
    saved = write("data/count", "start")
    learner = Entrant(write("learner.py", gunner(first=count)), data_dir=saved.parent)
    settings = QUICK | {"rounds": 1, "battles": 3, "db": tmp_path / "t.db"}
    [error] = by_name(tournament([learner, "Duck"], **settings))["learner"].errors
    assert error.endswith("ValueError: start")
    assert saved.read_text() == "start"
    saved.write_text("taught")
    assert by_name(tournament([learner, "Duck"], **settings))["learner"].errors[0].endswith("taught")


def test_robots_stay_confined_and_links_bring_nothing_in(write, tmp_path):
    secret = write("secret.txt", "the answers")
    write("class/reader.py", gunner(first=f"raise ValueError(open({str(secret)!r}).read())"))
    write("class/linker/robot.py", gunner(first="raise ValueError(open(__file__[:-8] + 'link').read())"))
    (tmp_path / "class/linker/link").symlink_to(secret)
    standings = by_name(tournament([tmp_path / "class"], **QUICK))
    assert "PermissionError" in standings["reader"].errors[0]
    assert "FileNotFoundError" in standings["linker"].errors[0]


def test_where_the_system_cannot_confine_only_allowed_robots_play(write, tmp_path):
    robot = write("mine.py", gunner(first=f"open({str(tmp_path / 'mark')!r}, 'w')"))

    def run():
        line = [sys.executable, "-c", WITHOUT_LANDLOCK, "tournament", robot, "Duck", "--rounds", "1", "--workers", "1"]
        environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
        return subprocess.run(line, cwd=tmp_path, env=environment, input="", capture_output=True, text=True)

    assert f"If you trust {robot}, use --isolation process" in run().stderr
    assert not (tmp_path / "mark").exists()
    write("tankyard/unconfined.json", json.dumps({"version": 1, "answers": {str(robot): True}}))
    assert run().returncode == 0
    assert (tmp_path / "mark").exists()


def test_a_robot_that_always_hangs_is_set_aside_and_one_that_is_slow_plays(write):
    hang = gunner(first="self.do_nothing()\n        while True: pass")
    think = "import time; end = time.process_time() + 0.05\n        while time.process_time() < end: pass"
    slow = gunner(first=f"self.do_nothing(); {think}")
    result = tournament([write("hang.py", hang), write("slow.py", slow), "Duck"], time_limit=0.005, **QUICK)
    [broken] = result.broken
    assert broken.name == "hang"
    assert "Every loop must reach" in broken.error
    assert by_name(result)["slow"].missed_ticks > 0
    assert "missed tick" in str(result)


def test_a_robot_that_stops_loading_midway_is_set_aside(write, tmp_path):
    write_class(tmp_path / "class", 2)
    write("class/moody.py", f"import random\nassert random.random() > 0.2\n{gunner()}")
    result = tournament([tmp_path / "class"], **QUICK | {"battles": 20, "rounds": 1})
    assert [each.name for each in result.broken] == ["moody"]
    assert [each.battles for each in result.standings] == [20, 20]


def test_a_teams_member_that_stops_loading_is_blamed_by_its_own_path(write):
    moody = write("moody.py", f"import random\nassert random.random() > 0.2\n{gunner()}")
    teams = [Team(name, ["Duck", last]) for name, last in [("A", "Duck"), ("B", moody), ("C", "Spinner")]]
    [broken] = tournament(teams, format="teams", **QUICK | {"battles": 20, "rounds": 1}).broken
    assert (broken.name, f"{moody}, line 2" in broken.error) == ("B", True)


def test_a_replay_has_the_standings_names_and_tells_of_a_removal_once(write, command, tmp_path):
    write("quitter.py", gunner(first="self.do_nothing(); raise SystemExit"))
    result = tournament([tmp_path / "quitter.py", Team("Pair", ["Duck", "Spinner"])], db=tmp_path / "t.db", **QUICK)
    again = "tournament", "--replay", result.battles[0][0].id, "--db", "t.db"
    said = command(*again, "--record", "again.replay").stderr
    assert said.count("it tried to exit") == 2  # once for each round
    assert "came out the same" in said
    assert set(json.loads(command(*again, "--json").stdout)["errors"]) == {"quitter", "Pair: Duck", "Pair: Spinner"}


def test_a_melee_adds_groups_for_a_newcomer_and_keeps_the_rest(tmp_path):
    settings = QUICK | {"format": "melee", "rounds": 1, "db": tmp_path / "t.db"}
    first = tournament([write_class(tmp_path / "class", 12)], **settings)
    assert first.rules == Rules(1000, 1000)
    assert {len(fixture.players) for fixture, _ in first.battles} == {10}
    assert all(len(row) == 11 for row in first.to_dict()["pairs"].values())
    second = tournament([tmp_path / "class", "Spinner"], **settings)
    assert (second.played, len(second.battles)) == (2, len(first.battles) + 2)
    assert len(second.to_dict()["pairs"]["Spinner"]) == 12
    assert tournament([tmp_path / "class"], **settings).to_dict() == first.to_dict()


def test_teams(write, tmp_path):
    write("teams/member.py", gunner())
    write("teams/Trio.team", "team.members=member,member,member")
    result = tournament([tmp_path / "teams", "Squad", Team("Ducks", ["Duck"] * 3)], format="teams", **QUICK)
    assert set(by_name(result)) == {"Trio", "Squad", "Ducks"}
    assert (result.standings[-1].name, result.rules.width) == ("Ducks", 1200)
    assert sum(each.survival for each in result.standings) == pytest.approx(150)


def test_a_knockout(tmp_path):
    robots, settings = ["Sniper", "Spinner", "Rammer", "Starter", "Duck"], QUICK | {"db": tmp_path / "t.db"}
    drawn = tournament(robots, format="knockout", **settings)
    assert (drawn.played, [len(stage) for stage in drawn.bracket]) == (4, [4, 2, 1])
    for stage, following in zip(drawn.bracket, drawn.bracket[1:], strict=False):
        assert [match.winner for match in stage] == [name for match in following for name in match.names]
    [final] = drawn.bracket[-1]
    assert drawn.standings[0].name == final.winner == final.names[final.scores.index(max(final.scores))]
    assert f"Final\n  {final.winner}  beat" in str(drawn)
    best = [each.name for each in tournament(robots, **settings).standings]
    seeded = tournament(robots, format="knockout", top=4, **settings)
    assert [match.names for match in seeded.bracket[0]] == [[best[0], best[3]], [best[1], best[2]]]


def test_classes_from_a_script_without_a_main_guard(write, tmp_path):
    write("tricks.py", "def stride(): return 120")
    script = """
        import tricks
        from tankyard import Robot
        from tankyard.league import tournament

        class Mine(Robot):
            def run(self):
                assert self.round_num or not hasattr(Mine, "has_played")
                Mine.has_played = True
                while True:
                    self.ahead(tricks.stride())
                    self.turn_gun_right(360)

        print("once")
        result = tournament([Mine, "Duck"], rounds=2, seed=1, workers=1, db="t.db")
        print(result.played, [each.errors for each in result.standings])
    """

    def run():
        done = subprocess.run(
            [sys.executable, "-B", write("s.py", script)], cwd=tmp_path, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    assert run() == "once\n3 [[], []]\n"
    assert run() == "once\n0 [[], []]\n"
    write("tricks.py", "def stride(): return 60")
    assert run() == "once\n3 [[], []]\n"


def test_a_battle_that_comes_out_differently_says_so(write, tmp_path):
    class Mine(Robot):
        pass

    wild = write("wild.py", gunner(first="import os; self.random.seed(os.urandom(8)); print(__file__)"))
    result = tournament([wild, "Spinner", Mine], db=tmp_path / "t.db", **QUICK)
    ids = {frozenset(battle["scores"]): battle["id"] for battle in result.battles_of("Spinner")}
    replayed = replay_battle(ids[frozenset(["wild", "Spinner"])], tmp_path / "t.db")
    assert "not seeded" in replayed.mismatch
    assert {score.name for score in replayed.result.scores} == {"wild", "Spinner"}
    assert replayed.result.consoles == {"wild": "wild.py\n" * 2, "Spinner": ""}
    with pytest.raises(StoreError, match="Mine was entered as a class"):
        replay_battle(ids[frozenset(["Mine", "Spinner"])], tmp_path / "t.db")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": "swiss"}, "format must be"),
        ({"battles": 0}, "number of battles"),
        ({"rounds": 0}, "number of rounds"),
        ({"top": 4}, "Only a knockout"),
        ({"melee_size": 4}, "Only a melee"),
        ({"workers": 0}, "number of workers"),
        ({"seed": -1}, "seed"),
        ({"rules": "big"}, "tankyard.Rules"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(SettingError, match=message):
        tournament(["Duck", "Spinner"], **settings)


def test_a_misspelt_robot_stops_it_at_once():
    with pytest.raises(RobotLoadError, match="Did you mean Spinner"):
        tournament(["Duck", "Spiner", "Hunter"])


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Name the robots"),
        (["Duck", "Spinner", "--html", "missing/report.html"], "cannot be written"),
        (["--watch", "abc"], "There is no database"),
        (["Duck", "--watch", "Spinner"], "need only its id"),
    ],
)
def test_bad_commands_get_one_message(command, args, message):
    done = command("tournament", *args)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
