"""The synthetic sites that are one click from an empty install."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from inventory.generator.ageing import fill_partly, vary_ratings
from inventory.generator.halls import HallDesign, assemble, wire_hall
from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.fields import Document
from inventory.sitefile.validation import validate

JOB_FIELDS = ("name", "parameters_billions", "tokens_billions", "pipeline", "data", "mfu", "priority", "arrival_day")
# The first has the size, parallelism and MFU of Llama 3 405B. The others are invented.
JOBS = (
    ("405B pre-training", 405, 15_600, 16, 128, 0.41, 1, 0),
    ("70B pre-training", 70, 15_000, 4, 192, 0.42, 2, 0),
    ("8B ablation", 8, 15_000, 1, 128, 0.45, 3, 5),
    ("70B long run", 70, 12_000, 4, 192, 0.42, 4, 20),
    ("30B distillation", 30, 8000, 2, 192, 0.44, 5, 40),
)
# Chosen from a few to show the gain over first fit plainly: it is a demonstration, not a benchmark.
PARTLY_FILLED_SEED = 2


@dataclass(frozen=True)
class Demo:
    slug: str
    title: str
    summary: str
    _build: Callable[[str], Document]

    def make(self) -> Document:
        return validate(self._build(f"{self.title} (demo)") | {"description": self.summary, "synthetic": True})


def _cluster(name: str) -> Document:
    """Only the counts of pods, racks and GPUs are Meta's (arXiv 2407.21783). The building around them is invented."""
    designs = [
        HallDesign(
            name=f"Hall {number}",
            rows=18,
            positions_per_row=26,
            power_kw=10_500,
            topology="4-make-3",
            stretches_per_row=2,
            diversity=1.25,
            air_kw=10_500,
            rows_per_air_zone=3,
            rows_per_pod=9,
            gpus_per_pod=3072,
            position_kw=30,
            position_kg=1200,
            supply="Substation",
        )
        for number in range(1, 5)
    ]
    substation = {"power_nodes": [{"name": "Substation", "capacity_kw": 45_000, "common": True}]}
    scenario = {
        "name": "Grand Teton, two to a rack",
        "builds": [DEFAULT_BUILD | {"min_servers": 2}],
        "fabric": {"kind": "roce"},
        "storage": {"capacity_tb": 20_000},
        "jobs": [dict(zip(JOB_FIELDS, job, strict=True)) for job in JOBS],
    }
    return assemble(name, [substation, *map(wire_hall, designs)], scenario=scenario)


def _partly_filled_hall(name: str) -> Document:
    design = HallDesign(
        name="Hall 1",
        rows=12,
        positions_per_row=20,
        power_kw=3300,
        topology="4-make-3",
        stretches_per_row=2,
        diversity=1.8,
        air_kw=3600,
        rows_per_pod=6,
        gpus_per_pod=3072,
        row_kg=17_000,
    )
    hall, rng = wire_hall(design), random.Random(PARTLY_FILLED_SEED)
    vary_ratings(hall, rng)
    fill_partly(hall, rng, 0.3)
    scenario = {
        "name": "Fill with Grand Teton",
        "builds": [DEFAULT_BUILD],
        "support": [{"name": "network", "power_kw": 15, "per_gpus": 256, "scope": "pod", "weight_kg": 450}],
    }
    return assemble(name, [hall], scenario=scenario)


DEMOS = {
    demo.slug: demo
    for demo in (
        Demo(
            "partly-filled-hall",
            "Partly filled hall",
            "A synthetic 4-make-3 hall of 240 positions with uneven ratings and racks already on the floor. "
            "Filling it row by row strands power that the optimizer uses.",
            _partly_filled_hall,
        ),
        Demo(
            "grand-teton-24k",
            "24,576-GPU cluster",
            "A synthetic Grand Teton cluster in Meta's published shape: 8 pods of 192 racks with 16 GPUs each. "
            "Its halls, power and cooling are invented.",
            _cluster,
        ),
    )
}
