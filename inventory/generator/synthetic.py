"""Seeded sites of three sizes and three kinds, for tests and benchmarks. The seed varies their shape too."""

import random

from inventory.generator.ageing import fill_partly, vary_ratings
from inventory.generator.halls import HallDesign, Tables, assemble, wire_hall
from inventory.sitefile.catalogue import suggested_build
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.validation import validate

# The ways in which each size divides into halls of so many positions.
SIZES = {
    "hall": ((1, 480),),
    "building": ((3, 960), (4, 720), (6, 480)),
    "campus": ((30, 960), (40, 720)),
}
KINDS = ("plain", "mixed", "moves")
SUPPLY = "Utility"


def synthetic_site(size: str = "hall", kind: str = "plain", seed: int = 0) -> Document:
    """A validated site of partly filled 4-make-3 halls with uneven ratings.

    `mixed` has four server profiles, limited supply, liquid loops and uniform pods, and every third hall of a larger
    site has three feeds. `moves` may move 8 racks for each 480 positions.
    """
    if size not in SIZES or kind not in KINDS:
        raise ValueError(f"The sizes are {', '.join(SIZES)}, and the kinds are {', '.join(KINDS)}.")
    rng = random.Random(f"{size} {kind} {seed}")
    count, positions = rng.choice(SIZES[size])
    designs = [_design(rng, index, positions, kind, shared=count > 1) for index in range(count)]
    halls = [_lived_in(design, rng, kind) for design in designs]
    supply_kw = round(sum(design.power_kw for design in designs) * rng.uniform(0.94, 1.1))
    supply: list[Tables] = [{"power_nodes": [{"name": SUPPLY, "capacity_kw": supply_kw, "common": True}]}]
    scenario = _scenario(rng, kind, count * positions // 480)
    parts = supply + halls if count > 1 else halls
    return validate(assemble(f"{size}-{kind}-{seed}", parts, synthetic=True, scenario=scenario))


def _design(rng: random.Random, index: int, positions: int, kind: str, *, shared: bool) -> HallDesign:
    per_row, rows_per_pod = rng.choice(((20, 6), (24, 5)))
    rows, power_kw = positions // per_row, round(positions * rng.uniform(13, 16), -1)
    liquid_rows = rows_per_pod * (1 + positions // 900) if kind == "mixed" else 0
    return HallDesign(
        name=f"H{index + 1:02}",
        rows=rows,
        positions_per_row=per_row,
        power_kw=power_kw,
        topology="n+1" if kind == "mixed" and index % 3 == 2 else "4-make-3",
        stretches_per_row=2,
        rows_per_pdu=rows // rng.choice((2, 3, 4)) + 1,
        diversity=1.8,
        air_kw=round(power_kw * rng.uniform(0.95, 1.1)),
        liquid_kw=round(liquid_rows * rng.uniform(220, 320)) if liquid_rows else None,
        liquid_rows=liquid_rows,
        rows_per_pod=rows_per_pod,
        gpus_per_pod=rng.choice((2048, 3072)),
        row_kg=per_row * 860,
        supply=SUPPLY if shared else None,
    )


def _lived_in(design: HallDesign, rng: random.Random, kind: str) -> Tables:
    hall = wire_hall(design)
    vary_ratings(hall, rng)
    fill_partly(hall, rng, rng.uniform(0.22, 0.38))
    for rack in hall["racks"] if kind == "moves" else ():
        if rng.random() < 0.3:
            rack["movable"] = True
    return hall


def _scenario(rng: random.Random, kind: str, scale: int) -> Record:
    """`scale` is the site's size in halls of 480 positions."""
    support = [
        {"name": "network", "power_kw": rng.choice((13.5, 15, 17.2)), "per_gpus": 256, "scope": "pod"},
        {"name": "storage", "power_kw": rng.choice((9.6, 12)), "per_gpus": 1024, "scope": "site"},
    ]
    scenario: Record = {
        "builds": [suggested_build("grand-teton-h100")],
        "support": [rule | {"weight_kg": kg} for rule, kg in zip(support, (450, 660), strict=True)],
    }
    if kind == "mixed":
        supplies = {
            "grand-teton-h100": rng.randint(130, 200) * scale,
            "dgx-h100": rng.randint(90, 160) * scale,
            "gb200-nvl72": 18 * rng.randint(4, 7) * scale,
        }
        builds = [suggested_build(profile) | {"supply": supply} for profile, supply in supplies.items()]
        scenario |= {"builds": [*builds, suggested_build("dgx-b300")], "uniform_pods": True}
    if kind == "moves":
        scenario["max_moves"] = 8 * scale
    return scenario
