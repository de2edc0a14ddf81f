"""Students' robots, each copied to a folder of its own, so that none can read another's files."""

import dataclasses
import hashlib
import os
from pathlib import Path

import msgspec

from tankyard.entrants.downloads.choosing import Choice
from tankyard.errors import RobotLoadError, SettingError
from tankyard.files import remove_tree
from tankyard.hosting.archives import write_files
from tankyard.hosting.runtimes.registry import RUNTIMES
from tankyard.hosting.source import RobotSource

MAX_CLASS_BYTES = 2 * 2**30


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder, self._size = folder.resolve(), 0

    def source(self, choice: Choice, shown_as: str) -> RobotSource:
        """Raises `RobotLoadError` if she cannot play."""
        if choice.reason:
            raise RobotLoadError(choice.reason)
        files = {os.fsencode(name): file.read() for name, file in sorted(choice.layout.items())}
        home = self._folder / hashlib.sha256(msgspec.msgpack.encode([shown_as, files])).hexdigest()[:16] / "robot"
        if not home.exists():
            self._size += sum(map(len, files.values()))
            if self._size > MAX_CLASS_BYTES:
                raise SettingError(
                    f"The class's robots have over {MAX_CLASS_BYTES >> 30} GB of files. Split the class."
                )
            try:
                write_files(files, home)
            except BaseException:
                remove_tree(home)
                raise
        if not choice.main.lower().endswith((".jar", ".class")):
            return RobotSource(path=home, options={"main": choice.main}, shown_as=shown_as)
        try:
            found = [each for runtime in RUNTIMES for each in runtime.read(home / choice.main)]
        except RobotLoadError as error:
            raise RobotLoadError(str(error).replace(f"{home}{os.sep}", "")) from None
        if len(found) != 1 or not isinstance(found[0], RobotSource):
            raise RobotLoadError(f"{choice.file} holds a team or several robots. Hand in a jar with one robot.")
        return dataclasses.replace(found[0], shown_as=shown_as)
