"""Exact amounts. Every kW, kg and CFM is a whole number of tiny ticks, so a load that equals its limit fits."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from operator import itemgetter

Amount = int

# Every amount is a multiple of PARTS, so it divides without a remainder among up to 24 feeds.
PARTS = math.lcm(*range(1, 25))
# Digits past the 18th decimal round against the plan: loads up, limits down.
DECIMALS = 10**18
ONE = PARTS * DECIMALS


@lru_cache(maxsize=65_536)
def exact(number: float) -> Fraction:
    """The decimal that a document's number stands for."""
    return Fraction(repr(number))


def ceil_div(amount: int, divisor: int) -> int:
    return -(-amount // divisor)


def as_load(number: Fraction | int) -> Amount:
    return ceil_div(number.numerator * DECIMALS, number.denominator) * PARTS


def as_limit(number: Fraction | int) -> Amount:
    return number.numerator * DECIMALS // number.denominator * PARTS


def as_float(amount: Amount) -> float:
    """For display: exact comparisons use the amount itself."""
    return round(amount / ONE, 6)


# POWER is the draw on the scenario's basis, which may be typical or measured. PEAK is the draw at nameplate.
POWER, AIR, LIQUID, WEIGHT, GPUS, AIRFLOW, PEAK, PRICE, COOLANT = range(9)


class Load(tuple[Amount, ...]):
    """What a rack, or one server of it, asks of the site.

    From COOLANT on it has a flow for each of the site's supply temperatures, so a load is the same wherever it stands.
    """

    __slots__ = ()
    power, air, liquid, weight, gpus, airflow, peak, price = (property(itemgetter(field)) for field in range(COOLANT))

    def plus(self, other: "Load", times: int = 1) -> "Load":
        return Load([mine + times * theirs for mine, theirs in zip_longest(self, other, fillvalue=0)])

    def times(self, count: int) -> "Load":
        return Load([count * amount for amount in self])

    def only(self, field: int) -> "Load":
        return Load([amount * (index == field) for index, amount in enumerate(self)])


NO_LOAD = Load([0] * COOLANT)
