"""Random tiny sites and roadmaps of format 2, against brute force. HALLPLAN_SEEDS=300 hunts further."""

import os
import random
from functools import cache

import pulp
import pytest

from inventory.sitefile.validation import validate
from optimizer.checking.check import find_faults
from optimizer.jobs import advise, plan_site, reach_target, review_plan, sweep_caps
from optimizer.model.assembly import Model
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.site.reading import read_plan, read_problem
from optimizer.studies.changes import with_changes
from optimizer.studies.study import for_most_gpus
from planner.planning.questions import planning_document
from tests.optimizer.daily_oracle import DailyOracle, at
from tests.optimizer.sites_of_format_2 import NEW_RULES, site_with
from tests.optimizer.test_against_brute_force import FORCED

SEEDS = int(os.environ.get("HALLPLAN_SEEDS", "20"))
ALONE = [(seed, (rule,), False) for rule in NEW_RULES for seed in range(SEEDS // 20)]
MIXED = [(seed, None, roadmap) for seed in range(SEEDS) for roadmap in (False, True)]
# Rules that bear on each other, and that a random mix seldom brings together.
TANGLES = (
    ("moves", "widths", "stretches"),
    ("moves", "support", "widths", "lineups"),
    ("budgets", "moves", "upgrades", "changes", "dated_racks"),
    ("moves", "transfer", "upgrades", "changes", "decimals"),
    ("pods", "blocks", "lineups", "orders", "pins"),
    ("pods", "support", "two_builds", "lineups", "budget", "deliveries", "ready_on"),
    ("moves", "widths", "orders", "dated_racks", "pins"),
)
MIXED += [(seed, rules, seed % 2 == 1) for seed in range(SEEDS // 10) for rules in TANGLES]
CASES = [*ALONE, *MIXED]


def name_of(case):
    seed, rules, roadmap = case
    return f"{'+'.join(rules or ['mixed'])}{'-roadmap' * roadmap}-{seed}"


@cache
def solved(case):
    site = site_with(case[0], case[1], roadmap=case[2])
    oracle = DailyOracle(site)
    return planning_document(validate(site)), oracle, oracle.best()


@cache
def planned(case):
    return plan_site(solved(case)[0], time_limit=30)


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_the_plan_is_the_best_down_to_its_tie_breaks(case):
    (document, oracle, best), plan = solved(case), planned(case)
    assert plan["status"] == ("optimal" if best else "infeasible")
    if best:
        assert oracle.allows(plan)
        assert oracle.score(plan) == oracle.score(best)
        assert review_plan(document, plan)["faults"] == []


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_a_proven_plan_is_never_said_to_leave_room_unused(case):
    plan = planned(case)
    if plan["status"] == "optimal" and plan["objective"]["name"] != "cost":
        assert [stop for stop in plan["next_server"] if stop["kind"] == "fits"] == []


@pytest.mark.parametrize("case", MIXED, ids=name_of)
def test_the_model_for_other_solvers_has_the_same_optimum(case):
    document, oracle, best = solved(case)
    ledger = Ledger(read_problem(document))
    model = Model(ledger, Occupancy(ledger), 10**9)
    status = model.standalone().solve(pulp.HiGHS(msg=False, threads=1, gapRel=0))
    assert (status == pulp.LpStatusOptimal) == bool(best)
    if best and oracle.objective == "gpus":
        goal = next(goal for goal in model.goals if goal.name in ("gpus", "gpu_days"))
        assert pulp.LpAffineExpression(goal.terms).value() == pytest.approx(oracle.score(best)[1])


@pytest.mark.parametrize("case", MIXED[::5], ids=name_of)
def test_what_the_studies_claim_is_real(case):
    document, plan = solved(case)[0], planned(case)
    site, wanted = for_most_gpus(document, plan)[0], plan["gpus"] + 8
    target = reach_target(document, plan, wanted, time_limit=30)
    upgrades = target["upgrades"] + (advise(document, plan, time_limit=30)["upgrades"] if plan["objective"] else [])
    for upgrade in upgrades:
        review = review_plan(with_changes(site, upgrade["changes"]), upgrade["plan"])
        assert (review["faults"], review["gpus"]) == ([], upgrade["gpus"])
    curved = [profile | {"cap_curve": [[500, 0.9], [700, 1]]} for profile in document["server_profiles"]]
    points = sweep_caps(document | {"server_profiles": curved}, time_limit=30)["points"]
    assert points or plan["status"] == "infeasible" or "upgrades" in plan


@pytest.mark.parametrize("case", MIXED, ids=name_of)
def test_the_decomposition_never_claims_too_much_from_the_plan_of_another_site(case):
    document, oracle, best = solved(case)
    previous = solved((case[0] // 2, *case[1:]))[2]
    plan = plan_site(document, time_limit=30, settings=FORCED, previous=previous)
    if plan["status"] in ("infeasible", "unknown"):
        assert best is None or plan["status"] == "unknown"
        return
    assert oracle.allows(plan)
    found, most, bound = oracle.score(plan), oracle.score(best), plan["objective"]["bound"]
    main = 3 if oracle.objective == "cost" else 2
    if plan["status"] == "optimal":
        assert found[:main] == most[:main]
    if bound is not None and found[: main - 1] == most[: main - 1]:
        assert bound <= -most[2] if oracle.objective == "cost" else bound >= most[1]


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_the_check_passes_just_the_plans_that_brute_force_allows(case):
    (document, oracle, best), dice = solved(case), random.Random(0)
    problem, movings, purchases = read_problem(document), list(oracle.movings()), oracle.purchases()
    ways = [way for place in oracle.runs for way in oracle.ways(place)]
    for _ in range(30):
        plan = dict(best if best and dice.random() < 0.6 else {"racks": [], "moves": []})
        racks = [rack for rack in plan["racks"] if dice.random() < 0.85]
        racks += [rack for way in dice.sample(ways, dice.choice([0, 1, 1, 2])) for rack in way]
        plan["racks"] = [
            rack | {"period": dice.choice(list(oracle.starts))} if dice.random() < 0.1 else rack for rack in racks
        ]
        if dice.random() < 0.3:
            plan["moves"] = [at(place) | {"rack": name} for name, place in dice.choice(movings).items()]
        if dice.random() < 0.4:
            plan["upgrades"] = dice.choice(purchases)
        faults = find_faults(problem, read_plan(plan))
        assert (not faults) == bool(oracle.allows(plan)), (plan, faults)
