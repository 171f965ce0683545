"""The bill of materials. Its GPUs and power add up to the plan's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from planner.layout.floor import Kind, Layout, Rack
from planner.layout.table import AMOUNT, COUNT, FINE_AMOUNT, Row, Table, numbers, text, tidy

CATEGORIES = ("Server", "Rack", "Support rack", "Connection")
COLUMNS = [
    *text("Category", "Item", "Description"),
    *numbers(COUNT, "Quantity", "GPUs"),
    *numbers(FINE_AMOUNT, "Power each (kW)", "Power in all (kW)"),
    *numbers(AMOUNT, "Weight each (kg)", "Weight in all (kg)"),
]
NOTHING = "The plan adds nothing."


@dataclass(frozen=True, slots=True)
class Item:
    category: str
    name: str
    description: str
    gpus: int | None = None
    power_kw: float | None = None
    weight_kg: float | None = None


def bill_of_materials(layout: Layout) -> Table:
    return Table(COLUMNS, list(_lines(layout.racks.values())), NOTHING)


def materials_by_hall(layout: Layout) -> Table:
    halls = groupby(layout.racks.values(), key=lambda rack: rack.place[0])
    return Table([*text("Hall"), *COLUMNS], [(hall, *line) for hall, racks in halls for line in _lines(racks)], NOTHING)


def _lines(racks: Iterable[Rack]) -> Iterator[Row]:
    counts: dict[Item, int] = {}
    for rack in racks:
        for item, count in _items(rack):
            counts[item] = counts.get(item, 0) + count
    for item in sorted(counts, key=lambda item: (CATEGORIES.index(item.category), item.name, item.description)):
        count = counts[item]
        gpus, power_kw, weight_kg = (
            None if each is None else tidy(each * count) for each in (item.gpus, item.power_kw, item.weight_kg)
        )
        yield (
            item.category,
            item.name,
            item.description,
            count,
            gpus,
            item.power_kw,
            power_kw,
            item.weight_kg,
            weight_kg,
        )


def _items(rack: Rack) -> Iterator[tuple[Item, int]]:
    if rack.build:
        profile, frame = rack.build.profile, rack.build.rack_type
        overhead_kw = frame.get("overhead_watts", 0) / 1000
        # From the plan's own figure, which already reflects a cap or the typical draw.
        server_kw = tidy((rack.power_kw - overhead_kw) / rack.servers)
        description = f"{profile['height_u']:g}U, {profile['gpus']} GPUs of {profile['gpu_watts']:g} W"
        if cap_watts := rack.record.get("gpu_cap_watts"):
            description += f", capped at {cap_watts:g} W"
        yield (
            Item("Server", profile["name"], description, profile["gpus"], server_kw, profile["weight_kg"]),
            rack.servers,
        )
        description = f"{frame['height_u']:g}U"
        if overhead_u := frame.get("overhead_u"):
            description += f", with {overhead_u:g}U of switches and power shelves"
        yield Item("Rack", frame["name"], description, None, overhead_kw, frame.get("weight_kg")), 1
    elif rack.is_new:
        weight_kg = rack.record.get("weight_kg")
        yield Item("Support rack", rack.record["support"], "Complete rack", None, rack.power_kw, weight_kg), 1
    if rack.kind is not Kind.EXISTING:
        if rack.feeds:
            yield Item("Connection", "Power", "One for each feed of a new or moved rack"), len(rack.feeds)
        if rack.liquid_kw:
            yield Item("Connection", "Liquid", "A supply and return pair for each new or moved rack"), 1
