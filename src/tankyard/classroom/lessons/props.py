"""The other tank in a lesson."""

from typing import ClassVar

from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.events import ScannedRobotEvent
from tankyard.robot.graphics import Graphics

FLAG_RADIUS = 30


class Prop(AdvancedRobot):
    shown_name: ClassVar[str]


class Coach(Prop):
    """Sits in a corner, and draws the flags."""

    shown_name = "Coach"
    flags: ClassVar[list[tuple[int, int]]]
    START = 770, 30, 0

    def run(self) -> None:
        self.set_colors("slategray", "dimgray", "white")

    def on_paint(self, graphics: Graphics) -> None:
        for number, (x, y) in enumerate(self.flags, 1):
            graphics.circle(x, y, FLAG_RADIUS, "gold", 2)
            graphics.line(x, y, x, y + 50, "white", 2)
            graphics.polygon([(x, y + 50), (x + 26, y + 41), (x, y + 32)], "gold", fill=True)
            label = f"{number}: " * (len(self.flags) > 1) + f"({x}, {y})"
            graphics.text(x - 55, y - FLAG_RADIUS - 26, label, "gold", 20)


class OneFlag(Coach):
    flags: ClassVar = [(500, 300)]


class TwoFlags(Coach):
    flags: ClassVar = [(100, 400), (600, 400)]


class FourFlags(Coach):
    flags: ClassVar = [(300, 400), (500, 400), (500, 200), (300, 200)]


class MiddleFlag(Coach):
    flags: ClassVar = [(400, 300)]


class Turret(Prop):
    """Stands still, and shoots at where you are."""

    shown_name = "Turret"

    def run(self) -> None:
        self.set_colors("firebrick", "dimgray", "salmon", bullet="red")
        while True:
            self.turn_gun_right(360)

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        self.turn_gun_to(self.heading + event.bearing)
        self.fire(2)


class Runner(Prop):
    """Drives around the field, and never shoots."""

    shown_name = "Runner"
    START = 60, 60, 0

    def run(self) -> None:
        self.set_colors("darkorange", "saddlebrown", "moccasin")
        self.set_max_velocity(4)
        while True:
            for length in self.battlefield_height, self.battlefield_width:
                self.ahead(length - 120)
                self.turn_right(90)
