"""In the robot's own process: start the JVM, and only then import what needs one."""

import gc
import sys
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from tempfile import NamedTemporaryFile, gettempdir
from typing import TYPE_CHECKING, Any

from tankyard.hosting.runtimes.java import protocol_numbers
from tankyard.hosting.runtimes.java.installation import BRIDGE
from tankyard.hosting.seat import BaseLoader
from tankyard.protocol import mailbox, turn_clock
from tankyard.robot.basic import Robot
from tankyard.robot.runtime.link import Link

if TYPE_CHECKING:
    from tankyard.hosting.runtimes.java.stand_in import LoadedClass

_JVM_OPTIONS = (
    # Little address space, and no threads or files that a robot does not need
    *("-Xms32m", "-XX:+UseSerialGC", "-XX:CompressedClassSpaceSize=64m", "-XX:ReservedCodeCacheSize=64m"),
    *("-XX:-UsePerfData", "-XX:+DisableAttachMechanism", "-XX:+SuppressFatalErrorMessage", "-Xrs"),
    # One compiler thread of each kind, from the start, so that the engine can leave them off the robot's clock
    *("-XX:CICompilerCount=2", "-XX:-UseDynamicNumberOfCompilerThreads"),
    # Each battle's classes are compiled afresh, so only code that is 20 times as hot as usual gets the costly compiler
    *("-XX:Tier4InvocationThreshold=100000", "-XX:Tier4MinInvocationThreshold=12000"),
    *("-XX:Tier4CompileThreshold=300000", "-XX:Tier4BackEdgeThreshold=800000"),
    # Most code never gets there, so it should not pay for counting its branches and calls
    *("-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions"),
    *("-XX:-C1ProfileBranches", "-XX:-C1ProfileCalls", "-XX:-C1ProfileCheckcasts"),
    *("-XX:Tier3InvokeNotifyFreqLog=13", "-XX:Tier3BackedgeNotifyFreqLog=16"),  # nor for asking often if it has
    "-XX:ArchiveRelocationMode=0",  # moving the JDK's shared classes would copy them
    # The same play on every machine
    *("-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-XX:-OmitStackTraceInFastThrow"),
    # For seeding, the pipes of the hand-over, and the thread's clock
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in ("io", "lang", "util", "util.concurrent")),
    "--add-opens=java.management/sun.management=ALL-UNNAMED",
    # As -javaagent, which would also make the JVM work out its modules afresh
    f"-agentlib:instrument={BRIDGE}",
)
# A thread can be sampled only where it checks for that, so a loop without checks would be put down to its caller.
_PROFILING_OPTIONS = "-XX:+UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=1000"


class Loader(BaseLoader):
    """One for each battle. The JVM is the process's, and the first starts it."""

    _java: "LoadedClass | None" = None

    def load(self) -> type[Robot]:
        turn_clock.cpu_clock = time.thread_time_ns  # as Java reads it, without the threads of its compiler
        program = self.setup.program
        _start_jvm(program.options, _PROFILING_OPTIONS if self.setup.is_profiled else ())
        _unpack_data(Path(program.file), program.options["class_name"], Path(self.setup.data_dir))

        from tankyard.hosting.runtimes.java.stand_in import LoadedClass, stand_in_for

        assert self.channel  # a Java robot always has a process of its own
        self._java = LoadedClass(self.setup, self.channel)
        return stand_in_for(self._java, program.options)

    def profiling(self, end_turn: Callable[[], object], link: Link) -> Callable[[], None]:
        def end_profiled_turn() -> None:
            if self._java and link.box.call == mailbox.END_ROUND and not link.box.resigned:
                from tankyard.hosting.runtimes.java.samples import send_samples

                send_samples(link, self._java.take_samples())
            end_turn()

        return end_profiled_turn

    def release(self) -> bool:
        if self._java is None:
            return False

        from tankyard.hosting.runtimes.java.reuse import keeps_to_its_classes

        return keeps_to_its_classes(self.setup.program.file) and self._java.release()


def _start_jvm(java: Mapping[str, Any], more_options: Sequence[str]) -> None:
    sys.modules.setdefault("numpy", None)  # type: ignore[arg-type]  # JPype would import it, which takes time
    import jpype

    if not jpype.isJVMStarted():
        options = f"-Xmx{java['heap'] >> 20}m", f"-Djava.io.tmpdir={gettempdir()}", *protocol_numbers.as_options()
        gc.disable()  # all that JPype makes now lasts, and would slow the collections after each battle
        jpype.startJVM(
            *_JVM_OPTIONS, *more_options, *options, jvmpath=java["jvm"], classpath=java["class_path"], interrupt=False
        )
        gc.freeze()
        gc.enable()


def _unpack_data(jar_path: Path, class_name: str, data_dir: Path) -> None:
    """The data files that came with the robot, unless it has its own by now."""
    prefix = f"{class_name.replace('.', '/')}.data/"
    with zipfile.ZipFile(jar_path) as jar:
        for entry in jar.infolist():
            name = PurePosixPath(entry.filename.removeprefix(prefix))
            is_plain = not (name.is_absolute() or ".." in name.parts or set("\\:") & set(str(name)))
            target = data_dir / name
            if entry.filename.startswith(prefix) and is_plain and not entry.is_dir() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                # Whole or not at all: a twin in the same battle shares the folder.
                with jar.open(entry) as packed, NamedTemporaryFile(dir=target.parent, delete=False) as copy:
                    copyfileobj(packed, copy)
                Path(copy.name).replace(target)
