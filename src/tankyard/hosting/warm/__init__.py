"""Robots' processes that outlast a battle, as a tournament's workers keep them."""
