"""What the rest of Hallplan asks of the optimizer. Resolved site documents go in, and plan documents come out."""

import math
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from optimizer.checking.check import DEMANDS, find_faults, unknown_names
from optimizer.model.assembly import Model
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.report.document import describe, explanations
from optimizer.report.orders import order_records
from optimizer.report.periods import against_periods_in_turn
from optimizer.report.room import room_left
from optimizer.report.verdict import ENDINGS, unsettled_orders, verdict
from optimizer.search.clock import Clock
from optimizer.search.highs import SOLVER
from optimizer.search.settings import Settings
from optimizer.site import dates
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.site.reading import read_plan, read_problem, read_racks
from optimizer.site.scenario_reading import place_of
from optimizer.site.slipping import DRAWS, slips_of
from optimizer.site.timeline import worth_of_plan
from optimizer.solving.crew import ALONE, Crew
from optimizer.solving.running import OnProgress, Progress, ShouldStop, supervise
from optimizer.solving.solve import Solver
from optimizer.studies import advice, caps, placing, priced_advice, retiring, target
from optimizer.studies import slips as slipping
from optimizer.studies.study import Study, at_last_start, for_most_gpus, with_caveat

__all__ = [
    "Progress",
    "Unplannable",
    "advise",
    "advise_retirements",
    "do_step",
    "in_period",
    "model_file",
    "place_request",
    "plan_site",
    "reach_target",
    "review_plan",
    "room_on_site",
    "study_slips",
    "survey_site",
    "sweep_caps",
]

Document = dict[str, Any]
UNPROVEN: Document = {"bound": None, "gap": None, "objective": None, "shortfalls": []}


class Unplannable(ValueError):
    """The site or scenario cannot be planned as it stands. The message says what to change."""


def plan_site(
    document: Record,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    previous: Record | None = None,
    settings: Settings | None = None,
) -> Document:
    """The best checked plan that the time allows. `previous` is an earlier plan to start from."""
    began, clock = time.monotonic(), Clock.running_for(time_limit)
    start = read_plan(previous) if previous else None
    _, plan = plan_problem(document, plannable(document), start, clock, on_progress, should_stop, settings)
    return plan | {"seconds": round(time.monotonic() - began, 2)}


def plan_problem(
    document: Record,
    problem: Problem,
    start: Plan | None,
    clock: Clock,
    on_progress: OnProgress,
    should_stop: ShouldStop,
    settings: Settings | None = None,
) -> tuple[Plan, Document]:
    """The plan and its document. The site's `document` only supplies notes and assumptions."""
    solver = Solver(problem, clock, settings)
    outcome = supervise(partial(solver.run, start), clock, solver.look, on_progress, should_stop)
    found = verdict(problem, outcome, stopped=clock.stop.is_set())
    found |= {"first_fit_gpus": outcome.first_fit_gpus, "solver": SOLVER, "shortfalls": outcome.shortfalls}
    if outcome.shortfalls:
        plan = describe(document, problem, Plan(), found, None)
        plan["next_server"] = explanations(outcome.occupancy, outcome.plan)["next_server"]
    else:
        plan = describe(document, problem, outcome.plan, found, outcome.occupancy)
        if unsettled := unsettled_orders(problem, outcome):
            ending = ENDINGS[found["ended"]]
            plan["orders"] = order_records(problem, outcome.plan, outcome.occupancy.ledger, unsettled, ending)
        if outcome.in_turn and not find_faults(problem, outcome.in_turn.plan):
            in_turn, settled = outcome.in_turn
            plan["in_turn"] = against_periods_in_turn(problem, outcome.plan, in_turn, settled=settled)
        if found["status"] == "optimal" and not outcome.repeatable:
            plan["notes"].append(
                "Another run may give another layout that is as good: this one ended before it settled."
            )
        if not plan["gpus"] and plan["next_server"] and problem.scenario.objective != "orders":
            plan["headline"] += " " + plan["next_server"][0]["sentence"]
    return Plan() if outcome.shortfalls else outcome.plan, plan


def model_file(document: Record, ending: str) -> bytes:
    """The scenario as one integer program, with every destination of every move. `ending` is .mps or .lp."""
    ledger = Ledger(plannable(document))
    model = Model(ledger, Occupancy(ledger), sys.maxsize).standalone()
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        write = partial(model.writeMPS, with_objsense=True) if ending == ".mps" else model.writeLP
        write(str(path))
        return path.read_bytes()


