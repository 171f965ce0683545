"""When first fit finds no place for an order: what the solver finds, and what would make room."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from optimizer.checking.check import broken_limits, find_faults
from optimizer.report.verdict import unsettled_orders
from optimizer.search.clock import Clock
from optimizer.site import words
from optimizer.site.hardware import Record
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.solving.solve import Solver
from optimizer.studies.changes import NAMED_CHANGES, checked_upgrade, things_changed
from optimizer.studies.placing_spots import Spots
from optimizer.studies.raising import with_limits_raised

# So many moves are looked at, unless the scenario allows more.
MOVES_TRIED = 20
# Of so many areas, the few that are overloaded least get the full check.
AREAS_TRIED, UPGRADES_CHECKED = 60, 2
# The share by which a limit may grow while moves are sought too.
RAISED_BY = 2.0


class Search(NamedTuple):
    """`ending` is empty if a plan was found, or if it is proven that there is none."""

    plan: Plan | None
    ending: str = ""


def solved(problem: Problem, clock: Clock, *, moves: int = 0) -> Search:
    problem = with_moves(problem, moves)
    outcome = Solver(problem, clock).run(tidy=False)
    if any(rack.order for rack in outcome.plan.racks):
        return Search(outcome.plan)
    if not unsettled_orders(problem, outcome):
        return Search(None)
    if clock.stop.is_set():
        return Search(None, "The search was stopped")
    return Search(None, "Time ran out" if outcome.out_of_time else "The search stopped making progress")


def with_moves(problem: Problem, moves: int) -> Problem:
    return replace(problem, scenario=replace(problem.scenario, max_moves=moves))


def for_filling(problem: Problem, moves: int) -> Problem:
    return replace(problem, scenario=replace(problem.scenario, objective="gpus", max_moves=moves))


def with_copies(problem: Problem, copies: int) -> Problem:
    [order] = problem.scenario.orders
    return replace(problem, scenario=replace(problem.scenario, orders=(replace(order, copies=copies),)))


def copies_in_a_block(problem: Problem) -> int:
    [order], block = problem.scenario.orders, problem.scenario.block_gpus
    return block // math.gcd(block, sum(slot.gpus for slot in order.slots))


def most_that_fit(problem: Problem, spots: Spots, clock: Clock) -> dict[str, Any]:
    """With no move. First fit halves its way to a count, and the solver is then asked for more until it fails."""
    step, wanted = copies_in_a_block(problem), spots.order.copies
    low, high = 0, (wanted - 1) // step
    while low < high:
        middle = (low + high + 1) // 2
        spot = next(spots.found(middle * step), None)
        if spot and not find_faults(with_copies(problem, middle * step), spots.plan(spot)):
            low = middle
        else:
            high = middle - 1
    most = low * step
    while most + step < wanted:
        if not (search := solved(with_copies(problem, most + step), clock)).plan:
            return {"count": most, "proven": not search.ending}
        most += step
    return {"count": most, "proven": True}


def fewest_moves(problem: Problem, clock: Clock) -> tuple[Search, int]:
    """Also how many moves were allowed."""
    allowed = min(max(MOVES_TRIED, problem.scenario.max_moves), sum(rack.movable for rack in problem.racks.values()))
    if not allowed:
        return Search(None), 0
    best = solved(problem, clock, moves=allowed)
    while best.plan and len(best.plan.moves) > 1:
        fewer = solved(problem, clock, moves=len(best.plan.moves) - 1)
        if not fewer.plan:
            return Search(best.plan, fewer.ending), allowed
        best = fewer
    return best, allowed


def upgrade_for(document: Record, problem: Problem, spots: Spots) -> dict[str, Any] | None:
    """The order is placed regardless of the limits. They are raised to what it needs, and the plan is checked there."""
    best = _least_upgrade(document, problem, spots)
    if best is None and any(position.limits for position in problem.positions.values()):
        unlimited = {place: position._replace(limits=()) for place, position in problem.positions.items()}
        best = _least_upgrade(document, problem, Spots(replace(problem, positions=unlimited)))
    return best and _described(best)


def upgrade_with_moves(document: Record, problem: Problem, moves: int, clock: Clock) -> dict[str, Any] | None:
    """For an order that also lacks positions. All limits are raised, and then each that it needs is tried without."""
    problem = with_moves(problem, moves)
    document = {**document, "scenario": document["scenario"] | {"max_moves": moves}}

    def with_raised(keys: Iterable[LimitKey]) -> Plan | None:
        return solved(with_limits_raised(problem, dict.fromkeys(keys, RAISED_BY)), clock, moves=moves).plan

    def broken_by(plan: Plan) -> set[LimitKey]:
        return {case.key.owner for case in broken_limits(problem, plan)}

    if not (plan := with_raised(problem.ratings)):
        return None
    for key in sorted(broken_by(plan), key=str):
        if key in (needed := broken_by(plan)) and not clock.over:
            plan = with_raised(needed - {key}) or plan
    found = checked_upgrade(document, problem, plan, 0)
    return _described(found) if found and found["changes"] else None


def _described(upgrade: Record) -> dict[str, Any]:
    changes, plan = upgrade["changes"], upgrade["plan"]
    parts = [f"{c['label']} from {c['before']:,.10g} to {c['after']:,.10g} {c['unit']}" for c in changes]
    if len(parts) > NAMED_CHANGES:
        parts[NAMED_CHANGES:] = [words.counted(len(parts) - NAMED_CHANGES, "more rating")]
    lead = f"Move {words.counted(len(plan['moves']), 'rack')}, and raise" if plan["moves"] else "Raise"
    sentence = f"{lead} {words.listed(parts)}."
    return {"sentence": sentence, "changes": changes, "racks": plan["racks"], "moves": plan["moves"]}


def _least_upgrade(document: Record, problem: Problem, spots: Spots) -> dict[str, Any] | None:
    least = heapq.nsmallest(UPGRADES_CHECKED, islice(spots.overloading(), AREAS_TRIED), key=spots.overload)
    checked = (checked_upgrade(document, problem, spots.plan(spot), 0) for spot in least)
    return min((each for each in checked if each and each["changes"]), key=things_changed, default=None)
