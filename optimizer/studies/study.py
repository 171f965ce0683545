"""What the studies share: one clock, one account of progress, and re-planning from a known plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from optimizer.search.clock import Clock
from optimizer.site import dates
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.solving.crew import ALONE, Crew
from optimizer.solving.solve import Outcome, Solver


@dataclass
class Study:
    clock: Clock
    crew: Crew = ALONE
    gpus: int = 0
    phase: str = "Reading the site"

    def look(self) -> tuple[int, None, str]:
        return self.gpus, None, self.phase

    def replan(self, problem: Problem, start: Plan, clock: Clock) -> Outcome:
        return Solver(problem, clock).run(start, tidy=False)


def at_last_start(document: Record, bought: Sequence[Record]) -> Record:
    """A study knows one day. It looks at the end of a roadmap, with these upgrades bought and no others on offer."""
    scenario, day = document.get("scenario") or {}, dates.last_start(document)
    if not (document.get("capacity_changes") or any(map(scenario.get, ("periods", "upgrades", "deliveries")))):
        return document
    later = [change for change in document.get("capacity_changes", ()) if change["date"] > day]
    for purchase in bought:
        upgrade = next(each for each in scenario["upgrades"] if each["name"] == purchase["name"])
        kind, name, _ = dates.limit_of(upgrade)
        raised = [(kind, name, field) for field in dates.fields_raised(upgrade)]
        more = upgrade["adds"] * purchase["count"]
        later = [each | {"value": each["value"] + more * (dates.limit_of(each) in raised)} for each in later]
    then = dates.ratings_on(document, day, bought) | {"scenario": dates.scenario_on(scenario, day, bought)}
    return {**document, **then, "capacity_changes": later}


def only_the_last_period(document: Record) -> Iterator[str]:
    if (document.get("scenario") or {}).get("periods"):
        yield f"This looks only at the last period, from {dates.last_start(document)}, whatever its demand."


def with_caveat(document: Record, answer: dict[str, Any]) -> dict[str, Any]:
    """Adds to a study's sentence what `at_last_start` leaves out."""
    scenario, sentences = document.get("scenario") or {}, [answer["sentence"], *only_the_last_period(document)]
    if scenario.get("upgrades"):
        sentences.append("The study buys none of the scenario's upgrades itself.")
    dated = {dates.limit_of(change)[1] for change in document.get("capacity_changes", ())}
    for upgrade in answer.get("upgrades", ()):
        if any(change["name"] in dated for change in upgrade["changes"]):
            upgrade["dated"] = True  # A capacity change would take the place of a what-if figure.
    return answer | {"sentence": " ".join(sentences)}


def for_most_gpus(document: Record, plan: Record) -> tuple[dict[str, Any], Record]:
    """The scenario with the most GPUs as its objective, at the power caps that the plan chose, and the plan in it."""
    if (at_the_end := at_last_start(document, plan.get("upgrades", ()))) is not document:
        racks = [rack | {"period": None} for rack in plan["racks"]]
        document, plan = at_the_end, {**plan, "racks": racks, "upgrades": []}
    scenario = {**document["scenario"], "objective": "gpus", "choose_caps": False, "stop_gap": 0}
    scenario.pop("target_gpus", None)
    if document["scenario"].get("choose_caps"):
        caps = {rack["build"]: rack["gpu_cap_watts"] for rack in plan["racks"] if rack.get("gpu_cap_watts")}
        scenario["builds"] = [
            {**build, "gpu_cap_watts": caps[build["name"]]} if build["name"] in caps else build
            for build in scenario["builds"]
        ]
    return {**document, "scenario": scenario}, plan
