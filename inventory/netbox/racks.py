"""The racks that stand on the floor, with their devices and reserved units."""

import math
from itertools import groupby

from inventory.netbox import draw, marks
from inventory.netbox.draft import Draft
from inventory.netbox.floor import Row
from inventory.netbox.hardware import DeviceType, DeviceTypes, RackTypes
from inventory.netbox.items import Item
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record


def _status(item: Item) -> str | None:
    """Whatever else its status, it may be switched on, so it counts as active."""
    return "planned" if item.word("status") == "planned" else None


class Racks:
    def __init__(self, draft: Draft, scope: Scope) -> None:
        self._draft, self._scope = draft, scope
        self._rack_types, self._device_types = RackTypes(draft, scope.export), DeviceTypes(draft, scope.export)
        self._incomplete: list[str] = []

    def unlisted_devices(self, rack: Item) -> int:
        """Devices that NetBox counts in the rack, but that the files lack."""
        count = rack.number("device_count")
        if count is None and "devices" not in self._scope.export.given:
            rack.fault(None, "Nothing says whether this rack is empty.", "Give NetBox's export of the devices too.")
        return max(int(count or 0) - len(self._scope.contents[rack]), 0)

    def is_empty(self, rack: Item) -> bool:
        return not (self._scope.contents[rack] or self.unlisted_devices(rack) or rack in self._scope.reserved_units)

    def add(self, rack: Item, row: Row, number: int) -> None:
        name, rack_type = rack.name, self._rack_types.of(rack)
        if self._scope.racks.shares_name(rack):
            name = f"{name} ({rack.text('location') or row.hall})"
        record = self._draft.add_named(
            "racks",
            rack,
            name,
            hall=row.hall,
            row=row.name,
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
        if missing := self.unlisted_devices(rack):
            self._incomplete.append(f"{record['name']} ({missing})")
            name = self._draft.unique("devices", f"{record['name']}: {missing} not listed")
            watts = missing * self._device_types.watts_per_u
            self._draft.add("devices", name=name, rack=record["name"], height_u=0, power_watts=watts)
        elif not self._scope.contents[rack]:
            record["power_kw"] = 0

    def finish(self) -> None:
        self._device_types.finish()
        sentence = "NetBox counts more devices in these racks than the files list. Each is given the unknown draw of 1U"
        self._draft.note(sentence, self._incomplete)

    def _add_reserved_units(self, rack: Item, record: Record) -> set[int]:
        reserved: set[int] = set()
        for reservation in self._scope.reserved_units.get(rack, ()):
            units = reservation.units("units")
            reserved.update(units)
            for _, pairs in groupby(enumerate(units), key=lambda pair: pair[1] - pair[0]):
                span = [unit for _, unit in pairs]
                self._draft.add(
                    "reserved_units",
                    reservation,
                    name=self._draft.unique("reserved_units", f"{record['name']} U{span[0]}"),
                    rack=record["name"],
                    position_u=span[0],
                    height_u=len(span),
                    purpose=reservation.text("description"),
                )
        return reserved

    def _add_devices(self, rack: Item, rack_record: Record, reserved: set[int]) -> None:
        records = {device: self._add_device(device, rack_record, reserved) for device in self._scope.contents[rack]}
        for device, record in records.items():
            parent = self._scope.devices.only(device.ref("parent_device"))
            if parent in records and parent is not None:
                record["parent"] = records[parent]["name"]
            self._set_draw(device, record, parent)

    def _add_device(self, device: Item, rack: Record, reserved: set[int]) -> Record:
        kind = self._device_types.of(device)
        position_u, face = device.number("position", "U"), device.choice("face", ("front", "rear"))
        if not (face and kind.has_height):
            position_u = None
        # NetBox lets a device into reserved units.
        units = range(int(position_u), math.ceil(position_u + kind.record["height_u"])) if position_u else range(0)
        name = device.name or f"{kind.record['name']} in {rack['name']}"
        if device.id and (not device.name or self._scope.devices.shares_name(device)):
            name = f"{name} #{device.id}"
        return self._draft.add_named(
            "devices",
            device,
            name,
            rack=rack["name"],
            device_type=kind.record["name"],
            position_u=position_u,
            face=face if position_u else None,
            uses_reserved=any(unit in units for unit in reserved) or None,
            status=_status(device),
            role=device.text("role"),
            description=device.text("description"),
        )

    def _set_draw(self, device: Item, record: Record, parent: Item | None) -> None:
        kind = self._device_types.of(device)
        words, ports = f"{kind.record['name']} {device.text('role')}", self._scope.ports.get(device, [])
        if draw.passes_power_on(
            words, device.number("power_outlet_count") or kind.outlets or 0, kind.record["height_u"]
        ):
            proposal: draw.Proposal | None = draw.PASSES_ON
        elif watts := draw.allocated_watts(ports) or marks.noted_draw(device.text("description")):
            record["power_watts"] = watts
            if parent and self._has_stated_draw(parent):
                self._draft.note(f"{record['name']} and its chassis both have an allocated draw, and both are counted.")
            return
        elif parent and not (ports or kind.ports) and self._has_stated_draw(parent):
            proposal = draw.Proposal(0, "It has no power port, so it is part of its chassis' draw.")
        elif "power_watts" in kind.record:
            return
        else:
            proposal = draw.propose(words, self._ports(device, kind), kind.profile)
        self._device_types.ask_draw(kind, proposal)

    def _ports(self, device: Item, kind: DeviceType) -> list[Item]:
        """The type's ports where they give a figure, so that the answer does not hang on which device came first."""
        return kind.ports if draw.propose("", kind.ports, None) else self._scope.ports.get(device) or kind.ports

    def _has_stated_draw(self, device: Item) -> bool:
        ports = [*self._scope.ports.get(device, ()), *self._device_types.of(device).ports]
        return draw.propose("", ports, None) is not None
