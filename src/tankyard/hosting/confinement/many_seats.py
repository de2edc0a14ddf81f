"""The main loop of a process that plays many of one robot's battles at once, each seat on a greenlet."""

import functools
from collections.abc import Callable
from typing import NoReturn

from greenlet import getcurrent, greenlet

from tankyard.hosting.seat import RobotSeat
from tankyard.protocol import batch
from tankyard.protocol.mailbox import Layout


def serve_many(memory: memoryview, layout: Layout, end_turn: Callable[[], object]) -> NoReturn:
    worklist = batch.Worklist.from_buffer(memory, batch.WORKLIST_AT)
    listed = memory[batch.SEATS_AT : batch.SEATS_AT + 8 * batch.MOST_SEATS].cast("q")
    end_seats_turn = getcurrent().switch

    def play(number: int) -> None:
        def before_each_turn(prepare: Callable[[], object]) -> None:
            switch = getcurrent().switch
            turns[number] = lambda: (prepare(), switch())

        def cannot_share() -> None:
            worklist.cannot_share = True
            end_turn()  # the engine's only answer is to end this process

        turns[number] = getcurrent().switch
        seat = RobotSeat(batch.seat_memory(memory, layout, number), layout, end_seats_turn)
        seat.loader.share_process(before_each_turn, cannot_share)
        seat.play(seat.loader.load)
        if not seat.loader.release() or seat.link.ran_out_of_memory:
            cannot_share()
        seat.link.box.has_ended, turns[number] = True, functools.partial(begin, number)

    def begin(number: int) -> None:
        greenlet(play).switch(number)

    turns: list[Callable[[], object]] = [functools.partial(begin, number) for number in range(batch.MOST_SEATS)]
    while True:
        end_turn()
        for number in listed[: worklist.count]:
            worklist.at_work = number
            turns[number]()
