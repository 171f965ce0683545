"""Halls, rows and position numbers, which NetBox does not have, from its locations and rack names."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from inventory.netbox.draft import Draft
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import Scope

BY_NAME, HALLS, ROWS = "rows if so named, else halls", "halls", "rows"
ROW_WORD = re.compile(r"(?<![a-z])(?:row|aisle|(?:rack)?reihe)(?![a-z])", re.IGNORECASE)
NUMBERED = re.compile(r"(.*?)(?<!\d)(\d{1,6})")
SEPARATORS = " -_./:#"
UNNAMED_ROW = "Racks"


class Row(NamedTuple):
    hall: str
    name: str


Floor = dict[Row, dict[int, Item]]


def lay_out(draft: Draft, scope: Scope) -> Floor:
    """Each row's racks by position number."""
    paths = {rack: scope.path_to(rack.ref("location")) for rack in scope.racks.items}
    unclear = {path[-1].name for path in paths.values() if path and len(scope.locations.find(path[-1])) > 1}
    draft.note("CSV does not say which location of this name a rack is in, so they are merged", sorted(unclear))
    meaning = HALLS
    if any(paths.values()):
        help = (
            "Where a location is a hall, a rack's row is the start of its name. Its position is the number at the end."
        )
        meaning = draft.ask_choice("locations", "The racks' locations are", (BY_NAME, HALLS, ROWS), BY_NAME, help)
    rooms = {rack: path[:-1] if _is_row(path, meaning) else path for rack, path in paths.items()}
    halls = _name_halls(draft, scope.site, list(dict.fromkeys(rooms.values())))
    rows: dict[Row, list[Item]] = defaultdict(list)
    for rack, path in paths.items():
        hall = halls[rooms[rack]]
        rows[Row(hall, path[-1].name if path != rooms[rack] else _row_in(rack.name, hall))].append(rack)
    return {row: _numbered(rows[row]) for row in sorted(rows, key=lambda row: tuple(map(_natural, row)))}


def _is_row(path: tuple[Ref, ...], meaning: str) -> bool:
    return bool(path) and (meaning == ROWS or (meaning == BY_NAME and bool(ROW_WORD.search(path[-1].name))))


def _name_halls(draft: Draft, site: str, rooms: list[tuple[Ref, ...]]) -> dict[tuple[Ref, ...], str]:
    names = {room: room[-1].name if room else site for room in rooms}
    counts = Counter(names.values())
    return {
        room: draft.unique("halls", " / ".join(part.name for part in room) if room and counts[name] > 1 else name)
        for room, name in names.items()
    }


def _row_in(rack_name: str, hall: str) -> str:
    match = NUMBERED.fullmatch(rack_name.removeprefix(f"{hall}-"))
    return (match[1].strip(SEPARATORS) if match else "") or UNNAMED_ROW


def _numbered(racks: list[Item]) -> dict[int, Item]:
    """By the number in its name, so that a rack keeps its position from one import to the next."""
    numbered: dict[int, Item] = {}
    others = []
    for rack in sorted(racks, key=lambda rack: _natural(rack.name)):
        match = NUMBERED.fullmatch(rack.name)
        if match and int(match[2]) not in numbered:
            numbered[int(match[2])] = rack
        else:
            others.append(rack)
    numbered.update(enumerate(others, max(numbered, default=0) + 1))
    return dict(sorted(numbered.items()))


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
