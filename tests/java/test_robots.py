"""Java robots in real battles."""

import json
import runpy
import socket
import zipfile
from pathlib import Path

import pytest
from java import recordings
from java.support import class_bytes, packaged, put_jar

from tankyard import Battle, Entrant, Rules, Team, TeamRobot
from tankyard.entrants.finding import expand
from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java.installation import BRIDGE, robot_folders
from tankyard.replay.spectator import Input, Spectator

FACING = [(400, 100, 0), (400, 300, 0)]
BRIEF = Rules(inactivity_time=0)


def fight(robot, rounds=1, spectators=(), **settings):
    settings = {"seed": 1, "starts": FACING, "rules": BRIEF} | settings
    return Battle([robot, "Duck"], rounds=rounds, **settings).run(spectators=spectators)


def lines(result, place=0):
    return list(result.consoles.values())[place].splitlines()


def unruly(classes, folder, plan):
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data" / "plan").write_text(plan)
    return Entrant(classes / "club" / "Unruly.class", name="Unruly", data_dir=folder / "data")


def test_the_shipped_classes_are_those_of_their_sources(java):
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "build_bridge.py"))
    built = tool["contents"]()
    with zipfile.ZipFile(BRIDGE) as jar:
        shipped = {name: jar.read(name) for name in jar.namelist()}
    cure = "Run tools/build_bridge.py."
    assert shipped.keys() == built.keys(), cure
    same_compiler = shipped[tool["COMPILER"]] == built[tool["COMPILER"]]
    assert [
        name for name in built if (same_compiler or name.endswith(".java")) and shipped[name] != built[name]
    ] == [], cure


def test_every_sample_plays_confined_with_no_error(java):
    samples = robot_folders()[-1]
    sides = expand(
        [*samples.glob("sample"), *samples.glob("sampleex"), "samplesentry.BorderGuard", "sampleteam.MyFirstTeam"]
    )
    result = Battle(sides, rounds=1, seed=1, rules=Rules(width=1200, height=1200, inactivity_time=50)).run()
    assert len(result.scores) >= 20
    assert not any(result.errors.values())
    assert not any(result.missed_ticks.values())
    assert not any("SYSTEM" in console for console in result.consoles.values())
    assert next(score for score in result.scores if score.name == "sampleteam.MyFirstTeam").bullet_damage > 0


