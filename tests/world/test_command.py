"""`tankyard world`, and the scenes that it loads."""

import gc
import json
import sys
import weakref

import pytest
from world.support import deepest_overlap

from tankyard.world import SceneError, WorldError, load_scene, play

SCENE = """\
from tankyard.world import Rover, World

world = World(10, 10)
print("set up")
world.add(Rover(1, 1, 90, name="Zoë")).move(2.5)
"""


def test_json_is_the_ending_and_nothing_else(command, write):
    result = command("world", write("scene.py", SCENE), "--json", "--record", "out.replay")
    rover = {"name": "Zoë", "kind": "rover", "x": 3.5, "y": 1, "heading": 90, "velocity": [0, 0]}
    assert json.loads(result.stdout) == {"time": 2.5, "collisions": 0, "at_rest": True, "elements": [rover]}
    assert "set up" in result.stderr


def test_a_bundled_scene_prints_a_table(command):
    result = command("world", "Chase", "--no-watch", "--seconds", 2)
    assert "Still going at 2.000 s" in result.stdout
    assert "Blue" in result.stdout


def test_an_error_in_a_script_shows_the_authors_line_only(command, write):
    write("scene.py", SCENE + "world.add(Rover(5, 5, script=lambda rover: rover.move(1).oops))\n")
    result = command("world", "scene.py", "--no-watch")
    assert result.returncode == 1
    assert 'File "scene.py", line 6' in result.stderr
    assert "AttributeError" in result.stderr
    assert result.stderr.count("File ") == 1


@pytest.mark.parametrize(("name", "rests"), [("pool", True), ("crab", True), ("chase", False)])
def test_recording_a_bundled_scene_changes_nothing(name, rests, tmp_path):
    plain, recorded = load_scene(name), load_scene(name)
    play(plain, watch=False)
    play(recorded, watch=False, record=tmp_path / "scene.replay")
    assert (plain.time, plain.poses().tolist()) == (recorded.time, recorded.poses().tolist())
    assert plain.at_rest == rests
    assert plain.collisions > 5
    assert deepest_overlap(plain) < 1e-9


def test_a_scene_saved_on_windows_can_import_its_neighbour(tmp_path, write, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    write("table_size.py", "SIDE = 7")
    path = tmp_path / "my scene.PY"
    source = "import table_size\n" + SCENE.replace("10", "table_size.SIDE").replace("world =", "table = world =")
    path.write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    world = load_scene(path)
    assert (world.width, world.elements[0].name) == (7, "Zoë")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "There is no scene.*chase, crab, pool, tag"),
        ("x = 1", "must set a variable `world`"),
        ("x = (", "line 1(.|\n)*SyntaxError"),
        ("\0", "null bytes"),
        (SCENE + "world.add(Rover(1, 1))", "line 6(.|\n)*overlaps Zoë"),
        (SCENE + "world.run()", "line 6(.|\n)*__main__"),
    ],
)
def test_a_bad_scene_is_refused_with_its_cause(source, message, write):
    with pytest.raises(SceneError, match=message):
        load_scene(write("scene.py", source) if source else "nowhere.py")


def test_the_hunter_catches_all_its_prey_whether_or_not_its_senses_are_recorded(tmp_path):
    plain, recorded = load_scene("tag"), load_scene("tag")
    play(plain, watch=False)
    play(recorded, watch=False, record=tmp_path / "tag.replay")
    assert (plain.at_rest, {element.name for element in plain.elements}) == (True, {"Post", "Hunter"})
    assert plain.poses().tolist() == recorded.poses().tolist()


def test_the_chase_never_loses_its_ball():
    world = load_scene("chase")
    for _ in range(20):
        before = world.elements[0].position
        world.advance(25)
        assert world.elements[0].position != before


def test_a_scene_is_freed_though_its_scripts_name_its_world(write):
    scene = write("scene.py", SCENE + "world.add(Rover(5, 5, script=lambda rover: rover.wait(world.width)))\n")
    world = load_scene(scene)
    with pytest.raises(WorldError, match="uses `world`"):
        world.copy()
    world.advance(1)
    reference = weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None
