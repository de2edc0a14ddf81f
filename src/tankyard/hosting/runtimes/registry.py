"""The languages that robots can be written in. A new one is a folder beside this file, and a line here."""

from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.base import Runtime
from tankyard.hosting.runtimes.java.runtime import JavaRuntime
from tankyard.hosting.runtimes.python.runtime import PythonRuntime
from tankyard.hosting.source import RobotSource

RUNTIMES: list[Runtime] = [PythonRuntime(), JavaRuntime()]


def runtime_of(source: RobotSource) -> Runtime:
    for runtime in RUNTIMES:
        if runtime.id == source.loader:
            return runtime
    raise RobotLoadError(f"{source.label} is in a language that this version lacks. Upgrade tankyard.")
