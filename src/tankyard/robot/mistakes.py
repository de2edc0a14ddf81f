"""Errors in a robot's code, told from the author's side: their file, their line, and the likely fix."""

import errno
import re
import sys
from pathlib import Path
from types import FrameType, FunctionType, ModuleType

from tankyard.robot.authors_code import authors_members, is_authors, is_in_robots_file, source_of
from tankyard.robot.events import EVENT_CLASSES
from tankyard.robot.other_games import porting_advice
from tankyard.robot.wrong_names import advice_on_attribute, advice_on_variable, how_to_call, how_to_handle
from tankyard.text import nearest

_CONFINED = (
    "A confined robot can read its own file or folder and installed packages, and write in self.data_dir. "
    "It cannot use other files, the network or other processes."
)
OTHER_THREAD = "Only the thread that is in run can make a call that takes time."
_NO_SUPER = "Leave that line out: a robot is named after its class, and needs no super().__init__."
_OF_NAMES = ImportError, NameError, AttributeError
_SETTERS = {
    "x": "To move, use self.ahead(...)",
    "y": "To move, use self.ahead(...)",
    "heading": "To turn, use self.turn_to(...)",
    "gun_heading": "To turn the gun, use self.turn_gun_to(...)",
    "radar_heading": "To turn the radar, use self.turn_radar_to(...)",
    "velocity": "To move, use self.ahead(...)",
    "name": "A robot is named after its class",
    "memory": 'Store things in it, as in self.memory["wins"] = 0',
}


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
        from tankyard.robot.syntax_mistakes import advice_on_syntax

        lines = traceback.format_exception_only(error)[1:]
        place = f"{error.filename}, line {error.lineno}" if error.lineno else error.filename
        source = source_of(error.filename)
        advice = porting_advice(source) or advice_on_syntax(error, source)
        return f"{place}:\n{''.join(lines)}{advice}"
    both = zip(traceback.extract_tb(error.__traceback__), traceback.walk_tb(error.__traceback__), strict=False)
    steps = [(step, frame) for step, (frame, _) in both if is_authors(step.filename)]
    steps = [(step, frame) for step, frame in steps if is_in_robots_file(step.filename)] or steps
    lines = [
        f"{step.filename}, line {step.lineno}, in {step.name}:\n" + (f"    {step.line}\n" if step.line else "")
        for step, _ in steps[-10:]
    ]
    text = "".join([*dict.fromkeys(lines), *traceback.format_exception_only(error)])
    if not steps:
        return text + _advice_on_surroundings(error)
    step, frame = steps[-1]
    porting = porting_advice(source_of(step.filename)) if isinstance(error, _OF_NAMES) else ""
    if f"  line {step.lineno}:" in porting and not isinstance(error, AttributeError):
        return text + porting
    advice = _advice(error, frame, step.line or "") or _advice_on_surroundings(error)
    return text + "\n".join(filter(None, [advice, porting]))


def describe_lack_of_robot(file: str, plain_class: str | None) -> str:
    """For a file that defines none. `plain_class` is one that has a run."""
    source = source_of(file)
    meant = rf"class ({plain_class})\b" if plain_class else r"(?:class|def) (\w+)\(\w*Robot\b"
    found = re.search(rf"(?m)^[ \t]*{meant}", source)
    line, name = (source.count("\n", 0, found.start()) + 1, found[1]) if found else (1, plain_class or "Robot")
    start = f"Start it with `from tankyard import Robot`, and write `class {'My' * (name == 'Robot')}{name}(Robot):`"
    cure = porting_advice(source) or f"{start}{', with no indent' * bool(found and found[0][0].isspace())}."
    return f"{file}, line {line}: this file has no robot. {cure}"


