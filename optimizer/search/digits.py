"""Rows whose factors have more digits than a solver can tell apart, such as those of a converted unit.

The solver gets each factor's leading digits, rounded down. That is a relaxation, so its bounds hold. The remaining
digits decide exactly whether a solution keeps the row, and can be written as further rows, as in long addition.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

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


def places_of(remainders: Sequence[Remainder], shape: tuple[int, int]) -> tuple[Digits, ...]:
    """The most significant place first."""
    places = []
    while remainders:
        rows, columns, factors, high, rest = [], [], [], np.zeros(shape[0]), []
        for row, cut_off, room, unit in remainders:
            split = {column: divmod(factor * BASE, unit) for column, factor in cut_off.items()}
            rows += [row] * len(split)
            columns += split
            factors += [digit for digit, _ in split.values()]
            high[row], room = divmod(room * BASE, unit)
            if left := {column: factor for column, (_, factor) in split.items() if factor}:
                rest.append(Remainder(row, left, room, unit))
        places.append(Digits(sparse.csr_array((np.array(factors, float), (rows, columns)), shape=shape), high))
        remainders = rest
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
