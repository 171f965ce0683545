"""The baselines of benchmarks.planning, one run in a process: first fit, and the textbook model on CBC or HiGHS.

    python -m benchmarks.textbook {first-fit,cbc,highs} SITE.json PLAN.json SECONDS

The textbook model has a binary for each position, build and server count, and is solved in one piece. It covers the
site file's basic rules and makes no moves.
"""

import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pulp

from inventory.intake import load_site
from inventory.sitefile.resolution import resolve
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.report.figures import rack_records
from optimizer.site.amounts import ONE
from optimizer.site.problem import NewRack, Plan
from optimizer.site.reading import read_problem

Sum = dict[pulp.LpVariable, float]


def items_that_fit(occupancy: Occupancy) -> list[Item]:
    items = []
    for group in occupancy.ledger.groups:
        items += [Item(group, fill, n) for fill, most in group.most.items() for n in range(fill.min_servers, most + 1)]
        items += [Item(group, support=rule) for rule in group.support]
    return [item for item in items if occupancy.has_room(item)]


def build(ledger: Ledger) -> tuple[pulp.LpProblem, dict[pulp.LpVariable, tuple[Item, NewRack]]]:
    lp, occupancy, racks = pulp.LpProblem("textbook", pulp.LpMaximize), Occupancy(ledger), {}
    sums: dict[tuple[object, ...], Sum] = defaultdict(dict)
    for item in items_that_fit(occupancy):
        needs = [(("limit", limit), need / ONE) for limit, need in occupancy.needs(item)]
        for place in item.group.empty:
            x = lp.add_variable(f"x{len(racks)}", 0, 1, pulp.LpInteger)
            fill, rule = item.fill, item.support
            racks[x] = item, NewRack(place, fill and fill.build, item.servers, rule and rule.name)
            for key, amount in [*needs, (("position", place), 1)]:
                sums[key][x] = amount
    for (kind, which), terms in sums.items():
        lp += pulp.LpAffineExpression(terms) <= (ledger.room[which] / ONE if kind == "limit" else 1)
    add_scenario_rules(lp, ledger, {x: item for x, (item, _) in racks.items()})
    lp += pulp.LpAffineExpression({x: item.gpus for x, (item, _) in racks.items()})
    return lp, racks


def add_scenario_rules(lp: pulp.LpProblem, ledger: Ledger, items: dict[pulp.LpVariable, Item]) -> None:
    scenario = ledger.problem.scenario
    sums: dict[tuple[object, ...], Sum] = defaultdict(dict)
    for x, item in items.items():
        hookup = item.group.hookup
        for rule in scenario.support.values():
            if item.fill or item.support is rule:
                sums["support", rule.name, hookup.within(rule.scope)][x] = item.gpus or -rule.per_gpus
        if item.fill:
            sums["build", item.fill.build][x] = item.servers
            sums["pod", hookup.pod][x] = item.gpus
            sums["profile", hookup.pod, item.fill.profile][x] = 1
    chosen = defaultdict(list)
    for index, (key, terms) in enumerate(sums.items()):
        total = pulp.LpAffineExpression(terms)
        if key[0] == "support":
            lp += total <= 0
        elif key[0] == "build":
            wanted = scenario.builds[key[1]]
            lp += total >= wanted.at_least
            if wanted.supply is not None:
                lp += total <= wanted.supply
        elif key[0] == "pod" and scenario.block_gpus > 1:
            lp += total == scenario.block_gpus * lp.add_variable(f"blocks{index}", 0, None, pulp.LpInteger)
        elif key[0] == "profile" and scenario.uniform_pods:
            chosen[key[1]].append(lp.add_variable(f"profile{index}", 0, 1, pulp.LpInteger))
            lp += total <= len(terms) * chosen[key[1]][-1]
    for switches in chosen.values():
        lp += pulp.lpSum(switches) <= 1


def solve(lp: pulp.LpProblem, solver: str, seconds: float) -> tuple[bool, float | None]:
    """Whether there is a solution, and the bound."""
    if solver == "highs":
        lp.solve(pulp.HiGHS(msg=False, timeLimit=seconds, threads=1))
        info = lp.solverModel.getInfo()
        return info.primal_solution_status == 2, -info.mip_dual_bound
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "cbc.log"
        lp.solve(pulp.PULP_CBC_CMD(msg=False, timeLimit=seconds, logPath=str(log)))
        bound = re.search(r"^Upper bound:\s+(\S+)", log.read_text(), re.MULTILINE)
    found = lp.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
    if lp.sol_status == pulp.LpSolutionOptimal and not bound:
        return found, lp.objective.value()
    return found, float(bound[1]) if bound else None


def main(method: str, site: str, out: str, seconds: str) -> None:
    end = time.monotonic() + float(seconds)
    problem = read_problem(resolve(load_site(Path(site))))
    ledger, bound = Ledger(replace(problem, scenario=replace(problem.scenario, max_moves=0))), None
    if method == "first-fit":
        plan = first_fit(ledger).plan()
    else:
        lp, racks = build(ledger)
        found, bound = solve(lp, method, max(1.0, end - time.monotonic()))
        if not found:
            return
        plan = Plan(tuple(rack for x, (_, rack) in racks.items() if (x.value() or 0) > 0.5))
    gpus = sum(map(problem.scenario.gpus_of, plan.racks))
    # Without moves, the textbook's bound says nothing of a scenario that allows them.
    bound = int(bound + 1e-6) if bound is not None and bound < 1e12 and not problem.scenario.max_moves else None
    racks_out = rack_records(problem, plan)
    Path(out).write_text(json.dumps({"status": "feasible", "gpus": gpus, "bound": bound, "racks": racks_out}))


if __name__ == "__main__":
    main(*sys.argv[1:])
