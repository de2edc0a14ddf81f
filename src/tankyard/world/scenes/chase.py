"""Two rovers chase one ball, steering in arcs, and back off when they are blocked. It is never left lying."""

from tankyard.world import Ball, Collision, Rover, Wall, World

world = World(12, 8)
world.add(Wall(3, 5.5, 4.5, 7))
world.add(Wall(7.5, 1, 9, 2.5))
ball = world.add(Ball(6, 4, radius=0.18, friction=0.6, restitution=0.9, color="#f8f5ec"))


class Chaser(Rover):
    def run(self) -> None:
        while True:
            self.set_rotate(self.bearing_to(ball))
            self.set_move(self.distance_to(ball) + 1)
            self.wait(0.2)

    def on_collision(self, collision: Collision) -> None:
        if collision.blocked:
            self.move(0.6, direction=collision.bearing + 180)
            self.rotate(70)
            self.move(0.8)


def keep_in_play(ball: Ball, lain: int) -> None:
    """Send the ball back to the middle: soon from a corner, where no rover can get behind it."""
    lain = 0 if ball.speed else lain + 1
    cornered = min(ball.x, 12 - ball.x) < 0.4 and min(ball.y, 8 - ball.y) < 0.4
    if lain > (1 if cornered else 20):
        ball.roll(3, ball.bearing_to((6, 4)))
    ball.world.after(1, keep_in_play, ball, lain)


keep_in_play(ball, 0)
world.add(Chaser(1, 1, radius=0.3, speed=2, rotation_speed=140, acceleration=3, name="Red", color="#ff5d5d"))
world.add(Chaser(11, 7, radius=0.3, speed=1.7, rotation_speed=200, acceleration=4, name="Blue", color="#4da3ff"))
