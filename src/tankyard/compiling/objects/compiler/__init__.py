"""Numba's front end, taught about objects. Start at `session.py`."""
