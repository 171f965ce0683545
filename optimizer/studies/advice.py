"""The few upgrades that buy the most GPUs.

A relaxation suggests sets of limits to raise. Each suggestion is then planned for real, from the same plan and for the
same time as the site without it, and only its gain over the best checked plan without an upgrade is claimed.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.search import highs
from optimizer.search.clock import Clock, default_threads, side_by_side
from optimizer.site.hardware import Record
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.reading import plan_record, read_plan
from optimizer.solving.crew import one_round, pace
from optimizer.studies.changes import against_base, checked_upgrade, rebased, thing_of, things_changed
from optimizer.studies.elastic import Elastic
from optimizer.studies.focus import Focus, focus_on, separate_halls, whole_site
from optimizer.studies.paring import pared
from optimizer.studies.raising import looser_rules, with_limits_raised
from optimizer.studies.study import Study

RAISE = 0.25
SET_SIZES = (1, 2, 4, 8)
TINY_COLUMNS = 40
MOST_TRIED = 8
MOST_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Suggestion:
    """With nothing raised or loosened, it is the focus as it is, against which its upgrades are measured."""

    focus: Focus
    raised: tuple[LimitKey, ...] = ()
    looser: int | None = None  # which of the looser rules
    promise: float = 0  # GPUs gained in the relaxation
    size: int = 0  # limits raised; 0 for an upgrade of another kind

    def upgraded(self) -> Problem:
        problem = self.focus.problem
        if self.looser is not None:
            return list(looser_rules(problem, self.focus.inside, RAISE))[self.looser]
        return with_limits_raised(problem, dict.fromkeys(self.raised, RAISE)) if self.raised else problem


def advise(study: Study, document: Record, problem: Problem, plan: Plan, bound: int | None) -> dict[str, Any]:
    """`bound` is the plan's, if it is one on the most GPUs."""
    study.phase, own_gpus = "Improving the plan as it is", _gpus(problem, plan)
    if bound != own_gpus:
        outcome = study.replan(problem, plan, study.clock.share(0.15))
        if not outcome.shortfalls and outcome.occupancy.total_gpus > own_gpus:
            plan = outcome.plan
        if (goal := outcome.goal("gpus")) and goal.bound is not None:
            bound = int(min(goal.bound, math.inf if bound is None else bound))
    study.gpus = gpus = _gpus(problem, plan)
    study.phase = "Looking for upgrades"
    suggestions = _suggestions(problem, plan, study.clock.share(0.3))
    trials = list(_trials(study, document, problem, plan, suggestions))
    # One base for all, so that the gains can be compared: the best that was found with no upgrade.
    base = max([gpus, *(_gpus(problem, tried) for trial, tried in trials if trial not in suggestions)])
    found = [
        (upgrade, trial.focus)
        for trial, tried in trials
        if _gpus(problem, tried) > base and (upgrade := checked_upgrade(document, problem, tried, base))
    ]
    study.phase = "Trying each upgrade with less"
    halls = {
        id(upgrade): None if focus.problem is problem else frozenset(focus.problem.halls) for upgrade, focus in found
    }
    best = _worth_showing([upgrade for upgrade, _ in found])
    upgrades = [
        pared(document, problem, upgrade, study.clock.share(1 / (len(best) - index)), halls[id(upgrade)])
        for index, upgrade in enumerate(best)
    ]
    every = [*upgrades, *(upgrade for upgrade, _ in found)]
    base = max([base, *(upgrade["gpus"] for upgrade in every if not upgrade["changes"])])
    shown = [against_base(rebased(upgrade, base), bound) for upgrade in upgrades if upgrade["gpus"] > base]
    shown = _worth_showing(shown)
    complete = sum(trial in suggestions for trial, _ in trials) == len(suggestions)
    sentence = _sentence(shown, study, complete=complete)
    if base > own_gpus:
        sentence += (
            f" Gains are against {base:,} GPUs, which a longer search fitted with no upgrade; the run has {own_gpus:,}."
        )
    return {"base_gpus": base, "base": {"gpus": base, "bound": bound}, "upgrades": shown, "sentence": sentence}


def _trials(
    study: Study, document: Record, problem: Problem, plan: Plan, suggestions: list[Suggestion]
) -> Iterator[tuple[Suggestion, Plan]]:
    """Plans each suggestion, and each focus as it is, all for the same time, for as long as the clock allows."""
    pending: list[Suggestion] = []
    for suggestion in suggestions:
        is_new = all(earlier.focus is not suggestion.focus for earlier in pending)
        pending += [Suggestion(suggestion.focus), suggestion] if is_new else [suggestion]
    total = len(pending)
    most, seconds = pace(study.crew, max(1, total), study.clock.left * 0.7)

    def here(trial: Suggestion) -> Record:
        return plan_record(_replanned(study, trial.focus, trial.upgraded(), seconds))

    def step(trial: Suggestion) -> Record:
        halls = None if trial.focus.problem is problem else list(trial.focus.problem.halls)
        upgrade = {"halls": halls, "raised": [list(key) for key in trial.raised], "looser": trial.looser}
        return {"kind": "advice", "document": document, "plan": plan_record(plan), "seconds": seconds, **upgrade}

    while pending and study.clock.left >= seconds:
        study.phase = f"Checking upgrades: plan {total - len(pending) + 1} of {total}"
        width = min(most, 1 + study.crew.free())
        done, undone = one_round(study.crew, pending[:width], here, step)
        if study.clock.stop.is_set():
            return  # These plans were cut short, so they cannot be compared.
        pending = undone + pending[width:]
        yield from ((trial, read_plan(result)) for trial, result in done)


