"""A function's source, put in terms that Numba knows. Its lines keep their numbers."""

import ast
import builtins
import copy
import enum
import functools
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any, NoReturn, Protocol

import numpy as np

from tankyard.compiling.objects.compiler import lists
from tankyard.compiling.objects.compiler.idioms import Idioms, has_call
from tankyard.compiling.objects.compiler.kinds import has_made_init
from tankyard.compiling.objects.compiler.unbound import guard_unbound
from tankyard.compiling.objects.dialect import Dialect, NoSourceError, RefusalError
from tankyard.compiling.objects.program import Template, raise_error
from tankyard.compiling.objects.reach import closure_of, evaluated
from tankyard.compiling.objects.shapes import NONE, TEXT, Shape

_UNKNOWN = object()
_USE_A_FUNCTION = "Write a function at the top of the file or a method, and call it."
_REFUSED: dict[Any, str] = {
    (ast.Try, ast.TryStar): "`try`. Test for the trouble with `if` beforehand.",
    ast.With: "`with`. Move it to {python}.",
    (ast.Import, ast.ImportFrom): "`import`. Move it to the top of the file.",
    (ast.Global, ast.Nonlocal): "`global`: a module's values are constants here. Keep what changes in a field.",
    (ast.Dict, ast.DictComp): "a dict. Use an array or a list, or fields of a small class.",
    (ast.Set, ast.SetComp): "a set. Use a tuple, a list or an array.",
    ast.Lambda: f"`lambda`, except as the key of min, max, sorted or sort. {_USE_A_FUNCTION}",
    (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef): f"a definition inside a function. {_USE_A_FUNCTION}",
    (ast.Yield, ast.YieldFrom, ast.Await): "`yield` or `await`. Return a list, or fill an array.",
    ast.Match: "`match`. Use `if` and `elif`.",
}


class Words(Protocol):
    """What the rewritten code may call."""

    dialect: Dialect
    root: type

    def constant(self, value: Any, name: str, substitute: bool = True) -> Any: ...
    def in_python(self, function: Callable[..., Any], result: Shape, mute_bit: int = 0) -> Any: ...
    def author_defines(self, method: str) -> bool: ...
    def is_covered(self, holder: object) -> bool: ...
    def primitive(self, name: str) -> Any: ...
    def callee(self, function: Any) -> Any: ...
    def list_maker(self, annotation: Any) -> Any: ...


@functools.lru_cache(maxsize=64)
def _definitions(source: str) -> dict[tuple[int, str], ast.FunctionDef]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the code did not come from this text
        return {}
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return {(min([node.lineno, *(each.lineno for each in node.decorator_list)]), node.name): node for node in nodes}


def rewritten(function: FunctionType, source: str, words: Words, is_ours: bool) -> FunctionType:
    """It takes all its arguments by position."""
    code = function.__code__
    if not (found := _definitions(source).get((code.co_firstlineno, code.co_name))):
        if code.co_name == "<lambda>":
            reason = f"compiled code cannot use `lambda`. {_USE_A_FUNCTION}"
            raise RefusalError(reason, code.co_filename, code.co_firstlineno)
        raise NoSourceError(f"the source of {code.co_name} is not in a file", code.co_filename, code.co_firstlineno)
    node, outside = copy.deepcopy(found), vars(builtins) | function.__globals__ | closure_of(function)
    _simplify(node, outside)
    if not is_ours:
        guard_unbound(node)
    rewriter = _Rewriter(function, node, outside, words, is_ours)
    if node.args.vararg or node.args.kwarg:
        rewriter.refuse(node, "compiled code cannot use *args or **kwargs. Name each argument.")
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]
    node.args = ast.arguments([], list(map(ast.arg, names)), None, [], [], None, [])
    node.decorator_list, node.returns = [], None
    node.body = [rewriter.visit(each) for each in node.body]
    exec(compile(ast.fix_missing_locations(ast.Module([node], [])), code.co_filename, "exec"), rewriter.namespace)
    rewriter.namespace[node.name].has_walrus = any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
    return rewriter.namespace[node.name]  # type: ignore[no-any-return]


def _arguments_of(node: ast.FunctionDef) -> list[str]:
    return [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]


