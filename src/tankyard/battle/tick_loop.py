"""The compiled loop between the engine and its robots: it takes orders from mailboxes, plays, and posts to them.

A mailbox may be written by a hostile process at any moment. So each value is read once and checked, and no address or
size comes from there.
"""

import math
from collections.abc import Sequence
from ctypes import Structure, addressof, sizeof

from tankyard import rules
from tankyard.battle.event_sorting import MOST_SORTED, sort_events
from tankyard.compiling.jit import array_of, call_at, kernel, memory_barrier
from tankyard.engine.energy import set_energy
from tankyard.engine.events import BULLET_HIT, SCANNED_ROBOT, Event
from tankyard.engine.frames import write_frame
from tankyard.engine.shooting import can_fire
from tankyard.engine.start import start_round
from tankyard.engine.state import Field, Index, Tank, bullets, event_array, events, field_at, tanks
from tankyard.engine.tick import tick
from tankyard.layout import record
from tankyard.protocol import handover_compiled, mailbox
from tankyard.protocol.mailbox import FLAGS_AT, SHOTS_AT, CompiledTurns, Flags, Mailbox, Shot

# A seat's states
EMPTY = 0  # no robot: the tank is driven from outside, or its robot has forfeited
WAITING = 1
CALLED = 2  # its robot's process has been called, and must be waited for
ANSWERED = 3  # or, in this process, will have by the time that the kernel runs again
LATE = 4

# Why `advance` has returned, unless it is with the number of listed robots that must be called
PAUSED = 0
ROBOTS_SLOW = -1
OUTBOXES_FILLED = -2  # or a robot has resigned, or has something for spectators


@record
class LoopState(Structure):
    """It is followed by a seat for each tank, room to sort each one's events, and a list of tanks for Python."""

    field: int  # address
    waiter: int  # address
    pause_at: int  # tick
    call: int  # what `call_roused` posts
    listed: int  # how many tanks, when they are slow or have left something
    earlier_ticks: int
    frame_buffer: int  # address for frames, or 0
    frame_buffer_used: int  # bytes
    frame_buffer_full_at: int  # past this, one more frame might not fit


@record
class Seat(Structure):
    mailbox: int  # address. This and the next six are a host's `Connection`
    events: int  # address
    shot_count: int
    runs_beside: bool
    sleep_handle: int
    wake_handle: int
    compiled_turns: int  # address, or 0
    state: int
    wake_when: int
    wake_on: int
    event_count: int
    missed_ticks: int
    console_read: int
    posted_distance: float
    posted_turn: float
    posted_gun_turn: float
    posted_radar_turn: float
    saved_distance: float  # what `set_resume` may restore while the tank is disabled
    saved_turn: float
    posted_tick: int  # of its present turn, or 0 if that has a longer allowance than a tick's
    posted_compilations: int
    sampled_every: int  # turns, while it is quick. 0 if it is not timed at all
    turns_unsampled: int
    turn_weight: int  # for how many turns its present one stands in the mean
    timed_turns: int  # this and the next three are of the round
    nanoseconds: int
    worst_nanoseconds: int
    worst_tick: int
    roused: bool
    has_mail: bool
    is_closing: bool  # this turn tells it of its death or of the round's end, and it may want to save
    told_dead: bool
    told_decided: bool


_QUICK_NANOSECONDS, _LONGEST_TURN_NANOSECONDS = 150_000, 10**13
STATE_SIZE = sizeof(LoopState)
_SORTING_SIZE = MOST_SORTED * sizeof(Index)
SEAT_SIZE = sizeof(Seat) + _SORTING_SIZE
_state_array = array_of(LoopState)
_waiter_array = array_of(handover_compiled.Waiter)
_seat_array = array_of(Seat)
_mailbox_array = array_of(Mailbox)
_flags_array = array_of(Flags)
_turns_array = array_of(CompiledTurns)
_shot_array = array_of(Shot)
_index_array = array_of(Index)