def _advice(error: BaseException, frame: FrameType, line: str) -> str:
    """`frame` and `line` are the author's last."""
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
            return advice_on_attribute(error.obj, error.name)
        elif found := re.search(r"self\.(memory|params)\.(\w+)\b(?!\()", line):
            return f'That is a dict. Write self.{found[1]}["{found[2]}"].'
        elif error.obj is None and re.search(rf"self\.\w+\(.*\)\.{error.name}\(", line):
            return "A call that gives an order returns nothing. Put each on a line of its own, starting with self."
        elif error.name and error.obj is tankyard:
            return _advice_on_export(error.name)
        elif error.name and isinstance(error.obj, ModuleType):
            return _advice_on_namesake(error.obj.__name__, frame)
    elif isinstance(error, TypeError):
        return _advice_on_call(str(error), frame, line)
    elif isinstance(error, UnboundLocalError):
        if (found := re.search(r"'(\w+)'", str(error))) and "self" in frame.f_locals:
            return (
                f"{found[1]} has no value yet in this call. For a value that lasts from call to call, "
                f"write self.{found[1]} everywhere, and set it in __init__."
            )
    elif isinstance(error, NameError) and error.name:
        return advice_on_variable(error.name, frame)
    elif isinstance(error, ImportError):
        return _advice_on_import(error, frame, line)
    elif isinstance(error, RecursionError) and f"self.{(name := frame.f_code.co_name)}(" in line:
        if hasattr(tankyard.TeamRobot, name) and name != "run":
            return f"Your own {name} replaces the robot's, and so calls itself. Give yours another name."
        return f"{name} calls itself without end. To repeat something, put it in `while True:`."
    elif isinstance(error, KeyError) and "self.params[" in line:
        given = getattr(frame.f_locals.get("self"), "params", None)
        if isinstance(given, dict) and error.args and not dict.__contains__(given, error.args[0]):
            names = ", ".join(map(repr, dict.keys(given))) or "none"
            return f"The parameters that it was given: {names:.300}. For a default, use self.params.get(name, default)."
    elif isinstance(error, KeyError) and "self.memory[" in line:
        return "self.memory is empty when a battle starts. Read it with a default: self.memory.get(key, 0)."
    return ""


def _advice_on_call(message: str, frame: FrameType, line: str) -> str:
    import tankyard

    robot = frame.f_locals.get("self")
    if re.match(r"'\w+' object is not callable", message):
        for name in re.findall(r"\.(\w+) *\(", line):
            if isinstance(robot, tankyard.Robot) and name in vars(robot) and not callable(vars(robot)[name]):
                if callable(getattr(type(robot), name, None)):
                    return f"Your own self.{name} hides the robot's method of that name. Call it self.my_{name}."
                return f"self.{name} is a value, and is read without brackets."
        if message.startswith(("'Random'", "'module'")) and "random(" in line:
            return "For a random number, write self.random.random() or self.random.randint(1, 6)."
        if re.search(r"\.\w+ *\(\)", line):
            return "Values such as self.energy and event.distance are read without brackets."
    elif isinstance(robot, tankyard.Robot) and (
        found := re.match(r"(?:descriptor '|unbound method \w+\.)(\w+)", message)
    ):
        return f"Write {how_to_call(type(robot), found[1])}." if hasattr(robot, found[1]) else ""
    elif message.startswith("module() takes") and line.startswith("class "):
        return "Write Robot with a capital, both in `from tankyard import Robot` and here."
    elif found := re.match(r"(?:[\w<>]+\.)+(\w+)\(\) (takes|missing|got) ", message):
        name, method = found[1], authors_members(type(robot)).get(found[1])
        if re.search(rf"self\.{name}\( *self\b", line):
            return f"Leave self out of the brackets: self.{name} is handed it already."
        if re.search(rf"\b[A-Z]\w*\.{name}\((?! *self\b)", line) and hasattr(robot, name):
            return f"Write {how_to_call(type(robot), name)}."
        if isinstance(method, FunctionType) and method.__code__.co_varnames[:1] != ("self",):
            return (
                f"A method's first argument is self. Add it to `def {name}`, on line {method.__code__.co_firstlineno}."
            )
        if name in EVENT_CLASSES and found[2] == "missing" and re.search(rf"self\.{name}\(\)", line):
            return how_to_handle(name)
        if name == "set_colors" and not method:
            return 'Write self.set_colors(body="red", gun="white", radar="gold"). It also takes bullet and scan.'
        if name.endswith("_color") and found[2] == "takes":
            return f"A colour is one value, so its numbers need brackets of their own: self.{name}((255, 136, 0))."
        if name == "__init__" and "super()" in line and isinstance(robot, tankyard.Robot):
            return _NO_SUPER
        if hasattr(tankyard.TeamRobot, name) and not method and name != "__init__":
            return f"Write {how_to_call(tankyard.TeamRobot, name)}."
    elif message.startswith("object.__init__() takes") and isinstance(robot, tankyard.Robot):
        return _NO_SUPER
    elif re.search(r"'(builtin_function_or_)?method'|not (builtin_function_or_)?method$", message):
        return "A method is called with brackets after its name."
    elif message.startswith("can only concatenate str"):
        return 'To join text and a number, write f"far: {distance}", or print("far:", distance) with a comma.'
    elif message == "'int' object is not iterable" and line.startswith("for "):
        return "To repeat something 4 times, write `for i in range(4):`."
    elif message.endswith("not str"):
        return "That takes a number. Write it without quotes."
    elif (found := re.search(r"\b[A-Z]\w+Event\b", message)) and hasattr(tankyard, found[0]):
        return "An event holds several values. Pick one with a dot, as in event.bearing or event.distance."
    return ""


