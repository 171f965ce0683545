"""Seeded sites in the shapes of real inventories, each of which is hard for the optimizer in its own way."""

import random
from collections.abc import Callable

from inventory.generator.ageing import fill_partly
from inventory.generator.halls import Tables, assemble
from inventory.generator.synthetic import base_scenario, draft_site
from inventory.sitefile.catalogue import suggested_build
from inventory.sitefile.fields import Document
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.validation import validate


def _breakers(name: str, rng: random.Random) -> Document:
    """One hall of about 5,000 positions, each with two breakers of its own, as NetBox's power feeds give them."""
    site, spans = draft_site(name, rng, "plain", 1, 5040), []
    for span in site["positions"]:
        for number in numbers_of(span):
            kw = rng.choice((17.3, 21.8, 21.8, 32.7, 32.7))
            breakers = [{"name": f"{feed} {number}", "parent": feed, "capacity_kw": kw} for feed in span["feeds"]]
            site["power_nodes"] += breakers
            spans.append(span | {"first": number, "last": number, "feeds": [each["name"] for each in breakers]})
    return site | {"positions": spans}


def _small_halls(name: str, rng: random.Random) -> Document:
    """200 rooms of 24 positions, which cut across 70 shared limits: 40 UPS and 30 chillers."""
    sources = [{"name": f"UPS {number}", "capacity_kw": rng.randint(1500, 2300)} for number in range(1, 41)]
    chillers = [{"name": f"Chiller {number}", "capacity_kw": rng.randint(1700, 2600)} for number in range(1, 31)]
    parts: list[Tables] = [{"power_nodes": sources, "cooling_zones": chillers}]
    for hall in (f"H{number:03}" for number in range(1, 201)):
        hookup = {"feeds": [each["name"] for each in rng.sample(sources, 2)], "air_zone": rng.choice(chillers)["name"]}
        spans = [{"hall": hall, "row": row, "first": 1, "last": 12} | hookup for row in "AB"]
        parts.append({"halls": [{"name": hall, "power_kw": rng.randint(260, 460)}], "positions": spans})
        fill_partly(parts[-1], rng, 0.3)
    scenario = base_scenario(rng)
    scenario["support"][0]["scope"] = "hall"
    return assemble(name, parts, synthetic=True, scenario=scenario)


def _twelve_builds(name: str, rng: random.Random) -> Document:
    """A mixed building with eight more builds, of other servers or at lower caps, in limited supply."""
    site = draft_site(name, rng, "mixed", 6, 480)
    variants = [("grand-teton-h100", 600), ("grand-teton-h100", 500), ("dgx-h200", 700), ("dgx-h200", 500)]
    variants += [("dgx-a100", 400), ("dgx-b200", 1000), ("mi300x", 750), ("gb300-nvl72", 1400)]
    site["scenario"]["builds"] += [
        suggested_build(profile)
        | {"name": f"{profile} at {cap} W", "gpu_cap_watts": cap, "supply": 18 * rng.randint(8, 20)}
        for profile, cap in variants
    ]
    return site


def _huge(name: str, rng: random.Random) -> Document:
    """105 halls of 960 positions."""
    return draft_site(name, rng, "plain", 105, 960)


SHAPES: dict[str, Callable[[str, random.Random], Document]] = {
    "breakers": _breakers,
    "small-halls": _small_halls,
    "twelve-builds": _twelve_builds,
    "100k-positions": _huge,
}


def shaped_site(shape: str, seed: int = 0) -> Document:
    return validate(SHAPES[shape](f"{shape}-{seed}", random.Random(f"{shape} {seed}")))
