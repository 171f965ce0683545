"""What the name or role of a device says about it, and the types that a list names but does not define."""

from collections import defaultdict

from inventory.lists import device_kinds
from inventory.lists.builder import ListBuilder
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume


def _wording(device: Record) -> tuple[str, str]:
    """A device's own name counts only if it has no type and no role."""
    role, kind = device.get("role", ""), device.get("device_type", "")
    return (role, kind) if role or kind else ("", device.get("name", ""))


def is_passive(device: Record) -> bool:
    """Patching, blanks and PDUs."""
    wording = _wording(device)
    return device_kinds.is_passive(*wording) or device_kinds.distributor(*wording, 0, 0) not in (None, device_kinds.UPS)


def is_ups(device: Record) -> bool:
    return device_kinds.distributor(*_wording(device), 0, 0) == device_kinds.UPS


def define_types(builder: ListBuilder) -> None:
    """Where the floor and a table of types are given, a type that the table lacks is left for validation."""
    contents = builder.contents("device_types", "rack_types")
    if not (builder.has_floor and contents["device_types"]):
        _define_device_types(builder, {kind.get("name") for kind in contents["device_types"]})
    if not (builder.has_floor and contents["rack_types"]):
        known = {kind.get("name") for kind in contents["rack_types"]} | CATALOGUE["rack_types"].keys()
        unknown = [
            rack for rack in builder.records("racks") if rack.get("rack_type") and rack["rack_type"] not in known
        ]
        for rack in unknown:
            rack["x_rack_type"] = rack.pop("rack_type")
        if unknown:
            builder.reading.notes.append("The racks' types are not defined anywhere, so they are kept as x_rack_type.")


def _define_device_types(builder: ListBuilder, known: set[str | None]) -> None:
    devices = defaultdict(list)
    for device in builder.records("devices"):
        if device.get("device_type") and device["device_type"] not in known:
            devices[device["device_type"]].append(device)
    for name, alike in devices.items():
        heights = [device["height_u"] for device in alike if device.get("height_u") is not None]
        profile = device_kinds.profile_like(name)
        # Its depth is not known, and this way it cannot clash with a device on the other face.
        kind = builder.add("device_types", {"name": name, "height_u": min(heights, default=1), "full_depth": False})
        if not heights:
            # An NVL72 that is not said to be a tray, and is the only one in its rack, is the whole rack.
            is_alone = len({each.get("rack") for each in alike}) == len(alike)
            is_mounted = any(each.get("position_u") is not None for each in alike)
            if profile and is_alone and not is_mounted and "tray" not in name.casefold():
                kind["height_u"] = profile["height_u"] * device_kinds.trays_of(profile)
            assume(kind, "height_u", "the list gives no height")
        if profile:
            kind["gpus"] = profile["gpus"] * device_kinds.servers_in(profile, kind["height_u"])
            if "liquid_share" in profile and not builder.has_floor:
                kind["liquid_share"] = profile["liquid_share"]
