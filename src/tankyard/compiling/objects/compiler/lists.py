"""The methods of a list. Numba's own lose count of the references that the items hold, or round what they are given."""

from typing import Any


def drop_last(items: list[Any]) -> None:
    """Of a list that is not empty. It is written as instructions."""
    raise NotImplementedError


def empty_like(items: list[Any]) -> list[Any]:
    """It is written as instructions."""
    raise NotImplementedError


def like_list(like: list[Any], new: list[Any]) -> list[Any]:
    """A list that has just been made, with items of the other's kind if they can be. `choices` has its code."""
    raise NotImplementedError


def converted(like: list[Any], items: list[Any]) -> list[Any]:
    new = empty_like(like)
    for item in items:
        new.append(item)
    return new


def append(items: list[Any], value: Any) -> None:
    """Only here is it Numba's."""
    items.append(value)


def is_in(value: Any, items: list[Any]) -> bool:
    """`choices` has its code."""
    raise NotImplementedError


def find_among(value: Any, items: list[Any]) -> bool:
    for item in items:  # noqa: SIM110
        if item == value:
            return True
    return False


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


METHODS: dict[str, Any] = {each.__name__: each for each in (append, pop, remove, clear, insert, delete_slice)}
