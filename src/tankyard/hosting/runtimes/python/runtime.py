"""Python robots, from the engine's side."""

from contextlib import ExitStack

from tankyard.files import temporary_folder
from tankyard.hosting.runtimes.base import Advice, Launch, Runtime
from tankyard.hosting.source import MAIN_FILE, PYTHON_LOADER, RobotSource, check_size, main_file, unpack
from tankyard.protocol.setup import Program


class PythonRuntime(Runtime):
    id = PYTHON_LOADER
    advice = Advice(
        loops="self.ahead(...), self.do_nothing() or self.execute()",
        sleeps="self.do_nothing()",
        loads_slowly="Move its loop or its heavy work from the top of the file into run",
        catches_everything="Write `except Exception:`, not `except:`",
    )

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        if not source.path:
            return Launch(Program(), memory_limit, maker=source.maker)
        if source.path.is_file():
            check_size(source.path)
        file = inside = source.path.resolve()
        if source.path.suffix.lower() == ".zip" and inside.is_file():
            inside = unpack(source.path, cleanup.enter_context(temporary_folder()))
        if folder := str(inside) * inside.is_dir():
            file = main_file(inside) or inside / MAIN_FILE
            check_size(file)
        return Launch(Program(f"{__package__}.loading", str(file), folder), memory_limit, [inside])
