"""A folder or a zip as one kind of tree, whose files are read only when they are wanted."""

import functools
import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tankyard.errors import RobotLoadError
from tankyard.hosting.archives import blaming_archive, check_total, read_entry
from tankyard.hosting.source import MAX_UNPACKED_FILES
from tankyard.text import printable

MAX_ENTRIES = 500_000
MAX_DEPTH = 100
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "site-packages", "node_modules"}


class File(NamedTuple):
    size: int
    read: Callable[[], bytes]
    """Raises `RobotLoadError`."""


@dataclass(frozen=True, eq=False)
class Node:
    """A file, or else a folder."""

    name: str
    file: File | None = None
    children: Callable[[], list["Node"]] = list
    path: Path | None = None
    """Where it is, if it is not in a zip."""

    @property
    def is_litter(self) -> bool:
        """What tools leave behind, and nobody means to hand in."""
        if self.name.startswith((".", "~$")) or self.name.lower() in _LITTER:
            return True
        return not self.file and self.has("pyvenv.cfg")

    def has(self, name: str) -> bool:
        if self.path:
            return os.path.exists(self.path / name)  # noqa: PTH110 (never raises)
        return any(child.name == name for child in self.children())


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def tree_at(path: Path) -> Node:
    """A zip stays open for as long as its nodes are kept."""
    return zip_tree(path, str(path)) if is_zip(path.name) and path.is_file() else _on_disk(path)


def _on_disk(path: Path) -> Node:
    name = _tidy(path.name)
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return Node(name, children=functools.partial(_list, path), path=path)

    def read() -> bytes:
        try:
            return path.read_bytes() if path.is_file() else b""  # a pipe would block
        except OSError as error:
            raise RobotLoadError(f"{name} cannot be read: {error.strerror}. Check its rights.") from None

    return Node(name, File(path.stat().st_size if os.path.isfile(path) else 0, read), path=path)  # noqa: PTH113


def _list(folder: Path) -> list[Node]:
    try:
        return _in_order(map(_on_disk, folder.iterdir()))
    except OSError as error:
        raise RobotLoadError(f"{_tidy(folder.name)} cannot be read: {error.strerror}. Check its rights.") from None


def zip_tree(file: Path | io.BytesIO, label: str) -> Node:
    complaint = "cannot be unpacked ({}). Zip it again, without a password, or hand in the files themselves."
    with blaming_archive(label, "cannot be unpacked ({}). Download or zip it again."):
        try:
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")  # macOS does not flag its names as UTF-8
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
    if len(archive.infolist()) > MAX_ENTRIES:
        raise RobotLoadError(f"{label} has more than {MAX_ENTRIES:,} files. Leave out virtual environments.")

    def read(name: str) -> bytes:
        with blaming_archive(f"{_tidy(name).rpartition('/')[2]}, in {Path(label).name},", complaint):
            return read_entry(archive, name)

    inside: dict[tuple[str, ...], dict[str, File | None]] = {(): {}}
    for entry in archive.infolist():
        name = _tidy(entry.filename).replace("\\", "/")
        parts = tuple(part for part in name.split("/", MAX_DEPTH + 2) if part not in ("", ".", ".."))
        folders = parts if name.endswith("/") else parts[:-1]
        if folders not in inside:
            for depth, part in enumerate(folders):
                inside[folders[:depth]][part] = None
                inside.setdefault(folders[: depth + 1], {})
        if parts != folders:
            inside[folders].setdefault(parts[-1], File(entry.file_size, functools.partial(read, entry.filename)))
    return Node(_tidy(Path(label).name), children=functools.partial(_nodes_in, inside, ()))


def _nodes_in(inside: dict[tuple[str, ...], dict[str, File | None]], folder: tuple[str, ...]) -> list[Node]:
    return _in_order(
        Node(name, file) if file else Node(name, children=functools.partial(_nodes_in, inside, (*folder, name)))
        for name, file in inside[folder].items()
    )


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def files_under(top: Node, prefix: str = "") -> dict[str, File]:
    """By their paths, without litter. A link that leads outside counts as empty: it may be to another's robot."""
    found: dict[str, File] = {}
    folders, seen = [(top, prefix, 0)], 0
    while folders:
        folder, above, depth = folders.pop()
        if depth > MAX_DEPTH:
            raise RobotLoadError(f"{top.name} has folders more than {MAX_DEPTH} deep. Remove them.")
        for node in folder.children():
            if node.is_litter:
                continue
            if (seen := seen + 1) > MAX_UNPACKED_FILES:
                check_total(seen, 0, top.name)
            if node.path and top.path and node.path.is_symlink():
                is_own = node.file and Path(os.path.realpath(node.path)).is_relative_to(top.path.resolve())
                found[above + node.name] = node.file if is_own and node.file else File(0, bytes)
            elif node.file:
                found[above + node.name] = node.file
            else:
                folders.append((node, f"{above}{node.name}/", depth + 1))
    return found


def _in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: (node.name.casefold(), node.name))


def _tidy(name: str) -> str:
    """macOS writes an accent apart from its letter, and some scripts have spaces and joiners of their own."""
    if name.isascii() and name.isprintable():
        return name
    spaced = "".join(" " if letter.isspace() else letter for letter in name if unicodedata.category(letter) != "Cf")
    return printable(unicodedata.normalize("NFC", spaced), instead="_") or "_"
