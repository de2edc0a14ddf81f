"""Uses most of what compiled code can, and prints enough to show any difference from plain Python."""

import enum
import math

import geometry
import numpy as np
from geometry import Point
from gun import Gun

from tankyard import CompiledRobot

SIGHTING = np.dtype([("x", float), ("y", float), ("tick", int)])


class Mood(enum.IntEnum):
    CALM = 0
    ANGRY = 1


class Tally:
    hits: int = 0

    def __init__(self, step=1):
        self.step = step

    step: int

    def add(self):
        self.hits += self.step
        return self


class Veteran(CompiledRobot):
    direction: int = 1
    mood = Mood.CALM
    target: str | None = None
    last_seen: Point | None = None
    trail: list[Point] = []  # noqa: RUF012
    sightings = np.zeros(8, SIGHTING)
    wins = np.zeros(1, int)
    tally = Tally()

    def __init__(self):
        self.gun = Gun(self)
        self.notes = {"only": "for Python"}
        if (self.data_dir / "wins.npy").exists():
            self.wins = np.load(self.data_dir / "wins.npy")

    def start(self):
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.gun.waves.clear()
        print("round", self.round_num, self.gun.count, self.tally.hits, self.wins, self.random.random(), self.trail)

    def tick(self):
        if self.radar_turn_remaining == 0:
            self.set_turn_radar_right(math.inf)
        if self.random.random() < 0.03 or self.would_hit_wall(self.direction):
            self.direction = self.random.choice((-1, 1))
        self.set_ahead(self.direction * self.random.randint(50, 90))
        self.set_debug_property("mood", f"{int(self.mood)} at {self.x:.1f}")
        self.graphics.circle(self.x, self.y, 30, "red" if self.mood else "green", fill=True)
        if self.time % 50 == 0:
            self.trail.append(Point(self.x, self.y).toward(self.heading_radians, length=5))
            if len(self.trail) > 3:
                self.trail = []
            print(f"{self.time:>4} {self.target} {self.last_seen}", round(self.random.gauss(0, 2), 3), sep="|")

    def would_hit_wall(self, direction):
        ahead = self.predictor()
        ahead.distance_remaining = 1000 * direction
        return any(ahead.step() for _ in range(6)) or Point(ahead.x, ahead.y).corner < 30

    def on_scanned_robot(self, event):
        if self.target is None or self.target != event.name:
            self.target = event.name
            print("new target " + event.name.upper(), len(event.name), event.name.startswith("Hun"))
        row = self.sightings[self.time % len(self.sightings)]
        row["x"], row["y"], row["tick"] = event.x, event.y, event.time
        self.last_seen = Point(event.x, event.y)
        self.set_turn_radar_to(self.heading + event.bearing + 10 * (self.time % 2 * 2 - 1))
        self.set_turn_right(event.bearing + 90)
        self.gun.aim(event, self.params.get("power", geometry.POWERS[self.round_num % 3]))

    def on_bullet_hit(self, event):
        self.tally = Tally(self.tally.add().hits + 1)
        mine = [wave.fired for wave in self.gun.waves if wave.bullet is event.bullet]
        print(event, mine, event.bullet.victim, self.sightings[0], self.tally.step)

    def on_hit_by_bullet(self, event):
        self.mood = Mood.ANGRY
        self.set_body_color("red")

    def on_paint(self, graphics):
        graphics.path(self.trail)

    def on_win(self, event):
        self.wins[0] += 1

    def on_battle_ended(self, event):
        np.save(self.data_dir / "wins.npy", self.wins)
        print(self.notes, self.gun.visits.sum(), [wave.bullet for wave in self.gun.waves])
