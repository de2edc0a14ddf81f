"""What each student handed in, read from a download."""

import functools
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from tankyard.entrants.downloads.code import Code
from tankyard.entrants.downloads.layouts import Claim, Layout, recognise
from tankyard.entrants.downloads.tree import File, Node, files_under, is_zip, tree_at
from tankyard.entrants.names import unique_names
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.source import MAX_FILE_BYTES
from tankyard.text import printable

MAX_STUDENTS = 2000
MARKS_DB = "marks.db"
_MOST_WRAPPERS = 3
_TEACHERS_OWN = ".csv", ".tsv", ".xlsx", ".ods", ".db", ".db-wal", ".db-shm", ".replay", ".battle", ".rrc"


@dataclass(frozen=True)
class Submission:
    """All that one student handed in."""

    student: str
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """By their paths, with `/` between folders. Zips among them are looked into."""
    id: str = ""
    late: bool | None = None
    chosen: str = ""
    """The file that is her robot, if the teacher has settled that."""
    notes: tuple[str, ...] = ()
    """For the teacher."""
    uploads: Mapping[str, int] = field(default_factory=dict, repr=False)
    """The order in which her files came, where the platform numbers them."""
    is_named: bool = True
    """False where a platform should have told whose the files are, and `student` is only a file's name."""
    loose_name: str = ""
    """The file or folder that `student` was taken from, if no platform named her."""

    def __post_init__(self) -> None:
        if not (isinstance(self.student, str) and self.student.strip() and isinstance(self.id, str)):
            raise SettingError(f"A submission needs a name, and its id must be text: {self.student!r}, {self.id!r}.")
        if isinstance(self.files, dict) and not all(
            isinstance(name, str) and isinstance(content, bytes) for name, content in self.files.items()
        ):
            raise SettingError(
                f"The files of {self.student} must be bytes by name, as in {{'robot.py': code.encode()}}."
            )


class LazyFiles(Mapping[str, bytes]):
    """A student's files, which stay in the download until they are wanted."""

    def __init__(self, parts: Mapping[str, Sequence[Node]]) -> None:
        self._parts = parts
        self.origins = [node.path for nodes in parts.values() for node in nodes if node.path]

    @functools.cached_property
    def listing(self) -> dict[str, File]:
        """Raises `RobotLoadError`."""
        found: dict[str, File] = {}
        for name, nodes in self._parts.items():
            for node in nodes:
                found |= {name: node.file} if node.file else files_under(node, f"{name}/" * bool(name))
        return found

    def __getitem__(self, name: str) -> bytes:
        return self.listing[name].read()

    def __iter__(self) -> Iterator[str]:
        return iter(self.listing)

    def __len__(self) -> int:
        return len(self.listing)


@dataclass(frozen=True)
class Download:
    platform: str
    """Empty for a plain folder or zip, in which each file or subfolder is a student's."""
    submissions: list[Submission]
    strays: list[str]
    """Files that are nobody's, such as a spreadsheet."""


def read_download(path: str | os.PathLike[str], leave_out: Collection[Path] = ()) -> Download:
    """A folder or zip of a class's work, whatever its layout. `leave_out` has the teacher's own files in it."""
    path = Path(path)
    if not (path.is_dir() or (is_zip(path.name) and path.is_file())):
        problem = "is neither a folder nor a zip" if path.exists() else "does not exist"
        raise RobotLoadError(f"{path} {problem}. Name the class's download, zipped or unzipped.")
    top, own = tree_at(path), {each.resolve() for each in leave_out}
    if not (download := _recognised(top, own, is_a_class=True)):
        nodes = _contents(top, own)
        visible = [node for node in nodes if not node.is_litter]
        if len(visible) == 1 and sum(map(_may_be_a_robot, visible[0].children())) >= (3 if top.path else 2):
            nodes = visible[0].children()  # the class's folder, which was zipped whole, and not one student's
        download = _gather(Layout("", {}), nodes)
    if not download.submissions:
        raise RobotLoadError(f"{path} has no students' files. Name the class's download, zipped or unzipped.")
    return download


def recognised_download(path: Path) -> Download | None:
    """None unless it is laid out as a known platform does."""
    try:
        if path.is_dir():
            top = tree_at(path)
        elif is_zip(path.name) and path.is_file():
            status = path.stat()
            return _recognised_zip(path.resolve(), status.st_mtime_ns, status.st_size)
        else:
            return None
        return _recognised(top, (), is_a_class=False)
    except (OSError, RobotLoadError):  # whoever takes it for a robot or a collection says what is wrong
        return None


@functools.lru_cache(maxsize=256)  # a lobby asks every few seconds
def _recognised_zip(path: Path, *_stamp: int) -> Download | None:
    return _recognised(tree_at(path), (), is_a_class=False)


