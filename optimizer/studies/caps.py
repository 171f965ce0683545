"""The power-cap sweep: a lower cap fits more GPUs, and each trains more slowly."""

from collections.abc import Callable
from typing import Any, NamedTuple

from optimizer.hardware import Record, cap_choices
from optimizer.problem import Plan, Problem
from optimizer.report.verdict import verdict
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


def sweep(study: Study, wanted: list[Point], problem_at: Callable[[Point], Problem]) -> dict[str, Any]:
    """From the TDP down: each plan still fits at the next cap, and is its start."""
    found, start, unit = list[dict[str, Any]](), Plan(), ""
    for index, point in enumerate(wanted):
        if study.clock.over and found:
            break
        study.phase = f"Planning at {point.share:.0%} of full power"
        clock, problem = study.clock.share(1 / (len(wanted) - index)), problem_at(point)
        outcome = study.replan(problem, start, clock)
        result, unit = verdict(problem, outcome, stopped=False), problem.scenario.throughput_unit
        if result["objective"]:
            start, study.gpus = outcome.plan, result["gpus"]
            figures = {"gpus": result["gpus"], "bound": result["bound"], "gap": result["gap"]}
            found.append(
                {"caps": point.caps, "share": point.share, **figures, "throughput": result["objective"]["value"]}
            )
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
