"""Finding and loading a scene: a Python file that sets up a world."""

import sys
import traceback
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from tankyard.errors import TankyardError
from tankyard.world.checks import is_users
from tankyard.world.simulation import LOADING_SCENE
from tankyard.world.world import World

_BUNDLED = Path(__file__).with_name("scenes")


class SceneError(TankyardError):
    """A scene cannot be found, or its code has failed."""


def find_scene(scene: str | Path) -> Path:
    """A scene's file, given its path or a bundled scene's name."""
    if Path(scene).is_file():
        return Path(scene)
    bundled = {path.stem: path for path in sorted(_BUNDLED.glob("[a-z]*.py"))}
    if (name := str(scene).strip().lower()) in bundled:
        return bundled[name]
    raise SceneError(f"There is no scene {str(scene)!r}. Give a Python file, or one of: {', '.join(bundled)}.")


def load_scene(scene: str | Path) -> World:
    """Run a scene, given by path or by name, and return its world: the one called `world`, or else its only one."""
    path = find_scene(scene)
    try:
        source = path.read_bytes()
    except OSError as error:
        raise SceneError(f"Cannot read the scene {path}: {error.strerror}.") from None
    module = sys.modules["__scene__"] = ModuleType("__scene__")  # dataclasses look their module up
    module.__file__ = str(path)
    if path.parent != _BUNDLED and (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    loading = LOADING_SCENE.set(True)
    try:
        with blaming_the_scene():
            exec(compile(source, path, "exec"), vars(module))
    finally:
        LOADING_SCENE.reset(loading)
    worlds = {name: value for name, value in vars(module).items() if isinstance(value, World)}
    if "world" not in worlds and len(set(worlds.values())) != 1:
        raise SceneError(f"{path} must set a variable `world` at its top level, as in `world = World(20, 20)`.")
    world = worlds.get("world") or next(iter(worlds.values()))
    # A waiting script holds its scene's variables, and would keep the world in memory through them.
    vars(module).update({name: weakref.proxy(world) for name, value in worlds.items() if value is world})
    return world


@contextmanager
def blaming_the_scene() -> Iterator[None]:
    """Turn an error in a scene's code into a message that shows the author's lines, and none of ours."""
    try:
        yield
    except Exception as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if is_users(frame.filename) and Path(frame.filename).name != "contextlib.py"
        ]
        cause = [str(error)] if isinstance(error, TankyardError) else traceback.format_exception_only(error)
        raise SceneError("".join(["The scene failed.\n", *traceback.format_list(frames), *cause]).rstrip()) from error
