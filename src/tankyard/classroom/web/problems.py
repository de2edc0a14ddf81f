"""A robot's errors, with the lines to mark."""

import re
from typing import Self

from msgspec import Struct

from tankyard.classroom.store.files import Program
from tankyard.entrants.downloads.code import Code
from tankyard.errors import WARNING

_PLACE = re.compile(r"\b(\w{1,40}\.py), line (\d{1,6})\b")
_EXCEPTION = re.compile(r"(?m)^\w*(?:Error|Exception)\b.*")
_LONGEST_SUMMARY = 200


class Problem(Struct):
    text: str
    summary: str
    """One line, which is the same for everyone who made this mistake."""
    is_warning: bool = False
    file: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, text: str, program: Program) -> Self:
        places = [(file, int(line)) for file, line in _PLACE.findall(text) if file in program.files]
        exceptions = _EXCEPTION.findall(text)
        first_line = (
            re.sub(rf"(\. It was busy at )?{_PLACE.pattern}(, in \S+)?[:.]?", "", text).strip().partition("\n")[0]
        )
        summary = (exceptions[-1] if exceptions else first_line)[:_LONGEST_SUMMARY]
        return cls(text, summary, text.startswith(WARNING), *(places[-1] if places else ()))


def borrowed_robot(program: Program) -> Problem | None:
    """Importing a bundled robot would pass the last lesson in two lines. One who hides it is for the teacher to see."""
    for file, text in program.files.items():
        if line := Code(text.encode(errors="replace")).line_of_borrowing():
            return Problem.of(f"{file}, line {line}: the bundled robots are for fighting. Write your own.", program)
    return None
