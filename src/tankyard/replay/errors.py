"""What can go wrong with a replay's file."""

from collections.abc import Mapping
from typing import Any, Self

from tankyard.errors import TankyardError, WriteError


class ReplayError(TankyardError):
    """A replay cannot be read or written."""


class UnsavedError(ReplayError):
    """A recording could not be saved. An earlier replay of its name is still there."""

    result: Mapping[str, Any] | None = None
    """If it was of a battle that went on to its end, that battle's result, as `--json` gives it."""

    @classmethod
    def of(cls, path: object, cause: OSError) -> Self:
        return cls(str(WriteError(path, OSError(cause.errno, cause.strerror or "It is not a plain file"))))
