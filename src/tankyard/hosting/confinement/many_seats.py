"""The main loop of a process that plays many of one robot's battles at once, each seat on a greenlet."""

import functools
from collections.abc import Callable, Iterator
from ctypes import addressof, c_char
from typing import NoReturn

from greenlet import getcurrent, greenlet

from tankyard.hosting.runtimes.compiled.launching import bind_kernel
from tankyard.hosting.seat import RobotSeat
from tankyard.protocol import batch
from tankyard.protocol.mailbox import CompiledTurns, Layout
from tankyard.protocol.setup import Setup
from tankyard.system.base import Channel


def serve_many(channel: Channel, setup: Setup, hand_over: Callable[[], object]) -> NoReturn:
    memory, layout = memoryview(channel.memory), Layout(*setup.seat_layout)
    worklist = batch.Worklist.from_buffer(memory, batch.WORKLIST_AT)
    listed = memory[batch.SEATS_AT : batch.SEATS_AT + 8 * batch.MOST_SEATS].cast("q")
    left: Iterator[int] = iter(())
    compiled_turns = (CompiledTurns * batch.MOST_SEATS)()
    first_seats = compiled_turns[0]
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
            if first_seats.state and (served := _served(channel, setup, addressof(compiled_turns), hand_over)):
                left = served
            else:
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
        seat.link.turns = compiled_turns[number]
        seat.loader.share_process(before_each_turn, cannot_share)
        seat.play(seat.loader.load)
        if not seat.loader.release() or seat.link.met_a_limit:
            cannot_share()
        seat.link.box.has_ended, turns[number] = True, beginnings[number]

    while True:
        number: int | None = end_turn()
        while number is not None:
            number = greenlet(play).switch(number)


def _served(channel: Channel, setup: Setup, turns: int, hand_over: Callable[[], object]) -> Iterator[int] | None:
    """For a compiled robot: machine code takes every turn from now on, and gives only the seats that need Python."""
    from tankyard.protocol.batch_compiled import SeatsEnd
    from tankyard.protocol.handover_compiled import RobotsEnd, serving_end

    end = RobotsEnd(mailbox=addressof(c_char.from_buffer(channel.memory)))
    seats = SeatsEnd(addressof(end), turns)
    if not (serve := bind_kernel("serve_seats", setup.program, addressof(seats))):
        return None
    vars(serve)["records"] = end, seats  # it has only their addresses
    return iter(serving_end(channel, end, serve, hand_over), None)