def begin_round(address: int) -> int:
    """Start a round and post to every robot. Return how many were listed, or -1 if the tanks found no room."""
    state = _state_array(address, 1)[0]
    field = field_at(state.field)
    if not start_round(field):
        return -1
    for seat in seats(state, field):
        seat.told_dead = seat.told_decided = seat.has_mail = False
        seat.saved_distance = seat.saved_turn = 0.0
        seat.missed_ticks = seat.console_read = 0
        seat.timed_turns = seat.nanoseconds = seat.worst_nanoseconds = 0
        seat.roused = seat.state != EMPTY
        if seat.roused:
            _clear_orders(_box(seat))
    _record(state, field)
    return _post(state, field, mailbox.START_ROUND)


def call_roused(address: int) -> int:
    """Post the state's `call` to the seats that Python has roused, and return how many were listed."""
    state = _state_array(address, 1)[0]
    return _post(state, field_at(state.field), state.call)


def advance(address: int) -> int:
    """Play on until Python is needed, and return why."""
    state = _state_array(address, 1)[0]
    field = field_at(state.field)
    while True:
        state.listed = _await_answers(state, field)
        if state.listed:
            return ROBOTS_SLOW
        state.listed = _collect(state, field)
        if state.listed:
            return OUTBOXES_FILLED
        while True:
            if field.time >= state.pause_at or field.over or state.frame_buffer_used > state.frame_buffer_full_at:
                return PAUSED
            tick(field)
            _record(state, field)
            if _rouse(state, field):
                break
        listed = _call_those_beside(state, field, _post(state, field, mailbox.TICK))
        if listed:
            return listed


@kernel
def _call_those_beside(state: LoopState, field: Field, count: int) -> int:
    """Call the listed robots that run beside the engine, and leave the others listed."""
    waiter, order, listed = _waiter_array(state.waiter, 1)[0], listed_tanks(state, field), 0
    is_first = True
    for place in range(count):
        seat = seats(state, field)[order[place].index]
        if seat.runs_beside:
            if is_first:
                handover_compiled.begin_turn(waiter)
            handover_compiled.ring(waiter, _flags(seat), seat.wake_handle)
            is_first = False
        elif not _has_served(seat):
            order[listed].index = order[place].index
            listed += 1
    return listed


@kernel
def _has_served(seat: Seat) -> bool:
    """Take the turn of a compiled robot in this process, if that needs no Python."""
    if not seat.compiled_turns:
        return False
    turns = _turns_array(seat.compiled_turns, 1)[0]
    return turns.function != 0 and call_at(turns.function, turns.state) == 0


@kernel
def _await_answers(state: LoopState, field: Field) -> int:
    """Wait a moment for the robots in other processes, and list those that Python must go on waiting for."""
    waiter, listed = _waiter_array(state.waiter, 1)[0], 0
    for index in range(field.tank_count):
        seat = seats(state, field)[index]
        if seat.state == CALLED:
            if listed == 0 and handover_compiled.wait(waiter, _flags(seat), seat.sleep_handle):
                seat.state = ANSWERED
            else:
                if seat.posted_tick and _flags(seat).robots_turn:
                    _time_slow_turn(seat, waiter.began)
                listed_tanks(state, field)[listed].index = index
                listed += 1
    handover_compiled.end_turn(waiter)
    return listed


@kernel
def seats(state: LoopState, field: Field) -> Sequence[Seat]:
    return _seat_array(addressof(state) + STATE_SIZE, field.tank_count)


@kernel
def listed_tanks(state: LoopState, field: Field) -> Sequence[Index]:
    return _index_array(addressof(state) + STATE_SIZE + field.tank_count * SEAT_SIZE, field.tank_count)


@kernel
def _event_numbers(state: LoopState, field: Field, tank: int) -> Sequence[Index]:
    list_at = addressof(state) + STATE_SIZE + field.tank_count * SEAT_SIZE
    return _index_array(list_at - (tank + 1) * _SORTING_SIZE, MOST_SORTED)


@kernel
def _box(seat: Seat) -> Mailbox:
    return _mailbox_array(seat.mailbox, 1)[0]


