"""The proven gap against time, beside the merged model in one piece on HiGHS and on CP-SAT.

    python -m benchmarks.curves [hall building campus]

Each method has a process of its own, on the generator's mixed site. The clock starts once the site is read, so building
the model counts. The solvers get the model that Hallplan searches, and first fit's plan to start from. HiGHS has one
thread, as its search can use no more. CP-SAT has as many as Hallplan. It comes with `scripts/benchmark`.
"""

import math
import multiprocessing
import queue
import sys
import time
from collections.abc import Callable
from itertools import pairwise

from benchmarks.planning import usual_limit
from inventory.generator.synthetic import SIZES, synthetic_site
from inventory.sitefile.fields import Document
from inventory.sitefile.resolution import resolve
from optimizer.jobs import plan_site
from optimizer.model.assembly import Model
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.search import highs
from optimizer.search.clock import Clock, default_threads
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.site.reading import read_problem
from optimizer.solving.running import collect_garbage_seldom
from optimizer.solving.stages import Stages

SEED, MOMENTS = 11, (0.1, 0.2, 0.3, 0.5, 1)
# Is told the best plan's GPUs, and the bound.
Report = Callable[[float, float | None], None]


def hallplan(document: Document, clock: Clock, report: Report) -> None:
    plan_site(document, time_limit=clock.left, on_progress=lambda now: report(now.gpus, now.bound))


def merged(document: Document, clock: Clock, report: Report) -> tuple[State, Callable[..., bool]]:
    """The state checks every solution against the model's exact rows."""
    start, settings = first_fit(Ledger(read_problem(document))), Settings()
    stages = Stages(Model(start.ledger, start, settings.most_arrivals), start, settings)
    state = State(stages.matrix, stages.gpus_vector, stages.with_ties(stages.x, stages.gpus_vector), clock)

    def watch(bound, x=None) -> bool:
        state.prove(bound)
        if x is not None:
            state.offer(x)
        report(state.value, state.bound if state.bounded else None)
        return state.done

    return state, watch


def merged_on_highs(document: Document, clock: Clock, report: Report) -> None:
    state, watch = merged(document, clock, report)
    answer = highs.solve(state.matrix, state.goal, clock=clock, start=state.x, options={}, watch=watch)
    watch(answer.bound, answer.x)


def merged_on_cp_sat(document: Document, clock: Clock, report: Report) -> None:
    import numpy as np
    from ortools.sat.python import cp_model

    state, watch = merged(document, clock, report)
    matrix, model, weighted = state.matrix, cp_model.CpModel(), cp_model.LinearExpr.weighted_sum
    columns = [model.new_int_var(0, int(most), "") for most in matrix.most]
    for (start, end), low, high in zip(pairwise(matrix.rows.indptr), matrix.low, matrix.high, strict=True):
        terms = [columns[index] for index in matrix.rows.indices[start:end]]
        total = weighted(terms, matrix.rows.data[start:end].astype(int).tolist())
        model.add_linear_constraint(total, cp_model.INT_MIN if math.isinf(low) else int(low), int(high))
    model.maximize(weighted(columns, state.goal.astype(int).tolist()))
    for column, value in zip(columns, state.x, strict=True):
        model.add_hint(column, int(value))

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            watch(self.best_objective_bound, np.array(self.response_proto.solution, float))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = default_threads(), clock.left
    solver.best_bound_callback = watch
    solver.solve(model, Listener())


METHODS = {"Hallplan": hallplan, "Merged, HiGHS": merged_on_highs, "Merged, CP-SAT": merged_on_cp_sat}


def run(method: str, document: Document, limit: float, reports: multiprocessing.Queue) -> None:
    collect_garbage_seldom()
    began = time.monotonic()
    METHODS[method](document, Clock(began + limit), lambda *now: reports.put((time.monotonic() - began, *now)))
    reports.put(None)


def trace(method: str, document: Document, limit: float) -> list[tuple[float, float, float | None]]:
    """A solver that is silent past its limit is ended."""
    reports, found, end = multiprocessing.Queue(), [], time.monotonic() + limit + 2
    process = multiprocessing.Process(target=run, args=(method, document, limit, reports))
    process.start()
    try:
        while report := reports.get(timeout=max(0, end - time.monotonic())):
            found.append(report)
    except queue.Empty:
        if process.exitcode:
            sys.exit(f"{method} failed.")
    process.kill()
    process.join()
    return found


def main(sizes: list[str]) -> None:
    print(f"| Site | Method | {' | '.join(f'{moment:.0%}' for moment in MOMENTS)} | GPUs |")
    print("|---|---|" + "---:|" * (len(MOMENTS) + 1))
    for size in sizes or SIZES:
        document = resolve(synthetic_site(size, "mixed", SEED))
        limit = usual_limit(read_problem(document))
        for method in METHODS:
            found, gaps, gpus = trace(method, document, limit), [], 0.0
            for moment in MOMENTS:
                _, gpus, bound = [(0, 0, None), *(each for each in found if each[0] <= moment * limit)][-1]
                gaps.append(f"{1 - gpus / bound:.2%}" if bound else "none")
            print(f"| {size}, {limit} s | {method} | {' | '.join(gaps)} | {gpus:,.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