def try_upgrade(study: Study, problem: Problem, step: Record) -> Record:
    """One of the trials, on another worker."""
    plan = read_plan(step["plan"])
    focus = whole_site(problem, plan) if step["halls"] is None else focus_on(problem, plan, frozenset(step["halls"]))
    trial = Suggestion(focus, tuple(LimitKey(*key) for key in step["raised"]), step["looser"])
    return plan_record(_replanned(study, focus, trial.upgraded(), step["seconds"]))


def _gpus(problem: Problem, plan: Plan) -> int:
    return sum(map(problem.scenario.gpus_of, plan.racks))


def _replanned(study: Study, focus: Focus, problem: Problem, seconds: float) -> Plan:
    outcome = study.replan(problem, focus.inside, study.clock.within(seconds))
    return Plan() if outcome.shortfalls else focus.merged(outcome.plan)


def _suggestions(problem: Problem, plan: Plan, clock: Clock) -> list[Suggestion]:
    site, parts = whole_site(problem, plan), separate_halls(Occupancy.of(Ledger(problem), plan))
    threads = default_threads()

    def within(index: int) -> list[Suggestion]:
        if clock.over and index:
            return []
        focus = focus_on(problem, plan, parts[index]) if len(parts) > 1 else site
        return _limit_sets(focus, clock.within(max(1.5, clock.left * threads / (len(parts) - index))))

    found = [each for suggestions in side_by_side(within, range(len(parts)), threads) for each in suggestions]
    others = [Suggestion(site, looser=index) for index, _ in enumerate(looser_rules(problem, plan, RAISE))]
    if len(parts) > 1:
        # A hall on its own understates what a limit that all halls share is worth.
        shared = _shared_and_tight(problem, plan)
        others += [Suggestion(site, tuple(shared))] if shared else []
    # The best of each size first, then the runners-up.
    ranked = sorted(found, key=lambda each: -each.promise)
    ranked.sort(key=lambda each: sum(other.size == each.size and other.promise > each.promise for other in found))
    return ranked[: MOST_TRIED - len(others)] + others


def _shared_and_tight(problem: Problem, plan: Plan) -> list[LimitKey]:
    occupancy = Occupancy.of(Ledger(problem), plan)
    halls: dict[int, set[str | None]] = {}
    for item in occupancy.items:
        for limit, need in occupancy.needs(item):
            if occupancy.room[limit] < 2 * need:
                halls.setdefault(limit, set()).add(item.group.hookup.hall)
    return [occupancy.ledger.keys[limit].owner for limit, pressing in halls.items() if len(pressing) > 1]


def _limit_sets(focus: Focus, clock: Clock) -> list[Suggestion]:
    """For each size, the limits whose raising gains most. Racks may be fractional here, unless the site is tiny."""
    problem = replace(focus.problem, scenario=replace(focus.problem.scenario, max_moves=len(focus.inside.moves)))
    elastic = Elastic(problem, RAISE)
    matrix, count = replace(elastic.matrix, most=elastic.matrix.most_in_plans), elastic.on_raises(1)
    whole = count > 0 if len(count) - len(elastic.raises) > TINY_COLUMNS else np.ones(len(count), bool)
    goal = elastic.gpus - count / 4
    found, reached, start = list[Suggestion](), list[float](), None
    sizes = (0, *SET_SIZES, len(elastic.raises)) if elastic.keys else ()
    for index, size in enumerate(sizes):
        # All limits at once is the last resort, for when no few of them gain anything.
        if size > SET_SIZES[-1] and found:
            break
        part = matrix.with_rows(sparse.csr_array(count[None, :]), np.array([size], float))
        x = highs.solve_mixed(part, goal, whole, clock.share(1 / (len(sizes) - index)), start).x
        if x is None:
            continue
        start, gpus = x, float(elastic.gpus @ x)
        if reached and gpus > max(reached) + 1:
            keys = [key for key, on in zip(elastic.keys, x[elastic.raises] > 0.5, strict=True) if on]
            found.append(Suggestion(focus, tuple(keys), promise=gpus - reached[0], size=size))
        reached.append(gpus)
    return found


def _worth_showing(upgrades: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The most for each thing changed first. One that changes all that another does, for no more, is left out."""

    def targets(upgrade: Record) -> set[tuple[object, ...]]:
        return set(map(thing_of, upgrade["changes"]))

    shown: list[dict[str, Any]] = []
    upgrades = [upgrade for upgrade in upgrades if upgrade["changes"]]
    for upgrade in sorted(upgrades, key=lambda upgrade: -upgrade["gain"] / things_changed(upgrade)):
        if not any(targets(other) <= targets(upgrade) and other["gain"] >= upgrade["gain"] for other in shown):
            shown.append(upgrade)
    return sorted(shown[:MOST_SHOWN], key=lambda upgrade: -upgrade["gain"])


def _sentence(upgrades: list[dict[str, Any]], study: Study, *, complete: bool) -> str:
    if upgrades:
        return (
            f"The best upgrade found buys {upgrades[0]['gain']:,} GPUs. Each shared limit was offered {RAISE:.0%} "
            "more, or room for one more rack. Plant is given in standard sizes. "
            "The upgrades are alternatives: their gains do not add up."
        )
    if study.clock.stop.is_set():
        return "The study was stopped before an upgrade was found."
    if study.clock.over or not complete:
        return "No upgrade was found in the time. Try a longer time limit."
    return (
        "No small upgrade was found to buy more GPUs. See what stops the next server, or ask what a target would take."
    )
