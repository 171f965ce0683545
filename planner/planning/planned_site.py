"""The layout: the optimizer's planned site, with the names and records that pages, sheets and approval show."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from inventory.sitefile.fields import Document
from inventory.sitefile.values import whole_if_can
from optimizer.cluster.support import document_of
from optimizer.site.amounts import Amount, as_float
from optimizer.site.dates import last_start, site_on
from optimizer.site.planned import PlacedRack, PlannedSite
from optimizer.site.problem import ExistingRack, LimitKey, Place
from optimizer.site.reading import read_plan, read_problem
from planner.planning.costs.accounts import Accounts
from planner.planning.costs.bill import bill_of
from planner.planning.elevations import Slot, as_built, elevation
from planner.planning.naming import Record, device_names, name_new_racks, place_of
from planner.planning.records import by_name, has_cabinet, spans_by_place


class UncheckedPlan(ValueError):
    """The plan breaks a limit, so nobody may build from it."""


class Status(StrEnum):
    NEW = "New GPU rack"
    SUPPORT = "New support rack"
    MOVED = "Moved"
    EXISTING = "Existing"


@dataclass(frozen=True, slots=True)
class Build:
    """The records of what a new GPU rack is made of."""

    name: str
    profile: Record
    rack_type: Record


@dataclass(frozen=True, slots=True)
class Rack:
    layout: "Layout"
    status: Status
    placed: PlacedRack
    span: Record  # The record of its position.
    record: Record  # The plan's record of a new rack, the inventory's of any other.
    build: Build | None = None

    @property
    def name(self) -> str:
        """Worked out when it is asked for, since naming one new rack means naming them all."""
        return self.layout.new_names[self.place] if self.is_new else self.record["name"]

    @property
    def place(self) -> Place:
        return self.placed.place

    @property
    def width(self) -> int:
        return self.placed.needs.width

    @property
    def places(self) -> list[Place]:
        """All that it stands on. It hooks up at the first."""
        return self.placed.places

    @property
    def lineup(self) -> str:
        return lineup_of(self.record)

    @property
    def period(self) -> str | None:
        """In which a new rack arrives."""
        return self.record.get("period")

    @property
    def is_new(self) -> bool:
        return self.placed.is_new

    @property
    def power_kw(self) -> float:
        return self._kw(self.placed.load.power)

    @property
    def liquid_kw(self) -> float:
        return self._kw(self.placed.load.liquid)

    @property
    def air_kw(self) -> float:
        return self._kw(self.placed.load.air)

    @property
    def peak_kw(self) -> float:
        """At nameplate. `power_kw` is less where the scenario plans on typical or measured draw."""
        return self._kw(self.placed.load.peak)

    @property
    def coolant_lpm(self) -> float:
        """At the supply temperature of its position's zone."""
        return as_float(self.placed.load[self.layout.site.problem.coolant_field(self.placed.hookup)])

    def _kw(self, amount: Amount) -> float:
        """The inventory writes a whole number without a decimal point, and so do its racks' lines in a CSV file."""
        return as_float(amount) if self.is_new else whole_if_can(as_float(amount))

    @property
    def gpus(self) -> int:
        return self.placed.gpus

    @property
    def servers(self) -> int:
        return self.record["servers"] if self.build else 0

    @property
    def feeds(self) -> list[str]:
        """In the order in which the site lists them, which tells feed A from feed B."""
        own = self.record.get("feeds") if self.status is Status.EXISTING else None
        return sorted(self.placed.hookup.feeds, key=(own or self.span.get("feeds", [])).index)

    @property
    def fills_cabinet(self) -> bool:
        """It is new, and goes into an empty cabinet that is already there."""
        return self.is_new and has_cabinet(self.span) and not self.record.get("replaces_cabinet")

    @property
    def frame(self) -> Record:
        return as_built(self.build.rack_type, self.record, self.span) if self.build else {}

    @property
    def slots(self) -> list[Slot]:
        return elevation(self.frame, self.build.profile, self.servers) if self.build else []


def lineup_of(rack: Record) -> str:
    """The copy of a lineup that a plan's or the inventory's rack belongs to, such as "Unit #2". Empty if none."""
    if not rack.get("lineup"):
        return ""
    return rack["lineup"] if rack.get("lineup_number") is None else f"{rack['lineup']} #{rack['lineup_number']}"


def key_of(limit: Record) -> LimitKey:
    """Of a record in a plan's `limits`."""
    return LimitKey(limit["kind"], limit["name"], limit["hall"])


