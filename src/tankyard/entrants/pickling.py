"""Pickling a robot class from the caller's own program, so that a worker needs none of that program."""

import io
import site
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from tankyard.errors import RobotLoadError

_registry_lock = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        """Leave out the random id by which cloudpickle knows a class again.

        So the same code gives the same bytes, and each load gives a new class, with nothing left from other battles.
        """
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and reduced[0].__name__.startswith("_make_skeleton"):
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


def _callers_modules() -> list[ModuleType]:
    """Those that are neither installed nor ours, and so may be missing where a worker runs."""
    installed = (str(Path(site.__file__).parent), *site.getsitepackages(), site.getusersitepackages(), *_site_folders())
    chosen = cloudpickle.list_registry_pickle_by_value()
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and module.__name__ == name and name not in chosen
        if (file := vars(module).get("__file__") or "").endswith(".py") and not file.startswith(installed)
        if name.partition(".")[0] != "tankyard"
    ]


def _site_folders() -> list[str]:
    return [folder for folder in sys.path if str(folder).endswith(("site-packages", "dist-packages"))]


def pickle_maker(maker: Callable[..., Any], label: str) -> bytes:
    """The class or callable, with all of the caller's code that it refers to."""
    with _registry_lock:
        modules = _callers_modules()
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(pickled := io.BytesIO()).dump(maker)
        except Exception as error:
            raise RobotLoadError(
                f"{label} cannot be sent to a worker ({error}). Put it in a file of its own, and enter the file."
            ) from None
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return pickled.getvalue()
