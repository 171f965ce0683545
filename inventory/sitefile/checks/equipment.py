"""Figures of one record that must agree with each other: circuits, cooling units, hardware and weights."""

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Draft
from inventory.sitefile.fields import Record
from inventory.sitefile.ratings import CIRCUIT_FIELDS, USUALLY_LINE_TO_NEUTRAL, circuit_kw, decimal, node_capacity_kw


def check_equipment(draft: Draft) -> None:
    for index, site in draft.each("site", "altitude_m"):
        if site["altitude_m"] > sizes.MAX_ALTITUDE_M:
            draft.report("site", index, "altitude_m", "It is too high.", f"Give at most {sizes.MAX_ALTITUDE_M:,} m.")
    for index, node in draft.each("power_nodes"):
        if _check_circuit(draft, index, node):
            _check_failover(draft, index, node)
    for index, zone in draft.each("cooling_zones"):
        _check_units(draft, index, zone)
    for index, profile in draft.each("server_profiles", "gpus", "gpu_watts", "other_watts"):
        _check_profile(draft, index, profile)
    for index, rack in draft.each("racks"):
        if rack.get("name") not in draft.contents.mounted:
            _check_rack_without_devices(draft, index)


def check_weights(draft: Draft, table: str) -> None:
    for index, _ in draft.each(table) if draft.limits_weight else ():
        _check_weight(draft, table, index)


def _check_weight(draft: Draft, table: str, index: int) -> None:
    if draft.lacks(table, index, "weight_kg"):
        message = "It is missing, and the site has a weight limit."
        draft.report(table, index, "weight_kg", message, "Give the weight in kg, or remove every max_kg.")


def _check_rack_without_devices(draft: Draft, index: int) -> None:
    if draft.lacks("racks", index, "power_kw"):
        remedy = "Give its peak in kW (0 for an empty rack), or list its devices."
        draft.report("racks", index, "power_kw", "It is missing, and the rack has no devices.", remedy)
    if draft.limits_weight:
        _check_weight(draft, "racks", index)


def _check_circuit(draft: Draft, index: int, node: Record) -> bool:
    """Whether the node's capacity can be worked out."""
    if node.get("phases", 1) not in (1, 3):
        draft.report("power_nodes", index, "phases", "A circuit has 1 phase or 3.", "Give 1 (also for DC) or 3.")
        return False
    if "amps" not in node:
        return "capacity_kw" in node
    for field in CIRCUIT_FIELDS:
        draft.require("power_nodes", index, {"amps": field})
    if not all(field in node for field in CIRCUIT_FIELDS):
        return False
    doubtful = node["phases"] == 3 and node["volts"] in USUALLY_LINE_TO_NEUTRAL
    if doubtful and draft.lacks("power_nodes", index, "volts_basis"):
        message = f"{node['volts']} V on three phases is usually measured line to neutral, which gives 73% more power."
        draft.report("power_nodes", index, "volts_basis", message, "Give line-to-neutral or line-to-line.")
        return False
    return True


def _check_failover(draft: Draft, index: int, node: Record) -> None:
    if "failover_kw" not in node:
        return
    capacity = node_capacity_kw(node)
    if node["failover_kw"] < capacity:
        message = f"It is below the capacity of {capacity} kW."
        draft.report("power_nodes", index, "failover_kw", message, "Raise it, or leave it out to use the capacity.")
    elif "amps" in node and node["failover_kw"] > (breaker := circuit_kw(node | {"derating": 1})):
        message = f"It is above the {breaker} kW at which the circuit's breaker is fully loaded."
        draft.report("power_nodes", index, "failover_kw", message, "Lower it, or correct the circuit.")


def _check_units(draft: Draft, index: int, zone: Record) -> None:
    draft.require("cooling_zones", index, {"units": "unit_kw", "unit_kw": "units", "spare_units": "units"})
    if "units" in zone and zone.get("spare_units", 0) >= zone["units"]:
        remedy = "Count the spares in units too: 4+1 is 5 units with 1 spare."
        draft.report("cooling_zones", index, "spare_units", "Every unit would be a spare.", remedy)


def _check_profile(draft: Draft, index: int, profile: Record) -> None:
    peak = profile["gpus"] * decimal(profile["gpu_watts"]) + decimal(profile["other_watts"])
    if decimal(profile.get("typical_watts", 0)) > peak:
        message = f"It is above the server's peak of {peak:,} W."
        draft.report("server_profiles", index, "typical_watts", message, "Lower it, or correct the peak figures.")
    if profile.get("min_gpu_watts", 0) > profile["gpu_watts"]:
        message = f"It is above the GPU's TDP of {profile['gpu_watts']} W."
        draft.report("server_profiles", index, "min_gpu_watts", message, "Lower it, or correct gpu_watts.")
