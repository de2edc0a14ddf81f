"""What robots and teams are called."""

from collections import Counter
from collections.abc import Sequence

from tankyard.errors import SettingError

MAX_NAME_LENGTH = 100


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise SettingError(f"A name must be one line of 1 to {MAX_NAME_LENGTH} characters, not {name!r}.")


def unique_names(names: Sequence[str]) -> list[str]:
    """Duplicates get ` (1)`, ` (2)` and so on."""
    counts, taken, unique = Counter(names), set(names), []
    numbers: Counter[str] = Counter()
    for name in names:
        numbered = name
        while counts[name] > 1 and numbered in taken:
            numbers[name] += 1
            numbered = f"{name} ({numbers[name]})"
        taken.add(numbered)
        unique.append(numbered)
    return unique


def names_by_place(names: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Duplicates get their folder, as in `MyRobot (Ada)`, or their file where that is not enough. A path may be ""."""
    folders = [path.rpartition("/")[0] for path in paths]
    counts, in_folder = Counter(names), Counter(zip(names, folders, strict=True))
    return [
        f"{name} ({folder if folder and in_folder[name, folder] == 1 else path})" if counts[name] > 1 and path else name
        for name, folder, path in zip(names, folders, paths, strict=True)
    ]
