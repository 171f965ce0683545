"""Devices fit their racks, and neither clash nor take reserved units unasked."""

from collections.abc import Iterator
from typing import NamedTuple

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.fields import Record


class Mount(NamedTuple):
    """The units from `low` up to, but not including, `high`."""

    low: float
    high: float
    table: str
    at: int
    record: Record


def check_mounting(candidate: Candidate) -> None:
    for index, device in candidate.each("devices", "parent"):
        _check_child(candidate, index, device)
    by_rack: dict[str, list[Mount]] = {}
    for mount in _mounts(candidate):
        by_rack.setdefault(mount.record["rack"], []).append(mount)
    for name, mounts in by_rack.items():
        if rack := candidate.named("racks").get(name):
            _check_inside(candidate, rack, mounts)
            _check_clashes(candidate, mounts)


def _check_child(candidate: Candidate, index: int, device: Record) -> None:
    if "position_u" in device:
        candidate.report("devices", index, "position_u", "A device inside a chassis has no position.", "Leave it out.")
    chassis = device
    for _ in range(sizes.MAX_TREE_DEPTH):
        chassis = candidate.named("devices").get(chassis.get("parent", ""), {})
        if not chassis or "rack" in chassis:
            break
    if "rack" in device and chassis.get("rack", device["rack"]) != device["rack"]:
        message = f"Its chassis is in rack '{chassis['rack']}'."
        candidate.report("devices", index, "rack", message, "Leave it out: a child is in its parent's rack.")


def _mounts(candidate: Candidate) -> Iterator[Mount]:
    for index, held in candidate.each("reserved_units", "rack", "position_u"):
        yield Mount(held["position_u"], held["position_u"] + held.get("height_u", 1), "reserved_units", index, held)
    for index, device in candidate.each("devices", "rack", "position_u"):
        # A device of unknown height takes at least half a unit.
        height = candidate.contents.figure(device, "height_u")
        if height != 0 and "parent" not in device:
            yield Mount(device["position_u"], device["position_u"] + (height or 0.5), "devices", index, device)


def _check_inside(candidate: Candidate, rack: Record, mounts: list[Mount]) -> None:
    lowest, height = rack.get("starting_unit", 1), candidate.contents.height_u(rack)
    for mount in mounts:
        if mount.low < lowest:
            message = f"The units of rack '{rack['name']}' start at {lowest}."
        elif height is not None and mount.high > lowest + height:
            message = f"It reaches {mount.high - lowest - height:g} U beyond the {height:g} U of rack '{rack['name']}'."
        else:
            continue
        remedy = "Give the lowest-numbered unit that it takes, or correct the rack's height_u or starting_unit."
        candidate.report(mount.table, mount.at, "position_u", message, remedy)


def _check_clashes(candidate: Candidate, mounts: list[Mount]) -> None:
    """One sweep up the rack, keeping the mount that reaches highest in each lane."""
    highest: dict[str, Mount] = {}
    for mount in sorted(mounts, key=lambda mount: mount.low):
        ways = [(lanes, _in_the_way(highest, rivals, mount)) for lanes, rivals in _ways(candidate, mount)]
        lanes, other = next((way for way in ways if way[1] is None), ways[0])
        if other:
            _report_clash(candidate, mount, other)
        for lane in lanes:
            if lane not in highest or highest[lane].high < mount.high:
                highest[lane] = mount


def _in_the_way(highest: dict[str, Mount], lanes: list[str], mount: Mount) -> Mount | None:
    return next((highest[lane] for lane in lanes if lane in highest and highest[lane].high > mount.low), None)


def _ways(candidate: Candidate, mount: Mount) -> Iterator[tuple[list[str], list[str]]]:
    """For each way in which a mount may stand, the lanes that it takes and those that must be free for it."""
    if mount.table == "reserved_units":
        yield ["reserved"], ["reserved", "unasked"]
        return
    device = mount.record
    half_depth = candidate.contents.figure(device, "full_depth") is False
    faces = [device.get("face", "front")] if half_depth else ["front", "rear"]
    for sides in (["left"], ["right"]) if candidate.contents.figure(device, "half_width") else (["left", "right"],):
        lanes = [f"{face} {side}" for face in faces for side in sides]
        yield (lanes, lanes) if device.get("uses_reserved") else ([*lanes, "unasked"], [*lanes, "reserved"])


def _report_clash(candidate: Candidate, mount: Mount, other: Mount) -> None:
    unit = f"U{mount.low:g} of rack '{mount.record['rack']}'"
    if mount.table == other.table:
        message = f"'{other.record.get('name', '')}' also takes {unit}."
        remedy = "Move one of the two, or set half_width on both."
    else:
        mount, other = (mount, other) if mount.table == "devices" else (other, mount)
        message = f"{unit} is reserved by '{other.record.get('name', '')}'."
        remedy = "Move the device, or set its uses_reserved."
    candidate.report(mount.table, mount.at, "position_u", message, remedy)
