import math
from math import isnan, nan

import pytest
from pytest import approx
from scripted import APART, fight, play, robot

from tankyard import Battle, RateControlRobot, Robot
from tankyard.replay import Replay

TURNS = [
    ("set_turn_right", "turn_remaining", "heading"),
    ("set_turn_gun_right", "gun_turn_remaining", "gun_heading"),
    ("set_turn_radar_right", "radar_turn_remaining", "radar_heading"),
]


def test_a_nan_distance_replaces_the_move_and_is_then_taken_as_0():
    def driving(distance):
        seen = []

        def run(self):
            self.set_ahead(200)
            for _ in range(8):
                self.execute()
            self.set_ahead(distance)
            assert str(self.distance_remaining) == str(distance)
            future = self.predictor()
            for _ in range(12):
                self.execute()
                future.step()
                assert (future.y, future.distance_remaining) == (self.y, self.distance_remaining)
                seen.append((self.y, self.velocity, self.distance_remaining))
            self.ahead(distance)
            assert self.time == 21

        return seen, play(run).consoles["Subject"]

    (with_nan, console), (with_0, _) = driving(nan), driving(0.0)
    assert with_nan == with_0
    assert console.count("a distance was NaN") == 1


@pytest.mark.parametrize(("setter", "remaining", "heading"), TURNS)
def test_a_nan_turn_stays_until_it_is_replaced_and_outlasts_a_stop(setter, remaining, heading):
    def run(self):
        self.set_resume()
        getattr(self, setter)(90)
        getattr(self, setter)(nan)
        for _ in range(3):
            assert isnan(getattr(self, remaining))
            self.execute()
        self.stop()
        assert getattr(self, remaining) == 0
        self.resume()
        assert isnan(getattr(self, remaining))
        assert (self.heading, self.gun_heading, self.radar_heading) == (0, 0, 0)
        getattr(self, setter)(5)
        self.execute()
        assert (getattr(self, heading), getattr(self, remaining)) == approx((5, 0))

    assert "NaN" in play(run).consoles["Subject"]


def test_compensation_does_nothing_for_a_part_whose_turn_is_nan():
    def run(self):
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.set_turn_gun_right(nan)
        self.turn_right(30)
        assert (self.heading, self.gun_heading, self.radar_heading) == approx((30, 30, 0), abs=1e-9)
        assert isnan(self.gun_turn_remaining)

    play(run)


@pytest.mark.parametrize("turn", ["turn_left", "turn_gun_right", "turn_radar_to"])
def test_a_blocking_nan_turn_returns_only_when_a_handler_replaces_it(turn):
    def run(self):
        self.add_custom_event(lambda: self.time == 50)
        getattr(self, turn)(nan)
        assert self.time == 50

    play(run, on_custom_event=lambda self, event: self.set_stop())


def test_a_plain_robot_never_gets_past_a_nan_turn():
    def run(self):
        self.turn_gun_left(nan)
        print("returned")

    assert "returned" not in fight(robot(Robot, run=run)).consoles["Subject"]


def test_a_nan_power_or_limit_is_ignored():
    def run(self):
        self.set_max_velocity(2)
        self.set_max_velocity(nan)
        self.set_max_turn_rate(1)
        self.set_max_turn_rate(nan)
        self.set_ahead(math.inf)
        self.turn_right(40)
        assert self.fire(nan) is None
        assert (self.velocity, self.energy, self.time) == approx((2, 100, 41.5), abs=0.5)

    assert play(run).consoles["Subject"].count("a NaN was ignored") == 3


def test_nan_rates_halt_a_rate_control_robot():
    def run(self):
        for rate in 2, nan:
            self.set_velocity_rate(rate)
            self.set_turn_rate(rate)
            self.set_gun_rotation_rate(rate)
            for _ in range(10):
                self.execute()
        assert (self.velocity, self.heading, self.gun_heading) == approx((0, 20, 40))

    play(run, RateControlRobot)


def test_a_replay_shows_a_nan_order_as_0(tmp_path):
    def run(self):
        self.set_ahead(nan)
        self.set_turn_gun_right(nan)
        self.turn_right(nan)

    path = tmp_path / "nan.tankyard"
    Battle([robot(run=run), "Duck"], rounds=1, seed=1, starts=APART, record=path).run()
    with Replay(path) as replay:
        tank = list(replay.ticks())[20].tanks[0]
    assert (tank.x, tank.heading, tank.turn_remaining, tank.gun_turn_remaining) == (400, 0, 0, 0)
