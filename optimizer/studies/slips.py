"""What if it slips: which racks are late, the best plan for the new dates, and a range of run-out dates."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_low
from typing import Any

from optimizer.checking.check import DEMANDS, find_faults
from optimizer.placing.ledger import Ledger
from optimizer.placing.scheduling import postponed
from optimizer.report.figures import move_records, place_record, purchase_records, rack_records
from optimizer.report.periods import period_records, runs_out
from optimizer.report.verdict import verdict
from optimizer.search.clock import Clock
from optimizer.site import words
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.site.reading import plan_record, read_plan, read_problem
from optimizer.site.slipping import DEMAND, slipped, slips_of
from optimizer.site.timeline import by_period
from optimizer.solving.crew import one_round, pace
from optimizer.studies.study import Study

# Of the time, for the latest case, where draws follow.
LATEST_SHARE = 0.35
Amounts = tuple[tuple[str, int], ...]


def study_slips(
    study: Study, document: Record, plan: Record, ranges: Mapping[str, Sequence[int]], draws: int, seed: int
) -> dict[str, Any]:
    """`ranges` gives the least and the most of each slip. The most of all is the latest case, which is told in full."""
    varies = any(least < most for least, most in ranges.values())
    study.phase = "Planning the latest case" if varies else "Planning with the new dates"
    latest = {key: most for key, (_, most) in ranges.items()}
    problem, planned = read_problem(slipped(document, plan, latest)), read_plan(plan)
    kept = postponed(Ledger(problem), planned)
    is_valid = all(fault.rule in DEMANDS for fault in find_faults(problem, kept))
    replanned = _replanned(study, problem, kept, study.clock.share(LATEST_SHARE if varies else 1))
    late = list(_late(problem, planned, kept)) if is_valid else []
    periods = [
        {"name": then.period.name, "start": then.period.start, "planned_gpus": before["gpus"]}
        | {"kept_gpus": sum(map(problem.scenario.gpus_of, so_far.racks)) if is_valid else None}
        | {"replanned_gpus": after and after["gpus"]}
        for (then, so_far), before, after in zip(
            by_period(problem, kept),
            plan["periods"],
            replanned.get("periods") or [None] * len(plan["periods"]),
            strict=True,
        )
    ]
    answer: dict[str, Any] = {"ranges": ranges, "case": _case(document, latest), "late": late, "replanned": replanned}
    answer["kept"] = _late_sentence(late, is_valid=is_valid)
    sentences = [answer["case"], answer["kept"], replanned["sentence"]]
    if varies:
        batch = _batch(study, document, plan, ranges, draws, seed)
        answer["batch"] = _told(batch, periods, draws) | {"seed": seed}
        sentences.insert(0, f"{answer['batch']['sentence']} The latest case:")
    return answer | {"periods": periods, "sentence": " ".join(sentences)}


def _replanned(study: Study, problem: Problem, start: Plan, clock: Clock) -> dict[str, Any]:
    outcome = study.replan(problem, start, clock)
    found = verdict(problem, outcome, stopped=clock.stop.is_set())
    if outcome.shortfalls:
        return {"sentence": found["headline"]}
    plan, periods = outcome.plan, period_records(problem, outcome.plan, outcome.occupancy)
    layout = {"racks": rack_records(problem, plan), "moves": move_records(problem, plan)}
    layout["upgrades"], ending = purchase_records(problem, plan), runs_out(periods)
    return {
        "sentence": f"Planned again: {found['headline']} {ending['sentence']}",
        "periods": periods,
        "runs_out": ending,
        "plan": {"format": 2, "site": problem.name, **found, **layout},
    }


def _late(problem: Problem, planned: Plan, kept: Plan) -> Iterator[Record]:
    comes = {rack.place: rack.period for rack in kept.racks}
    for rack in planned.racks:
        if comes.get(rack.place) != rack.period:
            figures = {"gpus": problem.scenario.gpus_of(rack), "planned": rack.period, "period": comes.get(rack.place)}
            yield place_record(rack.place) | figures


def _case(document: Record, amounts: Mapping[str, int]) -> str:
    parts = [
        f"Demand is {amount}% higher." if slip.key == DEMAND else f"{slip.label}: {words.counted(amount, 'week')} late."
        for slip in slips_of(document)
        if (amount := amounts.get(slip.key))
    ]
    return " ".join(parts) or "Nothing slips."


def _late_sentence(late: list[Record], *, is_valid: bool) -> str:
    if not is_valid:
        return "The plan's moves or upgrades no longer fit, so it cannot simply wait."
    if not late:
        return "No rack of the plan is late."
    racks, never = words.counted(len(late), "rack"), sum(rack["period"] is None for rack in late)
    gpus = words.counted(sum(rack["gpus"] for rack in late), "GPU")
    ending = f", and {never:,} of them no longer fit in any period." if never else "."
    return f"If each rack keeps its place, {racks} with {gpus} {'is' if len(late) == 1 else 'are'} late{ending}"


def _batch(
    study: Study, document: Record, plan: Record, ranges: Mapping[str, Sequence[int]], draws: int, seed: int
) -> list[Record]:
    """Each slip is drawn evenly from its range. Draws that come out alike are planned once."""
    rng = random.Random(seed)
    counts = Counter[Amounts](tuple((key, rng.randint(*ranges[key])) for key in sorted(ranges)) for _ in range(draws))
    pending, results = list(counts), list[Record]()
    decisions = plan_record(read_plan(plan))

    def step(amounts: Amounts) -> Record:
        return {
            "kind": "slips",
            "document": slipped(document, plan, dict(amounts)),
            "plan": decisions,
            "seconds": seconds,
        }

    def here(amounts: Amounts) -> Record:
        work = step(amounts)
        return plan_draw(study, read_problem(work["document"]), work)

    while pending and not study.clock.over:
        study.phase = f"Planning draw {len(results) + 1} of {draws}"
        width, seconds = pace(study.crew, len(pending), study.clock.left * 0.9)
        done, undone = one_round(study.crew, pending[:width], here, step)
        pending = undone + pending[width:]
        results += [result for amounts, result in done for _ in range(counts[amounts])]
    return results


def plan_draw(study: Study, problem: Problem, step: Record) -> Record:
    """One draw, here or on another worker. It has no periods if it has no plan."""
    clock = study.clock.within(step["seconds"])
    found = _replanned(study, problem, postponed(Ledger(problem), read_plan(step["plan"])), clock)
    return {
        "runs_out": found.get("runs_out", {}).get("start"),
        "gap": found.get("plan", {}).get("gap"),
        "periods": [(each["gpus"], each["gpus"] < (each["demand_gpus"] or 0)) for each in found.get("periods", ())],
    }


def _told(results: list[Record], periods: list[dict[str, Any]], wanted: int) -> dict[str, Any]:
    """Adds each period's shares and range to it."""
    planned = [result for result in results if result["periods"]]
    counts = {"draws": len(planned), "wanted": wanted, "without_plan": len(results) - len(planned)}
    notes = [f"{counts['without_plan']:,} more had no plan that meets the scenario."] * bool(counts["without_plan"])
    notes += [f"Time ran out after {len(results):,} of {wanted:,} draws."] * (len(results) < wanted)
    if not planned:
        return counts | {"sentence": " ".join(["No draw has a plan.", *notes])}
    for index, period in enumerate(periods):
        gpus, short = zip(*(result["periods"][index] for result in planned), strict=True)
        ran_out = sum((result["runs_out"] or "never") <= period["start"] for result in planned)
        period |= {"ran_out": ran_out / len(planned), "short": sum(short) / len(planned)}
        period |= {"least_gpus": min(gpus), "median_gpus": median_low(gpus), "most_gpus": max(gpus)}
    names = {period["start"]: f"in {period['name']}" for period in periods} | {"never": "not within these periods"}
    days = sorted(result["runs_out"] or "never" for result in planned)
    picked = {"earliest": days[0], "median": median_low(days), "latest": days[-1]}
    draws = words.counted(len(planned), "draw")
    if days[0] < days[-1]:
        first, middle, last = (names[day] for day in picked.values())
        text = (
            f"In {draws}, capacity runs out {first} at the earliest and {last} at the latest. The median is {middle}."
        )
    else:
        text = f"In all of {draws}, capacity " + ("lasts." if days[0] == "never" else f"runs out {names[days[0]]}.")
    gaps = [result["gap"] for result in planned]
    if None in gaps:
        notes.append("Some draws had too little time for a proof, so a longer limit may fit more.")
    elif max(gaps):
        notes.append(f"Each draw's plan is within {max(gaps):.1%} of its best.")
    runs_out_on = {name: None if day == "never" else day for name, day in picked.items()}
    return counts | runs_out_on | {"sentence": " ".join([text, *notes])}
