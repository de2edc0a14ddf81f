"""Locking a Linux process in: Landlock for files, seccomp for system calls, and resource limits.

Each alone leaves holes: Landlock leaves sockets, fork, signals and chmod, and seccomp leaves files.
"""

import os
import resource
import signal
import site
import socket
import stat
import struct
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import tankyard
from tankyard.errors import ConfinementError
from tankyard.hosting.confinement.linux.system_calls import Filters
from tankyard.system import libc

MAX_OPEN_FILES = 128

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = (1 << bit for bit in (7, 8, 13, 14))
READ = _READ_FILE | _READ_DIR
READ_AND_REMOVE = READ | _REMOVE_DIR | _REMOVE_FILE
WRITE = READ_AND_REMOVE | _WRITE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_FILE_RIGHTS = _READ_FILE | _WRITE_FILE | _TRUNCATE

_SYSTEM_PATHS = """
/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /nix/store /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime
/dev/urandom /dev/random /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
/proc/self/maps /proc/self/stat /proc/self/statm /proc/self/status
"""


class Restrictions:
    """Prepared once, and applied in each robot's process."""

    def __init__(self) -> None:
        try:
            version = libc.call("syscall", _CREATE_RULESET, None, 0, 1)
        except OSError:
            raise ConfinementError("its kernel lacks Landlock (Linux 5.13 and later) or has it turned off") from None
        self._known_rights = (1 << min(12 + version, 15)) - 1
        self.filters = Filters()
        self.can_supervise = self._try_supervising()
        libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")] + site.getsitepackages()
        libraries += [
            site.getusersitepackages(),
            str(Path(sys.base_prefix, "lib")),
            str(Path(tankyard.__file__).parent),
        ]
        self._libraries = _SYSTEM_PATHS.split() + libraries

    def _try_supervising(self) -> bool:
        """A process can have one supervisor only, which a container may be. Yama can forbid reading its memory."""
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                libc.call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
                libc.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
                self.filters.supervise()
                theirs.send(b".")
                signal.pause()
            finally:
                os._exit(1)
        theirs.close()
        try:
            with ours:
                is_heard = bool(ours.recv(1))
            Path(f"/proc/{pid}/mem").open("rb").close()
        except OSError:
            return False
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        return is_heard

    def apply(self, rights: dict[str, int], memory_limit: int, file_limit: int, supervisor: socket.socket) -> None:
        """Confine this process for good. `rights` has `READ` or `WRITE` for each path of its own."""
        if len(os.listdir("/proc/self/task")) != 1:  # noqa: PTH208
            raise ConfinementError("a thread was started before confinement, and would have escaped it")
        libc.call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        libc.call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        self._restrict_files([*((path, READ) for path in self._libraries), (os.devnull, WRITE), *rights.items()])
        limits = {
            resource.RLIMIT_AS: memory_limit,
            resource.RLIMIT_FSIZE: file_limit,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        with supervisor:
            if self.can_supervise:
                listener = self.filters.supervise()
                socket.send_fds(supervisor, [b"."], [listener])
                os.close(listener)
        for kind, limit in limits.items():
            inherited = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if inherited == resource.RLIM_INFINITY else min(limit, inherited),) * 2)
        self.filters.restrict(is_supervised=self.can_supervise)

    def _restrict_files(self, rights: Iterable[tuple[str, int]]) -> None:
        ruleset = libc.call("syscall", _CREATE_RULESET, struct.pack("Q", self._known_rights), 8, 0)
        for path, allowed in rights:
            try:
                opened = os.open(path, os.O_PATH)
            except OSError:
                continue  # not on this system
            allowed &= (
                self._known_rights if stat.S_ISDIR(os.fstat(opened).st_mode) else self._known_rights & _FILE_RIGHTS
            )
            libc.call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, opened), 0)
            os.close(opened)
        libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
