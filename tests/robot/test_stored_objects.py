import pickle
from pathlib import Path


def test_what_a_robot_pickled_with_the_first_release_opens():
    kept = pickle.loads(Path(__file__).with_name("version-1.pickle").read_bytes())
    assert len(kept) == 6 and all(type(value).__name__ == name for name, value in kept.items())
    assert (kept["HitByBulletEvent"].bullet.victim, kept["HitByBulletEvent"].bullet.power) == ("P", 3)
    assert (kept["ScannedRobotEvent"].name, kept["BattleEndedEvent"].results.name) == ("Hunter", "P")
