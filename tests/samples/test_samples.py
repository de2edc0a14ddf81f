"""What holds for every bundled robot, and the lesson that each one teaches."""

import ast
import shutil
import sys
from pathlib import Path

import pytest

import tankyard.samples
from tankyard import AdvancedRobot, Battle, Rules, Team
from tankyard.replay.spectator import Input, Spectator
from tankyard.samples import BUNDLED
from tankyard.samples.manual import Manual

FOLDER = Path(tankyard.samples.__file__).parent
FILES = sorted(set(FOLDER.glob("*.py")) - {FOLDER / "__init__.py"})


def share(result):
    return result.scores[0].total / sum(score.total for score in result.scores)


def numbers(result):
    return result.ticks, [(score.total, score.firsts) for score in result.scores]


@pytest.mark.parametrize("name", [name for name in BUNDLED if name != "Ace"])  # which is a folder
def test_a_copy_of_its_file_plays_just_as_the_bundled_robot_does(name, tmp_path):
    files = [shutil.copy(FOLDER / f"{member.partition(':')[0]}.py", tmp_path) for member in BUNDLED[name]]
    copy = files[0] if len(files) == 1 else Team(name, files)
    bundled, again, copied = (
        Battle([entrant, "Perimeter", "Spinner"], rounds=2, seed=1, isolation="process", time_limit=None).run()
        for entrant in (name, name, copy)
    )
    assert numbers(bundled) == numbers(again) == numbers(copied)  # `again` would differ if it kept state in its class
    assert not any(copied.consoles.values())


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_imports_only_the_public_api_and_the_standard_library(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert modules <= {"tankyard", "tankyard.rules", *sys.stdlib_module_names} - {"random"}


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(width=400, height=400, sentry_border=50, hide_names=True),
        Rules(width=3000, height=400, gun_cooling_rate=10),
    ],
    ids=["usual", "cramped", "long"],
)
def test_all_of_them_fight_together_without_an_error_or_a_warning(rules):
    result = Battle(list(BUNDLED), rounds=3, seed=2, rules=rules).run()
    assert not any(result.consoles.values())


def test_each_has_its_own_colour():
    class Colours(Spectator):
        def __init__(self):
            self.bodies = {}

        def note(self, tick, robot, kind, value):
            if kind == "colors":
                self.bodies[robot] = value["body"]

    colours = Colours()
    Battle(list(BUNDLED), rounds=1, seed=1).run(spectators=[colours])
    assert len(set(colours.bodies.values())) == len(BUNDLED)


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("Starter", "Duck"),
        ("Spinner", "Starter"),
        ("Perimeter", "Spinner"),
        ("Rammer", "Starter"),
        ("Hunter", "Perimeter"),
        ("Sniper", "Hunter"),
        ("Sniper", "Spinner"),
        ("Squad", "Spinner"),
    ],
)
def test_the_stronger_wins(stronger, weaker):
    assert share(Battle([stronger, weaker], rounds=15, seed=1).run()) > 0.65


def test_rammer_makes_its_kills_by_ramming():
    rammer, _ = Battle(["Rammer", "Duck"], rounds=5, seed=1).run().scores
    assert rammer.firsts == 5
    assert rammer.ram_bonus > rammer.bullet_bonus


def test_brawler_outlasts_the_simple_robots_in_a_melee():
    entrants = ["Brawler", "Starter", "Spinner", "Perimeter", "Rammer", "Hunter"]
    result = Battle(entrants, rounds=15, seed=1, rules=Rules(width=1000, height=1000)).run()
    assert max(result.scores, key=lambda score: score.survival).name == "Brawler"


def test_squads_droids_hit_what_only_their_leader_sees():
    shooters = set()

    class Target(AdvancedRobot):
        def on_hit_by_bullet(self, event):
            shooters.add(event.name)

    Battle(["Squad", Target], rounds=3, seed=1).run()
    assert {"SquadDroid (1)", "SquadDroid (2)"} <= shooters


def test_warden_kills_a_robot_in_the_strip_and_spares_one_in_the_safe_zone():
    result = Battle(["Duck", "Duck", "Warden"], rounds=5, seed=1, starts=[(400, 300, 0), (60, 300, 0), None]).run()
    assert [score.firsts for score in result.scores] == [5, 0, 0]
    assert result.ticks < 5 * 1000  # sooner than inactivity could do it


def test_manual_follows_the_keys_and_the_mouse():
    script = {
        1: [Input("key_pressed", key="W"), Input("mouse_moved", x=700, y=500)],
        15: [Input("key_released", key="w")],
        25: [Input("key_pressed", key="ArrowLeft")],
        30: [Input("key_released", key="ArrowLeft")],
        40: [Input("mouse_pressed", x=700, y=500, button=3), Input("mouse_released", x=700, y=500, button=3)],
    }
    hits = []

    class Hands(Spectator):
        ticks_per_batch = 1
        tick = 0

        def inputs(self):
            self.tick += 1
            return script.get(self.tick, [])

    class Watched(Manual):
        def on_bullet_hit(self, event):
            hits.append((event.bullet.power, self.x, self.y, self.heading))

    Battle([Watched, "Duck"], rounds=1, starts=[(100, 100, 0), (700, 500, 0)]).run(spectators=[Hands()])
    [(power, x, y, heading)] = hits
    assert (power, x) == (3, 100)
    assert 170 < y < 220
    assert heading == pytest.approx(310)


def test_new_copies_a_bundled_robot_under_another_name(command, tmp_path):
    assert "my_surfer.py" in command("new", "MySurfer", "--from", "surfer").stdout
    copied, bundled = (
        Battle([entrant, "Spinner"], rounds=1, seed=1, isolation="none").run()
        for entrant in (tmp_path / "my_surfer.py", "Surfer")
    )
    assert (copied.scores[0].name, numbers(copied)) == ("MySurfer", numbers(bundled))
    assert "--from takes one of Duck, " in command("new", "Mine", "--from", "Squad").stderr
    assert "Surfer has a Wave of its own" in command("new", "Wave", "--from", "Surfer").stderr
    assert [path.name for path in tmp_path.glob("*.py")] == ["my_surfer.py"]
