"""Ace, the champion. Start reading at `robot.py`."""

from tankyard.samples.ace.robot import Ace

__all__ = ["Ace"]
