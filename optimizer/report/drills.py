"""Failure drills: where the load goes when one power node fails, and which racks a failed cooling zone leaves hot."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from optimizer.site.amounts import ONE, Load, as_float
from optimizer.site.loads import Loads, arriving, standing
from optimizer.site.problem import Hookup, LimitKey, Place, Plan, Problem

# dark: no feed is left. degraded: fewer are left than its servers need. carried: its other feeds take the load.
Fate = Literal["dark", "degraded", "carried", "uncooled"]


class Rack(NamedTuple):
    place: Place
    hookup: Hookup
    load: Load
    feeds_needed: int

    @property
    def gpus(self) -> int:
        return self.load.gpus // ONE


class Hit(NamedTuple):
    """A rack that a failure reaches. `lost` names its dead feeds, or `air` and `liquid`."""

    rack: Rack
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


class Drills:
    """A site with a plan carried out."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem = problem
        self.racks = {rack.place: rack for rack in _racks(problem, plan)}
        self._all_loads = [*standing(problem, plan), *arriving(problem, plan)]
        self.loads = Loads(problem, self._all_loads)

    def power_failure(self, node: str) -> Drill:
        """The node fails with all below it. Any node may be asked about, a common one too."""
        problem, paths = self.problem, self.problem.power.paths
        dead = {name for name, path in paths.items() if node in path}
        reached = [(hookup, load) for hookup, load in self._all_loads if not dead.isdisjoint(hookup.feeds)]
        rewired = [(hookup._replace(feeds=_without(hookup.feeds, dead)), load) for hookup, load in reached]
        before, after = Loads(problem, reached), Loads(problem, rewired)
        shifts = []
        for key in before.normal:
            if key.kind == "power" and key.name not in dead and (change := after.on(key) - before.on(key)):
                was, limit = self.loads.on(key), problem.failover[key.name]
                now = was + change
                shifts.append(Shift(key.name, as_float(was), as_float(now), as_float(limit), overloaded=now > limit))
        return Drill(
            load_kw=as_float(self.loads.on(LimitKey("power", node))),
            lost_kw=as_float(sum(load.power for hookup, load in rewired if not hookup.feeds)),
            hits=[_power_hit(rack, dead) for rack in self.racks.values() if not dead.isdisjoint(rack.hookup.feeds)],
            shifts=shifts,
        )

    def cooling_failure(self, zone: str) -> Drill:
        """The zone fails with all below it. No other zone takes heat over: spare units are inside a zone's rating."""
        dead = {name for name, path in self.problem.zone_paths.items() if zone in path}
        hits = []
        for rack in self.racks.values():
            ways = ("air", rack.hookup.air_zone, rack.load.air), ("liquid", rack.hookup.liquid_zone, rack.load.liquid)
            if lost := {way: heat for way, through, heat in ways if heat and through in dead}:
                hits.append(Hit(rack, "uncooled", tuple(lost), as_float(sum(lost.values()))))
        heat_kw = as_float(self.loads.on(LimitKey("cooling", zone)))
        return Drill(heat_kw, heat_kw, hits, [])


def _without(feeds: tuple[str, ...], dead: set[str]) -> tuple[str, ...]:
    return tuple(feed for feed in feeds if feed not in dead)


def _power_hit(rack: Rack, dead: set[str]) -> Hit:
    lost = tuple(feed for feed in rack.hookup.feeds if feed in dead)
    live = len(rack.hookup.feeds) - len(lost)
    if not live:
        return Hit(rack, "dark", lost, as_float(rack.load.power))
    return Hit(rack, "degraded" if live < rack.feeds_needed else "carried", lost, 0)


def _racks(problem: Problem, plan: Plan) -> Iterator[Rack]:
    moves = {move.rack: move.place for move in plan.moves}
    for rack in problem.racks.values():
        place = moves.get(rack.name, rack.place)
        hookup = problem.positions[place].hookup if rack.name in moves else rack.hookup
        yield Rack(place, hookup, rack.load, rack.feeds_needed)
    # The new racks come first among those that arrive.
    for new, (hookup, load) in zip(plan.racks, arriving(problem, plan), strict=False):
        fill = problem.scenario.fill_of(new)
        yield Rack(new.place, hookup, load, fill.feeds_needed if fill else 1)
