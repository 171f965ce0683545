"""A plan as the records that NetBox's bulk import takes. Hallplan's own types and roles avoid name clashes."""

import math
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from inventory.netbox import marks
from optimizer.site.problem import SUPPORT_RACK_U
from planner.exports.table import Value
from planner.planning.circuits.cords import cords_of
from planner.planning.circuits.kits import described
from planner.planning.elevations import OVERHEAD_LABEL
from planner.planning.naming import Names, Record, device_names
from planner.planning.planned_site import Build, Layout, Rack

Line = dict[str, Value]

MAKER = "Hallplan"
SERVER_ROLE, OVERHEAD_ROLE, SUPPORT_ROLE = (f"{role} (Hallplan)" for role in ("GPU server", "Rack overhead", "Support"))
GPU_RACK_ROLE = "GPU rack (Hallplan)"
COLOURS = {SERVER_ROLE: "4caf50", GPU_RACK_ROLE: "4caf50", OVERHEAD_ROLE: "2196f3", SUPPORT_ROLE: "2196f3"}
NAME_LENGTH = 100
TALLEST_RACK_U = 100


class DeviceType(NamedTuple):
    name: str
    height_u: float
    weight_kg: float | None = None
    description: str = ""


class Device(NamedTuple):
    name: str
    rack: Rack
    role: str
    type: DeviceType
    position_u: float | None
    watts: float

    @property
    def whole_watts(self) -> int:
        return math.ceil(round(self.watts, 3))


class Labels:
    """A name and a slug that NetBox accepts for each thing, the same each time it is asked."""

    def __init__(self, slug_prefix: str = "") -> None:
        self._prefix = slug_prefix
        self._names, self._slugs = Names(length=NAME_LENGTH), Names(length=NAME_LENGTH)
        self._known: dict[object, tuple[str, str]] = {}

    def of(self, name: str, key: object = None) -> tuple[str, str]:
        if (key or name) not in self._known:
            letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
            slug = re.sub("[^a-z0-9]+", "-", letters).strip("-") or f"u{zlib.crc32(name.encode()):x}"
            self._known[key or name] = self._names.claim(name), self._slugs.claim(self._prefix + slug)
        return self._known[key or name]


