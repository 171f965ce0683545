"""The question: a site as it stands, and the scenario to plan on it."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

from optimizer.site.amounts import COOLANT, Amount, Load, ceil_div
from optimizer.site.kinds import PositionKind, SharedKind
from optimizer.site.wiring import PowerTree

Objective = Literal["gpus", "throughput", "racks", "target"]

# The one pod of a site that defines none.
WHOLE_SITE = ""
# A support rack states no height, and is taken to need an ordinary full-height cabinet.
SUPPORT_RACK_U = 42


class Place(NamedTuple):
    hall: str
    row: str
    number: int

    def __str__(self) -> str:
        return f"{self.hall} / {self.row} / {self.number}"


class Hookup(NamedTuple):
    """Everything that a load attaches to. Loads with equal hookups press on the same limits."""

    hall: str | None = None
    row: str | None = None
    feeds: tuple[str, ...] = ()
    air_zone: str | None = None
    liquid_zone: str | None = None
    pod: str | None = None

    def within(self, scope: str) -> tuple[str, ...] | None:
        """The row, pod, hall or site that this belongs to. None outside every pod."""
        if scope == "pod":
            return None if self.pod is None else (self.pod,)
        return {"site": (), "hall": (self.hall or "",), "row": (self.hall or "", self.row or "")}[scope]


class Climate(NamedTuple):
    air_factor: Fraction | None  # None on a site that limits no airflow
    supplies_c: tuple[Fraction | None, ...]  # each coolant temperature of the site. None is for zones that give none.


class Cabinet(NamedTuple):
    """What an empty cabinet that stands on a position can hold."""

    height_u: Fraction | None = None
    max_weight: Amount | None = None


class Position(NamedTuple):
    """The properties of a rack position. All positions of a run share one."""

    hookup: Hookup
    limits: tuple[tuple[PositionKind, Amount], ...] = ()
    blocked: bool = False
    cabinet: Cabinet = Cabinet()  # without limits if there is none, or if it may be replaced


class LimitKey(NamedTuple):
    kind: str  # one of SHARED_KINDS
    name: str
    hall: str | None = None  # only for rows, whose names repeat between halls
    failed: str | None = None  # the power node that is down

    @property
    def normal(self) -> "LimitKey":
        return LimitKey(self.kind, self.name, self.hall)


class Needs(NamedTuple):
    """What one rack asks of the position on which it arrives."""

    load: Load
    live_feeds: int = 1
    contents: tuple[Fraction, Amount] | None = None  # height and weight, unless it brings its own cabinet
    warmest_c: Fraction | None = None  # the warmest coolant that it can use


@dataclass(frozen=True)
class ExistingRack:
    name: str
    place: Place
    hookup: Hookup
    load: Load
    gpus: int
    movable: bool
    feeds_needed: int  # for full speed, which only reports look at

    @property
    def needs(self) -> Needs:
        return Needs(self.load)


@dataclass(frozen=True, eq=False)
class Fill:
    """A build at one GPU power cap. A build has several only when the optimizer chooses its cap."""

    build: str
    profile: str
    gpu_cap_watts: float | None
    server: Load
    frame: Load
    gpus: int
    throughput: float  # of one server
    feeds_needed: int
    min_servers: int
    max_servers: int  # within the rack type's height and power
    warmest_c: Fraction | None
    server_u: Fraction
    overhead_u: Fraction

    @property
    def is_lumpy(self) -> bool:
        """Whether its smallest rack is too large to be fitted in last."""
        return self.min_servers >= 4

    def rack(self, servers: int) -> Load:
        return self.frame.plus(self.server, servers)

    def needs(self, servers: int) -> Needs:
        contents = self.overhead_u + servers * self.server_u, servers * self.server.weight
        return Needs(self.rack(servers), self.feeds_needed, contents, self.warmest_c)


@dataclass(frozen=True, eq=False)
class Build:
    name: str
    profile: str
    fills: tuple[Fill, ...]
    supply: int | None
    at_least: int

    def fill(self, gpu_cap_watts: float | None) -> Fill | None:
        if gpu_cap_watts is None:
            return self.fills[0]
        return next((fill for fill in self.fills if fill.gpu_cap_watts == gpu_cap_watts), None)


@dataclass(frozen=True, eq=False)
class Support:
    name: str
    load: Load
    scope: str
    per_gpus: int = 0
    steps: tuple[tuple[int, int], ...] = ()  # in place of per_gpus: up to so many GPUs need so many racks

    @property
    def needs(self) -> Needs:
        return Needs(self.load, contents=(Fraction(SUPPORT_RACK_U), self.load.weight))

    def racks_for(self, gpus: int) -> int | None:
        """None where no number of racks can serve so many."""
        if self.per_gpus or not gpus:
            return ceil_div(gpus, self.per_gpus or 1)
        step = bisect.bisect_left(self.steps, (gpus, 0))
        return self.steps[step][1] if step < len(self.steps) else None


@dataclass(frozen=True)
class Order:
    name: str
    build: str
    racks: int
    servers: int
    scope: str
    priority: float


@dataclass(frozen=True)
class NewRack:
    """A GPU rack (`build` and `servers`) or a support rack."""

    place: Place
    build: str | None = None
    servers: int = 0
    support: str | None = None
    gpu_cap_watts: float | None = None
    order: str | None = None


@dataclass(frozen=True)
class Move:
    rack: str
    place: Place


@dataclass(frozen=True)
class Plan:
    racks: tuple[NewRack, ...] = ()
    moves: tuple[Move, ...] = ()


@dataclass(frozen=True)
class Scenario:
    builds: Mapping[str, Build] = field(default_factory=dict)
    support: Mapping[str, Support] = field(default_factory=dict)
    redundancy: bool = True
    power_margin: Fraction = Fraction(0)
    cooling_margin: Fraction = Fraction(0)
    uniform_pods: bool = False
    block_gpus: int = 1
    max_moves: int = 0
    profile_supply: Mapping[str, int] = field(default_factory=dict)
    pins: tuple[NewRack, ...] = ()
    orders: tuple[Order, ...] = ()  # by priority
    only_halls: frozenset[str] = frozenset()
    only_pods: frozenset[str] = frozenset()
    objective: Objective = "gpus"
    target_gpus: int | None = None
    draw: str = "peak"
    throughput_unit: str = ""
    stop_gap: float = 0.0
    seed: int = 0

    @property
    def fills(self) -> list[Fill]:
        return [fill for build in self.builds.values() for fill in build.fills]

    def margin_of(self, kind: SharedKind) -> Fraction:
        return getattr(self, kind.margin) if kind.margin else Fraction(0)

    def fill_of(self, rack: NewRack) -> Fill | None:
        build = self.builds.get(rack.build or "")
        return build.fill(rack.gpu_cap_watts) if build else None

    def needs_of(self, rack: NewRack) -> Needs:
        fill = self.fill_of(rack)
        return fill.needs(rack.servers) if fill else self.support[rack.support or ""].needs

    def load_of(self, rack: NewRack) -> Load:
        return self.needs_of(rack).load

    def gpus_of(self, rack: NewRack) -> int:
        fill = self.fill_of(rack)
        return fill.gpus * rack.servers if fill else 0


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    halls: tuple[str, ...]
    positions: Mapping[Place, Position]  # in floor order
    ratings: Mapping[LimitKey, Amount]  # margins taken off; failure cases are in `failover`
    failover: Mapping[str, Amount]
    power: PowerTree
    zone_paths: Mapping[str, tuple[str, ...]]  # each cooling zone, then its ancestors
    supply_c: Mapping[str | None, Fraction | None]  # of each zone
    climate: Climate
    racks: Mapping[str, ExistingRack]
    reserved_loads: tuple[tuple[Hookup, Load], ...]
    reserved_places: Mapping[Place, str]  # the reservation that holds each
    cabinets: Mapping[Place, tuple[str | None, Cabinet]]  # the empty cabinets, each with its name
    scenario: Scenario

    def rating(self, key: LimitKey) -> Amount:
        return self.failover[key.name] if key.failed else self.ratings[key]

    def coolant_field(self, hookup: Hookup) -> int:
        """The field of Load that holds the flow on this hookup."""
        return COOLANT + self.climate.supplies_c.index(self.supply_c.get(hookup.liquid_zone))

    @cached_property
    def rack_at(self) -> Mapping[Place, ExistingRack]:
        return {rack.place: rack for rack in self.racks.values()}

    @cached_property
    def floor_order(self) -> Mapping[Place, int]:
        return {place: index for index, place in enumerate(self.positions)}

    @cached_property
    def _halls_of_chosen_pods(self) -> frozenset[str | None]:
        hookups = {position.hookup for position in self.positions.values()}
        return frozenset(hookup.hall for hookup in hookups if hookup.pod in self.scenario.only_pods)

    def in_scope(self, hookup: Hookup) -> bool:
        """Whether the scenario plans here. Beside chosen pods, their halls' positions in no pod take support racks."""
        scenario = self.scenario
        if scenario.only_halls and hookup.hall not in scenario.only_halls:
            return False
        if scenario.only_pods and hookup.pod is None:
            return hookup.hall in self._halls_of_chosen_pods
        return not scenario.only_pods or hookup.pod in scenario.only_pods
