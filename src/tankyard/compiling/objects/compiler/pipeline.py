"""Numba's passes, with our own lowering of calls and attributes, and a line for every error."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils, compiler, ir, typed_passes, typing, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass
from numba.core.errors import TypingError
from numba.core.interpreter import Interpreter
from numba.core.lowering import Lower
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, type_callable

from tankyard.compiling.objects.compiler import call_state, primitives
from tankyard.compiling.objects.compiler.borrowing import Borrowing
from tankyard.compiling.objects.compiler.kinds import (
    Attributes,
    CalleeType,
    MethodType,
    ObjectType,
    Plan,
    TextType,
    Value,
    plain,
    without_none,
)

_UNNEEDED_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.DumpParforDiagnostics,
)
_COMPARISONS = operator.eq, operator.ne, operator.is_, operator.is_not
_TEXT_OPERATIONS = (
    *(operator.add, operator.iadd, operator.mod, operator.mul, operator.contains, operator.getitem),
    *(operator.lt, operator.le, operator.gt, operator.ge, len),
)
NAMED_TUPLES: dict[type, Attributes] = {}
"""For their methods, while a session lasts."""


def _attributes_of(kind: Any) -> Attributes | None:
    kind = without_none(kind)
    if isinstance(kind, types.BaseNamedTuple):
        return NAMED_TUPLES.get(kind.instance_class)
    return kind.attributes if isinstance(kind, ObjectType | TextType) else None


def _getter(kind: Any, name: str) -> Plan | None:
    attributes = _attributes_of(kind)
    return attributes.getter(without_none(kind), name) if attributes else None


def _operation(function: Any, kinds: Any) -> Plan | None:
    ours = [each for each in map(without_none, kinds) if isinstance(each, ObjectType | TextType)]
    return ours[0].attributes.operation(function, list(map(plain, kinds))) if ours else None


def _resolve(_: Any, kind: Any, name: str) -> Any:
    plan = _getter(kind, name)
    return plan and plan.result


def _register_operation(function: Any, *operands: Any) -> None:
    """Numba's own functions, such as `list.remove`, find it too."""

    def typer(first: Any, second: Any = None) -> Any:
        kinds = (first,) if second is None else (first, second)
        plan = _operation(function, kinds)
        return plan and typing.signature(plan.result, *kinds)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        plan = _operation(function, signature.args)
        assert plan
        return plan.emit(context, builder, *map(Value, signature.args, args))

    type_callable(function)(lambda _: typer)
    for kinds in operands:
        lower_builtin(function, *kinds)(emit)


for _kind in ObjectType, TextType, types.BaseNamedTuple:
    infer_getattr(type("Template", (AttributeTemplate,), {"key": _kind, "generic_resolve": _resolve}))
for _function in operator.eq, operator.ne:
    _register_operation(
        _function, *((each, other) for each in (ObjectType, TextType) for other in (each, types.Optional))
    )
for _on_text in _TEXT_OPERATIONS:
    _register_operation(_on_text, (TextType,), (TextType, types.Any))


def _drops_fraction(given: Any, item: Any) -> bool:
    """`given` is an item, or a list of them."""
    given, item = without_none(given), without_none(item)
    if isinstance(given, types.BaseTuple) and isinstance(item, types.BaseTuple):
        return any(map(_drops_fraction, given, item))
    if isinstance(given, types.List):
        return _drops_fraction(given.dtype, item)
    return isinstance(given, types.Float) and isinstance(item, types.Integer | types.Boolean)


def _drop_counting(block: Any, start: int) -> None:
    block.instructions[start:] = [
        each
        for each in block.instructions[start:]
        if not (isinstance(each, llvm_ir.CallInstr) and each.callee.name in ("NRT_incref", "NRT_decref"))
    ]


