"""One confined robot's process, as the fork server has it."""

import fcntl
import os
import select
import selectors
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from tankyard.hosting.confinement.base import Ending
from tankyard.hosting.confinement.linux.quota import Quota
from tankyard.hosting.confinement.linux.restrictions import READ, READ_AND_REMOVE, WRITE, Restrictions
from tankyard.hosting.confinement.linux.shared_journal import SharedJournal
from tankyard.hosting.confinement.linux.supervisor import Supervisor
from tankyard.hosting.confinement.linux.system_calls import BELL_DESCRIPTOR
from tankyard.hosting.confinement.robots_process import serve
from tankyard.hosting.runtimes.compiled.code_cache import CONFINED_VARIABLE
from tankyard.hosting.saving.workspace import SCRATCH_BYTES, Workspace
from tankyard.protocol.mailbox import Layout
from tankyard.system import system

MAX_THREADS = 256
_FREE_SUPERVISION_SECONDS, _SUPERVISION_FACTOR = 10, 20  # past which it holds its rivals up more than it works itself
_SCRATCH_VARIABLES = "TMPDIR", "HOME", "NUMBA_CACHE_DIR"


class ConfinedProcess:
    def __init__(
        self,
        request: dict[str, Any],
        descriptors: list[int],
        restrictions: Restrictions,
        quota: Quota,
        selector: selectors.BaseSelector,
    ) -> None:
        self.quota, self._restrictions, self._selector = quota, restrictions, selector
        self._workspace = Workspace(Path(request["workspace"]))
        self._quotas = quota, Quota(str(self._workspace.scratch), SCRATCH_BYTES)
        self._largest_file = max(quota.limit, SCRATCH_BYTES) if restrictions.can_supervise else quota.limit
        self._supervisor: Supervisor | None = None
        self._breach: str | None = None
        self._is_paused = False
        self._first_sizes = None if restrictions.can_supervise else [each.measure() for each in self._quotas]
        self._workspace.journal = self._journal = SharedJournal(self._workspace.journal_folder)
        self._line, theirs = socket.socketpair()
        with theirs:
            self.pid = os.fork()
            if self.pid == 0:
                self._become_robot(request, [*descriptors, theirs.fileno()])
        self._threads_folder = Path(f"/proc/{self.pid}/task")
        for each in self._quotas:
            each.writers[self.pid] = self._workspace.journal
        selector.register(self._line, selectors.EVENT_READ, self._take_listener)

    def _become_robot(self, request: dict[str, Any], descriptors: list[int]) -> NoReturn:
        try:
            *tokens, line = _keep_only(descriptors, self._workspace.start_up_output)
            for ending in signal.SIGHUP, signal.SIGTERM:
                signal.signal(ending, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            layout = Layout(*request["layout"])
            channel = system.open_channel(layout.size, tokens)
            scratch = str(self._workspace.scratch)
            os.environ |= dict.fromkeys(_SCRATCH_VARIABLES, scratch)
            os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # or scikit-learn warns that it cannot start processes
            os.environ[CONFINED_VARIABLE] = "1"
            is_shut = not request["is_warm"] and self._first_sizes and self._first_sizes[0] > self.quota.limit
            rights = dict.fromkeys(request["readable"], READ)
            rights |= {self.quota.folder: READ_AND_REMOVE if is_shut else WRITE, scratch: WRITE}
            memory_limit = request["memory_limit"] + layout.size
            self._restrictions.apply(rights, memory_limit, self._largest_file, socket.socket(fileno=line))
            serve(channel, layout, lambda: os._exit(1))
        except BaseException as error:
            os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
        finally:
            os._exit(1)

    def _take_listener(self) -> None:
        self._selector.unregister(self._line)
        with self._line:
            listeners = socket.recv_fds(self._line, 1, 1)[1]
        for listener in listeners:
            names, journal = self._restrictions.filters.supervised_names, self._workspace.journal
            self._supervisor = Supervisor(self.pid, listener, names, self._quotas, journal, self._largest_file)
            self._pending = select.poll()
            self._pending.register(listener, select.POLLIN)
            self._selector.register(listener, selectors.EVENT_READ, self._answer)

    def _answer(self) -> None:
        assert self._supervisor
        for listener, events in self._pending.poll(0):  # the selector reports its end too as something to read
            if events & select.POLLIN:
                self._supervisor.answer()
            elif events & select.POLLHUP:
                self._selector.unregister(listener)

    def watch(self, is_paused: bool) -> None:
        if is_paused != self._is_paused:
            self._is_paused = is_paused
            os.kill(self.pid, signal.SIGSTOP if is_paused else signal.SIGCONT)
        with suppress(OSError):
            self._breach = self._breach or self._find_breach()
        if self._breach or (self._supervisor and self._supervisor.full_disk):
            os.kill(self.pid, signal.SIGKILL)

    def _find_breach(self) -> str | None:
        threads = self._threads_folder.stat().st_nlink - 2
        if threads > MAX_THREADS:
            return f"it started more than {MAX_THREADS} threads"
        supervisor, unchecked = self._supervisor, float("inf")
        if supervisor:
            excess = supervisor.seconds - _FREE_SUPERVISION_SECONDS
            if excess > 0 and excess > _SUPERVISION_FACTOR * system.watch(self.pid).cpu_seconds():
                return "it kept the sandbox busy with files. Keep fewer, and write them less often"
            # Only a second thread can change what a call means after we have let it go on.
            unchecked = supervisor.bytes_written - self.quota.limit if threads > 1 else 0
        elif not self._first_sizes:
            return None  # it is still starting
        if unchecked > 0:
            sizes = [each.measure() for each in self._quotas]
            self._first_sizes = self._first_sizes or sizes
            for quota, first, size in zip(self._quotas, self._first_sizes, sizes, strict=True):
                if size > max(first, quota.limit) + (quota.limit if supervisor else 0):
                    return f"it got past the quota of {quota.limit / 2**20:g} MB. Save less, or raise --data-quota"
        return None

    def stop(self, has_ended: bool) -> Ending:
        os.kill(self.pid, signal.SIGKILL)  # it is ours until we have waited for it, so the id cannot have been reused
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        del self.quota.writers[self.pid]
        supervisor = self._supervisor
        with suppress(KeyError, ValueError):
            self._selector.unregister(supervisor.listener if supervisor else self._line)
        self._line.close()
        put_back, output = self._workspace.close(has_ended)
        self._journal.release()
        if not supervisor:
            return Ending(status, self._breach, start_up_output=output)
        os.close(supervisor.listener)
        return Ending(
            status, self._breach, -status in supervisor.signals_sent, put_back, output, None, supervisor.full_disk
        )


def _keep_only(descriptors: list[int], output: Path) -> list[int]:
    """Close all that the server has open, but for these. The first goes to the bell's place, and the rest follow."""
    last = max(map(int, os.listdir("/proc/self/fd")))  # noqa: PTH208
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, last + 1) for descriptor in descriptors]
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), 1), 2)
    kept = [os.dup2(descriptor, place) for place, descriptor in enumerate(moved, BELL_DESCRIPTOR)]
    os.closerange(kept[-1] + 1, max(moved) + 3)
    return kept
