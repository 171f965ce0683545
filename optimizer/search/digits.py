"""Rows whose factors have more digits than a solver can tell apart, such as those of a converted unit.

The solver gets each factor's leading digits, rounded down. That is a relaxation, so its bounds hold. The remaining
digits decide exactly whether a solution keeps the row, and can be written as further rows, as in long addition.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

T = TypeVar("T")
Vector = NDArray[np.float64]

BASE = 10_000


class Remainder(NamedTuple):
    """What was cut off one row's factors, by column, and off its room. Each is less than `unit`, a power of ten."""

    row: int
    factors: Mapping[int, int]
    room: int
    unit: int


class Digits(NamedTuple):
    """One place, in BASE, of every row's factors and room."""

    rows: sparse.csr_array
    high: Vector


def digits_of(factors: Mapping[T, int], room: int, unit: int) -> Iterator[tuple[dict[T, int], int]]:
    """The digits of what was cut off a row, place by place, until no factor has any left."""
    while factors:
        split = {key: divmod(factor * BASE, unit) for key, factor in factors.items()}
        room_digit, room = divmod(room * BASE, unit)
        yield {key: digit for key, (digit, _) in split.items()}, room_digit
        factors = {key: rest for key, (_, rest) in split.items() if rest}


def places_of(remainders: Sequence[Remainder], shape: tuple[int, int]) -> tuple[Digits, ...]:
    """The most significant place first."""
    places = []
    for place in zip_longest(
        *(digits_of(each.factors, each.room, each.unit) for each in remainders), fillvalue=({}, 0)
    ):
        rows, high = [remainder.row for remainder in remainders], np.zeros(shape[0])
        high[rows] = [room for _, room in place]
        factors = np.array([digit for digits, _ in place for digit in digits.values()], float)
        at = np.repeat(rows, [len(digits) for digits, _ in place]), [key for digits, _ in place for key in digits]
        places.append(Digits(sparse.csr_array((factors, at), shape=shape), high))
    return tuple(places)


def carries(places: Sequence[Digits], x: Vector) -> list[Vector]:
    """What each place carries to the one before it, for each row. The first goes to the leading digits."""
    carried, carry = list[Vector](), np.zeros(1)
    for place in reversed(places):
        carry = np.ceil((place.rows @ x - place.high + carry) / BASE)
        carried.insert(0, carry)
    return carried


def borrowed(places: Sequence[Digits]) -> tuple[tuple[Digits, ...], Vector]:
    """The same places with each room a proper digit again, and what that adds to the leading digits of the room."""
    proper, carry = list[Digits](), np.zeros(1)
    for place in reversed(places):
        carry, high = np.divmod(place.high + carry, BASE)
        proper.insert(0, Digits(place.rows, high))
    return tuple(proper), carry
