"""The default allowance for a tick: 30 ms on a typical machine, and more or less as this one is slower or faster."""

import math
import platform
import sys
import time

from tankyard import cache

_TYPICAL_ALLOWANCE = 0.030
_TYPICAL_WORKLOAD_SECONDS = 0.0034
_LEAST, _MOST = 0.010, 0.300
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time  # Windows counts CPU time too coarsely


def _cache_name() -> str:
    return f"allowance-{platform.node()}-{platform.python_version()}"


def _workload_seconds() -> float:
    """The kind of work that robots do: trigonometry, lists and calls."""
    began = _clock()
    points = [(math.sin(step) * step, math.cos(step) * step) for step in range(10_000)]
    points.sort(key=lambda point: math.atan2(*point))
    return _clock() - began


def calibrate() -> float:
    """Measure this machine, remember the allowance, and return it in seconds."""
    workload = min(_workload_seconds() for _ in range(12))
    allowance = round(max(_LEAST, min(_TYPICAL_ALLOWANCE * workload / _TYPICAL_WORKLOAD_SECONDS, _MOST)), 3)
    cache.write(_cache_name(), str(allowance).encode())
    return allowance


def default_allowance() -> float:
    return float(cache.read(_cache_name()) or calibrate())
