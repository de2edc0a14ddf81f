"""What is known of one tank's recent past."""

from typing import NamedTuple

from tankyard.samples.ace.geometry import Point

TICKS_KEPT = 40


class State(NamedTuple):
    time: int
    place: Point
    heading: float
    velocity: float
    energy: float
    forward: int  # 1 or -1: the way that it last drove
    reversed_at: int
    slowed_at: int
    changed_speed_at: int


class Track:
    """A state for each of the last ticks, without gaps."""

    states: list[State]

    def __init__(self) -> None:
        self.states = []

    def add(self, time: int, place: Point, heading: float, velocity: float, energy: float) -> None:
        state = State(time, place, heading, velocity, energy, -1 if velocity < 0 else 1, time, time, time)
        if len(self.states) and self.ago(0).time == time - 1:
            last = self.ago(0)
            forward = state.forward if velocity else last.forward
            reversed_at = time if forward != last.forward else last.reversed_at
            slowed_at = time if abs(velocity) < abs(last.velocity) - 0.01 else last.slowed_at
            changed_at = time if abs(velocity - last.velocity) > 0.01 else last.changed_speed_at
            state = State(time, place, heading, velocity, energy, forward, reversed_at, slowed_at, changed_at)
        else:
            self.states.clear()
        self.states.append(state)
        if len(self.states) > TICKS_KEPT:
            self.states.pop(0)

    def ago(self, ticks: int) -> State:
        """Or the oldest that there is."""
        return self.states[max(0, len(self.states) - 1 - ticks)]
