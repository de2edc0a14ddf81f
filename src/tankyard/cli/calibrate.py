"""`tankyard calibrate`."""

from tankyard.cli import options
from tankyard.cli.output import show, show_json


def calibrate(as_json: options.Json = False) -> None:
    """Measure this machine again, to set how long a robot may think."""
    from tankyard.hosting import calibration

    allowance = calibration.calibrate()
    if as_json:
        show_json({"time_limit": allowance})
    else:
        show(f"A robot may use {allowance * 1000:.0f} ms of CPU time in each tick on this machine.")
