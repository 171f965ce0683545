"""Seeded sites of three sizes and several kinds, for tests and benchmarks. The seed varies their shape too."""

import random
from collections.abc import Callable
from typing import NamedTuple

from inventory.generator import kinds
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


class Kind(NamedTuple):
    """`finish` changes the halls and the scenario, and returns more tables. Its `int` is the site's size in halls."""

    finish: Callable[[random.Random, list[Tables], Record, int], Tables] | None = None
    # The range of the share of positions that hold a rack.
    filled: tuple[float, float] = (0.22, 0.38)
    # Pods with liquid cooling, for each 480 to 899 positions of a hall.
    liquid_pods: int = 0


KINDS = {
    "plain": Kind(),
    "mixed": Kind(kinds.mixed, liquid_pods=1),
    "moves": Kind(kinds.moves),
    "lineups": Kind(kinds.lineups, filled=(0.04, 0.09), liquid_pods=2),
    "stretch": Kind(kinds.stretch, liquid_pods=1),
    "roadmap": Kind(kinds.roadmap, filled=(0.15, 0.25), liquid_pods=2),
}
SUPPLY = "Utility"


def synthetic_site(size: str = "hall", kind: str = "plain", seed: int = 0) -> Document:
    """A validated site of partly filled 4-make-3 halls with uneven ratings.

    `kinds.py` describes each kind. In a larger `mixed` site every third hall has three feeds, and `moves` may move 8
    racks for each 480 positions.
    """
    if size not in SIZES or kind not in KINDS:
        raise ValueError(f"The sizes are {', '.join(SIZES)}, and the kinds are {', '.join(KINDS)}.")
    rng = random.Random(f"{size} {kind} {seed}")
    return validate(draft_site(f"{size}-{kind}-{seed}", rng, kind, *rng.choice(SIZES[size])))


def draft_site(name: str, rng: random.Random, kind: str, count: int, positions: int) -> Document:
    """`count` halls of so many positions each, not yet validated."""
    designs = [_design(rng, index, positions, kind, shared=count > 1) for index in range(count)]
    halls = [_lived_in(design, rng, kind) for design in designs]
    supply_kw = round(sum(design.power_kw for design in designs) * rng.uniform(0.94, 1.1))
    supply: list[Tables] = [{"power_nodes": [{"name": SUPPLY, "capacity_kw": supply_kw, "common": True}]}]
    scenario, finish = base_scenario(rng), KINDS[kind].finish
    hardware = finish(rng, halls, scenario, count * positions // 480) if finish else {}
    parts = supply + halls if count > 1 else halls
    return assemble(name, [*parts, hardware], synthetic=True, scenario=scenario)


def _design(rng: random.Random, index: int, positions: int, kind: str, *, shared: bool) -> HallDesign:
    per_row, rows_per_pod = rng.choice(((20, 6), (24, 5)))
    rows, power_kw = positions // per_row, round(positions * rng.uniform(13, 16), -1)
    liquid_rows = rows_per_pod * (1 + positions // 900) * KINDS[kind].liquid_pods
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
    fill_partly(hall, rng, rng.uniform(*KINDS[kind].filled))
    for rack in hall["racks"] if kind == "moves" else ():
        if rng.random() < 0.3:
            rack["movable"] = True
    return hall


def base_scenario(rng: random.Random) -> Record:
    support = [
        {"name": "network", "power_kw": rng.choice((13.5, 15, 17.2)), "per_gpus": 256, "scope": "pod"},
        {"name": "storage", "power_kw": rng.choice((9.6, 12)), "per_gpus": 1024, "scope": "site"},
    ]
    return {
        "builds": [suggested_build("grand-teton-h100")],
        "support": [rule | {"weight_kg": kg} for rule, kg in zip(support, (450, 660), strict=True)],
    }
