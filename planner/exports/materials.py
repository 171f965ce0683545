"""The bill of materials. Its GPUs and power add up to the plan's."""

from collections.abc import Iterator
from typing import NamedTuple

from optimizer.cluster.support import CLUSTER_RACKS
from planner.exports.table import AMOUNT, COUNT, FINE_AMOUNT, Row, Table, numbers, text, tidy
from planner.planning.elevations import overhead_label
from planner.planning.naming import Record
from planner.planning.planned_site import Layout, Rack, Status

CATEGORIES = ("Server", "Rack", "Existing cabinet", "Support rack", "Connection")
COLUMNS = [
    *text("Category", "Item", "Description"),
    *numbers(COUNT, "Quantity", "GPUs"),
    *numbers(FINE_AMOUNT, "Power each (kW)", "Power in all (kW)"),
    *numbers(AMOUNT, "Weight each (kg)", "Weight in all (kg)"),
]
NOTHING = "The plan adds nothing."


class Item(NamedTuple):
    category: str
    name: str
    description: str
    gpus: int | None = None
    power_kw: float | None = None
    weight_kg: float | None = None


def bill_of_materials(layout: Layout) -> Table:
    return Table(COLUMNS, _lines(layout, by=[]), NOTHING)


def materials_by_hall(layout: Layout) -> Table:
    return Table([*text("Hall"), *COLUMNS], _lines(layout, by=["hall"]), NOTHING)


def _lines(layout: Layout, by: list[str]) -> list[Row]:
    """An unknown figure stays unknown in its total."""
    import pandas as pd  # Only here: it takes longer to load than a small hall takes to plan.

    parts = [(rack.place.hall, *item, count) for rack in layout.racks.values() for item, count in _items(rack)]
    frame = pd.DataFrame(parts, columns=["hall", *Item._fields, "quantity"])
    frame["hall"] = pd.Categorical(frame["hall"], frame["hall"].unique())
    frame["category"] = pd.Categorical(frame["category"], CATEGORIES)
    lines = frame.groupby([*by, *Item._fields], dropna=False, observed=True, as_index=False)["quantity"].sum()
    for each in ("gpus", "power_kw", "weight_kg"):
        lines[f"all_{each}"] = (lines[each].astype(float) * lines["quantity"]).round(6)
    lines["all_gpus"] = lines["all_gpus"].astype("Int64")
    figures = ["quantity", "all_gpus", "power_kw", "all_power_kw", "weight_kg", "all_weight_kg"]
    shown = lines[[*by, "category", "name", "description", *figures]].astype(object)
    return list(shown.where(shown.notna(), None).itertuples(index=False, name=None))


def _cabinet(rack: Rack, frame: Record, overhead_kw: float) -> Item:
    label = overhead_label(frame).lower()
    overhead = f"{frame['overhead_u']:g}U of {label}" if frame.get("overhead_u") else ""
    if not rack.fills_cabinet:
        description = f"{frame['height_u']:g}U" + f", with {overhead}" * bool(overhead)
        return Item("Rack", frame["name"], description, None, overhead_kw, frame.get("weight_kg"))
    fittings = overhead or label * bool(overhead_kw)
    description = "Already there: order no cabinet" + f", only the {fittings} of {frame['name']}" * bool(fittings)
    return Item("Existing cabinet", "Fit-out" if fittings else "Nothing to order", description, None, overhead_kw)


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
        yield _cabinet(rack, frame, overhead_kw), 1
    elif rack.is_new:
        weight_kg = rack.record.get("weight_kg")
        name = rack.record["support"]
        description = "Order its parts from Cluster materials" if name in CLUSTER_RACKS else "Complete rack"
        if rack.fills_cabinet:
            description = f"{description if name in CLUSTER_RACKS else 'Its equipment'}, for an existing cabinet"
        yield Item("Support rack", name, description, None, rack.power_kw, weight_kg), 1
    if rack.status is not Status.EXISTING:
        if rack.feeds:
            yield Item("Connection", "Power", "One for each feed of a new or moved rack"), len(rack.feeds)
        if rack.liquid_kw:
            yield Item("Connection", "Liquid", "A supply and return pair for each new or moved rack"), 1