class _Lower(Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        super().pre_lower()
        self._line_of: Callable[[int], int] | None = self.func_ir.func_id.func.line_of
        graph = compute_cfg_from_blocks(self.blocks)
        loops, blocks = graph.loops(), [self.blocks[label] for label in graph.topo_order()]
        self._borrowed = Borrowing(blocks, self.fndesc.typemap, _getter).keepers.keys()
        # Counting would slow the tightest loops, so a range's turns are counted beforehand.
        self._counted = [
            self.blocks[head]
            for head, loop in loops.items()
            if len(loop.body & loops.keys()) > 1 or not list(self.blocks[head].find_exprs("iternext"))
        ]

    def lower_inst(self, inst: Any) -> None:
        try:
            self._lower_with_trail(inst)
        except Exception as error:
            raise TypingError(str(error), loc=inst.loc) from error

    def _lower_with_trail(self, inst: Any) -> None:
        first, count = self.builder.block, len(self.function.blocks)
        start = len(first.instructions)
        self._count_loop(inst)
        self._check_list_index(inst)
        self._check_list_items(inst)
        if isinstance(inst, ir.SetAttr) and (attributes := _attributes_of(self.typeof(inst.target.name))):
            holder, value = self._not_none(inst.target, inst.attr), self._value(inst.value)
            attributes.setter(holder.type, inst.attr, value.type).emit(self.context, self.builder, holder, value)
        else:
            super().lower_inst(inst)
        variable = inst.value if isinstance(inst, ir.Del) else isinstance(inst, ir.Assign) and inst.target.name
        if variable in self._borrowed:
            _drop_counting(first, start)
            for block in self.function.blocks[count:]:
                _drop_counting(block, 0)
            self.builder.position_at_end(self.builder.block)
        if self._line_of and not isinstance(inst, ir.Return):
            for block in first, *self.function.blocks[count:]:
                if isinstance(block.terminator, llvm_ir.Ret):
                    builder = llvm_ir.IRBuilder(block)
                    builder.position_before(block.terminator)
                    call_state.add_to_trail(builder, self._line_of(inst.loc.line))

    def _count_loop(self, inst: Any) -> None:
        if not self._line_of:
            return
        is_start = isinstance(inst, ir.Assign) and getattr(inst.value, "op", "") == "getiter"
        if any(inst is block.terminator for block in self._counted):
            call_state.count_loop(self.context, self.builder, self._line_of(inst.loc.line))
        elif is_start and self.typeof(inst.value.value.name) == types.range_state64_type:
            numbers = self._value(inst.value.value)
            turns = primitives.numbas(len, numbers.type).emit(self.context, self.builder, numbers)
            call_state.count_range(self.context, self.builder, self._line_of(inst.loc.line), turns)

    def _check_list_index(self, inst: Any) -> None:
        """Numba checks only arrays' indexes."""
        is_read = isinstance(inst, ir.Assign) and getattr(inst.value, "op", "") in ("getitem", "static_getitem")
        if not (is_read or isinstance(inst, ir.SetItem | ir.StaticSetItem)):
            return
        access = inst.value if is_read else inst
        is_static = isinstance(inst, ir.StaticSetItem) or (is_read and access.op == "static_getitem")
        holder, index = access.value if is_read else inst.target, access.index_var if is_static else access.index
        kind = without_none(self.typeof(holder.name))
        if not (isinstance(kind, types.List) and index):
            return
        index_kind = without_none(self.typeof(index.name))
        holds_references = self.context.data_model_manager[kind.dtype].contains_nrt_meminfo()
        if isinstance(index_kind, types.SliceType) and holds_references and not is_read:
            raise TypingError("a slice of objects")  # Numba would lose count of them
        if isinstance(index_kind, types.Integer):
            context, builder = self.context, self.builder
            whole = context.cast(builder, self.loadvar(holder.name), self.typeof(holder.name), kind)
            length = context.get_function(len, types.intp(kind))(builder, [whole])
            place = context.cast(builder, self.loadvar(index.name), self.typeof(index.name), types.intp)
            is_outside = builder.icmp_unsigned(">=", builder.add(place, length), builder.add(length, length))
            with cgutils.if_unlikely(builder, is_outside):
                context.call_conv.return_user_exc(builder, IndexError, ("list index out of range",))

    def _check_list_items(self, inst: Any) -> None:
        """Numba would round what is put in a list of ints."""
        if isinstance(inst, ir.SetItem | ir.StaticSetItem):
            holder, value = inst.target, inst.value
        elif isinstance(inst, ir.Assign) and getattr(inst.value, "op", "") == "inplace_binop":
            holder, value = inst.value.lhs, inst.value.rhs
        else:
            return
        kind, given = (without_none(self.typeof(each.name)) for each in (holder, value))
        if isinstance(kind, types.List) and _drops_fraction(given, kind.dtype):
            raise TypingError("a float among ints")

    def _value(self, variable: Any) -> Value:
        kind = self.typeof(variable.name)
        return Value(plain(kind), self.context.cast(self.builder, self.loadvar(variable.name), kind, plain(kind)))

    def _not_none(self, variable: Any, attribute: str) -> Value:
        kind, code = self._value(variable)
        if not isinstance(kind, types.Optional):
            return Value(kind, code)
        optional = self.context.make_helper(self.builder, kind, code)
        with cgutils.if_unlikely(self.builder, self.builder.not_(cgutils.as_bool_bit(self.builder, optional.valid))):
            text = f"'NoneType' object has no attribute {attribute!r}"
            self.context.call_conv.return_user_exc(self.builder, AttributeError, (text,))
        return Value(kind.type, optional.data)

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        plan, values = None, []
        if expr.op == "getattr" and (plan := _getter(self.typeof(expr.value.name), expr.attr)):
            values = [self._not_none(expr.value, expr.attr)]
        elif expr.op == "static_getitem" and isinstance(self.typeof(expr.value.name), types.Optional):
            if plan := primitives.item_of_tuple(self.typeof(expr.value.name), expr.index):
                values = [self._value(expr.value)]
        elif expr.op == "binop" and expr.fn in _COMPARISONS:
            operands = [plain(self.typeof(each.name)) for each in (expr.lhs, expr.rhs)]
            plan = _operation(expr.fn, operands)
            if not plan and expr.fn in (operator.eq, operator.ne):
                plan = primitives.equality_of_numbers(expr.fn, *operands)
            if plan:
                values = [self._value(expr.lhs), self._value(expr.rhs)]
        elif expr.op == "call" and isinstance(called := self.typeof(expr.func.name), CalleeType | MethodType):
            values = [Value(kind, self.loadvar(expr.func.name)) for kind in called.receivers]
            values += map(self._value, expr.args)
            if expr.vararg:
                kinds, code = self._value(expr.vararg)
                values += map(Value, kinds, cgutils.unpack_tuple(self.builder, code))
            values += [self._value(variable) for _, variable in expr.kws]
            plan = called.callee.plan([value.type for value in values], [name for name, _ in expr.kws])
        if not plan:
            return super().lower_expr(resty, expr)
        return self.context.cast(self.builder, plan.emit(self.context, self.builder, *values), plan.result, resty)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "tankyard_lowering"
    lowering_class = _Lower


class _Interpreter(Interpreter):  # type: ignore[misc]
    def _remove_unused_temporaries(self) -> None:
        """Numba would also remove the value of a `:=`."""
        if not self.func_id.func.has_walrus:
            super()._remove_unused_temporaries()


@register_pass(mutates_CFG=True, analysis_only=False)
class _Translating(untyped_passes.TranslateByteCode):  # type: ignore[misc]
    _name = "tankyard_translating"

    def run_pass(self, state: Any) -> bool:
        state.func_ir = _Interpreter(state.func_id).interpret(state.bc)
        return True


_OUR_PASSES = {untyped_passes.TranslateByteCode: _Translating, typed_passes.NativeLowering: _Lowering}


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """For a `rewritten` function. Its `line_of`, if not None, gives the program's number for each of its lines."""

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_OUR_PASSES.get(each, each), name) for each, name in manager.passes if each not in _UNNEEDED_PASSES
        ]
        manager.finalize()
        return [manager]
