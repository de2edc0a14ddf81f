"""Importing a Python robot from its file or folder."""

import ast
import builtins
import functools
import marshal
import random
import re
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, cast

import tankyard
from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.python import machine_calls, seeding, sharing
from tankyard.hosting.runtimes.python.ending import end_program
from tankyard.hosting.runtimes.python.numba_clock import NumbaWatcher
from tankyard.hosting.seat import BaseLoader, file_being_loaded
from tankyard.lazy import without_lazy_names
from tankyard.protocol.setup import Program
from tankyard.robot.basic import Robot
from tankyard.robot.inspection import CALLED_METHODS, overrides
from tankyard.robot.mistakes import describe_lack_of_robot
from tankyard.robot.runtime.garbage import collect_garbage
from tankyard.robot.runtime.link import Link
from tankyard.system import system

_DEFINED, _NOT_IN_NAMES = re.compile(rb"def (\w+)\("), re.compile(r"\W")  # once, and not in each forked robot


@functools.lru_cache(maxsize=256)
def _compiled(source: bytes, path: str) -> bytes:
    """Each battle makes its own code objects from this, as Python tunes them to the globals that they last ran with."""
    return marshal.dumps(compile(source, path, "exec", dont_inherit=True))


class _RobotLoader(SourceFileLoader):
    """Neither reads nor writes bytecode, which could hide an edit made within the same second."""

    def __init__(self, name: str, path: str, own_builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def get_code(self, fullname: str) -> CodeType:
        return cast(CodeType, marshal.loads(_compiled(self.get_data(self.path), self.path)))

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


class RobotModules:
    """A robot's own modules, under their plain names in every isolation, so that what it pickles always opens.

    Two robots in one process may each have a `helpers.py`, so `sys.modules` holds those of whichever imported last.
    """

    _lock = threading.RLock()
    _installed: ClassVar["RobotModules | None"] = None

    def __init__(self, program: Program, shared_random: random.Random) -> None:
        self._file, self._folder, self._shared_random = program.file, program.folder, shared_random
        is_usual = self._folder and Path(self._file).name.lower() == "robot.py"
        self._main = "robot" if is_usual else "robot_" + _NOT_IN_NAMES.sub("_", Path(self._file).stem)
        entries = Path(self._folder).iterdir() if self._folder else ()
        beside = {path.stem for path in entries if path.suffix == ".py" or any(path.glob("*.py"))}
        self._names = beside - sys.stdlib_module_names - {"tankyard"} | {self._main}
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._set_aside: dict[str, ModuleType] = {}  # its own while it is not installed; meanwhile, those it displaced
        self._swapped: list[str] | None = None  # their names, while it has imported nothing since
        self.on_import: Callable[[str, Sequence[str]], None] | None = None
        """Is told of any module that is not its own, before the robot has it."""

    def load(self) -> type[Robot]:
        """Run the robot's file, and return its one robot class."""
        loader = _RobotLoader(self._main, self._file, self._builtins)
        spec = spec_from_file_location(self._main, self._file, loader=loader)
        assert spec
        token = file_being_loaded.set(self._file)
        with self._lock:
            self.install()
            self._swapped = None
            sys.modules[self._main] = module = module_from_spec(spec)
            try:
                loader.exec_module(module)
            finally:
                file_being_loaded.reset(token)
        return _robot_class(module, self._file)

    def loaded(self) -> list[ModuleType]:
        """While it is installed."""
        own = map(sys.modules.get, self._imported_names())
        return [module for module in own if module and isinstance(getattr(module, "__loader__", None), _RobotLoader)]

    def _imported_names(self) -> list[str]:
        if not self._folder:
            return [self._main]
        return [name for name in list(sys.modules) if name.partition(".")[0] in self._names]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self._folder or name.partition(".")[0] not in self._names:
            return None
        spec = PathFinder.find_spec(name, path or [self._folder])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _RobotLoader(name, spec.loader.path, self._builtins)
        return spec

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        is_own = level or name.partition(".")[0] in self._names
        if self.on_import and not is_own:
            self.on_import(name, fromlist or ())
        if (name, fromlist, level) == ("tankyard", ("*",), 0):
            return without_lazy_names(tankyard)  # those would load the engine
        if name == "random" and not level:
            return self._random_module
        if not is_own:
            return builtins.__import__(name, globals, locals, fromlist, level)
        with self._lock:
            self.install()
            self._swapped = None
            return builtins.__import__(name, globals, locals, fromlist, level)

    @functools.cached_property
    def _random_module(self) -> ModuleType:
        module = ModuleType("random")
        vars(module).update(vars(random) | seeding.functions_of(self._shared_random))
        return module

    def install(self) -> None:
        if self._installed is not self:
            if self._installed:
                self._installed.uninstall()
            self._swap()
            sys.meta_path.insert(0, self)
            RobotModules._installed = self

    def uninstall(self) -> None:
        with self._lock:
            if self._installed is self:
                self._swap()
                sys.meta_path.remove(self)
                sys.path_importer_cache.pop(self._folder or self._file, None)
                RobotModules._installed = None

    def _swap(self) -> None:
        if self._swapped is None or not self.on_import:  # among other robots, anything may have been imported
            self._swapped = [*self._imported_names(), *self._set_aside]
        taken = {name: sys.modules.pop(name) for name in self._swapped if name in sys.modules}
        sys.modules.update(self._set_aside)
        self._set_aside = taken


class Loader(BaseLoader):
    _modules: RobotModules | None = None
    _holders: Sequence[object] = ()
    _on_import: Callable[[str, Sequence[str]], None] | None = None

    def claim_process(self, link: Link) -> None:
        seeding.seed_process(seeding.Generators(self.shared_random, self.setup.seed))
        if not self.setup.is_profiled:
            machine_calls.take_up(self.setup.program)
        if not self.setup.seat_layout:  # a robot that compiles or is stuck does not stay in a batch
            sys.meta_path.insert(0, NumbaWatcher(link.box))
            system.sample_work(link.note_whereabouts, 0.1)  # so that one that is stuck in a loop can be told where

    def share_process(
        self, before_each_turn: Callable[[Callable[[], object]], None], cannot: Callable[[], None]
    ) -> None:
        def on_import(name: str, parts: Sequence[str]) -> None:
            if not sharing.is_stateless(name):
                cannot()
            if name.startswith("numpy"):
                seeding.give_each_seat_numpys_generator(cannot)
            if name.startswith(("numpy", "pickle")) and self._modules:  # they look classes up by their modules
                before_each_turn(self._modules.install)
            if not sharing.watch(name, parts):
                cannot()

        seeding.current.set(seeding.Generators(self.shared_random, self.setup.seed))
        self._on_import = on_import

    def load(self) -> type[Robot]:
        self._modules = RobotModules(self.setup.program, self.shared_random)
        self._modules.on_import = self._on_import
        robot_class = self._modules.load()
        self._holders = [robot_class, *self._modules.loaded()]
        return robot_class

    def speed_up(self, robot: Robot) -> None:
        machine_calls.speed_up(robot)

    def release(self) -> bool:
        if self._modules:
            self._modules.uninstall()
        holds_files = any(hasattr(type(each), "close") for one in self._holders for each in vars(one).values())
        self._modules, self._holders = None, ()
        if holds_files:
            collect_garbage()
        return bool(self._on_import) and sharing.is_all_as_found()

    def end_process(self) -> bool:
        self._holders = ()
        return end_program(self._modules.loaded() if self._modules else ())


def _robot_class(module: ModuleType, file: str) -> type[Robot]:
    classes = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, type)))
    robots = [cls for cls in classes if issubclass(cls, Robot) and not cls.__module__.startswith("tankyard.robot.")]
    own = [cls for cls in robots if cls.__module__ == module.__name__] or robots
    final = [cls for cls in own if not any(other is not cls and issubclass(other, cls) for other in own)]
    if len(final) == 1:
        _check_indentation(final[0], file)
        return final[0]
    if final:
        raise RobotLoadError(
            f"{file}, line {_line_of(final[1], file)}: this file has {len(final)} robots "
            f"({', '.join(cls.__name__ for cls in final)}). Keep one here, and give each other its own file."
        )
    plain = next((cls for cls in classes if cls.__module__ == module.__name__ and hasattr(cls, "run")), None)
    raise RobotLoadError(describe_lack_of_robot(file, plain.__name__ if plain else None))


def _check_indentation(robot_class: type[Robot], file: str) -> None:
    """Refuse a handler that stands outside the class or inside a method, where nothing would call it."""
    source = Path(file).read_bytes()
    written = {name.decode() for name in _DEFINED.findall(source)}
    if missing := {name for name in written & CALLED_METHODS if not overrides(robot_class, name)}:
        nodes = list(ast.walk(ast.parse(source)))
        methods = [method for node in nodes if isinstance(node, ast.ClassDef) for method in node.body]
        missing -= {node.id for node in nodes if isinstance(node, ast.Name)}  # it is handed to something
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and node.name in missing and node not in methods:
                raise RobotLoadError(
                    f"{file}, line {node.lineno}: {node.name} is never called, as it is not a method of "
                    f"{robot_class.__name__}. Indent its def by one step from `class`, and give it self."
                )


def _line_of(cls: type, file: str) -> int:
    nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    return next((node.lineno for node in nodes if isinstance(node, ast.ClassDef) and node.name == cls.__name__), 1)
