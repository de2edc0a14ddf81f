"""Importing a Python robot from its file or folder."""

import builtins
import itertools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tankyard.errors import RobotLoadError
from tankyard.robot.basic import Robot

_numbers = itertools.count()


class _FreshLoader(SourceFileLoader):
    """Neither reads nor writes bytecode, which could hide an edit made within the same second."""

    namespace: dict[str, Any] | None = None

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        if self.namespace:
            vars(module)["__builtins__"] = self.namespace
        super().exec_module(module)


class PrivateModules:
    """Keeps a robot's modules apart in a shared process, where two folders may each have a `helpers.py`."""

    def __init__(self, folder: Path | None) -> None:
        self.package = f"tankyard_robot_{next(_numbers)}"
        self._search_path = [str(folder)] if folder else []
        self.namespace = vars(builtins) | {"__import__": self._import} if folder else None
        sys.modules[self.package] = ModuleType(self.package)
        sys.modules[self.package].__path__ = self._search_path
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{self.package}.") else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FreshLoader(name, spec.loader.path)
            spec.loader.namespace = self.namespace
        return spec

    def _import(self, name: str, scope: Any = None, _: Any = None, fromlist: Any = (), level: int = 0) -> ModuleType:
        top = name.partition(".")[0]
        if level or top in sys.stdlib_module_names or not PathFinder.find_spec(top, self._search_path):
            return builtins.__import__(name, scope, None, fromlist, level)
        module = builtins.__import__(f"{self.package}.{name}", scope, None, fromlist)
        return module if fromlist else sys.modules[f"{self.package}.{top}"]

    def close(self) -> None:
        sys.meta_path.remove(self)
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == self.package]:
            del sys.modules[name]
        for folder in self._search_path:
            sys.path_importer_cache.pop(folder, None)


def load(setup: dict[str, Any], private: PrivateModules | None = None) -> type[Robot]:
    """Run the robot's file, and return its one robot class."""
    file = setup["file"]
    name = f"{private.package}.robot" if private else "robot"
    if setup["folder"] and not private:
        sys.path.append(setup["folder"])
    loader = _FreshLoader(name, file)
    loader.namespace = private.namespace if private else None
    spec = spec_from_file_location(name, file, loader=loader)
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    loader.exec_module(module)
    return _robot_class(module, file)


def _robot_class(module: ModuleType, file: str) -> type[Robot]:
    classes = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, type)))
    robots = [cls for cls in classes if issubclass(cls, Robot) and not cls.__module__.startswith("tankyard.robot.")]
    own = [cls for cls in robots if cls.__module__ == module.__name__] or robots
    final = [cls for cls in own if not any(other is not cls and issubclass(other, cls) for other in own)]
    if len(final) == 1:
        return final[0]
    if final:
        raise RobotLoadError(
            f"{file}, line {_line_of(final[1], file)}: this file has {len(final)} robots "
            f"({', '.join(cls.__name__ for cls in final)}). Keep one here, and give each other its own file."
        )
    plain = next((cls for cls in classes if cls.__module__ == module.__name__ and hasattr(cls, "run")), None)
    raise RobotLoadError(
        f"{file}, line {_line_of(plain, file)}: this file has no robot. Start it with `from tankyard import Robot`, "
        f"and write `class {plain.__name__ if plain else 'MyRobot'}(Robot):`."
    )


def _line_of(cls: type | None, file: str) -> int:
    import ast

    nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    return next(
        (node.lineno for node in nodes if isinstance(node, ast.ClassDef) and cls and node.name == cls.__name__), 1
    )
