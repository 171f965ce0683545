"""Figures of one record that must agree with each other: circuits, cooling units, hardware and weights."""

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.fields import Record
from inventory.sitefile.ratings import CIRCUIT_FIELDS, USUALLY_LINE_TO_NEUTRAL, circuit_kw, decimal, node_capacity_kw


def check_equipment(candidate: Candidate) -> None:
    for index, site in candidate.each("site", "altitude_m"):
        if site["altitude_m"] > sizes.MAX_ALTITUDE_M:
            message = "It is too high."
            candidate.report("site", index, "altitude_m", message, f"Give at most {sizes.MAX_ALTITUDE_M:,} m.")
    for index, node in candidate.each("power_nodes"):
        if _check_circuit(candidate, index, node):
            _check_failover(candidate, index, node)
    for index, zone in candidate.each("cooling_zones"):
        _check_units(candidate, index, zone)
    for index, profile in candidate.each("server_profiles", "gpus", "gpu_watts", "other_watts"):
        _check_profile(candidate, index, profile)
    for index, _ in candidate.each("halls"):
        candidate.require(
            "halls", index, {"stretch_positions": "stretch_air_kw", "stretch_air_kw": "stretch_positions"}
        )
    for index, frame in candidate.each("rack_types", "door_share", "liquid_to_air"):
        if frame["door_share"] and frame["liquid_to_air"]:
            message = "A rear door takes heat to liquid, and sidecars return it to the air."
            candidate.report("rack_types", index, "door_share", message, "Give door_share or liquid_to_air.")
    for index, rack in candidate.each("racks"):
        if rack.get("name") not in candidate.contents.mounted:
            _check_rack_without_devices(candidate, index)


def check_weights(candidate: Candidate, table: str) -> None:
    for index, _ in candidate.each(table) if candidate.limits_weight else ():
        _check_weight(candidate, table, index)


def _check_weight(candidate: Candidate, table: str, index: int) -> None:
    if candidate.lacks(table, index, "weight_kg"):
        message = "It is missing, and the site has a weight limit."
        candidate.report(table, index, "weight_kg", message, "Give the weight in kg, or remove every max_kg.")


def _check_rack_without_devices(candidate: Candidate, index: int) -> None:
    if candidate.lacks("racks", index, "power_kw"):
        remedy = "Give its peak in kW (0 for an empty rack), or list its devices."
        candidate.report("racks", index, "power_kw", "It is missing, and the rack has no devices.", remedy)
    if candidate.limits_weight:
        _check_weight(candidate, "racks", index)


def _check_circuit(candidate: Candidate, index: int, node: Record) -> bool:
    """Whether the node's capacity can be worked out."""
    if node.get("phases", 1) not in (1, 3):
        candidate.report("power_nodes", index, "phases", "A circuit has 1 phase or 3.", "Give 1 (also for DC) or 3.")
        return False
    if "amps" not in node:
        return "capacity_kw" in node
    for field in CIRCUIT_FIELDS:
        candidate.require("power_nodes", index, {"amps": field})
    if not all(field in node for field in CIRCUIT_FIELDS):
        return False
    doubtful = node["phases"] == 3 and node["volts"] in USUALLY_LINE_TO_NEUTRAL
    if doubtful and candidate.lacks("power_nodes", index, "volts_basis"):
        message = f"{node['volts']} V on three phases is usually measured line to neutral, which gives 73% more power."
        candidate.report("power_nodes", index, "volts_basis", message, "Give line-to-neutral or line-to-line.")
        return False
    return True


def _check_failover(candidate: Candidate, index: int, node: Record) -> None:
    if "failover_kw" not in node:
        return
    capacity = node_capacity_kw(node)
    if node["failover_kw"] < capacity:
        message = f"It is below the capacity of {capacity} kW."
        candidate.report("power_nodes", index, "failover_kw", message, "Raise it, or leave it out to use the capacity.")
    elif "amps" in node and node["failover_kw"] > (breaker := circuit_kw(node | {"derating": 1})):
        message = f"It is above the {breaker} kW at which the circuit's breaker is fully loaded."
        candidate.report("power_nodes", index, "failover_kw", message, "Lower it, or correct the circuit.")


def _check_units(candidate: Candidate, index: int, zone: Record) -> None:
    candidate.require("cooling_zones", index, {"units": "unit_kw", "unit_kw": "units", "spare_units": "units"})
    if "units" in zone and zone.get("spare_units", 0) >= zone["units"]:
        remedy = "Count the spares in units too: 4+1 is 5 units with 1 spare."
        candidate.report("cooling_zones", index, "spare_units", "Every unit would be a spare.", remedy)


def _check_profile(candidate: Candidate, index: int, profile: Record) -> None:
    peak = profile["gpus"] * decimal(profile["gpu_watts"]) + decimal(profile["other_watts"])
    if decimal(profile.get("typical_watts", 0)) > peak:
        message = f"It is above the server's peak of {peak:,} W."
        candidate.report("server_profiles", index, "typical_watts", message, "Lower it, or correct the peak figures.")
    if profile.get("min_gpu_watts", 0) > profile["gpu_watts"]:
        message = f"It is above the GPU's TDP of {profile['gpu_watts']} W."
        candidate.report("server_profiles", index, "min_gpu_watts", message, "Lower it, or correct gpu_watts.")
