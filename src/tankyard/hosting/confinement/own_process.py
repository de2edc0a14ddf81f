"""A robot in a process of its own, with all the user's rights: the engine's side."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import tankyard
from tankyard.errors import HostingError
from tankyard.hosting.confinement.base import Ending, ProcessConfinement
from tankyard.hosting.saving.workspace import open_for_writing
from tankyard.protocol.mailbox import Layout
from tankyard.system import system
from tankyard.system.base import ProcessWatch

ROBOT_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",  # a pool of threads would spin on the robot's clock
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # each arena reserves 64 MB of the memory limit
}
_PATIENCE_SECONDS = 5.0


def python_command(module: str) -> list[str]:
    """Runs a module's `main` on this very copy of tankyard, without the working folder on the import path."""
    find_this_copy = "sys.path.insert(0, sys.argv.pop()); import tankyard; sys.path.append(sys.path.pop(0))"
    start = f"import sys; {find_this_copy}; from {module} import main; main()"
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


class OwnProcess(ProcessConfinement):
    _process: "subprocess.Popen[bytes] | None" = None

    def _start(self, layout: Layout) -> ProcessWatch:
        tokens = self._hand_over.tokens
        start = json.dumps([layout, tokens, os.getpid(), str(self._workspace.folder), self._setup.data_dir])
        try:
            with self._workspace.start_up_output.open("wb") as output:
                self._process = system.start_process(
                    python_command("tankyard.hosting.confinement.unconfined"),
                    tokens,
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    env=os.environ | ROBOT_ENVIRONMENT | {"TANKYARD_START": start},
                )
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
            with process:
                try:
                    if not has_ended and self._workspace.journal.entries():
                        unfinished = open_for_writing(self.watch.pid, pausing_it=True)
                finally:
                    process.kill() if self._hand_over.flags.pid == process.pid else kill(process)
        put_back, output = self._workspace.close(False, unfinished)
        return Ending(process.returncode if process else 0, put_back=put_back, start_up_output=output)
