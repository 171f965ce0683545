"""What each kind of synthetic site adds to its halls and its scenario. Own hardware and prices are test values."""

import random

from inventory.generator.halls import Tables
from inventory.sitefile.catalogue import CATALOGUE, suggested_build
from inventory.sitefile.fields import Record

QUARTERS = [f"{year}-{month:02}-01" for year in (2027, 2028, 2029) for month in (1, 4, 7, 10)][:9]
COLD_PLATE = {
    "name": "cold-plate",
    "gpus": 8,
    "gpu_watts": 850,
    "other_watts": 2700,
    "height_u": 4,
    "weight_kg": 95,
    "liquid_share": 0.75,
}
SIDECAR = {"name": "sidecar", "height_u": 44, "weight_kg": 520, "overhead_watts": 1800}


def mixed(rng: random.Random, halls: list[Tables], scenario: Record, scale: int) -> Tables:
    """Four server profiles, limited supply and uniform pods."""
    supplies = {
        "grand-teton-h100": rng.randint(130, 200) * scale,
        "dgx-h100": rng.randint(90, 160) * scale,
        "gb200-nvl72": 18 * rng.randint(4, 7) * scale,
    }
    builds = [suggested_build(profile) | {"supply": supply} for profile, supply in supplies.items()]
    scenario |= {"builds": [*builds, suggested_build("dgx-b300")], "uniform_pods": True}
    return {}


def moves(rng: random.Random, halls: list[Tables], scenario: Record, scale: int) -> Tables:
    scenario["max_moves"] = 8 * scale
    return {}


def lineups(rng: random.Random, halls: list[Tables], scenario: Record, scale: int) -> Tables:
    """Three lineups, racks with a sidecar, and loops whose flow and temperature differ."""
    _limit_flow(rng, halls)
    dense, side = rng.choice((4, 5)), rng.choice((3, 4))
    plates = {"server_profile": COLD_PLATE["name"], "min_servers": dense, "max_servers": dense}
    scenario["builds"] += [
        plates | {"name": "piped", "rack_type": "eia-48u"},
        plates | {"name": "with sidecar", "rack_type": SIDECAR["name"], "supply": dense * rng.randint(8, 14) * scale},
    ]
    air, liquid = {"build": "grand-teton-h100", "servers": 2}, {"build": "piped", "servers": dense}
    network = {"support": "network"}
    patterns: dict[str, list[Record]] = {
        "long": [air | {"count": side}, network, air | {"count": side}],
        "short": [air | {"count": rng.choice((3, 4))}],
        "liquid": [network, liquid | {"count": rng.choice((4, 5, 6))}],
    }
    scenario["lineup_slots"] = [
        {"lineup": name, "slot": number} | slot
        for name, slots in patterns.items()
        for number, slot in enumerate(slots, 1)
    ]
    return {
        "server_profiles": [COLD_PLATE | {"coolant_curve": [[25, 7], [35, 10.5], [42, 17]]}],
        "rack_types": [SIDECAR | {"width_positions": 2, "liquid_to_air": True}],
    }


def stretch(rng: random.Random, halls: list[Tables], scenario: Record, scale: int) -> Tables:
    """A retrofit: neighbours share their air, rear doors need a loop, and most racks have been metered."""
    _limit_flow(rng, halls)
    for hall in halls:
        neighbours = rng.choice((4, 5, 6))
        air_kw = round(neighbours * rng.uniform(13, 15.5))
        hall["halls"][0] |= {"stretch_positions": neighbours, "stretch_air_kw": air_kw}
        for rack in hall["racks"]:
            if rng.random() < 0.85:
                rack["measured_kw"] = round(rack["power_kw"] * rng.uniform(0.35, 0.85), 1)
    scenario["builds"].append(scenario["builds"][0] | {"name": "with door", "rack_type": "orv3-door"})
    scenario["existing_load"] = "measured"
    return {}


def roadmap(rng: random.Random, halls: list[Tables], scenario: Record, scale: int) -> Tables:
    """Eight quarters: a second tranche of UPS, retirements, two generations of deliveries, budgets and upgrades."""
    upgrades = [upgrade for hall in halls for upgrade in _date_hall(rng, hall)]
    newer = {"name": "next", "server_profile": COLD_PLATE["name"], "rack_type": "eia-48u"}
    scenario["builds"].append(newer | {"min_servers": 3, "max_servers": 8})
    for rule, price in zip(scenario["support"], (750_000, 1_100_000), strict=True):
        rule["price"] = price
    change, step = rng.choice((3, 4)), rng.randint(78, 100) * 8 * scale
    arrivals = {"grand-teton-h100": (QUARTERS[:change], 120), "next": (QUARTERS[change:7], 110)}
    scenario["deliveries"] = [
        {"build": build, "date": day, "servers": round(servers * rng.uniform(0.85, 1.2)) * scale}
        for build, (days, servers) in arrivals.items()
        for day in days
    ]
    budget = rng.randint(27, 34) * 1_000_000 * scale
    scenario["periods"] = [
        {"name": f"Q{number}", "start": day, "demand_gpus": number * step, "budget": budget}
        for number, day in enumerate(QUARTERS[:8], 1)
    ]
    scenario |= {"end": QUARTERS[8], "upgrades": upgrades}
    servers, frames = CATALOGUE["server_profiles"], CATALOGUE["rack_types"]
    return {
        "server_profiles": [servers["grand-teton-h100"] | {"price": 225_000}, COLD_PLATE | {"price": 310_000}],
        "rack_types": [frames["orv3"] | {"price": 18_000}, frames["eia-48u"] | {"price": 7500}],
    }


def _date_hall(rng: random.Random, hall: Tables) -> list[Record]:
    """Holds back a part of each UPS until a later quarter, retires some racks, and returns the upgrades on offer."""
    tranche, share = rng.choice(QUARTERS[2:6]), rng.uniform(0.55, 0.7)
    hall["capacity_changes"] = []
    for node in (node for node in hall["power_nodes"] if " UPS " in node["name"]):
        for field in ("capacity_kw", "failover_kw"):
            change = {"name": f"{node['name']} {field}", "date": tranche, "limit": f"node_{field}"}
            hall["capacity_changes"].append(change | {"power_node": node["name"], "value": node[field]})
            node[field] = round(node[field] * share)
    for rack in hall["racks"]:
        if rng.random() < 0.4:
            rack["retire_on"] = rng.choice(QUARTERS[2:8])
    offer = {"limit": "zone_capacity_kw", "adds": 150, "price": 280_000, "ready_on": QUARTERS[3]}
    return [offer | {"name": f"Second CDU for {loop['name']}", "cooling_zone": loop["name"]} for loop in _loops(hall)]


def _loops(hall: Tables) -> list[Record]:
    return [zone for zone in hall["cooling_zones"] if " liquid zone " in zone["name"]]


def _limit_flow(rng: random.Random, halls: list[Tables]) -> None:
    for loop in (loop for hall in halls for loop in _loops(hall)):
        loop["capacity_lpm"] = round(loop["capacity_kw"] * rng.uniform(1, 1.6))
        loop["supply_c"] = rng.choice((27, 32, 38))
