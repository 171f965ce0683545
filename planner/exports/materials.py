"""The bill of materials. Its GPUs and power add up to the plan's."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from inventory.sitefile.catalogue import display_name
from optimizer.cluster.support import CLUSTER_RACKS
from optimizer.site.hardware import ESTIMATED_LPM_PER_KW
from planner.exports.coolant_tables import door_kw
from planner.exports.table import AMOUNT, COUNT, FINE_AMOUNT, Row, Table, numbers, text, tidy
from planner.planning.circuits.cords import Loading, cords_of
from planner.planning.elevations import overhead_label
from planner.planning.naming import Record
from planner.planning.planned_site import Layout, Rack, Status

CATEGORIES = ["Server", "Rack", "Existing cabinet", "Support rack", "Rear door", "Rack PDU", "Power shelf"]
CATEGORIES += ["Tap-off", "Whip", "Connection", "Hose"]
HOSE_BORES_MM = (13, 19, 25, 32, 38, 50, 65, 80)
FASTEST_COOLANT = 2  # m/s, an estimate of what hoses are sized for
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

    parts, cords, wiring = Counter[tuple[str, Item]](), cords_of(layout), cache(_wiring)
    for place, rack in layout.racks.items():
        if rack.status is not Status.EXISTING:
            wired = ((item, 1) for cord in cords[place] for item in wiring(cord.loading, rack.is_new))
            for item, count in (*_items(rack), *wired, *_plumbing(rack)):
                parts[place.hall, item] += count
    rows = [(hall, *item, count) for (hall, item), count in parts.items()]
    frame = pd.DataFrame(rows, columns=["hall", *Item._fields, "quantity"])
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
        if rack.width > 1:
            description += f", {rack.width} positions wide"
        description += ", with its liquid-to-air side racks" * bool(frame.get("liquid_to_air"))
        return Item("Rack", display_name(frame["name"]), description, None, overhead_kw, frame.get("weight_kg"))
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
            Item(
                "Server", display_name(profile["name"]), description, profile["gpus"], server_kw, profile["weight_kg"]
            ),
            rack.servers,
        )
        yield _cabinet(rack, frame, overhead_kw), 1
    elif rack.is_new:
        weight_kg = rack.record.get("weight_kg")
        name = rack.record["support"]
        description = "Order its parts from Cluster materials" if name in CLUSTER_RACKS else "Complete rack"
        if rack.fills_cabinet:
            description = f"{description if name in CLUSTER_RACKS else 'Its equipment'}, for an existing cabinet"
        description += f", {rack.width} positions wide" * (rack.width > 1)
        yield Item("Support rack", name, description, None, rack.power_kw, weight_kg), 1


def _wiring(loading: Loading, is_new: bool) -> list[Item]:
    """For one cord. A moved rack brings its PDUs."""
    mains, pdu = loading.kit.mains, loading.kit.pdu
    if not (mains and pdu):
        why = "no known PDU suits it" if mains else "no voltage is given"
        return [Item("Connection", "Power", f"One for each feed of a new or moved rack. Not sized: {why}")]
    rating, items = f"{loading.breaker:g} A, {mains}", []
    if is_new:
        notes = [
            f"Plug {pdu.plug}" if pdu.plug else "",
            "" if loading.kit.is_named else "Chosen by Hallplan",
            "Order only if the rack comes without" * pdu.shelf,
        ]
        category = "Power shelf" if pdu.shelf else "Rack PDU"
        items.append(Item(category, display_name(pdu.name), ". ".join(filter(None, notes))))
    if not loading.is_on_own_breaker:
        items.append(Item("Tap-off", rating, "A busway tap-off or a panel breaker, for one cord"))
    socket = f"With a socket for {pdu.plug}. " if pdu.plug else ""
    where = (
        "From a circuit that is there, unless it has one" if loading.is_on_own_breaker else "Measure its length on site"
    )
    return [*items, Item("Whip", rating, socket + where)]


def _plumbing(rack: Rack) -> Iterator[tuple[Item, int]]:
    door = door_kw(rack)
    if door:
        name = f"Rear door for {display_name(rack.frame['name'])}".removesuffix(" with rear door")
        yield Item("Rear door", name, f"To take {door:,.1f} kW. Order only if the rack comes without"), 1
    door_lpm = door * float(ESTIMATED_LPM_PER_KW)
    flows = {"a rear door": door_lpm, "a rack's manifold": rack.coolant_lpm - door_lpm if rack.liquid_kw else 0}
    for purpose, lpm in flows.items():
        if lpm > 0.001:
            carried = {mm: math.pi * (mm / 2000) ** 2 * FASTEST_COOLANT * 60_000 for mm in HOSE_BORES_MM}
            bore = next((f"{mm} mm bore" for mm, most in carried.items() if lpm <= most), "Above 80 mm bore")
            yield (
                Item("Hose", bore, f"Supply and return for {purpose}, with couplings. Sized for {FASTEST_COOLANT} m/s"),
                2,
            )
