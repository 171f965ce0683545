"""Numbers as people write them: 1,200.5 or 1.200,5 or 1 200,5, with or without a unit."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

POINT, COMMA = ".", ","
OTHER = {POINT: COMMA, COMMA: POINT}
LONGEST_NUMBER = 80
WRITTEN = re.compile(r"([-+]?) ?([.,]?\d(?:[\d.,' ]*\d)?[.,]?)(e[-+]?\d{1,3}(?!\d))? *(.*)", re.IGNORECASE | re.DOTALL)
LOOK_ALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u066b": POINT, "\u066c": "'"})
GROUPING = str.maketrans("", "", ".,' ")
# Groups of three after one kind of separator, or the Indian groups of two before the last.
GROUPED = r"[1-9]\d{{0,2}}(?P<by>[{0}' ])\d{{3}}(?:(?P=by)\d{{3}})*|[1-9]\d?(?:[{0}]\d\d)+[{0}]\d{{3}}"
SHAPES = {mark: re.compile(rf"(\d*|{GROUPED.format(OTHER[mark])})(?:[{mark}](?P<fraction>\d*))?") for mark in OTHER}


class Written(NamedTuple):
    """The value under each decimal mark that can make sense of the digits, and the text that follows them."""

    readings: dict[str, Decimal]
    rest: str


def parse_written(text: str) -> Written | None:
    text = unicodedata.normalize("NFKC", text[: LONGEST_NUMBER + 1]).translate(LOOK_ALIKES).strip()
    match = WRITTEN.fullmatch(text) if len(text) <= LONGEST_NUMBER else None
    if not match:
        return None
    sign, digits, exponent, rest = match.groups("")
    readings = {}
    for mark, shape in SHAPES.items():
        if parts := shape.fullmatch(digits):
            readings[mark] = Decimal(f"{sign}0{parts[1].translate(GROUPING)}.{parts['fraction'] or ''}{exponent}")
    if exponent and len(readings) == 2:  # A mantissa has no thousands.
        readings = {mark: value for mark, value in readings.items() if OTHER[mark] not in digits}
    return Written(readings, rest) if readings else None


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks without which some of these numbers could not be read."""
    parsed = (parse_written(text) for text in texts if POINT in text or COMMA in text)
    return {mark for written in parsed if written and len(written.readings) == 1 for mark in written.readings}
