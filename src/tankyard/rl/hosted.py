"""Battlefields with Python robots on them. An arena plays each tick, between the phases of the compiled step."""

import warnings
import weakref
from ctypes import Structure, addressof

from greenlet import getcurrent, greenlet

from tankyard.battle.arena import Arena
from tankyard.compiling import native
from tankyard.compiling.jit import array_of
from tankyard.errors import WARNING
from tankyard.layout import record
from tankyard.replay.spectator import BattleInfo
from tankyard.rl import stepping
from tankyard.rl.match import Plan, match_at, plan_array
from tankyard.rl.options import Setup
from tankyard.settings import MAX_ROUNDS

_CHECK_ACTIONS = -1  # in place of a phase


@record
class Request(Structure):
    plan: int  # address
    index: int  # of the battlefield
    phase: int


_request_array = array_of(Request)
_abandoned: dict[greenlet, list[dict[int, Arena]]] = {}  # by where they must be closed


def run_phase(address: int) -> int:
    request = _request_array(address, 1)[0]
    plan = plan_array(request.plan, 1)[0]
    if request.phase == _CHECK_ACTIONS:
        return int(stepping.has_nan_action(plan))
    return int(stepping.run_own_phase(plan, request.index, request.phase))


class Arenas:
    """It stands in for a `ThreadPool`. Its robots run on the caller's thread or in processes of their own."""

    def __init__(self, plan: Plan, setup: Setup) -> None:
        self._plan, self._setup = plan, setup
        self._request = Request(addressof(plan))
        self._run_phase = native.bind(run_phase, addressof(self._request))
        self._arenas: dict[int, Arena] = {}
        self._warned: set[str] = set()
        weakref.finalize(self, _close_abandoned, self._arenas, getcurrent())

    def open(self, index: int, seed: int) -> None:
        """Load the robots afresh, so that nothing they remember can make a seed give another episode."""
        for arenas in _abandoned.pop(getcurrent(), []):
            _close(arenas)
        setup = self._setup
        arena = Arena(
            setup.sides, rules=setup.rules, seed=seed, rounds=MAX_ROUNDS, hosting=setup.hosting, starts=setup.starts
        )
        earlier, self._arenas[index] = self._arenas.get(index), arena
        match = match_at(self._plan, index)
        match.field_at = addressof(arena.field) - addressof(match)
        if earlier:
            earlier.close()

    def info(self, index: int) -> BattleInfo:
        return self._arenas[index].info

    def step(self) -> bool:
        """Step every battlefield as the plan says. If an action is NaN, step none and return False."""
        if self._plan.playing and self._run(self._plan, 0, _CHECK_ACTIONS):
            return False
        for index in self._arenas:
            stepping.step(self._plan, index, self._run)
        return True

    def _run(self, _: Plan, index: int, phase: int) -> bool:
        if phase == stepping.TICK:
            arena = self._arenas[index]
            arena.play(until=arena.field.time + 1)
        elif phase == stepping.START_ROUND:
            arena = self._arenas[index]
            if arena.round_num >= 0:
                arena.end_round()
            arena.start_round()
            self._warn_of_errors(arena)
        else:
            self._request.index, self._request.phase = index, phase
            return self._run_phase() != 0
        return False

    def _warn_of_errors(self, arena: Arena) -> None:
        """Nobody sees an opponent's console, and hours of training against a broken one would be wasted."""
        for contestant in arena.contestants.values():
            for error in set(contestant.errors) - self._warned:
                self._warned.add(error)
                what = "has code that does nothing" if error.startswith(WARNING) else "failed"
                warnings.warn(f"The opponent {contestant.name} {what}.\n{error}", RuntimeWarning, stacklevel=1)

    def close(self) -> None:
        _close(self._arenas)


def _close(arenas: dict[int, Arena]) -> None:
    while arenas:
        arenas.popitem()[1].close()


def _close_abandoned(arenas: dict[int, Arena], home: greenlet) -> None:
    """Garbage may be collected during another robot's turn, which switching to these robots would cut short."""
    if getcurrent() is home:
        _close(arenas)
    elif arenas:
        _abandoned.setdefault(home, []).append(arenas)
