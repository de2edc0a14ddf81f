"""Code that raises no error and cannot do what its author meant. The robot is warned, and still fights.

Parsing a file would slow every battle's start, so one is parsed only if a quick search finds something suspect.
"""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from types import FunctionType

from tankyard.robot.authors_code import AuthorsCode
from tankyard.robot.basic import Robot
from tankyard.robot.inspection import CALLED_METHODS, overrides
from tankyard.robot.other_games import game_of, porting_advice
from tankyard.robot.wrong_names import ORDERS_FOR_VALUES, handler_for, how_to_call, how_to_handle
from tankyard.text import snake_case

Finding = tuple[int, str]
"""A line, and what is wrong there."""

_MOST = 5
_BARE = re.compile(r"self\.(\w+)[ \t]*(?:[#;]|$)", re.MULTILINE)
_COMPARED = re.compile(r"\n[ \t]+self\.\w+ *==")
_TESTED = re.compile(r"(?:if|while) (?:not )?self\.(\w+)(\(\))? *(?::|== *True)")
_ASSIGNED = re.compile(r"self\.(\w+) *= *[-\d\"'(T]")
_AFTER_LOOP = re.compile(r"\n([ \t]++)while (?:True|1|\(True\)) *:.*+\n(?:\1[ \t].*+\n|[ \t]*+(?:#.*+)?\n)*+\1\w")
_LOOP_IN_INIT = re.compile(r"\n([ \t]++)def __init__.*+\n(?:\1[ \t].*+\n|[ \t]*+\n)*?\1[ \t]++while (?:True|1)")
_DEFINED = re.compile(r"\n[ \t]+def +(\w+)")
_LIKE_INIT = re.compile(r"_*(init|int|innit)_*|setup|initiali[sz]e")
_LIKE_HANDLER = re.compile(r"(on|when)_\w+")
_EVENTS = {name.removeprefix("on_") for name in CALLED_METHODS} - {"run", "paint", "status", "win", "death"}
_LIKE_RUN = {"main", "start", "go", "loop", "play", "update", "tick", "step", "act", "move", "main_loop"}


def silent_mistakes(robot_class: type[Robot], folder: str = "") -> list[str]:
    """Each with its file and line."""
    code, texts = AuthorsCode(robot_class, folder), []
    for file, source in code.sources.items():
        methods = {name: each for name, each in code.methods.items() if each.__code__.co_filename == file}
        uncalled = list(_uncalled_methods(code, methods, source))
        found = sorted({*uncalled, *_dead_statements(code, methods, source)})
        texts += [f"{file}, line {line}: {fault}" for line, fault in found[:_MOST]]
        if uncalled and (advice := porting_advice(source)):
            texts.append(advice)
    return texts


def _uncalled_methods(code: AuthorsCode, methods: dict[str, FunctionType], source: str) -> Iterator[Finding]:
    has_run = overrides(code.robot_class, "run")
    is_idle = not (has_run or any(overrides(code.robot_class, name) for name in CALLED_METHODS))
    bases = [cls for cls in code.robot_class.__mro__ if cls.__module__.startswith(("tankyard.", "builtins"))]
    for name, method in methods.items():
        spelling, takes_only_self = snake_case(name), method.__code__.co_argcount == 1
        if name in CALLED_METHODS:
            continue
        if _LIKE_HANDLER.fullmatch(spelling) or spelling.removeprefix("handle_") in _EVENTS:
            cure = f", as no handler has that name. {handler_for(name)}"
        elif _LIKE_INIT.fullmatch(spelling):
            cure = ". Rename it to __init__, with two underscores on each side, or call it at the start of run."
        elif name == "sensors" and game_of(source):
            cure = ". Rename it to on_status, and give it an event."
        elif not has_run and takes_only_self and name[0] != "_" and (is_idle or spelling in _LIKE_RUN):
            cure = ", and the robot has no run. The game starts a robot by calling `def run(self):`."
        else:
            continue
        is_ours = any(name in vars(base) for base in bases)
        if not (is_ours or (takes_only_self and _is_empty(method)) or code.may_call(name)):
            yield method.__code__.co_firstlineno, f"{name} is never called{cure}"


def _is_empty(method: FunctionType) -> bool:
    """As a hook for subclasses is."""
    return not method.__code__.co_names


def _dead_statements(code: AuthorsCode, methods: dict[str, FunctionType], source: str) -> Iterator[Finding]:
    robot = code.robot_class
    bare = {match[1] for match in _BARE.finditer(source) if _is_method(robot, match[1]) and _starts_statement(match)}
    orders = {name: order for name in set(_ASSIGNED.findall(source)) if (order := _order_for(robot, name))}
    unread = {name: order for name, order in orders.items() if not _is_read(name, source, code)}
    defined = (_DEFINED.findall(part) for part in source.split("\nclass "))
    has_repeat = any(len(names) > len(set(names)) for names in defined)
    tested = {name for name, call in _TESTED.findall(source) if _gives_no_answer(code, name, is_called=bool(call))}
    is_suspect = bare or unread or has_repeat or tested
    if not (is_suspect or any(each.search(source) for each in (_COMPARED, _AFTER_LOOP, _LOOP_IN_INIT))):
        return
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # it has been edited since it was imported
        return
    lines = {method.__code__.co_firstlineno for method in methods.values()}
    for owner in ast.walk(tree):
        if isinstance(owner, ast.ClassDef) and any(each.lineno in lines for each in owner.body):
            yield from _repeated_methods(owner)
            for node in _walk_class(owner):
                yield from _without_effect(node, robot, unread)
                yield from _after_endless_loop(node)
                if isinstance(node, ast.If | ast.While):
                    yield from _fixed_condition(node.test, robot, tested)


