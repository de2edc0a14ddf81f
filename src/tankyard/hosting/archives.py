"""Reading a stranger's zip or jar, within the limits on a robot's size."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tankyard.errors import RobotLoadError
from tankyard.hosting.source import MAX_UNPACKED_BYTES, MAX_UNPACKED_FILES

_ZIP_AGAIN = "cannot be unpacked ({}). Zip the robot's folder again."


def check_total(files: int, size: int, label: object) -> None:
    if files > MAX_UNPACKED_FILES or size > MAX_UNPACKED_BYTES:
        raise RobotLoadError(
            f"{label} is too large: a robot can have {MAX_UNPACKED_FILES} files of {MAX_UNPACKED_BYTES >> 20} MB in "
            "all. Leave out what it does not need."
        )


@contextmanager
def open_archive(file: Path | io.BytesIO, label: object, complaint: str = _ZIP_AGAIN) -> Iterator[zipfile.ZipFile]:
    """Whatever goes wrong while it is open is blamed on the archive. `complaint` has a place for the cause."""
    try:
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
            check_total(len(entries), sum(entry.file_size for entry in entries), label)
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise ValueError("it is not compressed the usual way")  # others inflate without a bound
            yield archive
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, KeyError) as error:
        raise RobotLoadError(f"{label} {complaint.format(error)}") from None


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:  # `archive.read` would inflate all there is, whatever size it claims
        return file.read(archive.getinfo(name).file_size)


def files_in(file: Path | io.BytesIO, label: object, suffix: str = "") -> dict[bytes, bytes]:
    with open_archive(file, label) as archive:
        return {name.encode(): read_entry(archive, name) for name in archive.namelist() if name.endswith(suffix)}
