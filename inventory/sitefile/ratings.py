"""Usable capacity from what people know: a circuit's breaker, or a count of cooling units."""

from decimal import ROUND_FLOOR, Decimal

from inventory.sitefile.fields import Record
from inventory.sitefile.values import whole_if_can

CIRCUIT_FIELDS = ("volts", "amps", "phases", "power_factor", "derating")
# On three phases these are usually measured to neutral, and taking them as line to line loses 42% of the capacity.
USUALLY_LINE_TO_NEUTRAL = frozenset({120, 127, 220, 230, 240, 277, 347})
SQRT_3 = Decimal(3).sqrt()


def decimal(number: float) -> Decimal:
    """The decimal that a document's number stands for."""
    return Decimal(repr(number))


def circuit_kw(node: Record) -> float:
    """Rounded down to the watt."""
    watts = decimal(node["volts"]) * decimal(node["amps"]) * decimal(node["power_factor"]) * decimal(node["derating"])
    if node["phases"] == 3:
        watts *= 3 if node.get("volts_basis") == "line-to-neutral" else SQRT_3
    return whole_if_can(float(watts.to_integral_value(ROUND_FLOOR) / 1000))


def node_capacity_kw(node: Record) -> float:
    """The weakest link: the stated capacity or the circuit."""
    return _lower(node, circuit_kw(node)) if "amps" in node else node["capacity_kw"]


def zone_capacity_kw(zone: Record) -> float:
    if "units" not in zone:
        return zone["capacity_kw"]
    return _lower(zone, whole_if_can(float((zone["units"] - zone.get("spare_units", 0)) * decimal(zone["unit_kw"]))))


def _lower(record: Record, derived_kw: float) -> float:
    return min(derived_kw, record.get("capacity_kw", derived_kw))
