"""Telling the engine when Numba is being imported or is compiling, which is left off a robot's clock."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from tankyard.protocol.mailbox import Mailbox


class NumbaWatcher:
    """It waits in `sys.meta_path`, so that a robot that does without Numba pays nothing."""

    def __init__(self, box: Mailbox) -> None:
        self._box = box
        self._depth, self._counts = 0, False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "numba" else None
        if spec and spec.loader:
            run_module = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                self.on_start()
                try:
                    run_module(module)
                    self._listen()
                finally:
                    self.on_end()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec

    def _listen(self) -> None:
        events: Any = sys.modules["numba.core.event"]
        listener = type("Listener", (events.Listener,), {"on_start": self.on_start, "on_end": self.on_end})
        events.register("numba:compiler_lock", listener())

    def on_start(self, *_: object) -> None:
        if self._depth == 0:
            self._counts = self._box.compilations % 2 == 0  # a `CompiledRobot` stops the clock itself
            self._box.compilations += self._counts
        self._depth += 1

    def on_end(self, *_: object) -> None:
        self._depth -= 1
        self._box.compilations += self._depth == 0 and self._counts
