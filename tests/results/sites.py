"""A hall whose 30 kW budget leaves room for two 10 kW servers beside a 6 kW rack."""

from inventory.sitefile.sources import FLOOR, assume


def site(budget=30, positions=6):
    profile = {"name": "hgx", "gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 8, "weight_kg": 130}
    return {
        "site": "Elm",
        "halls": [{"name": "East", "power_kw": budget}],
        "positions": [{"hall": "East", "row": "A", "first": 1, "last": positions}],
        "racks": [{"name": "old", "hall": "East", "row": "A", "number": 1, "power_kw": 6}],
        "server_profiles": [profile],
        "rack_types": [{"name": "48U", "height_u": 48, "weight_kg": 150}],
        "scenario": {"builds": [{"name": "b", "server_profile": "hgx", "rack_type": "48U", "max_servers": 1}]},
    }


def guessed_site():
    """Its budget, its rack's draw and four of its five free positions are assumed."""
    raw = site(positions=2) | {"caveats": ["Two rows of the list were left out."]}
    raw["positions"].append({"hall": "East", "row": "A", "first": 3, "last": 6})
    assume(raw["positions"][1], FLOOR, "the row's length is not known")
    assume(raw["halls"][0], "power_kw", "a default")
    assume(raw["racks"][0], "power_kw", "typical of its role")
    return raw
