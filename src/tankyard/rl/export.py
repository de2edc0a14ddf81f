"""Back to the arena: a trained policy as a robot class, or as a robot's folder."""

import keyword
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from tankyard.errors import SettingError, WriteError
from tankyard.files import replacing
from tankyard.interrupts import uninterrupted
from tankyard.rl import portable
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import FILE_NAME, Network
from tankyard.rl.portable.robot import Policy, PolicyRobot

_PACKAGE = "tankyard_policy"
_ROBOT_FILE = '''\
from pathlib import Path

import {package}.network
import {package}.robot

_network = {package}.network.Network.load(Path(__file__).parent)


class {name}({package}.robot.PolicyRobot):
    """A neural network, trained by reinforcement learning."""

    def __init__(self):
        super().__init__(_network, _network.interface)
'''


def as_robot(policy: Policy, interface: Interface | None = None, *, name: str = "Policy") -> type[PolicyRobot]:
    """A robot class for a function from one observation to one action. A `Network` knows its own `interface`."""
    chosen = policy.interface if interface is None and isinstance(policy, Network) else interface
    if not isinstance(chosen, Interface):
        raise SettingError("Say what the policy was trained on, as in as_robot(policy, env.unwrapped.interface).")
    _check_fit_for_battle(chosen)

    def start(robot: PolicyRobot) -> None:
        PolicyRobot.__init__(robot, policy, chosen)

    return type(name, (PolicyRobot,), {"__init__": start, "__doc__": "A trained policy."})


def export(network: Network, folder: str | os.PathLike[str]) -> Path:
    """Write a robot, named after its folder, that needs only tankyard and NumPy. It may replace an earlier export."""
    if not isinstance(network, Network):
        raise SettingError(
            f"Only a Network can be exported, not a {type(network).__name__}. "
            "For a Stable-Baselines3 model, tankyard.rl.sb3.network_of makes one."
        )
    _check_fit_for_battle(network.interface)
    path = Path(folder)
    files = {
        path / _PACKAGE / source.name: source.read_bytes() for source in Path(portable.__file__).parent.glob("*.py")
    }
    files[path / FILE_NAME] = network._packed()
    files[path / "robot.py"] = _ROBOT_FILE.format(package=_PACKAGE, name=_class_name(path.resolve().name)).encode()
    is_new = not path.exists()
    try:
        if not is_new and any(path.iterdir()) and not (path / _PACKAGE).is_dir():
            raise SettingError(f"{path} holds other files. Name a new or empty folder.")
        (path / _PACKAGE).mkdir(parents=True, exist_ok=True)
        with uninterrupted(), ExitStack() as drafts:  # none replaces an earlier file until all are written
            for file, content in files.items():
                drafts.enter_context(replacing(file)).write_bytes(content)
    except OSError as error:
        with suppress(OSError):
            (path / _PACKAGE).rmdir()
            if is_new:
                path.rmdir()
        raise WriteError(error.filename or path, error) from None
    return path


def _check_fit_for_battle(interface: Interface) -> None:
    if interface.observation != "scans":
        raise SettingError('A robot cannot see the full state. Train with observation="scans" to enter battles.')


def _class_name(folder_name: str) -> str:
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", folder_name))
    return name if name.isidentifier() and not keyword.iskeyword(name) else "Policy"
