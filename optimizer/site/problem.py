"""The question: a site as it stands, and the scenario to plan on it."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, cast

from optimizer.site.amounts import COOLANT, PEAK, POWER, Amount, Load, ceil_div
from optimizer.site.cords import Cording, Mains
from optimizer.site.kinds import PositionKind, SharedKind
from optimizer.site.wiring import PowerTree

Objective = Literal["gpus", "throughput", "racks", "target", "orders", "cost"]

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

    def onward(self, width: int) -> list["Place"]:
        """This position and the next ones, which a rack of this width takes."""
        return [self, *(Place(self.hall, self.row, self.number + step) for step in range(1, width))]


class Hookup(NamedTuple):
    """Everything that a load attaches to. Loads with equal hookups press on the same limits."""

    hall: str | None = None
    row: str | None = None
    feeds: tuple[str, ...] = ()
    air_zone: str | None = None
    liquid_zone: str | None = None
    pod: str | None = None
    # Only in a hall that limits the air of neighbours does it matter where in its row a rack stands.
    number: int | None = None
    width: int = 1

    @property
    def anywhere(self) -> "Hookup":
        """The same, at no particular number."""
        return self if self.number is None else Hookup(*self[:-2])

    def taking(self, width: int) -> "Hookup":
        return self if self.number is None or width == self.width else self._replace(width=width)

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
    on: str | None = None  # only for sentences: the later day on which it is tightest

    @property
    def normal(self) -> "LimitKey":
        return LimitKey(self.kind, self.name, self.hall)

    @property
    def owner(self) -> "LimitKey":
        """What has the rating: all stretches of a hall share one."""
        return LimitKey(self.kind, self.hall or "") if self.kind == "stretch" else self.normal


class Stretch(NamedTuple):
    name: str
    first: int
    last: int


class Needs(NamedTuple):
    """What one rack asks of the position on which it arrives."""

    load: Load
    live_feeds: int = 1
    contents: tuple[Fraction, Amount] | None = None  # height and weight, unless it brings its own cabinet
    warmest_c: Fraction | None = None  # the warmest coolant that it can use
    width: int = 1
    corded: tuple[Cording, int] | None = None  # the PDUs that its type names, and its servers


@dataclass(frozen=True)
class ExistingRack:
    name: str
    place: Place
    hookup: Hookup
    load: Load
    gpus: int
    movable: bool
    feeds_needed: int  # for full speed, which only reports look at
    width: int
    start_on: str = ""
    retire_on: str | None = None

    def stands_on(self, day: str) -> bool:
        return self.start_on <= day and (self.retire_on is None or day < self.retire_on)

    @property
    def needs(self) -> Needs:
        return Needs(self.load, width=self.width)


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
    feeds_needed: int  # for full speed
    live_feeds: int  # that it must keep in a failure
    width: int
    min_servers: int
    max_servers: int  # within the rack type's height and power
    warmest_c: Fraction | None
    server_u: Fraction
    overhead_u: Fraction
    cording: Cording | None = None

    @property
    def is_lumpy(self) -> bool:
        """Whether its smallest rack is too large to be fitted in last."""
        return self.min_servers >= 4

    def rack(self, servers: int) -> Load:
        return self.frame.plus(self.server, servers)

    def needs(self, servers: int) -> Needs:
        contents = self.overhead_u + servers * self.server_u, servers * self.server.weight
        corded = (self.cording, servers) if self.cording else None
        return Needs(self.rack(servers), self.live_feeds, contents, self.warmest_c, self.width, corded)


@dataclass(frozen=True, eq=False)
class Build:
    name: str
    profile: str
    fills: tuple[Fill, ...]
    supply: int | None
    at_least: int
    in_lineups: bool  # and so nowhere else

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
    width: int = 1

    @property
    def is_rule(self) -> bool:
        """Or else it is a kind of rack that only lineups, orders and pins place."""
        return bool(self.per_gpus or self.steps)

    @property
    def needs(self) -> Needs:
        return Needs(self.load, contents=(Fraction(SUPPORT_RACK_U), self.load.weight), width=self.width)

    def racks_for(self, gpus: int) -> int | None:
        """None where no number of racks can serve so many."""
        if not (gpus and self.is_rule):
            return 0
        if self.per_gpus:
            return ceil_div(gpus, self.per_gpus)
        step = bisect.bisect_left(self.steps, (gpus, 0))
        return self.steps[step][1] if step < len(self.steps) else None


class Slot(NamedTuple):
    """What a new rack holds: so many servers of a fill, or a support rack's equipment."""

    fill: Fill | None = None
    servers: int = 0
    support: Support | None = None

    @property
    def needs(self) -> Needs:
        return self.support.needs if self.support else cast(Fill, self.fill).needs(self.servers)

    @property
    def width(self) -> int:
        return cast(Fill | Support, self.fill or self.support).width

    @property
    def gpus(self) -> int:
        return self.fill.gpus * self.servers if self.fill else 0

    def at(self, place: Place, order: str | None = None, lineup: str | None = None, number: int = 0) -> "NewRack":
        build, cap = (self.fill.build, self.fill.gpu_cap_watts) if self.fill else (None, None)
        support = self.support.name if self.support else None
        return NewRack(place, build, self.servers, support, cap, order, lineup, number if lineup else None)


