"""Works through the model's goals in order. Each keeps what those before it reached."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from optimizer.model.assembly import Model
from optimizer.model.goals import OBJECTIVES, Goal
from optimizer.model.rough import rough_periods, rough_plan
from optimizer.placing.first_fit import first_fit
from optimizer.placing.groups import Group
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.scheduling import first_fit_in_turn, thriftiest
from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.matrix import Matrix, Vector
from optimizer.search.maximise import maximise
from optimizer.search.settings import Settings
from optimizer.search.state import State

LONGEST_TYING = 5.0


@dataclass(frozen=True)
class Reached:
    """How far one goal got."""

    name: str
    value: float
    bound: float | None
    tie_break: bool = False
    out_of_time: bool = False

    @property
    def proven(self) -> bool:
        return self.bound is not None and self.bound <= self.value


class Stages:
    """Other threads may read `gpus`, `bound` and `phase` while it runs."""

    def __init__(self, model: Model, start: Occupancy, settings: Settings, enough_gpus: float = math.inf) -> None:
        self.model, self.settings, self.enough_gpus = model, settings, enough_gpus
        self.scenario, self.matrix = start.scenario, model.matrix()
        self.gpus_vector, self.x = model.vector(model.gpus), model.encode(start)
        self.reached: list[Reached] = []
        self.plain = True  # while one solve has proved each goal, so that another run would find the same
        self.phase = model.goals[0].phase
        self._state: State | None = None
        self._gpus_state: State | None = None

    @property
    def gpus(self) -> int:
        state = self._gpus_state or self._state
        return int(self.gpus_vector @ (state.x if state else self.x))

    @property
    def bound(self) -> int | None:
        return int(self._gpus_state.bound) if self._gpus_state and self._gpus_state.bounded else None

    def main_share(self) -> float:
        """The share of the time that is not for tie-breaks."""
        goals = self.model.goals
        return sum(goal.effort for goal in goals if not goal.tie_break) / sum(goal.effort for goal in goals)

    @property
    def proven(self) -> bool:
        """Whether every goal but the tie-breaks was pursued to a proof."""
        return sum(goal.proven and not goal.tie_break for goal in self.reached) == len(self._main_goals)

    @property
    def _main_goals(self) -> list[Goal]:
        return [goal for goal in self.model.goals if not goal.tie_break]

    def pursue_goals(self, clock: Clock) -> None:
        """Time that the later goals leave goes back to the first that ran out of its share."""
        goals, first, matrices = self._main_goals, 0, list[Matrix]()
        while True:
            for index, goal in enumerate(goals[first:], first):
                matrices[index:] = [self.matrix]
                stage = clock.share(goal.effort / sum(later.effort for later in goals[index:]))
                if not self._pursue(goal, stage, self.enough_gpus if goal.name == "gpus" else math.inf) or clock.over:
                    return
            cut_short = [index for index, goal in enumerate(self.reached) if goal.out_of_time and not goal.proven]
            if not cut_short or not self._improves(cut_short[0], matrices[cut_short[0]], clock):
                return
            first = cut_short[0] + 1

    def _improves(self, index: int, matrix: Matrix, clock: Clock) -> bool:
        """Pursues an earlier goal again. Unless it gains, the later goals keep what they reached."""
        before = self.reached, self.x, self.matrix, self._gpus_state
        self.reached, self.matrix = self.reached[:index], matrix
        self._pursue(self.model.goals[index], clock.share(0.8))
        again = self.reached[index:]
        if again and again[0].value > before[0][index].value:
            return True
        self.reached, self.x, self.matrix, self._gpus_state = before
        self.reached[index : index + 1] = [goal for goal in again if goal.proven] or self.reached[index : index + 1]
        return False

    def reach_again(self, known: Sequence[Reached], clock: Clock) -> bool:
        """Pursues each goal only until it has what another search proved to be the best. Says whether all do."""
        for index, (goal, best) in enumerate(zip(self._main_goals, known, strict=True)):
            stage = clock.share(goal.effort / sum(later.effort for later in self._main_goals[index:]))
            if not self._pursue(goal, stage, round(best.value / goal.unit)) or self.reached[-1].value < best.value:
                return False
            self.reached[-1] = best
        return True

    def break_ties(self, clock: Clock, seconds: float) -> None:
        """Each gets `seconds` at most: a plan that was proven in a moment should not take long to tidy."""
        goals = [goal for goal in self.model.goals if goal.tie_break]
        met = len(self.reached) == len(self._main_goals) and not any(
            goal.name == "shortfall" and goal.value for goal in self.reached
        )
        for index, goal in enumerate(goals if met else ()):
            stage = clock.share(goal.effort / sum(later.effort for later in goals[index:]))
            if clock.over or not self._pursue(goal, stage.within(seconds)):
                break

    def meet_demands(self, clock: Clock) -> Reached | None:
        """Pursues the shortfall alone, and gives up as soon as some is proven."""
        self._pursue(self.model.goals[0], clock, enough=0)
        return self.reached[0] if self.reached else None

    def most_gpus_in(self, groups: list[Group], clock: Clock) -> int | None:
        """A ceiling on what these groups hold, with the site to themselves."""
        free = np.flatnonzero(np.isin(self.matrix.homes, [-1, *(group.family for group in groups)]))
        gpus = self.gpus_vector[free]
        if not gpus.any():
            return 0
        answer, step = (
            highs.Relaxation(self.matrix.alone(free), gpus).solve(clock),
            int(np.gcd.reduce(gpus.astype(int))),
        )
        return None if answer is None else step * math.floor(gpus @ answer.x / step + 1e-3)

    def _pursue(self, goal: Goal, clock: Clock, enough: float = math.inf) -> bool:
        """Says whether the next goal may follow."""
        vector, self.phase = self.model.vector(goal.terms), goal.phase
        self._tighten_gates(goal, clock.share(0.3))
        if (x := self.with_ties(self.x, vector)) is None:
            return False
        if goal.name == "gpus":
            self._climb_to(float(vector @ x))
        stop_gap = self.scenario.stop_gap if goal.name in OBJECTIVES else 0
        state = self._state = State(self.matrix, vector, x, clock, stop_gap, enough)
        if goal.name == "gpus":
            self._gpus_state = state
        repair = None if goal.tie_break else partial(self._repair, vector)
        self.plain &= maximise(state, self.settings, self.scenario.seed, repair)
        bound = state.bound * goal.unit if state.bounded else None
        self.reached.append(Reached(goal.name, state.value * goal.unit, bound, goal.tie_break, clock.over))
        self.x, self.matrix = state.x, self.matrix.keeping(vector, state.value)
        return goal.name != "shortfall" or state.value == 0

    def _repair(self, goal: Vector, rough: Vector) -> Vector | None:
        ledger = self.model.ledger
        if ledger.problem.has_periods:
            mended = thriftiest(first_fit_in_turn(ledger, rough_periods(self.model, rough)))
        else:
            mended = first_fit(ledger, rough_plan(self.model, rough), spare_support=True)
        return self.with_ties(self.model.encode(mended), goal)

    def with_ties(self, x: Vector, goal: Vector) -> Vector | None:
        """Keeps the racks of x, and works out the columns that tie them together."""
        matrix, steps = self.matrix, self.model.vector(dict.fromkeys(self.model.program.steps, 1))
        ties = np.flatnonzero((matrix.homes < 0) & (steps == 0))
        if len(ties) and (goal[ties].any() or not matrix.admits(x)):
            part, _ = matrix.around(ties, x, matrix.rows @ x)
            if (values := highs.solve(part, goal[ties], clock=Clock.running_for(LONGEST_TYING)).x) is not None:
                x = x.copy()
                x[ties] = values
        return x if matrix.admits(x) else None

    def _climb_to(self, gpus: float) -> None:
        """Every better plan is past these site-wide steps. Left open, the cheap early ones flatter the relaxation."""
        steps = self.model.program.steps.items()
        passed = {on: 1 for on, step in steps if step.rule.scope == "site" and step.beyond_gpus < gpus}
        if passed:
            self.matrix = replace(self.matrix, least=self.model.vector(passed))

    def _tighten_gates(self, goal: Goal, clock: Clock) -> None:
        """A pod that is half in use holds half of the most that it could. Without that, the bound says little."""
        rows = []
        for switch, groups in goal.gates:
            if (most := self.most_gpus_in(groups, clock)) is not None:
                row = self.gpus_vector * np.isin(self.matrix.homes, [group.family for group in groups])
                row[self.model.column[switch]] = -most
                rows.append(sparse.csr_array(row[None, :]))
        if rows:
            self.matrix = self.matrix.with_rows(sparse.vstack(rows), np.zeros(len(rows)))
