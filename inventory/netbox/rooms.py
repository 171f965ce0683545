"""Which rooms are imported, and what stands in none of their racks."""

from collections import defaultdict

from inventory.lists.free_floor import Room, choose_halls
from inventory.netbox import custom
from inventory.netbox.items import Item
from inventory.netbox.loads import quantity
from inventory.netbox.places import Places
from inventory.netbox.ports import Ports
from inventory.netbox.power import PowerTree
from inventory.netbox.scope import Scope


def choose_rooms(scope: Scope, places: Places, ports: Ports, power: PowerTree) -> tuple[Places, list[str]]:
    """The floor that is imported, and its data halls. Another room stays too if it loads one of their panels."""
    builder, racks_in = scope.builder, defaultdict[str, list[Item]](list)
    for row, racks in places.items():
        racks_in[row.hall] += racks.values()
    halls = choose_halls(builder, {name: _room(scope, ports, racks) for name, racks in racks_in.items()})
    panels = {
        name: {feed.panel for rack in racks for feed in power.feeds_of.get(rack, ())}
        for name, racks in racks_in.items()
    }
    in_use = {panel for hall in halls for panel in panels[hall]}
    sharing = [name for name in racks_in if name not in halls and panels[name] & in_use]
    builder.reading.left_out[:] = [entry for entry in builder.reading.left_out if entry.hall not in sharing]
    builder.note("These rooms take nothing new, but stay because they load the panels of a data hall", sharing)
    kept = {*halls, *sharing}
    return {row: racks for row, racks in places.items() if row.hall in kept}, halls


def _room(scope: Scope, ports: Ports, racks: list[Item]) -> Room:
    devices = [device for rack in racks for device in scope.contents[rack]]
    watts = sum(_stated(ports, device) for device in devices) + sum(custom.watts(rack, "load") or 0 for rack in racks)
    rows = sum(rack not in scope.implied for rack in racks) + sum(1 + ports.rows[device] for device in devices)
    return Room(len(racks), round(watts / 1000, 6) or None, rows)


def _stated(ports: Ports, device: Item) -> float:
    return (ports.stated_watts(device) or 0) * quantity(device)


def list_unracked(scope: Scope, ports: Ports) -> None:
    racked = {device for devices in scope.contents.values() for device in devices}
    loose = {device: _stated(ports, device) for device in scope.devices.items if device not in racked}
    builder, loaded = scope.builder, []
    for device, watts in loose.items():
        name, rows, hall = device.name or device.text("device_type"), 1 + ports.rows[device], device.text("location")
        builder.leave_out("Devices", "They are in no rack.", name, rows=rows, watts=watts, hall=hall)
        if watts:
            loaded.append(name)
    builder.warn(f"Devices in no rack state {sum(loose.values()) / 1000:g} kW, which is not counted", loaded)
