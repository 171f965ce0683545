"""Halls, rows and position numbers, which NetBox does not have, from its locations and rack names."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from inventory.files import asking
from inventory.lists.names import natural, places_of
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import Scope

BY_NAME, HALLS, ROWS = "rows if so named, else halls", "halls", "rows"
ROW_WORD = re.compile(r"(?<![a-z])(?:row|aisle|(?:rack)?reihe)(?![a-z])", re.IGNORECASE)


class Row(NamedTuple):
    hall: str
    name: str


Places = dict[Row, dict[int, Item]]


def find_places(scope: Scope) -> Places:
    """Each row's racks by position number."""
    builder = scope.builder
    paths = {rack: scope.path_to(rack.ref("location")) for rack in scope.racks.items}
    unclear = {path[-1].name for path in paths.values() if path and len(scope.locations.find(path[-1])) > 1}
    builder.warn("CSV does not say which location of this name a rack is in, so they are merged", sorted(unclear))
    meaning = HALLS
    if any(paths.values()):
        help = (
            "Where a location is a hall, a rack's row is the start of its name. Its position is the number at the end."
        )
        label, choices = "The racks' locations are", (BY_NAME, HALLS, ROWS)
        meaning = builder.ask_choice("locations", label, choices, BY_NAME, help, topic=asking.SITE)
    rooms = {rack: path[:-1] if _is_row(path, meaning) else path for rack, path in paths.items()}
    halls = _name_halls(builder, scope.site, list(dict.fromkeys(rooms.values())))
    wishes = [
        {"name": rack.name, "hall": halls[rooms[rack]], "row": path[-1].name if path != rooms[rack] else None}
        for rack, path in paths.items()
    ]
    places: Places = defaultdict(dict)
    placed = zip(places_of(wishes, scope.site), paths, strict=True)
    for place, rack in sorted(placed, key=lambda pair: (natural(pair[0].hall), natural(pair[0].row), pair[0].number)):
        places[Row(place.hall, place.row)][place.number] = rack
    return dict(places)


def _is_row(path: tuple[Ref, ...], meaning: str) -> bool:
    return bool(path) and (meaning == ROWS or (meaning == BY_NAME and bool(ROW_WORD.search(path[-1].name))))


def _name_halls(builder: NetBoxBuilder, site: str, rooms: list[tuple[Ref, ...]]) -> dict[tuple[Ref, ...], str]:
    names = {room: room[-1].name if room else site for room in rooms}
    counts = Counter(names.values())
    return {
        room: builder.unique("halls", " / ".join(part.name for part in room) if room and counts[name] > 1 else name)
        for room, name in names.items()
    }