@kernel
def _flags(seat: Seat) -> Flags:
    return _flags_array(seat.mailbox + FLAGS_AT, 1)[0]


@kernel
def _shot(seat: Seat, tag: int) -> Shot:
    return _shot_array(seat.mailbox + SHOTS_AT, seat.shot_count)[tag]


@kernel
def _record(state: LoopState, field: Field) -> None:
    if state.frame_buffer:
        state.frame_buffer_used += write_frame(field, state.frame_buffer + state.frame_buffer_used)


@kernel
def _clear_orders(box: Mailbox) -> None:
    box.max_velocity, box.max_turn_rate_radians = rules.MAX_VELOCITY, rules.MAX_TURN_RATE_RADIANS
    box.saved_distance = box.saved_turn = box.saved_gun_turn = box.saved_radar_turn = 0.0
    box.adjust_gun_for_body = box.adjust_radar_for_body = box.adjust_radar_for_gun = box.drained = False
    box.stopped = True


@kernel
def _collect(state: LoopState, field: Field) -> int:
    listed = 0
    for tank in tanks(field):
        seat = seats(state, field)[tank.index]
        if seat.state == ANSWERED:
            box = _box(seat)
            seat.state, seat.wake_when, seat.wake_on = WAITING, box.wake_when, box.wake_on
            if seat.posted_tick and box.compilations == seat.posted_compilations:
                _note_time(seat, min(max(box.turn_nanoseconds, 0), _LONGEST_TURN_NANOSECONDS))
            if tank.alive:
                _take_orders(seat, box, tank)
                _take_shot(field, seat, box, tank)
            for_spectators = state.frame_buffer != 0 and (box.has_show or box.console_size != seat.console_read)
            if box.outbox_size != 0 or box.resigned != 0 or for_spectators:
                listed_tanks(state, field)[listed].index = tank.index
                listed += 1
    return listed


@kernel
def _ask_for_time(seat: Seat, box: Mailbox, tick: int) -> None:
    """Timing every turn would slow a quick robot by a tenth. A turn that is not sampled has no weight."""
    seat.posted_tick, seat.posted_compilations, box.turn_nanoseconds = tick, box.compilations, 0
    if not tick or seat.nanoseconds > _QUICK_NANOSECONDS * seat.timed_turns:
        seat.turn_weight = 1
    else:
        seat.turns_unsampled = (seat.turns_unsampled + 1) % seat.sampled_every
        seat.turn_weight = 0 if seat.turns_unsampled else seat.sampled_every
    box.is_timed = seat.turn_weight > 0


@kernel
def _time_slow_turn(seat: Seat, called_at: int) -> None:
    """Whether or not it was sampled, and so for itself alone."""
    if not seat.turn_weight:
        _box(seat).turn_began = called_at
        memory_barrier()
        _box(seat).is_timed = True
    seat.turn_weight = 1


@kernel
def _note_time(seat: Seat, took: int) -> None:
    seat.timed_turns += 1
    seat.nanoseconds += took * seat.turn_weight
    if took > seat.worst_nanoseconds:
        seat.worst_nanoseconds, seat.worst_tick = took, seat.posted_tick


@kernel
def _is_same(first: float, second: float) -> bool:
    return first == second or (math.isnan(first) and math.isnan(second))


@kernel
def _new_order(ordered: float, posted: float, standing: float) -> float:
    """What a robot left as it was posted is no new order: a late robot's tank has moved on since."""
    return standing if _is_same(ordered, posted) else ordered


@kernel
def _while_disabled(ordered: float, standing: float, saved: float) -> float:
    """A disabled tank can only be stopped, or take up what a stop had saved."""
    return ordered if ordered == 0 or _is_same(ordered, saved) else standing


@kernel
def _limit(ordered: float, most: float) -> float:
    return abs(ordered) if abs(ordered) < most else most


