"""The seccomp filters: which system calls a confined robot may make, and which of those wait for its supervisor."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import termios
from typing import Any

from tankyard.errors import ConfinementError
from tankyard.system import libc

BELL_DESCRIPTOR = 3
"""Writing to it ends a turn, so it alone is not supervised. It can be neither closed nor replaced."""

_SET_MODE_FILTER = 1
# Without this flag Linux turns off speculative store bypass, which slows Python. That guards a process's own
# secrets from its own code, and a robot's process has none.
_FLAG_SPEC_ALLOW = 4
_FLAG_NEW_LISTENER = 8
_NOTIFY = 0x7FC00000
_CLONE_THREAD = 0x10000
_PR_SET_NAME, _PR_GET_NAME = 15, 16
_SOCKET_TYPE_MASK = 0xF
_OWN_PID = 0x7A5B3C1D  # stands for the robot's process id in the filter, which is built once for all robots

_ALLOWED = """
read write readv pread64 lseek dup dup2 dup3 pipe pipe2 getdents getdents64 getcwd chdir fchdir
stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat umask
rmdir unlink unlinkat fsync fdatasync flock sendto recvfrom getsockname
brk mmap munmap mremap mprotect madvise msync mincore membarrier
futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu exit exit_group restart_syscall
rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack pause alarm setitimer getitimer
clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep getrusage getrlimit
poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
getpid getppid gettid getuid geteuid getgid getegid uname sysinfo getrandom
"""
_SUPERVISED = "writev pwrite64 sendfile ftruncate close mkdir mkdirat rename renameat renameat2".split()
_ONLY_SUPERVISED = "chmod fchmod fchmodat utimensat truncate".split()
_OPENS = {"open": 1, "openat": 2}  # and where their flags are
_SIGNALS = "kill", "tgkill"
_ALLOWED_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
    *(fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)


class Filters:
    """Built once, and installed in each robot's process."""

    def __init__(self) -> None:
        try:
            import pyseccomp
        except (ImportError, RuntimeError, OSError):
            raise ConfinementError("the library libseccomp is not installed") from None
        self._seccomp = pyseccomp
        self._install_call = self._number("seccomp")
        supervised = [*_SUPERVISED, *_ONLY_SUPERVISED, *_OPENS, *_SIGNALS, "write"]
        self.supervised_names = {self._number(name): name for name in supervised if self._number(name) >= 0}
        self._allow_list = self._compile(pyseccomp.ERRNO(errno.EPERM), self._allow_list_rules())
        self._supervision = self._compile(pyseccomp.ALLOW, self._supervision_rules())
        refusals = [(pyseccomp.ERRNO(errno.EPERM), call) for call in _ONLY_SUPERVISED]
        self._no_supervision = self._compile(pyseccomp.ALLOW, refusals)

    def supervise(self) -> int:
        """Return the descriptor on which this process's calls will be heard."""
        return self._install(self._supervision, _FLAG_NEW_LISTENER)

    def restrict(self, *, is_supervised: bool) -> None:
        if not is_supervised:
            self._install(self._no_supervision)
        self._install(self._allow_list.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid())))

    def _install(self, code: bytes, flags: int = 0) -> int:
        program = ctypes.create_string_buffer(code)
        header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
        return libc.call("syscall", self._install_call, _SET_MODE_FILTER, _FLAG_SPEC_ALLOW | flags, header)

    def _allow_list_rules(self) -> list[tuple[Any, ...]]:
        seccomp = self._seccomp
        arg, equal, masked = seccomp.Arg, seccomp.EQ, seccomp.MASKED_EQ
        allowed: list[tuple[Any, ...]] = [(call,) for call in (*_ALLOWED.split(), *_SUPERVISED, *_ONLY_SUPERVISED)]
        for call, flags in _OPENS.items():
            # Before Linux 6.2, Landlock would let a file that may only be read be opened with O_TRUNC, and emptied.
            allowed += [(call, arg(flags, masked, os.O_TRUNC, 0))]
            allowed += [(call, arg(flags, masked, os.O_ACCMODE, mode)) for mode in (os.O_WRONLY, os.O_RDWR)]
        allowed += [(call, arg(0, equal, _OWN_PID)) for call in _SIGNALS]
        allowed += [("fcntl", arg(1, equal, command)) for command in _ALLOWED_FCNTLS]
        allowed += [("ioctl", arg(1, equal, each)) for each in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)]
        allowed += [("prctl", arg(0, equal, option)) for option in (_PR_SET_NAME, _PR_GET_NAME)]
        allowed += [
            ("clone", arg(0, masked, _CLONE_THREAD, _CLONE_THREAD)),
            ("prlimit64", arg(0, equal, 0), arg(2, equal, 0)),
            # For asyncio and java.nio. Two streams that are joined to each other can be joined to nothing else.
            ("socketpair", arg(0, equal, socket.AF_UNIX), arg(1, masked, _SOCKET_TYPE_MASK, socket.SOCK_STREAM)),
        ]
        return [
            *((seccomp.ALLOW, *rule) for rule in allowed),
            (seccomp.ERRNO(errno.ENOSYS), "clone3"),  # its flags cannot be checked; libc then falls back on clone
            *((seccomp.ERRNO(errno.ENOTSUP), f"{kind}listxattr") for kind in ("", "l", "f")),  # `shutil.copy2` asks
        ]

    def _supervision_rules(self) -> list[tuple[Any, ...]]:
        seccomp = self._seccomp
        arg, masked = seccomp.Arg, seccomp.MASKED_EQ
        opens_to_write = (
            (_NOTIFY, call, arg(flags, masked, bit, bit))
            for call, flags in _OPENS.items()
            for bit in (os.O_CREAT, os.O_TRUNC)
        )
        replaces_bell = arg(1, masked, 2**32 - 1, BELL_DESCRIPTOR)
        return [
            *((_NOTIFY, call) for call in (*_SUPERVISED, *_ONLY_SUPERVISED, *_SIGNALS)),
            *opens_to_write,
            (_NOTIFY, "write", arg(0, seccomp.NE, BELL_DESCRIPTOR)),
            *((seccomp.ERRNO(errno.EPERM), call, replaces_bell) for call in ("dup2", "dup3")),
        ]

    def _number(self, call: str) -> int:
        """Negative if this architecture lacks the call."""
        return int(self._seccomp.resolve_syscall(self._seccomp.Arch.NATIVE, call))

    def _compile(self, default: int, rules: list[tuple[Any, ...]]) -> bytes:
        built = self._seccomp.SyscallFilter(default)
        for action, call, *conditions in rules:
            if self._number(call) >= 0:
                built.add_rule(action, call, *conditions)
        read_end, write_end = os.pipe()  # a filter is at most 32 KB, which a pipe holds
        with os.fdopen(read_end, "rb") as reader:
            with os.fdopen(write_end, "wb") as writer:
                built.export_bpf(writer)
            return reader.read()
