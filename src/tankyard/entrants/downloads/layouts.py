"""How each learning platform lays out a download, and so whose each thing at its top is."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tankyard.entrants.downloads.tree import Node
from tankyard.hosting.runtimes.python.files import MAIN_FILE

_MOODLE = re.compile(r"(?!\._)(.+?)_(\d+)_assignsubmission(?:_(?:file|onlinetext|comments))?(?:_(.*))?")
_CANVAS = re.compile(r"(?!\._)(.*?)(_LATE|_late)?_(\d{2,})_(?:(\d{4,18})_(.+)|((?:text|link)\.html))")
_DATE_AND_TIME = re.compile(r"[^.]*_20\d\d(_?[01]\d[0-3]\d|[01]\d[0-3]\d_\d{4}(\d\d)?)_")
_GOOGLE = re.compile(r"([^.].*?) - (?!Copy\b)(.+)")


class Claim(NamedTuple):
    """That a file or folder is a student's."""

    student: str
    name: str = ""
    """What she called it. Empty for a folder that the platform made."""
    id: str = ""
    late: bool | None = None
    upload: int | None = None
    """Higher for a later one."""


class Layout(NamedTuple):
    platform: str
    claims: dict[Node, Claim]


def recognise(top: Node, nodes: Sequence[Node], *, is_a_class: bool) -> Layout | None:
    """If the caller knows that it `is_a_class`, less evidence is needed."""
    if claims := _claims(nodes, _moodle):
        return Layout("Moodle", claims)
    visible = [node for node in nodes if not node.is_litter]
    claims = _claims(nodes, _canvas)
    signs = 2 * len(claims) >= len(visible), _are_uploads(claims)
    if claims and (any if is_a_class else all)(signs):
        return Layout("Canvas", claims)
    if not is_a_class and any(node.name.lower() == MAIN_FILE for node in visible) and not _google(visible):
        return None  # one robot, whose folders may be libraries' repositories
    if len(claims := _github(top, visible, is_a_class)) >= max(2, sum(not node.file for node in visible) / 2):
        return Layout("GitHub Classroom", claims)
    claims = _google(visible)
    full_names = {each.student for each in claims.values() if " " in each.student or not each.student.isascii()}
    if claims if is_a_class else len(full_names) >= 2 and len(claims) >= len(visible) / 3:
        return Layout("Google Classroom", claims)
    return None


def _claims(nodes: Sequence[Node], claim: Callable[[Node], Claim | None]) -> dict[Node, Claim]:
    return {node: found for node in nodes if (found := claim(node))}


def _moodle(node: Node) -> Claim | None:
    if not (found := _MOODLE.fullmatch(node.name)):
        return None
    return Claim(found[1].strip() or found[2], found[3] or (node.name if node.file else ""), found[2])


def _canvas(node: Node) -> Claim | None:
    if not (found := _CANVAS.fullmatch(node.name)) or _DATE_AND_TIME.match(node.name):
        return None
    name, late, student_id, upload, file, typed = found.groups()
    if name in ("LATE", "late") and not late:  # Canvas drops a name that has no Latin letters
        name, late = "", name
    return Claim(name.strip() or student_id, file or typed, student_id, bool(late), int(upload or 0))


def _are_uploads(claims: dict[Node, Claim]) -> bool:
    """And not the likes of `bot_100_2000_a.py`, `bot_200_2000_a.py`, or a robot's `weights_500_1000000_a.npy`."""
    names, ids = {each.student for each in claims.values()}, {each.id for each in claims.values()}
    has_robot = any(not node.file or node.name.lower().endswith((".py", ".zip", ".jar")) for node in claims)
    is_numbered = any(each.upload and each.upload > 99_999 for each in claims.values())
    return has_robot and 2 * len(names) > len(ids) and (is_numbered or len(names) > 2)


def _github(top: Node, nodes: Sequence[Node], is_a_class: bool) -> dict[Node, Claim]:
    """Each repository's name is the assignment's, a hyphen and a username, and both may have hyphens of their own."""
    folders = [node for node in nodes if not node.file and "-" in node.name]
    if len(folders) < 2:
        return {}
    [(first_word, _)] = Counter(node.name.partition("-")[0] for node in folders).most_common(1)
    folders = [node for node in folders if node.name.startswith(f"{first_word}-")]
    marks = [".git", ".github", *["README.md"] * (is_a_class or not top.path)]  # a zip of folders is no collection
    if 2 * sum(any(map(node.has, marks)) for node in folders) <= len(folders):
        return {}
    names = sorted(node.name for node in folders)
    if len(names) > 2 and all(name.startswith(f"{names[0]}-") for name in names[1:]):
        del names[0]  # the template that they were all made from
    prefix = os.path.commonprefix(names).rpartition("-")[0] + "-"  # noqa: RUF071 (names, not paths)
    if top.name.endswith("-submissions") and prefix.startswith(assignment := top.name.removesuffix("submissions")):
        prefix = assignment
    elif all(name.removeprefix(prefix).isdecimal() for name in names) and prefix.count("-") > 1:
        prefix = prefix[:-1].rpartition("-")[0] + "-"
    own = (node for node in folders if node.name.startswith(prefix) and node.name != prefix)
    return {node: Claim(node.name.removeprefix(prefix)) for node in own}


def _google(nodes: Sequence[Node]) -> dict[Node, Claim]:
    parts = {node: found.groups() for node in nodes if (found := _GOOGLE.fullmatch(node.name))}
    before = {first for first, _ in parts.values()}
    after = {os.path.splitext(second)[0] for _, second in parts.values()}  # noqa: PTH122
    if sum(" " in each for each in after) > len(before) and not any(" " in each for each in before):
        # As a form saves them: `my_robot - Full Name.py`
        split = {node: (first, *os.path.splitext(second)) for node, (first, second) in parts.items()}  # noqa: PTH122
        return {
            node: Claim(student, file + suffix) for node, (file, student, suffix) in split.items() if student.strip()
        }
    return {node: Claim(student.strip(), file) for node, (student, file) in parts.items() if student.strip()}
