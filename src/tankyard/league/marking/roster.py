"""The teacher's list of the class: it adds who handed in nothing, and settles which file is a student's robot."""

import csv
import dataclasses
import io
import os
import re
import unicodedata
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tankyard.entrants.downloads.submissions import MAX_STUDENTS, Submission
from tankyard.errors import RobotLoadError, SettingError
from tankyard.text import printable

MAX_ROSTER_BYTES = 4 * 2**20
_HEADINGS = {
    "name": "student studentname name fullname",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "id": "githubusername username id studentid identifier idnumber",
    "file": "file robot filename",
}
_DELIMITERS = ",;\t"
_MOST_TITLE_ROWS = 20
_NOT_STUDENTS = "points possible", "student, test"  # Canvas's gradebook has both
_NOT_ON_IT = "Not on the roster. If it has her under another name, add her id there, or this name as her id."
_Rows = list[tuple[int, list[str]]]


class Pupil(NamedTuple):
    name: str
    ids: list[str]
    file: str
    line: int


def with_roster(submissions: Sequence[Submission], path: str | os.PathLike[str]) -> list[Submission]:
    """Everyone who is on the roster or handed something in, once each, in order of name."""
    pupils, left = read_roster(Path(path)), dict(enumerate(submissions))
    matched: dict[int, Submission] = {}
    doubts: dict[int, set[int]] = {}
    for keys_of in _ids, _spellings, _without_middle_names:
        known = defaultdict(set)
        for number, each in left.items():
            known[_letters(each.student) or each.student].add(number)  # which may be a username
            known[_letters(each.id) if keys_of is _ids else ""].add(number)
        waiting = (pupil for pupil in pupils if pupil.line not in matched and not doubts.get(pupil.line))
        found = {pupil.line: {number for key in keys_of(pupil) if key for number in known[key]} for pupil in waiting}
        claims = Counter(number for numbers in found.values() for number in numbers)
        for line, numbers in found.items():
            if len(numbers) == 1 and claims[min(numbers)] == 1:
                matched[line] = left.pop(min(numbers))
            elif keys_of is not _ids:
                doubts[line] = numbers
    everyone, stood_for = [], set[int]()
    for pupil in pupils:
        namesakes = doubts.get(pupil.line, set()) & left.keys()
        if namesakes and pupil.file:
            raise SettingError(
                f"{path}, line {pupil.line}: several students are called {pupil.name}. Add an id column."
            )
        if namesakes - stood_for:  # she may be any of them, so she is neither absent nor given one's mark
            stood_for.add(min(namesakes - stood_for))
            continue
        own = _with_named_files(pupil, matched.get(pupil.line), left, path)
        own_id = own.id or next(iter(pupil.ids), "") * (not namesakes)
        everyone.append(dataclasses.replace(own, student=pupil.name, id=own_id, is_named=True))
    unsure = set().union(*doubts.values())
    for number, each in left.items():
        note = "Several students have this name. Add ids to the roster." if number in unsure else _NOT_ON_IT
        everyone.append(dataclasses.replace(each, notes=(*each.notes, note)))
    return sorted(everyone, key=lambda each: (each.student.casefold(), each.student, each.id))


def _with_named_files(pupil: Pupil, own: Submission | None, left: dict[int, Submission], path: object) -> Submission:
    """The file column has her robot, and after each `|` a helper. They are hers, or else are taken from `left`."""
    parts, chosen = [own] if own else [], []
    for wanted in filter(None, (name.strip() for name in pupil.file.split("|"))):
        top, _, below = wanted.replace("\\", "/").partition("/")
        numbers = [number for number, each in left.items() if _is_called(each, top)]
        if own and (len(numbers) != 1 or wanted in _files_of(own) or _is_called(own, top)):
            chosen.append(below or wanted * (wanted in _files_of(own)) if _is_called(own, top) else wanted)
        elif len(numbers) == 1:
            parts.append(left.pop(numbers[0]))
            chosen.append(
                below or next((name for name in _files_of(parts[-1]) if name.casefold() == top.casefold()), "")
            )
        else:
            raise SettingError(
                f"{path}, line {pupil.line}: nothing in the download bears the name {pupil.name}, and {wanted} is not "
                "a file or folder that is nobody's. Check both against --preview, or add an id column."
            )
    first = parts[0] if parts else Submission(pupil.name)
    files = first.files if len(parts) < 2 else ChainMap[str, bytes](*(each.files for each in parts))  # type: ignore[arg-type]
    return dataclasses.replace(first, files=files, chosen=chosen[0] if chosen else first.chosen)


def _is_called(submission: Submission, name: str) -> bool:
    return name.casefold() in (submission.student.casefold(), submission.loose_name.casefold())


def _files_of(submission: Submission) -> list[str]:
    try:
        return list(submission.files)
    except RobotLoadError:  # that becomes her reason
        return []


