"""Which variables need not count their references, as something else holds the value for as long as they do.

Numba counts at every step of `self.gun.log[row]`, which costs more than the steps, and hinders LLVM in loops.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numba import types
from numba.core import ir

from tankyard.compiling.objects.compiler.kinds import CalleeType, MethodType, Plan, TextType, without_none

_WITHOUT_OBJECTS = types.Number, types.Boolean, types.NoneType, types.Array, types.Record, TextType


class Borrowing:
    """`getter` gives the plan for an attribute of a type, if it is one of ours."""

    def __init__(
        self, blocks: Sequence[Any], kinds: Mapping[str, Any], getter: Callable[[Any, str], Plan | None]
    ) -> None:
        self._kinds, self._getter = kinds, getter
        self._assignments = Counter(each.target.name for block in blocks for each in block.find_insts(ir.Assign))
        self.keepers: dict[str, str | None] = {}
        """For each such variable, the one whose reference keeps its value alive. None stands for the caller."""
        self._lasting: set[str] = set()  # those that are safe for the whole call
        for block in blocks:
            for place, each in enumerate(block.body):
                if isinstance(each, ir.Assign) and self._assignments[each.target.name] == 1:
                    self._consider(each.target.name, each.value, block.body[place + 1 :])

    def _consider(self, name: str, value: Any, later: Sequence[Any]) -> None:
        source, is_field = value.name if isinstance(value, ir.Var) else None, False
        if (plan := self._plan_of(value)) and plan.is_plain_read:
            source, is_field = value.value.name, not isinstance(plan.result, MethodType)
        if isinstance(value, ir.Arg) or (source in self._lasting and not is_field):
            self._lasting.add(name)
            self.keepers[name] = None
        elif source and self._ends_safely(name, keeper := self.keepers.get(source, source), later):
            self.keepers[name] = keeper

    def _plan_of(self, value: Any) -> Plan | None:
        is_attribute = isinstance(value, ir.Expr) and value.op == "getattr"
        return self._getter(self._kinds[value.value.name], value.attr) if is_attribute else None

    def _ends_safely(self, name: str, keeper: str | None, later: Sequence[Any]) -> bool:
        """Within its block, before its keeper does, and before any field can be assigned."""
        for each in later:
            if isinstance(each, ir.Del) and each.value in (name, keeper):
                return bool(each.value == name)
            if isinstance(each, ir.SetAttr):
                return False
            if isinstance(each, ir.Assign) and (each.target.name == keeper or self._may_assign_fields(each.value)):
                return False
        return False

    def _may_assign_fields(self, value: Any) -> bool:
        """Only the author's code can, and only if it is given a way to an object."""
        if plan := self._plan_of(value):
            return not plan.is_plain_read
        if not (isinstance(value, ir.Expr) and value.op == "call"):
            return False
        called = self._kinds[value.func.name]
        given = [self._kinds[each.name] for each in value.list_vars() if each.name != value.func.name]
        if isinstance(called, CalleeType | MethodType):
            return any(map(_may_lead_to_object, [*called.receivers, *given]))
        return any(isinstance(each, types.Callable | types.BaseTuple) for each in given)  # as a key to sort by


def _may_lead_to_object(kind: Any) -> bool:
    kind = without_none(kind)
    if isinstance(kind, types.BaseTuple):
        return any(map(_may_lead_to_object, kind))
    return not isinstance(kind, _WITHOUT_OBJECTS)
