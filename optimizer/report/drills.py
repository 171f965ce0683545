"""Failure drills: where the load goes when one power node fails, and which racks a failed cooling zone leaves hot."""

from collections import Counter
from typing import Literal, NamedTuple

from optimizer.site.amounts import PARTS, as_float
from optimizer.site.loads import total_by_hookup
from optimizer.site.planned import PlacedRack, PlannedSite
from optimizer.site.problem import LimitKey

# dark: no feed is left. degraded: fewer are left than its servers need. carried: its other feeds take the load.
Fate = Literal["dark", "degraded", "carried", "uncooled"]


class Hit(NamedTuple):
    """A rack that a failure reaches. `lost` names its dead feeds, or `air` and `liquid`."""

    rack: PlacedRack
    fate: Fate
    lost: tuple[str, ...]
    lost_kw: float


class Shift(NamedTuple):
    """A node that stays up with another load. `limit_kw` is its failover rating."""

    node: str
    before_kw: float
    after_kw: float
    limit_kw: float
    overloaded: bool


class Drill(NamedTuple):
    """`load_kw` is what the failed node or zone carried, and `lost_kw` the part that nothing takes over."""

    load_kw: float
    lost_kw: float
    hits: list[Hit]
    shifts: list[Shift]


def power_failure(site: PlannedSite, node: str) -> Drill:
    """Any node may be asked about, a common one too."""
    problem, power = site.problem, site.problem.power
    change, lost = Counter[str](), 0
    for hookup, load in total_by_hookup(site.demands).items():
        before, after = power.spread(hookup.feeds).normal, power.shares(hookup.feeds, node)
        if node in before:
            lost += 0 if after else load.power
            for each in {**before, **after}:
                change[each] += load[problem.power_field(each)] // PARTS * (after.get(each, 0) - before.get(each, 0))
    shifts = []
    for name, amount in change.items():
        if amount and power.route(name, node):
            was, limit = site.loads.on(LimitKey("power", name)), problem.failover[name]
            case = LimitKey("power", name, None, node)
            now = was + amount + problem.relief(case.normal) - problem.relief(case)
            shifts.append(Shift(name, as_float(was), as_float(now), as_float(limit), overloaded=now > limit))
    reached = (rack for rack in site.racks.values() if node in power.spread(rack.hookup.feeds).normal)
    hits = [_power_hit(rack, power.live_feeds(rack.hookup.feeds, node)) for rack in reached]
    carried = site.loads.on(LimitKey("power", node))
    return Drill(as_float(carried), as_float(min(lost, carried)), hits, shifts)


def cooling_failure(site: PlannedSite, zone: str) -> Drill:
    """The zone fails with all below it. No other zone takes heat over: spare units are inside a zone's rating."""
    dead = {name for name, path in site.problem.zone_paths.items() if zone in path}
    hits = []
    for rack in site.racks.values():
        ways = ("air", rack.hookup.air_zone, rack.load.air), ("liquid", rack.hookup.liquid_zone, rack.load.liquid)
        if lost := {way: heat for way, through, heat in ways if heat and through in dead}:
            hits.append(Hit(rack, "uncooled", tuple(lost), as_float(sum(lost.values()))))
    heat_kw = as_float(site.loads.on(LimitKey("cooling", zone)))
    return Drill(heat_kw, heat_kw, hits, [])


def _power_hit(rack: PlacedRack, live: tuple[str, ...]) -> Hit:
    lost = tuple(feed for feed in rack.hookup.feeds if feed not in live)
    if not live:
        return Hit(rack, "dark", lost, as_float(rack.load.power))
    return Hit(rack, "degraded" if len(live) < rack.feeds_needed else "carried", lost, 0)
