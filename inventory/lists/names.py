"""Halls, rows and position numbers from rack names such as A01, R2-14, DH1-A-07 and Rack 12."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inventory.sitefile.fields import Record

UNNAMED_ROW = "Racks"
SEPARATORS = " -_./:#"
# A word after the number, as in "A01 (network)", is a remark.
NUMBERED = re.compile(r"(.*?)(?<!\d)(\d{1,6})(?: ?\([^()]*\))?", re.DOTALL)
RACK_WORD = re.compile(r"(?:^|(?<=[ \-_./:#]))(?:rack|cabinet|cab|schrank)(?=$|[ \-_./:#])", re.IGNORECASE)
# In "A-R07" the R stands for the rack, where in "DH1-R2-07" it starts the row's name.
RACK_LETTER = re.compile(r"[ \-_./:#][RC]$")
PART = re.compile(r"(?:(?:data hall|hall|room|suite|cage|row|aisle)[ \-_])?[^ \-_./:#]+", re.IGNORECASE)


class Place(NamedTuple):
    hall: str
    row: str
    number: int


class Parts(NamedTuple):
    """What a name says. `hall` is empty and `number` None where it does not say."""

    hall: str
    row: str
    number: int | None


def parts_of(name: str, hall: str = "") -> Parts:
    """Where the `hall` is known, all that stands between its name and the number is the row."""
    match = NUMBERED.fullmatch(name.strip())
    if not match:
        return Parts(hall, UNNAMED_ROW, None)
    stem, number = match[1], int(match[2])
    if hall:
        return Parts(hall, stem.removeprefix(f"{hall}-").strip(SEPARATORS) or UNNAMED_ROW, number)
    bare = RACK_WORD.sub("", RACK_LETTER.sub("", stem)).strip(SEPARATORS)
    if not (parts := list(PART.finditer(bare))):
        return Parts("", stem.strip(SEPARATORS) or UNNAMED_ROW, number)
    # Words alone, as in "Core network 2", are one name and not a hall and a row.
    if len(parts) > 1 and not re.fullmatch(r"[^\W\d]{3,}", parts[-1][0]):
        return Parts(bare[: parts[-1].start()].strip(SEPARATORS), parts[-1][0], number)
    return Parts("", bare, number)


def places_of(racks: Sequence[Record], default_hall: str, taken: Iterable[Place] = ()) -> list[Place]:
    """A place for each rack, in their order. A `hall`, `row` or `number` that a rack states holds.

    A rack with no number in its name, or with one that is in use, goes to the end of its row.
    """
    wishes = []
    for rack in racks:
        parts = parts_of(str(rack.get("name") or ""), rack.get("hall") or "")
        number = parts.number if rack.get("number") is None else rack["number"]
        wishes.append(Parts(parts.hall or default_hall, rack.get("row") or parts.row, number))
    used: dict[tuple[str, str], set[int]] = defaultdict(set)
    for hall, row, number in taken:
        used[hall, row].add(number)
    places: dict[int, Place] = {}
    order = sorted(range(len(racks)), key=lambda at: (racks[at].get("number") is None, natural(racks[at].get("name"))))
    for index in order:
        hall, row, number = wishes[index]
        if number is not None and (racks[index].get("number") is not None or number not in used[hall, row]):
            used[hall, row].add(number)
            places[index] = Place(hall, row, number)
    ends = {row: max(numbers) for row, numbers in used.items() if numbers}
    for index in order:
        if index not in places:
            hall, row, _ = wishes[index]
            ends[hall, row] = ends.get((hall, row), 0) + 1
            places[index] = Place(hall, row, ends[hall, row])
    return [places[index] for index in range(len(racks))]


def natural(name: object) -> str:
    """A key by which R2 sorts before R10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(name).casefold())
