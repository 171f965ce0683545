"""From a problem to a checked plan: first fit, then each goal in turn, then a tidy layout."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from optimizer.checking.check import DEMANDS, find_faults
from optimizer.model.assembly import Model
from optimizer.placing.arranging import arranged
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.scheduling import Wanted, first_fit_in_turn, merit, postpone_purchases, thriftiest
from optimizer.placing.tidy import drop_spare_support, fill_racks, take_back_moves
from optimizer.search.clock import Clock, OutOfTime
from optimizer.search.settings import Settings
from optimizer.site.problem import Plan, Problem
from optimizer.solving.chaining import solve_in_turn
from optimizer.solving.packing import pack_tightly
from optimizer.solving.stages import Reached, Stages

# Time is kept back at the end in multiples of what first fit took, since all of it grows alike with site and machine.
TIDYING_EFFORT, MOST_TIDYING_SHARE = 1.6, 0.15
REPORTING_EFFORT, REPORTING_EFFORT_OVER_TIME = 1.3, 2.6
# Planning one period at a time gets this share of the time, or is left to first fit if that is less than this effort.
IN_TURN_SHARE, IN_TURN_EFFORT = 0.15, 5
# In seconds. On a small site, the search may overrun by more than arranging takes.
ARRANGING_GRACE = 0.25
# A proven plan is sought again with so many seconds' worth of counted work, then with more, for so many real seconds.
FIRST_RETRACING, MORE_RETRACING, LEAST_RETRACING_SECONDS = 3.0, 3, 60.0
# Settling on its layout may pass the time limit by so much.
OVERTIME_SECONDS, OVERTIME_SHARE = 0.25, 0.08
LEAST_TIE_BREAK_SECONDS, RETRACED_TIE_BREAK_SECONDS = 1.0, 0.3


class BrokenPlan(RuntimeError):
    """The search made a plan that the check refuses. It is never shown."""


class InTurn(NamedTuple):
    """What planning one period at a time gave, and whether each period was proven near its own best."""

    plan: Plan
    settled: bool


@dataclass(frozen=True)
class Outcome:
    occupancy: Occupancy
    plan: Plan
    first_fit_gpus: int
    goals: list[Reached]
    shortfalls: list[str]  # what the scenario demands and the plan lacks
    out_of_time: bool
    repeatable: bool  # whether another run with the same seed that ends proven gives this very layout
    in_turn: InTurn | None = None

    def goal(self, name: str) -> Reached | None:
        return next((goal for goal in self.goals if goal.name == name), None)


class Solver:
    """One run. Other threads may call `look` while it works."""

    def __init__(self, problem: Problem, clock: Clock, settings: Settings | None = None) -> None:
        self.problem, self.clock, self.settings = problem, clock, settings or Settings()
        self._phase: str | None = "First fit"
        self._start_gpus, self._effort = 0, 0.0
        self._stages: Stages | None = None
        self._out_of_time = self._repeatable = False
        self._in_turn: InTurn | None = None
        self._overtime = OVERTIME_SECONDS + OVERTIME_SHARE * clock.left

    def look(self) -> tuple[int, int | None, str]:
        """The GPUs of the best plan so far, the bound, and what is going on."""
        if stages := self._stages:
            return stages.gpus, stages.bound, self._phase or stages.phase
        return self._start_gpus, None, self._phase or ""

    def run(self, previous: Plan | None = None, *, tidy: bool = True, enough_gpus: float = math.inf) -> Outcome:
        began, ledger = time.monotonic(), Ledger(self.problem)
        over_time = self.problem.has_periods
        occupancy = first_fit_in_turn(ledger) if over_time else first_fit(ledger)
        first_fit_gpus = self._start_gpus = occupancy.total_gpus
        effort = self._effort = time.monotonic() - began
        if previous and previous.racks:
            kept = first_fit_in_turn(ledger, _by_period(ledger, previous)) if over_time else first_fit(ledger, previous)
            occupancy = max(kept, occupancy, key=merit)
            self._start_gpus = occupancy.total_gpus
        until_report = self.clock.keeping(effort * (REPORTING_EFFORT_OVER_TIME if over_time else REPORTING_EFFORT))
        occupancy = self._search(occupancy, until_report, tidy, enough_gpus)
        self._phase = "Checking the plan"
        until_report = until_report.after(self._overtime * self._repeatable)
        if over_time:
            occupancy = thriftiest(occupancy)
        else:
            drop_spare_support(occupancy)
            take_back_moves(occupancy)
        fill_racks(occupancy)
        postpone_purchases(occupancy)
        occupancy, plan = _laid_out(occupancy, until_report) if tidy else (occupancy, occupancy.plan())
        faults = find_faults(self.problem, plan)
        for fault in faults:
            if fault.rule not in DEMANDS:
                raise BrokenPlan(fault.sentence)
        goals = self._stages.reached if self._stages else []
        shortfalls, repeatable = [fault.sentence for fault in faults], self._repeatable and not until_report.over
        return Outcome(occupancy, plan, first_fit_gpus, goals, shortfalls, self._out_of_time, repeatable, self._in_turn)

    def _search(self, start: Occupancy, clock: Clock, tidy: bool, enough_gpus: float) -> Occupancy:
        self._phase, began = "Building the model", clock.now
        try:
            stages = self._stages_from(start, clock, enough_gpus)
        except OutOfTime:
            self._out_of_time = True
            return start
        self._stages, self._phase = stages, None
        clock = clock.keeping(min(self._effort * TIDYING_EFFORT, clock.left * MOST_TIDYING_SHARE))
        if tidy and self.problem.earlier:
            self._start_from_periods_in_turn(stages, start, clock.share(IN_TURN_SHARE))
        main = clock.share(stages.main_share() if tidy and not self.problem.earlier else 1)
        stages.pursue_goals(main)
        self._out_of_time = main.over or any(goal.out_of_time and not goal.proven for goal in stages.reached)
        if tidy:
            stages = self._tidied(stages, start, clock, clock.now - began)
        return stages.model.decode(stages.x)

    def _start_from_periods_in_turn(self, stages: Stages, start: Occupancy, clock: Clock) -> None:
        self._phase = "Planning one period at a time, to compare"
        found, settled = solve_in_turn(stages, clock) if clock.left > IN_TURN_EFFORT * self._effort else (start, False)
        self._in_turn, self._phase = InTurn(found.plan(), settled), None
        if merit(found) > merit(start):
            stages.x, stages.plain = stages.model.encode(found), False

    def _tidied(self, stages: Stages, start: Occupancy, clock: Clock, spent: float) -> Stages:
        """Threads and the clock decide which of the best plans is met. So a proven one is sought again without them."""
        again, seconds, late = stages if stages.proven else None, LEAST_TIE_BREAK_SECONDS, clock.after(self._overtime)
        if again and not (again.plain and self.problem.scenario.target_gpus is None):
            self._phase = "Settling on a layout that every run gives"
            seconds = seconds if again.plain else RETRACED_TIE_BREAK_SECONDS
            again = self._retraced(stages, start, late.within(max(LEAST_RETRACING_SECONDS, 10 * spent)))
        if again:
            again.break_ties(late.counting(math.inf), seconds)
            self._repeatable = not late.over
        elif not self.problem.earlier:  # Scheduling does more for a large roadmap than a search of its ties.
            stages.break_ties(clock, max(seconds, spent / 4))
        self._stages, self._phase = again or stages, None
        return self._stages

    def _retraced(self, proven: Stages, start: Occupancy, clock: Clock) -> Stages | None:
        seconds = FIRST_RETRACING
        while not clock.over:
            counted = clock.counting(seconds)
            with suppress(OutOfTime):
                stages = self._stages_from(start, counted, math.inf)
                if stages.reach_again(proven.reached, counted):
                    return stages
            seconds *= MORE_RETRACING
        return None

    def _stages_from(self, start: Occupancy, clock: Clock, enough_gpus: float) -> Stages:
        def modelled(occupancy: Occupancy) -> Stages:
            model = Model(occupancy.ledger, occupancy, self.settings.most_arrivals, clock=clock)
            return Stages(model, occupancy, self.settings, enough_gpus)

        stages, target = modelled(start), self.problem.scenario.target_gpus
        packed = (
            pack_tightly(stages, target, clock.share(0.6), self.settings)
            if target and self.problem.scenario.objective == "target"
            else None
        )
        return modelled(packed) if packed else stages


def _by_period(ledger: Ledger, plan: Plan) -> list[Wanted]:
    """What is in no period of this scenario is wanted in the first."""
    names, wanted = [then.period.name for then in ledger.periods], list[Wanted]()
    for name in names:
        own = {name} if wanted else {name, *({rack.period for rack in plan.racks} - set(names))}
        racks = tuple(rack for rack in plan.racks if rack.period in own)
        wanted.append(Wanted(Plan(racks, plan.moves, tuple(each for each in plan.upgrades if each.period == name)), 0))
    return wanted


def _laid_out(occupancy: Occupancy, clock: Clock) -> tuple[Occupancy, Plan]:
    ledger, clock = occupancy.ledger, clock.after(ARRANGING_GRACE)
    while True:
        plan = arranged(ledger, occupancy.plan(), lambda: clock.over)
        occupancy = Occupancy.of(ledger, plan)
        if not ledger.problem.has_periods:
            take_back_moves(occupancy)  # The new places may make a move needless.
        if len(occupancy.moves) == len(plan.moves):
            return occupancy, plan
