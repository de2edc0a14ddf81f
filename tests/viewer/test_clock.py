import itertools
import math
import threading
import time

import pytest

from tankyard.clock import FLAT_OUT, Clock
from tankyard.errors import SettingError


def test_deadlines_missed_by_a_slow_caller_are_due_at_once():
    clock = Clock()
    time.sleep(0.05)
    assert all(clock.wait_until(tick / 1000, timeout=0) for tick in range(50))


def test_a_deadline_is_never_early():
    began = time.monotonic()
    assert Clock(speed=10).wait_until(0.5)
    assert time.monotonic() - began >= 0.05


def test_a_paused_clock_holds_still_and_steps_by_seeking():
    clock = Clock(start=3, paused=True)
    assert not clock.wait_until(3.001, timeout=0.02)
    assert clock.time == 3
    threading.Timer(0.01, clock.seek, [4]).start()
    assert clock.wait_until(4)


def test_a_change_of_speed_makes_no_jump_and_reaches_a_waiter():
    clock = Clock(speed=0.001)
    threading.Timer(0.01, setattr, [clock, "speed", FLAT_OUT]).start()
    assert clock.wait_until(1000)
    assert clock.time == 1000


def test_stopping_ends_waits_and_refreshes():
    clock = Clock(paused=True)
    threading.Timer(0.03, clock.stop).start()
    assert set(clock.refreshes(0.005)) <= {0}
    assert not clock.wait_until(1)


def test_a_late_refresh_covers_the_missed_ones():
    readings = Clock().refreshes(0.005)
    first = next(readings)
    time.sleep(0.05)
    assert next(readings) >= first + 0.05


def test_refreshes_flat_out_do_not_wait():
    assert list(itertools.islice(Clock(FLAT_OUT).refreshes(1000), 3)) == [1000, 2000, 3000]


@pytest.mark.parametrize("value", [0, -1, math.nan])
def test_bad_settings_are_refused(value):
    with pytest.raises(SettingError, match="speed"):
        Clock(value)
    with pytest.raises(SettingError, match="interval"):
        Clock().refreshes(value)