class Records:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.site = str(layout.document.get(marks.SITE) or layout.document["site"][:NAME_LENGTH])
        self._halls, self._rack_types, self._device_types = Labels(), Labels("hallplan-"), Labels("hallplan-")

    def sites(self) -> Iterator[Line]:
        if marks.SITE not in self.layout.document:
            yield {"name": self.site, "slug": Labels().of(self.site)[1], "status": "planned"}

    def locations(self) -> Iterator[Line]:
        for hall in dict.fromkeys(rack.place.hall for rack in self.layout.new_racks if not marks.is_known(rack.span)):
            name, slug = self._halls.of(hall)
            yield {"site": self.site, "name": name, "slug": slug, "status": "planned"}

    def manufacturers(self) -> Iterator[Line]:
        yield {"name": MAKER, "slug": MAKER.lower()}

    def rack_roles(self) -> Iterator[Line]:
        """All roles, used or not, so that the files of roles are needed only once."""
        return _roles([GPU_RACK_ROLE, SUPPORT_ROLE])

    def device_roles(self) -> Iterator[Line]:
        return _roles([SERVER_ROLE, OVERHEAD_ROLE, SUPPORT_ROLE])

    def rack_types(self) -> Iterator[Line]:
        builds = (rack.build for rack in self.layout.new_racks if rack.build and not keeps_cabinet(rack))
        frames = {build.rack_type["name"]: build.rack_type for build in builds}
        for name, frame in frames.items():
            model, slug = self._rack_types.of(name)
            yield {
                "manufacturer": MAKER,
                "model": model,
                "slug": slug,
                "form_factor": "4-post-cabinet",
                "width": 19,
                "u_height": _whole_units(frame),
                "starting_unit": 1,
                **_rated(frame),
            }

    def device_types(self) -> Iterator[Line]:
        for kind in dict.fromkeys(device.type for device in self._devices):
            model, slug = self._device_types.of(kind.name, kind)
            yield {
                "manufacturer": MAKER,
                "model": model,
                "slug": slug,
                "u_height": kind.height_u,
                "is_full_depth": "true",
                **_weight(kind.weight_kg),
                "description": kind.description,
            }

    def racks(self) -> Iterator[Line]:
        for rack in self.layout.new_racks:
            if not marks.empty_rack_at(rack.span):
                height_u = _whole_units(rack.build.rack_type) if rack.build else SUPPORT_RACK_U
                if keeps_cabinet(rack) and "cabinet_u" in rack.span:
                    height_u = _whole_units({"height_u": rack.span["cabinet_u"]})
                size = {"width": 19, "u_height": height_u}
                yield {**self._whereabouts(rack), "name": rack.name, **self._planned(rack), **size}

    def rack_updates(self) -> Iterator[Line]:
        """An empty rack that NetBox already has keeps its name and feeds."""
        for rack in self.layout.new_racks:
            if (empty := marks.empty_rack_at(rack.span)) and empty.id:
                planned = self._planned(rack)
                # Its description and comments are kept, since a user wrote them.
                yield {"id": empty.id, **{key: planned[key] for key in planned if key in _UPDATED and planned[key]}}

    def devices(self) -> Iterator[Line]:
        for device in self._devices:
            empty = marks.empty_rack_at(device.rack.span)
            fits = device.position_u is not None and device.position_u + device.type.height_u <= TALLEST_RACK_U + 1
            yield {
                "name": device.name,
                "role": device.role,
                "manufacturer": MAKER,
                "device_type": self._device_types.of(device.type.name, device.type)[0],
                "status": "planned",
                **self._whereabouts(device.rack),
                **({"rack.id": empty.id} if empty and empty.id else {"rack": (empty or device.rack).name}),
                "position": device.position_u if fits else None,
                "face": "front" if fits else None,
                "description": marks.draw_note(device.whole_watts),
            }

    def power_ports(self) -> Iterator[Line]:
        """NetBox's only field for a draw is on a power port."""
        for device in self._devices:
            if watts := device.whole_watts:
                yield {"device": device.name, "name": "Planned draw", "allocated_draw": watts}

    def _whereabouts(self, rack: Rack) -> Line:
        if not marks.is_known(rack.span):
            return {"site": self.site, "location": self._halls.of(rack.place.hall)[0]}
        location = marks.location_of(rack.span)
        if location and location.id:
            return {"site": self.site, "location.id": location.id}  # Locations under two parents may share a name.
        return {"site": self.site, "location": location.name if location else None}

    def _planned(self, rack: Rack) -> Line:
        hall, row, number = rack.place
        zones = (rack.span.get("air_zone"), rack.span.get("liquid_zone") if rack.liquid_kw else None)
        hookups = {"Feeds": rack.feeds, "Cooling": [zone for zone in zones if zone]}
        frame = rack.build.rack_type if rack.build and not keeps_cabinet(rack) else None
        return {
            "status": "planned",
            "role": _rack_role(rack),
            "rack_type.slug": self._rack_types.of(frame["name"])[1] if frame else None,
            "description": f"{rack.gpus:,} GPUs, {rack.power_kw:g} kW" if rack.build else f"{rack.power_kw:g} kW",
            "comments": " ".join(
                [f"Planned for {hall}, row {row}, position {number}."]
                + [f"{title}: {', '.join(names)}." for title, names in hookups.items() if names]
                + [f"{sentence}." for sentence in self._particulars(rack) if sentence]
            ),
        }

    def _particulars(self, rack: Rack) -> Iterator[str | None]:
        """What NetBox has no field for."""
        power = self.layout.site.problem.power
        switches = dict.fromkeys(node for feed in rack.feeds for node in power.paths[feed] if node in power.alternates)
        yield from (f"{node} transfers to {power.alternates[node]}" for node in switches)
        yield described(cord.loading.kit.pdu for cord in cords_of(self.layout)[rack.place])
        yield f"Takes positions {rack.place.number} to {rack.places[-1].number}" * (rack.width > 1)
        yield rack.lineup and f"Lineup: {rack.lineup}"
        yield "Has a rear door" * bool(rack.frame.get("door_share"))
        yield "Has liquid-to-air side racks" * bool(rack.frame.get("liquid_to_air"))
        yield f"Coolant: {rack.coolant_lpm:.1f} L/min" if rack.liquid_kw else None
        yield rack.period and f"Arrives in {rack.period}"

    @cached_property
    def _devices(self) -> list[Device]:
        names = device_names(self.layout.document)
        devices: list[Device] = []
        for rack in self.layout.new_racks:
            if rack.build:
                devices += self._equipment(rack, rack.build, names)
            else:
                kind = DeviceType(rack.record["support"], 0, None, "Stands for all that is in a support rack")
                name = names.claim(rack.name, "-support")
                devices.append(Device(name, rack, SUPPORT_ROLE, kind, None, rack.power_kw * 1000))
        return devices

    def _equipment(self, rack: Rack, build: Build, names: Names) -> Iterator[Device]:
        profile, frame = build.profile, build.rack_type
        description = f"{profile['gpus']} GPUs of {profile['gpu_watts']:g} W"
        server = DeviceType(profile["name"], profile["height_u"], profile["weight_kg"], description)
        overhead_watts, overhead_u = frame.get("overhead_watts", 0), frame.get("overhead_u", 0)
        server_watts = (rack.power_kw * 1000 - overhead_watts) / rack.servers
        units = _units(rack, build)
        for name, unit in zip(self.layout.server_names[rack.place], units, strict=False):
            yield Device(name, rack, SERVER_ROLE, server, unit, server_watts)
        if overhead_watts or overhead_u:
            label = rack.slots[-1].label if overhead_u else OVERHEAD_LABEL
            kind = DeviceType(f"{label} of {frame['name']}", overhead_u)
            position_u = units[-1] if overhead_u else None
            yield Device(names.claim(rack.name, "-overhead"), rack, OVERHEAD_ROLE, kind, position_u, overhead_watts)


