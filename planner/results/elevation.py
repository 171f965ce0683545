"""The drawing of a rack's units, in pixels. templates/results/explore/elevation.html shows it."""

from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from planner.planning.planned_site import Rack
from planner.results.detail import Detail

HEIGHT_PX = 336
MOST_UNIT_PX = 14
LEAST_LABELLED_PX = 7.5
FACES = ("front", "rear")


class Item(NamedTuple):
    style: str
    label: str
    position_u: float
    height_u: float
    faces: tuple[str, ...] = ("front",)


def of_new_rack(rack: Rack) -> Document | None:
    """A support rack's contents are not planned unit by unit."""
    items = [Item(slot.kind, slot.label, slot.bottom_u, slot.height_u) for slot in rack.slots]
    return drawn(items, rack.frame["height_u"]) if rack.build else None


def of_existing_rack(detail: Detail, rack: Record) -> Document | None:
    contents, items, loose = detail.contents, [], []
    for device in contents.mounted.get(rack["name"], ()):
        height_u = contents.figure(device, "height_u")
        if "position_u" not in device or not height_u:
            loose.append(device["name"])
            continue
        face = device.get("face", "front")
        faces = (face,) if contents.figure(device, "full_depth") is False else (face, *(set(FACES) - {face}))
        style = "server" if contents.figure(device, "gpus") else "device"
        items.append(Item(style, device["name"], device["position_u"], height_u, faces))
    held = [
        Item("held", f"Reserved: {units['name']}", units["position_u"], units.get("height_u", 1), FACES)
        for units in detail.document.get("reserved_units", ())
        if units["rack"] == rack["name"]
    ]
    if not (items or held or loose):
        return None
    first = rack.get("starting_unit", 1)
    height_u = contents.height_u(rack) or max((i.position_u + i.height_u - first for i in items + held), default=0)
    if not height_u:
        return {"loose": loose}
    return drawn(held + items, height_u, first, descending=rack.get("descending_units", False)) | {"loose": loose}


def drawn(items: list[Item], height_u: float, first: int = 1, *, descending: bool = False) -> Document:
    unit_px = min(MOST_UNIT_PX, HEIGHT_PX / height_u)

    def span(position_u: float, units: float) -> Record:
        top = position_u - first if descending else height_u - (position_u - first) - units
        y, height = top * unit_px, units * unit_px
        return {"y": round(y, 1), "height": round(height, 1), "middle": round(y + height / 2, 1)}

    def shape(item: Item) -> Record:
        labelled = item.height_u * unit_px >= LEAST_LABELLED_PX - 0.6
        return item._asdict() | span(item.position_u, item.height_u) | {"labelled": labelled}

    shown = FACES if any(item.faces[0] == "rear" for item in items) else FACES[:1]
    every = max(1, round(24 / unit_px))
    return {
        "height_u": height_u,
        "height": round(height_u * unit_px, 1),
        "faces": [(face, [shape(item) for item in items if face in item.faces]) for face in shown],
        "units": [(unit, span(unit, 1)["middle"]) for unit in range(first, first + int(height_u), every)],
    }
