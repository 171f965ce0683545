"""Checks one value against its field, and returns it in the form that documents use."""

import itertools
import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any

from inventory.sitefile import sizes
from inventory.sitefile.fields import Field, Kind
from inventory.sitefile.problems import did_you_mean

# No database or workbook holds these: control characters other than tab and line ends, and halves of surrogate pairs.
UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class BadValue(Exception):
    def __init__(self, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.message, self.remedy = message, remedy


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, list | tuple) and not value)


def clean_value(field: Field, value: Any) -> Any:
    return _CLEANERS[field.kind](field, value)


def clean_extra(value: Any, depth: int = 0) -> Any:
    """An `x_` field may hold any JSON that can be stored and written out again."""
    if depth > sizes.MAX_EXTRA_DEPTH:
        raise BadValue(f"It is nested more than {sizes.MAX_EXTRA_DEPTH} levels deep.", "Flatten it.")
    if isinstance(value, dict):
        return {clean_text(key): clean_extra(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean_extra(item, depth + 1) for item in value]
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise BadValue("It is not a finite number.", "Give a number, or leave it out.")
    if isinstance(value, int) and value.bit_length() > 64:
        raise BadValue("The number is too large.", "Write it as text, in quotes.")
    if value is not None and not isinstance(value, int | float):
        raise BadValue("It is not a JSON value.", "Give text, a number, true, false, a list or an object.")
    return value


def clean_text(value: Any, longest: int = sizes.MAX_TEXT_LENGTH) -> str:
    if not isinstance(value, str):
        raise BadValue(f"It must be text, not {sort_of(value)}.", "Write it in quotes.")
    if len(value) > longest:
        raise BadValue(f"It is {len(value):,} characters long.", f"Shorten it to {longest:,} or fewer.")
    if found := UNSTORABLE.search(value):
        raise BadValue(f"It holds the unprintable character U+{ord(found[0]):04X}.", "Remove that character.")
    return value


def sort_of(value: Any) -> str:
    """What a value is, in JSON's words."""
    sorts = (
        (type(None), "null"),
        (bool, "true or false"),
        (int | float, "a number"),
        (str, "text"),
        (list | tuple, "a list"),
        (dict, "an object"),
    )
    return next((words for sort, words in sorts if isinstance(value, sort)), f"a {type(value).__name__}")


def _name(field: Field, value: Any) -> str:
    return clean_text(value, sizes.MAX_NAME_LENGTH)


def _text(field: Field, value: Any) -> str:
    return clean_text(value)


def _choice(field: Field, value: Any) -> str:
    if not isinstance(value, str) or value not in field.choices:
        hint = did_you_mean(value, field.choices) if isinstance(value, str) else ""
        raise BadValue("It is not one of the choices.", f"{hint}Use one of: {', '.join(field.choices)}.")
    return value


def _bool(field: Field, value: Any) -> bool:
    if not isinstance(value, bool):
        raise BadValue(f"It must be true or false, not {sort_of(value)}.", "Write true or false, without quotes.")
    return value


def _number(field: Field, value: Any) -> int | float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        unit = f" in {field.unit}" if field.unit else ""
        raise BadValue(f"It must be a number, not {sort_of(value)}.", f"Write a plain number{unit}, without quotes.")
    if isinstance(value, float) and not math.isfinite(value):
        raise BadValue("It is not a finite number.", "Give a number. For no limit, leave the field out.")
    if value < 0:
        raise BadValue("It is negative.", "Give a number above 0." if field.positive else "Give 0 or more.")
    if value > (most := sizes.MAX_MONEY if field.money else sizes.MAX_NUMBER):
        raise BadValue("It is too large.", f"Give at most {most:,}. For no limit, leave the field out.")
    if field.positive and not value:
        raise BadValue("It is 0.", "Give a number above 0" + ("." if field.required else ", or leave the field out."))
    return whole_if_can(value)


def whole_if_can(number: float) -> int | float:
    """60.0 becomes 60, so that a site reads the same from JSON, a workbook and the database."""
    return int(number) if number == int(number) else float(number)


def _count(field: Field, value: Any) -> int:
    number = _number(field, value)
    if not isinstance(number, int):
        raise BadValue("It is not a whole number.", "Give a whole number.")
    return number


def _halves(field: Field, value: Any) -> int | float:
    number = _number(field, value)
    if number * 2 % 1:
        raise BadValue("Rack units go in halves.", "Give a number such as 2 or 2.5.")
    if number > sizes.MAX_HEIGHT_U:
        raise BadValue("It is too large.", f"Give at most {sizes.MAX_HEIGHT_U:,} rack units.")
    return number


def _share(field: Field, value: Any) -> int | float:
    number = _number(field, value)
    if number > 1:
        raise BadValue("A share is at most 1.", "Give a number from 0 to 1, such as 0.8 for 80%.")
    return number


def _date(field: Field, value: Any) -> str:
    with suppress(ValueError):
        if isinstance(value, str) and date.fromisoformat(value).isoformat() == value:
            return value
    raise BadValue("It is not a date.", "Write the year, month and day, such as 2027-04-01.")


def _items(value: Any, example: str, most: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise BadValue(f"It must be a list, not {sort_of(value)}.", f"Write it like {example}.")
    if len(value) > most:
        raise BadValue(f"It has {len(value):,} items.", f"Give at most {most:,}.")
    return list(value)


def _list(field: Field, value: Any) -> list[str]:
    items = _items(value, '["a", "b"]', sizes.MAX_FEEDS if field.name == "feeds" else sizes.MAX_LIST_ITEMS)
    seen: set[str] = set()
    for item in items:
        if not isinstance(item, str) or is_blank(item):
            raise BadValue("One of its items is blank or is not text.", 'Write it like ["a", "b"].')
        if clean_text(item) in seen and field.reference:
            raise BadValue(f"It names '{item[: sizes.MAX_NAME_LENGTH]}' twice.", "Name each one once.")
        seen.add(item)
    return items


def _curve(field: Field, value: Any) -> list[list[int | float]]:
    example = "[[600, 0.966], [700, 1]]" if field.name == "cap_curve" else "[[25, 3.3], [45, 9.8]]"
    pairs = _items(value, example, sizes.MAX_CURVE_POINTS)
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise BadValue("Each point must be a pair of numbers.", f"{field.help} Write it like {example}.")
    points = [[_number(field, watts), _number(field, relative)] for watts, relative in pairs]
    for (low, at_low), (high, at_high) in itertools.pairwise(sorted(points)):
        if low == high:
            raise BadValue(f"It has two points at {low}.", "Keep one of them.")
        if at_high < at_low:
            raise BadValue(f"It falls from {low} to {high}.", "A later point must never be lower.")
    return points


_CLEANERS: dict[Kind, Callable[[Field, Any], Any]] = {
    Kind.NAME: _name,
    Kind.TEXT: _text,
    Kind.CHOICE: _choice,
    Kind.BOOL: _bool,
    Kind.COUNT: _count,
    Kind.NUMBER: _number,
    Kind.HALVES: _halves,
    Kind.SHARE: _share,
    Kind.DATE: _date,
    Kind.LIST: _list,
    Kind.CURVE: _curve,
}
