"""The positions that are selected, and what they have today."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from inventory.models import Site
from inventory.sitefile.fields import Field, Kind
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.provenance import FLOOR, assumed_of
from inventory.sitefile.schema import POSITIONS
from inventory.store.sites import MAPPINGS
from planner.ui.tags import spelled

# The selected position numbers of each row.
Places = Mapping[str, set[int]]

SETTABLE = [
    POSITIONS.by_name[name]
    for name in ("feeds", "air_zone", "liquid_zone", "pod", "max_kw", "max_air_kw", "max_kg", "ready_on")
]
EXISTENCE = Field(FLOOR, Kind.TEXT, "Floor", "Whether the positions are known to exist.")
VALUES_SHOWN = 3


@dataclass(frozen=True)
class Selection:
    site: Site
    revision: int
    hall: str
    places: Places

    def holds(self, place: tuple[str, int]) -> bool:
        return place[1] in self.places.get(place[0], ())


def by_row(positions: Iterable[tuple[str, int]]) -> Places:
    places: dict[str, set[int]] = {}
    for row, number in sorted(positions):
        places.setdefault(row, set()).add(number)
    return places


def each_of(places: Places) -> set[tuple[str, int]]:
    return {(row, number) for row, numbers in places.items() for number in numbers}


def count(places: Places) -> int:
    return sum(map(len, places.values()))


def present_values(selection: Selection) -> list[tuple[Field, list[tuple[str, int]], int]]:
    """For each field: its commonest values with their numbers of positions, and how many other values there are."""
    stored = selection.site.positions.filter(hall__name=selection.hall)
    tallies = {field: Counter[str]() for field in SETTABLE}
    existence = Counter[str]()
    for span in (entry.record for entry in MAPPINGS["positions"].load(stored)):
        if selected := len(selection.places.get(span["row"], set()).intersection(numbers_of(span))):
            for field, tally in tallies.items():
                tally[spelled(span[field.name], field) if field.name in span else "None"] += selected
            existence["Assumed" if FLOOR in assumed_of(span) else "Known"] += selected
    if "Assumed" in existence:
        tallies = {EXISTENCE: existence} | tallies
    return [(field, tally.most_common(VALUES_SHOWN), len(tally) - VALUES_SHOWN) for field, tally in tallies.items()]
