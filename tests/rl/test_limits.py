"""Limits on opponents from files, and on the disk."""

import sys

import pytest
from rl.learning import make, random_network

from tankyard import TankyardError
from tankyard.rl import export


@pytest.mark.parametrize("name", ["time_limit", "memory_limit", "data_quota"])
def test_an_opponents_limits_are_checked(name):
    with pytest.raises(TankyardError, match="must be"):
        make(**{name: -1})


def test_without_a_time_limit_a_slow_opponent_misses_no_tick(write):
    slow = """
        import time, tankyard
        class Slow(tankyard.Robot):
            def run(self):
                for _ in range(3):
                    end = time.process_time() + %s
                    while time.process_time() < end:
                        pass
                    self.ahead(1)
                self.ahead(100)
    """

    def sights(seconds):
        opponent = write(f"{seconds}/slow.py", slow % seconds)
        with make(opponent=opponent, isolation="process", time_limit=None, observation="full") as env:
            env.reset(seed=1)
            return [env.step([0, 0, 0, 0, 0])[0].tolist() for _ in range(12)]

    assert sights(0.35) == sights(0)


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot limit a file's size")
def test_on_a_full_disk_an_exported_policy_stays_whole(tmp_path):
    import resource

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    folder = export(random_network(make().interface), tmp_path / "champion")
    other, before, limits = random_network(make().interface, seed=1), files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for save in lambda: export(other, folder), lambda: export(other, tmp_path / "new"), lambda: other.save(folder):
        with pytest.raises(TankyardError, match=r"\.(py|npz) cannot be written.*Free some space"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
            try:
                save()
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files() == before
