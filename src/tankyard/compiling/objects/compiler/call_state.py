"""Instructions that reach the `CallState` of the call that is under way."""

import ctypes
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from tankyard.compiling.objects.compiler.kinds import INT64
from tankyard.compiling.objects.program import LOOPS_BETWEEN_POLLS, TRAIL_LENGTH, CallState
from tankyard.compiling.objects.shapes import WORD

_FEW_TURNS = 256  # are not worth counting


def _variable(module: Any, name: str) -> Any:
    if name not in module.globals:
        variable = ir.GlobalVariable(module, INT64, name)
        variable.linkage, variable.initializer = "linkonce_odr", INT64(0)
    return module.globals[name]


def enter(builder: Any, state: Any) -> None:
    builder.store(state, _variable(builder.module, "call_state"))
    builder.store(INT64(LOOPS_BETWEEN_POLLS), _variable(builder.module, "loops_left"))


def address(builder: Any) -> Any:
    return builder.load(_variable(builder.module, "call_state"))


def _word(builder: Any, offset: Any) -> Any:
    return builder.inttoptr(builder.add(address(builder), offset), INT64.as_pointer())


def field(builder: Any, name: str) -> Any:
    return _word(builder, INT64(getattr(CallState, name).offset))


def call_python(context: Any, builder: Any, site: int) -> None:
    """Meanwhile, this code may be called for another state."""
    state, kind = address(builder), ir.FunctionType(INT64, [INT64])
    function = builder.inttoptr(builder.load(field(builder, "call_python")), kind.as_pointer())
    has_raised = builder.call(function, [INT64(site)])
    builder.store(state, _variable(builder.module, "call_state"))
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, has_raised)):
        context.call_conv.return_user_exc(builder, RuntimeError)  # Python has kept the true one


def note_failure(builder: Any, status: Any) -> None:
    builder.store(builder.ptrtoint(status.excinfoptr, INT64), field(builder, "failure"))


def add_to_trail(builder: Any, line: int) -> None:
    """As an error leaves a function, so that it costs nothing until then."""
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), [INT64]), "add_to_trail")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        for attribute in "noinline", "cold":
            function.attributes.add(attribute)
        inside = ir.IRBuilder(function.append_basic_block())
        length = inside.load(field(inside, "trail_length"))
        with inside.if_then(inside.icmp_signed("<", length, INT64(TRAIL_LENGTH))):
            offset = inside.add(inside.mul(length, INT64(WORD)), INT64(ctypes.sizeof(CallState)))
            inside.store(function.args[0], _word(inside, offset))
            inside.store(inside.add(length, INT64(1)), field(inside, "trail_length"))
        inside.ret_void()
    builder.call(function, [INT64(line)])


def count_range(context: Any, builder: Any, line: int, turns: Any) -> None:
    with builder.if_then(builder.icmp_unsigned(">", turns, INT64(_FEW_TURNS))):
        count_loop(context, builder, line, turns)


def count_loop(context: Any, builder: Any, line: int, turns: Any = None) -> None:
    counter = _variable(builder.module, "loops_left")
    left = builder.sub(builder.load(counter), INT64(1) if turns is None else turns)
    builder.store(left, counter)
    with cgutils.if_unlikely(builder, builder.icmp_signed("<=", left, INT64(0))):
        builder.store(INT64(LOOPS_BETWEEN_POLLS), counter)
        call_python(context, builder, ~line)
