"""What can be told of a Python file without running it, even if it has a syntax error or another encoding."""

import ast
import codecs
import functools
import hashlib
import importlib.util
import re
import warnings
from dataclasses import dataclass

from tankyard.hosting.runtimes.python.files import imported_by
from tankyard.samples import BUNDLED

_CLASS = re.compile(r"(?m)^[ \t]*class[ \t]+(\w+)[ \t]*(?:\(([^()]{0,200})\))?")
_ROBOT_BASES = {"Robot", "AdvancedRobot", "RateControlRobot", "TeamRobot", "CompiledRobot", "Droid", "Sentry", *BUNDLED}
_BORROWING = re.compile(rb"(?m)^[ \t]*(?:(?:from|import) +tankyard\.samples|from +tankyard +import .*\bsamples\b)")
_MOST_PARSED_BYTES = 2**18  # a syntax tree is a hundred times the size of its text
_UTF_16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


@dataclass(frozen=True)
class Code:
    content: bytes

    @functools.cached_property
    def _plain(self) -> bytes:
        """Its ASCII is readable, whatever the encoding."""
        return b"\n".join(self.content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").splitlines())

    @functools.cached_property
    def _classes(self) -> list[tuple[str, str]]:
        return _CLASS.findall(self._plain.decode(errors="replace"))

    @property
    def classes(self) -> set[str]:
        return {name for name, _ in self._classes}

    @functools.cached_property
    def bases(self) -> set[str]:
        return {word for _, bases in self._classes for word in re.findall(r"\w+", bases)}

    @property
    def has_robot(self) -> bool:
        return not self.bases.isdisjoint(_ROBOT_BASES)

    @functools.cached_property
    def imports(self) -> set[str]:
        """Every word of its import statements."""
        return imported_by(self._plain)

    def mentions(self, word: str) -> bool:
        return word.encode() in self._plain

    def line_of_borrowing(self) -> int | None:
        """Where it imports a bundled robot."""
        found = _BORROWING.search(self._plain)
        return self._plain.count(b"\n", 0, found.start()) + 1 if found else None

    def encoding_fault(self) -> str:
        """To follow the file's name. Empty if Python can read it."""
        cure = "Save it again as UTF-8 (in Notepad: File, Save as, Encoding)."
        if self.content.startswith(_UTF_16_MARKS) or b"\0" in self.content[:2]:
            return f"is saved in the encoding UTF-16, which Python cannot read. {cure}"
        try:
            importlib.util.decode_source(self.content)
        except (SyntaxError, UnicodeError, LookupError):
            try:
                self.content.decode()
            except UnicodeDecodeError as error:
                line = self.content.count(b"\n", 0, error.start) + 1
                return f"is saved in another encoding than UTF-8, such as Windows-1252, as line {line} shows. {cure}"
        return ""

    @functools.cached_property
    def essence(self) -> str:
        """The same for files that differ only in layout, comments, annotations, imports and the class's name."""
        text = b" ".join(self._plain.split())
        if len(self.content) <= _MOST_PARSED_BYTES:
            try:
                with warnings.catch_warnings(action="ignore"):
                    text = ast.dump(_without_trimmings(ast.parse(self.content))).encode(errors="replace")
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                pass
        return hashlib.sha256(text).hexdigest()


def _without_trimmings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _does_nothing(statement)]
        if isinstance(node, ast.ClassDef):
            node.name = ""
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return tree


def _does_nothing(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "tankyard"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
