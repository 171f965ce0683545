"""What an import gave a record, kept on the record as a checksum of each field with its value.

A stored value whose checksum is not among them is an edit. On the record, it goes along with undo, copies and exports.
"""

import re
import zlib
from collections.abc import Iterable
from typing import Any

from inventory.netbox.marks import GIVEN
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import numbers_of, spans_of
from inventory.sitefile.values import is_blank

SPAN = re.compile(r"(\d{1,7})\.\.(\d{1,7})")
MOST_SPANS, LONGEST_SPAN, MOST_HELD = 20, 2000, 900  # so that a fingerprint fits a text field
HELD = "+"  # opens the checksum of a rack on a position, or of a device or reserved units in a rack


def checksum(field: str, value: Any) -> str:
    return f"{zlib.crc32(ascii((field, plain(value))).encode()):08x}"


def plain(value: Any) -> Any:
    """The same for a value before it is stored and after."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value] or None
    if isinstance(value, dict):
        return sorted((key, plain(item)) for key, item in value.items())
    if is_blank(value):
        return None
    if isinstance(value, str):
        return value.strip()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def given_to(record: Record) -> set[str]:
    return set(str(record.get(GIVEN) or "").split())


def fingerprint(checksums: Iterable[str]) -> str:
    return " ".join(["v1", *sorted(checksums)])


def held_marks(table: str, record: Record) -> list[str]:
    """The first identifies it. The name is kept too, since the next files may have no IDs."""
    return [HELD + checksum(table, record[field]) for field in ("external_id", "name") if record.get(field)]


def held_by(record: Record) -> set[str]:
    return {mark for mark in given_to(record) if mark.startswith(HELD)}


def row_marks(spans: Iterable[Record]) -> list[str]:
    """A row's numbers, as words for a fingerprint."""
    numbers = (number for span in spans for number in numbers_of(span))
    return [f"{first}..{last}" for first, last in spans_of(numbers)][-MOST_SPANS:]


def numbers_given(spans: Iterable[Record]) -> set[int]:
    """The numbers that the last import gave a row. A span that it did not touch still lists an older import's."""
    marks = {frozenset(SPAN.findall(str(span[GIVEN]))) for span in spans if GIVEN in span}
    rows = [{n for first, last in each for n in range(int(first), int(last) + 1)[:LONGEST_SPAN]} for each in marks]
    return set.intersection(*rows) if rows else set()
