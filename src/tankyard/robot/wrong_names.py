"""What an author meant by a name that does not exist."""

import builtins
import re
import sys
from types import FrameType, FunctionType
from typing import Any

from tankyard.robot.authors_code import authors_members, code_in, written_members
from tankyard.robot.colors import NAMED_COLORS
from tankyard.robot.events import EVENT_CLASSES, Event, ScannedRobotEvent
from tankyard.robot.other_games import PYTHON_ROBOCODE, TANK_ROYALE
from tankyard.text import nearest, snake_case

_GUESSES = {
    guess: ours
    for ours, guesses in {
        "ahead": "forward forwards move drive advance walk fd straight",
        "back": "backward backwards reverse retreat bk",
        "fire": "shoot attack shot fire_gun shoot_bullet fire_at",
        "turn_right": "right turn rotate spin rotate_right rt turn_body turn_around",
        "turn_left": "left rotate_left lt",
        "turn_to": "face set_heading setheading",
        "turn_gun_right": "turn_gun gun_right gun_turn rotate_gun turn_turret turn_turret_right spin_gun",
        "turn_gun_left": "gun_left turn_turret_left",
        "turn_gun_to": "aim aim_at aim_gun point_gun",
        "turn_radar_right": "turn_radar radar_right radar_turn rotate_radar spin_radar look look_around search",
        "turn_radar_left": "radar_left",
        "do_nothing": "wait sleep pause idle",
        "stop": "halt brake",
        "set_colors": "set_color set_colour set_colours color colour",
        "energy": "health life hp",
        "velocity": "speed",
        "heading": "direction",
        "bearing": "angle",
        "name": "scanned_bot_id victim_id",
        "is_my_fault": "rammed",
        "others": "enemies enemy_count",
        "battlefield_width": "arena_width field_width screen_width map_width",
        "battlefield_height": "arena_height field_height screen_height map_height",
    }.items()
    for guess in guesses.split()
}
ORDERS_FOR_VALUES = {
    **dict.fromkeys(("color", "colour", "colors", "colours"), "set_colors"),
    **dict.fromkeys(("speed", "max_speed", "target_speed"), "set_max_velocity"),
    "turret_color": "set_gun_color",
    "adjust_gun_for_body_turn": "set_adjust_gun_for_robot_turn",
    "adjust_radar_for_body_turn": "set_adjust_radar_for_robot_turn",
}
"""Names that are assigned to in the hope that the game reads them, each to the call that it does heed."""
_HANDLERS_BY_WORD = {
    r"wall|edge|border": "on_hit_wall",
    r"see|saw|sight|spot|scan|found|find|detect|radar": "on_scanned_robot",
    r"miss": "on_bullet_missed",
    r"colli|crash|bump|ram": "on_hit_robot",
    r"(enemy|robot|bot)_(dea|die|kill|destroy)|kill": "on_robot_death",
    r"hit_by|shot|damage|hurt|attacked|g[eo]t_hit": "on_hit_by_bullet",
    r"die|dead|death|lose|destroy": "on_death",
    r"won|win|victory": "on_win",
    r"tick|update|frame|turn$": "on_status",
    r"start|begin|init": "run",
    r"enemy|target": "on_scanned_robot",
}
_QUESTIONS = {
    r"sees?_(enemy|robot)|(enemy|robot)_(seen|spotted|found|detected|scanned|in_sight)|scanned": "on_scanned_robot",
    r"(hits|hitting|touching|at)_wall|wall_hit": "on_hit_wall",
    r"hit": "on_hit_by_bullet",
}
_OTHER_LANGUAGES = {"true": "True", "false": "False", "null": "None", "none": "None", "this": "self", "Self": "self"}
NOT_IN_A_BATTLE = (
    "A robot acts only in a battle, which makes it and calls its run. Take out the lines that do so, and see it fight "
    "with `tankyard battle`."
)


def handler_for(name: str) -> str:
    """The cure for a method that is named like a handler."""
    spelling = snake_case(name)
    theirs = TANK_ROYALE.methods.get(spelling) or PYTHON_ROBOCODE.methods.get(name, "").partition("(")[0]
    if theirs and theirs not in EVENT_CLASSES:
        return f"In its place, use {theirs}."
    same = f"on_{spelling.removeprefix('handle_').removeprefix('when_')}"
    guesses = (handler for words, handler in _HANDLERS_BY_WORD.items() if re.search(rf"_({words})", spelling))
    if meant := theirs or (same if same in EVENT_CLASSES else next(guesses, None)):
        return f"Did you mean {meant}? Rename it, or call it yourself."
    return "Rename it to one such as on_scanned_robot, on_hit_by_bullet or on_hit_wall, or call it yourself."


