"""The temporary folder of a robot's process: its journal, and scratch space for the libraries that it uses."""

import tempfile
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Self

from tankyard.errors import WriteError
from tankyard.files import remove_tree
from tankyard.hosting.saving.journal import Journal

PREFIX = "tankyard-robot-"
SCRATCH_BYTES = 100 * 2**20
_MOST_NAMES, _MOST_OUTPUT = 20, 2000


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / "scratch"
        self.start_up_output = self.scratch / ".start-up"
        self.journal_folder = folder / "journal"
        self.journal = Journal(self.journal_folder)

    @classmethod
    def make(cls) -> Self:
        try:
            folder = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
            for name in "scratch", "journal":
                (folder / name).mkdir()
        except OSError as error:
            raise WriteError(error.filename or "The temporary folder", error) from None
        return cls(folder)

    def close(self, has_ended: bool, unfinished: Container[str] | None = None) -> tuple[list[str], str]:
        """When its process has gone. It returns the names of the files that were put back, and the start-up output."""
        if has_ended:
            self.journal.close_all()
        put_back, output = self.journal.put_back(unfinished), b""
        with suppress(OSError), self.start_up_output.open("rb") as file:
            output = file.read(2**16)[-_MOST_OUTPUT:]
        remove_tree(self.folder)
        return put_back[:_MOST_NAMES], output.decode(errors="replace").strip()


def open_for_writing(pid: int, *, appending: bool = False, pausing_it: bool = False) -> dict[str, int]:
    """Each path to its descriptor. Only Linux tells the files that are being read or appended to from the rest."""
    import psutil

    left_out = ("r",) if appending else ("r", "a", "a+")
    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if pausing_it:
            process.suspend()
        return {file.path: file.fd for file in process.open_files() if getattr(file, "mode", "w") not in left_out}
    return {}


def is_writing_in(folder: str, pid: int) -> bool:
    return any(Path(path).is_relative_to(folder) for path in open_for_writing(pid, appending=True))
