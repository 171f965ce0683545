"""A run's site and plan, read once and kept in memory, so that an edit need not read a campus again."""

from functools import lru_cache

from optimizer.checking.recheck import Changes, Recheck
from optimizer.site.problem import Move, Plan
from planner.planning.planned_site import Layout
from planner.results.subjects import Subject
from planner.runs.models import Run

RUNS_KEPT = 3
# A fabric is laid out whole, which for more GPUs takes too long for each edit.
MOST_GPUS_FOR_FABRIC = 32_768


class BasePlan:
    def __init__(self, layout: Layout) -> None:
        self.document, problem = layout.document, layout.site.problem
        self.recheck = Recheck(problem, layout.site.plan)
        self.problem, self.gpus = self.recheck.problem, layout.plan["gpus"]
        self.pins = frozenset(pin.place for pin in problem.scenario.pins)
        # Where the optimizer chose a build's power cap, racks that are added get the same.
        self.caps = {rack.build: rack.gpu_cap_watts for rack in self.recheck.plan.racks}
        self.has_fabric = "fabric" in self.document["scenario"]
        self.fabric_waits = self.has_fabric and self.gpus > MOST_GPUS_FOR_FABRIC

    def faults(self, changes: Changes, moves: tuple[Move, ...]) -> list[str]:
        found = [fault.sentence for fault in self.recheck.faults(changes, moves)]
        if found or not changes or not self.has_fabric or self.fabric_waits:
            return found
        return self._fabric_faults(self.recheck.changed_plan(changes, moves))

    def _fabric_faults(self, plan: Plan) -> list[str]:
        # Imported here, as it loads SciPy.
        from optimizer.cluster.fleet import Fleet
        from optimizer.cluster.housing import Housing
        from optimizer.cluster.network import read_network

        network, fleet = read_network(self.document, self.problem), Fleet(self.document, self.problem, plan)
        return list(Housing(network, fleet).shortfall_sentences()) if network and fleet.servers else []


def base_plan_of(run: Run) -> BasePlan:
    return _kept(run, run.created)


@lru_cache(maxsize=RUNS_KEPT)
def _kept(run: Run, created: object) -> BasePlan:
    """A finished run never changes. `created` tells apart two runs with one id, as after restoring a backup."""
    return BasePlan(Subject.of_run(run).detail)
