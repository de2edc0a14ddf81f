"""The main loop of a process that plays many of one robot's battles at once, each seat on a greenlet."""

import functools
from collections.abc import Callable, Iterator
from typing import NoReturn

from greenlet import getcurrent, greenlet

from tankyard.hosting.seat import RobotSeat
from tankyard.protocol import batch
from tankyard.protocol.mailbox import Layout


def serve_many(memory: memoryview, layout: Layout, hand_over: Callable[[], object]) -> NoReturn:
    worklist = batch.Worklist.from_buffer(memory, batch.WORKLIST_AT)
    listed = memory[batch.SEATS_AT : batch.SEATS_AT + 8 * batch.MOST_SEATS].cast("q")
    left: Iterator[int] = iter(())
    # Seats begin from here, or each would stand on the stack of the one before it.
    beginnings = [functools.partial(getcurrent().switch, number) for number in range(batch.MOST_SEATS)]
    turns: list[Callable[[], int]] = [*beginnings]

    def end_turn() -> int:
        """Switch straight to the next seat: going by way of a scheduler would take two switches."""
        nonlocal left
        while True:
            for number in left:
                worklist.at_work = number
                return turns[number]()
            hand_over()
            left = iter(listed[: worklist.count])

    def cannot_share() -> None:
        worklist.cannot_share = True
        hand_over()  # the engine's only answer is to end this process

    def play(number: int) -> None:
        def before_each_turn(prepare: Callable[[], object]) -> None:
            turns[number] = lambda: (prepare(), switch())[1]

        turns[number] = switch = getcurrent().switch
        seat = RobotSeat(batch.seat_memory(memory, layout, number), layout, end_turn)
        seat.loader.share_process(before_each_turn, cannot_share)
        seat.play(seat.loader.load)
        if not seat.loader.release() or seat.link.met_a_limit:
            cannot_share()
        seat.link.box.has_ended, turns[number] = True, beginnings[number]

    while True:
        number: int | None = end_turn()
        while number is not None:
            number = greenlet(play).switch(number)
