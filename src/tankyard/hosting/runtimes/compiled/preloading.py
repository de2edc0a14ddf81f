"""Imported by a process from which compiled robots are forked. It would take each of them longer than a battle."""

from tankyard.compiling.objects import numba_runtime
from tankyard.hosting.runtimes.compiled import building, machine  # noqa: F401

building.toolchain()
numba_runtime.address_of("NRT_MemInfo_release")
