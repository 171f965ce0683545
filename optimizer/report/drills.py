"""Failure drills: where the load goes when one power node fails, and which racks a failed cooling zone leaves hot."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from optimizer.site.amounts import PARTS, as_float
from optimizer.site.kinds import SHARED_KINDS, SharedKind
from optimizer.site.loads import total_by_hookup
from optimizer.site.planned import PlacedRack, PlannedSite
from optimizer.site.problem import LimitKey

# dark: no feed is left. degraded: fewer are left than its servers need. carried: its other feeds take the load.
# transferred: a transfer switch keeps all its feeds live. undercooled: its zone has too few units left.
Fate = Literal["dark", "degraded", "carried", "transferred", "uncooled", "undercooled", "cooled"]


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


class Changeover(NamedTuple):
    """A transfer switch that takes its power from its alternate."""

    switch: str
    parent: str
    alternate: str
    load_kw: float


class Left(NamedTuple):
    """What a zone can still take of one kind of limit, with a unit down."""

    kind: SharedKind
    load: float
    before: float
    after: float
    is_short: bool


class Drill(NamedTuple):
    """`load_kw` is what the failed node or zone carried, and `lost_kw` the part that nothing takes over."""

    load_kw: float
    lost_kw: float
    hits: list[Hit]
    shifts: list[Shift]
    changeovers: Sequence[Changeover] = ()
    left: Sequence[Left] = ()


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
    changeovers = [
        Changeover(name, power.paths[name][1], to, as_float(site.loads.on(LimitKey("power", name)) + change[name]))
        for name, to in power.alternates.items()
        if node in power.paths[name][1:] and (power.route(name, node) or ())[1:2] == (to,)
    ]
    reached = (rack for rack in site.racks.values() if node in power.spread(rack.hookup.feeds).normal)
    hits = [_power_hit(rack, power.live_feeds(rack.hookup.feeds, node)) for rack in reached]
    carried = site.loads.on(LimitKey("power", node))
    return Drill(as_float(carried), as_float(min(lost, carried)), hits, shifts, changeovers)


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


def unit_failure(site: PlannedSite, zone: str, units: int, spare_units: int) -> Drill:
    """One of a zone's like units fails. A spare takes its place, or else each rating loses that unit's share."""
    on_duty = units - spare_units
    running, left = min(on_duty, units - 1), []
    for kind in SHARED_KINDS.values():
        if kind.table == "cooling_zones" and (key := LimitKey(kind.name, zone)) in site.problem.ratings:
            load, before = site.loads.on(key), site.problem.ratings[key]
            after = before * running // on_duty if on_duty else 0
            left.append(Left(kind, as_float(load), as_float(before), as_float(after), load > after))
    fate: Fate = "cooled" if not any(each.is_short for each in left) else "undercooled" if running else "uncooled"
    whole, heat = cooling_failure(site, zone), next(each for each in left if each.kind.name == "cooling")
    hits = [hit._replace(fate=fate) for hit in whole.hits]
    return Drill(whole.load_kw, max(0, heat.load - heat.after), hits, [], left=left)


def _power_hit(rack: PlacedRack, live: tuple[str, ...]) -> Hit:
    lost = tuple(feed for feed in rack.hookup.feeds if feed not in live)
    if not live:
        return Hit(rack, "dark", lost, as_float(rack.load.power))
    if not lost:
        return Hit(rack, "transferred", lost, 0)
    return Hit(rack, "degraded" if len(live) < rack.feeds_needed else "carried", lost, 0)
