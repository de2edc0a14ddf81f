"""The package loads before its command can handle Ctrl-C, so the command holds that back until cli/signals.py can."""

import _signal  # type: ignore[import-not-found]  # `signal` itself takes a while to load
import sys

_program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
if sys.platform != "win32" and _program.rpartition("/")[2] == "tankyard":
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
