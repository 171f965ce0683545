"""The one place that talks to HiGHS."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from optimizer.search.clock import Clock
from optimizer.search.matrix import Indices, Part, Vector

SOLVER = f"HiGHS {highspy.Highs().version()}"
Status = highspy.HighsModelStatus
# Rows with larger factors are scaled down, to keep within the solver's tolerances.
COMFORTABLE_FACTOR = 2**14
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4
# Seconds that a solve may run without a look at the clock, so that a run stops promptly.
LONGEST_SILENCE = 1.0
# What a clock that counts work takes a solve to cost.
SECONDS_TO_START, SECONDS_PER_ITERATION, COLUMN_NODES_PER_SECOND = 0.02, 1e-4, 100_000

# Options for each kind of solve, chosen by measurement.
_LEAN = {"mip_heuristic_run_feasibility_jump": False, "mip_find_analytic_centre": False}
WHOLE = _LEAN | {"mip_heuristic_effort": 0.3}
THOROUGH = _LEAN | {
    "mip_allow_cut_separation_at_nodes": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
}
QUICK = THOROUGH | {"mip_heuristic_run_rins": False, "mip_max_nodes": 50, "mip_pool_soft_limit": 1}
PROVE = _LEAN | {
    "mip_allow_restart": False,
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
}


class Answer(NamedTuple):
    x: Vector | None  # whole, and exactly within every row
    bound: float  # -inf if nothing is feasible, inf if nothing is known


class Relaxed(NamedTuple):
    x: Vector
    prices: Vector  # what one more unit of each row is worth


def _load(
    part: Part, goal: Vector, *, whole: bool | NDArray[np.bool_], options: Mapping[str, Any]
) -> tuple[highspy.Highs, Vector]:
    highs = highspy.Highs()
    # One thread always: HiGHS fails silently if the number changes within a process.
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise ValueError(f"HiGHS refused the option {name}={value}")
    rows, scale = _scaled(part.rows)
    highs.passModel(
        len(goal), rows.shape[0], rows.nnz, int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0,
        -goal, part.least, part.most, part.low * scale, part.high * scale,
        rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data,
        np.broadcast_to(whole, len(goal)).astype(np.int32),
    )  # fmt: skip
    return highs, scale


def _scaled(rows: sparse.csr_array) -> tuple[sparse.csr_array, Vector]:
    if not rows.nnz or np.abs(rows.data).max() <= COMFORTABLE_FACTOR:
        return rows, np.ones(rows.shape[0])
    largest = np.maximum(abs(rows).max(axis=1).toarray().ravel(), 1)
    scale = 2.0 ** -np.maximum(0, np.ceil(np.log2(largest / COMFORTABLE_FACTOR)))
    return sparse.csr_array(sparse.diags_array(scale) @ rows), scale


def solve(
    part: Part,
    goal: Vector,
    *,
    clock: Clock,
    start: Vector | None = None,
    options: Mapping[str, Any] = WHOLE,
    watch: Callable[[float, Vector | None], bool] | None = None,
    best: Callable[[], Vector] | None = None,
) -> Answer:
    """Maximises over whole numbers.

    `watch` is given the bound and each better solution, unchecked, and ends the solve by returning True. `best` gives
    the best solution that other threads have found.
    """
    part = part.without_slack_rows()
    if not len(goal):
        return Answer(goal, 0) if part.admits(goal) else Answer(None, -np.inf)
    exact, solved, bound = np.zeros(len(part.high), bool), part, np.inf
    while True:
        padded = np.pad(goal, (0, len(solved.most) - len(goal)))
        highs, _ = _load(solved, padded, whole=True, options=_limited({"mip_rel_gap": 0.0, **options}, padded, clock))
        if start is not None:
            _start_from(highs, part.with_carries(start, exact))
        if best:
            highs.cbMipUserSolution += partial(_hand_over, best, partial(part.with_carries, chosen=exact), padded)
        if watch:
            highs.cbMipImprovingSolution += partial(_pass_on, watch, len(goal))
        x, proven = _run(highs, clock, watch and (lambda ceiling: watch(ceiling, None)))
        x, bound = None if x is None else x[: len(goal)], min(bound, proven)
        if x is None or not (broken := part.broken(x)).any():
            return Answer(x, bound)
        if clock.over or not (broken & ~exact).any():
            return Answer(None, bound)
        # The solution needed digits that the solver was not given, or its tolerance. It gets those, and loses that.
        exact = exact | broken
        solved, options = part.spelled_out(exact), {**options, "mip_feasibility_tolerance": 1e-9}


def solve_mixed(
    part: Part,
    goal: Vector,
    whole: NDArray[np.bool_],
    clock: Clock,
    start: Vector | None = None,
    options: Mapping[str, Any] = PROVE,
) -> Answer:
    """Maximises with only some columns whole. The solution is a hint, and is not checked."""
    highs, _ = _load(part, goal, whole=whole, options=_limited({**options, "mip_rel_gap": 2e-4}, goal, clock))
    if start is not None:
        _start_from(highs, start)
    x, bound = _run(highs, clock, lambda _: clock.over)
    if not whole.any():  # HiGHS then solves a linear program, and leaves its bound on whole solutions at zero.
        bound = -highs.getInfo().objective_function_value if highs.getModelStatus() == Status.kOptimal else np.inf
    return Answer(None if x is None else np.array(highs.getSolution().col_value), bound)


def _limited(options: Mapping[str, Any], goal: Vector, clock: Clock) -> dict[str, Any]:
    if not clock.work:
        return {**options, "time_limit": max(clock.left, 0.001)}
    nodes = min(options.get("mip_max_nodes", 2**30), 1 + int(clock.left * COLUMN_NODES_PER_SECOND / (20 + len(goal))))
    return {**options, "time_limit": max(clock.work.deadline.left, 0.001), "mip_max_nodes": nodes}


def _start_from(highs: highspy.Highs, x: Vector) -> None:
    highs.setSolution(len(x), np.arange(len(x), dtype=np.int32), x)


def _pass_on(watch: Callable[[float, Vector | None], bool], columns: int, event: highspy.HighsCallbackEvent) -> None:
    watch(np.inf, np.round(event.data_out.mip_solution)[:columns])


def _hand_over(
    best: Callable[[], Vector], widened: Callable[[Vector], Vector], goal: Vector, event: highspy.HighsCallbackEvent
) -> None:
    if event.data_in and goal @ (x := widened(best())) > -event.data_out.mip_primal_bound + 0.5:
        event.data_in.setSolution(x)


def _run(highs: highspy.Highs, clock: Clock, interrupt: Callable[[float], bool] | None) -> Answer:
    """`interrupt` is given each bound. Without it, only a finished search has a bound."""
    heard = np.inf

    def listen(event: highspy.HighsCallbackEvent) -> None:
        nonlocal heard
        heard = -event.data_out.mip_dual_bound
        event.interrupt(bool(interrupt and interrupt(heard)))

    if interrupt:
        highs.cbMipInterrupt += listen
    highs.run()
    status, info = highs.getModelStatus(), highs.getInfo()
    clock.charge(SECONDS_TO_START + max(0, info.simplex_iteration_count) * SECONDS_PER_ITERATION)
    if status == Status.kInfeasible:
        return Answer(None, -np.inf)
    x = np.round(highs.getSolution().col_value) if info.primal_solution_status == 2 else None
    if status == Status.kOptimal:
        return Answer(x, -info.mip_dual_bound)
    # At the end HiGHS rounds its bound with next to no tolerance, making 304 of 311.99997. The last raw one is safe.
    return Answer(x, heard if status in (Status.kTimeLimit, Status.kInterrupt, Status.kSolutionLimit) else np.inf)


class Relaxation:
    """The linear relaxation, kept warm between changes."""

    def __init__(self, part: Part, goal: Vector) -> None:
        # With presolve, a solve that is paused to look at the clock would start again from nothing.
        options = {"presolve": "off", "simplex_strategy": PRIMAL_SIMPLEX}
        self.highs, self.scale = _load(part, goal, whole=False, options=options)
        self.goal = goal

    def solve(self, clock: Clock, above: float = -np.inf) -> Relaxed | None:
        """None if it is infeasible, if it gains no more than `above`, or if time ran out."""
        highs = self.highs
        highs.setOptionValue("objective_bound", -above)
        if (status := self._run(clock)) == Status.kUnknown:  # The primal method can give up at a degenerate corner.
            highs.clearSolver()
            highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
            status = self._run(clock)
        if status != Status.kOptimal or -highs.getObjectiveValue() <= above:
            return None
        solution = highs.getSolution()
        return Relaxed(np.array(solution.col_value), -np.array(solution.row_dual) * self.scale)

    def _run(self, clock: Clock) -> highspy.HighsModelStatus:
        highs, status = self.highs, Status.kTimeLimit
        while status == Status.kTimeLimit and not clock.over:
            seconds = clock.work.deadline.left if clock.work else min(clock.left, LONGEST_SILENCE)
            highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
            highs.run()
            clock.charge(max(0, highs.getInfo().simplex_iteration_count) * SECONDS_PER_ITERATION)
            status = highs.getModelStatus()
        return status

    def set_goal(self, goal: Vector, *, afresh: bool = False) -> None:
        if np.array_equal(goal, self.goal) and self.highs.getBasis().valid:
            return
        self.goal = goal
        if afresh:
            self.highs.clearSolver()
        self.highs.changeColsCost(len(goal), np.arange(len(goal), dtype=np.int32), -goal)
        # The last solution stays feasible, which suits the primal simplex method.
        self.highs.setOptionValue("simplex_strategy", PRIMAL_SIMPLEX)

    def add_rows(self, rows: sparse.csr_array, high: Vector) -> None:
        rows, scale = _scaled(rows)
        starts, columns = rows.indptr.astype(np.int32), rows.indices.astype(np.int32)
        self.highs.addRows(len(high), np.full(len(high), -np.inf), high * scale, rows.nnz, starts, columns, rows.data)
        self.scale = np.concatenate([self.scale, scale])
        self.highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)

    def set_last_rows(self, high: Vector) -> None:
        rows = np.arange(len(self.scale) - len(high), len(self.scale), dtype=np.int32)
        low, high = np.full(len(rows), -np.inf), high * self.scale[rows]
        self.highs.changeRowsBounds(len(rows), rows, low, high)  # type: ignore[attr-defined]

    def set_bounds(self, columns: Indices, least: Vector, most: Vector) -> None:
        self.highs.changeColsBounds(len(columns), columns.astype(np.int32), least, most)
        if self.highs.getBasis().valid:
            self.highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
