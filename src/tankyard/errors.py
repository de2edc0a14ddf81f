"""Errors that are the user's to mend. The command prints them as one message, without a traceback."""


class TankyardError(Exception):
    """Bad input. The message names the cause and the cure."""


class SettingError(TankyardError, ValueError):
    """A setting or an argument is out of range."""


class RobotLoadError(TankyardError):
    """A robot cannot be found, or its file cannot be loaded."""


class ConfinementError(TankyardError):
    """This system cannot confine a robot, and nobody has allowed it to run unconfined."""
