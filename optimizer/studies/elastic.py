"""The model in which raising a limit is a decision. It finds the limits that only pay when raised together."""

import numpy as np
import pulp

from optimizer.model.assembly import Model
from optimizer.model.choices import Program
from optimizer.model.limits import LimitRows, Pressure, add_limit
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.site.problem import LimitKey, Problem
from optimizer.studies.raising import with_limits_raised

MOST_ARRIVALS = 1_000


class _RaisableRows(LimitRows):
    """Each limit has today's room, or more if its switch is on. Twins each get a row: both must be raised."""

    def __init__(self, program: Program, today: Ledger, switches: dict[LimitKey, pulp.LpVariable]) -> None:
        self.today, self.switches = today, switches
        super().__init__(program)

    def select(self, pressing: dict[int, Pressure]) -> list[tuple[int, Pressure, int]]:
        rooms = ((limit, pressure, self.today.room[limit]) for limit, pressure in pressing.items())
        return [(limit, pressure, room) for limit, pressure, room in rooms if self.can_exceed(pressure, max(0, room))]

    def add(self, limit: int, pressure: Pressure, room: int) -> None:
        key = self.ledger.keys[limit].owner
        if key not in self.switches:
            self.switches[key] = self.program.add_variable("raise", 1)
        today, raised = max(0, room), max(0, self.ledger.room[limit])
        add_limit(self.program, self.terms(pressure), today, {self.switches[key]: raised - today})


class Elastic:
    def __init__(self, problem: Problem, share: float) -> None:
        ledger = Ledger(with_limits_raised(problem, dict.fromkeys(problem.ratings, share)))
        today, switches = Ledger(problem), dict[LimitKey, pulp.LpVariable]()
        self.model = Model(
            ledger, Occupancy(ledger), MOST_ARRIVALS, lambda program: _RaisableRows(program, today, switches)
        )
        self.keys = list(switches)
        self.raises = np.array([self.model.column[switch] for switch in switches.values()], np.intp)
        self.gpus = self.model.vector(self.model.gpus)
        matrix = self.model.matrix()
        self.matrix = matrix.keeping(-self.model.vector(self.model.program.shortfall), 0)

    def on_raises(self, values: float | np.ndarray) -> np.ndarray:
        vector = np.zeros(len(self.gpus))
        vector[self.raises] = values
        return vector
