"""One student's files, with her zips opened: which hold robots, and what each of those needs."""

import functools
import io
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping

from tankyard.entrants.downloads.code import Code
from tankyard.entrants.downloads.submissions import LazyFiles
from tankyard.entrants.downloads.tree import File, files_under, is_zip, zip_tree
from tankyard.errors import RobotLoadError
from tankyard.hosting.archives import check_total
from tankyard.hosting.runtimes.registry import RUNTIMES
from tankyard.hosting.source import MAX_FILE_BYTES

MAX_ZIP_DEPTH = 3
DOCUMENTS = ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf", ".gdoc", ".ppt", ".pptx"
PICTURES = ".png", ".jpg", ".jpeg", ".gif", ".heic", ".webp", ".bmp", ".mp4", ".mov", ".mkv", ".webm"
OTHER_ARCHIVES = ".rar", ".7z", ".tar", ".gz", ".tgz"
_NO_DATA = *DOCUMENTS, *PICTURES, *OTHER_ARCHIVES, ".zip", ".md", ".html", ".ipynb", ".pyc", ".replay"
TEXT = "", ".txt", ".text", ".pyw", ".python"
_MOST_TEXT_BYTES = 2**20
_NUMBERED = re.compile(r"(?:-\d{1,3}| ?\(\d{1,3}\))(?=(?:\.\w+)?$)")


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def unnumbered(name: str) -> str:
    """Without what a platform or a browser adds to a name that it has had before."""
    return _NUMBERED.sub("", name, count=1)


class Project:
    """Raises `RobotLoadError` if it is past the limits, or cannot be read."""

    def __init__(self, files: Mapping[str, bytes], uploads: Mapping[str, int]) -> None:
        self.files: dict[str, File] = {}
        self.opened: set[str] = set()
        """The zips whose files are among `files`."""
        self.unreadable: dict[str, str] = {}
        """The other zips, each to what is wrong with it."""
        self._uploads, self._size = uploads, 0
        if isinstance(files, LazyFiles):
            self._add(files.listing, 0)
        else:
            self._add({name: File(len(data), functools.partial(bytes, data)) for name, data in files.items()}, 0)
        self.files = dict(sorted(self.files.items()))
        self._codes: dict[str, Code] = {}
        self._needs: dict[str, dict[str, str]] = {}
        self.python = [name for name in self.files if suffix_of(name) == ".py"]
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for name in self.python:
            *folders, file = name.split("/")
            word = folders[-1] if file == "__init__.py" and folders else file[:-3]
            for spelling in {word, unnumbered(word)}:
                self._by_word[spelling].append(name)

    def _add(self, files: Mapping[str, File], depth: int) -> None:
        self.files |= files
        self._size += sum(file.size for name, file in files.items() if suffix_of(name) not in DOCUMENTS + PICTURES)
        check_total(len(self.files), self._size, "What was handed in")
        for name in filter(is_zip, files):
            try:
                if depth == MAX_ZIP_DEPTH:
                    raise RobotLoadError(f"{name} lies inside {depth} other zips. Hand in the files themselves.")
                inside = files_under(zip_tree(io.BytesIO(files[name].read()), name), f"{name}/")
            except RobotLoadError as error:
                self.unreadable[name] = str(error)
            else:
                self.opened.add(name)
                self._add(inside, depth + 1)

    def code(self, name: str) -> Code:
        if name not in self._codes:
            if self.files[name].size > MAX_FILE_BYTES:
                raise RobotLoadError(f"{name} is over {MAX_FILE_BYTES >> 20} MB. Move its data to other files.")
            self._codes[name] = Code(self.files[name].read())
        return self._codes[name]

    def upload(self, name: str) -> int | None:
        return self._uploads.get(name.partition("/")[0])

    def python_robots(self) -> list[str]:
        """The files that have a robot's class, or one that extends such a class of hers."""
        texts = [name for name, file in self.files.items() if suffix_of(name) in TEXT and file.size <= _MOST_TEXT_BYTES]
        codes = {name: self.code(name) for name in self.python + texts if self.files[name].size <= MAX_FILE_BYTES}
        extending = defaultdict(list)
        for name, code in codes.items():
            for base in code.bases:
                extending[base].append(name)
        found = [name for name, code in codes.items() if code.has_robot]
        seen = set(found)
        for name in found:
            heirs = {heir for own in codes[name].classes for heir in extending.pop(own, ())} - seen
            found += heirs
            seen |= heirs
        return sorted(found)

    def other_robots(self) -> list[str]:
        """Those in other languages."""
        readers = {name: file.read for name, file in self.files.items()}
        return [name for runtime in RUNTIMES for name in runtime.robots_among(readers)]

    def needs(self, main: str) -> dict[str, str]:
        """The modules that a file imports, however indirectly, each to the path at which it must lie beside it."""
        if main not in self._needs:
            home, found, waiting = posixpath.dirname(main), {main: ""}, [main]
            for importer in waiting:
                words = self.code(importer).imports
                for word in sorted(words & self._by_word.keys()):
                    place, name = self._module(word, words, home, posixpath.dirname(importer), found[importer])
                    if name and name not in found:
                        found[name] = place
                        waiting.append(name)
            del found[main]
            self._needs[main] = found
        return self._needs[main]

    def _module(self, word: str, words: set[str], home: str, beside: str, importer_place: str) -> tuple[str, str]:
        """Where the module must lie, and which file it is. It is looked for at home first, and then further off."""
        names = sorted(self._by_word[word], key=lambda name: (-(self.upload(name) or 0), len(name)))

        def parts_below(top: str, name: str) -> list[str]:
            if top and not name.startswith(f"{top}/"):
                return []
            *folders, file = name[len(top) :].lstrip("/").split("/")
            return [*folders, file if file == "__init__.py" else f"{word}.py"]

        if package := posixpath.dirname(importer_place):
            for name in names:
                if len(parts := parts_below(beside, name)) == 1:
                    return f"{package}/{parts[0]}", name
        if word in sys.stdlib_module_names or word == "tankyard":
            names = [name for name in names if not words.isdisjoint(name.split("/")[-2:-1])]
        tops = [home.rsplit("/", up)[0] for up in range(home.count("/") + 1)]
        for top in dict.fromkeys([*tops, ""]):
            for name in names:
                if (parts := parts_below(top, name)) and words.issuperset(parts[:-1]):
                    return "/".join(parts), name
        if len(names) == 1 and not self.code(names[0]).has_robot and not names[0].endswith("/__init__.py"):
            return f"{word}.py", names[0]
        return "", ""

    def data_beside(self, main: str, codes: Iterable[Code]) -> dict[str, str]:
        """Whatever else in its folder a robot may open, each to its path there."""
        home, codes = posixpath.dirname(main), list(codes)
        below = {name: name[len(home) :].lstrip("/") for name in self.files if not home or name.startswith(f"{home}/")}
        return {
            name: place
            for name, place in below.items()
            if not any(map(is_zip, place.split("/")[:-1]))
            and (suffix_of(name) not in _NO_DATA or any(code.mentions(posixpath.basename(name)) for code in codes))
        }
