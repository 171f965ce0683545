"""The room that is left today in each hall and on the site: of power, of air cooling and of liquid cooling."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.report import stranded
from optimizer.report.limits import overloads
from optimizer.site.amounts import AIR, LIQUID, POWER, as_float
from optimizer.site.problem import ExistingRack, Plan, Problem

MEASURES = {"power": POWER, "air": AIR, "liquid": LIQUID}
USES = ("in_use", "planned", "held")


def room_left(problem: Problem, racks: Mapping[str, ExistingRack], uses: Mapping[str, str]) -> dict[str, Any]:
    """`racks` are those that stand or will, and `uses` has one of USES for each. Reservations count as held."""
    floor = Occupancy(Ledger(problem))
    free = {
        "power": stranded.spare_power_kw(floor),
        "air": stranded.spare_cooling_kw(floor),
        "liquid": stranded.spare_liquid_kw(floor),
    }
    empty = Counter[str | None]()
    for group in floor.ledger.groups:
        empty[group.hookup.hall] += floor.free[group.index]

    def figures(hall: str | None, own: list[ExistingRack]) -> dict[str, Any]:
        record: dict[str, Any] = {"free_positions": empty[hall] if hall else empty.total()}
        reserved = [load for hookup, load in problem.reserved_loads if hall in (None, hookup.hall)]
        days = {problem.period.start, *(rack.start_on for rack in own if rack.start_on > problem.period.start)}
        for measure, field in MEASURES.items():
            loads = Counter({"held": (kept := sum(load[field] for load in reserved))})
            for rack in own:
                loads[uses[rack.name]] += rack.load[field]
            # A booked rack may take the place of one that retires, so the fullest day counts and not the sum.
            taken = kept + max(sum(rack.load[field] for rack in own if rack.stands_on(day)) for day in days)
            left = free[measure].get(hall, 0.0) if hall else stranded.spare_on_site(floor, field)
            usable = None if left is None else round(as_float(taken) + left, 3)
            record[measure] = {"usable": usable, **{use: as_float(loads[use]) for use in USES}, "free": left}
        return record

    by_hall: dict[str, list[ExistingRack]] = {hall: [] for hall in problem.halls}
    for rack in racks.values():
        by_hall[rack.place.hall].append(rack)
    halls = [{"hall": hall, **figures(hall, own)} for hall, own in by_hall.items()]
    return figures(None, list(racks.values())) | {"halls": halls, "overloads": overloads(problem, Plan())}
