"""Takes back, one at a time, each change of an upgrade that its GPUs can do without."""

from typing import Any

from optimizer.search.clock import Clock
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem
from optimizer.site.reading import read_plan, read_problem
from optimizer.solving.solve import Solver
from optimizer.studies.changes import checked_upgrade, thing_of, with_changes
from optimizer.studies.focus import focus_on, whole_site


def pared(
    document: Record,
    problem: Problem,
    upgrade: dict[str, Any],
    clock: Clock,
    halls: frozenset[str] | None = None,
    *,
    enough_gpus: int | None = None,
) -> dict[str, Any]:
    """The upgrade, planned again without each of its changes. With `halls`, only their racks are planned again.

    It keeps its GPUs, or `enough_gpus`. Its `pared` is false if time ran out before each change was tried.
    """
    needed: set[tuple[object, ...]] = set()
    while waiting := [change for change in upgrade["changes"] if thing_of(change) not in needed]:
        if clock.over:
            return upgrade | {"pared": False}
        thing = thing_of(
            min(waiting, key=lambda change: (change.get("needed") or change["after"]) / (change["before"] or 1))
        )
        needed.add(thing)
        others = [change for change in upgrade["changes"] if thing_of(change) != thing]
        lesser, plan = read_problem(with_changes(document, others)), read_plan(upgrade["plan"])
        focus = whole_site(lesser, plan) if halls is None else focus_on(lesser, plan, halls)
        enough = (enough_gpus or upgrade["gpus"]) - sum(map(problem.scenario.gpus_of, focus.held.racks))
        outcome = Solver(focus.problem, clock.share(1 / len(waiting))).run(focus.inside, tidy=False, enough_gpus=enough)
        if not outcome.shortfalls and outcome.occupancy.total_gpus >= enough:
            found = checked_upgrade(document, problem, focus.merged(outcome.plan), upgrade["base_gpus"])
            if found and thing not in map(thing_of, found["changes"]):
                upgrade = found
    return upgrade | {"pared": True}
