"""A policy for one robot in one round, which remembers nothing of any other."""

import copy
import pickle
from collections.abc import Callable
from types import CellType, FunctionType

import numpy as np

from tankyard.entrants.pickling import pickle_maker
from tankyard.errors import SettingError
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.robot import Policy, TrainedPolicy

_TRIALS = 64


def copier_for(policy: Policy, interface: Interface) -> Callable[[Policy], Policy]:
    """An object is copied whole. A function shares what it refers to, unless its answers depend on that."""
    if isinstance(policy, TrainedPolicy):
        return _same
    if isinstance(policy, FunctionType):
        return _whole_copy if _has_memory(policy, interface) else _with_own_variables
    try:
        copy.deepcopy(policy)
    except Exception as error:
        raise SettingError(
            f"Each round needs a copy of the policy, and this {type(policy).__name__} cannot be copied ({error}). "
            "If it remembers nothing, give `lambda observation: policy(observation)`."
        ) from None
    return copy.deepcopy


def _same(policy: Policy) -> Policy:
    return policy


def _whole_copy(policy: Policy) -> Policy:
    copied: Policy = pickle.loads(pickle_maker(policy, "The policy"))
    return copied


def _with_own_variables(policy: Policy) -> Policy:
    """So that what it assigns with `nonlocal` is its own."""
    assert isinstance(policy, FunctionType)
    cells = tuple(CellType(cell.cell_contents) for cell in policy.__closure__ or ())
    own = FunctionType(policy.__code__, policy.__globals__, policy.__name__, policy.__defaults__, cells)
    own.__kwdefaults__ = policy.__kwdefaults__
    return own


def _has_memory(policy: Policy, interface: Interface) -> bool:
    """Whether a copy of it answers the same observations otherwise the second time."""
    observations = np.random.default_rng(0).uniform(-1, 1, (_TRIALS, len(interface.scan_names))).astype(np.float32)
    try:
        trial = _whole_copy(policy)
        first, second = ([np.array(trial(each.copy())) for each in observations] for _ in range(2))
        return not np.array_equal(first, second, equal_nan=True)
    except Exception:  # it cannot be copied, or it fails; a battle will show the latter with its line
        return False