class Layout:
    """The site on `day`: the scenario's own, or its last period's start. `document` has the racks of all days."""

    def __init__(self, document: Record, plan: Record) -> None:
        if faults := plan.get("faults"):
            raise UncheckedPlan(f"This plan breaks a limit, so it cannot be exported. {faults[0]}")
        # A fabric may have been planned with other support racks than it began with.
        self.document: Document = dict(document_of(document, plan))
        self.plan = plan
        self.scenario: Record = self.document.get("scenario") or {}
        self.day = last_start(self.document)

    @cached_property
    def site(self) -> PlannedSite:
        return PlannedSite(read_problem(self.document), read_plan(self.plan))

    @cached_property
    def site_that_day(self) -> PlannedSite:
        """`site` counts the room that is kept for later days as load. This has only the load that is there."""
        if not self.site.problem.offsets.days:
            return self.site
        then = site_on(self.document, self.day, self.plan.get("upgrades", ()))
        return PlannedSite(read_problem(then), read_plan({**self.plan, "upgrades": ()}))

    @cached_property
    def spans(self) -> dict[tuple[str, str, int], Document]:
        """The record of each position."""
        return spans_by_place(self.document)

    @cached_property
    def accounts(self) -> Accounts:
        """At the prices in the document's `costing`, if it has been given newer ones."""
        return Accounts(bill_of(self.document, dict(self.plan)), self.document.get("costing", self.document))

    @cached_property
    def new_names(self) -> dict[Place, str]:
        return name_new_racks(self.document, self.plan)

    @cached_property
    def racks(self) -> dict[Place, Rack]:
        """In floor order, each by its first position."""
        return {place: self.described(placed) for place, placed in self.site.racks.items()}

    @cached_property
    def rack_at(self) -> dict[Place, Rack]:
        """For each position that a rack takes."""
        return {place: rack for rack in self.racks.values() for place in rack.places}

    @cached_property
    def lineups(self) -> dict[str, list[Rack]]:
        """The racks of each new copy of a lineup."""
        copies: dict[str, list[Rack]] = {}
        for rack in self.new_racks:
            if rack.lineup:
                copies.setdefault(rack.lineup, []).append(rack)
        return copies

    def described(self, placed: PlacedRack) -> Rack:
        source, span = placed.source, self.spans[placed.place]
        if isinstance(source, ExistingRack):
            status = Status.MOVED if placed.is_moved else Status.EXISTING
            return Rack(self, status, placed, span, self._records[source.name])
        build = self._builds.get(source.build or "")
        return Rack(self, Status.NEW if build else Status.SUPPORT, placed, span, self._records[placed.place], build)

    @cached_property
    def new_racks(self) -> list[Rack]:
        return [rack for rack in self.racks.values() if rack.is_new]

    @cached_property
    def server_names(self) -> dict[Place, list[str]]:
        """The names of each new rack's servers, from the floor up."""
        names = device_names(self.document)
        return {
            rack.place: [names.claim(rack.name, f"-s{number:02d}") for number in range(1, rack.servers + 1)]
            for rack in self.new_racks
        }

    @cached_property
    def elevations(self) -> dict[tuple[str, int, float], list[Rack]]:
        """New GPU racks that are filled alike, by build, server count and height."""
        groups: dict[tuple[str, int, float], list[Rack]] = {}
        for rack in self.new_racks:
            if rack.build:
                groups.setdefault((rack.build.name, rack.servers, rack.frame["height_u"]), []).append(rack)
        return dict(sorted(groups.items(), key=lambda group: (group[0][0], -group[0][1])))

    @cached_property
    def elevation_codes(self) -> dict[Place, str]:
        """The drawing that each new GPU rack is built to: E1, E2 and so on."""
        return {rack.place: f"E{n}" for n, racks in enumerate(self.elevations.values(), 1) for rack in racks}

    @cached_property
    def _records(self) -> dict[str | Place, Record]:
        """Of each existing rack by its name, and of each new one by its place."""
        records: dict[str | Place, Record] = {place_of(rack): rack for rack in self.plan.get("racks", ())}
        return records | by_name(self.document, "racks")

    @cached_property
    def _builds(self) -> dict[str, Build]:
        profiles, rack_types = by_name(self.document, "server_profiles"), by_name(self.document, "rack_types")
        return {
            name: Build(name, profiles[build["server_profile"]], rack_types[build["rack_type"]])
            for name, build in by_name(self.scenario, "builds").items()
        }