def labels_of(submissions: Sequence[Submission]) -> list[str]:
    """A different name for each, with her id where two have the same."""
    names = [printable(each.student).replace("/", "_").replace("\\", "_").strip() for each in submissions]
    names = [name if name.strip(".") else "_" for name in names]  # each is the last part of a path
    counts = Counter(names)
    ids = [printable(each.id).replace("/", "_").replace("\\", "_") for each in submissions]
    return unique_names(
        [name + f" ({own_id})" * bool(counts[name] > 1 and own_id) for name, own_id in zip(names, ids, strict=True)]
    )


def _recognised(top: Node, leave_out: Collection[Path], *, is_a_class: bool) -> Download | None:
    for _ in range(_MOST_WRAPPERS):  # unzipping often adds a folder
        nodes = _contents(top, leave_out)
        if layout := recognise(top, nodes, is_a_class=is_a_class):
            return _gather(layout, nodes)
        visible = [node for node in nodes if not node.is_litter]
        if len(visible) != 1 or visible[0].file or (top.path and not is_a_class):
            break
        top = visible[0]
    return None


def _may_be_a_robot(node: Node) -> bool:
    if node.file and node.name.lower().endswith(".py"):
        return node.file.size <= MAX_FILE_BYTES and Code(node.file.read()).has_robot
    return not node.is_litter and (not node.file or node.name.lower().endswith((".zip", ".jar")))


def _contents(folder: Node, leave_out: Collection[Path]) -> list[Node]:
    nodes = [node for node in folder.children() if node.file or not node.has(MARKS_DB)]
    return [node for node in nodes if not (leave_out and node.path and Path(os.path.realpath(node.path)) in leave_out)]


def _gather(layout: Layout, nodes: Sequence[Node]) -> Download:
    students: dict[tuple[str, str], list[tuple[Node, Claim]]] = defaultdict(list)
    for node, claim in layout.claims.items():
        students[claim.id, "" if claim.id else claim.student].append((node, claim))
    submissions, strays = list(map(_submission, students.values())), []
    platforms = [layout.platform]
    others = [node for node in nodes if node not in layout.claims and not node.is_litter]
    folders = {node.name for node in others if not node.file}
    unclaimed: dict[str, list[Node]] = defaultdict(list)
    for node in others:
        if node.file and (node.name.lower().endswith(_TEACHERS_OWN) or node.name.lower().startswith("readme")):
            strays.append(node.name)
        elif inner := _download_in(node):  # as with a folder for each of a course's groups
            submissions += inner.submissions
            strays += inner.strays
            platforms.append(inner.platform)
        else:
            is_unzipped_too = node.file and is_zip(node.name) and node.name[:-4] in folders
            unclaimed[node.name[:-4] if is_unzipped_too else node.name].append(node)
    stems = Counter(_stem(name, group) for name, group in unclaimed.items())
    for name, group in unclaimed.items():
        student = _stem(name, group) if stems[_stem(name, group)] == 1 else name
        files = LazyFiles({node.name if node.file else "": [node] for node in group})
        submissions.append(Submission(student.strip() or "_", files, is_named=not layout.platform, loose_name=name))
    if len(submissions) > MAX_STUDENTS:
        raise SettingError(f"There are {len(submissions):,} students, and {MAX_STUDENTS:,} is the most. Split them.")
    submissions.sort(key=lambda each: (each.student.casefold(), each.student, each.id))
    return Download(" and ".join(dict.fromkeys(filter(None, platforms))), submissions, strays)


def _stem(name: str, group: Sequence[Node]) -> str:
    return PurePosixPath(name).stem if all(node.file for node in group) else name


def _download_in(node: Node) -> Download | None:
    """Not Google's: a student's own folder may well have files called `tank - old.py`."""
    with suppress(RobotLoadError):
        if node.path and node.file and is_zip(node.name):
            node = tree_at(node.path)
        layout = recognise(node, nodes := node.children(), is_a_class=False)
        if layout and layout.platform != "Google Classroom":
            return _gather(layout, nodes)
    return None


def _submission(parts: Sequence[tuple[Node, Claim]]) -> Submission:
    named: dict[str, list[Node]] = defaultdict(list)
    uploads = {}
    for node, claim in sorted(parts, key=lambda part: part[1].upload or 0):
        name, numbers = claim.name, itertools.count(1)
        while name and name in named:  # the same name again, so it is numbered as the platform would
            stem, suffix = os.path.splitext(claim.name)  # noqa: PTH122
            name = f"{stem}-{next(numbers)}{suffix}"
        named[name].append(node)
        if claim.upload is not None:
            uploads[name] = claim.upload
    first = parts[0][1]
    late = None if first.late is None else any(claim.late for _, claim in parts)
    return Submission(first.student, LazyFiles(named), first.id, late, uploads=uploads)
