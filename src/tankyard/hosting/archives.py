"""Reading a stranger's zip or jar, within the limits on a robot's size."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tankyard.errors import RobotLoadError
from tankyard.hosting.machine import raise_if_machines_fault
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
    with blaming_archive(label, complaint), zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        check_total(len(entries), sum(entry.file_size for entry in entries), label)
        for entry in entries:
            _check_compression(entry)
        yield archive


@contextmanager
def blaming_archive(label: object, complaint: str = _ZIP_AGAIN) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, KeyError) as error:
        raise RobotLoadError(f"{label} {complaint.format(error)}") from None


def _check_compression(entry: zipfile.ZipInfo) -> None:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not compressed the usual way")  # others inflate without a bound


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    _check_compression(archive.getinfo(name))
    with archive.open(name) as file:  # `archive.read` would inflate all there is, whatever size it claims
        return file.read(archive.getinfo(name).file_size)


def files_in(file: Path | io.BytesIO, label: object, suffix: str = "") -> dict[bytes, bytes]:
    with open_archive(file, label) as archive:
        return {name.encode(): read_entry(archive, name) for name in archive.namelist() if name.endswith(suffix)}


def write_files(files: Mapping[bytes, bytes], top: Path) -> None:
    for name, content in files.items():
        path = top / os.fsdecode(name)
        try:
            if not path.resolve().is_relative_to(top):
                raise RobotLoadError(f"A robot's file, {os.fsdecode(name)!r}, lies outside its folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise_if_machines_fault(error)
            raise RobotLoadError(f"Its file {os.fsdecode(name)[:200]!r} cannot be copied: {error.strerror}.") from None
