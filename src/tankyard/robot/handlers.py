"""The methods that every robot can override."""

from tankyard.robot import events
from tankyard.robot.graphics import Graphics


class Handlers:
    def run(self) -> None:
        """What you do from the start of each round, most often in an endless loop."""

    def on_paint(self, graphics: Graphics) -> None:
        """Draw on the field. Called after each tick while someone is looking; orders given here are ignored."""

    def on_status(self, event: events.StatusEvent) -> None:
        """Called first in every tick."""

    def on_scanned_robot(self, event: events.ScannedRobotEvent) -> None:
        """Called when your radar sweeps over another robot."""

    def on_hit_by_bullet(self, event: events.HitByBulletEvent) -> None:
        """Called when a bullet hits you."""

    def on_hit_wall(self, event: events.HitWallEvent) -> None:
        """Called when you drive into a wall, which ends your move."""

    def on_hit_robot(self, event: events.HitRobotEvent) -> None:
        """Called when you collide with another robot."""

    def on_bullet_hit(self, event: events.BulletHitEvent) -> None:
        """Called when one of your bullets hits a robot."""

    def on_bullet_hit_bullet(self, event: events.BulletHitBulletEvent) -> None:
        """Called when one of your bullets hits another bullet."""

    def on_bullet_missed(self, event: events.BulletMissedEvent) -> None:
        """Called when one of your bullets hits a wall."""

    def on_robot_death(self, event: events.RobotDeathEvent) -> None:
        """Called when another robot dies."""

    def on_skipped_turn(self, event: events.SkippedTurnEvent) -> None:
        """Called once for each tick that you missed by thinking too long."""

    def on_death(self, event: events.DeathEvent) -> None:
        """Called when you die. You can no longer act, but can still print and save."""

    def on_win(self, event: events.WinEvent) -> None:
        """Called when you win a round. You have 120 ticks left to celebrate."""

    def on_round_ended(self, event: events.RoundEndedEvent) -> None:
        """Called when the round is decided, whether you are alive or not."""

    def on_battle_ended(self, event: events.BattleEndedEvent) -> None:
        """Called after the last round: a good time to save to `data_dir`."""

    def on_key_pressed(self, event: events.KeyPressedEvent) -> None:
        """Called when someone who is watching presses a key."""

    def on_key_released(self, event: events.KeyReleasedEvent) -> None:
        """Called when someone who is watching lets go of a key."""

    def on_key_typed(self, event: events.KeyTypedEvent) -> None:
        """Called when someone who is watching types a character."""

    def on_mouse_pressed(self, event: events.MousePressedEvent) -> None:
        """Called when a mouse button goes down over the field."""

    def on_mouse_released(self, event: events.MouseReleasedEvent) -> None:
        """Called when a mouse button comes up."""

    def on_mouse_clicked(self, event: events.MouseClickedEvent) -> None:
        """Called after a click on the field."""

    def on_mouse_moved(self, event: events.MouseMovedEvent) -> None:
        """Called when the pointer moves over the field."""

    def on_mouse_dragged(self, event: events.MouseDraggedEvent) -> None:
        """Called when the pointer moves with a button held."""

    def on_mouse_entered(self, event: events.MouseEnteredEvent) -> None:
        """Called when the pointer comes onto the field."""

    def on_mouse_exited(self, event: events.MouseExitedEvent) -> None:
        """Called when the pointer leaves the field."""

    def on_mouse_wheel_moved(self, event: events.MouseWheelMovedEvent) -> None:
        """Called when the mouse wheel turns."""
