"""The strongest of the plain robots."""

import pytest

from tankyard import Battle, Entrant
from tankyard.replay.spectator import Spectator
from tankyard.samples import BUNDLED

OPPONENTS = [name for name in BUNDLED if name not in ("Surfer", "Ace", "Squad", "Warden")]


class Onlooker(Spectator):
    def __init__(self):
        self.shapes, self.properties = set(), {}

    def painters(self):
        return [0]

    def note(self, tick, robot, kind, value):
        if kind == "drawing":
            self.shapes.update((shape, width) for shape, _, width, _, _ in value)
        elif kind == "debug":
            self.properties |= value


@pytest.mark.parametrize("opponent", OPPONENTS)
@pytest.mark.parametrize("seed", [1, 2])
def test_it_takes_four_fifths_of_the_score(opponent, seed):
    surfer, other = Battle(["Surfer", opponent], rounds=35, seed=seed).run().scores
    assert surfer.total >= 0.8 * (surfer.total + other.total)


def test_it_draws_its_waves_and_shows_its_counts_without_changing_the_battle():
    battle, onlooker = Battle(["Surfer", "Sniper"], rounds=2, seed=1), Onlooker()
    watched = battle.run(spectators=[onlooker])
    assert {("arc", 4), ("arc", 2), ("arc", 1)} == onlooker.shapes  # the wave that it surfs, later ones, and its own
    assert 0 < int(onlooker.properties["hits"]) < int(onlooker.properties["shots"])
    assert watched.scores == battle.run().scores
    assert not any(watched.consoles.values())


def test_params_tune_it():
    def ticks(**params):
        return Battle([Entrant("Surfer", params=params), "Duck"], rounds=3, seed=1).run().ticks

    assert ticks() == ticks(power=2.0)
    assert ticks(power=0.5, close_range=0) > 2 * ticks()


def test_a_misspelt_param_is_named():
    result = Battle([Entrant("Surfer", params={"distanse": 300}), "Duck"], rounds=1).run()
    assert "distanse" in result.errors["Surfer"][0]
