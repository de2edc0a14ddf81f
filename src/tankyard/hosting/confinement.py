"""Locking a Linux process in: Landlock for files, seccomp for system calls, and resource limits.

Each alone leaves holes: Landlock leaves sockets, fork, signals and chmod, and seccomp leaves files.
"""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import site
import socket
import stat
import struct
import sys
import sysconfig
import termios
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tankyard.errors import ConfinementError

MAX_OPEN_FILES = 128

_libc = ctypes.CDLL(None, use_errno=True)
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME, _PR_SET_NO_NEW_PRIVS = 1, 15, 16, 38
_SET_MODE_FILTER = 1
# Without this flag Linux turns off speculative store bypass, which slows Python. That guards a process's own
# secrets from its own code, and a robot's process has none.
_FLAG_SPEC_ALLOW = 4
_CLONE_THREAD = 0x10000
_OWN_PID = 0x7A5B3C1D  # stands for the robot's process id in the filter, which is built once for all robots
_PAIR_FAMILY = 0x7A5B3C1E  # no family at all, unless it is replaced for a robot that may have a pair of sockets

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = (1 << bit for bit in (7, 8, 13, 14))
_READ = _READ_FILE | _READ_DIR
_WRITE = _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_FILE_RIGHTS = _READ_FILE | _WRITE_FILE | _TRUNCATE

_SYSTEM_PATHS = """
/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /nix/store /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime
/dev/urandom /dev/random /proc/cpuinfo /sys/devices/system/cpu
"""
_ALLOWED_CALLS = """
read write readv writev pread64 pwrite64 close lseek dup dup2 dup3 pipe pipe2 getdents getdents64 getcwd chdir fchdir
stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat umask sendfile
mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync flock
brk mmap munmap mremap mprotect madvise msync mincore membarrier
futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu exit exit_group restart_syscall
rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack pause alarm setitimer getitimer
clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep getrusage getrlimit
poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
getpid getppid gettid getuid geteuid getgid getegid uname sysinfo getrandom
"""
_ALLOWED_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
    *(fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)


def _call(function: str, *args: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(*(ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


class Confinement:
    """Prepared once, and applied in each robot's process."""

    def __init__(self) -> None:
        try:
            version = _call("syscall", _CREATE_RULESET, None, 0, 1)
        except OSError:
            raise ConfinementError("its kernel lacks Landlock (Linux 5.13 and later) or has it turned off") from None
        self._known_rights = (1 << min(12 + version, 15)) - 1
        self._seccomp_call, self._filter = _system_call_filter()
        libraries = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib")] + site.getsitepackages()
        libraries += [site.getusersitepackages(), str(Path(sys.base_prefix, "lib")), str(Path(__file__).parents[1])]
        self._libraries = _SYSTEM_PATHS.split() + libraries

    def apply(
        self, readable: Iterable[str], data_dir: str, memory_limit: int, file_limit: int, socket_pair: bool
    ) -> None:
        """Confine this process for good."""
        if len(os.listdir("/proc/self/task")) != 1:  # noqa: PTH208
            raise ConfinementError("a thread was started before confinement, and would have escaped it")
        _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        limits = {
            resource.RLIMIT_AS: memory_limit,
            resource.RLIMIT_FSIZE: file_limit,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in limits.items():
            inherited = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if inherited == resource.RLIM_INFINITY else min(limit, inherited),) * 2)
        rights = dict.fromkeys([*self._libraries, *readable], _READ) | {data_dir: _WRITE, os.devnull: _WRITE}
        self._restrict_files(rights)
        own_filter = self._filter.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
        if socket_pair:
            own_filter = own_filter.replace(struct.pack("I", _PAIR_FAMILY), struct.pack("I", socket.AF_UNIX))
        program = ctypes.create_string_buffer(own_filter)
        header = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(program))
        _call("syscall", self._seccomp_call, _SET_MODE_FILTER, _FLAG_SPEC_ALLOW, header)
        for name in "chmod", "utime":
            setattr(os, name, _skipped_inside(Path(data_dir), getattr(os, name)))

    def _restrict_files(self, rights: dict[str, int]) -> None:
        ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", self._known_rights), 8, 0)
        for path, allowed in rights.items():
            try:
                opened = os.open(path, os.O_PATH)
            except OSError:
                continue  # not on this system
            allowed &= (
                self._known_rights if stat.S_ISDIR(os.fstat(opened).st_mode) else self._known_rights & _FILE_RIGHTS
            )
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, opened), 0)
            os.close(opened)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)


def _skipped_inside(folder: Path, change: Callable[..., None]) -> Callable[..., None]:
    """The kernel cannot allow changes of mode or date in one folder only, and `shelve` and `shutil.copy` make them."""

    def change_outside(path: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(path, int) or not Path(os.fsdecode(path)).resolve().is_relative_to(folder):
            change(path, *args, **kwargs)

    return change_outside


def _system_call_filter() -> tuple[int, bytes]:
    """The number of the call that installs a filter, and the filter."""
    try:
        import pyseccomp as seccomp
    except (ImportError, RuntimeError, OSError):
        raise ConfinementError("the library libseccomp is not installed") from None

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(call: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:  # not every architecture has every call
            rules.add_rule(seccomp.ALLOW, call, *conditions)

    for call in _ALLOWED_CALLS.split():
        allow(call)
    for call, flags in ("open", 1), ("openat", 2):
        # Before Linux 6.2, Landlock would let a file that may only be read be opened with O_TRUNC, and emptied.
        allow(call, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in os.O_WRONLY, os.O_RDWR:
            allow(call, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # its flags cannot be checked; libc then falls back on clone
    for call in "listxattr", "llistxattr", "flistxattr":  # `shutil.copy2` asks
        rules.add_rule(seccomp.ERRNO(errno.ENOTSUP), call)
    allow("tgkill", seccomp.Arg(0, seccomp.EQ, _OWN_PID))
    allow("kill", seccomp.Arg(0, seccomp.EQ, _OWN_PID))
    allow("socketpair", seccomp.Arg(0, seccomp.EQ, _PAIR_FAMILY), seccomp.Arg(1, seccomp.EQ, socket.SOCK_STREAM))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    for call, position, values in (
        ("fcntl", 1, _ALLOWED_FCNTLS),
        ("ioctl", 1, (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)),
        ("prctl", 0, (_PR_SET_NAME, _PR_GET_NAME)),
    ):
        for value in values:
            allow(call, seccomp.Arg(position, seccomp.EQ, value))
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp"), file.read()
