"""The floor as it stands once a plan is carried out: what every sheet and export is drawn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from inventory.netbox.marks import EMPTY_RACK
from inventory.sitefile.positions import numbers_of
from planner.planning.elevations import Slot, as_built, elevation
from planner.planning.naming import Place, Record, device_names, name_new_racks, place_of


class UncheckedPlan(ValueError):
    """The plan breaks a limit, so nobody may build from it."""


class Kind(StrEnum):
    NEW = "New GPU rack"
    SUPPORT = "New support rack"
    MOVED = "Moved"
    EXISTING = "Existing"


@dataclass(frozen=True, slots=True)
class Build:
    name: str
    profile: Record
    rack_type: Record


@dataclass(frozen=True, slots=True)
class Rack:
    name: str
    kind: Kind
    place: Place
    run: Record
    record: Record  # The plan's record of a new rack, the inventory's of any other.
    build: Build | None = None

    @property
    def is_new(self) -> bool:
        return self.kind in (Kind.NEW, Kind.SUPPORT)

    @property
    def power_kw(self) -> float:
        return self.record["power_kw"]

    @property
    def liquid_kw(self) -> float:
        return self.record.get("liquid_kw", self.power_kw * self.record.get("liquid_share", 0))

    @property
    def gpus(self) -> int:
        return self.record.get("gpus", 0)

    @property
    def servers(self) -> int:
        return self.record["servers"] if self.build else 0

    @property
    def feeds(self) -> list[str]:
        """A rack's own feeds stay behind when it moves."""
        own = self.record.get("feeds") if self.kind is Kind.EXISTING else None
        return own or self.run.get("feeds", [])

    @property
    def fills_cabinet(self) -> bool:
        """It is new, and goes into an empty cabinet that is already there."""
        has_cabinet = any(name in self.run for name in ("cabinet", "cabinet_u", "cabinet_max_kg", EMPTY_RACK))
        return self.is_new and has_cabinet and not self.record.get("replaces_cabinet")

    @property
    def frame(self) -> Record:
        return as_built(self.build.rack_type, self.record, self.run) if self.build else {}

    @property
    def slots(self) -> list[Slot]:
        return elevation(self.frame, self.build.profile, self.servers) if self.build else []


def by_name(document: Record, table: str) -> dict[str, Record]:
    return {record["name"]: record for record in document.get(table, ())}


class Layout:
    def __init__(self, document: Record, plan: Record) -> None:
        if faults := plan.get("faults"):
            raise UncheckedPlan(f"This plan breaks a limit, so it cannot be exported. {faults[0]}")
        self.document = document
        self.plan = plan
        self.scenario: Record = document.get("scenario") or {}

    @cached_property
    def runs(self) -> dict[Place, Record]:
        """Every position in walking order: halls and rows as the site lists them, then by number."""
        halls: dict[str, dict[str, list[Record]]] = {name: {} for name in by_name(self.document, "halls")}
        for run in self.document.get("positions", ()):
            halls[run["hall"]].setdefault(run["row"], []).append(run)
        return {
            (hall, row, number): run
            for hall, rows in halls.items()
            for row, runs in rows.items()
            for run in sorted(runs, key=lambda run: run["first"])
            for number in numbers_of(run)
        }

    @cached_property
    def racks(self) -> dict[Place, Rack]:
        """Every rack in walking order."""
        racks = {rack.place: rack for rack in (*self._standing_racks(), *self._new_racks())}
        return {place: racks[place] for place in self.runs if place in racks}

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

    def is_reserved(self, place: Place) -> bool:
        hall, row, number = place
        spans = (*self._reserved.get((hall, row), ()), *self._reserved.get((hall, None), ()))
        return any(span is None or number in span for span in spans)

    @cached_property
    def _reserved(self) -> dict[tuple[str, str | None], list[range | None]]:
        """By hall and row. None stands for all rows, or all numbers."""
        spans: dict[tuple[str, str | None], list[range | None]] = {}
        for held in self.document.get("reservations", ()):
            if "first" in held or ("hall" in held and "power_kw" not in held and "weight_kg" not in held):
                span = numbers_of(held) if "first" in held else None
                spans.setdefault((held["hall"], held.get("row")), []).append(span)
        return spans

    def _standing_racks(self) -> Iterator[Rack]:
        moves = {move["rack"]: place_of(move) for move in self.plan.get("moves", ())}
        for record in self.document.get("racks", ()):
            name = record["name"]
            place = moves.get(name) or place_of(record)
            yield Rack(name, Kind.MOVED if name in moves else Kind.EXISTING, place, self.runs[place], record)

    def _new_racks(self) -> Iterator[Rack]:
        names = name_new_racks(self.document, self.plan, self.runs)
        profiles, rack_types = by_name(self.document, "server_profiles"), by_name(self.document, "rack_types")
        builds = {
            name: Build(name, profiles[build["server_profile"]], rack_types[build["rack_type"]])
            for name, build in by_name(self.scenario, "builds").items()
        }
        for record in self.plan.get("racks", ()):
            place = place_of(record)
            build = builds[record["build"]] if record.get("build") else None
            yield Rack(names[place], Kind.NEW if build else Kind.SUPPORT, place, self.runs[place], record, build)
