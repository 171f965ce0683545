"""What the studies share: one clock, one account of progress, and re-planning from a known plan."""

from dataclasses import dataclass
from typing import Any

from optimizer.search.clock import Clock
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


def for_most_gpus(document: Record, plan: Record) -> dict[str, Any]:
    """The scenario with the most GPUs as its objective, at the power caps that the plan chose."""
    scenario = {**document["scenario"], "objective": "gpus", "choose_caps": False, "stop_gap": 0}
    scenario.pop("target_gpus", None)
    if document["scenario"].get("choose_caps"):
        caps = {rack["build"]: rack["gpu_cap_watts"] for rack in plan["racks"] if rack.get("gpu_cap_watts")}
        scenario["builds"] = [
            {**build, "gpu_cap_watts": caps[build["name"]]} if build["name"] in caps else build
            for build in scenario["builds"]
        ]
    return {**document, "scenario": scenario}
