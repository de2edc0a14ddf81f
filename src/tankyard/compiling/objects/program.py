"""Compiled code as it is cached, loaded and called. None of this needs Numba."""

import ctypes
import functools
import io
import pickle
import sys
import zlib
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from ctypes import Structure
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, NamedTuple

from tankyard.compiling import native
from tankyard.compiling.objects import numba_runtime
from tankyard.compiling.objects.heap import Heap, Layout
from tankyard.compiling.objects.reach import Reach
from tankyard.compiling.objects.shapes import NONE, WORD, Group, Reference, Shape, word_at
from tankyard.layout import record

FAILED = -1
"""What an entry returns if its function has raised."""
TRAIL_LENGTH = 10
LOOPS_BETWEEN_POLLS = 2**20


@record
class CallState(Structure):
    """All that compiled code has besides its objects. A trail of lines follows it in memory."""

    root: int  # the address of the object that every entry is called with
    argument: int  # of the second, for an entry that takes one
    result: int  # of the last entry
    muted: int  # a bit for each kind of call to Python that is to be left out
    is_crowded: bool  # the heap is
    call_python: int  # bool (site): whether it raised. A long loop calls it with the complement of its line
    arguments: int  # the address of that call's
    failure: int  # the address of Numba's description of what was raised
    trail_length: int


class Line(NamedTuple):
    file: int  # its place among the reach's sources
    number: int
    function: str


class PythonCall(NamedTuple):
    """A place where compiled code has Python do something."""

    function: Callable[..., Any]
    arguments: Group
    keywords: Sequence[str]
    """The names of the last arguments."""
    result: Shape
    is_method: bool


@dataclass(frozen=True)
class Template:
    """An f-string or the like, with a name for each of its values."""

    source: str

    def __call__(self, *values: object) -> object:
        return _lambda(self.source)(*values)


@functools.cache
def _lambda(source: str) -> Any:
    return eval(compile(source, __file__, "eval"), {})


@dataclass(frozen=True)
class MethodCall:
    name: str

    def __call__(self, receiver: object, *arguments: object, **keywords: object) -> object:
        return getattr(receiver, self.name)(*arguments, **keywords)


@dataclass(frozen=True)
class PropertyRead:
    """Its getter could not be pickled."""

    name: str

    def __call__(self, receiver: object) -> object:
        return getattr(receiver, self.name)


def raise_error(kind: type[BaseException], *arguments: object) -> None:
    raise kind(*arguments)


@dataclass
class Program:
    code: bytes
    """An object file. Each entry is `int64 name(CallState *)`."""
    layouts: Mapping[type, Layout]
    texts: Mapping[int, str]
    lines: Sequence[Line]
    calls: Sequence[PythonCall]

    def to_bytes(self, reach: Reach) -> bytes:
        """The author's classes are stored as their places in the reach, since each battle imports them anew."""
        own = {cls: layout for cls, layout in self.layouts.items() if cls in reach.classes}
        rest = replace(self, layouts={cls: layout for cls, layout in self.layouts.items() if cls not in own})
        return zlib.compress(pickle.dumps([_pickled(each, reach) for each in (rest, own)]))

    @staticmethod
    def from_bytes(stored: bytes, reach: Reach) -> "Program":
        rest, own = _parts(stored)
        program: Program = rest if isinstance(rest, Program) else _unpickled(rest, reach)
        return replace(program, layouts={**program.layouts, **_unpickled(own, reach)})


def _pickled(value: object, reach: Reach) -> bytes:
    numbers, file = {id(cls): number for number, cls in enumerate(reach.classes)}, io.BytesIO()
    type("Pickler", (pickle.Pickler,), {"persistent_id": lambda _, part: numbers.get(id(part))})(file).dump(value)
    return file.getvalue()


class _Unpickler(pickle.Unpickler):
    classes: Sequence[type]

    def persistent_load(self, number: int) -> type:
        return self.classes[number]


def _unpickled(pickled: bytes, reach: Reach) -> Any:
    unpickler = _Unpickler(io.BytesIO(pickled))
    unpickler.classes = reach.classes
    return unpickler.load()


@functools.lru_cache(maxsize=16)
def _parts(stored: bytes) -> tuple[Program | bytes, bytes]:
    """The larger part is read once for all battles, if it names no class of the author's."""
    rest, own = pickle.loads(zlib.decompress(stored))
    with suppress(pickle.UnpicklingError):
        return pickle.loads(rest), own
    return rest, own


