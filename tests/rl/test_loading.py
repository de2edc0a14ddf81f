"""An exported policy is loaded in each form that a battle takes, and a wrong interface is named."""

import shutil

import numpy as np
import pytest

from tankyard.errors import SettingError
from tankyard.rl import Interface, Network, export, load_policy


def test_a_policy_is_loaded_from_its_zip_or_its_robot_file(tmp_path):
    network = Network([(np.ones((4, 32)), [1, 0, 0, 0])], Interface(radar="lock"))
    folder = export(network, tmp_path / "all" / "mine")
    for path in shutil.make_archive(tmp_path / "one", "zip", folder.parent), folder / "robot.py":
        assert load_policy(path).interface == network.interface
    export(network, tmp_path / "all" / "other")
    with pytest.raises(SettingError, match="must hold one policy"):
        load_policy(shutil.make_archive(tmp_path / "two", "zip", folder.parent))


@pytest.mark.parametrize("slip", [{"radar": "Lock"}, {"contacts": 1.0}, {"frame_skip": 0}, {"actions": None}])
def test_a_wrong_interface_is_named(slip):
    with pytest.raises(SettingError, match=f"interface's {next(iter(slip))} must be"):
        Interface(**slip)
