"""One compilation: of some entries, and of all that they call."""

import enum
import inspect
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, TypingError
from numba.core.registry import cpu_target

from tankyard.compiling import jit, symbols
from tankyard.compiling.objects import dialect as words
from tankyard.compiling.objects import numba_runtime
from tankyard.compiling.objects.compiler import call_state, callees, lists, pipeline, primitives, substitutes
from tankyard.compiling.objects.compiler.choices import CHOOSERS
from tankyard.compiling.objects.compiler.classes import Classes
from tankyard.compiling.objects.compiler.explaining import explain
from tankyard.compiling.objects.compiler.kinds import BYTES, INT64, Callee, Plan, TextConstant, Value
from tankyard.compiling.objects.compiler.linking import Library
from tankyard.compiling.objects.compiler.rewriting import rewritten
from tankyard.compiling.objects.dialect import Dialect, RefusalError
from tankyard.compiling.objects.program import FAILED, Line, Program, PropertyRead, PythonCall
from tankyard.compiling.objects.reach import MOST_CONSTANT_BYTES, Reach, is_ours, source_of
from tankyard.compiling.objects.shapes import (
    INT,
    NONE,
    TEXT,
    Array,
    ListOf,
    Shape,
    describe_value,
    number_shape,
    text_number,
)
from tankyard.compiling.objects.survey import Survey, Unusable

_IN_PYTHON: dict[Any, Shape] = {print: NONE, str: TEXT, repr: TEXT, format: TEXT, chr: TEXT, ord: INT}
_MARK = re.compile(r"<refusal (\d+)>")

Entry = tuple[Callable[..., Any], type | None]
"""A function that takes the root, and perhaps an object of a second class."""


def compile_program(
    root: type, entries: Mapping[str, Entry], reach: Reach, survey: Survey, dialect: Dialect
) -> Program:
    """Raises `RefusalError`."""
    with global_compiler_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        jit.compiler()
        try:
            return _Session(root, reach, survey, dialect).program(entries)
        finally:
            pipeline.NAMED_TUPLES.clear()


