"""What a cell's number format adds to its value: a percent sign, a unit, leading zeros, or a date."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from openpyxl.utils.datetime import from_excel

from inventory.files.grid import Cell, Converted, Formatted, number_text
from inventory.files.units import find_unit

Presenter = Callable[[float], Cell]

BUILT_IN = {9: "0%", 10: "0.00%", 11: "0.00E+00", 48: "##0.0E+0"}
BUILT_IN |= dict.fromkeys((*range(14, 18), 22, *range(27, 37), *range(50, 59)), "yyyy-mm-dd")
BUILT_IN |= dict.fromkeys((*range(18, 22), 45, 46, 47), "hh:mm")
LITERAL = re.compile(r'"([^"]*)"|\\(.)')
LAYOUT = re.compile(r"\[(?![hms]+\])[^\]]*\]|[_*].|general", re.IGNORECASE)


def presenter(number: int, code: str | None, epoch: datetime) -> Presenter | None:
    """How to read a number with this format, or None if the format changes only its appearance."""
    code = (code or BUILT_IN.get(number, ""))[:255].split(";")[0]
    literal = "".join(quoted or escaped for quoted, escaped in LITERAL.findall(code)).strip()
    pattern = LAYOUT.sub("", LITERAL.sub("", code)).strip().lower()
    if re.search("[dy]|mmm", pattern):
        return lambda value: _date(value, epoch)
    if re.search("[hs]", pattern):
        return lambda value: Converted(None, number_text(value), "time")
    if "%" in pattern:
        return percentage
    if "e+" in pattern:
        return lambda value: Converted(value, number_text(value), "number")
    if pattern.endswith(","):
        return None  # Shown in thousands, so a unit in the format is not the stored number's.
    if find_unit(literal):
        return lambda value: Formatted(value, f"{number_text(value)} {literal}")
    if re.fullmatch("0+", pattern) and (len(pattern) > 1 or (literal and code[0] in '"\\')):
        return lambda value: Formatted(value, literal + number_text(value).zfill(len(pattern)))
    return None


def percentage(value: float) -> Cell:
    return Formatted(value, f"{(Decimal(repr(value)) * 100).normalize():f}%")


def date_cell(moment: date | time | timedelta) -> Cell:
    if isinstance(moment, datetime):
        return Converted(None, moment.isoformat(" ", "seconds").removesuffix(" 00:00:00"), "date")
    return Converted(None, str(moment), "date" if isinstance(moment, date) else "time")


def _date(value: float, epoch: datetime) -> Cell:
    try:
        return date_cell(from_excel(value, epoch))
    except (OverflowError, ValueError):
        return Converted(None, number_text(value), "date")
