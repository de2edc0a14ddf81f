"""Gives the orders that its parameters list, in `tick` and in every handler, and writes down all that it sees."""

import json

import numpy as np

from tankyard import AdvancedRobot, Bullet, CompiledRobot, HitWallEvent, ScannedRobotEvent, StatusEvent

ORDERS = 20
EVENTS = ScannedRobotEvent, HitWallEvent, StatusEvent


class Script:
    """Both kinds of robot have these methods."""

    def prepare(self):
        self.script = np.array(json.loads(self.params["script"]), float).reshape(-1, 2)
        self.notes, self.count, self.step, self.shot = np.zeros(200_000), 0, 0, None

    def note(self, values):
        for value in values:
            self.notes[self.count % len(self.notes)] = value
            self.count += 1

    def obey(self):
        order, value = self.script[self.step % len(self.script)]
        value = float(value)
        self.step += 1
        if order == 0:
            self.set_ahead(value)
        elif order == 1:
            self.set_back(value)
        elif order == 2:
            self.set_turn_left(value)
        elif order == 3:
            self.set_turn_to(value)
        elif order == 4:
            self.set_turn_gun_right(value)
        elif order == 5:
            self.set_turn_gun_to_radians(value)
        elif order == 6:
            self.set_turn_radar_left(value)
        elif order == 7:
            self.set_turn_radar_to(value)
        elif order == 8:
            self.set_fire(value / 100)
        elif order == 9:
            if (bullet := self.set_fire_bullet(value)) and (self.shot is None or value > 200):
                self.shot = bullet
        elif order == 10:
            self.set_stop(overwrite=value > 0)
        elif order == 11:
            self.set_resume()
        elif order == 12:
            self.set_max_velocity(value / 30)
        elif order == 13:
            self.set_max_turn_rate(value / 30)
        elif order == 14:
            self.set_adjust_gun_for_robot_turn(value > 0)
        elif order == 15:
            self.set_adjust_radar_for_gun_turn(value > 0)
        elif order == 16:
            self.set_adjust_radar_for_robot_turn(value > 0)
        elif order == 17:
            self.set_ahead(self.random.uniform(-100, 100) + self.random.randrange(-9, 90, 7))
        elif order == 18:
            ahead = self.predictor()
            self.note((float(ahead.step()), ahead.x, ahead.y, ahead.heading))

    def note_bullet(self, bullet):
        self.note((bullet.x, bullet.y, bullet.heading, bullet.power, bullet.velocity, float(bullet.is_active)))
        self.note((bullet.name == self.name, bullet.victim is None, bullet is self.shot))

    def note_event(self, time, priority, name):
        self.note((time, priority, int(name == "Hunter")))
        self.obey()

    def tick(self):
        self.note((self.x, self.y, self.heading, self.gun_heading, self.radar_heading, self.velocity, self.energy))
        self.note((self.gun_heat, self.distance_remaining, self.turn_remaining, self.gun_turn_remaining))
        self.note((self.time, self.others, self.round_num, self.num_rounds, int(self.is_adjust_radar_for_robot_turn)))
        if self.shot:
            self.note_bullet(self.shot)
        self.obey()

    def on_status(self, event):
        self.note((event.status.energy, event.status.radar_turn_remaining, float(event.time), float(event.priority)))

    def on_scanned_robot(self, event):
        self.note((event.bearing, event.distance, event.heading, event.velocity, event.energy, event.x, event.y))
        self.note_event(event.time, event.priority, event.name)

    def on_hit_by_bullet(self, event):
        self.note((event.bearing, event.heading, event.power, event.velocity))
        self.note_bullet(event.bullet)
        self.note_event(event.time, event.priority, event.name)

    def on_hit_wall(self, event):
        self.note((event.bearing,))
        self.note_event(event.time, event.priority, "")

    def on_hit_robot(self, event):
        self.note((event.bearing, event.energy, float(event.is_my_fault)))
        self.note_event(event.time, event.priority, event.name)

    def on_robot_death(self, event):
        self.note_event(event.time, event.priority, event.name)

    def on_bullet_hit(self, event):
        self.note_bullet(event.bullet)
        self.note_event(event.time, event.priority, event.name)

    def on_bullet_hit_bullet(self, event):
        self.note_bullet(event.bullet)
        self.note_bullet(event.hit_bullet)

    def on_bullet_missed(self, event):
        self.note_bullet(event.bullet)
        self.note_event(event.time, event.priority, "")

    def on_death(self, event):
        self.obey()

    def on_win(self, event):
        self.obey()

    def on_battle_ended(self, event):
        np.save(self.data_dir / "notes.npy", self.notes[: self.count])


class Compiled(Script, CompiledRobot):
    shot: Bullet | None

    def __init__(self):
        self.prepare()

    def start(self):
        for event_class, priority in json.loads(self.params["priorities"]):
            self.set_event_priority(EVENTS[event_class], priority)


class Uncompiled(Compiled):
    compiled = False


class Plain(Script, AdvancedRobot):
    """What a `CompiledRobot` is defined to mean."""

    def __init__(self):
        if self.memory:
            self.__dict__ = self.memory["fields"]
        else:
            self.prepare()
        self.memory["fields"] = self.__dict__

    def run(self):
        Compiled.start(self)
        while True:
            self.tick()
            self.execute()
