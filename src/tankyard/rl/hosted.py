"""Battlefields with Python robots on them. An arena plays each tick, between the phases of the compiled step."""

import warnings
import weakref
from ctypes import Structure, addressof

from greenlet import getcurrent, greenlet

from tankyard.battle.arena import Arena
from tankyard.compiling import native
from tankyard.compiling.jit import array_of
from tankyard.layout import record
from tankyard.replay.spectator import BattleInfo
from tankyard.rl import stepping
from tankyard.rl.match import Plan, field_of, match_at, plan_array
from tankyard.rl.options import Setup
from tankyard.settings import MAX_ROUNDS

_CHECK, _GIVE_ORDERS, _TAKE_IN_TICK, _END_STEP, _START_EPISODE, _REPORT = range(6)


@record
class Request(Structure):
    plan: int  # address
    index: int  # of the battlefield
    phase: int
    has_played: bool


_request_array = array_of(Request)
_abandoned: dict[greenlet, list[dict[int, Arena]]] = {}  # by where they must be closed


def run_phase(address: int) -> int:
    request = _request_array(address, 1)[0]
    plan, index = plan_array(request.plan, 1)[0], request.index
    match = match_at(plan, index)
    field = field_of(match)
    if request.phase == _CHECK:
        return int(stepping.has_nan_action(plan))
    if request.phase == _TAKE_IN_TICK:
        return int(stepping.take_in_tick(plan, match, field, index))
    if request.phase == _GIVE_ORDERS:
        stepping.give_orders(plan, match, field, index)
    elif request.phase == _END_STEP:
        stepping.end_step(plan, match, field, index)
    elif request.phase == _START_EPISODE:
        stepping.start_episode(plan, match, field, index)
    else:
        stepping.report(plan, match, field, index, request.has_played)
    return 0


class Arenas:
    """It stands in for a `Crew`. Its robots run on the caller's thread or in processes of their own."""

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
        if self._plan.playing and self._run(_CHECK):
            return False
        for index, arena in self._arenas.items():
            self._step_one(index, arena)
        return True

    def _step_one(self, index: int, arena: Arena) -> None:
        plan, request, match = self._plan, self._request, match_at(self._plan, index)
        request.index, request.has_played = index, plan.playing and not match.over
        if request.has_played:
            for _ in range(plan.frame_skip):
                self._run(_GIVE_ORDERS)
                arena.play(until=arena.field.time + 1)
                if self._run(_TAKE_IN_TICK):
                    break
            self._run(_END_STEP)
        if stepping.is_restart_due(plan, match, request.has_played):
            if arena.round_num >= 0:
                arena.end_round()
            arena.start_round()
            self._run(_START_EPISODE)
            self._warn_of_errors(arena)
        self._run(_REPORT)

    def _run(self, phase: int) -> int:
        self._request.phase = phase
        return self._run_phase()

    def _warn_of_errors(self, arena: Arena) -> None:
        """Nobody sees an opponent's console, and hours of training against a broken one would be wasted."""
        for contestant in arena.contestants.values():
            for error in set(contestant.errors) - self._warned:
                self._warned.add(error)
                warnings.warn(f"The opponent {contestant.name} failed.\n{error}", RuntimeWarning, stacklevel=1)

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
