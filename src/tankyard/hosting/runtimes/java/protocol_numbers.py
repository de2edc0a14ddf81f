"""The protocol's offsets and numbers as options of the JVM, so that Protocol.java restates none of them."""

import inspect
from ctypes import Structure, sizeof

from tankyard.engine.events import KIND_NAMES, Event
from tankyard.layout import record
from tankyard.protocol import event_order, mailbox
from tankyard.robot.runtime import event_loop


@record
class Progress(Structure):
    """What Python's event loop and Turns.java tell each other as one calls the other."""

    # From Python
    is_idle: bool  # Java may play ticks by itself
    handled_kinds: int
    # From Java
    running: int  # the priority of the running handler
    interruptible: int  # the priority that a scan has marked
    has_tick: bool  # it has taken in a tick, of which the rest tell
    taken: int  # how many of the posted events
    count: int
    has_status: bool  # the status event is still waiting
    held: int  # how many custom events are
    in_condition: bool


def as_options() -> list[str]:
    numbers = {name: kind for kind, name in enumerate(KIND_NAMES)}
    for module in mailbox, event_order, event_loop:
        numbers |= {name: value for name, value in vars(module).items() if name.isupper() and type(value) is int}
    for each in mailbox.Mailbox, mailbox.Flags, mailbox.Shot, Event, Progress:
        numbers[each.__name__] = sizeof(each)
        numbers |= {f"{each.__name__}.{field}": getattr(each, field).offset for field in inspect.get_annotations(each)}
    return [f"-Dtankyard.{name}={number}" for name, number in numbers.items()]
