"""The reverse question: the smallest set of upgrades with which a number of GPUs fits.

The relaxation is asked for the least raising that reaches the target, again and again with small raises made dearer,
which leaves few limits raised. The site is planned with those, and the plan shows how much each really needs.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.tidy import drop_spare_support
from optimizer.search import highs
from optimizer.search.clock import Clock, default_threads
from optimizer.search.matrix import Vector
from optimizer.search.pricing import Box, Pricing
from optimizer.search.settings import Settings
from optimizer.search.structure import Structure
from optimizer.site import words
from optimizer.site.hardware import Record
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.solving.solve import Solver
from optimizer.studies.changes import against_base, checked_upgrade, things_changed
from optimizer.studies.elastic import Elastic
from optimizer.studies.paring import pared
from optimizer.studies.raising import with_limits_raised, with_more_supply, with_roomier_positions
from optimizer.studies.study import Study

REWEIGHTINGS = 4
# Whole racks fit less well than fractions, so the relaxation aims this much higher, and more with each failure.
ALLOWANCES = (0.008, 0.02, 0.05, 0.15)
EXACT_COLUMNS = 250
FURTHER = 4


def reach_target(
    study: Study, document: Record, problem: Problem, plan: Plan, target: int, bound: int | None
) -> dict[str, Any]:
    base = study.gpus = sum(map(problem.scenario.gpus_of, plan.racks))
    answer = {"target_gpus": target, "base_gpus": base, "base": {"gpus": base, "bound": bound}, "upgrades": []}
    if base >= target:
        return answer | {"sentence": f"The plan already has {base:,} GPUs, so {target:,} need no upgrade."}
    study.phase = "Looking for the limits to raise"
    # A limit may grow to twice what the target would need of it, if all grew alike.
    share = 2.0 * target / max(base, target / 20)
    most = None
    while True:
        before, (found, most) = most, _with_room_to_grow(study, document, problem, plan, target, share)
        if found:
            return {**answer, **found, "upgrades": [against_base(upgrade, bound) for upgrade in found["upgrades"]]}
        if most is None or most >= target - 1e-3:
            text = f"No set of upgrades that reaches {target:,} GPUs was found."
            return answer | {
                "sentence": text + (" Try a longer time limit." if most is None or study.clock.over else "")
            }
        if before is not None and most < before + 1:
            limits = "Even with far higher limits on power, cooling, weight and supply"
            remedy = "More need more usable positions, or denser builds."
            return answer | {"sentence": f"{limits}, at most {int(most + 1e-3):,} GPUs fit. {remedy}"}
        # A limit that is tiny today may be what is in the way. The floor is to blame only once more room buys nothing.
        share *= FURTHER


def _with_room_to_grow(
    study: Study, document: Record, problem: Problem, plan: Plan, target: int, share: float
) -> tuple[Record | None, float | None]:
    """The answer if limits that grow by `share` at most reach the target, and the most GPUs that they allow."""
    base = sum(map(problem.scenario.gpus_of, plan.racks))
    roomier = with_roomier_positions(problem, plan, share)
    most = None
    supplied = [with_more_supply(each, plan, share, everywhere=True) for each in (problem, roomier)]
    for looser in dict.fromkeys((problem, supplied[0], roomier, supplied[1])):
        if study.clock.over:
            return None, None
        search = _Search(study, looser, share, target)
        most = search.most_gpus()
        if most is not None and most >= target - 1e-3:
            upgrades = [checked_upgrade(document, problem, found, base) for found in search.plans(plan)]
            if best := min(filter(None, upgrades), key=lambda each: (things_changed(each), each["gpus"]), default=None):
                best = pared(document, problem, best, study.clock, enough_gpus=target)
                sentence = _sentence(best, target, search.fewest if looser is problem else None)
                return {"upgrades": [best], "sentence": sentence}, most
    return None, most


def _sentence(upgrade: Record, target: int, fewest: int | None) -> str:
    count = things_changed(upgrade)
    if not count:
        return f"{target:,} GPUs fit with no upgrade: a longer search found room."
    proof = "It is the smallest set that was found."
    if fewest == count:
        # The proof holds for the room that the limits had to grow, which is at least this much.
        proof = "No fewer shared limits would do, unless one were more than tripled."
    return f"{target:,} GPUs fit with {words.counted(count, 'upgrade')}. {proof}"


class _Search:
    def __init__(self, study: Study, problem: Problem, share: float, target: int) -> None:
        self.study, self.problem, self.share, self.target = study, problem, share, target
        self.elastic = Elastic(problem, share)
        self.fewest: int | None = None  # proven
        self.ceiling: float | None = None

    def _relax(self, goal: Vector, at_least: float | None, clock: Clock) -> Vector | None:
        matrix = self.elastic.matrix if at_least is None else self.elastic.matrix.keeping(self.elastic.gpus, at_least)
        pricing = Pricing(Structure(matrix, Settings()), goal, default_threads())
        relaxed = pricing.relax(clock, Box(matrix.least, matrix.most_in_plans))
        return None if relaxed is None else relaxed.x

    def most_gpus(self) -> float | None:
        x = self._relax(self.elastic.gpus, None, self.study.clock.share(0.4))
        self.ceiling = None if x is None else float(self.elastic.gpus @ x)
        return self.ceiling

    def plans(self, start: Plan) -> list[Plan]:
        found = []
        if len(self.elastic.gpus) <= EXACT_COLUMNS and (exact := self._solve_exactly(self.study.clock.share(0.3))):
            found.append(exact)
        for allowance in ALLOWANCES if self.fewest is None else ():
            if self.study.clock.over:
                break
            shares = self._few_raises(
                min(self.target * (1 + allowance), self.ceiling or 0), self.study.clock.share(0.4)
            )
            if shares is not None and (plan := self._plan_with(shares, start)):
                return [*found, plan]
        return found

    def _solve_exactly(self, clock: Clock) -> Plan | None:
        """Fewest limits, then no more GPUs than the target needs."""
        elastic = self.elastic
        matrix = elastic.matrix.keeping(elastic.gpus, self.target)
        matrix, count = replace(matrix, most=matrix.most_in_plans), elastic.on_raises(-1)
        first = highs.solve(matrix, count, clock=clock, watch=lambda *_: clock.over)
        if first.x is None:
            return None
        if first.bound < count @ first.x + 0.5:
            self.fewest = round(-count @ first.x)
        least = highs.solve(
            matrix.keeping(count, count @ first.x), -elastic.gpus, clock=Clock.running_for(0.5), start=first.x
        ).x
        occupancy = elastic.model.decode(first.x if least is None else least)
        drop_spare_support(occupancy)
        return occupancy.plan()

    def _few_raises(self, gpus: float, clock: Clock) -> dict[LimitKey, float] | None:
        elastic, raised = self.elastic, None
        weights = np.ones(len(elastic.keys))
        for _ in range(REWEIGHTINGS):
            if (x := self._relax(elastic.on_raises(-np.round(100 * weights)), gpus - 1e-3, clock)) is None:
                break
            raised = x[elastic.raises]
            weights = 1 / (raised / max(raised.max(initial=0), 1e-9) + 0.05)
        if raised is None:
            return None
        return {key: 1.2 * part * self.share for key, part in zip(elastic.keys, raised, strict=True) if part > 1e-6}

    def _plan_with(self, shares: dict[LimitKey, float], start: Plan) -> Plan | None:
        self.study.phase = f"Planning with {words.counted(len(shares), 'limit')} raised"
        solver = Solver(with_limits_raised(self.problem, shares), self.study.clock.share(0.6))
        outcome = solver.run(start, tidy=False, enough_gpus=self.target)
        if outcome.shortfalls or outcome.occupancy.total_gpus < self.target:
            return None
        _shed_surplus(outcome.occupancy, self.target, shares)
        return outcome.occupancy.plan()


def _shed_surplus(occupancy: Occupancy, target: int, raised: dict[LimitKey, float]) -> None:
    """Takes away the servers beyond the target, from the least raised limits first, so that some need no raising."""
    scenario = occupancy.scenario

    def relief(item: Item) -> float:
        shares = (raised.get(occupancy.ledger.keys[limit].owner) for limit, _ in occupancy.needs(item))
        return sum(1 / share for share in shares if share)

    loose = [item for item in occupancy.items if item.fill and not item.order and not item.group.pinned]
    for item in sorted(loose, key=relief, reverse=True):
        fill = item.fill
        while fill and occupancy.items[item] and not item.gpus % scenario.block_gpus:
            spare_servers = occupancy.servers[fill] - scenario.builds[fill.build].at_least
            if occupancy.total_gpus - item.gpus < target or item.servers > spare_servers:
                break
            occupancy.add(item, -1)
    drop_spare_support(occupancy)
