"""The limits for which NetBox has no field: each hall's power and cooling, and what the floor bears."""

import math
from collections import defaultdict

from inventory.netbox.draft import Draft
from inventory.sitefile.fields import Record

KW_PER_POSITION = 10
DEVICE_KG, CABINET_KG = 30, 160


def add_halls(draft: Draft, fed_kw: dict[str, float]) -> None:
    """`fed_kw` is what the feeds of each hall can carry with their redundant feeds spare."""
    runs: dict[str, list[Record]] = defaultdict(list)
    for run in draft.document["positions"]:
        runs[run["hall"]].append(run)
    halls, liquid, in_use = {}, {}, _liquid_heat_kw(draft.document)
    for hall, positions in runs.items():
        halls[hall] = _add_hall(draft, hall, len(positions), fed_kw.get(hall, 0))
        help = "What its CDUs take with their spares off, less the heat of devices that are not in the catalogue."
        default = math.ceil(in_use[hall]) if hall in in_use else None
        liquid[hall] = draft.ask_optional(f"liquid_kw:{hall}", f"Liquid cooling of {hall}", "kW", default, help)
    if any(liquid.values()):
        for hall, positions in runs.items():
            # Once a site has one zone, every position needs an air zone.
            zones = {"air_zone": (f"{hall} air", halls[hall]["cooling_kw"])}
            if liquid[hall]:
                zones["liquid_zone"] = f"{hall} liquid", liquid[hall]
            for field, (name, capacity_kw) in zones.items():
                draft.add("cooling_zones", name=name, capacity_kw=capacity_kw)
                for run in positions:
                    run[field] = name


def _liquid_heat_kw(document: Record) -> dict[str, float]:
    types = {kind["name"]: kind for kind in document.get("device_types", ()) if "liquid_share" in kind}
    halls = {rack["name"]: rack["hall"] for rack in document.get("racks", ())}
    heat: dict[str, float] = defaultdict(float)
    for device in document.get("devices", ()):
        if kind := types.get(device.get("device_type")):
            heat[halls[device["rack"]]] += (kind | device)["power_watts"] * kind["liquid_share"] / 1000
    return heat


def _add_hall(draft: Draft, hall: str, positions: int, fed_kw: float) -> Record:
    if fed_kw:
        default, help = None, "For all its IT together. Without it, only panels and feeds limit power."
    else:
        default = positions * KW_PER_POSITION
        help = f"NetBox has no feeds here. The default is a guess: {KW_PER_POSITION} kW for each position."
    power_kw = draft.ask_optional(f"power_kw:{hall}", f"Power budget of {hall}", "kW", default, help)
    help = "Heat that its air handlers take with their spares off. The default assumes that cooling matches power."
    matching_kw = math.ceil(fed_kw if power_kw is None else power_kw)
    cooling_kw = draft.ask_number(f"cooling_kw:{hall}", f"Air cooling of {hall}", "kW", matching_kw, help)
    return draft.add("halls", name=hall, power_kw=power_kw, cooling_kw=cooling_kw)


def add_weight_limits(draft: Draft) -> None:
    document = draft.document
    floor_kg = draft.ask_optional(
        "floor_kg", "Floor limit of a position", "kg", None, "For a cabinet and its contents."
    )
    if floor_kg is not None:
        for run in document["positions"]:
            run["max_kg"] = floor_kg
    rack_types = {record["name"]: record for record in document.get("rack_types", ())}
    if floor_kg is None and not any("max_payload_kg" in record for record in rack_types.values()):
        return
    help = "A weight limit needs every weight."
    document["default_device_kg"] = draft.ask_number("device_kg", "Unknown weight of a device", "kg", DEVICE_KG, help)
    cabinet_kg = draft.ask_number("cabinet_kg", "Unknown weight of a cabinet", "kg", CABINET_KG, help)
    for record in rack_types.values():
        record.setdefault("weight_kg", cabinet_kg)
    filled = {device["rack"] for device in document.get("devices", ())}
    for rack in document.get("racks", ()):
        rack.setdefault("cabinet_kg", rack_types[rack["rack_type"]]["weight_kg"] if "rack_type" in rack else cabinet_kg)
        if rack["name"] not in filled:
            rack["weight_kg"] = rack["cabinet_kg"]
