"""What Robocode's API needs of a running JVM before a robot can use it, and Java's errors as Python's."""

import functools
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jpype import JClass, JProxy

Bridge = JClass("tankyard.Bridge")
HiddenAccess = JClass("net.sf.robocode.security.HiddenAccess")

_PLUMBING = ("tankyard.", "org.jpype.", "java.", "jdk.", "sun.", "com.sun.", "net.sf.robocode.", "robocode.")
_MAX_FRAMES, _MAX_CAUSES = 10, 3
_ADVICE = {
    "java.lang.OutOfMemoryError": "That would pass the robot's memory limit. Keep less, or raise --memory-limit.",
    "java.lang.UnsupportedClassVersionError": "Install a later Java, and set JAVA_HOME to it.",
    "java.lang.NoClassDefFoundError": "That class is missing from the robot's jar or folder, or failed to start.",
}


def _private_field(class_name: str, name: str) -> Any:
    field = JClass("java.lang.Class").forName(class_name).getDeclaredField(name)
    field.setAccessible(True)
    return field


def connect() -> Any:
    """Return the bridge. `HiddenAccess.init` would do much of this, but it then starts Robocode's own engine."""
    for helper, owner, maker in (
        ("eventHelper", "robocode.Event", "createHiddenHelper"),
        ("bulletHelper", "robocode.Bullet", "createHiddenHelper"),
        ("statusHelper", "robocode.RobotStatus", "createHiddenSerializer"),
    ):
        make = JClass(owner).class_.getDeclaredMethod(maker)
        make.setAccessible(True)
        _private_field("net.sf.robocode.security.HiddenAccess", helper).set(None, make.invoke(None))
    bridge = JClass("net.sf.robocode.core.ContainerBase").instance = Bridge()
    console = Bridge.console(JProxy("java.util.function.Consumer", {"accept": _print}))
    JClass("java.lang.System").setOut(console)
    JClass("java.lang.System").setErr(console)
    return bridge


def _print(text: object) -> None:
    sys.stdout.write(str(text))


class Dice:
    """The generators behind `Math.random()` and `Utils.getRandom()`."""

    def __init__(self) -> None:
        of_math = _private_field("java.lang.Math$RandomNumberGeneratorHolder", "randomNumberGenerator").get(None)
        self._generators = [of_math, JClass("robocode.util.Utils").getRandom()]
        self._states = [_private_field("java.util.Random", "seed").get(each) for each in self._generators]

    def seed(self, *seeds: int) -> None:
        for generator, seed in zip(self._generators, seeds, strict=True):
            generator.setSeed(seed)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Draws made meanwhile leave no trace."""
        before = [state.get() for state in self._states]
        try:
            yield
        finally:
            for state, value in zip(self._states, before, strict=True):
                state.set(value)


def as_python_error(thrown: Any) -> Exception:
    """It reads like Java's own report, with only the author's lines."""
    name, frames = str(thrown.getClass().getName()), _authors_frames(thrown)
    lines = [str(thrown.getMessage() or ""), *frames]
    cause = thrown
    for _ in range(_MAX_CAUSES):
        if (cause := cause.getCause()) is None:
            break
        lines += [f"Caused by: {cause.toString()}", *_authors_frames(cause)]
    return _error_class(name, tuple(frames[:1]))("\n".join([*lines, _ADVICE.get(name, "")]).rstrip())


def _authors_frames(thrown: Any) -> list[str]:
    places = (str(frame.toString()).rpartition("/")[2] for frame in thrown.getStackTrace())
    of_this_call = itertools.takewhile(lambda place: not place.startswith("tankyard.Bridge.deliver"), places)
    own = (f"    at {place}" for place in of_this_call if not place.startswith(_PLUMBING))
    return list(itertools.islice(own, _MAX_FRAMES))


@functools.cache
def _error_class(name: str, _place: object) -> type[Exception]:
    """A class for each place, as the console shows one error of each class."""
    return type(name, (Exception,), {"__module__": "builtins"})


def python_text(text: Any) -> str:
    """Unlike `str`, it takes half a surrogate pair, which Java's text may hold."""
    return bytes(text.getBytes("UTF-8")).decode()
