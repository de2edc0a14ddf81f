"""The names that other tank games use, for a robot that was written for one of them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_IMPORT = "from tankyard import AdvancedRobot"


class Game(NamedTuple):
    name: str
    signs: str
    """A pattern for what only its robots have."""
    methods: Mapping[str, str]
    """Those that an author writes, each to what takes its place."""
    members: Mapping[str, str]
    """Those of the robot, likewise."""
    lines: Mapping[str, str]
    """Patterns for anything else that must change, likewise."""
    differences: str


TANK_ROYALE = Game(
    "Robocode Tank Royale",
    r"(from|import) robocode_tank_royale|class \w+\((Base)?Bot\)|from tankyard import .*\bBot\b"
    r"|def on_(scanned_bot|hit_bot|bot_death|won_round|bullet_hit_wall)\(|self\.(go\(\)|(is_)?running\b)",
    {
        "on_scanned_bot": "on_scanned_robot",
        "on_hit_bot": "on_hit_robot",
        "on_bot_death": "on_robot_death",
        "on_bullet_hit_wall": "on_bullet_missed",
        "on_won_round": "on_win",
        "on_game_ended": "on_battle_ended",
        "on_team_message": "on_message_received",
        "on_tick": "on_status",
        "on_round_started": "the start of run",
        "on_game_started": "the start of run, if self.round_num == 0",
        "on_bullet_fired": "the bullet that self.fire returns",
    },
    {
        "running": "True",
        "is_running": "True",
        "go": "self.execute()",
        "forward": "self.ahead(distance)",
        "set_forward": "self.set_ahead(distance)",
        "rescan": "self.scan()",
        "speed": "self.velocity",
        "max_speed": "self.set_max_velocity(velocity)",
        "target_speed": "self.set_velocity_rate(velocity), in a RateControlRobot",
        "direction": "self.heading",
        "gun_direction": "self.gun_heading",
        "radar_direction": "self.radar_heading",
        "arena_width": "self.battlefield_width",
        "arena_height": "self.battlefield_height",
        "enemy_count": "self.others",
        "turn_number": "self.time",
        "round_number": "self.round_num + 1",
        "number_of_rounds": "self.num_rounds",
        "my_id": "self.name",
        "distance_to": "math.dist((self.x, self.y), (x, y))",
        "direction_to": "math.degrees(math.atan2(x - self.x, y - self.y))",
        "bearing_to": "event.bearing",
        "gun_bearing_to": "self.turn_gun_to(self.heading + event.bearing), which also turns",
        "radar_bearing_to": "self.turn_radar_to(self.heading + event.bearing), which also turns",
        "calc_bearing": "normal_relative_angle_degrees(direction - self.heading)",
        "normalize_relative_angle": "normal_relative_angle_degrees(angle)",
        "normalize_absolute_angle": "normal_absolute_angle_degrees(angle)",
        "turret_color": "self.set_gun_color(color)",
        "adjust_gun_for_body_turn": "self.set_adjust_gun_for_robot_turn(True)",
        "adjust_radar_for_body_turn": "self.set_adjust_radar_for_robot_turn(True)",
        "broadcast_team_message": "self.broadcast_message(message)",
        "send_team_message": "self.send_message(name, message)",
    },
    {
        r"(from|import) robocode_tank_royale[\w.]*|from tankyard import .*\bBot\b": _IMPORT,
        r"class \w+\((Base)?Bot\)": "a class that extends AdvancedRobot",
        r"\b(\w*[Bb]ot|[A-Z]\w*\(\))(\(\))?\.start\(\)": "nothing: `tankyard battle` starts it",
    },
    "Here heading 0 is up, and angles grow clockwise.",
)
PYTHON_ROBOCODE = Game(
    "Python-Robocode",
    r"def (onTargetSpotted|on_target_spotted|onHitByRobot|onRobotHit|onBulletMiss)\("
    r"|self\.(gunTurn|radarTurn|lockRadar|rPrint|getMapSize|radarVisible|setRadarField|setBulletsColor)\(",
    {
        "init": "the start of run",
        "sensors": "on_status(self, event)",
        "onTargetSpotted": "on_scanned_robot(self, event)",
        "on_target_spotted": "on_scanned_robot(self, event)",
        "onHitByRobot": "on_hit_robot(self, event)",
        "onRobotHit": "on_hit_robot(self, event)",
        "onHitWall": "on_hit_wall(self, event)",
        "onHitByBullet": "on_hit_by_bullet(self, event)",
        "onBulletHit": "on_bullet_hit(self, event)",
        "onBulletMiss": "on_bullet_missed(self, event)",
        "onRobotDeath": "on_death(self, event)",
    },
    {
        "move": "self.ahead(distance)",
        "turn": "self.turn_right(degrees)",
        "gunTurn": "self.turn_gun_right(degrees)",
        "radarTurn": "self.turn_radar_right(degrees)",
        "pause": "self.do_nothing(), once for each tick",
        "rPrint": "print(text)",
        "getPosition": "self.x and self.y",
        "getMapSize": "self.battlefield_width and self.battlefield_height",
        "getEnemiesLeft": "self.others, which counts them",
        "getHeading": "self.heading",
        "getGunHeading": "self.gun_heading",
        "getRadarHeading": "self.radar_heading",
        "setColor": "self.set_body_color((red, green, blue))",
        "setGunColor": "self.set_gun_color((red, green, blue))",
        "setRadarColor": "self.set_radar_color((red, green, blue))",
        "setBulletsColor": "self.set_bullet_color((red, green, blue))",
        **dict.fromkeys(("lockRadar", "lockGun"), "nothing: each part turns with the one under it"),
        **dict.fromkeys(("radarVisible", "setRadarField", "reset"), "nothing"),
    },
    {r"from (\w+\.)*robot import Robot\b": "from tankyard import Robot"},
    "Here run is called once in a round, so put its moves in `while True:`. Heading 0 is up, and so is a larger y.",
)
_MOST_LINES = 30


def game_of(source: str) -> Game | None:
    code = re.sub(r"#.*", "", source)
    own = _own_names(code)
    code = re.sub(r"self\.(\w+)", lambda found: "" if found[1] in own else found[0], code)
    return next((game for game in (TANK_ROYALE, PYTHON_ROBOCODE) if re.search(game.signs, code)), None)


def _own_names(code: str) -> set[str]:
    """Its methods and fields. In Tank Royale, though, assigning to a name gives an order."""
    fields = [] if "robocode_tank_royale" in code else re.findall(r"(\w+) *(?:: *\w+ *)?=(?!=)", code)
    return {*re.findall(r"def (\w+)", code), *fields}


def porting_advice(source: str) -> str:
    """If this was written for another game: which, and the lines that are still to change."""
    if re.search(r"(?m)^\s*(import robocode\.[\w.*]+;|public class \w+ extends \w+)", source):
        return (
            "This is Java, in a Python file. Compile it in Robocode and enter its .class file, "
            "or start a Python robot with `tankyard new MyRobot`."
        )
    if not (game := game_of(source)):
        return ""
    code = re.sub(r"#.*", "", source)
    own = _own_names(code)
    patterns = {
        **game.lines,
        **{rf"def {name}\b": ours for name, ours in game.methods.items()},
        **{rf"self\.{name}\b": ours for name, ours in game.members.items() if name not in own},
    }
    found = [(match, ours) for pattern, ours in patterns.items() if (match := re.search(pattern, code))]
    changes = sorted((code.count("\n", 0, match.start()) + 1, match[0], ours) for match, ours in found)
    if not changes:
        return ""
    return "\n".join(
        [
            f"This robot was written for {game.name}, whose names differ from tankyard's. Change these:",
            *(f"  line {line}: {theirs[:60]} -> {ours}" for line, theirs, ours in changes[:_MOST_LINES]),
            game.differences,
        ]
    )
