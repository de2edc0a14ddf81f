"""The order in which events are handled, in plain Python: the robot's side calls it, and the engine compiles it."""

from tankyard.engine.events import HIT_ROBOT, SCANNED_ROBOT

SortKey = tuple[int, int, int, float, bool]
"""An event's tick, its priority, its kind, a scan's distance, and whether a ram was the robot's own fault."""

PRIORITY_BITS = 8  # for each kind, in the mailbox's `priorities`


def priority_of(kind: int, priorities: int) -> int:
    return priorities >> PRIORITY_BITS * kind & (1 << PRIORITY_BITS) - 1


def compare(first: SortKey, second: SortKey) -> int:
    """Negative if the first is handled first, and 0 for a tie. Ties are not transitive, as on Robocode."""
    time, priority, kind, distance, at_fault = first
    other_time, other_priority, other_kind, other_distance, other_at_fault = second
    if time != other_time:
        return time - other_time
    if priority != other_priority:
        return other_priority - priority
    if kind == other_kind == SCANNED_ROBOT:
        return int(distance - other_distance)
    if kind == other_kind == HIT_ROBOT:
        return int(other_at_fault) - int(at_fault)
    return 0
