"""Which robots must see a tick, and telling them of it."""

from tankyard.battle.loop.event_sorting import MOST_SORTED, sort_events
from tankyard.battle.loop.seats import (
    ANSWERED,
    CALLED,
    EMPTY,
    WAITING,
    LoopState,
    Seat,
    box_of,
    event_numbers,
    listed_tanks,
    seats,
    shot_of,
)
from tankyard.battle.loop.timing import ask_for_time
from tankyard.compiling.jit import kernel
from tankyard.engine.events import BULLET_HIT, Event
from tankyard.engine.state import Field, Tank, bullets, event_array, events, tanks
from tankyard.protocol import mailbox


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
def rouse(state: LoopState, field: Field) -> bool:
    """Mark the robots that must see this tick, and tell every robot's bullets how they ended."""
    everyone = seats(state, field)
    for event in events(field):
        seat = everyone[event.tank]
        if seat.state == WAITING and not seat.told_dead and seat.wake_on >> event.kind & 1:
            seat.roused = True
        if seat.state != EMPTY and event.kind >= BULLET_HIT:
            shot = shot_of(seat, event.tag)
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
def post(state: LoopState, field: Field, call: int) -> int:
    everyone = seats(state, field)
    if call == mailbox.TICK:
        for number in range(field.event_count):
            event = events(field)[number]
            seat = everyone[event.tank]
            if seat.roused:
                if seat.event_count < MOST_SORTED:
                    event_numbers(state, field, event.tank)[seat.event_count].index = number
                _post_event(seat, seat.event_count, event)
                seat.event_count += 1
    for bullet in bullets(field):
        seat = everyone[bullet.owner]
        if seat.roused:
            shot = shot_of(seat, bullet.tag)
            shot.x, shot.y, shot.heading = bullet.x, bullet.y, bullet.heading
    listed = 0
    for tank in tanks(field):
        seat = everyone[tank.index]
        if seat.roused:
            box_of(seat).in_order = seat.event_count < 2 or _post_in_order(state, field, seat, tank)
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
    numbers, count = event_numbers(state, field, tank.index), seat.event_count
    if count > MOST_SORTED or not sort_events(events(field), numbers, count, box_of(seat).priorities):
        return False
    for place in range(count):
        _post_event(seat, place, events(field)[numbers[place].index])
    return True


@kernel
def _post_status(state: LoopState, field: Field, seat: Seat, tank: Tank, call: int) -> None:
    box = box_of(seat)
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
    box.fire_power, box.assist_target, box.scan_ordered = 0.0, -1, False
    box.wake_when = mailbox.NEXT_TICK if tank.alive else mailbox.NEVER  # or its process would look out for a turn
    box.call = mailbox.TICK_WITH_NEWS if call == mailbox.TICK and _has_news(field, seat, tank) else call
    seat.roused, seat.event_count = False, 0
    if call != mailbox.SHOW:
        seat.state, seat.has_mail, seat.missed_ticks = CALLED if seat.runs_beside else ANSWERED, False, 0
        seat.is_closing = call != mailbox.TICK or _has_ending(field, seat, tank)
        if seat.sampled_every:
            ask_for_time(seat, box, 0 if seat.is_closing else field.time)
        seat.told_dead, seat.told_decided = not tank.alive, field.decided_at > 0
