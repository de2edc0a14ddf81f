"""Plain data as text, for team messages and parameters. Reading it can run no code, unlike reading a pickle."""

import json
import numbers
from typing import Any

MAX_DEPTH = 64
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def encode(value: object) -> str:
    """JSON in which each container is tagged, so that a tuple comes back a tuple and a key keeps its type."""
    return json.dumps(_tagged(value, 0), separators=(",", ":"), ensure_ascii=False)


def decode(text: str) -> Any:
    return _untagged(json.loads(text))


def _tagged(value: object, depth: int) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if depth == MAX_DEPTH:
        raise ValueError(f"Plain data can be nested {MAX_DEPTH} deep at most, and cannot contain itself.")
    if isinstance(value, dict):
        return ["dict", *(_tagged(part, depth + 1) for item in value.items() for part in item)]
    for tag, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return [tag, *(_tagged(item, depth + 1) for item in value)]
    if isinstance(value, bytes):
        return ["bytes", value.decode("latin-1")]
    if isinstance(value, numbers.Real):  # such as NumPy's
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    raise TypeError(
        f"A {type(value).__name__} is not plain data. "
        "Use numbers, text, bytes, True, False and None, in lists, tuples, sets and dicts."
    )


def _untagged(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    tag, *items = map(_untagged, value)
    if tag == "dict":
        return dict(zip(items[::2], items[1::2], strict=True))
    return items[0].encode("latin-1") if tag == "bytes" else _COLLECTIONS[tag](items)