def _letters(text: str) -> str:
    """Without accents, case, spaces or punctuation."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return "".join(letter for letter in bare if unicodedata.category(letter)[0] in "LMN")


def _ids(pupil: Pupil) -> Iterator[str]:
    return map(_letters, pupil.ids)


def _without_middle_names(pupil: Pupil) -> Iterator[str]:
    family, comma, given = pupil.name.partition(",")
    words = [family, *given.split()[:1]] if comma else pupil.name.split()
    return _spellings(pupil._replace(name=" ".join(words[:1] + words[1:][-1:])))


def _spellings(pupil: Pupil) -> Iterator[str]:
    """Either end of a name may be the family's. Canvas may also drop the letters that have accents."""
    words = pupil.name.replace(",", " ").split()[:10]
    for turn in range(len(words)):
        turned = "".join(words[turn:] + words[:turn])
        yield _letters(turned) or pupil.name
        if len(latin := _letters(turned.encode("ascii", "ignore").decode())) > len(turned) / 2:
            yield latin


def read_roster(path: Path) -> list[Pupil]:
    """A CSV file with headings, or a name on each line."""
    text = re.sub(r"(?m)^```.*", "", _text_of(path))  # as when it was pasted from a chat
    try:
        tables = [_rows(text, delimiter) for delimiter in _DELIMITERS]
    except csv.Error as error:
        raise SettingError(f"The roster {path} cannot be read: {error}. Save it as CSV UTF-8.") from None
    headed = [(rows[at:], _columns(rows[at][1])) for rows in tables for at in range(min(len(rows), _MOST_TITLE_ROWS))]
    if headed := [(rows, columns) for rows, columns in headed if columns.keys() & {"name", "last"}]:
        (_, headings), *rows = (best := max(headed, key=lambda each: sum(map(len, each[1].values()))))[0]
        pupils = [_pupil(line, cells, best[1], len(headings), path) for line, cells in rows if cells != headings]
    else:
        lines = [(number, _tidy(line).strip('"')) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
        if any(re.search(r"[;\t]|,.*[,\d@]|\d.*,|\.py\b", line) for line in text.strip().splitlines()):
            raise SettingError(f"The roster {path} has no headings. Start it with a row such as: student,id,file")
        pupils = [Pupil(name, [], "", number) for number, name in lines]
    pupils = [pupil for pupil in pupils if pupil.name.lower() not in _NOT_STUDENTS]
    if not 0 < len(pupils) <= MAX_STUDENTS:
        raise SettingError(f"The roster {path} has {len(pupils):,} students. It must have 1 to {MAX_STUDENTS:,}.")
    lines_of: dict[tuple[str, ...], int] = {}
    for pupil in pupils:
        if pupil.ids and (first := lines_of.setdefault(tuple(pupil.ids), pupil.line)) != pupil.line:
            raise SettingError(f"{path}, lines {first} and {pupil.line}: both have the id {pupil.ids[0]}. Remove one.")
    return pupils


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_ROSTER_BYTES:
            raise SettingError(f"The roster {path} is over {MAX_ROSTER_BYTES >> 20} MB. Keep only its names and ids.")
        text = path.read_text("utf-8-sig")
        if "\0" not in text:
            return text
    except OSError as error:
        raise SettingError(f"The roster {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        pass
    raise SettingError(
        f"The roster {path} is not text in the encoding UTF-8. In your spreadsheet, save it as CSV UTF-8."
    )


def _rows(text: str, delimiter: str) -> _Rows:
    """Those that are not empty, each with its line."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [_tidy(cell) for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells)]


def _tidy(cell: str) -> str:
    return printable(unicodedata.normalize("NFC", " ".join(cell.split())), instead="")


def _columns(headings: Sequence[str]) -> dict[str, list[int]]:
    keys = [_letters(heading) if not re.search("[,;]", heading) else "" for heading in headings]
    found = {kind: [keys.index(each) for each in names.split() if each in keys] for kind, names in _HEADINGS.items()}
    return {kind: places for kind, places in found.items() if places}


def _pupil(line: int, cells: list[str], columns: dict[str, list[int]], width: int, path: Path) -> Pupil:
    def values(kind: str) -> list[str]:
        return [cells[place] for place in columns.get(kind, ()) if place < len(cells) and cells[place]]

    if any(cells[width:]):
        if width > 1:
            raise SettingError(
                f"{path}, line {line} has more cells than headings. Put quotes around a name with a comma."
            )
        cells = [", ".join(filter(None, cells))]
    ids = [re.sub(r"^Participant |(?<=\d)\.0$", "", each) for each in values("id")]
    parts = (values("first") or values("name"))[:1] + values("last")[:1]
    name = next(iter(values("name") if "first" in columns or "last" not in columns else ()), "") or " ".join(parts)
    if not (name or ids):
        raise SettingError(f"{path}, line {line} has neither a name nor an id. Add one, or remove the row.")
    return Pupil(name or ids[-1], ids, next(iter(values("file")), ""), line)
