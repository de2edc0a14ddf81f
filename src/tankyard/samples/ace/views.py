"""The opinions that go into each forecast. A feature with a large weight must match closely for a wave to count."""

from tankyard.samples.ace import features
from tankyard.samples.ace.forecast import Forecaster, View
from tankyard.samples.ace.waves import Waves

DETAILED = {
    features.FLIGHT_TIME: 6,
    features.POWER: 1,
    features.SPEED: 2,
    features.FULL_SPEED: 0.5,
    features.SIDEWAYS: 4,
    features.APPROACH: 3,
    features.ACCELERATION: 2,
    features.TURNING: 1,
    features.SINCE_REVERSAL: 2,
    features.SINCE_SLOWING: 2,
    features.SINCE_SPEED_CHANGE: 2,
    features.LAST_8: 2,
    features.LAST_16: 1,
    features.LAST_32: 1,
    features.WALL_AHEAD: 4,
    features.WALL_BEHIND: 2,
    features.REACH_AHEAD: 4,
    features.REACH_BEHIND: 2,
    features.UNREAL: 0.3,
    features.GUN_PHASE: 0.5,
}
ROUGH = {
    features.FLIGHT_TIME: 4,
    features.SIDEWAYS: 4,
    features.APPROACH: 1,
    features.ACCELERATION: 1,
    features.WALL_AHEAD: 2,
}


def gun_forecaster(waves: Waves, learning_rate: float) -> Forecaster:
    habits = View(waves.visits, DETAILED, trust=0.5, blur=0.03, ageing=0.1)
    # A surfer reacts only to real shots, and changes its ways with every hit.
    anti_surfer = View(waves.real_visits, DETAILED, trust=0.3, blur=0.04, ageing=0.8)
    return Forecaster([0.1, 0.05, 0.05], [habits, anti_surfer], learning_rate)


def danger_forecaster(waves: Waves, learning_rate: float, flattening: float) -> Forecaster:
    views = [
        View(waves.bullets, DETAILED, trust=0.3, blur=0.05, ageing=0.5),
        View(waves.bullets, ROUGH, trust=0.3, blur=0.05, ageing=0.8),
        # Flattening: a gun that learns will fire where we have been. These gain trust only against such a gun.
        View(waves.real_visits, DETAILED, trust=flattening, blur=0.05, ageing=0.5),
        View(waves.visits, DETAILED, trust=flattening, blur=0.05, ageing=0.2),
    ]
    return Forecaster([0.05, 0.15, 0.1], views, learning_rate)
