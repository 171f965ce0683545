"""From a site file's units to those that the reader prefers."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

UNKNOWN = "–"
# For each system: a stored unit, the unit shown in its place, and how many of those make one.
SHOWN_AS = {
    "metric": {"CFM": ("m³/h", 0.3048**3 * 60)},
    "us": {"kg": ("lb", 1 / 0.45359237), "m": ("ft", 1 / 0.3048)},
}
DECIMALS = {"kW": 1, "m": 1, "ft": 1}
AMOUNT_IN_A_SENTENCE = re.compile(r"(?<![\w.,])(\d[\d,]*(?:\.\d+)?) (kg|m|CFM)(?![\w/³²])")

# A function, so that a request which shows no unit never looks the preference up.
current_system: ContextVar[Callable[[], str]] = ContextVar("current_system", default=lambda: "metric")


def shown(value: Any, unit: str) -> tuple[Any, str]:
    """Anything but a number passes unchanged, so an unknown figure stays unknown."""
    if not any(unit in units for units in SHOWN_AS.values()):
        return value, unit
    name, factor = SHOWN_AS[current_system.get()()].get(unit, (unit, 1))
    return value * factor if isinstance(value, int | float) else value, name


def amount(value: Any, unit: str) -> str:
    """In the reader's unit, rounded to that unit's decimals."""
    value, unit = shown(value, unit)
    if not isinstance(value, int | float):
        return UNKNOWN
    if 0 < abs(value) < 1:
        return f"{value:.2g}"
    return rounded(value, DECIMALS.get(unit, 0))


def rounded(value: float, places: int) -> str:
    """Halves go up, as in a spreadsheet, so that a page and the workbook show the same figure."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(str(value + 0)):z,.{places}f}"


def quantity(value: Any, unit: str) -> str:
    figure = amount(value, unit)
    return figure if figure == UNKNOWN else f"{figure} {shown(None, unit)[1]}".strip()


def with_units(sentence: str) -> str:
    """The stored amounts stay, since a sentence may go on to compare them with a bare number."""

    def both(match: re.Match[str]) -> str:
        value, unit = float(match[1].replace(",", "")), match[2]
        return match[0] if shown(None, unit)[1] == unit else f"{match[0]} ({quantity(value, unit)})"

    return AMOUNT_IN_A_SENTENCE.sub(both, str(sentence))
