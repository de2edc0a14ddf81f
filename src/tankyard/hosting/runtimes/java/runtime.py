"""Java robots, from the engine's side."""

from contextlib import ExitStack

from tankyard.files import temporary_folder
from tankyard.hosting.runtimes.base import Advice, Launch, Runtime
from tankyard.hosting.runtimes.java.installation import find_runtime
from tankyard.hosting.runtimes.java.jars import as_jar
from tankyard.hosting.source import JAVA_LOADER, RobotSource
from tankyard.protocol.setup import Program

_COMPILERS = "C1 CompilerThread0", "C2 CompilerThread0"
_BESIDES_THE_HEAP = 2**30  # address space for the JVM's code, classes and threads, and for Python


class JavaRuntime(Runtime):
    id = JAVA_LOADER
    needs_own_process = True
    advice = Advice(
        loops="ahead(...), doNothing() or execute()",
        sleeps="doNothing()",
        loads_slowly="Move its heavy work from its static initialisers into run",
        catches_everything="Catch Exception, not Throwable or Error",
    )

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        java, heap = find_runtime(), memory_limit // 2
        jar = as_jar(source, cleanup.enter_context(temporary_folder()))
        options = {**source.options, "jvm": str(java.jvm), "class_path": list(map(str, java.class_path)), "heap": heap}
        return Launch(
            Program(f"{__package__}.loader", str(jar), options=options),
            max(memory_limit, heap + _BESIDES_THE_HEAP),
            readable=[jar, *java.readable],
            warm_up_seconds=2.0,
            unclocked_threads=_COMPILERS,
        )
