import os
import pty
import signal
from contextlib import closing

import pytest
from league.support import start


@pytest.mark.parametrize(
    ("args", "unit"),
    [
        (["battle", "Duck", "Spinner", "--rounds", 100_000], b"/100000 rounds, "),
        (["tournament", "Duck", "Spinner", "--rounds", 1, "--battles", 10_000, "--workers", 1], b"/10000 battles, "),
    ],
)
def test_a_bar_at_a_terminal_says_what_is_left_and_gives_the_cursor_back(args, unit, tmp_path):
    ours, theirs = pty.openpty()
    with closing(os.fdopen(ours, "rb", 0)) as terminal:
        process = start(*args, cwd=tmp_path, stderr=theirs, env={"TERM": "xterm"})
        os.close(theirs)
        try:
            shown = b""
            while shown.count(b" left") < 2:
                shown += terminal.read(4096)
            process.send_signal(signal.SIGTERM)
            while b"\x1b[?25h" not in shown:
                shown += terminal.read(4096)
            assert (process.communicate()[0], process.returncode) == ("", 128 + signal.SIGTERM)
        finally:
            process.kill()
    assert unit in shown
