"""Lesson: a `Sentry` is a referee, not a player. It keeps the others from hiding along the walls."""

import math

from tankyard import ScannedRobotEvent, Sentry, rules

POWER = 2


class Warden(Sentry):
    """A sentry that patrols the border strip, and shoots at any robot that strays into it."""

    def run(self) -> None:
        self.set_colors("black", "yellow", "yellow", bullet="yellow", scan="yellow")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.set_turn_radar_right(math.inf)
        near = self.sentry_border_size / 2  # the middle of the strip, which a sentry cannot leave
        right, top = self.battlefield_width - near, self.battlefield_height - near
        # Clockwise from the left wall: how far it is from each wall's lane, and the corner where that lane ends.
        gaps = [self.x - near, top - self.y, right - self.x, self.y - near]
        corners = [(near, top), (right, top), (right, near), (near, near)]
        lane = gaps.index(min(gaps))
        while True:
            x, y = corners[lane]
            self.turn_to_radians(math.atan2(x - self.x, y - self.y))
            self.ahead(math.dist((x, y), (self.x, self.y)))
            if math.dist((x, y), (self.x, self.y)) < 1:  # or else it hit someone, and tries again
                lane = (lane + 1) % 4

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        from_wall = min(event.x, event.y, self.battlefield_width - event.x, self.battlefield_height - event.y)
        if event.is_sentry_robot or from_wall > self.sentry_border_size:  # its bullets could do no harm there
            return
        travel = event.velocity * event.distance / rules.bullet_speed(POWER)  # while the bullet flies
        x = rules.within_walls(event.x + travel * math.sin(event.heading_radians), self.battlefield_width)
        y = rules.within_walls(event.y + travel * math.cos(event.heading_radians), self.battlefield_height)
        self.turn_gun_to_radians(math.atan2(x - self.x, y - self.y))
        self.set_fire(POWER)
