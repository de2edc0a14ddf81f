"""Writing a function's LLVM code path by path: it is run again for each, and what it did before is replayed."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

WORD, INT32, BIT, DOUBLE = ir.IntType(64), ir.IntType(32), ir.IntType(1), ir.DoubleType()


class CannotTranslateError(Exception):
    """This path is left to Python."""


class Paths:
    """Pointers are words here. A symbol is a function of Python's C API, or an object that the loader knows."""

    def __init__(self, function: Any, in_python: Any) -> None:
        self._function, self._in_python = function, in_python
        self.builder = ir.IRBuilder()
        self._waiting: list[tuple[Any, list[Any]]] = []
        self._done: list[Any] = []
        self._place = 0
        self._has_written = False

    def explore(self, first: Any, run: Callable[[], Any]) -> bool:
        """`run` gives the result as a word. Return whether any path does without Python."""
        self._waiting, has_any = [(first, [])], False
        while self._waiting:
            block, self._done = self._waiting.pop()
            self.builder.position_at_end(block)
            self._place, self._has_written = 0, False
            try:
                self.builder.ret(run())
                has_any = True
            except (CannotTranslateError, TypeError):
                self._check_unwritten()
                self.builder.branch(self._in_python)
        return has_any

    def once(self, write: Callable[[], Any]) -> Any:
        """What `write` gave when this path first came here."""
        if self._place == len(self._done):
            self._done.append(write())
        self._place += 1
        return self._done[self._place - 1]

    def do(self, instruction: str, *operands: Any) -> Any:
        return self.once(lambda: getattr(self.builder, instruction)(*operands))

    def compare(self, sign: str, first: Any, second: Any) -> Any:
        """As Python does, where NaN is only ever unequal."""
        on_floats = "fcmp_unordered" if sign == "!=" else "fcmp_ordered"
        second = first.type(second) if isinstance(second, int) else second
        return self.do(on_floats if first.type == DOUBLE else "icmp_signed", sign, first, second)

    def choose(self, condition: Any) -> bool:
        """True now, and False when its other path is run."""

        def branch() -> bool:
            then, otherwise = self._function.append_basic_block(), self._function.append_basic_block()
            self.builder.cbranch(condition, then, otherwise)
            self._waiting.append((otherwise, [*self._done, False]))
            self.builder.position_at_end(then)
            return True

        return bool(self.once(branch))

    def require(self, condition: Any) -> None:
        """Or else Python starts the call again."""

        def branch() -> None:
            self.builder.cbranch(condition, then := self._function.append_basic_block(), self._in_python)
            self.builder.basic_block.terminator.set_weights([1000, 1])
            self.builder.position_at_end(then)

        self._check_unwritten()
        self.once(branch)

    def _check_unwritten(self) -> None:
        assert not self._has_written, f"{self._function.name} may fall back on Python after it has changed something"

    def load(self, kind: Any, address: Any, offset: int = 0) -> Any:
        return self.once(lambda: self.builder.load(self._pointer(kind, address, offset)))

    def store(self, value: Any, address: Any, offset: int) -> None:
        self._has_written = True
        self.once(lambda: self.builder.store(value, self._pointer(value.type, address, offset)))

    def _pointer(self, kind: Any, address: Any, offset: int) -> Any:
        return self.builder.inttoptr(self.builder.add(address, WORD(offset)), kind.as_pointer())

    def symbol(self, name: str) -> Any:
        module = self._function.module
        variable = module.globals.get(name) or ir.GlobalVariable(module, ir.IntType(8), name)
        variable.storage_class = "dso_local"  # or its address would be read from a table
        return variable.ptrtoint(WORD)

    def call(self, callee: Any, result: Any, *arguments: Any) -> Any:
        """A symbol's name, or an address."""
        return self.once(lambda: call(self.builder, callee, result, arguments))


def call(builder: Any, callee: Any, result: Any, arguments: Sequence[Any]) -> Any:
    shape = ir.FunctionType(result, [each.type for each in arguments])
    if isinstance(callee, str):
        function = builder.module.globals.get(callee) or ir.Function(builder.module, shape, callee)
        function.attributes.add("nounwind")
        return builder.call(function, arguments)
    return builder.call(builder.inttoptr(callee, shape.as_pointer()), arguments)
