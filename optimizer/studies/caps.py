"""The power-cap sweep: a lower cap fits more GPUs, and each trains more slowly."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from optimizer.report.estimates import cap_curve_estimates
from optimizer.report.verdict import verdict
from optimizer.search.clock import Clock
from optimizer.site.hardware import Record, cap_choices
from optimizer.site.problem import Problem
from optimizer.site.reading import plan_record, read_plan
from optimizer.solving.crew import one_round, pace
from optimizer.studies.study import Study

MOST_POINTS = 8


class Point(NamedTuple):
    share: float  # of the TDP
    caps: dict[str, float]  # by build


def points(document: Record) -> list[Point]:
    """The TDP and the points of the cap curves. Profiles are capped alike, each no lower than its curve reaches."""
    profiles = {profile["name"]: profile for profile in document.get("server_profiles", ())}
    builds = (document.get("scenario") or {}).get("builds", ())
    choices = {build["name"]: cap_choices(profiles[build["server_profile"]]) for build in builds}
    choices = {build: caps for build, caps in choices.items() if len(caps) > 1}
    shares = sorted({cap / caps[0] for caps in choices.values() for cap in caps}, reverse=True)
    if len(shares) > MOST_POINTS:
        shares = [shares[round(index * (len(shares) - 1) / (MOST_POINTS - 1))] for index in range(MOST_POINTS)]
    return [
        Point(
            round(share, 3),
            {build: min(caps[0], max(caps[-1], round(caps[0] * share))) for build, caps in choices.items()},
        )
        for share in shares
    ]


def at_caps(document: Record, point: Point) -> dict[str, Any]:
    scenario = {**document["scenario"], "objective": "throughput", "choose_caps": False}
    scenario["builds"] = [
        {**build, "gpu_cap_watts": point.caps[build["name"]]} if build["name"] in point.caps else build
        for build in scenario["builds"]
    ]
    return {**document, "scenario": scenario}


def sweep(study: Study, document: Record, wanted: list[Point], read: Callable[[Record], Problem]) -> dict[str, Any]:
    """From the TDP down: each plan still fits at the next caps, and is their start."""
    results: dict[int, Record] = {}
    pending, clock = list(range(len(wanted))), study.clock

    def step(seconds: float, index: int) -> Record:
        plans = [results[higher]["plan"] for higher in sorted(results) if higher < index and results[higher]["figures"]]
        start = plans[-1] if plans else {}
        return {"kind": "caps", "document": at_caps(document, wanted[index]), "start": start, "seconds": seconds}

    def here(seconds: float, index: int) -> Record:
        own, until = step(seconds, index), clock.within(seconds)
        return plan_point(study, read(own["document"]), own, until)

    while pending and not (clock.over and any(result["figures"] for result in results.values())):
        study.phase = f"Planning at {wanted[pending[0]].share:.0%} of full power"
        began, (width, seconds) = time.monotonic(), pace(study.crew, len(pending), clock.left)
        done, undone = one_round(study.crew, pending[:width], partial(here, seconds), partial(step, seconds))
        results.update(done)
        pending = undone + pending[width:]
        study.gpus = next((result["figures"]["gpus"] for _, result in done if result["figures"]), study.gpus)
        if undone:
            # A point left out may be the best one, so the time that was lost is made up.
            clock = Clock(max(clock.end, time.monotonic()), clock.stop).after(min(seconds, time.monotonic() - began))
    answer = _compared([(wanted[index], results[index]) for index in sorted(results)])
    return answer | {"sentence": " ".join([answer["sentence"], *cap_curve_estimates(document)])}


def plan_point(study: Study, problem: Problem, step: Record, clock: Clock) -> Record:
    """`figures` is None if there is no plan at these caps."""
    outcome = study.replan(problem, read_plan(step["start"]), clock)
    result, figures = verdict(problem, outcome, stopped=False), None
    if result["objective"]:
        figures = {key: result[key] for key in ("gpus", "bound", "gap")} | {"throughput": result["objective"]["value"]}
    return {"figures": figures, "plan": plan_record(outcome.plan), "unit": problem.scenario.throughput_unit}


def _compared(results: list[tuple[Point, Record]]) -> dict[str, Any]:
    found = [{"caps": at.caps, "share": at.share, **result["figures"]} for at, result in results if result["figures"]]
    unit = results[0][1]["unit"]
    best = max(found, key=lambda point: point["throughput"], default=None)
    for each in found:
        each["relative"] = round(each["throughput"] / found[0]["throughput"], 4) if found[0]["throughput"] else None
        each["best"] = each is best
    return {"points": found, "unit": unit, "sentence": _sentence(found, best)}


def _sentence(found: list[dict[str, Any]], best: Record | None) -> str:
    if best is None or not best["throughput"]:
        return "No cap gives a plan with any GPU."
    caps = set(best["caps"].values())
    cap = f"A cap of {caps.pop():,g} W" if len(caps) == 1 else f"A cap at {best['share']:.0%} of full power"
    if best["share"] == 1:
        return (
            f"Full power is best, with {best['gpus']:,} GPUs: no cap adds enough GPUs to make up for their lower speed."
        )
    if best["relative"] is None or best is found[0]:
        return f"{cap} is best, with {best['gpus']:,} GPUs. No GPU fits at full power."
    against = "full power" if found[0]["share"] == 1 else "the highest cap with a plan"
    return f"{cap} is best: {best['gpus']:,} GPUs give {best['relative'] - 1:.1%} more throughput than {against}."