@kernel
def _take_orders(seat: Seat, box: Mailbox, tank: Tank) -> None:
    distance = _new_order(box.distance_remaining, seat.posted_distance, tank.distance_remaining)
    turn = _new_order(box.turn_remaining_radians, seat.posted_turn, tank.turn_remaining_radians)
    saved_distance, saved_turn = box.saved_distance, box.saved_turn
    if tank.energy == 0:
        distance = _while_disabled(distance, tank.distance_remaining, seat.saved_distance)
        turn = _while_disabled(turn, tank.turn_remaining_radians, seat.saved_turn)
        saved_distance = _while_disabled(saved_distance, seat.saved_distance, tank.distance_remaining)
        saved_turn = _while_disabled(saved_turn, seat.saved_turn, tank.turn_remaining_radians)
    tank.distance_remaining, tank.turn_remaining_radians = distance, turn
    seat.saved_distance, seat.saved_turn = saved_distance, saved_turn
    tank.gun_turn_remaining_radians = _new_order(
        box.gun_turn_remaining_radians, seat.posted_gun_turn, tank.gun_turn_remaining_radians
    )
    tank.radar_turn_remaining_radians = _new_order(
        box.radar_turn_remaining_radians, seat.posted_radar_turn, tank.radar_turn_remaining_radians
    )
    tank.max_velocity = _limit(box.max_velocity, rules.MAX_VELOCITY)
    tank.max_turn_rate_radians = _limit(box.max_turn_rate_radians, rules.MAX_TURN_RATE_RADIANS)
    tank.adjust_gun_for_body, tank.scan_ordered = box.adjust_gun_for_body, box.scan_ordered
    tank.adjust_radar_for_body, tank.adjust_radar_for_gun = box.adjust_radar_for_body, box.adjust_radar_for_gun
    if box.drained:
        tank.drained = True
        set_energy(tank, 0.0)


@kernel
def _take_shot(field: Field, seat: Seat, box: Mailbox, tank: Tank) -> None:
    power, tag, target = box.fire_power, box.fire_tag, box.assist_target
    if not (power > 0 and 0 <= tag < seat.shot_count):
        return
    tank.fire_power, tank.fire_tag = power, tag
    _shot(seat, tag).active = can_fire(tank)
    if target >= 0:  # the robot names a target, and the direction comes from our own record of the scan
        for event in events(field):
            if event.kind == SCANNED_ROBOT and event.tank == tank.index and event.other == target:
                tank.assisted_heading = rules.normal_absolute_angle(tank.heading_radians + event.bearing)


@kernel
def _is_due(seat: Seat, tank: Tank) -> bool:
    if seat.wake_when == mailbox.MOVE_DONE:
        return tank.distance_remaining == 0
    if seat.wake_when == mailbox.TURN_DONE:
        return tank.turn_remaining_radians == 0
    if seat.wake_when == mailbox.GUN_TURN_DONE:
        return tank.gun_turn_remaining_radians == 0
    if seat.wake_when == mailbox.RADAR_TURN_DONE:
        return tank.radar_turn_remaining_radians == 0
    return seat.wake_when != mailbox.NEVER


@kernel
def _has_ending(field: Field, seat: Seat, tank: Tank) -> bool:
    return (not tank.alive and not seat.told_dead) or (field.decided_at > 0 and not seat.told_decided)


@kernel
def _has_news(field: Field, seat: Seat, tank: Tank) -> bool:
    return _has_ending(field, seat, tank) or seat.has_mail or seat.missed_ticks > 0


@kernel
def _rouse(state: LoopState, field: Field) -> bool:
    """Mark the robots that must see this tick, and tell every robot's bullets how they ended."""
    everyone = seats(state, field)
    for event in events(field):
        seat = everyone[event.tank]
        if seat.state == WAITING and not seat.told_dead and seat.wake_on >> event.kind & 1:
            seat.roused = True
        if seat.state != EMPTY and event.kind >= BULLET_HIT:
            shot = _shot(seat, event.tag)
            shot.x, shot.y, shot.active = event.x, event.y, False
            shot.victim = event.other if event.kind == BULLET_HIT else -1
    anyone = False
    for tank in tanks(field):
        seat = everyone[tank.index]
        if seat.state == WAITING and (_has_news(field, seat, tank) or (tank.alive and _is_due(seat, tank))):
            seat.roused = True
        anyone |= seat.roused
    return anyone


