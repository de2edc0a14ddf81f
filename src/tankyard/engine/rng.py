"""The field's own random numbers (SplitMix64). They rely on 64-bit overflow, so they run only compiled."""

from collections.abc import Sequence

from tankyard.compiling.jit import kernel
from tankyard.engine.state import Field, Index, turns

_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_MIX_1 = 0xBF58476D1CE4E5B9 - 2**64
_MIX_2 = 0x94D049BB133111EB - 2**64


@kernel
def uniform(field: Field) -> float:
    """A number in [0, 1)."""
    # The state is a counter, kept clear of overflow; masking a shift makes it unsigned.
    field.random_state = (field.random_state + 1) & (2**62 - 1)
    bits = field.random_state * _GAMMA
    bits = (bits ^ (bits >> 30 & (2**34 - 1))) * _MIX_1
    bits = (bits ^ (bits >> 27 & (2**37 - 1))) * _MIX_2
    bits ^= bits >> 31 & (2**33 - 1)
    return (bits >> 11 & (2**53 - 1)) * 2.0**-53


@kernel
def shuffled(field: Field, count: int, order_matters: bool) -> Sequence[Index]:
    """0 to `count - 1` in a fresh random order, good until the next call.

    If the order cannot matter, the draws are passed over instead, which is quicker and leaves later ones the same.
    """
    order = turns(field, count)
    if not order_matters:
        skip_shuffle(field, count)
    for index in range(count):
        place = int(uniform(field) * (index + 1)) if field.shuffle and order_matters and index else index
        order[index].index = order[place].index
        order[place].index = index
    return order


@kernel
def skip_shuffle(field: Field, count: int) -> None:
    """Pass over the draws that `shuffled` would make."""
    field.random_state = (field.random_state + field.shuffle * max(count - 1, 0)) & (2**62 - 1)


@kernel
def found_first(field: Field, found: int) -> bool:
    """Whether the `found`-th match of a search in listed order would so far be the first of a shuffled search."""
    return found == 1 or (field.shuffle and uniform(field) * found < 1)
