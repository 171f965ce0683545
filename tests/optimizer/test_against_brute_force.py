"""Random tiny sites, against brute force."""

import copy
import random
from functools import cache

import pytest

from optimizer.checking.check import DEMANDS, find_faults
from optimizer.jobs import plan_site
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.search.settings import Settings
from optimizer.site.reading import read_plan, read_problem
from tests.optimizer.oracle import Oracle
from tests.optimizer.sites import awkward_site, random_site

SEEDS = range(60)
# A tiny site takes the paths of a campus: blocks and prices, dives, sweeps, neighbourhoods, shortlists and ghosts.
FORCED = Settings(
    tiny_columns=0, whole_groups=0, block_groups=1, district_groups=1, sweep_groups=1, most_arrivals=1, patience=4
)


@cache
def solved(seed, options):
    site = awkward_site(seed) if options == "awkward" else random_site(seed, options)
    return site, Oracle(site).best()


@cache
def decomposed(seed, options):
    return plan_site(solved(seed, options)[0], time_limit=30, settings=FORCED)


def score(site, plan):
    objective = (plan["objective"]["value"],)
    if site["scenario"].get("objective") == "target":
        objective = (-objective[0], -sum(hall["gpus"] > 0 for hall in plan["halls"]))
    ordered = any(order["placed"] for order in plan["orders"])
    return ordered, objective, plan["gpus"], -len(plan["moves"]), -len(plan["racks"])


@pytest.mark.parametrize("options", [False, True, "awkward"])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_plan_is_the_best_down_to_its_tie_breaks(seed, options):
    site, best = solved(seed, options)
    plan = plan_site(site, time_limit=30)
    if best is None:
        assert (plan["status"], plan["racks"]) == ("infeasible", [])
        assert plan["shortfalls"]
    else:
        assert plan["status"] == "optimal"
        assert score(site, plan) == best


@pytest.mark.parametrize("options", [False, True, "awkward"])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_decomposition_never_claims_too_much(seed, options):
    site, best = solved(seed, options)
    plan = decomposed(seed, options)
    if plan["status"] in ("infeasible", "unknown"):
        assert best is None or plan["status"] == "unknown"
        assert plan["ended"] != "time"
        return
    found = score(site, plan)
    assert found <= best
    if plan["status"] == "optimal":
        assert found[:3] == best[:3]
    if found[:2] == best[:2] or (found[0] == best[0] and plan["objective"]["name"] == "gpus"):
        assert plan["bound"] >= best[2]


def test_the_decomposition_finds_nearly_every_optimum():
    found = [decomposed(seed, False)["gpus"] == best[2] for seed in SEEDS[:30] if (best := solved(seed, False)[1])]
    assert sum(found) >= 0.9 * len(found)


@pytest.mark.parametrize("seed", range(200))
def test_first_fit_is_valid_from_scratch_and_from_a_plan_of_another_site(seed):
    ledger = Ledger(problem := read_problem(random_site(seed, options=seed % 2)))
    foreign = first_fit(Ledger(read_problem(random_site(seed + 1)))).plan()
    for previous in (None, foreign):
        assert {fault.rule for fault in find_faults(problem, first_fit(ledger, previous).plan())} <= DEMANDS


@pytest.mark.parametrize("seed", SEEDS)
def test_raising_a_limit_never_lowers_the_optimum(seed):
    site, best = solved(seed, False)
    raised = copy.deepcopy(site)
    fields = "power_kw", "cooling_kw", "capacity_kw", "max_kw", "max_kg", "max_gpus"
    tables = (records for table, records in raised.items() if isinstance(records, list) and table != "racks")
    limits = [(record, field) for records in tables for record in records for field in fields if field in record]
    for record, field in random.Random(seed).sample(limits, len(limits) // 2):
        record |= {name: record[name] + 9 for name in (field, "failover_kw") if name in record}
    assert plan_site(raised, time_limit=30)["gpus"] >= (best[2] if best else 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_check_passes_just_the_layouts_that_brute_force_allows(seed):
    site, dice = random_site(seed), random.Random(seed)
    oracle, problem = Oracle(site), read_problem(site)
    kinds = [None, None, *oracle.new_racks()]
    allowed = [(moves, layout) for moves, layout in oracle.layouts() if oracle.keeps_rules(layout)]
    guesses = [
        ({}, {place: rack for place in oracle.runs if (rack := dice.choice(kinds)) and dice.random() < 0.6})
        for _ in range(30)
    ]
    for moves, layout in [*guesses, *dice.sample(allowed, min(30, len(allowed)))]:
        racks = [dict(zip(("hall", "row", "number"), place, strict=True)) | rack for place, rack in layout.items()]
        moved = [
            dict(zip(("hall", "row", "number"), to, strict=True), rack=oracle.existing[at]["name"])
            for at, to in moves.items()
        ]
        faults = find_faults(problem, read_plan({"racks": racks, "moves": moved}))
        assert (not faults) == ((moves, layout) in allowed), faults
