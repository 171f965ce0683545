"""Exact amounts. Every kW, kg and CFM is a whole number of tiny ticks, so a load that equals its limit fits."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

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


class Load(NamedTuple):
    """What a rack, or one server of it, asks of the site."""

    power: Amount = 0
    air: Amount = 0
    liquid: Amount = 0
    weight: Amount = 0
    gpus: Amount = 0
    airflow: Amount = 0

    def plus(self, other: "Load", times: int = 1) -> "Load":
        return Load._make([mine + times * theirs for mine, theirs in zip(self, other, strict=True)])

    def times(self, count: int) -> "Load":
        return Load._make([count * amount for amount in self])


NO_LOAD = Load()
POWER, AIR, LIQUID, WEIGHT, GPUS, AIRFLOW = range(len(NO_LOAD))
