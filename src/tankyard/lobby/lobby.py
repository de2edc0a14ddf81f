"""The lobby behind `tankyard ui`: it lists a folder's robots, plays what the page asks for, and follows saves."""

import dataclasses
import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from tankyard.battle.battle import Battle
from tankyard.battle.catalogue import Listing, bundled_listings, entry_listings
from tankyard.entrants.collection import is_collection
from tankyard.entrants.downloads.students import origins_of
from tankyard.entrants.entrants import Enterable
from tankyard.entrants.finding import bundled_side
from tankyard.entrants.leftovers import entries_at
from tankyard.entrants.names import names_by_place, unique_names
from tankyard.errors import ConfinementError, RobotLoadError, SettingError, TankyardError
from tankyard.lobby.watching import Stamp, stamp_of, times_to_look
from tankyard.settings import MAX_ROBOTS, MAX_SEED, Hosting, Rules, check_room
from tankyard.text import encodable, without_home
from tankyard.viewer.live import Broadcast, BroadcastStopped
from tankyard.viewer.server import Viewer

_NAP_SECONDS = 0.15  # Ctrl-C does not interrupt a queue's wait on Windows
_BUNDLED = "bundled:"
_FILE = "file:"


class _Fight(msgspec.Struct, frozen=True):
    robots: Annotated[list[str], msgspec.Meta(max_length=100 * MAX_ROBOTS)] = []
    rounds: int = 10
    rules: Rules = Rules()
    seed: str = ""  # as typed; blank for a random one


class _Request(NamedTuple):
    fight: _Fight
    battle: Battle
    broadcast: Broadcast