def _stored_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def _simplify(node: ast.FunctionDef, outside: dict[str, Any]) -> None:
    variables = {*_arguments_of(node), *_stored_in(node)}

    def is_builtin(name: str) -> bool:
        return name not in variables and outside.get(name) is vars(builtins).get(name)

    def name_for(function: Any) -> ast.Name:
        outside[name := f"our {function.__qualname__}"] = function
        return ast.Name(name, ast.Load())

    Idioms(is_builtin, name_for).visit(node)


class _Rewriter(ast.NodeTransformer):
    def __init__(
        self, function: FunctionType, node: ast.FunctionDef, outside: dict[str, Any], words: Words, is_ours: bool
    ) -> None:
        self._function, self._outside, self._words, self._is_ours = function, outside, words, is_ours
        self._first_argument = next(iter(_arguments_of(node)), "")
        self._locals = {*_arguments_of(node), *_stored_in(node)}
        assignments = (each for each in ast.walk(node) if isinstance(each, ast.Assign) and _has_list(each.value))
        self._open_lists = {"items"} if function is lists.append else set().union(*map(_stored_in, assignments))
        """Variables whose kind of item Numba is to learn from what is appended."""
        self.namespace: dict[str, Any] = {"__name__": "compiled"}
        self._mute_bit = 0

    def refuse(self, node: Any, reason: str) -> NoReturn:
        raise RefusalError(reason, self._function.__code__.co_filename, node.lineno)

    def visit(self, node: Any) -> Any:
        for kinds, reason in _REFUSED.items():
            if isinstance(node, kinds):
                self.refuse(node, "compiled code cannot use " + reason.format(python=self._words.dialect.python_places))
        try:
            if isinstance(node, ast.expr) and not self._is_ours:
                node = ast.copy_location(self._words.dialect.rewrite(node), node)
            if isinstance(node, ast.Name | ast.Attribute) and (value := self._resolve(node)) is not _UNKNOWN:
                if not isinstance(node.ctx, ast.Load):
                    self.refuse(node, f"{ast.unparse(node)} is a constant here. Keep what changes in a field of self.")
                new = self._constant(value, ast.unparse(node))
            else:
                new = super().visit(node)
        except RefusalError as error:
            if error.file:
                raise
            self.refuse(node, error.reason)
        return ast.copy_location(new, node) if hasattr(node, "lineno") else new

    def _resolve(self, node: ast.expr) -> Any:
        """The value of a global name, or of an attribute of a module or a class."""
        if isinstance(node, ast.Name) and node.id not in self._locals:
            if node.id not in self._outside:
                self.refuse(node, f"the name {node.id} is not defined. Import it, or write self.{node.id} for a field.")
            return self._outside[node.id]
        holder = self._resolve(node.value) if isinstance(node, ast.Attribute) else _UNKNOWN
        if not (isinstance(node, ast.Attribute) and holder is not _UNKNOWN):
            return _UNKNOWN
        if isinstance(holder, ModuleType) and holder.__name__ in self._words.dialect.refusals:
            self.refuse(node, self._words.dialect.refusals[holder.__name__])
        if not hasattr(holder, node.attr):
            self.refuse(node, f"{ast.unparse(node.value)} has no {node.attr}. Check its spelling.")
        is_constant = isinstance(holder, ModuleType | type | enum.Enum) or (
            self._words.is_covered(holder) and not callable(getattr(holder, node.attr))
        )
        return getattr(holder, node.attr) if is_constant else _UNKNOWN

    def _constant(self, value: Any, name: str) -> ast.expr:
        value = self._words.constant(value, name, not self._function.__module__.endswith(".substitutes"))
        return ast.Constant(value) if value is None or type(value) in (bool, int, float) else self._name_for(value)

    def _name_for(self, value: Any) -> ast.Name:
        name = f"constant {len(self.namespace)}"
        self.namespace[name] = value
        return ast.Name(name, ast.Load())

    def _call(self, callee: Any, *arguments: ast.expr, keywords: Sequence[ast.keyword] = ()) -> ast.Call:
        callee = self._words.primitive(callee) if isinstance(callee, str) else callee
        return ast.Call(self._name_for(callee), list(arguments), list(keywords))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self._constant(node.value, "") if isinstance(node.value, str) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self._function.__qualname__.split(".")[-2:-1]
        if owner and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{owner[0].lstrip('_')}{node.attr}"
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        """A text there names a part of a record."""
        is_constant = isinstance(self._resolve(node.value), tuple | list)
        node.value = self.visit(node.value)
        if not _is_text(node.slice):
            node.slice = self.visit(node.slice)
        if isinstance(node.slice, ast.Tuple):  # Numba takes one index that may be None, but not several
            node.slice.elts = list(map(self._not_none, node.slice.elts))
        elif is_constant and not isinstance(node.slice, ast.Slice) and _is_variable(node.slice):
            node.value = self._call("of_one_kind", node.value)
        return node

    def _not_none(self, node: ast.expr) -> ast.expr:
        may_be = isinstance(node, ast.Attribute) or (isinstance(node, ast.Name) and node.id in self._locals)
        return self._call("not_none", node) if may_be and not self._is_ours else node

    def _looped_over(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.List) and not any(isinstance(each, ast.Starred) for each in node.elts):
            node = ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)  # as Python itself would
        is_tuple = isinstance(node, ast.Tuple) or isinstance(self._resolve(node), tuple | list)
        return self._call("of_one_kind", self.visit(node)) if is_tuple else self.visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        items, node.iter = self._looped_over(node.iter), ast.Constant(0)
        self.generic_visit(node)
        node.iter = items
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        if isinstance(node.ctx, ast.Store):
            self.refuse(node, "compiled code cannot unpack into a name with *. Take the items by indexes and slices.")
        return ast.Starred(self._call("unnamed", self.visit(node.value)), node.ctx)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.In | ast.NotIn) or self._is_ours:
            return self.generic_visit(node)
        test = self._call(
            self._words.callee(lists.is_in), self.visit(node.left), self._looped_over(node.comparators[0])
        )
        return test if isinstance(node.ops[0], ast.In) else ast.UnaryOp(ast.Not(), test)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if not node.value:
            return ast.Pass()
        if isinstance(node.target, ast.Name) and _is_new_list(node.value):
            if make := self._words.list_maker(evaluated(ast.unparse(node.annotation), self._outside)):
                return ast.Assign([node.target], self._list_like(self._call(make), node.value))
            self._open_lists.add(node.target.id)
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def _list_like(self, like: ast.expr, new: ast.expr) -> ast.expr:
        if isinstance(new, ast.List) and not new.elts:
            return self._call("empty_list_like", like)
        return self._call(self._words.callee(lists.like_list), like, self.visit(new))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node:
            case ast.Assign([ast.Attribute(holder, name)], new) if _is_new_list(new) and not has_call(holder):
                # The field says what it holds.
                field = ast.copy_location(ast.Attribute(copy.deepcopy(holder), name, ast.Load()), node)
                return ast.Assign([self.visit(node.targets[0])], self._list_like(self.visit(field), new))
        return self.generic_visit(node)

    def visit_Delete(self, node: ast.Delete) -> ast.AST:
        match node.targets:
            case [ast.Subscript(items, ast.Slice(start, stop, step))]:
                parts = (self.visit(each) if each else ast.Constant(None) for each in (start, stop, step))
                part = ast.Call(self._name_for(slice), list(parts), [])
                return ast.Expr(self._call("delete_slice", self.visit(items), part))
            case [ast.Subscript(items, index)]:
                return ast.Expr(self._call("pop", self.visit(items), self.visit(index)))
        self.refuse(node, "compiled code can `del` only one item or slice of a list.")

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if isinstance(node.op, ast.Pow) and isinstance(node.target, ast.Name):
            power = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
            return self.visit(ast.fix_missing_locations(ast.copy_location(ast.Assign([node.target], power), node)))  # type: ignore[no-any-return]
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return self.visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        tests = list(map(self._test, node.ifs))
        return ast.comprehension(self.visit(node.target), self._looped_over(node.iter), tests, 0)

    def _test(self, node: ast.expr) -> ast.expr:
        """Only its truth is wanted, so its parts need not be of one type."""
        if isinstance(node, ast.BoolOp):
            return ast.copy_location(ast.BoolOp(node.op, list(map(self._test, node.values))), node)
        new: ast.expr = self.visit(node)
        is_plain = isinstance(new, ast.Compare | ast.Constant) or isinstance(getattr(new, "op", None), ast.Not)
        return new if is_plain else ast.copy_location(self._call("truth", new), node)

    def _visit_branch(self, node: Any) -> ast.AST:
        test, node.test = self._test(node.test), ast.Constant(True)
        self.generic_visit(node)
        node.test = test
        return node  # type: ignore[no-any-return]

    visit_If = visit_While = visit_IfExp = _visit_branch

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return (
            ast.UnaryOp(node.op, self._test(node.operand)) if isinstance(node.op, ast.Not) else self.generic_visit(node)
        )

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        """Numba cannot test what may be None, as in `self.speed or 8.0`. A name can safely be read twice."""
        first, *rest = node.values
        if not all(isinstance(each, ast.Name | ast.Attribute | ast.Load) for each in ast.walk(first)):
            return self.generic_visit(node)
        other = ast.copy_location(ast.BoolOp(node.op, rest), node) if len(rest) > 1 else rest[0]
        choices = (copy.deepcopy(first), other) if isinstance(node.op, ast.Or) else (other, copy.deepcopy(first))
        return self.visit(ast.copy_location(ast.IfExp(first, *choices), node))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.Pow):
            return self._call("power", self.visit(node.left), self.visit(node.right))
        if isinstance(node.op, ast.MatMult):
            return self._call(self._words.callee(np.matmul), self.visit(node.left), self.visit(node.right))
        return self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        values: list[ast.expr] = []

        def name_values(text: Any) -> None:
            for part in text.values if text else ():
                if isinstance(part, ast.FormattedValue):
                    values.append(self.visit(part.value))
                    part.value = ast.Name(f"_{len(values) - 1}")
                    name_values(part.format_spec)

        name_values(node)
        template = Template(f"lambda {', '.join(f'_{each}' for each in range(len(values)))}: {ast.unparse(node)}")
        return self._call(self._words.in_python(template, TEXT, self._mute_bit), *values)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        error = ast.Call(ast.Name("AssertionError", ast.Load()), [node.msg] if node.msg else [], [])
        failing = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error)], [])
        return self.visit(ast.fix_missing_locations(ast.copy_location(failing, node)))  # type: ignore[no-any-return]

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        called, arguments = (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        kind = self._resolve(called) if called else None
        if not (isinstance(kind, type) and issubclass(kind, BaseException)):
            self.refuse(node, 'compiled code can raise only a new error, as in raise ValueError("why").')
        if kind.__module__ == "builtins" and len(arguments) < 2 and all(map(_is_text, arguments)):
            return ast.Raise(ast.Call(self._name_for(kind), arguments, []))
        call = self._call(self._words.in_python(raise_error, NONE), self.visit(called), *map(self.visit, arguments))
        return ast.If(ast.Constant(True), [ast.Expr(call), ast.Raise(self._name_for(RuntimeError))], [])

    def visit_Call(self, node: ast.Call) -> Any:
        if any(each.arg is None for each in node.keywords):
            self.refuse(node, "compiled code cannot use ** in a call. Name each argument.")
        match node.func:
            case ast.Attribute(ast.Call(ast.Name("super"), []), name):
                return self._call_of_super(node, name)
            case ast.Attribute(_, name) if self._resolve(node.func) is _UNKNOWN:
                return self._call_of_method(node, name)
        function = self._resolve(node.func)
        if (function is min or function is max) and len(node.args) > 1 and not node.keywords:
            values = map(self.visit, node.args)
            return functools.reduce(lambda first, second: self._call(function.__name__, first, second), values)
        if any(function is each for each in (enumerate, zip, reversed, list, sum)):
            arguments, keywords = map(self._looped_over, node.args), map(self.visit, node.keywords)
            return ast.Call(self.visit(node.func), list(arguments), list(keywords))
        if has_made_init(function):
            node.args = list(map(_typeable, node.args))
            node.keywords = [ast.keyword(each.arg, _typeable(each.value)) for each in node.keywords]
        if function is np.clip and len(node.args) == 3 and not node.keywords:
            return self._call("clip", *map(self.visit, node.args))
        if function is pow and len(node.args) == 2:
            return self._call("power", *map(self.visit, node.args))
        if function is float and len(node.args) == 1:
            if _is_text(node.args[0]):  # such as "inf"
                return ast.Constant(float(ast.literal_eval(node.args[0])))
            return self._call("float", self.visit(node.args[0]))
        if function is bool and len(node.args) == 1:
            return self._test(node.args[0])
        if function is print:
            node.keywords = [each for each in node.keywords if each.arg not in ("file", "flush")]
        if (getattr(function, "__module__", None) or "").startswith("numpy"):
            return self._call_of_numpy(node)
        return self.generic_visit(node)

    def _call_of_super(self, node: ast.Call, name: str) -> ast.AST:
        owner, root = self._outside["__class__"], self._words.root
        order = (root if issubclass(root, owner) else owner).__mro__
        found = next((vars(cls)[name] for cls in order[order.index(owner) + 1 :] if name in vars(cls)), None)
        if found is object.__init__:
            return ast.Constant(None)
        if not isinstance(found, FunctionType):
            self.refuse(node, f"no base class has a method {name}. Check its spelling.")
        arguments = [ast.Name(self._first_argument, ast.Load()), *map(self.visit, node.args)]
        return ast.Call(self._constant(found, name), arguments, list(map(self.visit, node.keywords)))

    def _call_of_method(self, node: ast.Call, name: str) -> ast.AST:
        """The f-strings that are given to a method which may be muted are muted with it."""
        holder = node.func.value  # type: ignore[attr-defined]
        if name in lists.METHODS and not (name == "append" and getattr(holder, "id", "") in self._open_lists):
            arguments = map(self.visit, [holder, *node.args])
            return self._call(name, *arguments, keywords=list(map(self.visit, node.keywords)))
        if name == "astype":
            return self._call_of_numpy(node)
        for function, (_, mute_bit, _) in self._words.dialect.in_python.items():
            if mute_bit and function.__name__ == name and not self._words.author_defines(name):
                node.func, node.keywords = self.visit(node.func), list(map(self.visit, node.keywords))
                node.args = [self._visit_muted(each, mute_bit) for each in node.args]
                return node
        return self.generic_visit(node)

    def _visit_muted(self, node: ast.expr, mute_bit: int) -> Any:
        outer = self._mute_bit
        self._mute_bit = mute_bit if isinstance(node, ast.JoinedStr) and not _has_inner_text(node) else 0
        try:
            return self.visit(node)
        finally:
            self._mute_bit = outer

    def _call_of_numpy(self, node: ast.Call) -> ast.AST:
        """Its texts and types are NumPy's own, such as a dtype."""

        def argument(each: ast.expr) -> Any:
            value = self._resolve(each)
            if any(value is kind for kind in (int, float, bool)):
                return self._name_for(np.dtype(value).type)
            return each if _is_text(each) else self.visit(each)

        keywords = [ast.keyword(each.arg, argument(each.value)) for each in node.keywords]
        return ast.Call(self.visit(node.func), list(map(argument, node.args)), keywords)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _typeable(node: ast.expr) -> ast.expr:
    """A field takes an empty tuple for an empty list."""
    is_empty = isinstance(node, ast.List) and not node.elts
    return ast.copy_location(ast.Tuple([], ast.Load()), node) if is_empty else node


def _is_variable(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Name) for each in ast.walk(node))


def _has_list(node: ast.expr) -> bool:
    parts = ast.walk(node)
    return any(isinstance(each, ast.List | ast.ListComp) or getattr(each, "id", "") == "list" for each in parts)


def _is_new_list(node: ast.expr) -> bool:
    parts = (node.left, node.right) if isinstance(node, ast.BinOp) else (node,)
    return any(isinstance(each, ast.List | ast.ListComp) for each in parts)


def _has_inner_text(node: ast.JoinedStr) -> bool:
    values = (part.value for part in node.values if isinstance(part, ast.FormattedValue))
    return any(isinstance(each, ast.JoinedStr) for value in values for each in ast.walk(value))
