"""The key of compiled code: a digest of all our source files that a file's imports lead to."""

import functools
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tankyard import cache

_ROOT = Path(__file__).parents[2]


@functools.cache
def sources_digest(start: Path) -> str:
    """Parsing is slow, so the list of files is cached. It holds for as long as none of them changes."""
    name = f"compiled/{hashlib.sha256(bytes(_ROOT) + bytes(start)).hexdigest()[:20]}/imports"
    digest, *listed = (cache.read(name) or b"").split(b"\0")
    if digest != _digest(Path(os.fsdecode(path)) for path in listed):
        paths = _reached_from(start)
        digest = _digest(paths)
        cache.write(name, b"\0".join([digest, *map(bytes, paths)]))
        cache.remove_unused("compiled")  # changed sources leave a folder behind
    return digest.decode()


def _digest(paths: Iterable[Path]) -> bytes:
    sources = sorted(path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:20].encode()


def _reached_from(start: Path) -> set[Path]:
    reached, waiting = set(), [start, Path(__file__).with_name("native.py")]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += filter(None, _imported_by(path))
    return reached


def _imported_by(path: Path) -> Iterator[Path | None]:
    import ast

    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (_file_of(_ROOT, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base, module = path.parents[node.level - 1] if node.level else _ROOT, node.module or ""
            yield from (_file_of(base, f"{module}.{alias.name}") or _file_of(base, module) for alias in node.names)


def _file_of(base: Path, module: str) -> Path | None:
    """None for another package's module, or a name that is no module."""
    place = base.joinpath(*module.split("."))
    files = place / "__init__.py", place.with_name(f"{place.name}.py")
    return next((file for file in files if file.is_relative_to(_ROOT / "tankyard") and file.is_file()), None)
