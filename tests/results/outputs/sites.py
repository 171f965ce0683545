"""A hall whose 30 kW budget leaves room for two 10 kW servers beside a 6 kW rack."""

from inventory.sitefile.provenance import FLOOR, assume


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


def moving_site():
    """Three servers fit East once its rack has moved to West, which has room for no server."""
    raw = site()
    raw["halls"].append({"name": "West", "power_kw": 8})
    raw["positions"].append({"hall": "West", "row": "A", "first": 1})
    raw["reservations"] = [{"name": "Lab", "hall": "West", "power_kw": 1}]
    raw["racks"][0]["movable"] = True
    raw["scenario"]["max_moves"] = 1
    return raw


def wet_site():
    """Half of a server's heat goes to liquid."""
    raw = site()
    raw["cooling_zones"] = [{"name": "Air", "capacity_kw": 50}, {"name": "CDU", "capacity_kw": 100}]
    raw["positions"][0] |= {"air_zone": "Air", "liquid_zone": "CDU"}
    raw["server_profiles"][0]["liquid_share"] = 0.5
    return raw


def site_with_cabinets():
    """A sound cabinet, one that is too low, and bare floor."""
    raw = site(100, positions=1)
    row = {"hall": "East", "row": "A"}
    raw["positions"] += [
        row | {"first": 2, "cabinet": "C2", "cabinet_u": 42},
        row | {"first": 3, "cabinet": "C3", "cabinet_u": 6},
        row | {"first": 4},
    ]
    raw["rack_types"][0] |= {"overhead_watts": 500, "overhead_u": 2}
    raw["scenario"]["replace_cabinets"] = True
    return raw
