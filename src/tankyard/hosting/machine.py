"""Telling a fault of the machine from a robot's own."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tankyard.errors import HostingError
from tankyard.hosting.source import MAX_UNPACKED_BYTES

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_MACHINE_FAULTS = *_NO_ROOM, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN
_PROBE = bytes(2**16)


def machine_failure(error: OSError) -> HostingError:
    if error.errno in _NO_ROOM:
        folder = Path(tempfile.tempdir or "the temporary folder")
        place = folder.parent if folder.name.startswith("tankyard-worker-") else folder
        return HostingError(
            f"There is no room for temporary files in {place} ({error.strerror}). "
            "Free some space, or set TMPDIR to a folder on another disk, and run this again."
        )
    where = f"{error.filename}: " if error.filename else ""
    return HostingError(f"The machine failed ({where}{error.strerror or error}). Mend that, and run this again.")


def raise_if_machines_fault(error: BaseException | None) -> None:
    """For an error that would be laid to a robot. It may stand for another, as "cannot be unpacked" does."""
    while error:
        if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
            raise machine_failure(error) from None
        error = error.__context__


def check_room(folder: Path, robots_errors: Iterable[str]) -> None:
    """After a battle, while its files are still there: raise an `OSError` if a full disk may have changed it."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(_PROBE)
    # The write that failed may have been undone since. A robot can say anything, so its word alone is not enough.
    full = os.strerror(errno.ENOSPC)
    if any(full in error for error in robots_errors) and shutil.disk_usage(folder).free < MAX_UNPACKED_BYTES:
        raise OSError(errno.ENOSPC, full)
