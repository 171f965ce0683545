"""The opening and closing times of incidents."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, tzinfo

from dateutil import parser, tz

DATE_ORDERS = {"day-first": "Day, then month", "month-first": "Month, then day"}

_YEAR_LAST = re.compile(r"(?<![\d./:-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NO_YEAR = datetime(1, 1, 1)
_UNKNOWN = "?"


def possible_orders(cells: Iterable[str]) -> tuple[set[str], str | None]:
    """The orders in which all these dates can be read, and one date that they read differently."""
    orders, example = set(DATE_ORDERS), None
    for match in filter(None, map(_YEAR_LAST.search, cells)):
        first, second = int(match[1]), int(match[3])
        if first > 12 >= second:
            orders.discard("month-first")
        elif second > 12 >= first:
            orders.discard("day-first")
        elif first != second:
            example = example or match[0]
    return orders, example


def hours_between(opened: str, closed: str, order: str | None) -> float:
    """Raises ValueError where that would take a guess."""
    start, end = _time(opened, order), _time(closed, order)
    zones = {each.tzname() or "" for each in (start, end)}
    if bool(start.tzinfo) != bool(end.tzinfo) or (len(zones) > 1 and any(zone[:1] == _UNKNOWN for zone in zones)):
        raise ValueError("The time zones cannot be compared.")
    return (end - start).total_seconds() / 3600


def _time(text: str, order: str | None) -> datetime:
    # Twenty times as fast, for the form that long logs have.
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    date = _YEAR_LAST.search(text)
    # 26-03-14 may start or end with its year, and a bare number may count days or seconds.
    if (date and date[2] == "-" and len(date[4]) == 2) or re.fullmatch(r"\d*[.,]?\d*", text):
        raise ValueError("The year is not clear.")
    try:
        time = parser.parse(text, default=_NO_YEAR, dayfirst=bool(date) and order == "day-first", tzinfos=_zone)
    except OverflowError as error:
        raise ValueError("A number is too large.") from error
    if time.year == _NO_YEAR.year:
        raise ValueError("The year is missing.")
    return time


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name such as CST stands for several zones, so it can only be compared with itself."""
    if offset is not None:
        return tz.tzoffset(None, offset)
    return tz.tzoffset(_UNKNOWN + name, 0) if name else None
