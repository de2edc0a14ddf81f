"""A Java robot's process, from the engine's side. Its clock leaves out the work that the JVM does for itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tankyard.hosting.confinement.linux.sandbox import SandboxHost
from tankyard.hosting.confinement.own_process import ProcessHost, RemoteHost
from tankyard.hosting.runtimes.java.installation import Runtime
from tankyard.protocol.mailbox import Layout

_COMPILERS = (b"C1 CompilerThre\n", b"C2 CompilerThre\n")  # Linux keeps 15 letters of a thread's name
_BESIDES_THE_HEAP = 2**30  # address space for the JVM's code, classes and threads, and for Python


class _JvmClock(RemoteHost):
    warm_up_seconds = 2.0
    _compilers: Sequence[Path] = ()

    def cpu_seconds(self) -> float:
        compiling = 0
        with suppress(OSError, ValueError):
            if len(self._compilers) < len(_COMPILERS):
                # The oldest of each name is the JVM's own: a robot's threads come later, whatever it calls them.
                by_name = {(thread / "comm").read_bytes(): thread for thread in reversed(super().own_threads())}
                self._compilers = [by_name[name] for name in _COMPILERS if name in by_name]
            compiling = sum(int((thread / "schedstat").read_bytes().partition(b" ")[0]) for thread in self._compilers)
        return super().cpu_seconds() - compiling / 1e9

    def own_threads(self) -> list[Path]:
        return [thread for thread in super().own_threads() if thread not in self._compilers]


class _ConfinedJvm(_JvmClock, SandboxHost):
    pass


class _UnconfinedJvm(_JvmClock, ProcessHost):
    pass


def start_jvm(
    layout: Layout, setup: dict[str, Any], runtime: Runtime, memory_limit: int, *, confined: bool
) -> RemoteHost:
    """`setup["file"]` is the robot's jar."""
    heap = memory_limit // 2
    setup = setup | {"java": {"jvm": str(runtime.jvm), "class_path": list(map(str, runtime.class_path)), "heap": heap}}
    if not confined:
        return _UnconfinedJvm(layout, setup)
    readable = [Path(setup["file"]), *runtime.readable]
    return _ConfinedJvm(layout, setup, readable, max(memory_limit, heap + _BESIDES_THE_HEAP))
