"""The memory of a batch's battlefields, and the plan by which compiled code steps them."""

import ctypes
from ctypes import addressof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.battle.lineup import Lineup
from tankyard.engine.battlefield import TankSpec, new_field
from tankyard.engine.state import Field, tanks
from tankyard.errors import SettingError
from tankyard.rl.full_state import bullet_view_count, observation_names
from tankyard.rl.match import AGENT, DRIVER_SIZE, MATCH_SIZE, Driver, Match, Plan, contacts_at, drivers, match_at
from tankyard.rl.options import Setup

MAX_BYTES = 2**35
_ALIGNMENT = 64
_NO_LIMIT = 2**62


def address_of(array: NDArray[Any]) -> int:
    return addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]  # quicker than `array.ctypes.data`


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _new_field(setup: Setup) -> Field:
    robots = Lineup(setup.sides([None] * len(setup.places)), {}).robots
    specs = [
        TankSpec(one.side, is_leader=one.is_leader, start=at) for one, at in zip(robots, setup.starts, strict=True)
    ]
    return new_field(setup.rules, specs, 0)


class Battlefields:
    def __init__(self, setup: Setup, count: int, autoreset: int) -> None:
        interface, self.count = setup.interface, count
        self.plan = Plan(
            match_count=count,
            tank_count=len(setup.places),
            learner_count=len(setup.learners),
            contact_views=interface.contacts,
            bullet_views=bullet_view_count(interface),
            observation_size=len(observation_names(interface)),
            action_size=len(interface.action_names),
            locks_radar=interface.radar == "lock",
            frame_skip=interface.frame_skip,
            autoreset=autoreset,
        )
        self._make_matches(setup)
        self.take_settings(setup)
        # Views, with a row for each battlefield
        self.steps, self.ticks_left = self._column(Match.steps, np.int64), self._column(Match.ticks_left, np.int64)
        self.played, self.restart = self._column(Match.played, np.bool_), self._column(Match.restart, np.bool_)
        self.choices = self.choices_in(self.memory)

    def _make_matches(self, setup: Setup) -> None:
        plan, field = self.plan, _new_field(setup)
        plan.own_field_at = field_at = _aligned(contacts_at(plan, plan.tank_count))
        self.field_size, plan.match_size = field.size, _aligned(field_at + field.size)
        if self.count * plan.match_size > MAX_BYTES:
            raise SettingError(
                f"Each of these battlefields takes {plan.match_size / 1000:.0f} KB, so there can be "
                f"{MAX_BYTES // plan.match_size} at most. Lower num_envs."
            )
        memory = np.zeros(self.count * plan.match_size + _ALIGNMENT, np.uint8)
        plan.matches = _aligned(address_of(memory))
        self.memory = memory[plan.matches - address_of(memory) :][: self.count * plan.match_size]

        first, learners = match_at(plan, 0), [tank for tank, place in enumerate(setup.places) if place.source is None]
        first.field_at = field_at
        ctypes.memmove(plan.matches + field_at, addressof(field), field.bullets_at)  # the rest starts as zeros
        for driver in (everyone := drivers(plan, first)):
            driver.kind, driver.choice, driver.learner = AGENT, -1, -1
        for learner, tank in enumerate(learners):
            everyone[tank].learner, everyone[learner].learners_tank = learner, tank
        blocks = self.memory.reshape(self.count, -1)
        for used in slice(contacts_at(plan, 0)), slice(field_at, field_at + field.bullets_at):
            blocks[1:, used] = blocks[0, used]

    def take_settings(self, setup: Setup) -> None:
        """Those that can change."""
        field = _new_field(setup)
        self.starts = np.array([(tank.start_x, tank.start_y, tank.start_heading) for tank in tanks(field)])
        self._weights = np.array(setup.weights)
        self.plan.starts, self.plan.weights = address_of(self.starts), address_of(self._weights)
        self.plan.max_steps = setup.options.max_episode_steps or _NO_LIMIT

    def _column(self, part: Any, kind: type) -> NDArray[Any]:
        return np.ndarray(self.count, kind, self.memory, part.offset, self.plan.match_size)

    def choices_in(self, memory: NDArray[np.uint8]) -> NDArray[np.int64]:
        """A view of the number of each tank's opponent, in this memory or a copy of it."""
        plan, offset = self.plan, MATCH_SIZE + Driver.choice.offset  # type: ignore[attr-defined]
        return np.ndarray((self.count, plan.tank_count), np.int64, memory, offset, (plan.match_size, DRIVER_SIZE))
