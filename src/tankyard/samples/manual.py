"""Lesson: keys and mouse. Try `tankyard battle Manual Spinner --watch`."""

import math

from tankyard import AdvancedRobot, Graphics, KeyEvent, MouseEvent

FORWARD, BACKWARD = {"w", "arrowup"}, {"s", "arrowdown"}
LEFT, RIGHT = {"a", "arrowleft"}, {"d", "arrowright"}
POWERS = {1: 1.0, 2: 2.0, 3: 3.0}  # for the left, middle and right buttons


class Manual(AdvancedRobot):
    """You drive: W, A, S, D or the arrows move, the mouse aims, and its buttons fire."""

    def __init__(self) -> None:
        # An event tells of a change, so the handlers note how things stand, and `run` acts on that in every tick.
        self.held: set[str] = set()
        self.pointer: tuple[float, float] | None = None
        self.trigger = 0.0
        self.clicked = 0.0  # so that a click which is over within one tick still fires

    def run(self) -> None:
        self.set_colors("white", "deeppink", "deeppink", bullet="hotpink")
        self.set_adjust_gun_for_robot_turn(True)
        while True:
            self.set_ahead(100 * (self.holds(FORWARD) - self.holds(BACKWARD)))
            self.set_turn_right(10 * (self.holds(RIGHT) - self.holds(LEFT)))
            if self.pointer:
                self.set_turn_gun_to_radians(math.atan2(self.pointer[0] - self.x, self.pointer[1] - self.y))
            if power := self.trigger or self.clicked:
                self.set_fire(power)
                self.clicked = 0.0
            self.execute()

    def holds(self, keys: set[str]) -> bool:
        return bool(self.held & keys)

    def on_key_pressed(self, event: KeyEvent) -> None:
        self.held.add(event.key.lower())

    def on_key_released(self, event: KeyEvent) -> None:
        self.held.discard(event.key.lower())

    def on_mouse_moved(self, event: MouseEvent) -> None:
        self.pointer = event.x, event.y

    def on_mouse_dragged(self, event: MouseEvent) -> None:
        self.pointer = event.x, event.y

    def on_mouse_pressed(self, event: MouseEvent) -> None:
        self.pointer = event.x, event.y
        self.trigger = self.clicked = POWERS.get(event.button, 1.0)

    def on_mouse_released(self, event: MouseEvent) -> None:
        self.trigger = 0.0

    def on_paint(self, graphics: Graphics) -> None:
        if self.pointer:
            graphics.circle(*self.pointer, 10, "deeppink" if self.gun_heat == 0 else "gray", width=2)
