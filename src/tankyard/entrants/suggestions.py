"""What to say when no robot is found."""

import re
from collections.abc import Sequence
from pathlib import Path

from tankyard.entrants.collection import robots_in
from tankyard.files import can_be_searched
from tankyard.hosting.runtimes.registry import RUNTIMES
from tankyard.samples import BUNDLED
from tankyard.text import nearest

_ROBOCODES_SAMPLES = {
    "sittingduck": "Duck",
    "myfirstrobot": "Starter",
    "spinbot": "Spinner",
    "walls": "Perimeter",
    "ramfire": "Rammer",
    "tracker": "Hunter",
    "myfirstteam": "Squad",
    "borderguard": "Warden",
    "interactive": "Manual",
}
"""Each to the bundled robot that is most like it."""
_SLIPS = {
    r"\s#": "A comment needs a line of its own.",
    r"""^["']|["']$""": "Write the name without quotes.",
    r"(?i)^(vs?\.?|versus|against|and)$|\.py[,+]|,$": "Put only spaces between the robots' names.",
}


def what_a_robot_is() -> str:
    return f"A robot is {'; '.join(runtime.robots_are for runtime in RUNTIMES)}."


def not_found(name: str, folders: Sequence[Path]) -> str:
    is_file = any(name.lower().endswith(tuple(runtime.suffixes)) for runtime in RUNTIMES)
    hint = None if is_file else next(filter(None, (runtime.hint_for(name, folders) for runtime in RUNTIMES)), None)
    more_folders, more_names, cure = hint or ((), (), "`tankyard robots` lists what can be entered.")
    folders = [*folders, *more_folders]
    beside = filter(can_be_searched, [Path(name).parent, *folders])
    known = [*BUNDLED, *(str(path) for folder in beside for path in robots_in(folder, depth=1)), *more_names]
    if match := nearest(name, known, cutoff=0.8 if hint else 0.6):  # names in one package are all much alike
        cure = f"Did you mean {match}?"
    if (ours := _ROBOCODES_SAMPLES.get(name.lower())) and (not match or match in BUNDLED):
        cure = f"That is one of Robocode's own. The bundled robot most like it is {ours}."
    cure = next((told for slip, told in _SLIPS.items() if re.search(slip, name)), cure)
    places = ", ".join("the working folder" if folder == Path() else str(folder) for folder in folders)
    return f"There is no robot {name!r} in {places} or the bundled robots. {cure}"
