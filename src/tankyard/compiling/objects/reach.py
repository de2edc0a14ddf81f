"""All the author's code and constants that some classes lead to. Compiled code holds while none of that changes."""

import enum
import functools
import hashlib
import inspect
import linecache
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from tankyard.compiling.objects.shapes import is_array, number_shape

MOST_CONSTANT_BYTES = 10**6  # of an array. Numba keeps a larger one's address, which another process cannot use
_LIBRARIES = sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()
_AUTHORS_PART_OF_OURS = "tankyard.samples"


class Reach:
    def __init__(self, root: type) -> None:
        self._package = root.__module__.partition(".")[0]
        self.classes: list[type] = []
        self.functions: list[FunctionType] = []
        self.sources: dict[str, str] = {}
        """By file name. The lists and this are in the same order wherever the files are."""
        self.names: set[str] = set()
        """Of all the attributes and globals that the code mentions."""
        self._seen: dict[object, object] = {}  # each keeps its value alive, so that its id stays its own
        self._digest = hashlib.sha256()
        self.add(root)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    def note(self, *facts: object) -> None:
        self._digest.update(repr(facts).encode(errors="backslashreplace"))

    def is_authors(self, thing: Any) -> bool:
        """Whether a module, class or function is neither ours nor a library's."""
        name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None) or ""
        if is_ours(name):
            return False
        if name.partition(".")[0] in (self._package, "tankyard", "__main__"):
            return True
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return name.partition(".")[0] not in sys.stdlib_module_names and not file.startswith(_LIBRARIES)

    def add(self, value: Any, names: Iterable[str] = ()) -> None:
        """`names` are the attributes that may be taken from it, if it is a module."""
        value = getattr(value, "py_func", value) if type(value).__name__ == "CPUDispatcher" else value
        if isinstance(value, ModuleType):
            self.note(value.__name__)
            if self.is_authors(value) and self._is_new(value, names):
                self._add_named(vars(value), names)
        elif isinstance(value, type | FunctionType):
            self.note(value.__module__ if not self.is_authors(value) else "", value.__qualname__)
            if self.is_authors(value) and self._is_new(value):
                self._add_class(value) if isinstance(value, type) else self._add_function(value)
        elif isinstance(value, property | staticmethod | classmethod):
            for part in "fget", "fset", "__func__":
                self.add(getattr(value, part, None))
        elif isinstance(value, tuple | list):
            self.add(type(value))
            self.note(len(value))
            for item in value if isinstance(value, tuple) or self._is_new(value) else ():
                self.add(item)
        elif is_array(value):
            self.note(value.dtype, value.shape)
            if value.nbytes <= MOST_CONSTANT_BYTES and not value.dtype.hasobject:
                self._digest.update(value.tobytes())
        elif value is None or number_shape(value) or isinstance(value, str | enum.Enum):
            self.note(value)
        else:
            self.note(getattr(value, "__name__", None), value if type(value).__module__ == "numpy.dtypes" else None)
            self.add(type(value))
            if self.is_authors(type(value)) and self._is_new(value, names):  # the code may read its attributes
                self._add_named({name: getattr(value, name) for name in names if _has(value, name)}, names)

    def _is_new(self, value: object, names: object = None) -> bool:
        is_new = (id(value), names) not in self._seen
        self._seen[id(value), names] = value
        return is_new

    def _add_named(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        for name in names:
            if name in namespace:
                self.note(name)
                self.add(namespace[name], names)

    def _add_class(self, cls: type) -> None:
        self.classes.append(cls)
        for base in cls.__bases__:
            self.add(base)
        for name, member in vars(cls).items():
            if not name.startswith("__") or callable(member):
                self.note(name)
                self.add(member)
        for name, annotation in annotations_of(cls).items():
            self.note(name)
            self._add_annotation(annotation)

    def _add_annotation(self, annotation: Any) -> None:
        self.add(getattr(annotation, "__origin__", annotation))
        for argument in getattr(annotation, "__args__", ()):
            self._add_annotation(argument)

    def _add_function(self, function: FunctionType) -> None:
        file = function.__code__.co_filename
        if file not in self.sources:
            self.sources[file] = source_of(file)
            self.note(self.sources[file])
        self.functions.append(function)
        codes = list(_codes_in(function.__code__))
        names = tuple(dict.fromkeys(name for code in codes for name in code.co_names))
        self.names.update(names)
        self.note(function.__code__.co_firstlineno, [code.co_code for code in codes])
        self._add_named(function.__globals__, names)
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        for value in *defaults, *closure_of(function).values():
            self.add(value, names)


def _has(value: object, name: str) -> bool:
    """Whether it has this attribute, and that is not a method."""
    try:
        return not callable(getattr(value, name))
    except Exception:
        return False


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "tankyard" and not module.startswith(_AUTHORS_PART_OF_OURS)


def annotations_of(cls: type) -> dict[str, Any]:
    """Its own, without its bases'. One that cannot be worked out stays a text."""
    methods = (member for member in vars(cls).values() if isinstance(member, FunctionType))
    module = next((each.__globals__ for each in methods if each.__globals__.get("__name__") == cls.__module__), None)
    namespace = module or vars(sys.modules.get(cls.__module__, sys))
    return {name: evaluated(value, namespace) for name, value in inspect.get_annotations(cls).items()}


def evaluated(annotation: Any, namespace: dict[str, Any]) -> Any:
    annotation = getattr(annotation, "__forward_arg__", annotation)
    try:
        if isinstance(annotation, str):
            return evaluated(eval(annotation, namespace), namespace)
        if getattr(annotation, "__origin__", None) is list:
            return list[evaluated(annotation.__args__[0], namespace)]  # type: ignore[misc]
    except Exception:
        pass
    return annotation


def closure_of(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def source_of(file: str) -> str:
    """Empty if Python has not kept it. A notebook's cell has a name, but no file."""
    try:
        return decode_source(Path(file).read_bytes())
    except (OSError, ValueError):
        return "".join(linecache.getlines(file))


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@functools.cache
def digest_of_files(*places: Path) -> str:
    """Of these files, and of the Python files in these folders."""
    files = [file for place in places for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()
