"""Turns the relaxation's fractions into a plan: first the switches, such as each pod's profile, then cell by cell."""

import threading
from dataclasses import replace

import numpy as np

from optimizer.search import highs
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxation
from optimizer.search.matrix import Indices, Matrix, Part, Vector
from optimizer.search.settings import Settings
from optimizer.search.structure import Structure
import os

E = lambda k, d: float(os.environ.get(k, d))
TOLERANCE = 1e-5
LOOKAHEAD_CELLS = int(E("LOOK", 3))
QUICK = {
    "mip_max_nodes": int(E("RN", 30)),
    "mip_find_analytic_centre": False,
    "mip_detect_symmetry": False,
    "mip_allow_restart": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": bool(E("RINS", 1)),
    "mip_heuristic_run_rens": bool(E("RENS", 1)),
    "mip_heuristic_run_root_reduced_cost": bool(E("RRC", 1)),
    "mip_pscost_minreliable": int(E("REL", 8)),
    "mip_allow_cut_separation_at_nodes": bool(E("CUTS", 1)),
    "mip_pool_soft_limit": int(E("POOL", 10000)),
    "mip_heuristic_run_zi_round": bool(E("ZI", 0)),
    "mip_heuristic_run_shifting": bool(E("ZI", 0)),
}


class Rounding:
    """Each thread works along a lane of its own, and passes the room that it leaves on to its next cell."""

    def __init__(
        self, structure: Structure, goal: Vector, walk_goal: Vector, x: Vector, settings: Settings, step: float
    ) -> None:
        self.structure, self.matrix, self.settings = structure, structure.matrix, settings
        self.goal, self.walk_goal, self.step = goal, walk_goal, step
        self.x = x.copy()
        self.least, self.most = self.matrix.least.copy(), self.matrix.most_in_plans.copy()
        self.claimed = np.zeros(len(self.matrix.high))
        self.lock = threading.Lock()

    def _cut_out(self, free: Indices, lanes: int) -> Part:
        with self.lock:
            x = self.x.copy()
        activity = self.matrix.rows @ x
        part, rows = self.matrix.around(free, x, activity)
        # Other lanes are using a link at the same time, so each may take only its share of the room.
        room = np.maximum(self.matrix.high[rows] - activity[rows], 0)
        shared = (self.structure.block_of_row[rows] < 0) * room * (1 - 1 / lanes)
        return replace(
            part,
            low=part.low - TOLERANCE,
            high=part.high - shared + TOLERANCE,
            least=self.least[free],
            most=self.most[free],
        )

    def _store(self, free: Indices, values: Vector) -> None:
        with self.lock:
            self.x[free] = values

    def settle_switches(self, clock: Clock) -> None:
        districts = self._districts()
        lanes = min(self.settings.threads, len(districts))
        side_by_side(lambda groups: self._dive(groups, lanes, clock), districts, lanes)

    def _districts(self) -> list[Indices]:
        blocks = self.structure.block_of_group
        count = max(1, round(len(blocks) / self.settings.district_groups))
        return [np.flatnonzero(np.isin(blocks, run)) for run in np.array_split(np.unique(blocks), count) if len(run)]

    def _dive(self, groups: Indices, lanes: int, clock: Clock) -> None:
        free = np.flatnonzero(np.isin(self.structure.block_of_column, self.structure.block_of_group[groups]))
        sets = [np.searchsorted(free, each) for each in self.matrix.switches if each[0] in free]
        if not sets:
            return
        part = self._cut_out(free, lanes)
        least, most, goal = part.least.copy(), part.most.copy(), self.walk_goal[free]
        solver = Relaxation(part, goal)
        answer = solver.solve(clock)
        while sets and answer:
            x = answer.x
            switches = sets.pop(int(np.argmax([x[each].max() for each in sets])))
            tried = []
            ranked = switches[np.argsort(-x[switches])]
            for option in [*ranked, *([-1] if len(switches) == 1 else [])]:
                on = (switches == option).astype(float)
                solver.set_bounds(switches, on, on)
                if trial := solver.solve(clock):
                    tried.append((goal @ trial.x, on, trial))
                    if goal @ trial.x >= goal @ x - self.step / 8:
                        break
            if not tried:
                return
            _, on, answer = max(tried, key=lambda trial: trial[0])
            solver.set_bounds(switches, on, on)
            least[switches] = most[switches] = on
        if answer:
            self._store(free, answer.x)
            self.least[free], self.most[free] = least, most

    def round_cells(self, clock: Clock) -> None:
        cells = self.structure.cells(self.settings.cell_groups)
        blocks = np.array([self.structure.block_of_group[cell[0]] for cell in cells])
        runs = [run for run in np.array_split(np.unique(blocks), self.settings.threads) if len(run)]
        lanes = [[cell for cell, block in zip(cells, blocks, strict=True) if block in run] for run in runs]
        lasts = [lane[-1] for lane in lanes]
        if len(lanes) > 1:
            side_by_side(
                lambda lane: self._round_lane(lane, len(lane) - 1, len(lanes), clock.share(0.9)), lanes, len(lanes)
            )
        else:
            lasts = lanes[0]
        self._round_lane(lasts, len(lasts), 1, clock)

    def _round_lane(self, cells: list[Indices], count: int, lanes: int, clock: Clock) -> None:
        for index in range(count):
            if clock.over:
                return
            groups = np.concatenate(cells[index : index + 1 + LOOKAHEAD_CELLS])
            free = self.structure.columns_of(groups)
            homes = self.matrix.homes[free]
            last = lanes == 1 and index == count - 1
            whole = np.isin(free, self.structure.columns_of(cells[index]))
            part = self._cut_out(free, lanes)
            seconds = min(highs.LONGEST_SILENCE, 2 * clock.left / (count - index))
            goal = self.goal if last else self.walk_goal
            answer = highs.solve(
                part,
                goal[free],
                seconds=seconds,
                whole=whole,
                options=QUICK | {"mip_abs_gap": self.step * E("RG", 0.5)},
            )
            if answer.x is not None:
                self._store(free, answer.x)
