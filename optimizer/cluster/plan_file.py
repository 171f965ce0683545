"""In a plan file, the fabric's and storage's racks stand under those keys alone.

So `racks` names only support rules that the site file defines, and a reader that knows nothing of clusters can use it.
"""

from collections.abc import Mapping
from typing import Any

SECTIONS_WITH_RACKS = ("fabric", "storage")


def to_plan_file(plan: Mapping[str, Any]) -> dict[str, Any]:
    apart = {_place(rack) for rack in _section_racks(plan)}
    return {**plan, "racks": [rack for rack in plan["racks"] if _place(rack) not in apart]}


def from_plan_file(plan: Mapping[str, Any]) -> dict[str, Any]:
    """All the racks in `racks` again. A plan that has them there already is left as it is."""
    racks = plan.get("racks")
    if not isinstance(racks, list):
        return dict(plan)
    present = {_place(rack) for rack in racks if isinstance(rack, dict) and "support" in rack}
    missing = [
        {key: rack.get(key) for key in ("hall", "row", "number", "support", *["period"] * ("period" in rack))}
        for rack in _section_racks(plan)
        if _place(rack) not in present
    ]
    return {**plan, "racks": racks + missing}


def _section_racks(plan: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The file may come from anywhere, so nothing about its shape is taken for granted."""
    tables = (plan[key].get("racks") for key in SECTIONS_WITH_RACKS if isinstance(plan.get(key), dict))
    racks = (rack for table in tables if isinstance(table, list) for rack in table if isinstance(rack, dict))
    # A lineup's own network rack is the site file's, and stays in `racks`.
    return [rack for rack in racks if "lineup" not in rack]


def _place(rack: Mapping[str, Any]) -> str:
    return repr([rack.get(key) for key in ("hall", "row", "number")])
