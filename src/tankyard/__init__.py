"""The Robocode tank-programming game, in Python."""

from tankyard import _starting  # noqa: F401 (first, as Ctrl-C could come during any of the rest)

# isort: split
from tankyard import _hidden_modules  # noqa: F401

# isort: split
from typing import TYPE_CHECKING

from tankyard.errors import ConfinementError, RobotError, RobotLoadError, SettingError, TankyardError, TankyardWarning
from tankyard.lazy import on_first_use
from tankyard.robot.advanced import AdvancedRobot, Sentry
from tankyard.robot.basic import Robot
from tankyard.robot.bullet import Bullet
from tankyard.robot.compiled import CompiledRobot
from tankyard.robot.events import (
    BattleEndedEvent,
    BulletHitBulletEvent,
    BulletHitEvent,
    BulletMissedEvent,
    CustomEvent,
    DeathEvent,
    Event,
    HitByBulletEvent,
    HitRobotEvent,
    HitWallEvent,
    KeyEvent,
    KeyPressedEvent,
    KeyReleasedEvent,
    KeyTypedEvent,
    MessageEvent,
    MouseClickedEvent,
    MouseDraggedEvent,
    MouseEnteredEvent,
    MouseEvent,
    MouseExitedEvent,
    MouseMovedEvent,
    MousePressedEvent,
    MouseReleasedEvent,
    MouseWheelMovedEvent,
    RobotDeathEvent,
    RobotStatus,
    RoundEndedEvent,
    ScannedRobotEvent,
    SkippedTurnEvent,
    StatusEvent,
    WinEvent,
)
from tankyard.robot.graphics import Graphics
from tankyard.robot.rate_control import RateControlRobot
from tankyard.robot.score import Score
from tankyard.robot.team import Droid, TeamRobot
from tankyard.rules import (
    is_near,
    normal_absolute_angle,
    normal_absolute_angle_degrees,
    normal_near_absolute_angle,
    normal_near_absolute_angle_degrees,
    normal_relative_angle,
    normal_relative_angle_degrees,
)

if TYPE_CHECKING:
    from tankyard.battle.battle import Battle
    from tankyard.battle.results import BattleResult
    from tankyard.entrants.entrants import Entrant, Team
    from tankyard.settings import Rules
else:
    # A robot's process and `--help` need none of these, so they load on first use.
    _HOMES = {
        "Battle": "battle.battle",
        "BattleResult": "battle.results",
        "Entrant": "entrants.entrants",
        "Rules": "settings",
        "Team": "entrants.entrants",
    }
    __getattr__ = on_first_use(__name__, _HOMES)

__all__ = [
    "AdvancedRobot",
    "Battle",
    "BattleEndedEvent",
    "BattleResult",
    "Bullet",
    "BulletHitBulletEvent",
    "BulletHitEvent",
    "BulletMissedEvent",
    "CompiledRobot",
    "ConfinementError",
    "CustomEvent",
    "DeathEvent",
    "Droid",
    "Entrant",
    "Event",
    "Graphics",
    "HitByBulletEvent",
    "HitRobotEvent",
    "HitWallEvent",
    "KeyEvent",
    "KeyPressedEvent",
    "KeyReleasedEvent",
    "KeyTypedEvent",
    "MessageEvent",
    "MouseClickedEvent",
    "MouseDraggedEvent",
    "MouseEnteredEvent",
    "MouseEvent",
    "MouseExitedEvent",
    "MouseMovedEvent",
    "MousePressedEvent",
    "MouseReleasedEvent",
    "MouseWheelMovedEvent",
    "RateControlRobot",
    "Robot",
    "RobotDeathEvent",
    "RobotError",
    "RobotLoadError",
    "RobotStatus",
    "RoundEndedEvent",
    "Rules",
    "ScannedRobotEvent",
    "Score",
    "Sentry",
    "SettingError",
    "SkippedTurnEvent",
    "StatusEvent",
    "TankyardError",
    "TankyardWarning",
    "Team",
    "TeamRobot",
    "WinEvent",
    "is_near",
    "normal_absolute_angle",
    "normal_absolute_angle_degrees",
    "normal_near_absolute_angle",
    "normal_near_absolute_angle_degrees",
    "normal_relative_angle",
    "normal_relative_angle_degrees",
]
