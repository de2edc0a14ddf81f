"""`python my_robot.py` only defines a class. Say how to make it fight."""

import ast
import atexit
import functools
import os
import re
import sys

from tankyard.robot.authors_code import source_of
from tankyard.system import system

_STARTS_SOMETHING = r"__main__|\bBattle\b|\b(league|rl|world|gymnasium|pettingzoo)\b"


@functools.cache
def explain(file: str) -> None:
    """For the program's own file, once it has defined a robot."""
    path = os.path.relpath(file) if file.startswith(os.getcwd()) else file  # noqa: PTH109
    cure = f"See it fight:\n\n    tankyard battle {system.quote(path)} Spinner --watch\n"
    if _only_defines(source_of(file)):  # said now, as an editor's Python goes on after the program has ended
        print(f"{path} is a robot, and running it with Python starts no battle. {cure}", file=sys.stderr)
    else:
        atexit.register(_explain_failure, cure)


def _only_defines(source: str) -> bool:
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return False
    outside = [each for each in statements if not isinstance(each, ast.ClassDef) and not _is_text(each)]
    classes = {each.name for each in statements if isinstance(each, ast.ClassDef)}
    is_program = any(re.search(_STARTS_SOMETHING, ast.unparse(each)) for each in outside)
    return bool(classes) and not is_program and all(_is_passive(each, classes) for each in outside)


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_passive(statement: ast.stmt, classes: set[str]) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name), [] | [ast.Constant()])):
            return name == "print" or name in classes
        case ast.Assign(value=ast.Call(ast.Name(name), [])) if name in classes:
            return True
        case ast.Assign() | ast.AnnAssign():
            return not any(isinstance(each, ast.Name) and each.id in classes for each in ast.walk(statement))
    return isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef)


def _explain_failure(cure: str) -> None:
    """After the traceback of a robot that was told to act outside a battle."""
    error = getattr(sys, "last_value", None)
    is_robots = isinstance(error, AttributeError) and hasattr(type(error.obj), "on_scanned_robot")
    if is_robots and not hasattr(getattr(error, "obj", None), "_mailbox"):
        print(f"\nA robot acts only in a battle, which makes it and calls its run. {cure}", file=sys.stderr)