@dataclass(frozen=True)
class Order:
    """So many copies of one rack, or of a lineup."""

    name: str
    slots: tuple[Slot, ...]
    copies: int
    scope: str  # row, pod or hall
    priority: float
    adjacent: bool = False
    lineup: str | None = None

    @property
    def racks(self) -> int:
        return self.copies * len(self.slots)

    @property
    def is_loose(self) -> bool:
        """Whether each rack may take any one position."""
        return not (self.adjacent or self.lineup) and self.slots[0].width == 1


@dataclass(frozen=True)
class NewRack:
    """A GPU rack (`build` and `servers`) or a support rack."""

    place: Place
    build: str | None = None
    servers: int = 0
    support: str | None = None
    gpu_cap_watts: float | None = None
    order: str | None = None
    lineup: str | None = None
    lineup_number: int | None = None  # which copy of it
    period: str | None = None


@dataclass(frozen=True)
class Move:
    rack: str
    place: Place


@dataclass(frozen=True, eq=False)
class Upgrade:
    """What a plan may buy. Its amounts have the margins taken off, and its price is a loss to the budget."""

    name: str
    ratings: Mapping[LimitKey, Amount]
    failover: Mapping[str, Amount]
    price: Amount
    most: int
    ready_on: str


class Purchase(NamedTuple):
    name: str
    times: int
    period: str | None = None


class Period(NamedTuple):
    """A scenario without periods has one with no name, which starts on its day or else before every date."""

    name: str | None = None
    start: str = ""
    days: int = 0
    demand_gpus: int | None = None

    def served(self, gpus: int) -> int:
        return gpus if self.demand_gpus is None else min(gpus, self.demand_gpus)


class Offsets(NamedTuple):
    """What limits count beyond the sum of the racks that stand on the day, such as the room kept for a later day."""

    normal: Mapping[LimitKey, Amount] = {}
    failing: Mapping[str, Amount] = {}  # more on a node in every failure
    shifts: Mapping[tuple[str, str], Amount] = {}  # and more in one failure, by node and failed node
    days: Mapping[LimitKey, str] = {}  # the later day on which a limit is tightest


@dataclass(frozen=True)
class Plan:
    racks: tuple[NewRack, ...] = ()
    moves: tuple[Move, ...] = ()
    upgrades: tuple[Purchase, ...] = ()


