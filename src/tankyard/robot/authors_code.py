"""Which code is an author's, and what it says."""

import functools
import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, GetSetDescriptorType, MethodDescriptorType, ModuleType
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_SAMPLES = str(_PACKAGE / "samples")
_LIBRARIES = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
_MACHINE_CODE = GetSetDescriptorType, MethodDescriptorType
_FINDS_BY_NAME = {"getattr", "getmembers", "dir", "vars", "__dict__", "methodcaller", "attrgetter", "eval", "exec"}


@functools.cache
def is_authors(filename: str) -> bool:
    """Whether code in this file is a robot's, or a library's that it uses, and not tankyard's own."""
    path = Path(filename)
    return path.is_relative_to(_SAMPLES) or not (path.is_relative_to(_PACKAGE) or "<frozen" in filename)


def is_in_robots_file(filename: str) -> bool:
    """Like `is_authors`, but leaving out the standard library and installed packages."""
    is_library = filename.startswith((*_LIBRARIES, "<string>")) and not filename.startswith(_SAMPLES)  # or `python -c`
    return is_authors(filename) and not is_library


def source_of(file: str | Path) -> str:
    """Good enough to search. Empty if there is no such file, as for a notebook's cell."""
    try:
        return Path(file).read_text("utf-8-sig", errors="replace") if Path(file).is_file() else ""
    except OSError:
        return ""


def authors_members(robot_class: type) -> dict[str, Any]:
    classes = [cls for cls in robot_class.__mro__[:-1] if not cls.__module__.startswith("tankyard.robot.")]
    return {name: value for cls in reversed(classes) for name, value in written_members(cls).items()}


def written_members(cls: type) -> dict[str, Any]:
    """Without the machine code that may have been put in the class, in place of members that it inherits."""
    return {name: value for name, value in vars(cls).items() if type(value) not in _MACHINE_CODE}


def code_in(values: Iterable[Any]) -> Iterator[CodeType]:
    """Of these functions and classes, and of the functions inside them."""
    for value in values:
        if isinstance(value, property):
            yield from code_in([value.fget, value.fset])
        elif isinstance(value, staticmethod | classmethod):
            yield from code_in([value.__func__])
        elif isinstance(value, FunctionType):
            yield from code_in([value.__code__, vars(value).get("__wrapped__")])
        elif isinstance(value, CodeType):
            yield value
            yield from code_in(value.co_consts)
        elif isinstance(value, type) and not value.__module__.startswith("tankyard."):
            yield from code_in(member for member in vars(value).values() if not isinstance(member, type))


class AuthorsCode:
    """A robot's class and its helpers. Each part is looked at only when it is needed."""

    def __init__(self, robot_class: type, folder: str = "") -> None:
        self.robot_class, self._folder = robot_class, folder
        self.members = authors_members(robot_class)
        self.methods = {
            name: member
            for name, member in self.members.items()
            if isinstance(member, FunctionType) and is_in_robots_file(member.__code__.co_filename)
        }

    @functools.cached_property
    def sources(self) -> dict[str, str]:
        """Of the files that its methods are in."""
        return {file: source_of(file) for file in sorted({each.__code__.co_filename for each in self.methods.values()})}

    @functools.cached_property
    def helpers(self) -> list[Any]:
        """What those files define and import, with the contents of the author's own modules."""
        spaces = {id(method.__globals__): method.__globals__ for method in self.methods.values()}
        values = [value for space in spaces.values() for value in space.values()]
        modules = [vars(value) for value in values if type(value) is ModuleType]
        own = [module for module in modules if is_in_robots_file(module.get("__file__") or "<frozen")]
        return values + [value for module in own for value in module.values()]

    @functools.cached_property
    def _codes(self) -> list[CodeType]:
        return list(code_in([*self.robot_class.__mro__[:-1], *self.helpers]))

    @functools.cached_property
    def all_text(self) -> str:
        """With the rest of a robot's folder, which it may import later."""
        files = {Path(code.co_filename) for code in self._codes if is_in_robots_file(code.co_filename)}
        return "\n".join(map(source_of, files.union(Path(self._folder).rglob("*.py") if self._folder else ())))

    def may_call(self, name: str) -> bool:
        """Whether anything could reach this method."""
        if any(name in code.co_names for code in self._codes):
            return True
        code = self.members[name].__code__
        first_line = "".join(source_of(code.co_filename).split("\n")[code.co_firstlineno - 1 : code.co_firstlineno])
        if first_line.lstrip().startswith("@") or sum(each is self.members[name] for each in self.members.values()) > 1:
            return True
        if re.search(rf"(?<!def )\b{name}\b", self._outside_strings):
            return True
        searchers = [each for each in self._codes if _FINDS_BY_NAME.intersection(each.co_names)]
        return any(is_in_robots_file(each.co_filename) for each in searchers) and self._has_start_of(name)

    def _has_start_of(self, name: str) -> bool:
        """Whether a string could be made into the name, as `f"on_{state}"` can."""
        return any(name.startswith(start) for start in re.findall(r"[\"'](\w+)[\"'{%]", self.all_text))

    @functools.cached_property
    def _outside_strings(self) -> str:
        return re.sub(r"(?s:\"\"\".*?\"\"\"|'''.*?''')|\"[^\"\n]*\"|'[^'\n]*'|#.*", "", self.all_text)
