"""The one place that talks to HiGHS."""

from collections.abc import Callable, Mapping
from dataclasses import replace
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
SHAVES = 3
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4
# Seconds that a solve may run without a look at the clock, so that a run stops promptly.
LONGEST_SILENCE = 1.0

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
    seconds: float,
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
    options = {"time_limit": max(seconds, 0.001), "mip_rel_gap": 0.0, **options}
    highs, _ = _load(part, goal, whole=True, options=options)
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    if watch:
        highs.cbMipInterrupt += lambda event: event.interrupt(watch(-event.data_out.mip_dual_bound, None))
        highs.cbMipImprovingSolution += lambda event: _pass_on(event, watch)
    if best:
        highs.cbMipUserSolution += lambda event: _hand_over(event, best(), goal)
    x, bound = _run(highs)
    # A solution within the solver's tolerance may break a row with fine factors. Keep clear of that row and try again.
    shaved = part
    for attempt in range(SHAVES):
        if x is None or part.admits(x):
            break
        margin = np.ceil(abs(part.rows).sum(axis=1) * 1e-6 * 10**attempt) * (part.rows @ x > part.high)
        shaved = replace(shaved, high=shaved.high - margin)
        briefly = {**options, "time_limit": min(options["time_limit"], LONGEST_SILENCE) / SHAVES}
        x, _ = _run(_load(shaved, goal, whole=True, options=briefly)[0])
    return Answer(x if x is not None and part.admits(x) else None, bound)


def solve_mixed(
    part: Part,
    goal: Vector,
    whole: NDArray[np.bool_],
    clock: Clock,
    start: Vector | None = None,
    options: Mapping[str, Any] = PROVE,
) -> Answer:
    """Maximises with only some columns whole. The solution is a hint, and is not checked."""
    options = {**options, "time_limit": max(clock.left, 0.001), "mip_rel_gap": 2e-4}
    highs, _ = _load(part, goal, whole=whole, options=options)
    if start is not None:
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    highs.cbMipInterrupt += lambda event: event.interrupt(clock.over)
    x, bound = _run(highs)
    if not whole.any():  # HiGHS then solves a linear program, and leaves its bound on whole solutions at zero.
        bound = -highs.getInfo().objective_function_value if highs.getModelStatus() == Status.kOptimal else np.inf
    return Answer(None if x is None else np.array(highs.getSolution().col_value), bound)


def _pass_on(event: highspy.HighsCallbackEvent, watch: Callable[[float, Vector | None], bool]) -> None:
    watch(np.inf, np.round(event.data_out.mip_solution))


def _hand_over(event: highspy.HighsCallbackEvent, x: Vector, goal: Vector) -> None:
    if event.data_in and goal @ x > -event.data_out.mip_primal_bound + 0.5:
        event.data_in.setSolution(x)


def _run(highs: highspy.Highs) -> Answer:
    highs.run()
    status, info = highs.getModelStatus(), highs.getInfo()
    if status == Status.kInfeasible:
        return Answer(None, -np.inf)
    x = np.round(highs.getSolution().col_value) if info.primal_solution_status == 2 else None
    trusted = status in (Status.kOptimal, Status.kTimeLimit, Status.kInterrupt, Status.kSolutionLimit)
    return Answer(x, -info.mip_dual_bound if trusted else np.inf)


class Relaxation:
    """The linear relaxation, kept warm between changes."""

    def __init__(self, part: Part, goal: Vector, options: Mapping[str, Any] | None = None) -> None:
        self.highs, self.scale = _load(part, goal, whole=False, options=options or {})

    def solve(self, clock: Clock) -> Relaxed | None:
        """None if it is infeasible, or time ran out."""
        highs, status = self.highs, Status.kTimeLimit
        while status == Status.kTimeLimit and not clock.over:
            highs.setOptionValue("time_limit", highs.getRunTime() + min(clock.left, LONGEST_SILENCE))
            highs.run()
            status = highs.getModelStatus()
        if status != Status.kOptimal:
            return None
        solution = highs.getSolution()
        return Relaxed(np.array(solution.col_value), -np.array(solution.row_dual) * self.scale)

    def set_goal(self, goal: Vector) -> None:
        self.highs.changeColsCost(len(goal), np.arange(len(goal), dtype=np.int32), -goal)
        # The last solution stays feasible, which suits the primal simplex method.
        self.highs.setOptionValue("simplex_strategy", PRIMAL_SIMPLEX if self.highs.getBasis().valid else DUAL_SIMPLEX)

    def set_bounds(self, columns: Indices, least: Vector, most: Vector) -> None:
        self.highs.changeColsBounds(len(columns), columns.astype(np.int32), least, most)
        self.highs.setOptionValue("simplex_strategy", DUAL_SIMPLEX)
