"""Describes the variables as simple counts, of servers or of support racks in a group, for the random walk."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pulp
from scipy import sparse

from optimizer.model.choices import Choice, Program, Terms
from optimizer.search.matrix import Slots
from optimizer.site.amounts import ONE

LEAST_SIZE_KW = 0.001


class _Slot(NamedTuple):
    choice: Choice
    unit: Terms
    rack: Terms
    tally: Terms
    full: int


def slots_of(program: Program, column: Mapping[pulp.LpVariable, int]) -> Slots:
    found = []
    # Where racks are the objective, their number does not follow from the servers.
    choices = [*program.choices, None] if program.scenario.objective != "racks" else []
    for choice, following in pairwise(choices):
        if choice and following and following.kind == "servers":
            racks, fewer, full = choice.variable, following.variable, choice.servers
            found.append(_Slot(choice, {fewer: -1}, {racks: 1, fewer: full}, {racks: full, fewer: -1}, full))
        elif choice and choice.kind in ("racks", "support"):
            unit = {choice.variable: 1} | ({choice.total: 1} if choice.total is not None else {})
            found.append(_Slot(choice, unit, {}, {choice.variable: 1}, 1))

    def rows(terms: list[Terms]) -> sparse.csr_array:
        starts = np.cumsum([0, *map(len, terms)])
        factors, columns = [f for each in terms for f in each.values()], [column[v] for each in terms for v in each]
        return sparse.csr_array(
            (np.array(factors, float), np.array(columns, np.intp), starts), (len(terms), len(column))
        )

    kinds = {rule: kind for kind, rule in enumerate([None, *program.scenario.support.values()])}
    return Slots(
        unit=rows([slot.unit for slot in found]),
        rack=rows([slot.rack for slot in found]),
        count=rows([slot.tally for slot in found]),
        column=np.array([column[slot.choice.variable] for slot in found], np.intp),
        group=np.array([slot.choice.group.family for slot in found if slot.choice.group], np.intp),
        kind=np.array([kinds[slot.choice.support] for slot in found], np.intp),
        full=np.array([slot.full for slot in found], np.intp),
        most=np.array([slot.full * slot.choice.most for slot in found], np.intp),
        size=np.array([max(LEAST_SIZE_KW, slot.choice.load.power / ONE / slot.full) for slot in found]),
    )