def survey_site(document: Record) -> Document:
    """Today's loads and headroom, in the shape of a plan with no new racks."""
    margins = {
        key: value for key, value in (document.get("scenario") or {}).items() if key.endswith("_margin") or key == "on"
    }
    problem = problem_of({**document, "scenario": margins})
    found = {"status": "feasible", "gpus": 0, "headline": "The site as it stands today.", **UNPROVEN}
    return describe(document, problem, Plan(), found, None)


def room_on_site(document: Record) -> Document:
    """Usable, taken and free kW on the scenario's day, after the worst failure."""
    problem, day, uses = problem_of(document), dates.last_start(document), {}
    for rack in document.get("racks", ()):
        if rack.get("retire_on", "never") > day:
            is_planned = rack.get("status") == "planned" or rack.get("start_on", "") > day
            uses[rack["name"]] = ("held" if "held_for" in rack else "planned") if is_planned else "in_use"
    racks = read_racks(document, problem.positions, problem.climate)
    return room_left(problem, {name: racks[name] for name in uses}, uses)


def review_plan(document: Record, plan: Record) -> Document:
    """Any plan with its figures worked out again, and `faults`: the rules that it breaks. Never called optimal."""
    return review_problem(document, problem_of(document), read_plan(plan))


def review_problem(document: Record, problem: Problem, plan: Plan) -> Document:
    faults = find_faults(problem, plan)
    if any(unknown_names(problem, plan)):
        plan = Plan()
    gpus = sum(map(problem.scenario.gpus_of, plan.racks))
    headline = f"{gpus:,} new GPUs. " + ("This draft breaks a rule." if faults else "The plan keeps every rule.")
    found = {"status": "feasible", "gpus": gpus, "headline": headline, **UNPROVEN}
    if problem.has_periods:
        by_gpus = replace(problem, scenario=replace(problem.scenario, objective="gpus"))
        found |= {"gpu_days": round(worth_of_plan(by_gpus, plan)), "gpu_days_bound": None}
    occupancy = Occupancy.of(Ledger(problem), plan) if all(fault.rule in DEMANDS for fault in faults) else None
    return describe(document, problem, plan, found, occupancy) | {"faults": [fault.sentence for fault in faults]}


def in_period(document: Record, plan: Record, name: str) -> tuple[Record, Document]:
    """The site from the start of a period on, with the upgrades bought by then, and the racks that stand by then."""
    scenario = document["scenario"]
    day = next(period["start"] for period in scenario["periods"] if period["name"] == name)
    past = [period for period in scenario["periods"] if period["start"] <= day]
    periods = {place_of(rack): rack["period"] for rack in plan["racks"]}
    racks, bought = (
        [each for each in plan.get(table, ()) if any(each["period"] == period["name"] for period in past)]
        for table in ("racks", "upgrades")
    )
    # What the scenario demands is due only at its end.
    builds = [build | {"at_least": 0} for build in scenario["builds"]]
    until = scenario | {"periods": past, "builds": builds, "pins": [], "orders": [], "objective": "gpus"}
    site = at_last_start({**document, "scenario": until}, bought)
    racks = [rack | {"period": None, "order": None} for rack in racks]
    reviewed = review_plan(site, {"racks": racks, "moves": plan["moves"]})
    dated = [rack | {"period": periods[place_of(rack)]} for rack in reviewed["racks"]]
    return site, reviewed | {"racks": dated}


def study_slips(
    document: Record,
    plan: Record,
    *,
    slips: Mapping[str, Sequence[int]],
    runs: int = DRAWS,
    seed: int = 0,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    crew: Crew = ALONE,
) -> Document:
    """What later dates or a higher demand do to a roadmap. `slips` gives the least and the most of each."""
    if "periods" not in plan or plan["status"] not in ("optimal", "feasible"):
        raise Unplannable("A slip is studied on a plan over time, and this run has none.")
    known = [slip.key for slip in slips_of(document)]
    if unknown := [key for key in slips if key not in known]:
        raise Unplannable(f"This plan has no '{unknown[0]}' that could slip. It has: {', '.join(known) or 'nothing'}.")
    study = Study(Clock.running_for(time_limit), crew)
    work = partial(slipping.study_slips, study, document, plan, slips, runs, seed)
    return supervise(work, study.clock, study.look, on_progress, should_stop)


