"""From methods and properties to an object file, by running each on stand-ins for its values."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir

from tankyard.compiling import native
from tankyard.compiling.calls import values
from tankyard.compiling.calls.members import CALL_KERNEL, SETTER, Members
from tankyard.compiling.calls.paths import INT32, WORD, Paths, call
from tankyard.compiling.calls.values import Draft, Object, Receiver

_VOID = ir.VoidType()


def object_code(groups: Sequence[Members], stand_ins: Mapping[object, Callable[..., Any]]) -> bytes:
    """It has a function for each member that ever does without Python. `stand_ins` replace functions that they call."""
    stand_ins = {**values.MATH, object.__new__: Draft, **stand_ins}
    machine = native.target_machine(*native.host())
    linked = _module_of(_write_helpers)
    for group in groups:
        for symbol, member in group.by_symbol().items():
            if module := _module_of(_Translation(group, symbol, member, stand_ins).write):
                linked.link_in(module)
    linked.triple, linked.data_layout = machine.triple, str(machine.target_data)
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(linked, passes)
    return bytes(machine.emit_object(linked))


def _module_of(write: Callable[[Any], bool]) -> Any:
    return llvm.parse_assembly(str(module)) if write(module := ir.Module()) else None


def _function(module: Any, name: str, result: Any, argument_count: int) -> Any:
    function = ir.Function(module, ir.FunctionType(result, [WORD] * argument_count), name)
    function.attributes.add("nounwind")
    return function


def _write_helpers(module: Any) -> bool:
    setter = _function(module, SETTER, INT32, 3)
    builder, (receiver, value, original) = ir.IRBuilder(setter.append_basic_block()), setter.args
    builder.ret(call(builder, "set_property", INT32, (original, receiver, value)))

    caller = _function(module, CALL_KERNEL, WORD, 2)
    builder = ir.IRBuilder(caller.append_basic_block())
    words = builder.inttoptr(call(builder, "PyBytes_AsString", WORD, caller.args[:1]), WORD.as_pointer())
    kernel, argument = (builder.load(builder.gep(words, [WORD(place)])) for place in range(2))
    builder.ret(call(builder, "PyLong_FromLongLong", WORD, [call(builder, kernel, WORD, [argument])]))
    return True


class _Translation:
    def __init__(self, group: Members, symbol: str, member: Any, stand_ins: Mapping[object, Any]) -> None:
        self._group, self._symbol, self._stand_ins = group, symbol, stand_ins
        self._is_property = isinstance(member, property)
        self._source = member.fget if self._is_property else member

    def write(self, module: Any) -> bool:
        """A getter takes the object and a closure, and a method the object, its arguments, their count and names."""
        self._function = function = _function(module, self._symbol, WORD, 2 if self._is_property else 4)
        first, in_python = function.append_basic_block(), function.append_basic_block()
        self._paths = paths = Paths(function, in_python)
        builder, original = ir.IRBuilder(in_python), paths.symbol(f"original {self._symbol}")
        call(builder, "PyErr_Clear", _VOID, ())
        bound = call(builder, "PyMethod_New", WORD, (original, function.args[0]))
        with builder.if_then(builder.icmp_signed("==", bound, WORD(0)), likely=False):
            builder.ret(bound)
        arguments = [WORD(0)] * 3 if self._is_property else function.args[1:]
        result = call(builder, "PyObject_Vectorcall", WORD, (bound, *arguments))
        call(builder, "Py_DecRef", _VOID, [bound])
        builder.ret(result)
        return paths.explore(first, self._run)

    def _run(self) -> Any:
        paths, group, (receiver, *given) = self._paths, self._group, self._function.args
        kinds = []
        if not self._is_property:
            kinds = [each.annotation for each in inspect.signature(self._source).parameters.values()][1:]
            paths.require(paths.compare("==", given[1], len(kinds)))
            paths.require(paths.compare("==", given[2], 0))
        objects = (Object(paths, paths.load(WORD, given[0], 8 * place)) for place in range(len(kinds)))
        arguments = [each.to_number(kind) for each, kind in zip(objects, kinds, strict=True)]
        result = self._prepared(self._source)(Receiver(paths, group, receiver, self._prepared), *arguments)
        if result is None:
            return Object(paths, paths.symbol("object None")).new_object()
        return result.make(paths) if isinstance(result, Draft) else values.number(paths, result).new_object()

    def _prepared(self, value: Any, names: Sequence[str] = ()) -> Any:
        """With the stand-ins in place of what they replace, in all that it leads to."""
        if isinstance(value, ModuleType):
            return SimpleNamespace(**{name: self._prepared(vars(value)[name]) for name in names if name in vars(value)})
        if isinstance(value, FunctionType):
            names, space = value.__code__.co_names, value.__globals__
            found = {name: self._prepared(space[name], names) for name in names if space.get(name, value) is not value}
            return FunctionType(value.__code__, found, argdefs=value.__defaults__, closure=value.__closure__)
        return self._stand_ins.get(value, value) if inspect.isbuiltin(value) else value