_UPDATED = ("status", "role", "rack_type.slug")


def keeps_cabinet(rack: Rack) -> bool:
    """Such a rack gets no rack type: NetBox would copy the type's size, numbering and load rating over its own."""
    stands = marks.empty_rack_at(rack.span) or rack.span.get("cabinet")
    return bool(stands) and not rack.record.get("replaces_cabinet")


def _units(rack: Rack, build: Build) -> list[float | None]:
    """The lowest unit of each server, and then of the overhead. None where NetBox might refuse any."""
    units = [slot.bottom_u for slot in rack.slots]
    if not keeps_cabinet(rack):
        return [*units]
    if "cabinet_u" not in rack.span:
        return [None] * len(units)
    if overhead_u := build.rack_type.get("overhead_u", 0):
        units[-1] = min(units[-1], rack.span["cabinet_u"] + 1 - overhead_u)
    return [unit - 1 + marks.first_free_unit(rack.span) for unit in units]


def _rated(frame: Record) -> Line:
    """NetBox has one unit for both weights, and takes whole numbers for the rating."""
    rating = math.floor(frame.get("max_payload_kg", 0)) or None
    line = _weight(frame.get("weight_kg")) | {"max_weight": rating}
    return line | {"weight_unit": "kg"} if rating else line


def _rack_role(rack: Rack) -> str:
    return GPU_RACK_ROLE if rack.build else SUPPORT_ROLE


def _roles(names: Iterable[str]) -> Iterator[Line]:
    for name in names:
        yield {"name": name, "slug": Labels().of(name)[1], "color": COLOURS[name]}


def _whole_units(frame: Record) -> int:
    return min(math.ceil(frame["height_u"]), TALLEST_RACK_U)


def _weight(weight_kg: float | None) -> Line:
    return {"weight": round(weight_kg, 2) if weight_kg else None, "weight_unit": "kg" if weight_kg else None}
