"""A fault of the machine, or of ours, is never a result."""

import warnings
from collections.abc import Callable, Container
from typing import TypeVar

from tankyard.errors import ProcessKilledError, TankyardWarning

T = TypeVar("T")
_MOST_OWN_FAULTS = 3


def again_if_killed(attempt: Callable[[Container[int]], T]) -> T:
    """Repeat an attempt until none of its processes is killed, or ours have been too often.

    A robot can kill itself just as the system would. So each attempt is given the numbers of the robots whose
    processes were killed in earlier ones, and if that happens to them again it is their own forfeit.
    """
    killed_before: set[int] = set()
    own_faults = 0
    while True:
        try:
            return attempt(killed_before)
        except ProcessKilledError as error:
            if error.robot is not None:
                killed_before.add(error.robot)
            elif (own_faults := own_faults + 1) == _MOST_OWN_FAULTS:
                raise ProcessKilledError(f"{error.what}, {_MOST_OWN_FAULTS} times") from None
            warnings.warn(f"The battle starts again, as {error.what}.", TankyardWarning, stacklevel=1)