class Lobby:
    """Battles are played on the thread that calls `run`. Another thread watches the folder."""

    def __init__(self, viewer: Viewer, folder: Path | None, hosting: Hosting) -> None:
        if folder and not (folder.is_dir() or is_collection(folder)):
            raise RobotLoadError(f"{folder} is not a folder. Name the folder that your robots are in.")
        self._viewer, self._given_folder, self._hosting = viewer, folder, hosting
        self._folder = folder or Path()
        self._bundled = {_BUNDLED + listing.entry: listing for listing in bundled_listings()}
        self._own: dict[str, Listing] = {}
        self._lock = threading.RLock()
        place = without_home(encodable(self._folder.resolve()))
        self._state: dict[str, Any] = {"folder": place, "fight": _Fight(), "battles": 0}
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._latest: _Request | None = None
        self._on_show: Broadcast | None = None
        self._closed = threading.Event()
        self._publish()
        viewer.listen("fight", self._asked)
        viewer.listen("again", lambda _: self._again())

    def run(self) -> None:
        """Serve until `close` or Ctrl-C."""
        watcher = threading.Thread(target=self._watch_folder, name="lobby", daemon=True)
        watcher.start()
        try:
            while not self._closed.is_set():
                with suppress(queue.Empty):
                    _, battle, broadcast = self._requests.get(timeout=_NAP_SECONDS)
                    self._play(battle, broadcast)
        finally:
            self.close()
            watcher.join(timeout=2)
            if self._on_show:
                self._on_show.discard()

    def close(self) -> None:
        self._closed.set()
        if self._latest:
            self._latest.broadcast.stop()

    def _publish(self, **changes: Any) -> None:
        with self._lock:
            self._state = self._state | changes
            self._viewer.publish("lobby", self._state)

    def _complain(self, **complaint: object) -> None:
        """A `refusal` shows under the form, and a `problem` over the field as well."""
        texts = {kind: encodable(text) for kind, text in complaint.items()}
        self._publish(**texts, complaints=self._state.get("complaints", 0) + 1)

    def _asked(self, told: dict[str, Any]) -> None:
        try:
            fight = msgspec.convert(told, _Fight)
            if fight.seed and not (fight.seed.isdecimal() and len(fight.seed) <= len(str(MAX_SEED))):
                raise SettingError(f"The seed must be a whole number from 0 to {MAX_SEED}, or blank for a random one.")
            with self._lock:
                self._request(fight)
                self._publish(fight=fight)
        except (msgspec.ValidationError, TankyardError) as error:
            self._complain(refusal=error)

    def _again(self, seed: int | None = None, why: str = "") -> None:
        """The latest battle's robots and rules, whatever the form has come to say."""
        with self._lock:
            try:
                if self._latest:
                    self._request(self._latest.fight, seed, why)
            except TankyardError as error:
                self._complain(problem=error)

    def _request(self, fight: _Fight, seed: int | None = None, why_again: str = "") -> None:
        """Have this played next, in place of whatever is playing or waiting. If it is refused, that plays on."""

        def on_start() -> None:
            if self._on_show:
                self._on_show.discard()
            self._on_show = broadcast
            self._viewer.publish("restart", why_again)
            self._publish(battles=self._state["battles"] + 1, problem=None, refusal=None, result=None)

        battle = self._battle(fight, int(fight.seed) if fight.seed else seed)
        broadcast = Broadcast(self._viewer, on_start=on_start)
        if self._latest:
            self._latest.broadcast.stop()
        self._latest = _Request(fight, battle, broadcast)
        self._requests.put(self._latest)

    def _battle(self, fight: _Fight, seed: int | None) -> Battle:
        """Raises whatever can be known to keep it from starting."""
        entrants = [self._entrant(robot) for robot in fight.robots]
        battle = Battle.hosted(self._hosting, entrants, rounds=fight.rounds, seed=seed, rules=fight.rules)
        kinds = {robot: listing.kind for robot, listing in (self._own | self._bundled).items()}
        sentries = sum(kinds.get(robot) == "Sentry" for robot in fight.robots)
        check_room(battle.rules, sum(len(side.members) for side in battle.entrants) - sentries, sentries)
        if len(battle.entrants) == len(entrants):  # a jar may hold several robots
            labels = self._labels()
            battle.display_names = unique_names([labels[robot] for robot in fight.robots])
        return battle

    def _play(self, battle: Battle, broadcast: Broadcast) -> None:
        if broadcast.stopped:
            return
        try:
            result = battle.run(spectators=[broadcast])
        except BroadcastStopped:
            pass
        except TankyardError as error:
            self._complain(problem=error)
        else:
            scores = result.to_dict()["scores"]
            self._publish(result={"scores": scores, "rounds": result.rounds, "seed": str(result.seed)})

    def _entrant(self, robot: str) -> Enterable:
        """Only what is listed can be entered, whatever a page asks for."""
        if listing := self._bundled.get(robot):
            return bundled_side(listing.entry)
        if listing := self._own.get(robot):
            if listing.error:
                raise RobotLoadError(listing.error)
            return Path(listing.entry)
        raise RobotLoadError(f"{robot.partition(':')[2]} is no longer there. Pick another robot.")

    def _watch_folder(self) -> None:
        listed: dict[Path, Stamp] | None = None

        def folders() -> set[Path]:
            files = (file for stamp in (listed or {}).values() for file in stamp)
            return {self._folder, *(file.resolve().parent for file in files)}

        for _ in times_to_look(folders, self._closed):
            try:
                seen = {path: stamp_of(*files) for path, files in origins_of(entries_at(self._given_folder)).items()}
                if seen != listed:
                    self._relist(list(seen), [path for path in seen if not listed or seen[path] != listed.get(path)])
                    listed = seen
            except (OSError, TankyardError) as error:
                if listed is None:  # later on, it is a file caught while being replaced
                    self._publish(problem=encodable(error), robots=self._described())

    def _relist(self, paths: list[Path], changed: list[Path]) -> None:
        # A robot loaded in this process could disturb the battle on the other thread.
        isolation = "process" if self._hosting.isolation == "none" else self._hosting.isolation
        try:
            fresh = entry_listings(changed, dataclasses.replace(self._hosting, isolation=isolation))
        except ConfinementError as refusal:
            fresh = [Listing(str(path), error=str(refusal)) for path in changed]
        by_entry = {listing.entry: listing for listing in (*self._own.values(), *fresh)}
        with self._lock:
            self._own = {self._id(path): by_entry[str(path)] for path in paths if str(path) in by_entry}
            self._publish(robots=self._described(), refusal=None)
            latest = self._latest
            if latest and (saved := [path for path in changed if self._id(path) in latest.fight.robots]):
                seed = latest.battle.seed
                self._again(seed, f"{encodable(saved[0].name)} was saved: started again on seed {seed}.")

    def _id(self, path: Path) -> str:
        return _FILE + encodable(path.name if path == self._folder else path.relative_to(self._folder).as_posix())

    def _labels(self) -> dict[str, str]:
        """What each robot is called in the list and in its battles."""
        listed = self._own | self._bundled
        files = [robot.removeprefix(_FILE) if robot.startswith(_FILE) else "" for robot in listed]
        names = [encodable(listing.name) or file for listing, file in zip(listed.values(), files, strict=True)]
        return dict(zip(listed, names_by_place(names, files), strict=True))

    def _described(self) -> list[dict[str, Any]]:
        labels = self._labels()
        files = {robot: robot.removeprefix(_FILE) for robot in self._own}
        return [
            {
                "id": robot,
                "name": labels[robot],
                "file": _beside(labels[robot], files.get(robot, "")),
                "bundled": robot in self._bundled,
                "kind": listing.kind,
                "about": encodable(listing.summary),
                "error": encodable(listing.error or ""),
            }
            for robot, listing in (self._own | self._bundled).items()
        ]


def _beside(label: str, file: str) -> str:
    """What a robot's place adds to its label. A student's place ends in her name."""
    folder, _, last = file.rpartition("/")
    return "" if label == file or label.endswith(f"({file})") else folder if label == last else file
