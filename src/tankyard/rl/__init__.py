"""Reinforcement learning on the battle's own engine. Importing this registers the Gymnasium environments."""

import importlib
from typing import TYPE_CHECKING

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("tankyard.rl needs Gymnasium. In the checkout, run: pip install '.[rl]'") from error

from tankyard.rl.export import as_robot, export
from tankyard.rl.options import Frozen
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.robot import PolicyRobot

if TYPE_CHECKING:
    from tankyard.rl.multi_agent import batch_env, parallel_env
else:

    def __getattr__(name: str) -> object:
        if name not in ("batch_env", "parallel_env"):
            raise AttributeError(f"module 'tankyard.rl' has no attribute {name!r}")
        return getattr(importlib.import_module("tankyard.rl.multi_agent"), name)  # it loads Numba and PettingZoo


__all__ = ["Frozen", "Interface", "Network", "PolicyRobot", "as_robot", "batch_env", "export", "parallel_env"]

# The version goes up whenever the same seed and actions could give other observations or rewards.
_DEFAULTS: dict[str, dict[str, object]] = {
    "Duel": {},
    "Melee": {"players": 10, "rules": {"width": 1000, "height": 1000}},
}
for _name, _options in _DEFAULTS.items():
    gymnasium.register(
        f"tankyard/{_name}-v0",
        entry_point="tankyard.rl.single_agent:TankEnv",
        vector_entry_point="tankyard.rl.single_agent:TankVectorEnv",
        kwargs=_options,
    )
