import os
import pty
import re
import signal
import time
from contextlib import closing

import pytest
from league.support import start, wait_until

from tankyard.cli.progress import ProgressBar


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


def test_the_time_left_is_reckoned_from_the_whole_of_a_batch(capsys):
    with ProgressBar(by_workers=True) as bar:
        bar.show(0, 400, "battles")
        time.sleep(1)
        for done in range(1, 41):
            bar.show(done, 400, "battles")
        said = []
        wait_until(lambda: said.append(capsys.readouterr().err) or any(said))
    assert re.fullmatch(r"40/400 battles, 0:00:\d\d left\n", "".join(said))
