"""All that is known before any battle: who the students are, and which file is each one's robot."""

import dataclasses
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from tankyard.entrants.downloads.choosing import choose
from tankyard.entrants.downloads.starters import given_code
from tankyard.entrants.downloads.students import Student
from tankyard.entrants.downloads.submissions import MAX_STUDENTS, Download, Submission, labels_of, read_download
from tankyard.errors import SettingError, TankyardWarning
from tankyard.league.marking.results import Mark, Preview
from tankyard.league.marking.roster import with_roster

__all__ = ["StrPath", "Submission", "Submissions", "preview", "read_download", "students_of"]

StrPath: TypeAlias = str | os.PathLike[str]
Submissions: TypeAlias = StrPath | Iterable[Submission]


def preview(
    submissions: Submissions,
    *,
    roster: StrPath | None = None,
    starters: Iterable[StrPath] = (),
    leave_out: Collection[StrPath] = (),
) -> Preview:
    """Which file would be played for each student of a download, or of a list of `Submission`s. Nothing is run.

    `leave_out` has files of your own that lie in the download's folder.
    """
    starters = [starters] if isinstance(starters, str | os.PathLike) else list(starters)
    download = _download(submissions, [Path(each) for each in (*starters, *leave_out, roster) if each])
    students = with_roster(download.submissions, roster) if roster else download.submissions
    marks = list(_marks(students, starters))
    return Preview(list(_compared(marks)), download.platform, download.strays)


def students_of(download: StrPath, *, roster: StrPath | None = None, starters: Iterable[StrPath] = ()) -> list[Student]:
    """A tournament's entrants, named and chosen as `mark` would."""
    found = preview(download, roster=roster, starters=starters)
    for each in found.marks:
        for note in (note for note in each.notes if note not in each.choice.notes):
            warnings.warn(f"{each.label}: {note}", TankyardWarning, stacklevel=2)
    return [Student(Path(download, each.label), each.choice) for each in found.marks]


def _compared(marks: list[Mark]) -> Iterator[Mark]:
    """With what only the whole class shows."""
    copies = defaultdict(list)
    for mark in marks:
        copies[mark.choice.essence].append(mark.label)
    owners = Counter(essence for mark in marks for essence in (mark.choice.essence, *mark.choice.candidates.values()))
    for mark in marks:
        others = [label for label in copies[mark.choice.essence] if label != mark.label and mark.choice.essence]
        notes = [
            f"{owners[essence]} students have the same {name}. If you gave it out, name it with --starter."
            for name, essence in mark.choice.candidates.items()
            if owners[essence] > 1
        ]
        yield dataclasses.replace(mark, identical_to=tuple(others), notes=(*mark.notes, *notes))


def _download(submissions: Submissions, leave_out: Collection[Path]) -> Download:
    if isinstance(submissions, str | os.PathLike):
        return read_download(submissions, leave_out)
    students = list(submissions)
    if not (0 < len(students) <= MAX_STUDENTS and all(isinstance(each, Submission) for each in students)):
        raise SettingError(f"Give a download's path, or a list of 1 to {MAX_STUDENTS:,} Submissions.")
    return Download("", students, [])


def _marks(students: list[Submission], starters: Iterable[StrPath]) -> Iterator[Mark]:
    given = given_code(starters)
    for label, each in zip(labels_of(students), students, strict=True):
        choice = choose(each, given)
        notes = [*each.notes, *choice.notes]
        if not each.is_named:
            notes.append(f"Nothing tells whose {each.loose_name} is. Put it in the roster's file column, in her row.")
        yield Mark(each.student, label, each.id, each.late, choice, tuple(notes), reason=choice.reason)
