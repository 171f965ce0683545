"""Stranded power and cooling: what a hall could still take if only limits of that kind counted.

For each hall this is a small linear program, which spreads a load of any shape over the hall's feeds or zones. A limit
that halls share counts in full for each, so the halls' figures do not add up.
"""

import numpy as np
from scipy import sparse

from optimizer.placing.occupancy import Occupancy
from optimizer.search.clock import Clock
from optimizer.search.highs import Relaxation
from optimizer.search.matrix import Part
from optimizer.site.amounts import AIR, LIQUID, ONE, PARTS, PEAK, POWER
from optimizer.site.problem import Hookup

SECONDS_FOR_A_HALL = 1.0


def spare_power_kw(occupancy: Occupancy) -> dict[str, float | None]:
    problem = occupancy.ledger.problem
    needs_feeds = 1 if problem.power and problem.scenario.redundancy else 0
    outlets = (
        Hookup(hookup.hall, feeds=hookup.feeds) for hookup in _hookups(occupancy) if hookup.feeds or not problem.power
    )
    return _spare(
        occupancy,
        [(h, POWER) for h in dict.fromkeys(outlets) if problem.power.fewest_feeds_left(h.feeds) >= needs_feeds],
    )


def spare_cooling_kw(occupancy: Occupancy) -> dict[str, float | None]:
    """Heat to air. Neither kind of cooling can stand in for the other, so the two are never added."""
    zoned = bool(occupancy.ledger.problem.zone_paths)
    air = [(Hookup(h.hall, air_zone=h.air_zone), AIR) for h in _hookups(occupancy) if h.air_zone or not zoned]
    return _spare(occupancy, list(dict.fromkeys(air)))


def spare_liquid_kw(occupancy: Occupancy) -> dict[str, float | None]:
    """Only for the halls that have liquid cooling."""
    liquid = [(Hookup(h.hall, liquid_zone=h.liquid_zone), LIQUID) for h in _hookups(occupancy) if h.liquid_zone]
    return _spare(occupancy, list(dict.fromkeys(liquid)))


def _hookups(occupancy: Occupancy) -> list[Hookup]:
    return list(dict.fromkeys(p.hookup.anywhere for p in occupancy.ledger.problem.positions.values() if not p.blocked))


def _spare(occupancy: Occupancy, outlets: list[tuple[Hookup, int]]) -> dict[str, float | None]:
    by_hall: dict[str, list[dict[int, float]]] = {}
    for hookup, field in outlets:
        shares: dict[int, float] = {}
        for limit, pressed_by, parts in occupancy.ledger.terms(hookup):
            if (POWER if pressed_by == PEAK else pressed_by) == field:
                shares[limit] = shares.get(limit, 0) + parts / PARTS
        by_hall.setdefault(hookup.hall or "", []).append(shares)
    return {hall: _most_load(occupancy, outlets) for hall, outlets in by_hall.items()}


def _most_load(occupancy: Occupancy, outlets: list[dict[int, float]]) -> float | None:
    """None where some outlet meets no limit, so that the amount is not known."""
    if not all(outlets):
        return None
    limits, rows = np.unique([limit for shares in outlets for limit in shares], return_inverse=True)
    columns = np.repeat(np.arange(len(outlets)), [len(shares) for shares in outlets])
    matrix = sparse.csr_array(([share for shares in outlets for share in shares.values()], (rows, columns)))
    room = np.array([max(0, occupancy.room[limit]) / ONE for limit in limits])
    part = Part(matrix, np.full(len(room), -np.inf), room, np.zeros(len(outlets)), np.full(len(outlets), np.inf))
    answer = Relaxation(part, np.ones(len(outlets))).solve(Clock.running_for(SECONDS_FOR_A_HALL))
    return None if answer is None else round(float(answer.x.sum()), 1)