class _Session:
    def __init__(self, root: type, reach: Reach, survey: Survey, dialect: Dialect) -> None:
        self.root, self._reach, self.survey, self.dialect = root, reach, survey, dialect
        self.classes = Classes(self, survey)
        self.calls: list[PythonCall] = []
        self._texts: dict[int, str] = {}
        self._lines: dict[Line, int] = {}
        self._callees: dict[Any, Callee] = {}
        self._rewritten: dict[Any, Any] = {}
        self._compiled: dict[object, Any] = {}
        self._compiling: list[Any] = []
        self._refusals: list[RefusalError] = []
        cpu_target.target_context.refresh()
        self._context = cpu_target.target_context.subtarget(enable_nrt=True)
        self._library = Library(self._context.codegen(), "program")

    def program(self, entries: Mapping[str, Entry]) -> Program:
        module = self._context.create_module("entries")
        for name, (function, second) in entries.items():
            kinds = [self.classes.object_type(cls) for cls in (self.root, second) if cls]
            try:
                self._add_entry(module, name, self.callee(function), kinds)
            except NumbaError as error:
                refusal = self._refusal_in(error)
                raise refusal from refusal.__cause__
        self._library.add_ir_module(module)
        code = self._library.object_code(entries)
        if any(not numba_runtime.address_of(name) for name in symbols.needed_by(code)):
            raise RefusalError("it uses a part of NumPy that works only in Python. Write that as a loop.")
        return Program(code, self.classes.layouts, self._texts, list(self._lines), self.calls)

    def _add_entry(self, module: Any, name: str, callee: Callee, kinds: Sequence[Any]) -> None:
        """An inner function, of Numba's convention, makes the call, so that an error can leave it."""
        plan, convention = callee.plan(kinds), self._context.call_conv
        inner = ir.Function(module, convention.get_function_type(types.int64, ()), f"{name}.inner")
        builder = ir.IRBuilder(inner.append_basic_block())
        addresses = (builder.load(call_state.field(builder, each)) for each in ("root", "argument"))
        objects = (
            cgutils.make_anonymous_struct(builder, [BYTES(None), builder.inttoptr(each, BYTES)]) for each in addresses
        )
        result = plan.emit(self._context, builder, *map(Value, kinds, objects))
        self._context.nrt.decref(builder, plan.result, result)
        is_number = isinstance(plan.result, types.Integer) and not self._reach.is_authors(
            getattr(callee, "function", None)
        )
        convention.return_value(builder, result if is_number else INT64(0))

        entry = ir.Function(module, ir.FunctionType(INT64, [INT64]), name)
        builder = ir.IRBuilder(entry.append_basic_block())
        call_state.enter(builder, entry.args[0])
        status, result = convention.call_function(builder, inner, types.int64, (), ())
        with cgutils.if_unlikely(builder, status.is_error):
            call_state.note_failure(builder, status)
        result = builder.select(status.is_error, INT64(FAILED), result)
        builder.store(result, call_state.field(builder, "result"))
        builder.ret(result)

    def compile(self, function: Any, kinds: Sequence[Any]) -> Any:
        if (key := (function, tuple(kinds))) not in self._compiled:
            if function in self._compiling:
                raise RefusalError(f"{function.__name__} calls itself, which compiled code cannot. Use a loop.")
            self._compiling.append(function)
            try:
                self._compiled[key] = self._compile(function, kinds)
            except Exception as error:
                if isinstance(error, MemoryError):
                    raise
                self._compiled[key] = self._located(error, function)
            finally:
                self._compiling.pop()
        if isinstance(self._compiled[key], RefusalError):
            raise self._compiled[key]
        return self._compiled[key]

    def _compile(self, function: Any, kinds: Sequence[Any]) -> Any:
        file, name = function.__code__.co_filename, function.__name__
        if function not in self._rewritten:
            if not is_ours(function.__module__):
                self._reach.add(function)
            source = self._reach.sources.get(file)
            new: Any = rewritten(function, source or source_of(file), self, is_ours(function.__module__))
            new.line_of = None if source is None else lambda number: self._line(file, number, name)
            self._rewritten[function] = new
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = flags.boundscheck = True
        contexts, new = (cpu_target.typing_context, cpu_target.target_context), self._rewritten[function]
        return compiler.compile_extra(*contexts, new, tuple(kinds), None, flags, {}, self._library, pipeline.Pipeline)

    def _line(self, file: str, number: int, function: str) -> int:
        return self._lines.setdefault(Line(list(self._reach.sources).index(file), number, function), len(self._lines))

    def guarded(self, make: Callable[[], Any]) -> Any:
        """Numba tries again as it learns the types, and keeps only the text of an error. So a refusal gets a number."""
        try:
            return make()
        except RefusalError as refusal:
            self._refusals.append(refusal)
            raise TypingError(f"<refusal {len(self._refusals) - 1}>") from None

    def _refusal_in(self, error: Exception) -> RefusalError:
        if isinstance(error, RefusalError):
            return error
        if marked := _MARK.search(str(error)):
            return self._refusals[int(marked[1])]
        refusal = RefusalError(explain(str(error), self.dialect.python_places))
        refusal.__cause__ = error
        return refusal

    def _located(self, error: Exception, function: Any) -> RefusalError:
        """At the innermost of the author's lines."""
        refusal, code = self._refusal_in(error), function.__code__
        if refusal.file in self._reach.sources:
            return refusal
        if is_ours(function.__module__):
            name = function.__name__.lstrip("_")
            reason = f"compiled code cannot use {name} in this way. Check what it is given, or move it to "
            located = RefusalError(f"{reason}{self.dialect.python_places}.")
        else:
            located = RefusalError(refusal.reason, code.co_filename, _line_in(error, code))
        located.__cause__ = refusal
        return located

    def callee(self, function: Any) -> Callee:
        if function not in self._callees:
            self._callees[function] = self._new_callee(function)
        return self._callees[function]

    def _new_callee(self, function: Any) -> Callee:
        if function in self.dialect.refusals:
            raise RefusalError(self.dialect.refusals[function])
        if function in self.dialect.in_python:
            result, mute_bit, is_property = self.dialect.in_python[function]
            return self.in_python(PropertyRead(function.__name__) if is_property else function, result, mute_bit, True)
        if function is words.object_at:
            return callees.Planned(
                self, "", lambda cls, _: primitives.object_at(self.classes.object_type(cls.callee.cls))
            )
        if function is words.succeeds:
            return callees.Planned(self, "", self._plan_attempt)
        if function is lists.drop_last:
            return callees.Planned(self, "", primitives.drop_last)
        if function is lists.empty_like:
            return self.primitive("empty_list_like")
        if function in CHOOSERS:
            return callees.Chosen(self, function.__name__, CHOOSERS[function])
        if function is substitutes.fused_multiply_add:
            return callees.Planned(self, "", primitives.fused_multiply_add)
        if isinstance(function, type):
            return callees.Constructor(self, function)
        return callees.Function(self, self.dialect.replacements.get(function, function))

    def _plan_attempt(self, called: Any, *kinds: Any) -> Plan:
        function = called.callee.function
        defaults = list(inspect.signature(function).parameters.values())[len(kinds) :]
        plans = [self.constant_plan(each.default, each.name) for each in defaults]
        return primitives.succeeds(self.compile(function, [*kinds, *(plan.result for plan in plans)]), plans)

    def primitive(self, name: str) -> Callee:
        if name in lists.METHODS:
            return self._callees.setdefault(name, callees.ListMethod(self, name))
        return self._callees.setdefault(name, callees.Planned(self, name, primitives.PRIMITIVES[name]))

    def list_maker(self, annotation: Any) -> Callee | None:
        """Of an empty list, if the annotation says all that is needed, in classes that the reach has."""

        def is_known(shape: Shape) -> bool:
            cls = getattr(shape, "cls", tuple)
            is_reached = cls is tuple or cls in self._reach.classes or is_ours(cls.__module__)
            return is_reached and not isinstance(shape, Array | Unusable) and all(map(is_known, shape.parts))

        shape = self.survey.declared(annotation, None)
        if not (isinstance(shape, ListOf) and is_known(shape)):
            return None
        return callees.Planned(self, "", lambda: primitives.empty_list(self.classes.type_of(shape)))

    def in_python(self, function: Any, result: Shape, mute_bit: int = 0, is_method: bool = False) -> Callee:
        key = function, result, mute_bit
        return self._callees.setdefault(key, callees.PythonFunction(self, function, result, mute_bit, is_method))

    def is_covered(self, holder: object) -> bool:
        """Whether its attributes are in the reach's digest, and so may become constants."""
        return isinstance(holder, tuple | np.ndarray) or self._reach.is_authors(type(holder))

    def author_defines(self, method: str) -> bool:
        return any(function.__name__ == method for function in self._reach.functions)

    def constant(self, value: Any, name: str, substitute: bool = True) -> Any:
        """A value from outside a function, as Numba is to see it."""
        if isinstance(value, str):
            self._texts[text_number(value)] = str(value)
            return TextConstant(value, self.classes.text)
        if value is None or (shape := number_shape(value)):
            return value if value is None else shape.kind(value)  # type: ignore[union-attr]
        if isinstance(value, tuple | list):
            return self._constant_tuple(value, name)
        if isinstance(value, np.ndarray):
            if value.nbytes > MOST_CONSTANT_BYTES:
                raise RefusalError(f"{name} is over 1 MB, which is too large for a constant. Make it a field.")
            return np.ascontiguousarray(value)
        if callable(value) and not isinstance(value, enum.Enum):
            return self._constant_function(value, name, substitute)
        if isinstance(value, np.dtype):
            return value
        cure = "Use an IntEnum" if isinstance(value, enum.Enum) else "Make it a field, or use numbers, tuples or arrays"
        raise RefusalError(f"{name} is {describe_value(value)}, which cannot be a constant of compiled code. {cure}.")

    def _constant_tuple(self, value: Any, name: str) -> Any:
        items = [self.constant(each, name) for each in value]
        if isinstance(value, list) and not value:
            raise RefusalError(f"{name} belongs to the module, so it is a constant here. Make it a field.")
        if isinstance(value, list) and {type(each) for each in items} == {int, float}:
            items = list(map(float, items))
        if hasattr(value, "_fields"):
            pipeline.NAMED_TUPLES[type(value)] = self.classes
            return tuple.__new__(type(value), items)
        return tuple(items)

    def _constant_function(self, value: Any, name: str, substitute: bool) -> Any:
        value = getattr(value, "py_func", value)
        if isinstance(value, MethodType) and isinstance(value.__self__, type):
            return self._class_method(value)
        module = getattr(value, "__module__", None) or type(getattr(value, "__self__", None)).__module__
        for refused in module, module.rpartition(".")[0], module.lstrip("_"), value:
            if refused in self.dialect.refusals:
                raise RefusalError(self.dialect.refusals[refused])
        if value in _IN_PYTHON:
            return self.in_python(value, _IN_PYTHON[value])
        if substitute and value in substitutes.SUBSTITUTES:
            return self.callee(substitutes.SUBSTITUTES[value])
        if substitute and value in substitutes.TO_INT:
            return self._callees.setdefault(value, callees.to_int(self, value, substitutes.TO_INT[value]))
        is_error = isinstance(value, type) and issubclass(value, BaseException)
        if (
            value in CHOOSERS
            or is_error
            or (isinstance(value, type | FunctionType) and (is_ours(module) or self._reach.is_authors(value)))
        ):
            return self.callee(value)
        try:
            cpu_target.typing_context.resolve_value_type(value)
        except (ValueError, NumbaError):
            cure = "Write it as a loop, or move" if module.startswith(("numpy", "math")) else "Move"
            raise RefusalError(
                f"compiled code cannot call {name}. {cure} it to {self.dialect.python_places}."
            ) from None
        return value

    def _class_method(self, method: Any) -> Callee:
        cls, function = self.callee(method.__self__), self.callee(method.__func__)
        return self._callees.setdefault(method, callees.ClassMethod(self, cls, function))

    def constant_plan(self, value: Any, name: str) -> Plan:
        value = self.constant(value, name)
        kind = cpu_target.typing_context.resolve_value_type(value)
        return Plan(kind, lambda context, builder, *_: context.get_constant_generic(builder, kind, value))


def _line_in(error: Exception, code: CodeType) -> int:
    place = getattr(error, "loc", None)
    if place and place.filename == code.co_filename and place.line:
        return int(place.line)
    named = re.search(rf'{re.escape(code.co_filename)}"?(?:, line | \()(\d+)', str(error))
    return int(named[1]) if named else code.co_firstlineno
