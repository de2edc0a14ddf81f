"""Lesson: the field's coordinates. (0, 0) is the lower left corner; heading 0 is north, and 90 is east."""

import math

from tankyard import HitRobotEvent, Robot, ScannedRobotEvent

MARGIN = 30  # from the tank's centre to the wall; at 18 they would touch


class Perimeter(Robot):
    """Patrols the walls, with its gun pointing into the field."""

    def run(self) -> None:
        self.set_colors("darkorange", "saddlebrown", "moccasin", bullet="orange")
        left, right = MARGIN, self.battlefield_width - MARGIN
        bottom, top = MARGIN, self.battlefield_height - MARGIN
        self.corners = [(left, bottom), (left, top), (right, top), (right, bottom)]  # clockwise
        self.goal = min(range(4), key=lambda corner: math.dist(self.corners[corner], (self.x, self.y)))
        self.step = 1
        self.turn_gun_right(90)  # the gun rides on the body, so from now on it points to the right
        while True:
            self.drive_to(*self.corners[self.goal])
            self.goal = (self.goal + self.step) % 4

    def drive_to(self, x: float, y: float) -> None:
        across, up = x - self.x, y - self.y
        direction = math.degrees(math.atan2(across, up))  # x comes first, because headings count from north
        # Going anticlockwise, it drives in reverse, which keeps the gun on the inside.
        self.turn_to(direction if self.step == 1 else direction + 180)
        self.ahead(self.step * math.hypot(across, up))

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        self.fire(2)

    def on_hit_robot(self, event: HitRobotEvent) -> None:
        if event.is_my_fault:  # the way is blocked, so go round the other way
            self.step = -self.step