def _advice_on_import(error: ImportError, frame: FrameType, line: str) -> str:
    file, module = Path(frame.f_code.co_filename), (error.name or "").partition(".")[0]
    neighbour = file.with_name(module or file.name)
    if "relative import" in str(error):
        return "Import a file of your folder by its plain name, without the dot."
    if re.match(r"from (\w+\.)*robot import Robot\b", line) and module != "tankyard":
        return "That is how a robot for Python-Robocode starts. Here, write: from tankyard import Robot"
    if module == "tankyard" and (found := re.match(r"cannot import name '(\w+)'", str(error))):
        return _advice_on_export(found[1])
    if not isinstance(error, ModuleNotFoundError):
        return _advice_on_namesake(module, frame)
    if module and (neighbour.with_suffix(".py").exists() or neighbour.is_dir()):
        return (
            f"A robot in a single file cannot import its neighbours. Put {file.name} and {neighbour.name} "
            f"in a folder of their own, rename {file.name} to robot.py, and enter the folder."
        )
    if nearest(module, ["tankyard", "robocode", "robot"], cutoff=0.8):
        return "All that a robot needs comes from tankyard, as in: from tankyard import Robot"
    if match := nearest(module, sys.stdlib_module_names, cutoff=0.85):
        return f"Did you mean {match}?"
    return (
        f"If {module} is a file of yours, put it in a folder with your robot, which must then be called robot.py, "
        "and enter the folder. If it is a package, it must be installed where the battle is played."
    )


def _advice_on_export(name: str) -> str:
    import tankyard

    if match := nearest(name, tankyard.__all__, cutoff=0.7):
        return f"Did you mean {match}?"
    return "A robot's class extends Robot, and its actions are methods, as in self.ahead(100)."


def _advice_on_namesake(module: str, frame: FrameType) -> str:
    if module in sys.stdlib_module_names and source_of(Path(frame.f_code.co_filename).with_name(f"{module}.py")):
        return f"Python has a {module} of its own, and imports that in place of your {module}.py. Rename your file."
    return ""


def _advice_on_surroundings(error: BaseException) -> str:
    if isinstance(error, EOFError) and "reading a line" in str(error):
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
