"""Small sites for the inventory's tests."""

import copy

import pytest

from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.validation import validate

# Uses every table of the inventory and of the planning scenario.
FULL = {
    "format": 1,
    "site": "Zürich 1",
    "description": "Two\nlines",
    "altitude_m": 408.5,
    "x_owner": {"team": "capacity", "tags": [1, 2.5, None]},
    "halls": [{"name": "H", "power_kw": 500, "external_id": "h1"}, {"name": "Annex", "x_m": 80, "x_note": 0}],
    "rows": [{"hall": "H", "name": "A", "max_kg": 9000, "external_id": "r1"}],
    "power_nodes": [
        {"name": "a", "capacity_kw": 100, "parent": "grid", "external_id": "n1"},
        {"name": "b", "capacity_kw": 100, "failover_kw": 120.5, "parent": "grid", "external_id": "n2"},
        {"name": "grid", "capacity_kw": 400_000, "common": True},
        {"name": "whip", "volts": 415, "amps": 32, "phases": 3, "power_factor": 0.95, "derating": 1, "parent": "a"},
    ],
    "cooling_zones": [
        {"name": "air", "capacity_kw": 200},
        {"name": "cdu", "units": 3, "unit_kw": 60.1, "spare_units": 1},
    ],
    "pods": [{"name": "p", "max_gpus": 512, "external_id": "p1"}],
    "positions": [
        {"hall": "H", "row": "A", "first": 1, "last": 10, "feeds": ["b", "a"], "air_zone": "air", "pod": "p"},
        {"hall": "H", "row": "B", "first": 1, "last": 4, "air_zone": "air", "liquid_zone": "cdu", "blocked": False},
        {"hall": "H", "row": "B", "first": 5, "blocked": True},
    ],
    "obstacles": [{"name": "column", "hall": "Annex", "x_m": 1, "y_m": 1, "width_m": 0.5, "depth_m": 0.5}],
    "server_profiles": [
        {
            "name": "s",
            "gpus": 8,
            "gpu_watts": 700,
            "other_watts": 4600,
            "height_u": 8,
            "weight_kg": 130.45,
            "cap_curve": [[500, 0.9], [700, 1]],
            "sources": ["gpus=8 (the label)", "measured in the lab"],
        }
    ],
    "rack_types": [{"name": "t", "height_u": 42, "weight_kg": 150, "max_payload_kg": 900}],
    "racks": [
        {"name": "r1", "hall": "H", "row": "A", "number": 1, "power_kw": 10.2, "weight_kg": 400, "external_id": "1"},
        {"name": "r2", "hall": "H", "row": "A", "number": 2, "rack_type": "t", "feeds": ["whip"], "external_id": "2"},
    ],
    "reserved_units": [{"name": "patching", "rack": "r2", "position_u": 40, "height_u": 2}],
    "device_types": [
        {"name": "chassis", "height_u": 4, "power_watts": 300, "weight_kg": 40},
        {"name": "blade", "height_u": 0, "power_watts": 450.5, "weight_kg": 6.1, "gpus": 1},
    ],
    "devices": [
        {"name": "blade 1", "parent": "box", "device_type": "blade"},
        {"name": "box", "rack": "r2", "device_type": "chassis", "position_u": 1.5},
    ],
    "reservations": [{"name": "growth", "hall": "H", "row": "A", "first": 9, "last": 10, "power_kw": 20}],
    "scenario": {
        "power_margin": 0.05,
        "only_halls": ["H"],
        "only_pods": ["p"],
        "x_ticket": "CAP-7",
        "builds": [{"name": "b", "server_profile": "s", "rack_type": "t", "max_servers": 4}],
        "support": [{"name": "net", "power_kw": 5, "per_gpus": 256, "scope": "pod", "weight_kg": 300}],
        "profile_supply": [{"server_profile": "s", "servers": 20}],
        "pins": [{"hall": "H", "row": "A", "number": 3, "build": "b", "servers": 1}],
        "orders": [{"name": "o", "build": "b", "racks": 2, "servers": 1, "scope": "row"}],
    },
}


def full(changes=None):
    """A copy of FULL with values set by path, such as {"racks.0.number": 3}. A list's next index appends."""
    site = copy.deepcopy(FULL)
    for path, value in (changes or {}).items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        holder = site
        for step in steps:
            holder = holder[step]
        if isinstance(holder, list) and last == len(holder):
            holder.append(value)
        else:
            holder[last] = value
    return site


def problems_of(raw, check=validate):
    with pytest.raises(InvalidSite) as caught:
        check(raw)
    return caught.value.problems


def paths_in(value, prefix=""):
    """The path of every value inside a document."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield f"{prefix}{key}"
        yield from paths_in(inner, f"{prefix}{key}.")


JUNK = [None, "", "x", "\x00", "\ud800", True, -1, 0, 2.5, 10**400, float("nan"), [], [[]], ["a"], {}, {"a": {}}]
