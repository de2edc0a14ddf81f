"""One tick of the game, compiled by Numba. It knows no robots, files or clocks."""

BEHAVIOUR_VERSION = 2
"""Goes up whenever the same seed and robots could give another battle, so that stored results are not mixed."""
