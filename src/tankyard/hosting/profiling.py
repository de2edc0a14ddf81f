"""Where a Python robot's time goes, by function. `cProfile` would count the time in which it waits for its turn."""

import functools
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import CodeType, FrameType

from tankyard.protocol import limits, mailbox
from tankyard.robot.authors_code import is_authors, is_in_robots_file
from tankyard.robot.runtime.link import Link

_TRIALS, _CALLS_IN_TRIAL = 10, 50


@dataclass(slots=True)
class _Account:
    calls: int = 0
    own: int = 0
    total: int = 0
    depth: int = 0  # so that recursion counts once in the total


def send_profile(link: Link, rows: Iterable[tuple[str, str, int, int, int, int]], ours: int) -> None:
    """The rows are as in `outbox.Profile`, and `ours` is the nanoseconds in tankyard's own code."""
    longest = sorted(rows, key=lambda row: -row[-1])[: limits.PROFILED_FUNCTIONS - 1]
    functions = [(name[-200:], file[-1000:], *numbers) for name, file, *numbers in longest]
    link.send("profile", functions=[*functions, ("", "", 0, 0, ours, ours)])


def profiling_turns(end_turn: Callable[[], object], link: Link) -> Callable[[], None]:
    """Each round's profile is sent as it ends. All of tankyard's own code has one account, without a name."""
    clock, ours = time.perf_counter_ns, _Account()
    accounts: dict[CodeType, _Account] = defaultdict(_Account)
    stack: list[tuple[FrameType | None, _Account, int]] = [(None, ours, 0)]
    spent = resumed = overhead = 0

    def on_event(frame: FrameType, event: str, _: object) -> None:
        nonlocal spent, resumed
        took = max(0, clock() - resumed - overhead)
        top, account, began = stack[-1]
        spent += took
        account.own += took
        if event == "call":
            file = frame.f_code.co_filename
            is_listed = _is_robots(file) if account is ours else is_authors(file)  # a library goes with its caller
            account = accounts[frame.f_code] if is_listed else ours
            account.calls += 1
            account.depth += 1
            stack.append((frame, account, spent))
        elif event == "return" and top is frame:
            stack.pop()
            account.depth -= 1
            if not account.depth:
                account.total += spent - began
        resumed = clock()

    def send() -> None:
        rows = [
            (code.co_qualname, code.co_filename, code.co_firstlineno, each.calls, each.own, each.total)
            for code, each in accounts.items()
        ]
        send_profile(link, rows, ours.own)
        accounts.clear()
        ours.own = 0

    def end_profiled_turn() -> None:
        nonlocal resumed
        sys.setprofile(None)
        if link.box.call == mailbox.END_ROUND and not link.box.resigned:
            send()
        end_turn()
        if link.box.call not in (mailbox.SHOW, mailbox.QUIT):
            resumed = clock()
            sys.setprofile(on_event)
        elif stack[-1][0] is sys._getframe():  # its return will not be seen
            stack.pop()

    # What it costs to be told of an event would otherwise count against code that makes many calls.
    trials = []
    for _ in range(_TRIALS):
        spent, resumed = 0, clock()
        sys.setprofile(on_event)
        for _ in range(_CALLS_IN_TRIAL):
            _nothing()
        sys.setprofile(None)
        trials.append(spent // (2 * _CALLS_IN_TRIAL))
    overhead, ours.own = min(trials), 0
    return end_profiled_turn


def _nothing() -> None:
    pass


@functools.cache
def _is_robots(file: str) -> bool:
    return is_in_robots_file(file) and file != "<string>"  # where dataclasses' methods are
