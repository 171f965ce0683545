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
from optimizer.site.problem import Hookup, Problem

SECONDS_FOR_A_HALL, SECONDS_FOR_A_SITE = 1.0, 20.0


def spare_power_kw(occupancy: Occupancy) -> dict[str, float | None]:
    return _by_hall(occupancy, POWER)


def spare_cooling_kw(occupancy: Occupancy) -> dict[str, float | None]:
    """Heat to air. Neither kind of cooling can stand in for the other, so the two are never added."""
    return _by_hall(occupancy, AIR)


def spare_liquid_kw(occupancy: Occupancy) -> dict[str, float | None]:
    """Only for the halls that have liquid cooling."""
    return _by_hall(occupancy, LIQUID)


def spare_on_site(occupancy: Occupancy, field: int) -> float | None:
    """Of POWER, AIR or LIQUID, for all halls at once, so that a limit which they share counts once."""
    halls = _outlets(occupancy, field).values()
    return _most_load(occupancy, [shares for each in halls for shares in each], SECONDS_FOR_A_SITE) if halls else 0.0


def _by_hall(occupancy: Occupancy, field: int) -> dict[str, float | None]:
    return {hall: _most_load(occupancy, each, SECONDS_FOR_A_HALL) for hall, each in _outlets(occupancy, field).items()}


def _outlets(occupancy: Occupancy, field: int) -> dict[str, list[dict[int, float]]]:
    """For each hall, each way in which such a load can attach: the share of it that arrives at each limit."""
    problem, by_hall = occupancy.ledger.problem, dict[str, list[dict[int, float]]]()
    hookups = dict.fromkeys(each.hookup.anywhere for each in problem.positions.values() if not each.blocked)
    for outlet in dict.fromkeys(filter(None, (_outlet(problem, hookup, field) for hookup in hookups))):
        shares: dict[int, float] = {}
        for limit, pressed_by, parts in occupancy.ledger.terms(outlet):
            if (POWER if pressed_by == PEAK else pressed_by) == field:
                shares[limit] = shares.get(limit, 0) + parts / PARTS
        by_hall.setdefault(outlet.hall or "", []).append(shares)
    return by_hall


def _outlet(problem: Problem, hookup: Hookup, field: int) -> Hookup | None:
    if field == AIR:
        return Hookup(hookup.hall, air_zone=hookup.air_zone) if hookup.air_zone or not problem.zone_paths else None
    if field == LIQUID:
        return Hookup(hookup.hall, liquid_zone=hookup.liquid_zone) if hookup.liquid_zone else None
    survives = problem.power.fewest_feeds_left(hookup.feeds) >= problem.scenario.redundancy
    return Hookup(hookup.hall, feeds=hookup.feeds) if not problem.power or (hookup.feeds and survives) else None


def _most_load(occupancy: Occupancy, outlets: list[dict[int, float]], seconds: float) -> float | None:
    """None where some outlet meets no limit, so that the amount is not known."""
    if not all(outlets):
        return None
    limits, rows = np.unique([limit for shares in outlets for limit in shares], return_inverse=True)
    columns = np.repeat(np.arange(len(outlets)), [len(shares) for shares in outlets])
    matrix = sparse.csr_array(([share for shares in outlets for share in shares.values()], (rows, columns)))
    room = np.array([max(0, occupancy.room[limit]) / ONE for limit in limits])
    part = Part(matrix, np.full(len(room), -np.inf), room, np.zeros(len(outlets)), np.full(len(outlets), np.inf))
    answer = Relaxation(part, np.ones(len(outlets))).solve(Clock.running_for(seconds))
    return None if answer is None else round(float(answer.x.sum()), 1)
