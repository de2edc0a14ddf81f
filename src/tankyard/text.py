"""Small jobs on names and messages. Every robot's process imports it, so it stays light."""

import os
import re
from collections.abc import Iterable

_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")


def snake_case(name: str) -> str:
    return _BETWEEN_WORDS.sub("_", name).lower().replace("battle_field", "battlefield")


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib

    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def printable(text: str, instead: str = "?", keep: str = "") -> str:
    """Text that cannot steer a terminal or break a line, unless that character is in `keep`."""
    return "".join(letter if letter.isprintable() or letter in keep else instead for letter in text)


def encodable(value: object) -> str:
    """Text that UTF-8 can carry, even from a file's name in another encoding."""
    return str(value).encode(errors="replace").decode()


def without_folders(message: str) -> str:
    """For a page that is shared: a full path tells whose computer it is, and what else is on it."""
    message = re.sub(r"(?m)(^(?:Warning: )?|It was busy at )(?:[A-Za-z]:)?[/\\](?:[^/\\\n:]*+[/\\])*+", r"\1", message)
    return without_home(message)


def without_home(text: str) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)  # noqa: PTH111 (never raises)
    return text.replace(home + os.sep, f"~{os.sep}") if home else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def indented(heading: str, texts: Iterable[str]) -> str:
    import textwrap

    return "\n".join([heading, *(textwrap.indent(text, "  ") for text in texts)])