@pytest.fixture(scope="module")
def probes(java, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    traces = {name: recordings.read_trace(recordings.TRACES / f"{name}.json.xz") for name, _ in RECORDED}
    recordings.compile_probes(folder, traces.values())
    return folder, traces


RECORDED = [("duel-mixed-05", False), ("teams-01", False), ("rule-scan-restarts-handler", True)]


@pytest.mark.parametrize(("name", "quiet"), RECORDED)
def test_java_probes_see_what_they_saw_on_robocode(probes, name, quiet):
    folder, traces = probes
    assert recordings.difference(traces[name], quiet, folder) is None


def test_a_jar_with_statics_dice_bullets_and_data(classes, tmp_path):
    files = {f"club/{path.name}": path.read_bytes() for path in classes.glob("club/Keeper*.class")}
    files |= packaged("club.Keeper", "1.0", files["club/Keeper.class"])
    files |= {"club/Keeper.data/notes.txt": "packed", "club/Keeper.data/../escaped.txt": "out"}
    keeper = Entrant(put_jar(tmp_path / "club.Keeper_1.0.jar", files), data_dir=tmp_path / "in" / "data")
    first, second = (lines(fight(keeper, rounds=2, isolation=isolation)) for isolation in ("sandbox", "none"))
    dice = [line for line in first if line.startswith("dice")]
    assert [line for line in first if line not in dice] == [
        *("round 1 of 2 as club.Keeper 1.0 in Zürich", "notes packed", "flown 22.0 true null"),
        *("tankyard: a distance was NaN, which stops the tank as 0 does.", "hit Duck false"),
        *("round 2 of 2 as club.Keeper 1.0 in Zürich", "notes packed", "flown 22.0 true null"),
        *("hit Duck false", "firsts 2"),
    ]
    assert dice[0] != dice[1]
    assert second == [line.replace("packed", "written") for line in first]
    assert [path.name for path in (tmp_path / "in").rglob("*.*")] == ["notes.txt"]


def test_custom_events_and_event_lists(classes):
    result = fight(classes / "club" / "Listener.class")
    assert lines(result) == ["priorities 12 -1", "scan 1", "early 50 sees 1 Duck 2 12", "scan 3"]


class Watcher(Spectator):
    ticks_per_batch = 1

    def __init__(self):
        self.notes = {}
        self.waiting = [
            *(Input("key_pressed", key) for key in ("ArrowUp", "w", "Dead")),
            Input("key_typed", "é"),
            Input("mouse_pressed", x=10.2, y=20, button=3),
            Input("mouse_wheel_moved", wheel=-1),
        ]

    def painters(self):
        return [0]

    def inputs(self):
        return [self.waiting.pop(0)] if self.waiting else []

    def note(self, tick, robot, kind, value):
        if robot == 0:
            self.notes[tick, kind] = json.loads(json.dumps(value))


def test_drawings_colours_keys_and_mouse(classes):
    painter, watcher = classes / "club" / "Painter.class", Watcher()
    watched = fight(painter, spectators=[watcher])
    assert watched.errors["club.Painter"] == []
    assert watcher.notes[0, "colors"] == {"body": "#ff0000", "gun": "#0000ff"}
    assert watcher.notes[0, "debug"] == {"mood": "calm"}
    assert watcher.notes[0, "drawing"] == [["line", "#ffffffff", 1, [1, 2, 3, 4], ""]]
    circle, rectangle, text = watcher.notes[1, "drawing"]
    assert circle == ["circle", "#00ff0080", 0, [110, 10, 10], ""]
    assert rectangle[:3] == ["line", "#00ff0080", 2]
    assert rectangle[3][:10] == [100, 0, 110, 0, 110, 5, 100, 5, 100, 0]
    assert text == ["text", "#00ff0080", 0, [112, 6, 20], "<b>?"]
    (dice,) = lines(fight(painter))
    assert lines(watched) == ["key 38", "key 87", dice, "key 0", "typed é", "mouse 10 20 3", "wheel -1"]


def test_prints_keep_their_order_and_those_of_painting_cannot_flood(classes):
    result = fight(classes / "club" / "Chatter.class", spectators=[Watcher()], time_limit=None)
    assert result.errors["club.Chatter"] == []
    printed, painted = lines(result)
    assert (printed, set(painted)) == ("first, then é, and last", {"x"})


class Radio(TeamRobot):
    def run(self):
        self.broadcast_message(2.5)

    def on_message_received(self, event):
        print(repr(event.message))


def test_messages_between_java_and_python(classes):
    talker = classes / "club" / "Talker.class"
    result = fight(Team("Mixed", [talker, talker, Radio]), starts=None)
    assert lines(result) == [
        *("[club.Talker (2), Radio] true false", "too big"),
        *("club.Talker (1) says hello", "club.Talker (2) says hello", "Radio says 2.5"),
    ]
    assert lines(result, 2) == ["'text'", "7"] * 2


@pytest.mark.parametrize(
    ("plan", "reason"),
    [("exit", "exited with status 3"), ("swallow", "went on after the round"), ("loop", "missed more than 30 ticks")],
)
def test_an_unruly_robot_cannot_hold_up_the_battle(classes, tmp_path, plan, reason):
    result = fight(unruly(classes, tmp_path, plan), rounds=2, time_limit=0.005)
    assert reason in result.errors["Unruly"][0]
    assert lines(result)[-1] == "round 1"


def test_slow_first_ticks_are_put_down_to_warming_up(classes, tmp_path):
    result = fight(unruly(classes, tmp_path, "think"), time_limit=0.002)
    assert result.missed_ticks["Unruly"] == 0


def test_a_profile_shows_where_its_time_goes(classes):
    result = fight(classes / "club" / "Ponderer.class", rules=Rules(inactivity_time=110), profile=True)
    busiest, *others = result.profiles["club.Ponderer"]
    assert (busiest.function, busiest.file) == ("Ponderer.ponder", "Ponderer.java")
    caller = next(each for each in others if each.function == "Ponderer.plan")
    assert caller.total >= busiest.total > 10 * caller.own


def test_errors_show_the_authors_lines_once(classes, tmp_path):
    in_handler, in_run = fight(unruly(classes, tmp_path, "fail")).errors["Unruly"]
    assert (
        in_handler == "java.lang.IllegalStateException: in a handler\n    at club.Unruly.onScannedRobot(Unruly.java:27)"
    )
    assert in_run.startswith("java.lang.StackOverflowError")
    assert "at club.Unruly.descend(Unruly.java:29)" in in_run


@pytest.mark.parametrize(
    ("isolation", "outcome"),
    [("sandbox", ["refused"] * 4), ("process", ["could read", "could write", "could connect", "could start"])],
)
def test_a_java_robot_is_confined(classes, tmp_path, isolation, outcome):
    (decoy := tmp_path / "decoy").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        robot = unruly(classes, tmp_path, f"pry {decoy} {listener.getsockname()[1]}")
        assert lines(fight(robot, isolation=isolation, time_limit=None))[1:] == outcome


def test_a_damaged_class_gets_one_message(java, tmp_path):
    jar = put_jar(tmp_path / "cut.jar", packaged("club.Cut", "1", class_bytes("club/Cut")))
    with pytest.raises(RobotLoadError, match=r"cut\.jar: club\.Cut cannot be loaded\. java\.lang\.ClassFormatError"):
        fight(jar)


def test_the_command_plays_a_battle_file_and_lists_a_team(java, command, tmp_path):
    done = command("battle", Path(__file__).parent / "files" / "windows-any-order.battle", "--rounds", "1", "--json")
    names = [score["name"] for score in json.loads(done.stdout)["scores"]]
    assert names == ["sample.Walls", "sample.Crazy (1)", "sample.Crazy (2)"]
    (tmp_path / "Pair.team").write_text("team.members=sample.Walls,Duck")
    listed = json.loads(command("robots", "--json").stdout)["robots"][0]
    assert (listed["entry"], listed["name"], listed["kind"]) == ("Pair.team", "Pair", "team of 2")
