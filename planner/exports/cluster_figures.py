"""The cluster's figures with their labels, for pages and sheets alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from inventory.sitefile.cluster_schema import FABRIC, FAILURES, STORAGE
from inventory.sitefile.fields import Document, Field, Record

SECTIONS = {"fabric": FABRIC, "storage": STORAGE, "failures": FAILURES}
ONLY_FOR = {
    "infiniband": {"infiniband_switch", "rails"},
    "roce": {"roce_leaf_switch", "roce_spine_switch", "roce_core_switch", "oversubscription", "uplink_ratio"}
    | {"zone_leaves", "leaf_location"},
}
TIME_SHARES = {
    "training": "Training",
    "saving": "Saving checkpoints",
    "lost_work": "Work lost since a checkpoint",
    "detection": "Detecting failures",
    "rescheduling": "Rescheduling",
    "restart": "Restarting",
}
SHARDING = {"none": "no sharding", "optimizer": "optimizer state sharded", "full": "fully sharded"}
NEEDS = {"capacity": "Capacity", "read": "Read rate", "checkpoint": "Checkpoint write rate"}
FAILING_KINDS = {"power": "Power node", "cooling": "Cooling zone", "switch": "Switch"}


class Figure(NamedTuple):
    label: str
    value: Any
    unit: str = ""
    places: int = 0


def fabric_figures(fabric: Record, most_tiers: int) -> list[Figure]:
    """Also of one side of a comparison, whose figures are None if it has no plan."""
    switches, bisection = fabric["switches"], fabric["bisection"] or {}
    tiers = ("leaf", "spine", "core", "super")[: max(3, most_tiers)]
    return [
        *(Figure(f"{tier.capitalize()} switches", switches and switches.get(tier, 0)) for tier in tiers),
        Figure("Network racks", fabric["rack_count"]),
        Figure("Cables", fabric["cables"]),
        Figure("Cables over their limit", fabric["cables_over_limit"]),
        Figure("Optics", fabric["optics"]),
        Figure("Switch power, with optics", fabric["power_kw"], "kW"),
        Figure("Bisection within the largest pod", bisection.get("within_pod_tbps"), "Tb/s", 1),
        Figure("Within a pod, for each GPU", bisection.get("within_pod_gbps_per_gpu"), "Gb/s"),
        Figure("Bisection between pods", bisection.get("between_pods_tbps"), "Tb/s", 1),
        Figure("Between pods, for each GPU", bisection.get("between_pods_gbps_per_gpu"), "Gb/s"),
    ]


def compared(study: Record) -> list[tuple[Figure, ...]]:
    """Each figure for both fabrics."""
    tiers = max(side["tiers"] or 0 for side in study["fabrics"])
    sides = [
        [
            Figure("New GPUs", side["gpus"]),
            Figure("Proven ceiling", side["bound"], "GPUs"),
            *fabric_figures(side, tiers),
        ]
        for side in study["fabrics"]
    ]
    return list(zip(*sides, strict=True))


def settings_of(plan: Document, section: str) -> Iterator[tuple[Field, Any, bool]]:
    """Each setting that the result used, with its value and whether the scenario gave it."""
    used, given = plan[section]["settings"], plan.get("scenario", {}).get(section, {})
    unused = set().union(*(names for kind, names in ONLY_FOR.items() if kind != used.get("kind", kind)))
    for field in SECTIONS[section].fields:
        if (value := used.get(field.name)) is not None and field.name not in unused:
            yield field, round(value, 2) if isinstance(value, float) and value > 1 else value, field.name in given
