"""Every figure of a planning document that is assumed, and not stated."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex, numbers_of, span_of
from inventory.sitefile.provenance import FLOOR, assumed_of
from inventory.sitefile.schema import TABLES


class Topic(StrEnum):
    LOAD = "load"
    RATING = "rating"
    FLOOR = "floor"
    OTHER = "other"


# The fields that make up a rating, with the kind of limit that it sets. The kinds are those of a plan's `limits`.
RATINGS = {
    "halls": {"power_kw": "hall_power", "cooling_kw": "hall_cooling", "stretch_air_kw": "stretch"},
    "power_nodes": dict.fromkeys(
        ("capacity_kw", "failover_kw", "volts", "amps", "phases", "power_factor", "derating", "volts_basis"), "power"
    ),
    "cooling_zones": dict.fromkeys(("capacity_kw", "units", "unit_kw", "spare_units"), "cooling")
    | {"capacity_cfm": "airflow", "capacity_lpm": "coolant"},
    "positions": {field: field for field in ("max_kw", "max_kg", "max_air_kw", "cabinet_u", "cabinet_max_kg")},
}
DRAWS = {("racks", "power_kw"), ("device_types", "power_watts"), ("devices", "power_watts")}
# For a device's field: the site's default, the rack's field, and resolution's key for the guessed part of that.
DEFAULTS = {
    "power_watts": ("default_device_watts", "power_kw", "assumed_kw"),
    "weight_kg": ("default_device_kg", "weight_kg", "assumed_kg"),
}


class Guess(NamedTuple):
    table: str
    record: Record
    field: str
    value: Any
    why: str

    @property
    def title(self) -> str:
        table = TABLES[self.table]
        if self.table != "positions":
            return f"{table.label.capitalize()} {table.title_of(self.record)}"
        first, last = span_of(self.record)
        title = table.title_of(self.record)
        return f"Positions {title} to {last}" if last > first else f"Position {title}"

    @property
    def label(self) -> str:
        return "That this floor exists" if self.field == FLOOR else TABLES[self.table].by_name[self.field].label

    @property
    def limit(self) -> str | None:
        return RATINGS.get(self.table, {}).get(self.field)

    @property
    def topic(self) -> Topic:
        if self.field == FLOOR:
            return Topic.FLOOR
        return Topic.RATING if self.limit else Topic.LOAD if (self.table, self.field) in DRAWS else Topic.OTHER


def guesses(document: Document) -> list[Guess]:
    """What the records mark as assumed, and each device that is planned with one of the site's defaults."""
    marked = (
        Guess(name, record, field, record.get(field), why)
        for name, table in TABLES.items()
        for record in document.get(name, ())
        if "assumed" in record
        for field, why in assumed_of(record).items()
        if field in table.by_name or field == FLOOR
    )
    return [*marked, *_defaults(document)]


def _defaults(document: Document) -> Iterator[Guess]:
    contents = Contents(document)
    for field, (default, total, share) in DEFAULTS.items():
        for rack in document.get("racks", ()) if default in document else ():
            from_devices = share in rack and total not in assumed_of(rack)
            for device in contents.unknown(rack, field) if from_devices else ():
                yield Guess("devices", device, field, document[default], "the site's default")


def tally(document: Document, found: list[Guess]) -> Record:
    """A circuit is one rating, however many of its figures are guesses. So is a limit of a span of positions."""
    ratings = {(id(guess.record), guess.limit) for guess in found if guess.limit}
    floor = [guess.record for guess in found if guess.topic is Topic.FLOOR]
    return {
        "assumed_kw": round(sum(rack.get("assumed_kw", 0) for rack in document.get("racks", ())), 6),
        "assumed_ratings": len(ratings),
        "assumed_positions": sum(count for _, count in free_spans(document, floor)),
    }


def free_spans(document: Document, spans: list[Record]) -> Iterator[tuple[Record, int]]:
    """Those of the spans that are not blocked and have positions without a rack, with how many."""
    index = SpanIndex(spans)
    taken = Counter(id(index.find(rack["hall"], rack["row"], rack["number"])) for rack in document.get("racks", ()))
    for span in spans:
        if not span.get("blocked") and (count := len(numbers_of(span)) - taken[id(span)]) > 0:
            yield span, count