def how_to_handle(handler: str) -> str:
    """For someone who asks whether something has happened."""
    return (
        f"You cannot ask for an event: the game calls your `def {handler}(self, event):` when it happens. "
        "Put what should happen in that method."
    )


def _asked_for(name: str) -> str | None:
    """The handler for a question such as `self.hit_wall()` or `self.sees_enemy`."""
    words = re.sub(r"^(is|has|was|got|did|can)_", "", name)
    if f"on_{words}" in EVENT_CLASSES:
        return f"on_{words}"
    return next((handler for question, handler in _QUESTIONS.items() if re.fullmatch(question, words)), None)


def how_to_call(robot: type, name: str) -> str:
    """Such as `self.fire(power)`, or `self.energy`."""
    method = next((members[name] for members in map(written_members, robot.__mro__) if name in members), None)
    if not isinstance(method, FunctionType):
        return f"self.{name}"
    code = method.__code__
    needed = code.co_varnames[1 : max(code.co_argcount - len(method.__defaults__ or ()), 0)]
    return f"self.{name}({', '.join(needed) or '...' * name.startswith('set_colors')})"


def advice_on_attribute(owner: object, name: str) -> str:
    """For a robot, an event or a bullet."""
    import tankyard

    if not isinstance(owner, tankyard.Robot):
        return _advice_on_event(owner, name)
    if name in ("_mailbox", "_robot_context") or (name == "start" and not hasattr(owner, "_mailbox")):
        return NOT_IN_A_BATTLE
    robot, meant = type(owner), snake_case(name)
    if _is_assigned(robot, name):
        return f"self.{name} has no value yet. Set it in __init__: a handler can be called before run has set it."
    for kind in tankyard.AdvancedRobot, tankyard.TeamRobot, tankyard.RateControlRobot:
        if not hasattr(robot, meant) and hasattr(kind, meant):
            blocking = meant.removeprefix("set_")
            other_way = f"Use self.{blocking}(...), or write" if hasattr(robot, blocking) else "Write"
            return (
                f"Only {'an' if kind is tankyard.AdvancedRobot else 'a'} {kind.__name__} has {meant}. {other_way} "
                f"class {robot.__name__}({kind.__name__}) and import {kind.__name__} from tankyard."
            )
    if meant.startswith("get_") and hasattr(robot, meant[4:]):
        return f"Write .{meant[4:]}, without brackets."
    if guess := _guess(robot, meant):
        return f"A robot has no {name}. Write {how_to_call(robot, guess)}."
    if field := _field_of_scan(meant):
        return _only_in_scan(field)
    if handler := _asked_for(meant):
        return how_to_handle(handler)
    if meant in ("gun", "turret", "radar"):
        return f"Its calls are the robot's own, as in self.turn_{meant.replace('turret', 'gun')}_right(degrees)."
    if meant in ("position", "pos", "location", "get_position"):
        return "Your place is self.x and self.y."
    if hasattr(tankyard, meant):
        return f"Write {meant} without self, and add this at the top of the file: from tankyard import {meant}"
    if match := nearest(meant, _public_names(owner), cutoff=0.75):
        return f"Did you mean {match}?"
    if theirs := TANK_ROYALE.members.get(name) or PYTHON_ROBOCODE.members.get(name):
        return f"A robot has no {name}. In its place, write {theirs}."
    return (
        f"A robot has no {name}, and your code never sets it. If it is a value of your own, set it in __init__; "
        "if a method, define it in the class. help(tankyard.AdvancedRobot) lists what a robot has."
    )


def _advice_on_event(event: object, name: str) -> str:
    meant = snake_case(name)
    plain = re.sub(r"^(get|enemy|target|robot)_", "", meant)
    if meant.startswith("get_") and hasattr(event, plain):
        return f"Write .{plain}, without brackets."
    if match := plain if hasattr(event, plain) else _guess(event, plain) or nearest(meant, _fields(event), cutoff=0.75):
        return f"Did you mean {match}?"
    import tankyard

    if callable(getattr(tankyard.AdvancedRobot, meant, None)):
        return f"That is the robot's. Write {how_to_call(tankyard.AdvancedRobot, meant)}."
    scan = f" Only the event of on_scanned_robot has {plain}." if plain == "distance" else ""
    return f"A {type(event).__name__} has {', '.join(_fields(event))}.{scan}"


