"""Reinforcement learning on the battle's own engine. Importing this registers the Gymnasium environments."""

from typing import TYPE_CHECKING

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('tankyard.rl needs Gymnasium. In the checkout, run: pip install ".[rl]"') from error

from tankyard.lazy import on_first_use
from tankyard.rl.export import as_robot, export, load_policy
from tankyard.rl.opponents import Frozen, Pool
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.onnx_policy import OnnxPolicy
from tankyard.rl.portable.robot import PolicyRobot
from tankyard.rl.snapshots import Snapshots

if TYPE_CHECKING:
    from tankyard.rl.conversion.converting import policy_of as policy_of
    from tankyard.rl.imitation import demonstrations
    from tankyard.rl.multi_agent import batch_env, parallel_env
else:
    # These load Numba, PettingZoo or PyTorch. `import *` leaves out the last, which may not be installed.
    _HOMES = {"batch_env": "multi_agent", "parallel_env": "multi_agent", "demonstrations": "imitation"}
    __getattr__ = on_first_use(__name__, _HOMES | {"policy_of": "conversion.converting"})

__all__ = [
    "Frozen",
    "Interface",
    "Network",
    "OnnxPolicy",
    "PolicyRobot",
    "Pool",
    "Snapshots",
    "as_robot",
    "batch_env",
    "demonstrations",
    "export",
    "load_policy",
    "parallel_env",
]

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
gymnasium.register("tankyard/SelfPlay-v0", vector_entry_point="tankyard.rl.multi_agent:SelfPlayEnv")
