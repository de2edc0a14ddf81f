"""Turns an element's motions into the path and the spin that the compiled core follows."""

import math

from tankyard.world.compass import absolute, unit_vector
from tankyard.world.motions import Motion, Move, Rotation, Status
from tankyard.world.space import Pose, Space


class Drive:
    """An element's place in a space, and its running motions. Callers hold the space's lock."""

    move: Move | None = None
    rotation: Rotation | None = None
    final_heading = 0.0
    line: tuple[complex, complex] | None = None  # the origin and course of a move, while it is straight

    def __init__(self, space: Space, slot: int) -> None:
        self.space = space
        self.slot = slot

    def set_going(self, pose: Pose, gain: float, spin_friction: float) -> None:
        """Give a newly placed element the speed and the spin that it came with."""
        position, course, speed, heading, rate = pose
        self.space.roll(self.slot, position, course, speed, gain)
        self._set_spin(heading, rate, spin_friction)

    def start_move(self, distance: float, direction: float, cruise: float, acceleration: float | None) -> Move:
        _, course, speed, heading, _ = self.space.locate(self.slot)
        # Only the speed that it already has along the new line carries over.
        speed *= (course * unit_vector(heading + direction).conjugate()).real
        self._end_move("diverted")
        self.move = move = Move(self.space, distance, direction, speed, cruise, acceleration)
        self._commanded()
        return move

    def start_rotation(self, degrees: float, rate: float) -> Rotation:
        heading = absolute(self.space.locate(self.slot)[3])
        self._end_rotation("diverted")
        self.rotation = rotation = Rotation(self.space, degrees, rate)
        self.final_heading = absolute(heading + degrees)
        self.space.spins[self.slot] = heading, self.space.now, math.copysign(rate, degrees), 0.0, rotation.end_time
        self._commanded()
        return rotation

    def roll(self, position: complex, course: complex, speed: float = 0.0, gain: float = 0.0) -> None:
        """Travel freely, in place of any move."""
        self._end_move("diverted")
        self.space.roll(self.slot, position, course, speed, gain)
        self._commanded()

    def spin(self, heading: float, rate: float = 0.0, friction: float = 0.0) -> None:
        """Spin freely, in place of any rotation."""
        self._end_rotation("diverted")
        self._set_spin(heading, rate, friction)
        self._commanded()

    def reach_alarm(self) -> None:
        """A motion has come to its end, or to its next phase."""
        now = self.space.now
        if self.rotation and self.rotation.end_time <= now:
            self._set_spin(self.final_heading)
            self._end_rotation("arrived")
        if self.move and self.move.end_time <= now:
            position, course, *_ = self.space.locate(self.slot)
            if self.line:
                position = self.line[0] + self.line[1] * self.move.distance
            self.space.roll(self.slot, position, course, 0.0, 0.0)
            self._end_move("arrived")
        self._steer()

    def notice_block(self) -> bool:
        """After a collision: if the core has taken this element off its move, end its motions, and say so."""
        if not self.move or self.space.bodies["driven"][self.slot]:
            return False
        self._end_move("blocked")
        if self.rotation:
            self._set_spin(self.space.locate(self.slot)[3])
            self._end_rotation("blocked")
        self._steer()
        return True

    def _commanded(self) -> None:
        self.space.commands += 1
        self._steer()

    def _steer(self) -> None:
        """Lay the path from now to the next change of phase, and set the alarm for then."""
        space, move, rotation = self.space, self.move, self.rotation
        alarm = rotation.end_time if rotation else math.inf
        if move:
            covered, speed, gain, until = move._at(space.now)
            alarm = min(alarm, until)
            position, _, _, heading, rate = space.locate(self.slot)
            course = unit_vector(heading + move.direction)
            curve = -math.radians(rate) if rotation else 0.0
            if rotation:
                self.line = None
            elif self.line:
                position, course = self.line[0] + self.line[1] * covered, self.line[1]
            else:
                self.line = position - course * covered, course
            space.paths[self.slot] = position, course, space.now, speed, gain, curve, alarm
        space.bodies["alarm"][self.slot] = alarm
        space.bodies["driven"][self.slot] = move is not None
        space.renew(self.slot)

    def _set_spin(self, heading: float, rate: float = 0.0, friction: float = 0.0) -> None:
        now = self.space.now
        until = now if not rate else now + abs(rate) / friction if friction else math.inf
        self.space.spins[self.slot] = absolute(heading), now, rate, -math.copysign(friction, rate), until

    def _end_move(self, status: Status) -> None:
        move, self.move, self.line = self.move, None, None
        self._end(move, status)

    def _end_rotation(self, status: Status) -> None:
        rotation, self.rotation = self.rotation, None
        self._end(rotation, status)

    def _end(self, motion: Motion | None, status: Status) -> None:
        if motion:
            motion._status = status
            motion.end_time = self.space.now
            self.space.owners[self.slot]._motion_ended(motion)
            while motion._waiting:
                motion._waiting.pop(0).poke()
