"""Makes a freshly wired hall look lived in: uneven ratings, and racks that came one project at a time."""

import random
from collections.abc import Iterator

from inventory.generator.halls import Tables
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import numbers_of

# Role, and the ranges of its racks' kW and kg.
TENANTS = (
    ("compute", (6, 14), (420, 680)),
    ("storage", (5, 11), (520, 690)),
    ("network", (2.5, 7), (260, 420)),
)


def vary_ratings(hall: Tables, rng: random.Random) -> None:
    """The hall's own budgets go, so that the trees decide. Each UPS and PDU may run above its rating in a failure."""
    hall["halls"] = [{"name": record["name"]} for record in hall["halls"]]
    for node in hall["power_nodes"]:
        rated = node["capacity_kw"]
        if " UPS " in node["name"]:
            node["failover_kw"] = round(rated * rng.uniform(0.92, 1.08))
            node["capacity_kw"] = round(rated * rng.uniform(0.76, 0.84))
        elif " PDU " in node["name"]:
            node["capacity_kw"] = round(rated * rng.uniform(0.42, 0.56))
            node["failover_kw"] = round(node["capacity_kw"] * 1.4)
        else:
            node["capacity_kw"] = round(rated * rng.choice((0.64, 0.8, 1, 1)))
    for zone in hall["cooling_zones"]:
        if "parent" in zone:
            zone["capacity_kw"] = round(zone["capacity_kw"] * rng.uniform(0.55, 0.9))
    for row in hall["rows"]:
        row["max_kg"] = round(row["max_kg"] * rng.choice((0.75, 0.9, 1)))
    for span in hall["positions"]:
        span["max_kw"] = rng.choice((17, 26, 35, 44, 44))
        span["max_kg"] = rng.choice((720, 950))
        if "liquid_zone" in span:
            span["max_kw"], span["max_kg"] = 150, 1700


def fill_partly(hall: Tables, rng: random.Random, share: float) -> None:
    """About `share` of the positions get a rack. Some stretches are nearly full and others empty."""
    hall["racks"] = [rack for span in hall["positions"] for rack in _tenants(span, rng, share)]


def _tenants(span: Record, rng: random.Random, share: float) -> Iterator[Record]:
    taken = rng.betavariate(1.5 * share, 1.5 * (1 - share))
    role, kw, kg = rng.choice(TENANTS)
    for number in numbers_of(span):
        if rng.random() < taken:
            yield {
                "name": f"{span['hall']} {span['row']}-{number:02}",
                "hall": span["hall"],
                "row": span["row"],
                "number": number,
                "power_kw": round(rng.uniform(*kw), 1),
                "weight_kg": round(rng.uniform(*kg) / 5) * 5,
                "role": role,
            }
