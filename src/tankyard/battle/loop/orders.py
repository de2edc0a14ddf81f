"""Taking what robots have left in their mailboxes."""

import math

from tankyard import rules
from tankyard.battle.loop.seats import ANSWERED, WAITING, LoopState, Seat, box_of, listed_tanks, seats, shot_of
from tankyard.battle.loop.timing import note_time
from tankyard.compiling.jit import kernel
from tankyard.engine.energy import set_energy
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.engine.shooting import can_fire
from tankyard.engine.state import Field, Tank, events, tanks
from tankyard.protocol.mailbox import Mailbox


@kernel
def clear_orders(box: Mailbox) -> None:
    box.max_velocity, box.max_turn_rate_radians = rules.MAX_VELOCITY, rules.MAX_TURN_RATE_RADIANS
    box.saved_distance = box.saved_turn = box.saved_gun_turn = box.saved_radar_turn = 0.0
    box.adjust_gun_for_body = box.adjust_radar_for_body = box.adjust_radar_for_gun = box.drained = False
    box.stopped = True


@kernel
def collect(state: LoopState, field: Field) -> int:
    listed = 0
    for tank in tanks(field):
        seat = seats(state, field)[tank.index]
        if seat.state == ANSWERED:
            box = box_of(seat)
            seat.state, seat.wake_when, seat.wake_on = WAITING, box.wake_when, box.wake_on
            if seat.posted_tick and box.compilations == seat.posted_compilations:
                note_time(seat, box.turn_nanoseconds)
            if tank.alive:
                _take_orders(seat, box, tank)
                _take_shot(field, seat, box, tank)
            has_printed = box.console_size != seat.console_read
            is_wanted = (box.has_show or has_printed) if state.frame_buffer else has_printed and state.has_ended
            if box.outbox_size != 0 or box.resigned != 0 or is_wanted:
                listed_tanks(state, field)[listed].index = tank.index
                listed += 1
    return listed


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
    shot_of(seat, tag).active = can_fire(tank)
    if target >= 0:  # the robot names a target, and the direction comes from our own record of the scan
        for event in events(field):
            if event.kind == SCANNED_ROBOT and event.tank == tank.index and event.other == target:
                tank.assisted_heading = rules.normal_absolute_angle(tank.heading_radians + event.bearing)
