"""Whether a Python robot's battles can share a process. Where we cannot tell, they cannot.

Each battle has its own modules, so what they have in common is what the robot imports. That must be a module that keeps
nothing for its callers, and the robot must leave it as it found it.
"""

import operator
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

_STATELESS = re.compile(
    r"""__future__|abc|array|bisect|cmath|collections(\.abc)?|contextlib|copy|csv|dataclasses|enum|fractions|functools
    |heapq|itertools|json|math|numbers|numpy(\.(fft|linalg|polynomial|random|typing))?|operator|pathlib|pickle|random|re
    |statistics|string|struct|time|types|typing|tankyard(\.(errors|rules|robot\.\w+|samples(\.\w+)*))?""",
    re.VERBOSE,
)
_MOST_OPEN_FILES = 32  # the limit on those is the process's
_Namespace = Any  # a dict, or a class's view of one
_watched: dict[int, tuple[object, _Namespace, list[object], dict[str, object]]] = {}
_watched_imports: set[tuple[str, ...]] = set()


def is_stateless(module_name: str) -> bool:
    return bool(_STATELESS.fullmatch(module_name))


def watch(module_name: str, parts: Sequence[str]) -> bool:
    """Import a module, and note how it stands before any robot has had it. False if one of `parts` has state."""
    if (module_name, *parts) not in _watched_imports:
        with suppress(ImportError):  # which the robot's own import will raise
            module = __import__(module_name, fromlist=parts or ["__name__"])
            asked_for = (getattr(module, part, None) for part in parts)
            if not all(is_stateless(each.__name__) for each in asked_for if isinstance(each, ModuleType)):
                return False
            for each in module, sys.modules[package := module_name.partition(".")[0]]:
                _watch(each, package)
        _watched_imports.add((module_name, *parts))
    return True


def _watch(owner: object, package: str) -> None:
    if id(owner) not in _watched:
        namespace = owner if isinstance(owner, dict) else vars(owner)
        _note(owner, namespace)
        for part in list(_parts_of(owner, namespace, package)):
            _watch(part, package)


def _note(owner: object, namespace: _Namespace) -> None:
    _watched[id(owner)] = owner, namespace, list(namespace.values()), dict(namespace)


def _parts_of(owner: object, namespace: _Namespace, package: str) -> Iterator[object]:
    if isinstance(owner, type):
        yield from (base for base in owner.__mro__[1:] if base.__module__ != "builtins")
    elif isinstance(owner, ModuleType):
        for name, value in list(namespace.items()):
            is_ours = isinstance(value, ModuleType) and value.__name__.partition(".")[0] == package
            is_offered = is_ours and (package != "tankyard" or is_stateless(value.__name__))
            if not name.startswith("_") and (is_offered or isinstance(value, type | FunctionType | dict)):
                yield value


def is_all_as_found() -> bool:
    for owner, namespace, values, before in list(_watched.values()):
        if len(namespace) != len(values) or not all(map(operator.is_, namespace.values(), values)):
            changed = (name for name in {*namespace, *before} if namespace.get(name, ...) is not before.get(name, ...))
            if not all(_is_pythons_doing(name, namespace, before) for name in changed):
                return False
            _note(owner, namespace)
    return _is_far_from_limits()


def _is_pythons_doing(name: str, namespace: _Namespace, before: dict[str, object]) -> bool:
    """Such as a submodule that is loaded on first use, or what `copy` notes on a class."""
    is_loaded_late = isinstance(value := namespace.get(name), ModuleType) and value.__name__ in sys.modules
    return name not in before and (
        is_loaded_late or name in ("__slotnames__", "__annotations__", "__warningregistry__")
    )


def _is_far_from_limits() -> bool:
    """A confined process's memory and open files are for one battle, and another's use must never cost it any."""
    with suppress(OSError, ImportError):
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        peak = re.search(r"VmPeak:\s*(\d+)", Path("/proc/self/status").read_text())
        if peak and 0 < limit < 2 * 1024 * int(peak[1]):
            return False
        os.close(lowest_free := os.dup(0))
        return lowest_free < _MOST_OPEN_FILES
    return True
