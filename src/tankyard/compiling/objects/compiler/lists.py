"""Taking items out of a list. Numba's own ways lose count of the references that the items hold."""

from typing import Any


def drop_last(items: list[Any]) -> None:
    """Of a list that is not empty. It is written as instructions."""
    raise NotImplementedError


def pop(items: list[Any], index: int = -1) -> Any:
    if not -len(items) <= index < len(items):
        raise IndexError("pop index out of range")
    item = items[index]
    for place in range(index % len(items), len(items) - 1):
        items[place] = items[place + 1]
    drop_last(items)
    return item


def remove(items: list[Any], value: Any) -> None:
    for place in range(len(items)):
        if items[place] == value:
            pop(items, place)
            return
    raise ValueError("list.remove(x): x not in list")


def clear(items: list[Any]) -> None:
    while len(items):
        drop_last(items)


def insert(items: list[Any], index: int, value: Any) -> None:
    place = max(0, index + len(items)) if index < 0 else min(index, len(items))
    items.append(value)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = value


def delete_slice(items: list[Any], part: slice) -> None:
    start, stop, step = part.indices(len(items))
    places, kept = range(start, stop, step), 0
    for place in range(len(items)):
        if place not in places:
            items[kept] = items[place]
            kept += 1
    while len(items) > kept:
        drop_last(items)


METHODS: dict[str, Any] = {each.__name__: each for each in (pop, remove, clear, insert, delete_slice)}
