"""A page for each student: her scores, her errors and a replay, and nothing of anybody else's."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tankyard.entrants.names import unique_names
from tankyard.entrants.snapshot import digest
from tankyard.errors import RobotLoadError
from tankyard.files import replacing, write_whole
from tankyard.league.errors import StoreError
from tankyard.league.fixtures import Fixture, Outcome, Played
from tankyard.league.formats.scorings import figure
from tankyard.league.marking.results import Mark, MarkingResult
from tankyard.league.report.faults import errors_in
from tankyard.league.report.templates import template
from tankyard.league.store.replaying import StoredBattle
from tankyard.replay.errors import ReplayError
from tankyard.replay.recorder import Recorder
from tankyard.replay.spectator import NoteKind
from tankyard.settings import Isolation
from tankyard.viewer.export import MAX_NOTEBOOK_BYTES, replay_html

_PAGES, _REPLAYS = "students", "replays"
_OURS = b'<meta name="generator" content="tankyard mark">'
_MOST_NAME_BYTES = 120
_WINDOWS_DEVICES = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")
_COPYS_FOLDER = re.compile(r'(?:\w:)?[/\\][^"\n]{0,300}?tankyard-\w+[/\\]\w+[/\\]robot[/\\]')


def page_names(marks: Sequence[Mark]) -> list[str]:
    """They differ on a disk that ignores case too, and a late student's name changes nobody else's."""
    names, taken = [], set()
    for mark in marks:
        words = re.sub(r"""[\s<>:"/\\|?*#%&'.,\x00-\x1f]+""", "_", f"{mark.student} {mark.id}").strip("_-=+@")
        name = words.encode(errors="replace")[:_MOST_NAME_BYTES].decode(errors="ignore").replace("?", "_")
        if name != words or not name or _WINDOWS_DEVICES.fullmatch(name) or _folded(name) in taken:
            name += f"_{digest(ascii(mark.label))[:8]}"
        taken.add(_folded(name))
        names.append(f"{_PAGES}/{name}.html")
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class _OwnRecorder(Recorder):
    """It keeps no more of an opponent than its colours: an error quotes code, and a print may give away a plan."""

    def note(self, tick: int, robot: int, kind: NoteKind, value: Any) -> None:
        if robot == 0 and isinstance(value, str):
            value = _COPYS_FOLDER.sub("", value) if "tankyard-" in value else value
        if robot == 0 or kind == "colors":
            super().note(tick, robot, kind, value)


class Pages:
    def __init__(self, result: MarkingResult, db: Path, isolation: Isolation) -> None:
        self._result, self._db, self._isolation = result, db, isolation
        self._written: set[Path] = set()
        self._template = template("marking/page.html")
        for folder in _PAGES, _REPLAYS:
            (result.out / folder).mkdir(exist_ok=True)

    @staticmethod
    def are_in(out: Path) -> bool:
        return any(map(_is_our_page, (out / _PAGES).glob("*.html")))

    def write(self, mark: Mark, battles: Played) -> None:
        by_opponent: dict[str, list[dict[str, float]]] = {name: [] for name in mark.scores}
        for each, outcome in battles:
            share = figure("PERCENT_SCORE", outcome, each.terms.rounds)
            by_opponent[each.players[1].name].append({"share": share, "won": outcome.sides[0].firsts})
        replay = self._replay(mark, *max(battles, key=_interest)) if battles else None
        page = self._template.render(mark=mark, result=self._result, battles=by_opponent, replay=replay)
        write_whole(path := self._result.out / mark.page, page.encode(errors="replace"))
        self._written.add(path)

    def remove_outdated(self) -> None:
        """A page under a name that the roster has since put right would give her an old mark."""
        out, current = self._result.out, {_folded(path.name) for path in self._written}
        replays = (path for path in (out / _REPLAYS).glob("*.replay") if re.fullmatch(r"[0-9a-f]{32}\w*", path.stem))
        for path in [*(out / _PAGES).glob("*.html"), *replays]:
            if _folded(path.name) not in current and (path.suffix == ".replay" or _is_our_page(path)):
                path.unlink()

    def _replay(self, mark: Mark, battle: Fixture, outcome: Outcome) -> dict[str, Any]:
        opponent = battle.players[1].name
        same = self._result.out / _REPLAYS / f"{digest(battle.key, ascii(mark.label), opponent)}.replay"
        other = same.with_stem(f"{same.stem}_differs")
        shown = {"opponent": opponent, "had_error": bool(errors_in(outcome.sides[0])), "document": None}
        for is_first_try in True, False:
            path = next(filter(os.path.exists, (same, other)), None)
            try:
                path = path or self._record(battle, [mark.label[:100], opponent], same, other)
                self._written.add(path)
                document = replay_html(path, limit=MAX_NOTEBOOK_BYTES, autoplay=False)
                return shown | {"document": document, "differs": path == other}
            except (RobotLoadError, StoreError):  # it loads only sometimes, or the opponent is a class and not stored
                break
            except ReplayError:  # too large, or damaged since it was kept
                if not (path and is_first_try and path.stat().st_size < MAX_NOTEBOOK_BYTES):
                    break
                path.unlink()
        return shown

    def _record(self, battle: Fixture, names: list[str], same: Path, other: Path) -> Path:
        with ExitStack() as cleanup:
            stored = StoredBattle(battle.key, self._db, cleanup, self._isolation)
            stored.battle.display_names = unique_names(names)  # the stored name may be that of a student with her code
            with replacing(other) as draft:
                result = stored.battle.run(spectators=[_OwnRecorder(draft)])
            return other if stored.checked(result).mismatch else other.replace(same)


def _interest(played: tuple[Fixture, Outcome]) -> tuple[bool, float]:
    """She learns most from a battle in which her robot went wrong, and next from the closest."""
    battle, outcome = played
    return bool(errors_in(outcome.sides[0])), -abs(figure("PERCENT_SCORE", outcome, battle.terms.rounds) - 50)


def _is_our_page(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _OURS in file.read(400)
    return False
