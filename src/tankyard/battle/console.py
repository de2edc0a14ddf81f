"""What a robot has printed in a battle."""

_CONSOLE_HEAD, _CONSOLE_TAIL = 200_000, 800_000  # characters


class Console:
    """The start and the end of all that a robot has printed."""

    def __init__(self) -> None:
        self._head = ""
        self._tail: list[str] = []
        self._tail_length = self._left_out = 0
        self._at_line_start = True

    def add(self, text: str) -> None:
        self._at_line_start = text.endswith("\n")
        self._tail.append(text)
        self._tail_length += len(text)
        if self._tail_length > 2 * _CONSOLE_TAIL:
            self._trim()

    def as_own_line(self, text: str) -> str:
        return "\n" * (not self._at_line_start) + text + "\n"

    def _trim(self) -> None:
        text, room = "".join(self._tail), _CONSOLE_HEAD - len(self._head)
        self._head += text[:room]
        self._tail = [text[room:][-_CONSOLE_TAIL:]]
        self._tail_length = len(self._tail[0])
        self._left_out += len(text[room:]) - self._tail_length

    def __str__(self) -> str:
        self._trim()
        gap = f"\ntankyard: {self._left_out} characters are left out here.\n" * bool(self._left_out)
        return self._head + gap + self._tail[0]
