"""The order of one tick's events, in plain Python: the robot's side calls it, and the engine compiles it."""

from tankyard.engine.events import HIT_ROBOT, SCANNED_ROBOT

SortKey = tuple[int, int, float, bool]
"""An event's priority, its kind, a scan's distance, and whether a ram was the robot's own fault."""

PRIORITY_BITS = 8  # for each kind, in the mailbox's `priorities`


def compare(first: SortKey, second: SortKey) -> int:
    """Negative if the first is handled first, and 0 for a tie. Ties are not transitive, as on Robocode."""
    priority, kind, distance, at_fault = first
    other_priority, other_kind, other_distance, other_at_fault = second
    if priority != other_priority:
        return other_priority - priority
    if kind == other_kind == SCANNED_ROBOT:
        return int(distance - other_distance)
    if kind == other_kind == HIT_ROBOT:
        return int(other_at_fault) - int(at_fault)
    return 0
