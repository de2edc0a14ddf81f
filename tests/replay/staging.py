"""Battles staged on the bare engine, for tests that need to know every frame."""

import math
import random
from ctypes import addressof, c_char

from tankyard.engine.battlefield import TankSpec, new_field
from tankyard.engine.frames import write_frame
from tankyard.engine.start import start_round
from tankyard.engine.state import tanks
from tankyard.engine.tick import tick
from tankyard.replay.spectator import BattleInfo, Participant
from tankyard.settings import Rules


def info(count=2, rounds=1, rules=None):
    names = [f"Tank {index}" for index in range(count)]
    robots = [Participant(name, side, "AdvancedRobot") for side, name in enumerate(names)]
    return BattleInfo(rules or Rules(), 1, rounds, names, robots)


def skirmish(field, chance):
    """Orders under which tanks roam, ram, and shoot at each other."""
    for tank in tanks(field):
        if tank.energy > 0 and chance.random() < 0.05:
            tank.distance_remaining = chance.uniform(-300, 300)
            tank.turn_remaining_radians = chance.uniform(-2, 2)
        rivals = [other for other in tanks(field) if other.alive and other.index != tank.index]
        if rivals:
            rival = min(rivals, key=lambda other: math.hypot(other.x - tank.x, other.y - tank.y))
            aim = math.atan2(rival.x - tank.x, rival.y - tank.y) - tank.gun_heading_radians
            tank.gun_turn_remaining_radians = math.remainder(aim, math.tau)
            tank.fire_power = chance.uniform(0.1, 3)
        tank.radar_turn_remaining_radians = math.inf


def raw_frames(count=2, ticks=300, seed=1, rules=None, orders=skirmish):
    """One round's frames, each as its own bytearray."""
    field = new_field(rules or Rules(), [TankSpec(side) for side in range(count)], seed)
    start_round(field)
    chance, scratch, frames = random.Random(seed), bytearray(field.size), []
    while True:
        frames.append(scratch[: write_frame(field, addressof(c_char.from_buffer(scratch)))])
        if field.over or field.time == ticks:
            return frames
        orders(field, chance)
        tick(field)


def record(recorder, battle, rounds, notes=()):
    """Feed a recorder these rounds of frames; `notes` go with the first."""
    recorder.start_battle(battle)
    for number, frames in enumerate(rounds):
        recorder.start_round(number)
        for note in () if number else notes:
            recorder.note(*note)
        recorder.frames(memoryview(bytearray().join(frames)))
        recorder.end_round([])
    recorder.end_battle({})
    recorder.close()
