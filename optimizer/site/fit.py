"""Whether one rack may stand on one position, whatever else is on the floor."""

import bisect
from typing import NamedTuple

from optimizer.site.amounts import as_float, ceil_div
from optimizer.site.cords import Draw, circuit_overload, cord_overload, shares_of
from optimizer.site.problem import Cabinet, Fill, Needs, Position, Problem
from optimizer.site.words import counted, number


class Misfit(NamedTuple):
    kind: str
    reason: str


def misfit(problem: Problem, position: Position, needs: Needs) -> Misfit | None:
    """What keeps an arriving rack off the position: its feeds, cooling, limits or cabinet. None if nothing does."""
    hookup, load = position.hookup, needs.load
    if problem.power and not hookup.feeds:
        return Misfit("no_feed", "the position has no power feed")
    if problem.power and problem.scenario.redundancy:
        left = problem.power.fewest_feeds_left(hookup.feeds)
        if left < needs.live_feeds:
            return Misfit("redundancy", _too_few_feeds(problem, hookup.feeds, left, needs.live_feeds))
    if problem.zone_paths and hookup.air_zone is None:
        return Misfit("no_air_zone", "the position is in no air zone")
    if load.liquid and hookup.liquid_zone is None:
        return Misfit("no_liquid_zone", "the position has no liquid cooling")
    supply_c = problem.supply_c.get(hookup.liquid_zone)
    if load.liquid and supply_c is not None and needs.warmest_c is not None and supply_c > needs.warmest_c:
        reason = f"the coolant is at {float(supply_c):g} °C and the servers take {float(needs.warmest_c):g} °C at most"
        return Misfit("warm_coolant", reason)
    return (
        over_limit(position, needs, first=True) or outgrows(position.cabinet, needs) or _cords(problem, position, needs)
    )


def over_limit(position: Position, needs: Needs, *, first: bool) -> Misfit | None:
    """A wide rack hooks up at its `first` position, and spreads its weight and its heat to air over all."""
    for kind, most in position.limits:
        amount = ceil_div(needs.load[kind.pressed_by], needs.width if kind.spreads else 1)
        if (first or kind.spreads) and amount > most:
            takes = f"the position {kind.position_verb} {number(most)} {kind.unit}"
            each = " on each of its positions" if kind.spreads and needs.width > 1 else ""
            return Misfit(kind.name, f"{takes} and the rack would {kind.rack_verb} {number(amount)}{each}")
    return None


def outgrows(cabinet: Cabinet, needs: Needs) -> Misfit | None:
    """What keeps a rack's equipment out of a cabinet that is already there."""
    height, weight = needs.contents or (0, 0)
    if cabinet.height_u is not None and height > cabinet.height_u:
        reason = f"the cabinet has {float(cabinet.height_u):g}U and the rack needs {float(height):g}U"
        return Misfit("cabinet", reason)
    if cabinet.max_weight is not None and weight > cabinet.max_weight:
        reason = f"the cabinet holds {number(cabinet.max_weight)} kg and its load would be {number(weight)} kg"
        return Misfit("cabinet", reason)
    return None


def _cords(problem: Problem, position: Position, needs: Needs) -> Misfit | None:
    """Only a rack whose type names its PDU. For any other, the workbook finds PDUs that carry it."""
    if needs.corded is None:
        return None
    cording, servers = needs.corded
    pdu, draw = cording.pdu, Draw(as_float(needs.load.peak), servers, cording.server_kw, cording.supplies)
    for share in shares_of(problem.power, position.hookup.feeds, needs.live_feeds):
        mains, feed = problem.mains.get(share.feed), share.feed or "the site"
        if mains is None:
            return Misfit("voltage", f"{feed} has no voltage by which to judge {pdu.name}: give the site rack_volts")
        if not pdu.takes(mains):
            return Misfit("voltage", f"{feed} gives {mains}, which {pdu.name} does not take")
        cords = cording.cords_on_one_of(share.feeds)
        if reason := cord_overload(pdu, cords, draw, mains, share) or circuit_overload(draw, mains, share):
            return Misfit("cords", reason)
    return None


def _too_few_feeds(problem: Problem, feeds: tuple[str, ...], left: int, needed: int) -> str:
    failed = next((node for node, live in problem.power.spread(feeds).feeds_left.items() if live == left), None)
    state = f"keeps {counted(left, 'feed')} if {failed} fails" if failed else f"has {counted(left, 'feed')}"
    return f"the position {state} and the rack needs {needed}"


def most_servers(problem: Problem, position: Position, fill: Fill) -> int:
    """The most servers of a rack of this fill here. Any count from its minimum up to that fits too. 0 if none does."""
    counts = range(fill.min_servers, fill.max_servers + 1) if position.hookup.pod is not None else ()
    fitting = bisect.bisect(counts, False, key=lambda servers: bool(misfit(problem, position, fill.needs(servers))))
    return counts[fitting - 1] if fitting else 0
