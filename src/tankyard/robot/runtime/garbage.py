"""Freeing what a robot has left in reference cycles, without losing what it wrote to its open files."""

import gc
import io

_FILE_LAYERS = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom, io.FileIO)


def collect_garbage() -> None:
    """The collector may close a file beneath the buffer that holds its data, so files are kept out of its reach.

    Those that nothing else holds are then closed by their reference counts, from the top layer down.
    """
    files = [each for each in gc.get_objects() if type(each) in _FILE_LAYERS]
    gc.collect()
    files.clear()