def advice_on_variable(name: str, frame: FrameType) -> str:
    """For a name that is not defined in this frame."""
    import tankyard

    variables = frame.f_locals
    own = variables.get("self")
    robot = type(own) if isinstance(own, tankyard.Robot) else tankyard.TeamRobot
    event, value = next(((key, each) for key, each in variables.items() if isinstance(each, Event)), (None, None))
    meant = snake_case(name)
    if name == "self":
        return "self exists only inside a method. Indent this line under `def run(self):`, or give its def a self."
    if name in tankyard.__all__ or name == "rules":
        return f"Add this at the top of the file: from tankyard import {name}"
    if name in _OTHER_LANGUAGES:
        return f"In Python, that is {_OTHER_LANGUAGES[name]}."
    if name in ("math", "random", "tankyard"):
        return f"Add this at the top of the file: import {name}"
    if name in ("event", "e", "enemy", "target"):
        handed = "An event exists only in the handler that is given it. Keep what you need there, as in self.seen = "
        return f"In this handler it is called {event}." if event else f"{handed}event.distance."
    if event and hasattr(value, meant):
        both = f", or self.{meant} for your own" * hasattr(robot, meant)
        return f"Write {event}.{meant}{both}."
    if name in getattr(own, "__dict__", ()) or name in authors_members(robot) or _is_assigned(robot, name):
        return f"Write {how_to_call(robot, name)}."
    for kind in robot, tankyard.TeamRobot:
        spellings = (each for each in (meant, meant.removeprefix("get_")) if hasattr(kind, each))
        if match := next(spellings, None) or _guess(kind, meant):
            return f"Write {how_to_call(kind, match)}{', in a method of your robot' * (own is None)}."
    if name in ("robot", "bot", "tank", "me"):
        return "Write Robot, with a capital." if own is None else "A robot calls itself self."
    if field := _field_of_scan(meant):
        return _only_in_scan(field)
    if name.lower() in NAMED_COLORS:
        return f'A colour\'s name goes in quotes: "{name.lower()}".'
    if match := nearest(name, [*variables, *frame.f_globals, *dir(builtins)], cutoff=0.75):
        return f"Did you mean {match}?"
    if match := nearest(name, tankyard.__all__, cutoff=0.85):
        return f"Did you mean {match}? Import it from tankyard."
    for module in "math", "random":
        if hasattr(sys.modules[module], name):
            return f"Add this at the top of the file: from {module} import {name}"
    if name in sys.stdlib_module_names:
        return f"Add this at the top of the file: import {name}"
    return f"Check its spelling. To share a value between methods, call it self.{name} in each, and set it in __init__."


def _guess(owner: Any, name: str) -> str | None:
    """Our word for another of the same meaning."""
    prefix = "set_" if name.startswith("set_") and name not in _GUESSES else ""
    word = re.sub(r"^(set_|get_)?((move|go|drive)_)?", "", name)
    for candidate in _GUESSES.get(name), prefix + _GUESSES.get(word, word), _GUESSES.get(word):
        if candidate and candidate != name and hasattr(owner, candidate):
            return candidate
    return "heading" if word == "angle" and hasattr(owner, "heading") else None


def _field_of_scan(name: str) -> str | None:
    field = re.sub(r"^(get_)?((enemy|target|opponent)_)?|_to_(enemy|target)$", "", name)
    return field if hasattr(ScannedRobotEvent, field) and field not in ("handler", "priority") else None


def _only_in_scan(field: str) -> str:
    return (
        f"An enemy's {field} is event.{field}, in on_scanned_robot(self, event). "
        "To use it elsewhere, keep it there under a name that you also set in __init__."
    )


def _is_assigned(robot: type, name: str) -> bool:
    import dis

    codes = (code for code in code_in(authors_members(robot).values()) if name in code.co_names)
    return any(step.opname == "STORE_ATTR" and step.argval == name for c in codes for step in dis.get_instructions(c))


def _public_names(owner: object) -> list[str]:
    return [name for name in dir(owner) if not name.startswith("_")]


def _fields(event: object) -> list[str]:
    technical = ("handler", "priority", "is_critical", "_radians")
    return [name for name in _public_names(event) if not name.endswith(technical)]
