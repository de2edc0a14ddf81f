"""A plain robot's readings and orders, and the start of its turn, as machine code that is made from their source.

It is for a process of the robot's own, on Linux. Anywhere else the same functions run as Python, only slower.
"""

import functools
import inspect
import re
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from weakref import WeakSet

from tankyard import cache
from tankyard.compiling import elf, symbols
from tankyard.compiling.calls.members import MachineMembers, Members
from tankyard.engine.events import Event
from tankyard.protocol.batch_compiled import serve_seats
from tankyard.protocol.mailbox import Mailbox
from tankyard.protocol.setup import Program
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.basic import Robot
from tankyard.robot.events import ScannedRobotEvent
from tankyard.robot.runtime import event_loop
from tankyard.robot.runtime.event_loop import EventLoop

OPTION = "machine_code"
"""Of a `Program`: the cache's file for each name."""
_CALLS = "calls"
_SIGNS_OF_REFLECTION = re.compile(
    rb"""\b(inspect|mock|setattr|WeakMethod|fget|__func__|__code__|__bases__|__getattribute__|_mailbox)\b
    |(?<!@)\bproperty[()] | \bvars\((?!self\)) | (?<!self)\.(__dict__|set_\w+\ *=(?!=))""",
    re.VERBOSE,
)
"""Code that looks into its classes, or changes them, could tell machine code from Python."""


def _is_reading_or_order(name: str) -> bool:
    member = inspect.getattr_static(AdvancedRobot, name)
    return isinstance(member, property) or (
        isinstance(member, FunctionType) and name.startswith(("set_", "_Robot__set_"))
    )


_GROUPS = (
    Members(AdvancedRobot, list(filter(_is_reading_or_order, dir(AdvancedRobot))), {"_mailbox": Mailbox}),
    Members(EventLoop, event_loop.QUICK_METHODS, {"box": Mailbox, "_events": Event}),
)


@functools.cache
def cached_files() -> dict[str, str]:
    """In the engine. It is empty where a robot could not use them. The kernel is there once a batch has compiled it."""
    if sys.platform != "linux" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return {}
    from tankyard.compiling import native

    names = {_CALLS: native.cache_name_of(_translate, sys.version), "serve_seats": native.cache_name_of(serve_seats)}
    if cache.read(names[_CALLS]) is None:
        cache.write(names[_CALLS], _translate())
    return {name: str(file) for name, each in names.items() if (file := cache.file(each))}


def _translate() -> bytes:
    from tankyard.compiling.calls import translation, values

    return translation.object_code(_GROUPS, {event_loop.unpack_scan: values.unpacked(event_loop.SCAN_FIELDS)})


_members: MachineMembers | None = None
_is_wanted = False
_kernels: dict[str, int] = {}
_changed: WeakSet[type] = WeakSet()


def load(files: Mapping[str, str]) -> None:
    """Those that it lacks. This changes no class, so a process from which robots are forked does it for them all."""
    global _members
    for name, file in files.items():
        is_loaded = _members if name == _CALLS else name in _kernels
        if not is_loaded and (code := cache.read_file(Path(file))):
            with suppress(OSError):
                if name == _CALLS:
                    _members = MachineMembers(code, _GROUPS, [ScannedRobotEvent])
                else:
                    _kernels[name] = elf.load(code, symbols.address_of)[name]


def take_up(program: Program) -> None:
    """Where the robot runs, before any of its code does."""
    global _is_wanted
    load(program.options.get(OPTION, {}))
    if _members:
        _members.put_in(EventLoop)
        with suppress(OSError):
            files = Path(program.folder).rglob("*.py") if program.folder else [Path(program.file)]
            _is_wanted = not any(_SIGNS_OF_REFLECTION.search(file.read_bytes()) for file in files)


def speed_up(robot: Robot) -> None:
    """Only a class of the author's is changed, which is this battle's alone. Ours stay as they are written."""
    if _members and _is_wanted and not (cls := type(robot)).__module__.startswith("tankyard."):
        if cls not in _changed:
            _members.put_in(cls)
            _changed.add(cls)
        _members.tie(robot, robot._mailbox)


def bind_kernel(name: str, address: int) -> Callable[[], int] | None:
    return _members.bind(_kernels[name], address) if _members and name in _kernels else None
