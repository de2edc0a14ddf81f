"""Stepping all battlefields in one compiled call, on one thread or several.

A step takes so little time that waking a thread for it would cost much of the gain. So helpers wait for the next step
in compiled code, and sleep only if none comes soon. The work is cut into lots that any thread may claim, so a step
never waits for a helper that is asleep, or that a fork has left behind.
"""

import queue
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from ctypes import Structure, addressof

import numpy as np

from tankyard.compiling import native
from tankyard.compiling.intrinsics import atomic_add, atomic_read, atomic_replace
from tankyard.compiling.jit import array_of, kernel, prefetch
from tankyard.layout import record
from tankyard.rl.dense import SCRATCH_BYTES, run_networks
from tankyard.rl.match import Plan, field_of, match_at, plan_array
from tankyard.rl.stepping import has_nan_action, step

if sys.platform == "win32":
    from tankyard.system.windows_kernels import give_way
else:
    from tankyard.system.posix_kernels import give_way

_LINE = 64  # bytes in a line of the cache. Each shared counter has its own.
_STARTED, _FINISHED, _CLAIMS = 0, _LINE, 2 * _LINE  # counts of steps, of lots, and of each lot's steps
_BUSY_LINES = 30  # a duel's records, up to its first few bullets
_LOTS_PER_THREAD = 32
_LOOKS = 1000  # at a counter, before a waiting thread offers its core to others: they may be sharing one
_PATIENCE = 200 * _LOOKS  # before a helper sleeps: a fraction of a millisecond


@record
class Hand(Structure):
    """One thread's part."""

    plan: int  # address
    counters: int  # address
    scratch: int  # address
    lot_count: int
    first_lot: int  # always starting here keeps the same battlefields in the same core's cache
    is_caller: bool
    step: int  # the latest that it has seen


_hand_array = array_of(Hand)


def work(address: int) -> int:
    """For the caller, do one step, or return 1 if an action is NaN. For a helper, help until there is a lull."""
    hand = _hand_array(address, 1)[0]
    plan = plan_array(hand.plan, 1)[0]
    if hand.is_caller:
        if plan.playing and has_nan_action(plan):
            return 1
        atomic_add(hand.counters + _STARTED, 1)
    while _await_step(hand):
        _take_lots(hand, plan)
        if hand.is_caller:
            _await_helpers(hand)
            break
    return 0


@kernel
def _await_step(hand: Hand) -> bool:
    for look in range(1, _PATIENCE):
        started = atomic_read(hand.counters + _STARTED)
        if started != hand.step:
            hand.step = started
            return True
        if look % _LOOKS == 0:
            give_way()
    return False


@kernel
def _take_lots(hand: Hand, plan: Plan) -> None:
    finished = 0
    for turn in range(hand.lot_count):
        lot = (hand.first_lot + turn) % hand.lot_count
        claim = hand.counters + _CLAIMS + lot * _LINE
        if atomic_replace(claim, hand.step - 1, hand.step):
            finished += 1
            for index in range(
                lot * plan.match_count // hand.lot_count, (lot + 1) * plan.match_count // hand.lot_count
            ):
                _fetch_ahead(plan, index)
                if plan.has_networks and plan.playing:
                    run_networks(plan, index, hand.scratch)
                step(plan, index)
    atomic_add(hand.counters + _FINISHED, finished)


@kernel
def _fetch_ahead(plan: Plan, index: int) -> None:
    """Ask for the busiest parts of a battlefield whose turn is soon. Its layout is this one's."""
    match = match_at(plan, index)
    field, ahead = field_of(match), 2 * plan.match_size
    for line in range(_BUSY_LINES):
        prefetch(addressof(match) + ahead + line * _LINE)
    prefetch(addressof(field) + ahead + field.events_at)
    prefetch(addressof(field) + ahead + field.damage_at)
    prefetch(addressof(field) + ahead + field.order_at)


@kernel
def _await_helpers(hand: Hand) -> None:
    looks = 0
    while atomic_read(hand.counters + _FINISHED) != hand.step * hand.lot_count:
        looks += 1
        if looks % (50 * _LOOKS) == 0:  # longer than a lot takes, unless its helper has lost its core
            give_way()


class ThreadPool:
    def __init__(self, plan: Plan, threads: int) -> None:
        threads = min(threads, plan.match_count)
        lot_count = min(plan.match_count, _LOTS_PER_THREAD * threads) if threads > 1 else 1
        scratch_at = _CLAIMS + lot_count * _LINE
        counters = np.zeros(scratch_at + threads * SCRATCH_BYTES, np.uint8)
        self._counters = counters
        self._hands = [
            Hand(
                plan=addressof(plan),
                counters=counters.ctypes.data,
                scratch=counters.ctypes.data + scratch_at + number * SCRATCH_BYTES,
                lot_count=lot_count,
                first_lot=number * lot_count // threads,
                is_caller=number == 0,
            )
            for number in range(threads)
        ]
        self._work, *helpers = (native.bind(work, addressof(hand), release_gil=True) for hand in self._hands)
        self._asleep: deque[queue.SimpleQueue[bool]] = deque()
        bells: list[queue.SimpleQueue[bool]] = [queue.SimpleQueue() for _ in helpers]
        for call, bell in zip(helpers, bells, strict=True):
            kept_alive = plan, counters, self._hands  # a helper may outlive the pool by a moment
            threading.Thread(target=_help, args=(call, bell, self._asleep, kept_alive), daemon=True).start()
        self.close = weakref.finalize(self, _dismiss, bells)

    def step(self) -> bool:
        """Step every battlefield as the plan says. If an action is NaN, step none and return False."""
        while self._asleep:
            self._asleep.pop().put(True)
        return not self._work()


def _help(
    call: Callable[[], int], bell: queue.SimpleQueue[bool], asleep: deque[queue.SimpleQueue[bool]], _: object
) -> None:
    asleep.append(bell)
    while bell.get():
        call()
        asleep.append(bell)


def _dismiss(bells: list[queue.SimpleQueue[bool]]) -> None:
    for bell in bells:
        bell.put(False)
