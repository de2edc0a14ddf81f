"""Back to the arena: a trained policy as a robot class, or as a robot's folder."""

import keyword
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from tankyard.errors import SettingError, WriteError
from tankyard.files import replacing, temporary_folder
from tankyard.hosting.archives import files_in
from tankyard.interrupts import uninterrupted
from tankyard.rl import portable
from tankyard.rl.own_copies import copier_for
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import FILE_NAME, Network
from tankyard.rl.portable.onnx_policy import ABOUT_FILE, MODEL_FILE, OnnxPolicy
from tankyard.rl.portable.robot import Policy, PolicyRobot, TrainedPolicy

_PACKAGE = "tankyard_policy"
_ROBOT_FILE = '''\
from pathlib import Path

import {package}.{module}
import {package}.robot

_policy = {package}.{module}.{kind}.load(Path(__file__).parent)


class {name}({package}.robot.PolicyRobot):
    """A neural network, trained by reinforcement learning."""

    def __init__(self):
        super().__init__(_policy, _policy.interface)
'''


def as_robot(policy: Policy, interface: Interface | None = None, *, name: str = "Policy") -> type[PolicyRobot]:
    """A robot class for a function from one observation to one action. A trained policy knows its own `interface`.

    Each robot starts each round with the policy as it was given, whatever it has remembered elsewhere.
    """
    chosen = policy.interface if interface is None and isinstance(policy, TrainedPolicy) else interface
    if not (callable(policy) and isinstance(chosen, Interface)):
        raise SettingError("Give a function and what it was trained on: as_robot(policy, env.unwrapped.interface).")
    _check_fit_for_battle(chosen)
    if isinstance(policy, TrainedPolicy) and policy.interface != chosen:
        raise SettingError(f"The policy was trained with {policy.interface}, not with {chosen}. Leave that out.")
    own_copy = copier_for(policy, chosen)

    def start(robot: PolicyRobot) -> None:
        PolicyRobot.__init__(robot, own_copy(policy), chosen)

    return type(name, (PolicyRobot,), {"__init__": start, "__doc__": "A trained policy."})


def load_policy(folder: str | os.PathLike[str]) -> Network | OnnxPolicy:
    """The policy of an exported robot. As in a battle, that may be zipped, or named by its `robot.py`."""
    path = Path(folder)
    if path.suffix.lower() == ".zip" and path.is_file():
        found = [(os.fsdecode(name).rpartition("/")[2], content) for name, content in files_in(path, path).items()]
        if sum(name in (FILE_NAME, MODEL_FILE) for name, _ in found) != 1:
            raise SettingError(f"{path} must hold one policy. Name a folder that `export` wrote, or a zip of one.")
        files = dict(found)
        with temporary_folder() as unzipped:
            for name in files.keys() & {FILE_NAME, MODEL_FILE, ABOUT_FILE}:
                (unzipped / name).write_bytes(files[name])
            return load_policy(unzipped)
    folder = path.parent if path.name == "robot.py" else path
    return (OnnxPolicy if Path(folder, MODEL_FILE).exists() else Network).load(folder)


def export(network: Network | OnnxPolicy, folder: str | os.PathLike[str]) -> Path:
    """Write a robot, named after its folder, that needs none of the libraries that trained it.

    It may replace an earlier export.
    """
    if not isinstance(network, Network | OnnxPolicy):
        raise SettingError(
            f"A {type(network).__name__} cannot be exported as it is. For a Stable-Baselines3 model or a PyTorch "
            "module, use export(policy_of(model, env), folder)."
        )
    _check_fit_for_battle(network.interface)
    path, kind = Path(folder), Network if isinstance(network, Network) else OnnxPolicy
    module, name = kind.__module__.rpartition(".")[2], _class_name(path.resolve().name)
    unused = {"network.py", "onnx_policy.py"} - {f"{module}.py"}
    sources = (source for source in Path(portable.__file__).parent.glob("*.py") if source.name not in unused)
    files = {path / _PACKAGE / source.name: source.read_bytes() for source in sources}
    files |= {path / name: content for name, content in network.files().items()}
    files[path / "robot.py"] = _ROBOT_FILE.format(
        package=_PACKAGE, module=module, kind=kind.__name__, name=name
    ).encode()
    is_new = not path.exists()
    try:
        if not is_new and any(path.iterdir()) and not (path / _PACKAGE).is_dir():
            raise SettingError(f"{path} holds other files. Name a new or empty folder.")
        (path / _PACKAGE).mkdir(parents=True, exist_ok=True)
        with uninterrupted(), ExitStack() as drafts:  # none replaces an earlier file until all are written
            for file, content in files.items():
                drafts.enter_context(replacing(file)).write_bytes(content)
        others = FILE_NAME, MODEL_FILE, ABOUT_FILE, *(f"{_PACKAGE}/{each}" for each in unused)
        for left_over in {path / each for each in others} - files.keys():
            left_over.unlink(missing_ok=True)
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
