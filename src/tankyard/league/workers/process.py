"""A worker's own process: it takes jobs on standard input until that closes, however that comes about."""

import _thread
import os
import pickle
import queue
import signal
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from tankyard.errors import TankyardWarning
from tankyard.files import remove_tree
from tankyard.league.workers.playing import Playing
from tankyard.system import system

_GRACE_SECONDS = 2.0
_ending = threading.Lock()


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)  # a trusted robot's own reads and writes must not meet ours
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    folder = Path(os.environ["TANKYARD_WORKER_FOLDER"])
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
    warnings.simplefilter("ignore", TankyardWarning)  # that a battle starts again is of no concern here
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    playing = Playing(folder)
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # which only `_end` raises
        system.take_signals(lambda _: _thread.start_new_thread(_end, (inbox, folder)))
        threading.Thread(target=_listen, args=(requests, inbox, folder), daemon=True).start()
        while request := inbox.get():
            reply = playing.answer(*request)
            if _ending.locked():  # the interruption may have changed the battle
                break
            with suppress(BrokenPipeError):
                pickle.dump(reply, answers)
                answers.flush()
    except KeyboardInterrupt:
        pass
    finally:
        _ending.acquire(blocking=False)
        signal.signal(signal.SIGINT, lambda *_: None)
        try:
            playing.close()
        finally:
            remove_tree(folder)


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]", folder: Path) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
    finally:
        _end(inbox, folder)


def _end(inbox: "queue.SimpleQueue[Any]", folder: Path) -> None:
    if _ending.acquire(blocking=False):
        _thread.interrupt_main()
    inbox.put(None)
    time.sleep(_GRACE_SECONDS)  # only a trusted robot that swallows the interruption can outlast this
    remove_tree(folder)
    os._exit(1)