def _walk_class(owner: ast.AST) -> Iterator[ast.AST]:
    """Leaving out the classes inside it, whose `self` is no robot."""
    for node in ast.iter_child_nodes(owner):
        if not isinstance(node, ast.ClassDef | ast.expr):
            yield node
            yield from _walk_class(node)


def _starts_statement(match: re.Match[str]) -> bool:
    before = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
    return not before or before[-1] in ":;"


def _is_method(robot: type[Robot], name: str) -> bool:
    return isinstance(getattr(robot, name, None), FunctionType)


def _order_for(robot: type[Robot], name: str) -> str:
    """The call that someone who assigns to this name would have meant."""
    if name in CALLED_METHODS or isinstance(getattr(robot, name, None), property):
        return ""
    for order in name, f"set_{name}", ORDERS_FOR_VALUES.get(name, ""):
        is_games = _is_method(robot, order) and getattr(robot, order).__module__.startswith("tankyard.robot.")
        if is_games and not how_to_call(robot, order).endswith("()"):
            return order
    return "ahead" if name == "speed" else ""


def _is_read(name: str, source: str, code: AuthorsCode) -> bool:
    reading = re.compile(rf"\.{name}\b(?! *=(?!=))|[\"']{name}[\"']")
    return bool(reading.search(source) or reading.search(code.all_text))


def _repeated_methods(owner: ast.ClassDef) -> Iterator[Finding]:
    first: dict[str, int] = {}
    for node in owner.body:
        if not isinstance(node, ast.FunctionDef) or node.decorator_list:  # it may keep or extend an earlier one
            names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            first = {name: line for name, line in first.items() if name not in names}
        elif first.setdefault(node.name, node.lineno) != node.lineno:
            lost = f"the one on line {first[node.name]} is never called"
            yield node.lineno, f"{node.name} is defined twice, so {lost}. Put all of its code in one {node.name}."


def _without_effect(node: ast.AST, robot: type[Robot], unread: dict[str, str]) -> Iterator[Finding]:
    match node:
        case ast.Expr(ast.Attribute(ast.Name("self"), name)) if _is_method(robot, name):
            yield node.lineno, f"self.{name} does nothing without brackets. Write {how_to_call(robot, name)}."
        case ast.Expr(ast.Compare(ast.Attribute(ast.Name("self"), name), [ast.Eq()])):
            yield node.lineno, f"== compares, and changes nothing. To set self.{name}, write one =."
        case ast.FunctionDef("__init__", body=[*_, last]) if _is_endless(last):
            yield last.lineno, "no handler is called until __init__ has returned. Move this loop to `def run(self):`."
        case ast.Assign([ast.Attribute(ast.Name("self"), name)], value) if name in unread and _is_order(name, value):
            call = how_to_call(robot, unread[name])
            yield node.lineno, f"setting self.{name} does nothing, as nothing reads it. To give an order, call {call}."


def _gives_no_answer(code: AuthorsCode, name: str, *, is_called: bool) -> bool:
    """As the condition of an `if`: a method is always true, and the game's `scan` returns nothing."""
    if not _is_method(code.robot_class, name) or (is_called and (name != "scan" or name in code.members)):
        return False
    return not re.search(rf"\.{name}\b *(:[^=\n]*)?(=(?!=)|,)", code.all_text)  # it may be hidden by a value


def _fixed_condition(test: ast.expr, robot: type[Robot], names: set[str]) -> Iterator[Finding]:
    match test:
        case ast.UnaryOp(ast.Not(), inner) | ast.Compare(inner, [ast.Eq()], [ast.Constant(True)]):
            yield from _fixed_condition(inner, robot, names)
        case ast.Call(ast.Attribute(ast.Name("self"), "scan")) if "scan" in names:
            yield test.lineno, f"self.scan() gives no answer. {how_to_handle('on_scanned_robot')}"
        case ast.Attribute(ast.Name("self"), name) if name in names:
            handler = "on_scanned_robot" if name == "scan" else name
            cure = how_to_handle(handler) if handler in CALLED_METHODS else f"Write {how_to_call(robot, name)}."
            yield test.lineno, f"self.{name} is a method, so this test always comes out the same. {cure}"


def _is_order(name: str, value: ast.expr) -> bool:
    """Whether it is what one would hand to the game, and not a flag or a note of the robot's own."""
    try:
        literal = ast.literal_eval(value)
    except (ValueError, TypeError):
        return False
    return name.startswith("adjust_") if isinstance(literal, bool) else bool(literal)


def _is_endless(node: ast.stmt) -> bool:
    is_loop = isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and bool(node.test.value)
    return is_loop and not any(isinstance(each, ast.Break | ast.Return) for each in ast.walk(node))


def _after_endless_loop(node: ast.AST) -> Iterator[Finding]:
    body = getattr(node, "body", [])
    for loop, following in pairwise(body):
        if _is_endless(loop) and not isinstance(following, ast.Pass | ast.Return | ast.Raise | ast.Assert):
            cause = f"this is never reached, as the loop on line {loop.lineno} never ends"
            yield following.lineno, f"{cause}. Move it above the loop, or indent it to be inside."
            return
