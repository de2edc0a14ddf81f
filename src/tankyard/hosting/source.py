"""Where a robot's code comes from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A runtime's id is stored and hashed. This one only looks like a module, and must never change.
PYTHON_LOADER = "tankyard.hosting.loading"
MAX_FILE_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_FILES = 10_000


@dataclass(frozen=True)
class RobotSource:
    """Either trusted code in this process (`maker`), or a file or folder that must not be trusted (`path`)."""

    maker: Callable[[], Any] | None = None
    path: Path | None = None
    loader: str = PYTHON_LOADER
    """The id of its runtime."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """JSON for the loader."""
    shown_as: str = ""
    """What messages call its path, where that is a temporary copy."""

    @property
    def label(self) -> str:
        """What to call it before it has loaded."""
        return self.shown_as or (str(self.path) if self.path else getattr(self.maker, "__name__", "robot"))
