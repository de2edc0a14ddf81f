"""Answering the system calls with which a confined robot changes files, whatever language or library makes them.

The kernel holds each such call until we let it go on or fail it. So a write past the quota fails, and what is
overwritten is kept first. Where the robot may write is still Landlock's to decide.
"""

import errno
import fcntl
import os
import signal
import stat
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tankyard.hosting.confinement.linux.quota import LEAST_SIZE, Quota, descriptors_of
from tankyard.hosting.confinement.linux.system_calls import BELL_DESCRIPTOR
from tankyard.hosting.saving.journal import Journal, key_of
from tankyard.system import libc

MAX_DEPTH = 64

_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_NOTICE = struct.Struct("QIIiIQ6q")  # id, thread, flags, the call's number, architecture, address, arguments
_REPLY = struct.Struct("QqiI")  # id, result, error, flags
_GO_ON = _WAKE_ON_THIS_CORE = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_OPENAT2, _RESOLVE_NO_MAGICLINKS = 437, 2
_PATH_MAX, _IOV_MAX = 4096, 1024


class Supervisor:
    """For one robot's process. Each `_on_` method has the call's own arguments, and raises to fail it."""

    def __init__(
        self, pid: int, listener: int, names: Mapping[int, str], quotas: Sequence[Quota], journal: Journal, largest: int
    ) -> None:
        """The first quota is the data folder's. `largest` is the kernel's own limit on a file's size."""
        self.listener, self._quotas, self._journal, self._largest = listener, quotas, journal, largest
        self._handlers = {number: getattr(self, f"_on_{name}") for number, name in names.items()}
        self._pid = self._thread = pid
        self._has_journalled = False
        self.seconds = 0.0
        """Of our CPU time that it has taken."""
        self.bytes_written = 0
        self.signals_sent: set[int] = set()
        self.full_disk: str | None = None
        """A folder that was within its quota, but on a disk with no room."""
        with suppress(OSError):  # Linux 6.6 and later
            fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_THIS_CORE)

    def answer(self) -> None:
        began, notice = time.thread_time(), bytearray(_NOTICE.size)
        with suppress(FileNotFoundError, InterruptedError):  # a signal has taken the call back
            fcntl.ioctl(self.listener, _RECEIVE, notice)
            identity, self._thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            try:
                reply = _REPLY.pack(identity, 0, 0, 0 if self._handlers[number](*arguments) else _GO_ON)
            except OSError as error:
                if error.errno == errno.ENOSPC:
                    self.full_disk = self.full_disk or error.filename or "the temporary folder"
                reply = _REPLY.pack(identity, 0, -(error.errno or errno.EIO), 0)
            except Exception:  # whatever its arguments, a robot cannot end the process that serves its rivals too
                reply = _REPLY.pack(identity, 0, -errno.EINVAL, 0)
            fcntl.ioctl(self.listener, _SEND, reply)
        self.seconds += time.thread_time() - began

    # Making files and folders

    def _on_open(self, path: int, flags: int, *_: int) -> None:
        self._on_openat(_AT_FDCWD, path, flags)

    def _on_openat(self, folder: int, path: int, flags: int, *_: int) -> None:
        name = self._text(path)
        try:
            with self._opened(folder, name) as link:
                real, facts = _look_at(link)
        except FileNotFoundError:
            if not flags & os.O_CREAT:
                raise
            self._add_entry(folder, name)
            return
        is_emptied = flags & os.O_TRUNC and flags & os.O_ACCMODE and not flags & os.O_EXCL
        is_added_to = flags & os.O_APPEND and flags & os.O_ACCMODE and not flags & os.O_EXCL and facts.st_size
        if (is_emptied or is_added_to) and stat.S_ISREG(facts.st_mode) and self._quota_of(real) is not self._quotas[1]:
            if is_emptied:
                self._journal.close(key_of(facts))  # it may have left the file open the last time
            if os.access(real, os.R_OK | os.W_OK):
                self._keep(real, 0 if is_emptied else facts.st_size, 2**63)

    def _on_mkdir(self, path: int, *_: int) -> None:
        self._on_mkdirat(_AT_FDCWD, path)

    def _on_mkdirat(self, folder: int, path: int, *_: int) -> None:
        name = self._text(path)
        with suppress(FileNotFoundError), self._opened(folder, name):
            raise _failure(errno.EEXIST)
        self._add_entry(folder, name)

    def _add_entry(self, folder: int, name: bytes) -> None:
        parent = self._parent(folder, name)
        quota = self._quota_of(parent)
        if parent.count("/") - quota.folder.count("/") >= MAX_DEPTH:
            raise _failure(errno.ENAMETOOLONG)
        self._grow(quota, LEAST_SIZE)

    def _on_rename(self, old: int, new: int, *_: int) -> None:
        self._on_renameat2(_AT_FDCWD, old, _AT_FDCWD, new, 0)

    def _on_renameat(self, old_folder: int, old: int, new_folder: int, new: int, *_: int) -> None:
        self._on_renameat2(old_folder, old, new_folder, new, 0)

    def _on_renameat2(self, old_folder: int, old: int, new_folder: int, new: int, flags: int, *_: int) -> None:
        old_name = self._text(old)
        quota = self._quota_of(self._parent(new_folder, self._text(new)))
        if self._quota_of(self._parent(old_folder, old_name)) is not quota:
            with self._opened(old_folder, old_name) as link:
                facts = _look_at(link)[1]
            if flags or not stat.S_ISREG(facts.st_mode):
                raise _failure(errno.EXDEV)  # `shutil.move` then copies it
            self._grow(quota, quota.size_of(facts))

    # Writing

    def _on_write(self, descriptor: int, _data: int, count: int, *_: int) -> None:
        self._write(descriptor, count)

    def _on_pwrite64(self, descriptor: int, _data: int, count: int, offset: int, *_: int) -> None:
        self._write(descriptor, count, offset)

    def _on_writev(self, descriptor: int, pieces: int, count: int, *_: int) -> None:
        listed = self._read(pieces, 16 * min(count % 2**32, _IOV_MAX))
        self._write(descriptor, sum(length for _, length in struct.iter_unpack("2Q", listed)))

    def _on_sendfile(self, descriptor: int, source: int, offset: int, count: int, *_: int) -> None:
        start = struct.unpack("q", self._read(offset, 8))[0] if offset else self._position(source)[0]
        facts = _look_at(self._link(source))[1]
        self._write(descriptor, min(count, max(0, facts.st_size - start)) if stat.S_ISREG(facts.st_mode) else count)

    def _write(self, descriptor: int, count: int, offset: int | None = None) -> None:
        self.bytes_written += max(0, count)
        real, facts = _look_at(self._link(descriptor))
        if stat.S_ISREG(facts.st_mode) and count:
            position, flags = self._position(descriptor)
            start = facts.st_size if flags & os.O_APPEND else position if offset is None else offset
            if flags & os.O_ACCMODE:
                self._change(real, facts, start, start + count)

    def _on_ftruncate(self, descriptor: int, length: int, *_: int) -> None:
        real, facts = _look_at(self._link(descriptor))
        if stat.S_ISREG(facts.st_mode) and self._position(descriptor)[1] & os.O_ACCMODE:
            self._change(real, facts, *sorted((length, facts.st_size)))
            self._journal.note_cut(key_of(facts), length)

    def _on_truncate(self, path: int, length: int, *_: int) -> bool:
        """We do it ourselves, since Landlock has a say in it only from Linux 6.2."""
        with self._opened(_AT_FDCWD, self._text(path)) as link:
            real, facts = _look_at(link)
            quota = self._quota_of(real)
            if length > self._largest:
                raise _failure(errno.EDQUOT)
            self._grow(quota, length - quota.size_of(facts))
            if self._journal.earlier_size(key_of(facts)) is not None:
                self._keep(real, length, facts.st_size)
            os.truncate(link, length)
        return True

    def _change(self, real: str, facts: os.stat_result, start: int, end: int) -> None:
        if not 0 <= start <= end:
            raise _failure(errno.EINVAL)
        quota = self._quota_of(real)
        try:
            if end > self._largest:
                raise _failure(errno.EDQUOT)
            self._grow(quota, end - quota.size_of(facts))
            if start < facts.st_size and facts.st_nlink and quota is not self._quotas[1]:
                self._keep(real, start, end)
        except OSError:
            self._journal.mark_failed(key_of(facts), start)
            raise

    def _keep(self, real: str, start: int, end: int) -> None:
        self._has_journalled = True
        self._journal.keep(real, start, end, by_thread=self._thread != self._pid)

    def _grow(self, quota: Quota, growth: int) -> None:
        if growth > 0:
            if not quota.grant(growth):
                raise _failure(errno.EDQUOT)
            disk = os.statvfs(quota.folder)
            if disk.f_blocks and (disk.f_bavail if os.getuid() else disk.f_bfree) * disk.f_frsize < growth:
                raise OSError(errno.ENOSPC, "", quota.folder)

    def _on_close(self, descriptor: int, *_: int) -> None:
        if descriptor % 2**32 == BELL_DESCRIPTOR:
            raise _failure(errno.EPERM)
        if self._has_journalled:
            with suppress(OSError):
                key = key_of(_look_at(self._link(descriptor))[1])
                if self._journal.earlier_size(key) is not None and self._writers(key) == [descriptor % 2**32]:
                    self._journal.close(key)

    def _writers(self, key: str) -> list[int]:
        found = []
        for link in descriptors_of(self._thread):
            with suppress(OSError):
                if link.lstat().st_mode & stat.S_IWUSR and key_of(link.stat()) == key:
                    found.append(int(link.name))
        return found

    # Modes and dates. Landlock has no say in these, so they never go on: we make the change, and return True.

    def _on_chmod(self, path: int, mode: int, *_: int) -> bool:
        return self._on_fchmodat(_AT_FDCWD, path, mode)

    def _on_fchmod(self, descriptor: int, mode: int, *_: int) -> bool:
        return self._on_fchmodat(descriptor, 0, mode)

    def _on_fchmodat(self, folder: int, path: int, mode: int, *_: int) -> bool:
        with self._opened(folder, self._text(path) if path else None) as link:
            real, facts = _look_at(link)
            # Opening up the folder itself would show others what the user has put there.
            kept_within = facts.st_mode if real == self._quota_of(real).folder else facts.st_mode | 0o777
            if mode & 0o7777 & ~kept_within:
                raise _failure(errno.EPERM)
            Path(link).chmod(mode & 0o7777)
        return True

    def _on_utimensat(self, folder: int, path: int, times: int, flags: int, *_: int) -> bool:
        no_follow = os.O_NOFOLLOW if flags & _AT_SYMLINK_NOFOLLOW else 0
        with self._opened(folder, self._text(path) if path else None, no_follow) as link:
            self._quota_of(_look_at(link)[0])
            libc.call("utimensat", _AT_FDCWD, link.encode(), self._read(times, 32).ljust(32) if times else None, 0)
        return True

    # Signals, which it can send only to itself

    def _on_kill(self, _process: int, number: int, *_: int) -> None:
        self.signals_sent.add(number % 2**32 % signal.NSIG)

    def _on_tgkill(self, process: int, _thread: int, number: int, *_: int) -> None:
        self._on_kill(process, number)

    # Seeing what the robot sees

    def _quota_of(self, real: str) -> Quota:
        for quota in reversed(self._quotas):  # the scratch folder may lie inside the data folder
            if quota.holds(real):
                return quota.part_for(real)
        raise _failure(errno.EACCES)

    def _read(self, address: int, count: int) -> bytes:
        with open(f"/proc/{self._thread}/mem", "rb", buffering=0) as memory:  # noqa: PTH123
            return os.pread(memory.fileno(), count, address)

    def _text(self, address: int) -> bytes:
        return self._read(address, _PATH_MAX).partition(b"\0")[0]

    def _link(self, descriptor: int) -> str:
        is_cwd = descriptor % 2**32 == _AT_FDCWD % 2**32
        return f"/proc/{self._thread}/cwd" if is_cwd else f"/proc/{self._thread}/fd/{descriptor % 2**32}"

    def _position(self, descriptor: int) -> tuple[int, int]:
        """And its flags."""
        info = os.open(f"/proc/{self._thread}/fdinfo/{descriptor % 2**32}", os.O_RDONLY)
        try:
            words = os.read(info, 80).split()
        finally:
            os.close(info)
        return int(words[1]), int(words[3], 8)

    def _parent(self, folder: int, name: bytes) -> str:
        with self._opened(folder, os.path.dirname(name.rstrip(b"/")) or b".") as link:  # noqa: PTH120
            return _look_at(link)[0]

    @contextmanager
    def _opened(self, folder: int, name: bytes | None, flags: int = 0) -> Iterator[str]:
        """A link of our own to that file, which the robot cannot point elsewhere once we have checked it."""
        held = os.open("/" if name and name.startswith(b"/") else self._link(folder), os.O_PATH)
        try:
            if name is not None:  # by /proc/self it would reach our files, and not its own
                how = struct.pack("3Q", os.O_PATH | flags, 0, _RESOLVE_NO_MAGICLINKS)
                held, start = libc.call("syscall", _OPENAT2, held, name, how, len(how)), held
                os.close(start)
            yield f"/proc/self/fd/{held}"
        finally:
            os.close(held)


def _look_at(link: str) -> tuple[str, os.stat_result]:
    try:
        return os.readlink(link), os.stat(link)  # noqa: PTH115, PTH116
    except FileNotFoundError:
        raise _failure(errno.EBADF) from None


def _failure(number: int) -> OSError:
    return OSError(number, os.strerror(number))
