"""Kernels cannot make memory of their own."""

from ctypes import Structure

from tankyard.layout import record


@record
class Room(Structure):
    """For a system call to read or write."""

    first: int
    second: int
