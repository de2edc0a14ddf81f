"""The temporary folder of a robot's process: its journal, and scratch space for the libraries that it uses."""

import tempfile
from collections.abc import Container
from pathlib import Path
from typing import Self

from tankyard.errors import WriteError
from tankyard.files import remove_tree
from tankyard.hosting.saving.journal import Journal

SCRATCH_BYTES = 100 * 2**20


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / "scratch"
        self.journal = Journal(folder / "journal")

    @classmethod
    def make(cls) -> Self:
        try:
            folder = Path(tempfile.mkdtemp(prefix="tankyard-robot-")).resolve()
            for name in "scratch", "journal":
                (folder / name).mkdir()
        except OSError as error:
            raise WriteError(error.filename or "The temporary folder", error) from None
        return cls(folder)

    def close(self, has_ended: bool, unfinished: Container[str] | None = None) -> list[str]:
        """Call this when its process has gone. It returns the names of the files that were put back."""
        if has_ended:
            self.journal.close_all()
        put_back = self.journal.put_back(unfinished)
        remove_tree(self.folder)
        return put_back


def open_for_writing(pid: int, *, appending: bool = False) -> dict[str, int]:
    """Each path to its descriptor. Only Linux tells the files that are being read or appended to from the rest."""
    import psutil

    left_out = ("r",) if appending else ("r", "a", "a+")
    try:
        files = psutil.Process(pid).open_files()
    except psutil.Error:
        return {}
    return {file.path: file.fd for file in files if getattr(file, "mode", "w") not in left_out}
