"""A robot in a process of its own, with all the user's rights: the engine's side."""

import atexit
import functools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tankyard
from tankyard.errors import HostingError
from tankyard.hosting.confinement.base import Ending, ProcessConfinement
from tankyard.hosting.confinement.robots_process import PRELOAD_VARIABLE
from tankyard.hosting.confinement.template import Forked, Template
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.hosting.saving.workspace import open_for_writing
from tankyard.protocol.mailbox import Layout
from tankyard.system import system
from tankyard.system.base import ProcessWatch, Token

ROBOT_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",  # a pool of threads would spin on the robot's clock
    "OMP_NUM_THREADS": "1",
    "GLIBC_TUNABLES": "glibc.pthread.rseq=0",  # or Linux has more to do at each hand-over
    "MALLOC_ARENA_MAX": "2",  # each arena reserves 64 MB of the memory limit
}
_PATIENCE_SECONDS = 5.0


def python_command(module: str) -> list[str]:
    """Runs a module's `main` on this very copy of tankyard, without the working folder on the import path."""
    find_this_copy = "sys.path.insert(0, sys.argv.pop()); import tankyard; sys.path.append(sys.path.pop(0))"
    load = f"gc.disable(); {find_this_copy}; from {module} import main; gc.freeze(); gc.enable()"  # all of it lasts
    start = f"import gc, sys; {load}; main()"
    return [sys.executable, "-P", "-c", start, str(Path(tankyard.__file__).parents[1])]


def kill(process: "subprocess.Popen[bytes]") -> None:
    """And wait until it has gone. If it is a launcher, as python.exe often is, so has the interpreter behind it."""
    import psutil

    behind = []
    with suppress(psutil.Error):
        behind = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    for each in behind:
        with suppress(psutil.Error):
            each.kill()
    if behind:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)  # only the launcher can collect them
    process.kill()
    process.wait()
    psutil.wait_procs(behind, _PATIENCE_SECONDS)


def _start_python(
    tokens: Sequence[Token] = (), start: str = "", preload: str = "", **streams: Any
) -> "subprocess.Popen[bytes]":
    environment = os.environ | ROBOT_ENVIRONMENT | {"TANKYARD_START": start}
    environment |= {PRELOAD_VARIABLE: preload} if preload else {}
    command = python_command("tankyard.hosting.confinement.unconfined")
    return system.start_process(command, tokens, env=environment, **streams)


_templates: dict[tuple[object, ...], Template] = {}
_templates_lock = threading.Lock()


def _template(preload: str = "") -> Template:
    """A robot has the user's environment and working folder as they are now, so a change of either needs a new one."""
    with _templates_lock:
        if (key := (preload, os.getcwd(), *os.environ.items())) not in _templates:  # noqa: PTH109
            if any(other[1:] != key[1:] for other in _templates):
                _close_templates()
            _templates[key] = Template(functools.partial(_start_python, preload=preload))
        return _templates[key]


def _close_templates(close: Callable[[Template], None] = Template.close) -> None:
    while _templates:
        close(_templates.popitem()[1])


if system.can_fork:
    os.register_at_fork(after_in_child=lambda: _close_templates(Template.disown))
    atexit.register(_close_templates)


class OwnProcess(ProcessConfinement):
    _process: "subprocess.Popen[bytes] | Forked | None" = None

    @classmethod
    def warm_up(cls) -> None:
        if system.can_fork:
            with suppress(OSError):
                _template()

    def _start(self, layout: Layout) -> ProcessWatch:
        tokens = self._hand_over.tokens
        machine_code = self._launch.program.options.get(machine_calls.OPTION, {})
        start = [layout, os.getpid(), str(self._workspace.folder), self._setup.data_dir, machine_code]
        try:
            with self._workspace.start_up_output.open("wb") as output:
                if system.can_fork:
                    with suppress(OSError):
                        self._process = _template(self._launch.preload).fork(start, tokens, output)
                if not self._process:  # if a template could not start, this shows why
                    _close_templates()
                    streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
                    self._process = _start_python(tokens, json.dumps([start, tokens]), "", **streams)
        except OSError as error:
            raise HostingError(f"A robot's process could not be started: {error}.") from None
        return system.watch(self._process.pid, self._launch.unclocked_threads)

    @property
    def watch(self) -> ProcessWatch:
        if (pid := self._hand_over.flags.pid) not in (0, self._watch.pid):  # we started a launcher
            self._watch = system.watch(pid, self._launch.unclocked_threads)
        return self._watch

    def _stop(self, has_ended: bool) -> Ending:
        unfinished = {}
        if process := self._process:
            try:
                if not has_ended and self._workspace.journal.entries():
                    unfinished = open_for_writing(self.watch.pid, pausing_it=True)
            finally:
                if isinstance(process, Forked):
                    process.kill()
                else:
                    with process:
                        process.kill() if self._hand_over.flags.pid == process.pid else kill(process)
        put_back, output = self._workspace.close(False, unfinished)
        return Ending(process.returncode if process else 0, put_back=put_back, start_up_output=output)
