"""One suite that every runtime passes in every isolation. A new runtime adds its probe, and a line to `probe`."""

import subprocess
from pathlib import Path

import pytest

from tankyard import Battle, Entrant, Rules, Team
from tankyard.hosting.runtimes.java.installation import api_jar
from tankyard.hosting.runtimes.registry import RUNTIMES
from tankyard.replay.spectator import Spectator

PROBES = Path(__file__).with_name("probe")
SOURCES = ["probe.py", "compiled_probe.py", "Probe.java"]


@pytest.fixture(scope="module", params=SOURCES)
def probe(request, tmp_path_factory):
    if request.param.endswith(".py"):
        return PROBES / request.param
    request.getfixturevalue("java")
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-cp", api_jar(), "-d", folder, PROBES / request.param], check=True)
    return folder / "probe" / "Probe.class"


@pytest.fixture(params=["none", "process", "sandbox"])
def isolation(request):
    if request.param == "sandbox":
        request.getfixturevalue("confinement")
    return request.param


@pytest.fixture
def enter(probe, tmp_path):
    def enter(task, name="A", source=probe):
        (data := tmp_path / name).mkdir(exist_ok=True)
        (data / "task").write_text(task)
        return Entrant(source, name, data_dir=data)

    return enter


@pytest.fixture
def battle(isolation):
    def battle(*entrants, **options):
        usual = {"rounds": 2, "seed": 1, "rules": Rules(inactivity_time=0), "isolation": isolation, "time_limit": None}
        return Battle(entrants, **usual | options)

    return battle


def test_every_runtime_has_a_probe():
    assert len({Path(source).suffix for source in SOURCES}) == len(RUNTIMES)


def test_it_plays_the_same_battle(enter, battle):
    here = battle(enter("fight"), "Hunter", rules=Rules()).run()
    plain = battle(enter("fight", source=PROBES / "probe.py"), "Hunter", rules=Rules(), isolation="none").run()
    assert (here.scores, here.ticks, here.errors) == (plain.scores, plain.ticks, {"A": [], "Hunter": []})
    assert here.scores[0].bullet_damage > 0


def test_each_seat_has_its_own_console_and_globals_for_one_battle(enter, battle):
    twins = battle(enter("count"), enter("count", "B"))
    assert twins.run().consoles == twins.run().consoles == dict.fromkeys("AB", "run 1\nrun 2\n")


def test_each_seat_has_its_own_random_numbers_from_the_seed(enter, battle):
    twins = battle(enter("draw"), enter("draw", "B")).run().consoles
    assert len(set("".join(twins.values()).split())) == 4
    assert battle(enter("draw"), "Duck").run().consoles["A"] == twins["A"]
    assert battle(enter("draw"), "Duck", seed=2).run().consoles["A"] != twins["A"]


def test_its_data_outlasts_the_battle(enter, battle, tmp_path):
    for _ in range(2):
        battle(enter("save"), "Duck").run()
    assert (tmp_path / "A" / "log").read_text() == "xxxx"


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_file_that_it_writes_byte_by_byte_and_never_closes_is_whole(enter, battle, tmp_path):
    battle(enter("scribble"), "Duck", rounds=1).run()
    assert (tmp_path / "A" / "bytes").read_bytes() == b"x" * 20_001


def test_a_message_arrives_in_the_next_tick(enter, battle):
    consoles = battle(Team("Us", [enter("talk"), enter("talk", "B")]), "Duck", rounds=1).run().consoles
    assert (consoles["A"], consoles["B"]) == ("1 from B\n", "1 from A\n")


def test_spectators_see_what_it_shows(enter, battle):
    class Watcher(Spectator):
        def note(self, tick, robot, kind, value):
            notes.append((robot, kind, value))

    notes = []
    battle(enter("show"), "Duck", rounds=1).run(spectators=[Watcher()])
    assert (0, "debug", {"mood": "calm"}) in notes


def test_its_error_has_the_authors_file_and_line(enter, battle):
    (error,) = battle(enter("err"), "Duck").run().errors["A"]
    assert "on purpose" in error and ("probe.py, line 32" in error or "Probe.java:42" in error)


def test_a_flood_costs_that_round_only(enter, battle):
    result = battle(enter("flood"), "Duck").run()
    assert (result.forfeits["A"], result.removals["A"]) == (1, [(1, "limit")])


def test_a_hang_costs_that_round_and_keeps_the_last_whole_file(enter, battle, probe, isolation, tmp_path):
    if (probe.suffix, isolation) == (".py", "none"):
        pytest.skip("in the user's own process there is no time limit")
    robot = enter("hang")
    (tmp_path / "A" / "table").write_text("whole")
    result = battle(robot, "Duck", time_limit=0.01).run()
    assert (result.removals["A"], (tmp_path / "A" / "table").read_text()) == ([(1, "slow")], "whole")
    cures = {".py": "Every loop must end" if probe.stem == "compiled_probe" else "self.do_nothing()"}
    assert cures.get(probe.suffix, "doNothing()") in result.errors["A"][-1]
