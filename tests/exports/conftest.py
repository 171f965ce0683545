import pytest

from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import review_plan


def make_site(hall="Hall 1", profile="hgx"):
    hookup = {"hall": hall, "feeds": ["UPS A", "UPS B"], "air_zone": "Air", "liquid_zone": "CDU"}
    return {
        "site": "Oslo & Co",
        "halls": [{"name": hall, "power_kw": 500}],
        "power_nodes": [{"name": name, "capacity_kw": 120} for name in ("UPS A", "UPS B")],
        "cooling_zones": [{"name": name, "capacity_kw": 100} for name in ("Air", "CDU")],
        "positions": [
            {**hookup, "row": "A", "first": 1, "last": 6},
            {**hookup, "row": "A", "first": 7, "blocked": True},
            {**hookup, "row": "B", "first": 101, "last": 140},
        ],
        "reservations": [{"name": "Spare", "hall": hall, "row": "A", "first": 6}],
        "server_profiles": [
            {"name": profile, "gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 7.5, "weight_kg": 130}
            | {"liquid_share": 0.5}
        ],
        "rack_types": [{"name": "48U", "height_u": 48, "weight_kg": 150, "overhead_watts": 1000, "overhead_u": 2}],
        "racks": [{"name": "01", "hall": hall, "row": "A", "number": 1, "power_kw": 5, "movable": True}],
        "scenario": {
            "builds": [{"name": "b", "server_profile": profile, "rack_type": "48U"}],
            "support": [{"name": "network", "power_kw": 8, "per_gpus": 512, "scope": "site"}],
            "max_moves": 1,
        },
    }


def make_plan(raw, servers=4):
    document, row = resolve(validate(raw)), {"hall": raw["halls"][0]["name"], "row": "A"}
    racks = [
        {**row, "number": 1, "build": "b", "servers": servers},
        {**row, "number": 2, "build": "b", "servers": servers},
        {**row, "number": 3, "build": "b", "servers": 1},
        {**row, "number": 4, "support": "network"},
    ]
    plan = {"format": 1, "site": raw["site"], "status": "feasible", "gpus": 8 * (2 * servers + 1), "bound": None}
    return document, review_plan(document, plan | {"racks": racks, "moves": [{"rack": "01", **row, "number": 5}]})


@pytest.fixture(scope="session")
def planned():
    """A resolved site and its checked plan: 72 GPUs in three racks, a support rack and a move."""
    document, plan = make_plan(make_site())
    assert plan["faults"] == []
    return document, plan
