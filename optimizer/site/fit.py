"""Whether one rack may stand on one position, whatever else is on the floor."""

from fractions import Fraction
from typing import NamedTuple

from optimizer.site.amounts import Load
from optimizer.site.problem import Cabinet, Fill, Position, Problem, Support
from optimizer.site.words import counted, number

# A support rack states no height, and is taken to need an ordinary full-height cabinet.
SUPPORT_RACK_U = 42


class Misfit(NamedTuple):
    kind: str
    reason: str


def misfit(problem: Problem, position: Position, load: Load, feeds_needed: int = 1) -> Misfit | None:
    """What keeps an arriving rack off the position: its limits, cooling or feeds. None if nothing does."""
    hookup = position.hookup
    if problem.power and not hookup.feeds:
        return Misfit("no_feed", "the position has no power feed")
    if problem.power and problem.scenario.redundancy:
        left = problem.power.fewest_feeds_left(hookup.feeds)
        if left < feeds_needed:
            return Misfit("redundancy", _too_few_feeds(problem, hookup.feeds, left, feeds_needed))
    if problem.zone_paths and hookup.air_zone is None:
        return Misfit("no_air_zone", "the position is in no air zone")
    if load.liquid and hookup.liquid_zone is None:
        return Misfit("no_liquid_zone", "the position has no liquid cooling")
    if position.max_power is not None and load.power > position.max_power:
        reason = f"the position takes {number(position.max_power)} kW and the rack would draw {number(load.power)}"
        return Misfit("position_power", reason)
    if position.max_weight is not None and load.weight > position.max_weight:
        reason = f"the position bears {number(position.max_weight)} kg and the rack would weigh {number(load.weight)}"
        return Misfit("position_weight", reason)
    return None


def outgrows(cabinet: Cabinet, kind: Fill | Support, servers: int = 0) -> Misfit | None:
    """What keeps these servers, or a support rack's equipment, out of a cabinet that is already there."""
    if isinstance(kind, Fill):
        height, weight = kind.overhead_u + servers * kind.server_u, servers * kind.server.weight
    else:
        height, weight = Fraction(SUPPORT_RACK_U), kind.load.weight
    if cabinet.height_u is not None and height > cabinet.height_u:
        reason = f"the cabinet has {float(cabinet.height_u):g}U and the rack needs {float(height):g}U"
        return Misfit("cabinet", reason)
    if cabinet.max_weight is not None and weight > cabinet.max_weight:
        reason = f"the cabinet holds {number(cabinet.max_weight)} kg and its load would be {number(weight)} kg"
        return Misfit("cabinet", reason)
    return None


def _too_few_feeds(problem: Problem, feeds: tuple[str, ...], left: int, needed: int) -> str:
    failed = next((node for node, live in problem.power.spread(feeds).feeds_left.items() if live == left), None)
    state = f"keeps {counted(left, 'feed')} if {failed} fails" if failed else f"has {counted(left, 'feed')}"
    return f"the position {state} and the rack needs {needed}"


def most_servers(problem: Problem, position: Position, fill: Fill) -> int:
    """The most servers of a rack of this fill here. Any count from its minimum up to that fits too. 0 if none does."""
    most = fill.max_servers
    for limit, frame, server in (
        (position.max_power, fill.frame.power, fill.server.power),
        (position.max_weight, fill.frame.weight, fill.server.weight),
    ):
        if limit is not None and server:
            most = min(most, (limit - frame) // server)
    while most >= fill.min_servers and outgrows(position.cabinet, fill, most):
        most -= 1
    if most < fill.min_servers or position.hookup.pod is None:
        return 0
    return 0 if misfit(problem, position, fill.rack(most), fill.feeds_needed) else most
