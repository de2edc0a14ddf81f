"""The languages that robots can be written in. A new one is a folder beside this file, and a line here."""

from tankyard.hosting.runtimes.base import Runtime
from tankyard.hosting.runtimes.java.runtime import JavaRuntime
from tankyard.hosting.runtimes.python.runtime import PythonRuntime
from tankyard.hosting.source import RobotSource

RUNTIMES: list[Runtime] = [PythonRuntime(), JavaRuntime()]


def runtime_of(source: RobotSource) -> Runtime:
    return next(runtime for runtime in RUNTIMES if runtime.id == source.loader)
