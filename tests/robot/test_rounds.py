"""What lasts from round to round, and what is let go after the battle."""

import gc
import weakref
from types import SimpleNamespace

import pytest
from scripted import fight, robot

from tankyard import AdvancedRobot, Battle, Entrant
from tankyard.replay.spectator import Spectator


def patrol(tank, draw):
    tank.add_custom_event(lambda: tank.time == 3)
    tank.set_adjust_radar_for_gun_turn(True)
    tank.ahead(10 + 50 * draw())
    tank.wait_for(lambda: tank.gun_heat == 0)
    bullet = tank.fire(1)
    tank.turn_gun_right(90)
    print(tank.round_num, tank.time, tank.y, tank.gun_heading, tank.radar_heading, bullet.y, tank.name)


def test_the_robot_and_random_of_round_one_serve_in_every_round():
    def with_the_first(self):
        patrol(*self.memory.setdefault("helper", (self, self.random.random)))

    def play(run):
        subject = robot(run=run, on_custom_event=lambda self, event: print("custom", self.time))
        return fight(subject, rounds=3).consoles["Subject"]

    console = play(with_the_first)
    assert console == play(lambda self: patrol(self, self.random.random))
    assert [line.split()[0] for line in console.splitlines()] == ["custom", "0", "custom", "1", "custom", "2"]


def test_so_does_the_first_robot_that_a_factory_made():
    made = []

    def make():
        made.append(robot(run=lambda self: (made[0].ahead(20), print(self.y)))())
        return made[-1]

    assert fight(make, rounds=2).consoles["Subject"] == "320.0\n" * 2


def test_the_graphics_of_round_one_draw_in_every_round():
    notes = []

    class Watcher(Spectator):
        def painters(self):
            return [0]

        def note(self, tick, robot, kind, value):
            notes.append(kind)

    def run(self):
        tank, graphics = self.memory.setdefault("helper", (self, self.graphics))
        graphics.circle(1, 2, 3)
        tank.set_body_color("red")

    Battle([robot(run=run), robot(name="Other")], rounds=2).run(spectators=[Watcher()])
    assert notes == ["colors", "drawing"] * 2


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("in_a_cycle", [False, True])
def test_after_the_battle_robots_are_freed_and_their_files_are_whole(tmp_path, no_collector, in_a_cycle):
    made = []

    class Writer(AdvancedRobot):
        def run(self):
            made.append(weakref.ref(self))
            self.add_custom_event(lambda: self.time == 1)
            self.own = (self.data_dir / f"round{self.round_num}").open("w")
            self.own.write("own")
            if not self.memory:
                self.memory["log"] = (self.data_dir / "log").open("w")
            self.memory["log"].write("line\n")
            if in_a_cycle:
                self.helper = self.memory["helper"] = SimpleNamespace(robot=self)
            self.wait_for(lambda: self.time < 0)

    fight(Entrant(Writer, data_dir=tmp_path), rounds=2)
    assert [each() for each in made] == [None, None]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "log": "line\n" * 2,
        "round0": "own",
        "round1": "own",
    }


def test_a_robot_that_its_owner_still_holds_keeps_its_state():
    def run(self):
        self.runs = self.memory["runs"] = self.memory.get("runs", 0) + 1

    kept = robot(run=run)()
    fight(lambda: kept, rounds=2)
    assert (kept.runs, kept.memory) == (2, {"runs": 2})
