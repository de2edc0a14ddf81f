"""With several enemies there are too many waves to follow. It keeps out of the crowd, and leads the nearest."""

import math
from dataclasses import dataclass

from tankyard import CompiledRobot, ScannedRobotEvent, rules
from tankyard.rules import Predictor, normal_relative_angle
from tankyard.samples.ace.geometry import Point, clamp, direction, distance, inside, project, steer

PLACES_TRIED = 24
FORGOTTEN_AFTER = 30


@dataclass
class Foe:
    name: str
    seen: int
    place: Point
    heading: float
    velocity: float
    energy: float
    turn_rate: float = 0.0
    usual_velocity: float = 0.0


class Melee:
    foes: list[Foe]

    def __init__(self, field: Point) -> None:
        self.field = field
        self.foes = []
        self.goal = self.came_from = Point(0.0, 0.0)

    def see(self, event: ScannedRobotEvent) -> None:
        foe = Foe(event.name, event.time, Point(event.x, event.y), event.heading_radians, event.velocity, event.energy)
        foe.usual_velocity = foe.velocity
        for old in self.foes:
            if old.name == foe.name:
                foe.turn_rate = normal_relative_angle(foe.heading - old.heading) / max(foe.seen - old.seen, 1)
                foe.usual_velocity = (foe.velocity + old.usual_velocity) / 2
        self.forget(foe.name, foe.seen)
        self.foes.append(foe)

    def forget(self, name: str, time: int) -> None:
        self.foes = [foe for foe in self.foes if foe.name != name and time - foe.seen < FORGOTTEN_AFTER]

    def fight(self, robot: CompiledRobot, tank: Predictor) -> None:
        """Aim and fire, and give the tank its orders."""
        here, target = Point(robot.x, robot.y), self.foes[0]
        for foe in self.foes:
            if distance(here, foe.place) + foe.energy < distance(here, target.place) + target.energy:
                target = foe
        gap = distance(here, target.place)
        power = clamp(min(800 / max(gap, 1.0), robot.energy / 12, target.energy / 4 + 0.1), 0.1, 3.0)
        if abs(robot.gun_turn_remaining) < 2 and robot.energy > 1:
            robot.set_fire(power)
        place, heading, time = target.place, target.heading, target.seen
        while (time - robot.time) * rules.bullet_speed(power) < distance(here, place):
            heading, time = heading + target.turn_rate, time + 1
            place = inside(project(place, heading, target.usual_velocity), self.field)
        robot.set_turn_gun_to_radians(direction(here, place))

        least = 0.85 * self.risk(robot, self.goal)
        if not 20 < distance(here, self.goal) < 250:
            least, self.came_from = math.inf, here
        for _ in range(PLACES_TRIED):
            length = clamp(0.7 * gap, 50.0, 100 + 100 * robot.random.random())
            place = project(here, math.tau * robot.random.random(), length)
            place = Point(clamp(place.x, 40.0, self.field.x - 40), clamp(place.y, 40.0, self.field.y - 40))
            risk = self.risk(robot, place)
            if risk < least and distance(here, place) > 40:
                self.goal, least = place, risk
        steer(tank, direction(here, self.goal), distance(here, self.goal))
        if abs(tank.turn_remaining_radians) > 0.8:
            tank.distance_remaining = 0.0

    def search(self, robot: CompiledRobot, tank: Predictor) -> None:
        """Drive from place to place. On a large field, every enemy can be out of the radar's range."""
        here = Point(robot.x, robot.y)
        if distance(here, self.goal) < 50 or self.goal.x == 0:
            self.goal = Point(
                robot.random.uniform(0.1, 0.9) * self.field.x, robot.random.uniform(0.1, 0.9) * self.field.y
            )
        steer(tank, direction(here, self.goal), distance(here, self.goal))

    def risk(self, robot: CompiledRobot, place: Point) -> float:
        """It is risky to be near an enemy, to drive along its line of fire, and to be the one nearest to it."""
        angle = direction(Point(robot.x, robot.y), place)
        risk = 0.1 / (100 + distance(place, self.came_from) ** 2)
        for foe in self.foes:
            gap, nearer = distance(place, foe.place), 0
            for other in self.foes:
                if other is not foe and distance(other.place, foe.place) < 0.9 * gap:
                    nearer += 1
            exposure = (1 + abs(math.cos(direction(foe.place, place) - angle))) / (1 + nearer)
            risk += clamp(foe.energy / (robot.energy + 1), 0.5, 2.0) * exposure / (1 + gap * gap)
        return risk
