"""What a robot saw and did in a battle, as an environment's observations and actions, to learn from by imitation."""

import ctypes
import dataclasses
import io
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.battle.battle import Battle
from tankyard.compiling import native
from tankyard.engine.frames import read_frames
from tankyard.entrants.sides import Side
from tankyard.errors import WARNING, RobotError, SettingError
from tankyard.files import write_whole
from tankyard.replay.spectator import Spectator
from tankyard.rl import shadowing
from tankyard.rl.battlefields import Battlefields, address_of
from tankyard.rl.match import DISABLED, ROBOT, drivers, match_at
from tankyard.rl.options import REWARD_PARTS, Setup, check_names
from tankyard.rl.portable.interface import LEVELS, Interface

FORMAT_VERSION = 1
_OPTIONS = "observation", "contacts", "radar", "actions", "frame_skip", "reward_weights"


@dataclasses.dataclass(frozen=True)
class Episode:
    """One round, with the fields of Minari's `EpisodeBuffer`. It has one more observation than it has steps."""

    observations: NDArray[np.float32]
    actions: NDArray[Any]
    rewards: NDArray[np.float64]
    terminations: NDArray[np.bool_]
    truncations: NDArray[np.bool_]


@dataclasses.dataclass(frozen=True)
class Demonstrations:
    interface: Interface
    episodes: Sequence[Episode]

    def transitions(self) -> dict[str, NDArray[Any]]:
        """Every step as a row of each array, under D4RL's names."""
        parts = [
            {
                "observations": each.observations[:-1],
                "actions": each.actions,
                "rewards": each.rewards,
                "next_observations": each.observations[1:],
                "terminals": each.terminations,
                "timeouts": each.truncations,
            }
            for each in self.episodes
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def trajectories(self) -> Iterator[dict[str, Any]]:
        """For each episode, the keywords of the imitation library's `TrajectoryWithRew`."""
        for each in self.episodes:
            yield {
                "obs": each.observations,
                "acts": each.actions,
                "rews": each.rewards,
                "infos": None,
                "terminal": True,
            }

    def save(self, path: str | os.PathLike[str]) -> None:
        """`transitions()` as a file for `numpy.load`, with `version` and the interface's fields beside them."""
        arrays: dict[str, Any] = {
            f"interface.{name}": value for name, value in dataclasses.asdict(self.interface).items()
        }
        np.savez_compressed(packed := io.BytesIO(), version=FORMAT_VERSION, **arrays, **self.transitions())  # type: ignore[arg-type]
        write_whole(path, packed.getvalue())


def demonstrations(battle: Battle, robot: int = 0, **options: Any) -> Demonstrations:
    """Play the battle, and follow the robot with this number, team members counted singly.

    `options` are those of an environment that decide its observations, actions and rewards.
    """
    if not isinstance(battle, Battle):
        raise SettingError(f'Give a battle, as in demonstrations(Battle(["Sniper", "Hunter"])), not {battle!r}.')
    check_names("option", options, _OPTIONS)
    shadow = _Shadow(_setup_for(battle.entrants, robot, options | {"rules": battle.rules}), robot)
    result = battle.run(spectators=[shadow])
    name, errors = list(result.errors.items())[robot]
    if faults := [error for error in errors if not error.startswith(WARNING)]:
        raise RobotError(f"{name} failed, so it would teach the wrong thing.\n{faults[0]}")
    if missed := result.missed_ticks[name]:
        raise RobotError(f"{name} missed {missed} ticks, in which it did not act. Give the battle time_limit=None.")
    return Demonstrations(shadow.interface, shadow.episodes)


def _setup_for(sides: Sequence[Side], robot: int, options: dict[str, Any]) -> Setup:
    """With that robot as the learner."""
    sizes = [len(side.members) for side in sides]
    if not (isinstance(robot, int | np.integer) and 0 <= robot < sum(sizes)):
        raise SettingError(f"robot must be a number from 0 to {sum(sizes) - 1}, in the order of entry, not {robot!r}.")
    others = {f"tank_{number}": "still" for number in range(sum(sizes)) if number != robot}
    return Setup(options | {"players": sum(sizes), "teams": sizes, "scripted": others}, is_multi_agent=True)


class _Shadow(Spectator):
    """It shows the battle's frames to an environment's compiled code, as if they were its own ticks."""

    def __init__(self, setup: Setup, robot: int) -> None:
        self.interface, self.episodes = setup.interface, list[Episode]()
        self._fields = Battlefields(setup, 1, DISABLED)
        plan = self._plan = self._fields.plan
        for driver in drivers(plan, match_at(plan, 0)):
            driver.kind = driver.kind if driver.learner >= 0 else ROBOT
        self._parts, self._flag = np.zeros(len(REWARD_PARTS)), np.zeros(1, np.bool_)
        plan.parts, plan.terminated = address_of(self._parts), address_of(self._flag)
        plan.truncated = plan.terminated
        self._job = shadowing.Job(plan=ctypes.addressof(plan), tank=robot)
        self._follow = native.bind(shadowing.follow, ctypes.addressof(self._job))

    def start_round(self, number: int) -> None:
        self._frames = bytearray()

    def frames(self, frames: memoryview) -> None:
        self._frames += frames

    def end_round(self, scores: object) -> None:
        plan, job = self._plan, self._job
        most = len(self._frames) // next(read_frames(memoryview(self._frames))).size // plan.frame_skip + 2
        observations = np.zeros((most, plan.observation_size), np.float32)
        actions, rewards = np.zeros((most, len(LEVELS)), np.float32), np.zeros(most)
        job.frames, job.frames_size = address_of(np.frombuffer(self._frames, np.uint8)), len(self._frames)
        job.observations, job.actions, job.rewards = address_of(observations), address_of(actions), address_of(rewards)
        steps = self._follow()
        is_last = np.arange(steps) == steps - 1
        chosen = _nearest_actions(actions[:steps, : plan.action_size].clip(-1, 1), self.interface)
        self.episodes.append(
            Episode(
                observations[: steps + 1].copy(), chosen, rewards[:steps].copy(), is_last, np.zeros(steps, np.bool_)
            )
        )


def _nearest_actions(actions: NDArray[np.float32], interface: Interface) -> NDArray[Any]:
    if interface.actions == "continuous":
        return actions
    places = []
    for values, name in zip(actions.T, interface.action_names, strict=True):
        nearest = np.abs(values[:, None] - LEVELS[name]).argmin(axis=1)
        places.append(np.maximum(nearest, values > 0) if name == "fire" else nearest)  # a weak shot is still a shot
    if interface.actions == "discrete":
        return np.asarray(np.ravel_multi_index(places, interface.level_counts))
    return np.stack(places, axis=1)
