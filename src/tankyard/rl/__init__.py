"""Reinforcement learning on the battle's own engine. Importing this registers the Gymnasium environments."""

from typing import TYPE_CHECKING

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('tankyard.rl needs Gymnasium. In the checkout, run: pip install ".[rl]"') from error

from tankyard.lazy import on_first_use
from tankyard.rl.export import as_robot, export
from tankyard.rl.options import Frozen
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.robot import PolicyRobot

if TYPE_CHECKING:
    from tankyard.rl.multi_agent import batch_env, parallel_env
else:
    # These load Numba and PettingZoo.
    __getattr__ = on_first_use(__name__, {"batch_env": "multi_agent", "parallel_env": "multi_agent"})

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