@dataclass(frozen=True)
class Scenario:
    builds: Mapping[str, Build] = field(default_factory=dict)
    support: Mapping[str, Support] = field(default_factory=dict)
    lineups: Mapping[str, tuple[Slot, ...]] = field(default_factory=dict)
    redundancy: bool = True
    throttle_on_failure: bool = False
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
    upgrades: Mapping[str, Upgrade] = field(default_factory=dict)
    priced: bool = False  # whether all that a plan may place has a price

    @property
    def fills(self) -> list[Fill]:
        return [fill for build in self.builds.values() for fill in build.fills]

    @property
    def widest(self) -> int:
        """The positions that its widest new rack takes."""
        return max([1, *(fill.width for fill in self.fills), *(rule.width for rule in self.support.values())])

    def margin_of(self, kind: SharedKind) -> Fraction:
        return getattr(self, kind.margin) if kind.margin else Fraction(0)

    def fill_of(self, rack: NewRack) -> Fill | None:
        build = self.builds.get(rack.build or "")
        return build.fill(rack.gpu_cap_watts) if build else None

    def slot_of(self, rack: NewRack) -> Slot:
        fill = self.fill_of(rack)
        return Slot(fill, rack.servers) if fill else Slot(support=self.support[rack.support or ""])

    def needs_of(self, rack: NewRack) -> Needs:
        return self.slot_of(rack).needs

    def load_of(self, rack: NewRack) -> Load:
        return self.needs_of(rack).load

    def gpus_of(self, rack: NewRack) -> int:
        fill = self.fill_of(rack)
        return fill.gpus * rack.servers if fill else 0


@dataclass(frozen=True, eq=False)
class Problem:
    """The site from the start of its last period on. `earlier` holds it as it is during each period before."""

    name: str
    halls: tuple[str, ...]
    positions: Mapping[Place, Position]  # in floor order
    ratings: Mapping[LimitKey, Amount]  # margins taken off; failure cases are in `failover`
    failover: Mapping[str, Amount]
    power: PowerTree
    zone_paths: Mapping[str, tuple[str, ...]]  # each cooling zone, then its ancestors
    supply_c: Mapping[str | None, Fraction | None]  # of each zone
    climate: Climate
    circuits: frozenset[str]  # the power nodes that are judged at peak
    stretches: Mapping[tuple[str, str], list[Stretch]]  # of each row, by their first number
    racks: Mapping[str, ExistingRack]
    reserved_loads: tuple[tuple[Hookup, Load], ...]
    reserved_places: Mapping[Place, str]  # the reservation that holds each
    cabinets: Mapping[Place, tuple[str | None, Cabinet]]  # the empty cabinets, each with its name
    scenario: Scenario
    period: Period = field(default_factory=Period)
    earlier: tuple["Problem", ...] = ()
    unavailable: Mapping[Place, str] = field(default_factory=dict)  # why a date keeps racks off each
    offsets: Offsets = field(default_factory=Offsets)
    reliefs: Mapping[LimitKey, Amount] = field(default_factory=dict)  # for racks that peak apart; part of `offsets`
    mains: Mapping[str | None, Mains] = field(default_factory=dict)  # of each node whose voltage is known
    bought: tuple[Purchase, ...] = ()  # which its ratings include
    # What each hookup presses on. The site's periods and other variants share it.
    known_terms: dict[tuple[PowerTree, Hookup], list[tuple[LimitKey, int, int]]] = field(default_factory=dict)

    @property
    def each_period(self) -> tuple["Problem", ...]:
        return *self.earlier, self

    @property
    def has_periods(self) -> bool:
        return self.period.name is not None

    def dated(self, key: LimitKey) -> LimitKey:
        """For a sentence: with the day on which the limit is tightest, if the scenario has more days than one."""
        return key._replace(on=self.later_day(key) or self.period.start or None)

    def later_day(self, key: LimitKey) -> str:
        """The day after the start on which the limit is tightest, if any. Its load then includes the room kept."""
        days = self.offsets.days
        return days.get(key, days.get(key._replace(failed=""), "") if key.failed else "")

    def rating(self, key: LimitKey) -> Amount:
        return self.failover[key.name] if key.failed else self.ratings[key]

    def relief(self, key: LimitKey) -> Amount:
        return self.reliefs.get(key, self.reliefs.get(key.normal, 0))

    def coolant_field(self, hookup: Hookup) -> int:
        """The field of Load that holds the flow on this hookup."""
        return COOLANT + self.climate.supplies_c.index(self.supply_c.get(hookup.liquid_zone))

    def power_field(self, node: str) -> int:
        return PEAK if node in self.circuits else POWER

    @cached_property
    def rack_at(self) -> Mapping[Place, ExistingRack]:
        """For each position that a rack takes today."""
        return {place: rack for rack in self.racks.values() for place in rack.place.onward(rack.width)}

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