def advise(
    document: Record,
    plan: Record,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    crew: Crew = ALONE,
) -> Document:
    """The few upgrades that buy the most GPUs, each with a checked plan."""
    if plan["status"] not in ("optimal", "feasible"):
        raise Unplannable("Upgrade advice starts from a plan, and this run has none. Ask what a target would take.")
    study = Study(Clock.running_for(time_limit), crew)
    if document["scenario"].get("upgrades"):
        work = partial(priced_advice.advise, study, document, plan)
        return supervise(work, study.clock, study.look, on_progress, should_stop)
    site, plan = for_most_gpus(document, plan)
    work = partial(advice.advise, study, site, plannable(site), read_plan(plan), _most_gpus(plan))
    return with_caveat(document, supervise(work, study.clock, study.look, on_progress, should_stop))


def advise_retirements(
    document: Record, plan: Record, *, time_limit: float, on_progress: OnProgress = None, should_stop: ShouldStop = None
) -> Document:
    """The racks whose retirement buys the most GPUs, each with a checked plan."""
    if plan["status"] not in ("optimal", "feasible") or not document["scenario"].get("builds"):
        raise Unplannable("Advice on retirements starts from a plan with GPU builds, and this run has none.")
    study, (document, plan) = Study(Clock.running_for(time_limit)), for_most_gpus(document, plan)
    work = partial(retiring.advise, study, document, plannable(document), read_plan(plan), _most_gpus(plan))
    return supervise(work, study.clock, study.look, on_progress, should_stop)


def reach_target(
    document: Record,
    plan: Record,
    gpus: int,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
) -> Document:
    """The smallest set of upgrades found with which so many new GPUs fit."""
    study, (site, plan) = Study(Clock.running_for(time_limit)), for_most_gpus(document, plan)
    work = partial(target.reach_target, study, site, plannable(site), read_plan(plan), gpus, _most_gpus(plan))
    return with_caveat(document, supervise(work, study.clock, study.look, on_progress, should_stop))


def place_request(
    document: Record, *, time_limit: float, on_progress: OnProgress = None, should_stop: ShouldStop = None
) -> Document:
    """Checked options for the scenario's one order, or what is in its way and what would make room."""
    study = Study(Clock.running_for(time_limit))
    work = partial(placing.place_order, study, document, plannable(document))
    return supervise(work, study.clock, study.look, on_progress, should_stop)


def _most_gpus(plan: Record) -> int | None:
    """Under any other objective, a plan's bound says nothing of how many GPUs the site could take."""
    return plan.get("bound") if (plan.get("objective") or {}).get("name") == "gpus" else None


def sweep_caps(
    document: Record,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    crew: Crew = ALONE,
) -> Document:
    """GPUs and total throughput at each GPU power cap."""
    study = Study(Clock.running_for(time_limit), crew)
    points, site = caps.points(document), at_last_start(document, ())
    if len(points) < 2:
        raise Unplannable("No build's server profile has a cap curve. Give one a cap_curve to compare power caps.")
    work = partial(caps.sweep, study, site, points, plannable)
    return with_caveat(document, supervise(work, study.clock, study.look, on_progress, should_stop))


def do_step(step: Record, *, should_stop: ShouldStop = None) -> Record:
    """Carries out a step that another worker's study has handed to its crew."""
    study, problem = Study(Clock.running_for(math.inf)), plannable(step["document"])
    if step["kind"] == "caps":
        work = partial(caps.plan_point, study, problem, step, study.clock.within(step["seconds"]))
    elif step["kind"] == "slips":
        work = partial(slipping.plan_draw, study, problem, step)
    else:
        work = partial(advice.try_upgrade, study, problem, step)
    return supervise(work, study.clock, study.look, None, should_stop)


def plannable(document: Record) -> Problem:
    problem = problem_of(document)
    scenario = problem.scenario
    if not (scenario.builds or scenario.orders):
        raise Unplannable("The scenario has no builds. Add one: a server profile in a rack type.")
    for fill in scenario.fills if scenario.objective == "throughput" else ():
        if math.isnan(fill.throughput):
            raise Unplannable(
                f"The throughput of build {fill.build} at {fill.gpu_cap_watts:g} W is not known. "
                f"Give profile {fill.profile} a cap_curve that reaches down to that cap."
            )
    return problem


def problem_of(document: Record) -> Problem:
    try:
        return read_problem(document)
    except ValueError as error:
        raise Unplannable(str(error)) from error
