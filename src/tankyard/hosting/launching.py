"""Choosing and starting the right host for a robot."""

import math
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tankyard.errors import RobotLoadError
from tankyard.hosting.calibration import default_allowance
from tankyard.hosting.confinement.consent import require_consent
from tankyard.hosting.confinement.linux import sandbox
from tankyard.hosting.confinement.own_process import ProcessHost
from tankyard.hosting.confinement.this_process import LocalHost
from tankyard.hosting.host import Host
from tankyard.hosting.runtimes.java.host import start_jvm
from tankyard.hosting.runtimes.java.installation import find_runtime
from tankyard.hosting.runtimes.java.jars import as_jar
from tankyard.hosting.source import (
    JAVA_LOADER,
    LOADER_MODULES,
    MAIN_FILE,
    PYTHON_LOADER,
    RobotSource,
    check_size,
    main_file,
    unpack,
)
from tankyard.hosting.timekeeping import Allowances
from tankyard.protocol.mailbox import Layout
from tankyard.settings import Hosting, Isolation

MB = 2**20


def allowances_of(hosting: Hosting) -> Allowances:
    return Allowances(default_allowance() if hosting.time_limit == "calibrated" else hosting.time_limit or math.inf)


def warm_up(hosting: Hosting) -> None:
    """Begin what takes time, so that it is ready when a robot needs it."""
    if hosting.isolation == "sandbox" and sys.platform == "linux":
        sandbox.warm_up()


def isolation_of(source: RobotSource, hosting: Hosting) -> Isolation:
    """Where this robot will run. It may ask the user, and raises rather than run it less confined than wanted."""
    if source.path is None:
        return "none"
    if hosting.isolation == "sandbox" and (problem := sandbox.confinement_problem()):
        require_consent(source.path, problem)
        return "process"
    return "process" if hosting.isolation == "none" and source.loader != PYTHON_LOADER else hosting.isolation


class Launcher:
    """Starts one robot, as often as it needs to start afresh."""

    def __init__(self, source: RobotSource, hosting: Hosting, cleanup: ExitStack) -> None:
        self._source, self._hosting = source, hosting
        self._isolation = isolation_of(source, hosting)
        self._file = source.path and source.path.resolve()
        self._folder: Path | None = None
        self._java = find_runtime() if source.loader == JAVA_LOADER else None
        try:
            if self._java:
                self._file = as_jar(source, Path(cleanup.enter_context(tempfile.TemporaryDirectory())).resolve())
            elif source.path and source.loader == PYTHON_LOADER:
                self._find_python_files(source.path, cleanup)
        except OSError as error:
            raise RobotLoadError(f"{source.path} cannot be read: {error.strerror}.") from None

    def _find_python_files(self, path: Path, cleanup: ExitStack) -> None:
        if path.is_file():
            check_size(path)
        if path.suffix.lower() == ".zip" and path.is_file():
            self._folder = unpack(path, Path(cleanup.enter_context(tempfile.TemporaryDirectory())).resolve())
        elif path.is_dir():
            self._folder = path.resolve()
        if self._folder:
            self._file = main_file(self._folder) or self._folder / MAIN_FILE
            check_size(self._file)

    def as_the_author_knows_it(self, text: str) -> str:
        """Text with the robot's paths as they were entered, in place of absolute or unpacked ones."""
        inside = self._folder or self._file
        return text.replace(str(inside), str(self._source.path)) if inside else text

    def start(self, layout: Layout, setup: dict[str, Any]) -> Host:
        source = self._source
        setup = setup | {
            "loader": LOADER_MODULES[source.loader],
            "options": dict(source.options),
            "file": self._file and str(self._file),
            "folder": self._folder and str(self._folder),
            "data_quota": int(self._hosting.data_quota * MB),
        }
        memory_limit = int(self._hosting.memory_limit * MB)
        if self._java:
            return start_jvm(layout, setup, self._java, memory_limit, confined=self._isolation == "sandbox")
        if self._isolation == "none":
            return LocalHost(layout, setup, source.maker)
        if self._isolation == "process":
            return ProcessHost(layout, setup)
        assert self._file
        return sandbox.SandboxHost(layout, setup, [self._folder or self._file], memory_limit)
