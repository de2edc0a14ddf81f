"""Making a variable that is read before it is set an error, as in Python. Numba would give zeros, or crash."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

_LEAVING = ast.Return, ast.Raise, ast.Break, ast.Continue
_COMPREHENSIONS = ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp


def guard_unbound(function: ast.FunctionDef) -> None:
    """Give each variable in doubt a flag, and test that before each statement in doubt."""
    arguments = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    variables = {name for statement in function.body for name in _names(statement, ast.Store)} - arguments
    variables -= {each.target.id for each in ast.walk(function) if isinstance(each, ast.NamedExpr)}
    doubts: dict[ast.stmt, set[str]] = {}
    _follow(function.body, variables, doubts)
    if flagged := set().union(*doubts.values()):
        flags = [_set_flag(name, False, function) for name in sorted(flagged)]
        function.body = [*flags, *_guarded(function.body, flagged, doubts)]


def _names(node: ast.AST, context: type, *, only_certain: bool = False) -> Iterator[str]:
    """With `only_certain`, leaving out what `and`, `or` and `if` may pass over."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, context):
        yield node.id
    children: Any = ast.iter_child_nodes(node)
    if isinstance(node, _COMPREHENSIONS):
        children = [node.generators[0].iter]
    elif only_certain and isinstance(node, ast.BoolOp | ast.IfExp):
        children = [node.values[0] if isinstance(node, ast.BoolOp) else node.test]
    for child in children:
        yield from _names(child, context, only_certain=only_certain)


def _follow(block: Sequence[ast.stmt], unset: set[str], doubts: dict[ast.stmt, set[str]]) -> set[str]:
    """The variables that may still be unset after it."""
    for statement in block:
        head = getattr(statement, "test", None) or getattr(statement, "iter", None) or statement
        read = set(_names(head, ast.Load, only_certain=True))
        read |= set(_names(statement.target, ast.Store)) if isinstance(statement, ast.AugAssign) else set()
        doubts[statement] = read & unset
        if isinstance(statement, ast.If):
            unset = _follow(statement.body, unset, doubts) | _follow(statement.orelse, unset, doubts)
        elif isinstance(statement, ast.For | ast.While):
            targets = set(_names(statement.target, ast.Store)) if isinstance(statement, ast.For) else set()
            _follow(statement.body, unset - targets, doubts)
            _follow(statement.orelse, unset, doubts)
        else:
            unset = set() if isinstance(statement, _LEAVING) else unset - _set_by(statement)
    return unset


def _set_by(statement: ast.stmt) -> set[str]:
    is_declaration = isinstance(statement, ast.AnnAssign) and not statement.value
    return set() if is_declaration else set(_names(statement, ast.Store))


def _guarded(block: Sequence[Any], flagged: set[str], doubts: dict[ast.stmt, set[str]]) -> Iterator[ast.stmt]:
    for statement in block:
        for name in sorted(doubts.get(statement, ())):
            text = ast.Constant(f"cannot access local variable {name!r} where it is not associated with a value")
            error = ast.Raise(ast.Call(ast.Name("UnboundLocalError", ast.Load()), [text], []))
            yield _placed(ast.If(ast.UnaryOp(ast.Not(), ast.Name(f"has {name}", ast.Load())), [error], []), statement)
        yield statement
        if isinstance(statement, ast.If | ast.For | ast.While):
            targets = set(_names(statement.target, ast.Store)) if isinstance(statement, ast.For) else set()
            flags = [_set_flag(name, True, statement) for name in sorted(targets & flagged)]
            statement.body = [*flags, *_guarded(statement.body, flagged, doubts)]
            statement.orelse = list(_guarded(statement.orelse, flagged, doubts))
        else:
            yield from (_set_flag(name, True, statement) for name in sorted(_set_by(statement) & flagged))


def _set_flag(name: str, value: bool, place: ast.stmt) -> ast.stmt:
    return _placed(ast.Assign([ast.Name(f"has {name}", ast.Store())], ast.Constant(value)), place)


def _placed(statement: ast.stmt, place: ast.stmt) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(statement, place))
