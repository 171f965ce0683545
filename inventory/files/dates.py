"""Dates and times as people write them. Where reading one would take a guess, a ValueError says why."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, tzinfo

from dateutil import parser, tz

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
DATE_ORDERS = {DAY_FIRST: "Day, then month", MONTH_FIRST: "Month, then day"}
MIXED = "mixed"  # of a column with dates in both orders
UNKNOWN_ZONE = "?"
EXAMPLES = "Write it like 2027-04-01, 1 Apr 2027 or Q2 2027."
YEARS = range(1970, 2200)

_YEAR_LAST = re.compile(r"(?<![\d./:-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./年-] ?(\d\d?)(?:月?|(?: ?[./月-] ?)(\d\d?)(?!\d).*)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[/-](\d{4})")
_QUARTERS = (
    re.compile(r"q(?P<quarter>[1-4])[ ,./'’-]*(?:cy)?(?P<year>\d{4}|\d\d)", re.IGNORECASE),
    re.compile(r"(?P<quarter>[1-4])q[ ,./'’-]*(?P<year>\d{4}|\d\d)", re.IGNORECASE),
    re.compile(r"(?:cy)?(?P<year>\d{4}|\d\d)[ ,./-]*q(?P<quarter>[1-4])", re.IGNORECASE),
)
_NO_YEAR = datetime(1, 1, 1)
_NAMES = parser.parserinfo()


class AmbiguousDate(ValueError):
    """The order of day and month would settle it."""


def possible_orders(cells: Iterable[str]) -> tuple[set[str], str | None]:
    """The orders in which all these dates can be read, and one date that they read differently."""
    orders, example = set(DATE_ORDERS), None
    for match in filter(None, map(_YEAR_LAST.search, cells)):
        first, second = int(match[1]), int(match[3])
        if first > 12 >= second:
            orders.discard(MONTH_FIRST)
        elif second > 12 >= first:
            orders.discard(DAY_FIRST)
        elif first != second:
            example = example or match[0]
    return orders, example


def order_of(column: Iterable[str], answer: str = "") -> str:
    """The order that a column proves, or else the one that its user has stated."""
    orders, _ = possible_orders(column)
    return orders.pop() if len(orders) == 1 else answer or ("" if orders else MIXED)


def read_day(text: str, order: str = "") -> date:
    """A month or a calendar quarter stands for its first day. With points, as in 1.4.2027, the day leads."""
    text = " ".join(text.split())
    try:
        day = _day(text, order)
    except AmbiguousDate:
        raise
    except ValueError as error:
        raise ValueError("This is not a date, or its year or month is not clear.") from error
    if day.year not in YEARS:
        raise ValueError(f"This reads as a date in the year {day.year}.")
    return day


def _day(text: str, order: str) -> date:
    if quarter := next(filter(None, (pattern.fullmatch(text) for pattern in _QUARTERS)), None):
        return date(int(quarter["year"].rjust(3, "0").rjust(4, "2")), int(quarter["quarter"]) * 3 - 2, 1)
    # dateutil would swap a month above 12 with the day. A point alone, as in 2027.1, may be a number's.
    if (parts := _YEAR_FIRST.fullmatch(text)) and (parts[3] or "." not in text):
        return date(int(parts[1]), int(parts[2]), int(parts[3] or 1))
    if parts := _MONTH_AND_YEAR.fullmatch(text):
        return date(int(parts[2]), int(parts[1]), 1)
    if parts := _YEAR_LAST.search(text):
        order = order or (DAY_FIRST if parts[2] == "." else "")
        first, second = (read_time(text, each).date() for each in DATE_ORDERS)
        if first != second and order not in DATE_ORDERS:
            raise AmbiguousDate(f"{parts[0]} may be {spoken(first)} or {spoken(second)}.")
        return first if order == DAY_FIRST else second
    if not (any(map(_NAMES.month, re.findall("[A-Za-z]+", text))) or re.fullmatch(r"\d{8}", text)):
        raise ValueError("The month is missing.")
    return read_time(text, None).date()


def spoken(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def read_time(text: str, order: str | None) -> datetime:
    # Twenty times as fast, for the form that long logs have.
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day = _YEAR_LAST.search(text)
    # 26-03-14 may start or end with its year, and a bare number may count days or seconds.
    if (day and day[2] == "-" and len(day[4]) == 2) or re.fullmatch(r"\d*[.,]?\d*", text):
        raise ValueError("The year is not clear.")
    try:
        time = parser.parse(text, default=_NO_YEAR, dayfirst=bool(day) and order == DAY_FIRST, tzinfos=_zone)
    except OverflowError as error:
        raise ValueError("A number is too large.") from error
    if time.year == _NO_YEAR.year:
        raise ValueError("The year is missing.")
    return time


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name such as CST stands for several zones, so it can only be compared with itself."""
    if offset is not None:
        return tz.tzoffset(None, offset)
    return tz.tzoffset(UNKNOWN_ZONE + name, 0) if name else None
