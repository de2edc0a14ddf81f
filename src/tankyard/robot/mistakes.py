"""Errors in a robot's code, told from the author's side: their file, their line, and the likely fix."""

import errno
import functools
import re
import sysconfig
from pathlib import Path

from tankyard.text import nearest, snake_case

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
_CONFINED = (
    "A confined robot can read its own file or folder and installed packages, and write in self.data_dir. "
    "It cannot use other files, the network or other processes."
)
OTHER_THREAD = "Only the thread that is in run can make a call that takes time."
_SETTERS = {
    "x": "To move, use self.ahead(...)",
    "y": "To move, use self.ahead(...)",
    "heading": "To turn, use self.turn_to(...)",
    "gun_heading": "To turn the gun, use self.turn_gun_to(...)",
    "radar_heading": "To turn the radar, use self.turn_radar_to(...)",
    "velocity": "To move, use self.ahead(...)",
    "memory": 'Store things in it, as in self.memory["wins"] = 0',
}


@functools.cache
def is_authors(filename: str) -> bool:
    """Whether code in this file is a robot's, or a library's that it uses, and not tankyard's own."""
    path = Path(filename)
    return path.is_relative_to(_PACKAGE / "samples") or not (path.is_relative_to(_PACKAGE) or "<frozen" in filename)


def is_in_robots_file(filename: str) -> bool:
    """Like `is_authors`, but leaving out the standard library and installed packages."""
    return is_authors(filename) and not filename.startswith(_LIBRARIES)


def origin(error: BaseException) -> tuple[object, ...]:
    """What tells one error from a repeat of another."""
    places, step = set(), error.__traceback__
    while step:
        if is_authors(step.tb_frame.f_code.co_filename):
            places.add((step.tb_frame.f_code.co_filename, step.tb_lineno))
        step = step.tb_next
    return type(error), frozenset(places)


def describe_error(error: BaseException) -> str:
    """The author's lines that led to the error, what it is, and advice where we have some."""
    import traceback

    if isinstance(error, SyntaxError) and error.filename:
        lines = traceback.format_exception_only(error)[1:]
        place = f"{error.filename}, line {error.lineno}" if error.lineno else error.filename
        return f"{place}:\n{''.join(lines)}Correct that line, or the one before it."
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_authors(frame.filename)]
    frames = [frame for frame in frames if is_in_robots_file(frame.filename)] or frames
    lines = [
        f"{frame.filename}, line {frame.lineno}, in {frame.name}:\n" + (f"    {frame.line}\n" if frame.line else "")
        for frame in frames[-10:]
    ]
    lines += traceback.format_exception_only(error)
    return "".join(lines) + _advice(error, Path(frames[-1].filename) if frames else None)


def _advice(error: BaseException, file: Path | None) -> str:
    import tankyard

    if isinstance(error, AttributeError):
        if assigned := re.match(r"property '(\w+)' of '\w+' object has no setter", str(error)):
            name = assigned[1]
            if hasattr(tankyard.RateControlRobot, name):
                instead = f"{_SETTERS[name]}. " if name in _SETTERS else ""
                return (
                    f"self.{name} belongs to the game, and can only be read. {instead}"
                    f"For a value of your own, pick another name, such as self.my_{name}."
                )
        elif error.name and isinstance(error.obj, tankyard.Robot | tankyard.Event | tankyard.Bullet):
            return _advice_on_name(error.obj, error.name)
    elif isinstance(error, TypeError) and re.match(r"'\w+' object is not callable", str(error)):
        if hidden := _hidden_method(error):
            return f"Your own self.{hidden} hides the robot's method of that name. Call it self.my_{hidden}."
        return "Values such as self.energy and event.distance are read without brackets."
    elif isinstance(error, NameError) and error.name:
        if hasattr(tankyard, error.name):
            return f"Add this at the top of the file: from tankyard import {error.name}"
        if hasattr(tankyard.TeamRobot, error.name):
            return f"Write self.{error.name}."
    elif isinstance(error, ModuleNotFoundError) and error.name and file:
        neighbour = file.with_name(error.name.partition(".")[0])
        if neighbour.with_suffix(".py").exists() or neighbour.is_dir():
            return (
                f"A robot in a single file cannot import its neighbours. Put {file.name} and {neighbour.name} "
                f"in a folder of their own, rename {file.name} to robot.py, and enter the folder."
            )
    elif isinstance(error, ImportError) and "relative import" in str(error):
        return "Import a file of your folder by its plain name, without the dot."
    elif isinstance(error, EOFError) and "reading a line" in str(error):
        return "A robot cannot ask for input. Give it params, or handle on_key_pressed."
    elif "cannot release un-acquired lock" in str(error) or "switch to a different thread" in str(error):
        return OTHER_THREAD
    elif isinstance(error, PermissionError):
        return _CONFINED
    elif isinstance(error, OSError) and error.errno in (errno.EDQUOT, errno.EFBIG):
        return "That would pass the quota of self.data_dir. Save less, or raise --data-quota."
    elif isinstance(error, FileNotFoundError) and not Path(str(error.filename)).is_absolute():
        return "Name a file by its folder: self.data_dir / name, or Path(__file__).parent / name in a robot's folder."
    elif isinstance(error, MemoryError):
        return "That would pass the robot's memory limit. Keep less, or raise --memory-limit."
    return ""


def _advice_on_name(owner: object, name: str) -> str:
    import tankyard

    meant = snake_case(name)
    if isinstance(owner, tankyard.Robot):
        for kind in tankyard.AdvancedRobot, tankyard.TeamRobot, tankyard.RateControlRobot:
            if not hasattr(owner, meant) and hasattr(kind, meant):
                blocking = meant.removeprefix("set_")
                other_way = f"Use self.{blocking}(...), or write" if hasattr(owner, blocking) else "Write"
                return (
                    f"Only {'an' if kind is tankyard.AdvancedRobot else 'a'} {kind.__name__} has {meant}. {other_way} "
                    f"class {type(owner).__name__}({kind.__name__}) and import {kind.__name__} from tankyard."
                )
    if meant.startswith("get_") and hasattr(owner, meant[4:]):
        return f"Write .{meant[4:]}, without brackets."
    match = nearest(meant, (known for known in dir(owner) if not known.startswith("_")), cutoff=0.75)
    if match:
        return f"Did you mean {match}?"
    early = "If it is your own, set it in __init__: a handler can be called before run has set it."
    return early if isinstance(owner, tankyard.Robot) else ""


def _hidden_method(error: BaseException) -> str | None:
    import traceback

    import tankyard

    robots = (frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__))
    names = (name for robot in robots if isinstance(robot, tankyard.Robot) for name in vars(robot))
    return next((name for name in names if callable(getattr(tankyard.TeamRobot, name, None))), None)
