"""The passing of a world's time: flat out or with the wall clock, event by event."""

import math
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

from tankyard.clock import Clock
from tankyard.errors import SettingError
from tankyard.world import abandoned
from tankyard.world.checks import WorldError, not_negative, positive
from tankyard.world.elements import Element
from tankyard.world.physics.agenda import end_of_instant
from tankyard.world.physics.state import ALARMED, COLLIDED, CROSSED, NOBODY
from tankyard.world.space import Space
from tankyard.world.timers import Timer

# An event this close after a moment counts as at it, so that advance(motion.duration) always sees the motion arrive.
_ROUNDING = 1 + 1e-15

LOADING_SCENE = ContextVar("LOADING_SCENE", default=False)


class Simulation:
    """The half of `World` that keeps its time."""

    def __init__(self, width: float, height: float) -> None:
        self._space = Space(self, width, height)
        self._time = 0.0
        self._time_residue = 0.0  # what rounding has dropped from the sum of the steps
        self._advancing = False
        self._stopping = False
        self._paused = False
        self._clock: Clock | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if getattr(getattr(self, "_space", None), "scripts", None) and not sys.is_finalizing():
            self._space.end_scripts()

    @property
    def time(self) -> float:
        """Simulated seconds since the world was made. In a script or handler, the instant of its event."""
        with self._space.lock:
            self._space.count_reading()
            return self._space.now if self._advancing else self._time

    @property
    def collisions(self) -> int:
        """How many there have been."""
        self._space.count_reading()
        return int(self._space.header["collisions"])

    @property
    def at_rest(self) -> bool:
        """Whether nothing moves, spins or is waiting to."""
        with self._space.lock:
            self._space.count_reading(10)
            return self._space.rest_time() <= self._space.now

    def close(self) -> None:
        """End every script and handler that is waiting, so that nothing of theirs keeps the world in memory."""
        with self._space.lock:
            if self._advancing:
                raise WorldError("A script or handler cannot close the world. To end the run, use stop().")
            self._space.end_scripts()
            self._space.hold(self)

    def after(self, seconds: float, callback: Callable[..., object], *args: Any) -> Timer:
        """Call a function, with these arguments, at exactly that many simulated seconds from now."""
        if not callable(callback):
            raise SettingError(f"after() needs a function to call, as in after(2, rover.move, 1), not {callback!r}.")
        with self._space.lock:
            self._space.count_reading(5)
            return self._space.call_at(self._space.now + not_negative("seconds", seconds), callback, *args)

    def advance(self, seconds: float) -> None:
        """Let simulated time pass, as fast as it can be computed. One call and many shorter ones end the same."""
        seconds = not_negative("seconds", seconds, "Time only goes forward.")
        with self._space.lock:
            # Kahan's summation, so that 360 steps of 1/60 s make exactly 6.
            step = seconds + self._time_residue
            target = self._time + step
            self._advance_to(target, step - (target - self._time))

    def run(
        self,
        duration: float | None = None,
        *,
        refresh: float = 1 / 60,
        speed: float = 1,
        on_refresh: Callable[[Self], object] | None = None,
    ) -> None:
        """Let time pass with the wall clock, `speed` times as fast, refreshing every `refresh` real seconds.

        It returns after `duration` simulated seconds or, with none, at the moment when everything is at rest.
        With `math.inf` it goes on until `stop()`. A late refresh costs nothing: the next one catches up.
        """
        if LOADING_SCENE.get():
            raise WorldError(
                "A scene only sets its world up, and `tankyard world` runs it. "
                'Put this call under `if __name__ == "__main__":`.'
            )
        seconds = math.inf if duration is None or duration == math.inf else not_negative("duration", duration)
        with self._space.lock:
            if self._clock or self._advancing:
                raise WorldError("This world is running already. stop() it before you run it again.")
            end = self._time + seconds
            clock = Clock(speed if speed == math.inf else positive("speed", speed), start=self._time)
            readings = clock.refreshes(positive("refresh", refresh))
            self._clock = clock
            if self._paused:
                clock.pause()
                clock.seek(self._time)
        try:
            for reading in readings:
                over = self._refresh(reading, end, until_rest=duration is None)
                if on_refresh:
                    on_refresh(self)
                if over:
                    return
        finally:
            self._clock = None

    @property
    def running(self) -> bool:
        """Whether `run` is going on, paused or not."""
        return self._clock is not None

    @property
    def paused(self) -> bool:
        return self._paused

    def pause(self) -> None:
        """Hold the time of `run` still. Refreshes go on, and commands are still taken."""
        with self._space.lock:
            self._paused = True
            if clock := self._clock:
                clock.pause()
                clock.seek(self.time)

    def resume(self) -> None:
        with self._space.lock:
            self._paused = False
            if clock := self._clock:
                clock.resume()

    def stop(self) -> None:
        """Make `run` or `advance` return. Called from a script or handler, it does so at that very instant."""
        self._stopping = self._advancing
        if clock := self._clock:
            clock.stop()

    def _standing_still(self) -> dict[str, Any]:
        """What differs in a copy: nothing is advancing it."""
        time, residue = (self._space.now, 0.0) if self._advancing else (self._time, self._time_residue)
        return {"_time": time, "_time_residue": residue, "_advancing": False, "_stopping": False, "_clock": None}

    def _refresh(self, reading: float, end: float, *, until_rest: bool) -> bool:
        """Catch up with a clock. Returns whether the run is over."""
        with self._space.lock:
            began, self._stopping = self._time, False
            self._advance_to(max(min(reading, end), began))
            if until_rest and (rest := self._space.rest_time()) <= self._space.now:
                # Nothing has changed since then, so that is when the run ended.
                self._time = self._space.now = max(rest, began)
                return True
            return self._stopping or self._time >= end

    def _advance_to(self, target: float, residue: float = 0.0) -> None:
        space = self._space
        if self._advancing:
            raise WorldError("A script or handler cannot advance the world. To let time pass there, use wait().")
        limit = target * _ROUNDING
        timers = space.timers.heap
        if space.next_event <= limit or (timers and timers[0][0] <= limit):
            self._advancing, self._stopping = True, False
            space.advancer, space.readings = threading.get_ident(), 0
            try:
                self._handle_events(limit)
            except BaseException:
                self._stopping = True
                space.recover()
                raise
            finally:
                self._advancing, space.advancer = False, 0
                if space.scripts and space._world is self:
                    abandoned.watch(space)
                if space.scripts or space._world is not self:
                    space.hold(self)
                if self._stopping:
                    self._time, self._time_residue = space.now, 0.0
            if self._stopping:
                return
        self._time, self._time_residue = target, residue
        if target > space.now:
            space.now = target

    def _handle_events(self, limit: float) -> None:
        """Handle everything up to `limit` in order of time. At one instant, collisions come before scripts."""
        space = self._space
        timers = space.timers.heap
        while not self._stopping:
            timer = timers[0][0] if timers else math.inf
            until = end_of_instant(timer) if timer <= limit else limit
            if space.next_event <= until:
                outcome = space.run_until(until)
                if outcome == ALARMED:
                    space.owners[space.header["first"]]._drive.reach_alarm()
                elif outcome == COLLIDED:
                    self._report_collision(space.header)
                elif outcome == CROSSED and space.header["second"] != NOBODY:
                    self._report_crossing(space.header["first"], space.header["second"])
            elif timer <= limit:
                space.now = space.last_timer = max(timer, space.now)
                space.timers.ring_first()
            else:
                return

    def _report_collision(self, header: Any) -> None:
        first, second = self._space.owners[header["first"]], self._space.owners[header["second"]]
        normal, closing = complex(header["normal"]), float(header["closing"])
        first._collided(second, -normal, closing)
        if isinstance(second, Element):
            second._collided(first, normal, closing)

    def _report_crossing(self, slot: int, index: int) -> None:
        element, zones = self._space.owners[slot], self._space.zones
        handler = "on_enter" if zones.inside[slot, index] else "on_leave"
        element._crossed(zones.owners[index], handler)
        getattr(zones.owners[index], handler)(element)
