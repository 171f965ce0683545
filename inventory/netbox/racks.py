"""The racks that stand on the floor, with their devices and reserved units."""

import math
from functools import cached_property

from inventory.netbox.draw import Draw
from inventory.netbox.hardware import RackTypes
from inventory.netbox.items import Item
from inventory.netbox.loads import DeviceLoads, quantity
from inventory.netbox.rack_loads import RackLoads
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import spans_of
from inventory.sitefile.provenance import assume
from inventory.sitefile.values import whole_if_can


def _status(item: Item) -> str | None:
    return "planned" if item.status() == "planned" else None


def _set_load(record: Record, field: str, load: Draw, scale: float = 1) -> None:
    record[field] = whole_if_can(round(float(load.watts * scale), 6))
    if load.why:
        assume(record, field, load.why)


class Racks:
    def __init__(self, scope: Scope, devices: DeviceLoads, loads: RackLoads) -> None:
        self._builder, self._scope, self._devices, self._loads = scope.builder, scope, devices, loads
        self.types = RackTypes(self._builder, scope.export)

    def name_of(self, rack: Item, hall: str) -> str:
        return f"{rack.name} ({rack.text('location') or hall})" if self._scope.racks.shares_name(rack) else rack.name

    def device_name(self, device: Item, rack_name: str) -> str:
        name = device.name or f"{self._devices.types.of(device).name} in {rack_name}"
        if device.id and (not device.name or self._scope.devices.shares_name(device)):
            return f"{name} #{device.id}"
        return name

    def add(self, rack: Item, hall: str, row: str, number: int) -> None:
        rack_type = self.types.of(rack)
        record = self._builder.add_named(
            "racks",
            rack,
            self.name_of(rack, hall),
            hall=hall,
            row=row,
            number=number,
            status=_status(rack),
            role=rack.text("role"),
            rack_type=rack_type and rack_type["name"],
            height_u=rack.number("u_height", "U"),
            cabinet_kg=rack.number("weight", "kg"),
            starting_unit=rack.number("starting_unit"),
            descending_units=rack.flag("desc_units"),
            description=rack.text("description"),
        )
        self._add_devices(rack, record, self._add_reserved_units(rack, record))
        if rack in self._loads.of or not self._scope.contents[rack]:
            _set_load(record, "power_kw", self._loads.of.get(rack, Draw(0)), 1 / 1000)
        elif unlisted := self._loads.unlisted.get(rack):
            name = self._builder.unique("devices", f"{record['name']}: not listed")
            _set_load(self._builder.add("devices", name=name, rack=record["name"], height_u=0), "power_watts", unlisted)

    def _add_reserved_units(self, rack: Item, record: Record) -> set[int]:
        reserved: set[int] = set()
        for reservation in self._scope.reserved_units.get(rack, ()):
            units = reservation.units("units")
            reserved.update(units)
            for first, last in spans_of(units):
                self._builder.add(
                    "reserved_units",
                    reservation,
                    name=self._builder.unique("reserved_units", f"{record['name']} U{first}"),
                    rack=record["name"],
                    position_u=first,
                    height_u=last - first + 1,
                    purpose=reservation.text("description"),
                )
        return reserved

    def _add_devices(self, rack: Item, rack_record: Record, reserved: set[int]) -> None:
        records = {device: self._add_device(device, rack_record, reserved) for device in self._scope.contents[rack]}
        for device, record in records.items():
            if (parent := self._scope.parent_of(device)) and parent in records:
                record["parent"] = records[parent]["name"]
            if device in self._devices.own or quantity(device) != 1:
                _set_load(record, "power_watts", self._devices.of[device], quantity(device))

    def _add_device(self, device: Item, rack: Record, reserved: set[int]) -> Record:
        kind = self._devices.types.of(device)
        position_u = device.number("position", "U") if kind.has_height and device.raw("face") else None
        face = device.choice("face", ("front", "rear")) if position_u and self._takes_units else None
        if not face:
            position_u = None
        # NetBox lets a device into reserved units.
        units = range(int(position_u), math.ceil(position_u + kind.record["height_u"])) if position_u else range(0)
        weight_kg = device.number("weight_kg", "kg")
        return self._builder.add_named(
            "devices",
            device,
            self.device_name(device, rack["name"]),
            rack=rack["name"],
            device_type=kind.name,
            position_u=position_u,
            face=face,
            weight_kg=weight_kg and weight_kg * quantity(device),
            uses_reserved=any(unit in units for unit in reserved) or None,
            status=_status(device),
            role=device.text("role"),
            description=device.text("description"),
        )

    @cached_property
    def _takes_units(self) -> bool:
        """NetBox keeps its own devices from clashing. Nothing has checked a file that was written for its import."""
        if all(device.id for device in self._scope.devices.items) and not self._builder.is_answered("device_units"):
            return True
        help = "Choose no if the files put devices in units that clash or do not exist. No plan depends on it."
        return self._builder.ask_yes("device_units", "Take the units in which devices sit", True, help, topic="Site")
