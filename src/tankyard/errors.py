"""Errors that are the user's to mend. The command prints them as one message, without a traceback."""

import errno

WARNING = "Warning: "
"""Starts those of a robot's errors that stopped nothing: they tell of code that has no effect."""


class TankyardError(Exception):
    """Bad input. The message names the cause and the cure."""


class TankyardWarning(UserWarning):
    """The work goes on, but the user should know. The message names the cause and the cure."""


class SettingError(TankyardError, ValueError):
    """A setting or an argument is out of range."""


class RobotLoadError(TankyardError):
    """A robot cannot be found, or its file cannot be loaded."""

    robot: int | None = None
    """In a battle, the number of the first that failed, with a team's members counted singly."""


class RobotError(TankyardError):
    """A robot went wrong in a battle, so a score that was asked for would mislead."""


class ConfinementError(TankyardError):
    """This system cannot confine a robot, and nobody has allowed it to run unconfined."""


class HostingError(TankyardError):
    """The machine, or one of tankyard's own processes, failed in mid-battle. That battle has no result."""


class DiskFullError(HostingError):
    """A robot could not save, through no fault of its own."""


class ProcessKilledError(HostingError):
    """One of a battle's processes was killed, as happens when memory runs out."""

    def __init__(self, what: str, robot: int | None = None) -> None:
        """`robot` is the number of the one whose process it was."""
        super().__init__(what, robot)
        self.what, self.robot = what, robot

    def __str__(self) -> str:
        return f"The battle has no result, as {self.what}. Check the machine's free memory, and run it again."


class WriteError(TankyardError, OSError):
    """A file could not be written. What was there before still is."""

    def __init__(self, path: object, cause: OSError) -> None:
        super().__init__(cause.errno, cause.strerror, str(path))

    def __reduce__(self) -> tuple[type, tuple[object, OSError]]:
        return WriteError, (self.filename, OSError(self.errno, self.strerror))

    def __str__(self) -> str:
        is_full = self.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cure = "Free some space, or name another disk" if is_full else "Check the path and its rights"
        return f"{self.filename} cannot be written: {self.strerror}. {cure}."