@kernel
def _post(state: LoopState, field: Field, call: int) -> int:
    everyone = seats(state, field)
    if call == mailbox.TICK:
        for number in range(field.event_count):
            event = events(field)[number]
            seat = everyone[event.tank]
            if seat.roused:
                if seat.event_count < MOST_SORTED:
                    _event_numbers(state, field, event.tank)[seat.event_count].index = number
                _post_event(seat, seat.event_count, event)
                seat.event_count += 1
    for bullet in bullets(field):
        seat = everyone[bullet.owner]
        if seat.roused:
            shot = _shot(seat, bullet.tag)
            shot.x, shot.y, shot.heading = bullet.x, bullet.y, bullet.heading
    listed = 0
    for tank in tanks(field):
        seat = everyone[tank.index]
        if seat.roused:
            _box(seat).in_order = seat.event_count < 2 or _post_in_order(state, field, seat, tank)
            _post_status(state, field, seat, tank, call)
            listed_tanks(state, field)[listed].index = tank.index
            listed += 1
    return listed


@kernel
def _post_event(seat: Seat, place: int, event: Event) -> None:
    event_array(seat.events, place + 1)[place] = event  # type: ignore[index]


@kernel
def _post_in_order(state: LoopState, field: Field, seat: Seat, tank: Tank) -> bool:
    """Post its events again, sorted, unless that must be left to the robot."""
    numbers, count = _event_numbers(state, field, tank.index), seat.event_count
    if count > MOST_SORTED or not sort_events(events(field), numbers, count, _box(seat).priorities):
        return False
    for place in range(count):
        _post_event(seat, place, events(field)[numbers[place].index])
    return True


@kernel
def _post_status(state: LoopState, field: Field, seat: Seat, tank: Tank, call: int) -> None:
    box = _box(seat)
    box.x, box.y, box.heading_radians = tank.x, tank.y, tank.heading_radians
    box.velocity = tank.velocity if tank.alive else tank.velocity_at_death
    box.gun_heading_radians, box.radar_heading_radians = tank.gun_heading_radians, tank.radar_heading_radians
    box.energy, box.gun_heat, box.overshooting = tank.energy, tank.gun_heat, tank.overshooting
    box.distance_remaining = seat.posted_distance = tank.distance_remaining
    box.turn_remaining_radians = seat.posted_turn = tank.turn_remaining_radians
    box.gun_turn_remaining_radians = seat.posted_gun_turn = tank.gun_turn_remaining_radians
    box.radar_turn_remaining_radians = seat.posted_radar_turn = tank.radar_turn_remaining_radians
    box.others = field.players_alive - (tank.alive and not tank.is_sentry)
    box.num_sentries = field.sentries_alive
    box.time, box.decided_at, box.earlier_ticks = field.time, field.decided_at, state.earlier_ticks
    box.alive, box.won, box.event_count, box.missed_ticks = tank.alive, tank.won, seat.event_count, seat.missed_ticks
    box.fire_power, box.assist_target, box.scan_ordered, box.wake_when = 0.0, -1, False, mailbox.NEXT_TICK
    box.call = mailbox.TICK_WITH_NEWS if call == mailbox.TICK and _has_news(field, seat, tank) else call
    seat.roused, seat.event_count = False, 0
    if call != mailbox.SHOW:
        seat.state, seat.has_mail, seat.missed_ticks = CALLED if seat.runs_beside else ANSWERED, False, 0
        seat.is_closing = call == mailbox.TICK and _has_ending(field, seat, tank)
        if seat.sampled_every:
            _ask_for_time(seat, box, field.time if call == mailbox.TICK and not seat.is_closing else 0)
        seat.told_dead, seat.told_decided = not tank.alive, field.decided_at > 0
