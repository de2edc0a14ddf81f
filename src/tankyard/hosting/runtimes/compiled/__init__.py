"""A `CompiledRobot` is a Python robot whose ordinary turns are served by machine code. Start at `machine.py`."""
