"""From a problem to a checked plan: first fit, then each goal in turn, then a tidy layout."""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from optimizer.check import DEMANDS, find_faults
from optimizer.first_fit import first_fit
from optimizer.floor import Floor
from optimizer.ledger import Ledger
from optimizer.model.assembly import Model
from optimizer.model.goals import Goal
from optimizer.problem import Plan, Problem
from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.matrix import Matrix, Vector
from optimizer.search.maximise import maximise
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.tidy import balance, drop_spare_support, fill_racks

TIE_BREAKS = ("fewest moves", "fewest racks")
# Against the time that reading and first fit took: building the model, and tidying, checking and explaining the plan.
MODEL_EFFORT = 1.6
FINISH_EFFORT = 1.8


class BrokenPlan(RuntimeError):
    """The search made a plan that the check refuses. It is never shown."""


@dataclass(frozen=True)
class Reached:
    """How far one goal got."""

    name: str
    value: float
    bound: float | None

    @property
    def proven(self) -> bool:
        return self.bound is not None and self.bound <= self.value


@dataclass
class Outcome:
    floor: Floor
    plan: Plan
    first_fit_gpus: int
    goals: list[Reached] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)  # what the scenario demands and the plan lacks
    out_of_time: bool = False

    def goal(self, name: str) -> Reached | None:
        return next((goal for goal in self.goals if goal.name == name), None)


class Solver:
    """One run. Other threads may read `gpus`, `bound` and `phase` while it works."""

    def __init__(self, problem: Problem, clock: Clock, settings: Settings | None = None, enough: float = math.inf) -> None:
        self.enough = enough  # GPUs at which to stop
        self.problem, self.clock, self.settings = problem, clock, settings or Settings()
        self.phase = "First fit"
        self._floor_gpus, self._bound = 0, None
        self._watched: tuple[Goal, State, Vector] | None = None

    @property
    def gpus(self) -> int:
        if self._watched is None:
            return self._floor_gpus
        _, state, gpus = self._watched
        return int(gpus @ state.x)

    @property
    def bound(self) -> int | None:
        if self._watched and self._watched[0].name == "gpus" and self._watched[1].bounded:
            self._bound = int(self._watched[1].bound)
        return self._bound

    def run(self, previous: Plan | None = None, *, tidy: bool = True) -> Outcome:
        began = time.monotonic()
        ledger = Ledger(self.problem)
        floor = first_fit(ledger)
        outcome = Outcome(floor, Plan(), floor.total_gpus)
        self._floor_gpus, effort = floor.total_gpus, time.monotonic() - began
        clock = self.clock.keeping(effort * FINISH_EFFORT)
        if previous and previous.racks:
            floor = max(first_fit(ledger, previous), floor, key=self._merit)
            self._floor_gpus = floor.total_gpus
        if clock.left > effort * MODEL_EFFORT:
            self.phase = "Building the model"
            floor = self._search(Model(ledger, floor, self.settings.most_arrivals), floor, outcome, clock, tidy)
        else:
            outcome.out_of_time = True
        self.phase = "Checking the plan"
        fill_racks(floor)
        drop_spare_support(floor)
        if tidy:
            limit = self.clock.keeping(effort * (FINISH_EFFORT - 0.4))
            balance(floor, lambda: limit.over)
            fill_racks(floor)
        outcome.floor, outcome.plan = floor, floor.plan()
        for fault in find_faults(self.problem, outcome.plan):
            if fault.rule not in DEMANDS:
                raise BrokenPlan(fault.sentence)
            outcome.shortfalls.append(fault.sentence)
        return outcome

    def _merit(self, floor: Floor) -> tuple[int, int, int]:
        unmet = sum(max(0, b.at_least - sum(floor.servers[f] for f in b.fills)) for b in floor.scenario.builds.values())
        return sum(item.group.pinned for item in floor.items), -unmet, floor.total_gpus

    def _search(self, model: Model, floor: Floor, outcome: Outcome, clock: Clock, tidy: bool) -> Floor:
        matrix, scenario, gpus = model.matrix(), self.problem.scenario, model.vector(model.gpus)
        goals = [goal for goal in model.goals if tidy or goal.name not in TIE_BREAKS]
        x, began = model.encode(floor), time.monotonic()
        for index, goal in enumerate(goals):
            vector = model.vector(goal.terms)
            stage = clock.share(goal.effort / sum(later.effort for later in goals[index:]))
            if goal.name in TIE_BREAKS and scenario.target_gpus is None:
                # A plan that was proven in a moment should not take the whole time limit to tidy.
                stage = stage.within(max(1.0, (time.monotonic() - began) / 4))
            x = _with_ties(matrix, x, vector)
            if x is None:
                break
            stop_gap = scenario.stop_gap if goal.name in ("gpus", "throughput", "racks") else 0
            state = State(matrix, vector, x, stage, stop_gap, self.enough if goal.name == "gpus" else math.inf)
            self.phase, self._watched = goal.phase, (goal, state, gpus)

            def repair(rough: Vector, matrix: Matrix = matrix, vector: Vector = vector) -> Vector | None:
                mended = first_fit(model.ledger, model.decode_roughly(rough))
                return _with_ties(matrix, model.encode(mended), vector)

            polish = goal.name in TIE_BREAKS and scenario.target_gpus is None
            maximise(state, self.settings, scenario.seed, None if polish else repair)
            x, floor = state.x, None
            outcome.goals.append(
                Reached(goal.name, state.value * goal.unit, state.bound * goal.unit if state.bounded else None)
            )
            outcome.out_of_time |= goal.name not in TIE_BREAKS and stage.over and not state.proven
            if clock.over or (goal.name == "shortfall" and state.value < 0):
                break
            matrix = matrix.keeping(vector, state.value)
        return floor or model.decode(self._watched[1].x)


def _with_ties(matrix: Matrix, x: Vector, goal: Vector) -> Vector | None:
    """Keeps the racks of x, and works out the columns that tie them together."""
    ties = np.flatnonzero(matrix.homes < 0)
    if len(ties) and (goal[ties].any() or not matrix.admits(x)):
        part, _ = matrix.around(ties, x, matrix.rows @ x)
        values = highs.solve(part, goal[ties], seconds=highs.LONGEST_SILENCE).x
        if values is not None:
            x = x.copy()
            x[ties] = values
    return x if matrix.admits(x) else None
