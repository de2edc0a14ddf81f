"""How hard to fire. A hard shot scores more, but most shots miss, and a round is won by the energy that is left."""

import math
from typing import NamedTuple

from tankyard import rules
from tankyard.samples.ace.geometry import distance
from tankyard.samples.ace.waves import Waves

POWERS = (0.15, 0.3, 0.5, 0.75, 0.95, 1.25, 1.45, 1.7, 1.95, 2.25, 2.45, 2.95)
ROUND_POINTS = 60.0  # for outliving the enemy
KILL_BONUS = 0.2


class Fire(NamedTuple):
    """What a gun does in a tick, on average."""

    damage: float
    cost: float  # to its own tank, after what its hits give back
    variance: float  # of the lead in energy


def fire_of(waves: Waves, gap: float, power: float) -> Fire:
    shots, hit_rate = waves.cooling_rate / rules.gun_heat(power), waves.hit_rate(gap, power)
    damage, bonus = rules.bullet_damage(power), rules.bullet_hit_bonus(power)
    variance = hit_rate * (1 - hit_rate) * (damage + bonus) ** 2
    return Fire(shots * hit_rate * damage, shots * (power - hit_rate * bonus), shots * variance)


def best_power(ours: Waves, theirs: Waves, wins: int, losses: int, least: float) -> float:
    """The power that gives the best share of the score, if both tanks go on so for the rest of the round."""
    me, enemy = ours.shooter.ago(0), ours.target.ago(0)
    gap = distance(me.place, enemy.place)
    our_score, their_score = 200 + ours.damage + ROUND_POINTS * wins, 200 + theirs.damage + ROUND_POINTS * losses
    incoming = fire_of(theirs, gap, max(min(theirs.power, enemy.energy), rules.MIN_BULLET_POWER))
    best, most = least, -math.inf
    for power in POWERS:
        if power < least:
            continue
        outgoing = fire_of(ours, gap, power)
        our_loss, their_loss = outgoing.cost + incoming.damage, incoming.cost + outgoing.damage
        ticks = min(me.energy / max(our_loss, 1e-4), enemy.energy / max(their_loss, 1e-4), 5000.0) + 1
        lead = me.energy - enemy.energy + (their_loss - our_loss) * ticks
        win = 0.5 + 0.5 * math.erf(lead / math.sqrt(2 * (outgoing.variance + incoming.variance) * ticks))
        gained = outgoing.damage * ticks * (1 + KILL_BONUS * win) + ROUND_POINTS * win
        given = incoming.damage * ticks * (1 + KILL_BONUS * (1 - win)) + ROUND_POINTS * (1 - win)
        value = gained / our_score - given / their_score
        if value > most:
            best, most = power, value
    if gap < 140:
        best = POWERS[-1]
    to_kill = enemy.energy / 4 if enemy.energy <= 4 else (enemy.energy + 2) / 6
    return max(min(best, to_kill + 0.01, me.energy - 0.1), rules.MIN_BULLET_POWER)
