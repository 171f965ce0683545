"""Names for what a plan adds. The same site and plan always give the same names."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from inventory.netbox import marks
from inventory.sitefile.positions import numbers_of
from optimizer.site.problem import Place

Record = Mapping[str, Any]

# NetBox takes 64 characters for a device, and a device's name is its rack's with a suffix.
RACK_NAME_LENGTH = 52


def place_of(record: Record) -> Place:
    return Place(record["hall"], record["row"], record["number"])


class Names:
    """Hands out names that differ from all before them, whatever the case, as NetBox and Excel require."""

    def __init__(self, taken: Iterable[str] = (), *, length: int) -> None:
        self._taken = {name.casefold() for name in taken}
        self._length = length
        self._copies: dict[str, int] = {}

    def claim(self, stem: str, ending: str = "") -> str:
        """The stem is cut short where it must be; the ending never is."""
        name = stem[: self._length - len(ending)] + ending
        key = name.casefold()
        while name.casefold() in self._taken:
            self._copies[key] = self._copies.get(key, 1) + 1
            suffix = f"{ending}-{self._copies[key]}"
            name = stem[: self._length - len(suffix)] + suffix
        self._taken.add(name.casefold())
        return name


def name_new_racks(document: Record, plan: Record) -> dict[Place, str]:
    """HALL-ROW-NUMBER for each new rack, or the name of the empty rack that NetBox has there, or of its cabinet.

    A rack that moves away keeps its name, so its successor gets a suffix.
    """
    names = Names((rack["name"] for rack in document.get("racks", ())), length=RACK_NAME_LENGTH)
    singles = (span for span in document.get("positions", ()) if len(numbers_of(span)) == 1)
    spans = {Place(span["hall"], span["row"], span["first"]): span for span in singles}
    empty_racks = {place: marks.empty_rack_at(span) for place, span in spans.items() if marks.EMPTY_RACK in span}
    namesakes = Counter(rack.name for rack in empty_racks.values() if rack)
    cabinets = {place: span["cabinet"] for place, span in spans.items() if "cabinet" in span}
    twins = Counter(cabinets.values())
    replaced = {place_of(rack) for rack in plan.get("racks", ()) if rack.get("replaces_cabinet")}
    named = {}
    for place in sorted(map(place_of, plan.get("racks", ()))):
        hall, row, number = place
        if rack := empty_racks.get(place):
            named[place] = names.claim(rack.name if namesakes[rack.name] == 1 else f"{hall}-{rack.name}")
        elif (cabinet := cabinets.get(place)) and place not in replaced:
            named[place] = names.claim(cabinet if twins[cabinet] == 1 else f"{hall}-{cabinet}")
        else:
            named[place] = names.claim(f"{hall}-{row}", f"-{number:02d}")
    return named


def device_names(document: Record) -> Names:
    return Names((device["name"] for device in document.get("devices", ()) if "name" in device), length=64)
