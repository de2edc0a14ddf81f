"""What real Java robots rely on without saying so."""

from scripted import robot

from tankyard import Battle, Robot, Rules, Team, TeamRobot
from tankyard.replay.spectator import Spectator


class Watcher(Spectator):
    ticks_per_batch = 1

    def __init__(self):
        self.drawings = 0

    def painters(self):
        return [0]

    def note(self, tick, robot, kind, value):
        self.drawings += kind == "drawing"


def shoot(self):
    while True:
        self.fire(3)


def test_a_name_is_one_string_wherever_it_appears(classes):
    mate = robot(TeamRobot, "Mate", run=lambda self: self.broadcast_message(1))
    enemy = robot(Robot, "Enemy", run=lambda self: self.turn_gun_left(10) or shoot(self))
    result = Battle(
        [Team("Pair", [classes / "club" / "Namer.class", mate]), enemy],
        rounds=2,
        seed=1,
        starts=[(400, 100, 0), (100, 500, 0), (400, 200, 180)],
    ).run()
    places = "[bullet, death, hit, list, message, own, ram, scan, shot, teammates]"
    assert result.consoles["club.Namer"].splitlines() == [places, "3"]


def test_nan_orders_the_last_tick_and_the_first_rounds_robot(classes):
    watcher = Watcher()
    result = Battle(
        [classes / "club" / "Mortal.class", robot(Robot, run=shoot)],
        rounds=2,
        seed=1,
        starts=[(400, 300, 0), (400, 100, 0)],
    ).run(spectators=[watcher])
    lines = [line for line in result.consoles["club.Mortal"].splitlines() if not line.startswith("tankyard:")]
    dying = "status, moving true", "custom", "hit", "death", "returned", "custom"
    assert lines == ["ordered NaN", "320.0 0.0 NaN", *dying] * 2
    assert watcher.drawings == 2


def test_generators_without_a_seed_take_one_from_the_battle(classes):
    def draws(seed, spectators=(), **options):
        entrants, rules = [classes / "club" / "Gambler.class", "Duck"], Rules(inactivity_time=0)
        result = Battle(entrants, rounds=2, seed=seed, rules=rules, **options).run(spectators=spectators)
        assert result.errors["club.Gambler"] == []
        return result.consoles["club.Gambler"].splitlines()

    def without(lines, *kinds):
        return [line for line in lines if not line.startswith(kinds)]

    first = draws(1)
    assert draws(1, isolation="process") == first
    assert without(draws(1, [Watcher()]), "identity") == without(first, "identity")
    numbers = [line.partition(" ")[2] for line in without(first + draws(2), "given", "identity")]
    assert len(set(numbers)) == len(numbers) == 48
    assert first.count("given -1155869325") == 2
