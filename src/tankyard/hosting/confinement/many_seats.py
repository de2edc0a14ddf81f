"""The main loop of a process that plays many of one robot's battles at once, each seat on a greenlet."""

import functools
from collections.abc import Callable, Iterator
from ctypes import addressof
from typing import NoReturn

from greenlet import getcurrent, greenlet

from tankyard.hosting.runtimes.compiled.launching import bind_kernel
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.hosting.seat import RobotSeat
from tankyard.protocol import batch
from tankyard.protocol.batch_compiled import NO_SEAT, SeatsEnd
from tankyard.protocol.handover_compiled import look_for_engine, robots_end_of
from tankyard.protocol.mailbox import NEVER, CompiledTurns, Layout, Mailbox
from tankyard.protocol.setup import Setup
from tankyard.system.base import Channel


def serve_many(channel: Channel, setup: Setup, hand_over: Callable[[], object]) -> NoReturn:
    memory, layout = memoryview(channel.memory), Layout(*setup.seat_layout)
    own_box = Mailbox.from_buffer(memory)
    worklist = batch.Worklist.from_buffer(memory, batch.WORKLIST_AT)
    listed = memory[batch.SEATS_AT : batch.SEATS_AT + 8 * batch.MOST_SEATS].cast("q")
    compiled_turns, end = (CompiledTurns * batch.MOST_SEATS)(), robots_end_of(channel)
    seats_end = SeatsEnd(addressof(end), addressof(compiled_turns))
    # Seats begin from here, or each would stand on the stack of the one before it.
    beginnings = [functools.partial(getcurrent().switch, number) for number in range(batch.MOST_SEATS)]
    turns: list[Callable[[], int]] = [*beginnings]

    playing = NO_SEAT
    next_seat: Callable[[], int]

    def listed_seats() -> Iterator[int]:
        """In Python, until there is a kernel to do it. A compiled robot brings one."""
        nonlocal next_seat
        while not (
            compiled_turns[0].state and (kernel := bind_kernel("serve_seats", setup.program, addressof(seats_end)))
        ):
            hand_over()
            for number in (numbers := listed[: worklist.count]):
                worklist.at_work = number
                yield number
            boxes = (Mailbox.from_address(compiled_turns[number].mailbox) for number in numbers)
            own_box.wake_when = min((box.wake_when for box in boxes), default=NEVER)
        next_seat = kernel
        yield NO_SEAT

    next_seat = machine_calls.bind_kernel("serve_seats", addressof(seats_end)) or listed_seats().__next__

    def end_turn() -> int:
        """Switch straight to the next seat: going by way of a scheduler would take two switches."""
        nonlocal playing
        while (number := next_seat()) < 0:
            look_for_engine(channel, hand_over)
        if number == playing:
            return number
        playing = number
        return turns[number]()

    def cannot_share() -> None:
        worklist.cannot_share = True
        hand_over()  # the engine's only answer is to end this process

    def play(number: int) -> None:
        def before_each_turn(prepare: Callable[[], object]) -> None:
            turns[number] = lambda: (prepare(), switch())[1]

        turns[number] = switch = getcurrent().switch
        seat = RobotSeat(batch.seat_memory(memory, layout, number), layout, end_turn)
        seat.link.turns = compiled_turns[number]
        seat.link.turns.mailbox = addressof(seat.link.box)
        seat.loader.share_process(before_each_turn, cannot_share)
        seat.play(seat.loader.load)
        if not seat.loader.release() or seat.link.met_a_limit:
            cannot_share()
        seat.link.box.has_ended, turns[number] = True, beginnings[number]

    while True:
        playing = NO_SEAT
        number: int | None = end_turn()
        while number is not None:
            number = greenlet(play).switch(number)
