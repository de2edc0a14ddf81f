"""Which robot keeps a battle from being repeated, as far as its code shows, and what its author should do."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tankyard.hosting.runtimes.java.jars import as_jar, open_jar
from tankyard.hosting.source import JAVA_LOADER, RobotSource

_MOST_BYTES = 2**20  # of each file


class _Language(NamedTuple):
    suffix: str
    unseeded: re.Pattern[bytes]
    """Its last group that matches is the name to show."""
    advice: str


_JAVA = _Language(
    ".class",
    re.compile(rb"(currentTimeMillis|nanoTime|SecureRandom|randomUUID)|java/(?:util/(Date|Calendar)|time/(\w{1,40}))"),
    "It should take its time from getTime(), and its random numbers from Math.random() or new Random()",
)
_PYTHON_MODULES = rb"time|datetime|secrets|uuid|threading|torch"
_PYTHON = _Language(
    ".py",
    re.compile(rb"(?m)(urandom|SystemRandom)|^[ \t]*(?:from|import) (?:[\w.]+, ?)*(%b)\b" % _PYTHON_MODULES),
    "It should take its time from self.time, and its random numbers from self.random",
)


def blame(robots: Sequence[tuple[str, RobotSource]]) -> str:
    """`robots` are a battle's, by name. The bundled ones are never the cause."""
    likely, possible = [], []
    for name, source in robots:
        if source.path:
            language = _JAVA if source.loader == JAVA_LOADER else _PYTHON
            possible.append(f"{name} may use something that is not seeded. {language.advice}")
            if uses := _unseeded_in(source, language):
                likely.append(f"{name} uses what is not seeded ({', '.join(uses)}). {language.advice}")
    return ". ".join(dict.fromkeys(likely or possible)) or "It has only bundled robots, which may have changed since"


def _unseeded_in(source: RobotSource, language: _Language) -> list[str]:
    matches = (match for code in _code_of(source, language.suffix) for match in language.unseeded.finditer(code))
    return sorted({match[match.lastindex or 0].decode() for match in matches})[:5]


def _code_of(source: RobotSource, suffix: str) -> Iterator[bytes]:
    assert source.path
    if source.loader == JAVA_LOADER or source.path.suffix.lower() == ".zip":
        with tempfile.TemporaryDirectory() as scratch, open_jar(as_jar(source, Path(scratch)), source.path) as archive:
            for name in archive.namelist():
                if name.endswith(suffix):
                    with archive.open(name) as member:
                        yield member.read(_MOST_BYTES)
    else:
        for path in filter(Path.is_file, [source.path, *source.path.rglob(f"*{suffix}")]):
            with path.open("rb") as file:
                yield file.read(_MOST_BYTES)
