"""The synthetic sites that are one click from an empty install."""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass

from inventory.generator.ageing import fill_partly, vary_ratings
from inventory.generator.halls import CATCHER, HallDesign, Tables, assemble, wire_hall
from inventory.sitefile.catalogue import CATALOGUE, DEFAULT_BUILD, display_name, suggested_build
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.lineups import add_lineup
from inventory.sitefile.prices import PRICES
from inventory.sitefile.provenance import source_note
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
# Each half-year's name, start, demand in GPUs and budget in millions.
HALF_YEARS = (
    ("2027 H1", "2027-01-01", 512, 18),
    ("2027 H2", "2027-07-01", 896, 12),
    ("2028 H1", "2028-01-01", 1280, 18),
    ("2028 H2", "2028-07-01", 1664, 18),
    ("2029 H1", "2029-01-01", 2240, 26),
    ("2029 H2", "2029-07-01", 3072, 34),
)
# For each server, how many arrive by the start of each half-year.
DELIVERIES = {
    "grand-teton-h100": (64, 48, 0, 0, 0, 0),
    "dgx-b200": (0, 0, 48, 48, 0, 0),
    "gb300-nvl72": (0, 0, 0, 0, 144, 216),
}
# Chosen from a few to show the gain over first fit plainly: it is a demonstration, not a benchmark.
PARTLY_FILLED_SEED = 2


@dataclass(frozen=True)
class Demo:
    slug: str
    title: str
    summary: str
    _build: Callable[[str], Document]

    def make(self) -> Document:
        about = {"description": self.summary, "synthetic": True, "rack_volts": 415}
        return validate(self._build(f"{self.title} (demo)") | about)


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


def _liquid_hall(name: str) -> Document:
    design = HallDesign(
        name="Hall 1",
        rows=6,
        positions_per_row=14,
        power_kw=7200,
        topology=CATCHER,
        blocks=3,
        rows_per_pdu=1,
        diversity=1.1,
        air_kw=1800,
        liquid_kw=6600,
        supply_c=35,
        liquid_rows=6,
        rows_per_cdu=1,
        rows_per_pod=1,
        position_kw=160,
        position_kg=1800,
    )
    hall = wire_hall(design)
    for loop in (zone for zone in hall["cooling_zones"] if " liquid zone " in zone["name"]):
        del loop["capacity_kw"]
        loop |= {"units": 2, "spare_units": 1, "unit_kw": 1368, "capacity_lpm": 1200}
        loop["description"] = "Two CDUs, one of them spare, rated like a Vertiv XDU1350."
    storage = {"name": "storage", "power_kw": 18, "weight_kg": 620, "per_gpus": 576, "scope": "pod"}
    scenario = add_lineup({"name": "A GB300 unit in each row", "support": [storage]}, "gb300-unit")
    return assemble(name, [hall], scenario=scenario)


def _roadmap(name: str) -> Document:
    design = HallDesign(
        name="Hall 1",
        rows=9,
        positions_per_row=16,
        power_kw=6000,
        topology="n+1",
        rows_per_pdu=3,
        diversity=1.8,
        air_kw=3800,
        rows_per_air_zone=3,
        liquid_kw=3000,
        supply_c=32,
        liquid_rows=3,
        rows_per_cdu=1,
        rows_per_pod=3,
    )
    hall = wire_hall(design)
    hall["halls"][0]["power_kw"] = 1700
    hall["capacity_changes"] = [
        {"name": f"Tranche {number}", "date": day, "limit": "hall_power_kw", "hall": design.name, "value": kw}
        for number, day, kw in ((2, "2028-01-01", 3200), (3, "2029-01-01", 4700))
    ]
    for span in hall["positions"]:
        span |= {"max_kw": 150, "ready_on": "2029-01-01"} if "liquid_zone" in span else {"max_kw": 45}
        span["max_air_kw"] = 45
    hall["racks"] = [
        {"name": f"Old {row}-{number:02}", "hall": design.name, "row": row, "number": number, "retire_on": day}
        | {"power_kw": 9, "weight_kg": 520, "role": "compute"}
        for row, day in (("R05", "2028-01-01"), ("R06", "2028-07-01"))
        for number in range(1, 17)
    ]
    upgrades = [{"name": "500 kW more from the utility", "limit": "hall_power_kw", "hall": design.name, "adds": 500}]
    upgrades[0] |= {"price": 3_500_000, "ready_on": "2029-07-01"}
    for loop in (zone for zone in hall["cooling_zones"] if " liquid zone " in zone["name"]):
        loop["capacity_kw"] = 500
        cdu = {"limit": "zone_capacity_kw", "cooling_zone": loop["name"], "adds": 500, "price": 1_250_000}
        upgrades.append({"name": f"Second CDU for {loop['name']}"} | cdu)
    scenario = _three_generations() | {"upgrades": upgrades}
    return assemble(name, [hall, _priced_hardware(scenario["builds"])], scenario=scenario)


def _three_generations() -> Record:
    whole = {"grand-teton-h100": 2, "dgx-b200": 3, "gb300-nvl72": 18}
    network = {"name": "network", "power_kw": 15, "weight_kg": 450, "per_gpus": 512, "scope": "pod", "price": 600_000}
    return {
        "name": "Three generations",
        "builds": [
            suggested_build(server) | {"name": display_name(server), "min_servers": count, "max_servers": count}
            for server, count in whole.items()
        ],
        "support": [network],
        "periods": [
            {"name": name, "start": start, "demand_gpus": gpus, "budget": millions * 1_000_000}
            for name, start, gpus, millions in HALF_YEARS
        ],
        "end": "2030-01-01",
        "deliveries": [
            {"build": display_name(server), "date": start, "servers": count}
            for server, counts in DELIVERIES.items()
            for (_, start, *_), count in zip(HALF_YEARS, counts, strict=True)
            if count
        ],
    }


def _priced_hardware(builds: list[Record]) -> Tables:
    tables: Tables = {"server_profiles": [], "rack_types": []}
    for build in builds:
        for table, name in zip(tables, (build["server_profile"], build["rack_type"]), strict=True):
            record, price = copy.deepcopy(CATALOGUE[table][name]), PRICES[table][name]
            record["sources"].append(source_note("price", *price))
            tables[table].append(record | {"price": price.amount})
    return tables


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
        Demo(
            "liquid-hall",
            "Liquid-cooled GB300 hall",
            "A synthetic 7.2 MW hall on three UPS blocks and a catcher. Each row has its own CDUs at 35 °C, "
            "and takes a lineup of eight GB300 NVL72 around their network racks.",
            _liquid_hall,
        ),
        Demo(
            "roadmap",
            "Three-year roadmap",
            "A synthetic hall that goes from Grand Teton through B200 to GB300, as power arrives in tranches and old "
            "racks retire. Its demand, budgets and deliveries are invented, and its prices are estimates.",
            _roadmap,
        ),
    )
}
