"""The champion. It is compiled once, for all of these."""

import inspect
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tankyard import AdvancedRobot, Battle, Entrant, Rules, rules
from tankyard.replay.spectator import Spectator
from tankyard.samples.ace import Ace
from tankyard.samples.ace.geometry import Point, direction, rough_direction
from tankyard.samples.ace.shadows import Shot, shadows_of
from tankyard.samples.ace.wavefront import NO_SPAN, Wave


def share(result):
    return result.scores[0].total / sum(score.total for score in result.scores)


def wave_from(origin, bearing, power, fired):
    """Its guess factors are radians."""
    none = np.zeros(0)
    return Wave(origin, fired, power, rules.bullet_speed(power), bearing, 1.0, 0.0, none, none, none, NO_SPAN)


class OneShot(AdvancedRobot):
    def run(self):
        while self.time < self.params["tick"]:
            self.execute()
        self.fire(self.params["power"])

    def on_bullet_hit(self, event):
        print("hit")

    def on_bullet_hit_bullet(self, event):
        print("collided")


def shooter(name, tick, power):
    return Entrant(OneShot, name=name, params={"tick": tick, "power": power})


@pytest.mark.parametrize(("opponent", "least"), [("Surfer", 0.7), ("Rammer", 0.8), ("Sniper", 0.9)])
def test_it_takes_most_of_the_score(opponent, least):
    result = Battle(["Ace", opponent], rounds=5, seed=1).run()
    assert share(result) >= least
    assert not any(result.consoles.values())


@given(st.floats(-math.pi, math.pi), st.floats(1, 2000))
def test_its_rough_direction_is_near_the_true_one(angle, gap):
    found = rough_direction(Point(0.0, 0.0), Point(gap * math.sin(angle), gap * math.cos(angle)))
    assert abs(rules.normal_relative_angle(found - angle)) < 1e-4


def test_it_wins_a_melee():
    entrants = ["Ace", "Starter", "Spinner", "Perimeter", "Rammer", "Hunter"]
    assert Battle(entrants, rounds=5, seed=1, rules=Rules(width=1000, height=1000)).run().ranking[0].name == "Ace"


def test_it_goes_looking_for_an_enemy_that_is_out_of_range():
    large, starts = Rules(width=2000, height=2000), [(100, 100, 0), (1500, 1500, 0)]
    assert Battle(["Ace", "Duck"], rounds=1, seed=1, rules=large, starts=starts).run().scores[0].bullet_damage > 50


@settings(max_examples=15)
@given(st.floats(0.2, 1.4), st.floats(100, 400), st.floats(0.1, 3), st.booleans())
def test_a_wave_covers_just_the_directions_in_which_a_real_bullet_hits(bearing, gap, power, is_low):
    origin = Point(100.0, 100.0)
    target = Point(100 + gap * math.sin(bearing), 100 + gap * math.cos(bearing))
    wave, span = wave_from(origin, bearing, power, 31), NO_SPAN
    for time in range(31, 80):
        span = wave.cover(span, target, time)
    edge, inward = (span.low, 1e-6) if is_low else (span.high, -1e-6)
    for factor, expected in (edge + inward, "hit\n"), (edge - inward, ""):
        starts = [(*origin, math.degrees(wave.angle_of(factor))), (*target, 0)]
        assert Battle([shooter("A", 31, power), "Duck"], rounds=1, starts=starts).run().consoles["A"] == expected


@settings(max_examples=15)
@given(st.floats(0.05, 0.4), st.floats(0.1, 3), st.floats(0.1, 3), st.integers(31, 38))
def test_a_real_bullet_in_a_certain_shadow_is_stopped_and_one_beside_all_shadows_is_not(offset, ours, theirs, tick):
    me, enemy = Point(150.0, 300.0), Point(650.0, 300.0)
    shot = Shot(me, direction(me, enemy) + offset, rules.bullet_speed(ours), tick, 1000)
    wave = wave_from(enemy, direction(enemy, me), theirs, 33)
    shadows = shadows_of(shot, wave)
    cases = [(min(each.span.low for each in shadows) - 1e-6, ""), (max(each.span.high for each in shadows) + 1e-6, "")]
    cases += [(sum(each.span) / 2, "collided\n") for each in shadows if each.certainty == 1]
    assert len(cases) > 2
    for factor, expected in cases:
        starts = [(*me, math.degrees(shot.heading)), (*enemy, math.degrees(wave.angle_of(factor)))]
        result = Battle([shooter("A", tick, ours), shooter("B", 33, theirs)], rounds=1, starts=starts).run()
        assert result.consoles["A"].replace("hit\n", "") == expected


def test_no_two_shots_at_a_still_target_have_one_direction_for_a_shield_to_foresee():
    offsets = []

    class Still(AdvancedRobot):
        def on_hit_by_bullet(self, event):
            bullet = event.bullet
            offset = (self.x - bullet.x) * math.cos(bullet.heading_radians)
            offsets.append(round(offset - (self.y - bullet.y) * math.sin(bullet.heading_radians), 3))

    Battle(["Ace", Still], rounds=1, seed=1).run()
    assert len(set(offsets)) == len(offsets) > 5
    assert 0 not in offsets


def test_it_draws_the_waves_that_it_dodges_without_changing_the_battle():
    class Onlooker(Spectator):
        shapes = 0

        def painters(self):
            return [0]

        def note(self, tick, robot, kind, value):
            self.shapes += len(value) if kind == "drawing" else 0

    battle, onlooker = Battle(["Ace", "Hunter"], rounds=1, seed=1), Onlooker()
    assert battle.run(spectators=[onlooker]).scores == battle.run().scores
    assert onlooker.shapes


def test_its_file_plays_just_as_the_bundled_robot_does():
    """A tournament's batch loads it so."""
    bundled, from_file = (
        Battle([entrant, "Sniper"], rounds=1, seed=1, isolation="process", time_limit=None).run()
        for entrant in ("Ace", inspect.getfile(Ace))
    )
    assert bundled.scores == from_file.scores


def test_new_copies_it_into_a_folder_that_stands_alone(command, tmp_path):
    assert "my_ace" in command("new", "MyAce", "--from", "ace").stdout
    assert "already exists" in command("new", "MyAce", "--from", "Ace").stderr
    assert "Ace has a Gun of its own" in command("new", "Gun", "--from", "Ace").stderr
    assert not any("tankyard.samples" in file.read_text("utf-8") for file in (tmp_path / "my_ace").iterdir())
    main = tmp_path / "my_ace" / "robot.py"
    main.write_text(re.sub("    wins: int", r"    compiled = False\n\g<0>", main.read_text("utf-8")), "utf-8")
    starts = [(100, 100, 0), (200, 100, 0)]
    result = Battle([main.parent, "Duck"], rounds=1, seed=1, starts=starts, isolation="none").run()
    assert (result.ranking[0].name, result.consoles["MyAce"]) == ("MyAce", "")
