"""Everyday Python that Numba lacks, such as `key=lambda`, put as comprehensions and calls of plain functions."""

import ast
import copy
from collections.abc import Callable
from typing import Any

from tankyard.compiling.objects.compiler import ordering

_ORDERINGS = {"min": ordering.least, "max": ordering.greatest, "sorted": ordering.in_order}


class Idioms(ast.NodeTransformer):
    """`is_builtin` says whether a name means what it does in Python, and `name_for` gives one to a function of ours."""

    def __init__(self, is_builtin: Callable[[str], bool], name_for: Callable[[Any], ast.expr]) -> None:
        self._is_builtin, self._name_for = is_builtin, name_for

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        new = self._plainer(node)
        for each in ast.walk(new) if new else ():
            if not hasattr(each, "lineno"):
                ast.copy_location(each, node)
        return new or node

    def _plainer(self, node: ast.Call) -> ast.expr | None:
        keywords = {each.arg: each.value for each in node.keywords}
        match node.func, node.args:
            case ast.Attribute(items, "sort"), [] if keywords.keys() & {"key", "reverse"}:
                return self._sort(node, items, keywords)
            case ast.Name(name), _ if not self._is_builtin(name):
                return None
            case ast.Name("min" | "max" as name), [_, _, *_] if keywords.keys() == {"key"}:
                return self._ordered(node, name, ast.List(node.args, ast.Load()), keywords)
            case ast.Name("min" | "max" | "sorted" as name), [items] if keywords or name == "sorted":
                return self._ordered(node, name, items, keywords)
            case ast.Name("any" | "all" as name), [ast.GeneratorExp(test, loops)]:
                loops[-1].ifs.append(test if name == "any" else ast.UnaryOp(ast.Not(), test))
                found = ast.Attribute(_first_only(node, ast.Constant(0), loops), "count", ast.Load())
                count = ast.Call(found, [ast.Constant(0)], [])
                return ast.Compare(count, [ast.Eq()], [ast.Constant(int(name == "any"))])
            case ast.Name("next"), [ast.GeneratorExp(item, loops), *default] if not keywords:
                first = ordering.first_or if default else ordering.first
                return ast.Call(self._name_for(first), [_first_only(node, item, loops), *default], [])
        return None

    def _ordered(self, node: ast.Call, name: str, items: ast.expr, keywords: dict[Any, ast.expr]) -> ast.expr | None:
        pairs, rest = _with_keys(node, items, keywords.get("key")), keywords.keys() - {"key"}
        if not (pairs and rest <= {"reverse" if name == "sorted" else "default"}):
            return None
        if "default" in rest:
            chosen = ordering.least_or if name == "min" else ordering.greatest_or
            return ast.Call(self._name_for(chosen), [pairs, keywords["default"]], [])
        return ast.Call(self._name_for(_ORDERINGS[name]), [pairs, *(keywords[each] for each in rest)], [])

    def _sort(self, node: ast.Call, items: ast.expr, keywords: dict[Any, ast.expr]) -> ast.expr | None:
        if has_call(items):
            return None
        in_order = self._ordered(node, "sorted", copy.deepcopy(items), keywords)
        return in_order and ast.Call(self._name_for(ordering.refill), [items, in_order], [])


def has_call(node: ast.expr) -> bool:
    """Then it must not be worked out twice."""
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


def _with_keys(place: ast.expr, items: ast.expr, key: ast.expr | None) -> ast.expr | None:
    """A list of each item's key, with the item."""
    name = f"item_{place.lineno}_{place.col_offset}"
    match key:
        case None:
            value: ast.expr = ast.Name(name, ast.Load())
        case ast.Lambda(ast.arguments([], [ast.arg(name)], None, [], [], None, []), value):
            pass
        case ast.Name() | ast.Attribute():
            value = ast.Call(key, [ast.Name(name, ast.Load())], [])
        case _:
            return None
    pair = ast.Tuple([value, ast.Name(name, ast.Load())], ast.Load())
    return ast.ListComp(pair, [ast.comprehension(ast.Name(name, ast.Store()), items, [], 0)])


def _first_only(place: ast.expr, item: ast.expr, loops: list[ast.comprehension]) -> ast.expr:
    """A list of a generator's first value, if it has one. As in Python, nothing after that is worked out."""
    name = f"found_{place.lineno}_{place.col_offset}"
    frame: Any = ast.parse(f"[0 for {name} in ([0],) if not {name}[-1] if {name}.append(1) is None]", mode="eval").body
    for each in ast.walk(frame):
        ast.copy_location(each, place)
    (outer,) = frame.generators
    undecided, decide = outer.ifs
    for loop in loops:
        loop.ifs.insert(0, copy.deepcopy(undecided))
    loops[-1].ifs.append(decide)
    outer.ifs = []
    return ast.ListComp(item, [outer, *loops])
