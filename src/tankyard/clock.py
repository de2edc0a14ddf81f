"""Simulated time that follows the wall clock without drifting."""

import math
import threading
import time
from collections.abc import Iterator

from tankyard.errors import SettingError

FLAT_OUT = math.inf


class Clock:
    """Simulated seconds, passing `speed` times as fast as real ones. Any thread may call any method.

    The clock remembers one origin (a wall time, and its reading then) and computes every reading and deadline from
    it. So lateness never adds up: whoever falls behind finds the next deadlines already due, and catches up.
    At `FLAT_OUT` every deadline is due at once, and the clock reads the latest one that was waited for.
    """

    def __init__(self, speed: float = 1.0, *, start: float = 0.0, paused: bool = False) -> None:
        self._changed = threading.Condition()
        self._speed = _checked_speed(speed)
        self._paused = paused
        self._stopped = False
        self._latest_deadline = math.inf
        self._origin_reading = start
        self._origin_wall = time.monotonic()

    @property
    def time(self) -> float:
        """The reading now, in simulated seconds."""
        with self._changed:
            return self._reading_at(time.monotonic())

    @property
    def speed(self) -> float:
        """Simulated seconds for each real one. Setting it makes no jump in the reading."""
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        with self._changed:
            self._move_origin()
            self._speed = _checked_speed(speed)

    @property
    def paused(self) -> bool:
        return self._paused

    @property
    def stopped(self) -> bool:
        return self._stopped

    def pause(self) -> None:
        with self._changed:
            self._move_origin()
            self._paused = True

    def resume(self) -> None:
        with self._changed:
            self._move_origin()
            self._paused = False

    def seek(self, reading: float) -> None:
        """Jump to a reading. While paused, this is how to step: deadlines up to it become due."""
        with self._changed:
            self._move_origin()
            self._origin_reading = reading

    def forgive(self) -> None:
        """Go back to the deadline last waited for, if it has passed, so that a slow caller need not catch up."""
        with self._changed:
            self.seek(min(self.time, self._latest_deadline))

    def stop(self) -> None:
        """End all waiting, now and later."""
        with self._changed:
            self._move_origin()
            self._stopped = True

    def wait_until(self, reading: float, timeout: float = math.inf) -> bool:
        """Sleep until the clock reads `reading`. False if it was stopped, or `timeout` real seconds passed, first."""
        give_up = time.monotonic() + timeout
        with self._changed:
            self._latest_deadline = reading
            while not self._stopped:
                now = time.monotonic()
                short_by = reading - self._reading_at(now)
                if short_by <= 0:
                    return True
                if self._speed == FLAT_OUT and not self._paused:
                    self._origin_reading = reading
                    return True
                if now >= give_up:
                    break
                self._sleep(min(give_up - now, math.inf if self._paused else short_by / self._speed))
            return False

    def refreshes(self, interval: float) -> Iterator[float]:
        """Yield the reading every `interval` real seconds, paused or not, until the clock is stopped.

        Refreshes stay on the grid that began with the call. Those missed by a slow caller are dropped, and the next
        reading covers them. At `FLAT_OUT` there is no waiting, and each reading is `interval` after the last.
        """
        if not 0 < interval < math.inf:
            raise SettingError(f"The refresh interval must be a number of seconds above 0, not {interval!r}.")
        return self._refreshes(interval, time.monotonic())

    def _refreshes(self, interval: float, began: float) -> Iterator[float]:
        count = 0
        while True:
            count += 1
            with self._changed:
                while not self._stopped and (left := began + count * interval - time.monotonic()) > 0:
                    if self._speed == FLAT_OUT and not self._paused:
                        break
                    self._sleep(left)
                if self._stopped:
                    return
                now = time.monotonic()
                if self._speed == FLAT_OUT and not self._paused:
                    self._origin_reading += interval
                    began, count = now, 0
                count = max(count, math.floor((now - began) / interval))
                reading = self._reading_at(now)
            yield reading

    def _reading_at(self, wall: float) -> float:
        if self._paused or self._stopped or self._speed == FLAT_OUT:
            return self._origin_reading
        return self._origin_reading + (wall - self._origin_wall) * self._speed

    def _move_origin(self) -> None:
        now = time.monotonic()
        self._origin_reading = self._reading_at(now)
        self._origin_wall = now
        self._changed.notify_all()

    def _sleep(self, seconds: float) -> None:
        # Short naps, because Ctrl-C does not interrupt a lock's wait on Windows.
        self._changed.wait(min(seconds, 0.25))


def _checked_speed(speed: float) -> float:
    if not speed > 0:
        raise SettingError(f"The speed must be above 0 (1 is real time), not {speed!r}. To hold time still, pause.")
    return speed