@functools.cache
def _linked(code: bytes, thread: int) -> Any:
    """The code notes whose call it is in, so threads cannot share it."""
    return native.link(code, numba_runtime.address_of)


_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class Instance:
    """One use of a program, with its own objects. The machine code is shared."""

    def __init__(
        self,
        program: Program,
        files: Sequence[str],
        thread: int,
        console: io.TextIOBase,
        note_place: Callable[[str, int], object],
    ) -> None:
        """`note_place` is now and then given the file and line of a loop that goes on for long."""
        self.program, self._files, self._console, self._note_place = program, files, console, note_place
        self._linker = _linked(program.code, thread)
        self.lasting = Heap(program.layouts, program.texts)
        self.heap = Heap(program.layouts, {}, self.lasting)
        self.address = self.lasting.allocate(ctypes.sizeof(CallState) + TRAIL_LENGTH * WORD)
        self.state = CallState.from_address(self.address)
        self._raised: BaseException | None = None
        answers = self._answers()
        next(answers)
        self._callback = _FUNCTION(answers.send)
        self.state.call_python = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def address_of(self, entry: str) -> int:
        return int(self._linker.get_function_address(entry))

    def entry(self, name: str) -> Callable[[], int]:
        return functools.partial(_FUNCTION(self.address_of(name)), self.address)

    def close(self) -> None:
        self.heap.clear()
        self.lasting.clear()
        vars(self).clear()

    def _answers(self) -> Generator[bool, int, None]:
        """Whether each call raised. Unlike a function, this is inside its `try` as Python sees a pending Ctrl-C."""
        has_raised = False
        while True:
            try:
                site = yield has_raised
                if site < 0:
                    file, number, _ = self.program.lines[~site]
                    self._note_place(self._files[file], number)
                else:
                    self._call_python(self.program.calls[site], self.state.arguments)
                has_raised = False
            except GeneratorExit:
                return
            except BaseException as error:
                self._raised, has_raised = error, True

    def _call_python(self, call: PythonCall, address: int) -> None:
        """The result is written after the arguments."""
        function, group, keywords, result, is_method = call
        values = [
            self._receiver(shape, address) if is_method and not offset else self.heap.peek(shape, address + offset)
            for shape, offset in zip(group.items, group.offsets, strict=True)
        ]
        count = len(values) - len(keywords)
        named = dict(zip(keywords, values[count:], strict=True))
        value = function(*values[:count], **named | {"file": self._console} if function is print else named)
        if result != NONE:
            result.write(self.heap, address + result_offset(group), value)
            self.state.is_crowded = self.heap.is_crowded

    def _receiver(self, shape: Shape, address: int) -> Any:
        original = self.heap.original(word_at(address + WORD).value) if isinstance(shape, Reference) else None
        return self.heap.peek(shape, address) if original is None else original

    def take_error(self) -> BaseException:
        """What the last call raised, with a traceback through the author's lines."""
        error, self._raised = self._raised or _numbas_error(self.state.failure), None
        trail_at, traceback = self.address + ctypes.sizeof(CallState), error.__traceback__
        for place in range(self.state.trail_length):
            file, number, function = self.program.lines[word_at(trail_at + place * WORD).value]
            code = _OWN_FRAME.replace(co_filename=self._files[file], co_firstlineno=number, co_name=function)
            frame = eval(code, {"frame": sys._getframe})
            traceback = TracebackType(traceback, frame, frame.f_lasti, number)
        self.state.trail_length = 0
        return error.with_traceback(traceback)


_OWN_FRAME = compile("frame()", "", "eval")


def result_offset(arguments: Group) -> int:
    return (arguments.size // WORD + 1) * WORD


def _numbas_error(address: int) -> BaseException:
    """Numba describes it with a pickle's address and size. Values that were only known as it ran are not in that."""
    pickled = ctypes.string_at(word_at(address).value, ctypes.c_int32.from_address(address + WORD).value)
    kind, arguments, _ = pickle.loads(pickled)
    texts = [each for each in arguments or () if isinstance(each, str)]
    if texts and texts[0].endswith(", got None"):
        return TypeError("a value is None, where a number, an array or an object is needed")
    return kind(*texts[:1])  # type: ignore[no-any-return]
