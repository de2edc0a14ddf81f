"""Code that students were given, and so did not write."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path

from tankyard import samples
from tankyard.entrants.downloads.code import Code
from tankyard.entrants.downloads.tree import files_under, tree_at
from tankyard.entrants.new_robot import COMPILED_TEMPLATE, TEMPLATE
from tankyard.errors import SettingError

STARTER = "the starter"
Given = dict[str, str]
"""Each file's essence, to what it is: `STARTER`, or a bundled robot's name."""


def given_code(starters: Iterable[str | os.PathLike[str]] = ()) -> Given:
    """Ours, and the teacher's: each a file, a folder, a zip or a bundled robot's name."""
    given = dict(_ours())
    for starter in [starters] if isinstance(starters, str | os.PathLike) else starters:
        if Path(starter).exists():
            top = tree_at(Path(starter))
            files = [top.file] if top.file else [file for name, file in files_under(top).items() if _is_python(name)]
            essences = [Code(file.read()).essence for file in files]
        else:
            essences = [essence for essence, name in _bundled().items() if name.lower() == str(starter).lower()]
        if not essences:
            raise SettingError(f"There is no starter at {starter}. Name the .py file, folder or zip that you gave out.")
        given |= dict.fromkeys(essences, STARTER)
    return given


def _is_python(name: str) -> bool:
    return name.lower().endswith(".py")


@functools.cache
def _bundled() -> Given:
    folder = Path(samples.__file__).parent
    modules = {name: members[0].partition(":")[0].replace(".", "/") for name, members in samples.BUNDLED.items()}
    return {Code((folder / f"{module}.py").read_bytes()).essence: name for name, module in modules.items()}


@functools.cache
def _ours() -> Given:
    bundled = {essence: STARTER if name == "Starter" else name for essence, name in _bundled().items()}
    return bundled | {
        Code(each.format(name="MyRobot").encode()).essence: STARTER for each in (TEMPLATE, COMPILED_TEMPLATE)
    }
