"""Robocode's files and names. None of this needs Java."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from java.support import class_bytes, packaged, put_class, put_jar

from tankyard import Battle, Rules
from tankyard.battle.battle_file import read_battle_file
from tankyard.entrants.finding import expand
from tankyard.errors import RobotLoadError, TankyardError
from tankyard.hosting.runtimes.java.classfile import read_class
from tankyard.hosting.runtimes.java.jars import as_jar

FILES = Path(__file__).parent / "files"
ROBOT = "from tankyard import Robot\nclass Mine(Robot):\n    pass\n"


@pytest.fixture(autouse=True)
def robots(tmp_path, monkeypatch):
    """The `robots` folder of a Robocode that has only that."""
    monkeypatch.setenv("ROBOCODE_HOME", str(tmp_path / "robocode"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    folder = tmp_path / "robocode" / "robots"
    for name in "sample/Walls", "sample/Crazy", "sample/Fire", "sample/Target":
        put_class(folder, name)
    for name in "sampleteam/MyFirstLeader", "sampleteam/MyFirstDroid":
        put_class(folder, name, "robocode/TeamRobot")
    return folder


def named(sides):
    def name(member):
        options = member.source.options
        return f"{options.get('class_name', member.source.label)} {options.get('version', '')}".strip()

    return [(side.name, list(map(name, side.members))) if side.is_team else name(*side.members) for side in sides]


def test_a_plain_battle_file():
    plan = read_battle_file(FILES / "plain.battle")
    assert plan.rules == Rules(width=900, height=700, gun_cooling_rate=0.2, inactivity_time=300, hide_names=True)
    assert (plan.rounds, plan.starts, named(plan.entrants)) == (3, None, ["sample.Walls", "sample.Crazy"])


def test_a_battle_file_from_windows_and_one_with_only_robots():
    plan = read_battle_file(FILES / "windows-any-order.battle")
    assert (plan.rounds, plan.starts, len(plan.entrants)) == (2, None, 3)
    plan = read_battle_file(FILES / "only-robots.battle")
    assert (plan.rounds, plan.rules, plan.starts) == (10, Rules(), None)


def test_starts():
    assert read_battle_file(FILES / "starts.battle").starts == [(60, 70, 270), (None, 300.5, None), None, None]


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("(0,9000,720.5)", [(18, 582, 0.5), None]),
        (",( 50 , 60 )", [None, (50, 60, None)]),
        ("(50,50,0) (90,90,0),(1,1,1),", [(50, 50, 0), (90, 90, 0)]),
        ("(?,?,?),?", None),
    ],
)
def test_starts_as_people_type_them(write, text, starts):
    file = write("a.battle", f"robocode.battle.selectedRobots=Duck,Duck\nrobocode.battle.initialPositions={text}")
    assert read_battle_file(file).starts == starts


def test_one_error_names_every_missing_robot_and_where_it_looked(robots):
    with pytest.raises(RobotLoadError) as caught:
        read_battle_file(FILES / "missing-robot.battle")
    first, second = str(caught.value).splitlines()
    assert "'club.mini.Otter v2.1b'" in first
    assert f"{FILES}, the working folder, {robots}" in first
    assert "'${robot}'" in second


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("robocode.battle.numRounds=ten", "numRounds must be a whole number, not 'ten'"),
        ("robocode.battle.gunCoolingRate=0,1", "must be a number such as 0.1"),
        ("robocode.battle.hideEnemyNames=maybe", "true or false"),
        ("robocode.battleField.width=10", "width"),
        ("robocode.battle.initialPositions=(1,2,3,4)", "must list"),
        ("robocode.battle.initialPositions=50,50,0", "must list"),
        ("robocode.battle.initialPositions=(1,2,3)(4,5", "must list"),
        ("robocode.battle.selectedRobots=", "names no robots"),
        ("robocode.battle.selectedRobots=C:\\users\\me.py", "write / for each backslash"),
        ("robocode.battle.selectedRobots=" + "Duck," * 257, "256 at most"),
        ("#" * 2**18, "too large"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_battle_file_is_named_with_the_cause(write, line, message):
    with pytest.raises(TankyardError, match=rf"bad\.battle.*{message}"):
        read_battle_file(write("bad.battle", f"robocode.battle.selectedRobots=Duck,Duck\n{line}"))


def test_python_robots_in_robocodes_files_need_no_java_and_options_win(write, command):
    write("club/mine.py", ROBOT)
    write("club/Pair.team", "team.members=mine.py, Duck")
    write(
        "club/duel.battle",
        """
        robocode.battle.selectedRobots=Pair.team,mine
        robocode.battle.numRounds=7
        robocode.battleField.width=10
        robocode.battle.rules.inactivityTime=0
        robocode.battle.initialPositions=(50,60,70)
        """,
    )
    result = json.loads(command("battle", "club/duel.battle", "Duck", "--rounds=1", "--size=500x400", "--json").stdout)
    assert [score["name"] for score in result["scores"]] == ["Pair", "Mine (2)", "Duck (2)"]
    assert (result["rounds"], result["rules"]["width"], result["rules"]["inactivity_time"]) == (1, 500, 0)
    assert result["starts"] == [[50, 60, 70], None, None, None]


def test_a_team_saved_by_notepad():
    members = ["sampleteam.MyFirstLeader", "sampleteam.MyFirstDroid", "sampleteam.MyFirstDroid"]
    assert named(expand([FILES / "Otters.team"])) == [("Otters", members)]


def test_members_are_looked_for_beside_the_team_first(tmp_path, write):
    put_class(tmp_path / "mine", "sample/Walls")
    write("mine/sample/Pair.team", "team.members=sample.Walls*,sample.Crazy")
    for entrant, folders in (tmp_path / "mine/sample/Pair.team", []), ("sample.Pair*", [tmp_path / "mine"]):
        (team,) = expand([entrant], folders)
        assert [member.source.path.parent.name for member in team.members] == ["mine", "robots"]
    assert team.name == "sample.Pair"


def test_a_team_cannot_contain_itself(write):
    with pytest.raises(RobotLoadError, match="as a member"):
        expand([write("Loop.team", "team.members=Duck,Loop.team")])


def test_versions(robots):
    for version in "1.9", "1.10", "1.2b":
        put_jar(robots / f"club.mini.Otter_{version}.jar", packaged("club.mini.Otter", version))
    put_jar(robots / "more" / "download (1).jar", packaged("club.Seal", "v 2"))
    (robots / "broken.jar").write_text("a web page")
    found = expand(["club.mini.Otter", " club.mini.Otter 1.9 ", "club.mini.Otter 1.2b*", "club.Seal v 2"])
    assert named(found) == ["club.mini.Otter 1.10", "club.mini.Otter 1.9", "club.mini.Otter 1.2b", "club.Seal v 2"]
    (otter,) = found[0].members
    assert otter.source.options == {
        "class_name": "club.mini.Otter",
        "version": "1.10",
        "summary": "A robot",
    }
    with pytest.raises(RobotLoadError, match=r"Did you mean club\.mini\.Otter 1\.9\?"):
        expand(["club.mini.Otter 2.9"])
    with pytest.raises(RobotLoadError, match=r"Did you mean sample\.Walls\?"):
        expand(["sample.walls"])


def test_a_teams_jar_new_and_old(tmp_path, robots):
    inner = put_jar(tmp_path / "inner.jar", packaged("club.Seal", "2"))
    team = {"club/Pack.team": "team.members=club.Otter 0.9,club.Seal 2,sample.Walls\nteam.version=3"}
    jar = put_jar(robots / "pack.jar", team | packaged("club.Otter", "1") | {"club.Seal_2.jar": inner.read_bytes()})
    for entrant in jar, "club.Pack 3":
        assert named(sides := expand([entrant])) == [("club.Pack 3", ["club.Otter 1", "club.Seal 2", "sample.Walls"])]
    assert as_jar(sides[0].members[1].source, tmp_path).read_bytes() == inner.read_bytes()


@pytest.mark.parametrize("member", ["../private.py", "private.py", "private"])
def test_a_jar_cannot_enter_other_files(write, member):
    write("work/private.py", ROBOT)
    write("private.py", ROBOT)
    with pytest.raises(RobotLoadError, match="private"):
        expand([put_jar(Path("pack.jar"), {"club/Pack.team": f"team.members={member}"})])


def test_a_collection_takes_jars_teams_and_classes(tmp_path, write):
    folder = write("all/a.py", ROBOT).parent
    put_jar(folder / "b.jar", {"club/Bare.class": class_bytes("club/Bare")})
    write("all/c.team", "team.members=a.py")
    put_class(folder, "org/club/deep/Base", flags=0x421)
    put_class(folder, "org/club/deep/Helper", "java/lang/Object")
    put_class(folder, "org/club/deep/Heir", "org/club/deep/Base")
    python = str(folder / "a.py")
    assert named(expand([folder])) == [python, "club.Bare", ("c", [python]), "org.club.deep.Heir"]


def test_a_loose_robot_gets_only_its_own_packages(tmp_path, write):
    file = put_class(tmp_path, "club/mini/Otter", uses=["club/tools/Aim", "java/lang/Math", "../../x"])
    put_class(tmp_path, "club/tools/Aim", "java/lang/Object")
    put_class(tmp_path, "club/rival/Seal")
    write("club/mini/Otter.data/notes/a.txt", "kept")
    write("club/mini/private.txt", "private")
    (tmp_path / "club/mini/Otter.data/link.txt").symlink_to(write("secret.txt", "secret"))
    (source,) = (side.members[0].source for side in expand([file]))
    assert (source.path, source.options["package"]) == (tmp_path / "club", "club")
    with zipfile.ZipFile(as_jar(source, tmp_path)) as jar:
        assert jar.namelist() == ["club/mini/Otter.class", "club/mini/Otter.data/notes/a.txt", "club/tools/Aim.class"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: put_jar(Path("a.jar"), {"readme.txt": ""}), "has no robots"),
        (lambda: put_jar(Path("a.jar"), dict.fromkeys(map(str, range(10_001)), "")), "too large"),
        (lambda: put_jar(Path("a.jar"), {"a.class": bytes(2**24 + 1)}), "too many .class files"),
        (lambda: put_jar(Path("a.jar"), {f"{n}.team": "team.members=" + "a.B," * 201 for n in range(5)}), "more than"),
        (lambda: put_class(Path(), "Helper", "java/lang/Object"), "is not a robot"),
        (lambda: put_class(Path(), "club/Otter").rename("Otter.class"), "Move it to club/Otter.class"),
        (lambda: put_class(Path(), "Otter").rename("Otter.jar"), "cannot be read as a jar"),
        (lambda: put_class(Path(), "Otter").rename("Otter.java"), "must be compiled first"),
    ],
)
def test_what_cannot_be_entered_says_why(make, message):
    with pytest.raises(RobotLoadError, match=message):
        expand([make()])


def test_one_message_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(RobotLoadError, match=r"install .*Java 11 or later.*, and Robocode .*libs/robocode\.jar"):
        Battle(["sample.Walls", "Duck"], isolation="process").run()


def damaged(data):
    changes = st.lists(st.tuples(st.integers(0, len(data) - 1), st.integers(0, 255)), max_size=6)
    return changes.map(lambda changes: bytes(dict(changes).get(at, byte) for at, byte in enumerate(data)))


def team_jar():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as jar:
        for name, content in (packaged("a.B", "1") | {"a/T.team": "team.members=a.B"}).items():
            jar.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


@given(damaged(class_bytes("club/Otter", uses=["club/Aim"])))
def test_a_damaged_class_never_gives_an_unsafe_name(data):
    found = read_class(data)
    assert found is None or not any(".." in name or name.startswith("/") for name in (found.name, *found.uses))


@given(jar=damaged(team_jar()), battle=damaged((FILES / "starts.battle").read_bytes()))
def test_damaged_files_raise_only_our_errors(tmp_path_factory, jar, battle):
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "a.jar").write_bytes(jar)
    (folder / "a.battle").write_bytes(battle)
    with suppress(TankyardError):
        assert expand([folder / "a.jar"])
    with suppress(TankyardError):
        assert read_battle_file(folder / "a.battle").entrants
