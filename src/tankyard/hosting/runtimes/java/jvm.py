"""What Robocode's API needs of a running JVM before a robot can use it, and Java's errors as Python's."""

import functools
import itertools
import sys
from typing import Any

from jpype import JClass, JProxy

Bridge = JClass("tankyard.Bridge")
HiddenAccess = JClass("net.sf.robocode.security.HiddenAccess")
Bridge.connectHelpers()

JDK_PACKAGES = "java.", "jdk.", "sun.", "com.sun."
PLUMBING_PACKAGES = *JDK_PACKAGES, "tankyard.", "org.jpype.", "net.sf.robocode.", "robocode."
_MAX_FRAMES, _MAX_CAUSES = 10, 3
_ADVICE = {
    "java.lang.OutOfMemoryError": "That would pass the robot's memory limit. Keep less, or raise --memory-limit.",
    "java.lang.UnsupportedClassVersionError": "Install a later Java, and set JAVA_HOME to it.",
    "java.lang.NoClassDefFoundError": "That class is missing from the robot's jar or folder, or failed to start.",
}


def private_field(class_name: str, name: str) -> Any:
    field = JClass("java.lang.Class").forName(class_name).getDeclaredField(name)
    field.setAccessible(True)
    return field


def new_bridge(jar: str, data_dir: str) -> Any:
    """It takes over the JVM's console and `user.home`."""
    return Bridge(jar, data_dir, _PRINTER)


def _print(text: object) -> None:
    sys.stdout.write(str(text))


_PRINTER = JProxy("java.util.function.Consumer", {"accept": _print})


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
    of_this_call = itertools.takewhile(lambda place: not place.startswith("tankyard.Bridge.dispatch"), places)
    own = (f"    at {place}" for place in of_this_call if not place.startswith(PLUMBING_PACKAGES))
    return list(itertools.islice(own, _MAX_FRAMES))


@functools.cache
def _error_class(name: str, _place: object) -> type[Exception]:
    """A class for each place, as the console shows one error of each class."""
    return type(name, (Exception,), {"__module__": "builtins"})


def python_text(text: Any) -> str:
    """Unlike `str`, it takes half a surrogate pair, which Java's text may hold."""
    return bytes(text.getBytes("UTF-8")).decode()
