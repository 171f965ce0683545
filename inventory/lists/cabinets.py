"""Listed cabinets that are empty, or hold only PDUs and patching, as free positions."""

import re
from collections import Counter
from collections.abc import Collection

from inventory.files import asking
from inventory.files.asking import counted, listed
from inventory.lists.builder import ListBuilder, forget
from inventory.lists.free_floor import is_no_place_for_servers
from inventory.lists.hardware import is_passive
from inventory.lists.names import Place
from inventory.lists.racks import by_rack, place_of
from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume, assumed_of

ALL_EMPTY, NONE = "all empty racks", "no racks"
ALL_ZERO = "Every rack states 0 kW. If that stands for not measured, leave the column out and answer for the load."
SAID_EMPTY = re.compile(r"(?:empty|spare|free|vacant|unused|available|leer|frei)(?: rack| cabinet)?", re.IGNORECASE)


def offer_cabinets(builder: ListBuilder, halls: Collection[str]) -> dict[Place, Record]:
    """Takes the free cabinets out of the racks, and returns what their positions are to say."""
    if not halls:
        return {}
    tables = builder.contents()
    contents, held = Contents(tables), {units.get("rack") for units in tables["reserved_units"]}
    places = [place_of(rack) for rack in builder.records("racks")]
    free = {
        place: (rack, cabinet)
        for rack, place in zip(builder.records("racks"), places, strict=True)
        if place.hall in halls and rack.get("name") and rack["name"] not in held
        if (cabinet := _as_cabinet(builder, builder.whole("racks", rack), contents))
    }
    counts = Counter(places)
    free = {place: each for place, each in free.items() if counts[place] == 1}  # Validation reports racks that clash.
    builder.asker.accept("free_racks")
    if not free:
        return {}
    names = [rack["name"] for rack, _ in free.values()]
    help = f"Empty, or with only PDUs and patching: {listed(names)}."
    label, topic = "Free for new servers", asking.FLOOR
    if builder.asker.ask_choice("free_racks", label, (ALL_EMPTY, NONE), ALL_EMPTY, help, topic=topic) == NONE:
        return {}
    if not builder.asker.is_answered("free_racks"):
        builder.reading.warnings.append(
            f"Cabinets that look empty were taken to be free for new servers: {listed(names)}."
        )
        if len(free) > 1 and all(rack.get("power_kw") == 0 for rack in tables["racks"]):
            builder.reading.warnings.append(ALL_ZERO)
    _take_out(builder, [rack for rack, _ in free.values()])
    return {place: cabinet | _limits_of(rack) for place, (rack, cabinet) in free.items()}


def mark_cabinets(builder: ListBuilder, cabinets: Collection[Place]) -> None:
    """Until the user says so, it is a guess that they are empty. Call it once they have their positions."""
    known = {span.get("cabinet") for span in builder.stored.get("positions", ())}
    for span in builder.records("positions") if cabinets else ():
        if not (name := span.get("cabinet")) or (span["hall"], span["row"], span["first"]) not in cabinets:
            continue
        if not builder.asker.is_answered("free_racks"):
            if name not in known:
                assume(span, "cabinet", "it looks empty in the list")
        elif "cabinet" in assumed_of(span):
            forget(span, "cabinet")
            span["cabinet"] = name


def _as_cabinet(builder: ListBuilder, rack: Record, contents: Contents) -> Record | None:
    if rack.get("power_kw") or rack.get("gpus") or rack.get("status") == "planned":
        return None
    if is_no_place_for_servers(rack["name"]):
        return None
    devices = list(contents.counted(rack, "power_watts"))
    if any(contents.figure(device, "power_watts") or not is_passive(device) for device in devices):
        return None
    # With no load and no device list, nothing is known of a rack, which is not the same as empty.
    is_said = any(SAID_EMPTY.fullmatch(rack.get(field, "")) for field in ("role", "description"))
    if not (devices or "power_kw" in rack or is_said or builder.records("devices")):
        return None
    height = contents.height_u(rack)
    mounted = (device for device in devices if "position_u" in device or "height_u" in device)
    used = sum(1 if (units := contents.figure(device, "height_u")) is None else units for device in mounted)
    if height is not None and used >= height:
        return None
    cabinet = {"cabinet": rack["name"], "cabinet_u": height and height - used}
    return cabinet | {"cabinet_max_kg": contents.frame(rack).get("max_payload_kg"), "feeds": rack.get("feeds")}


def _limits_of(rack: Record) -> Record:
    return {field: rack[field] for field in ("max_kw", "max_kg", "cabinet_max_kg") if rack.get(field) is not None}


def _take_out(builder: ListBuilder, racks: list[Record]) -> None:
    inside, stored = by_rack(builder.records("devices")), by_rack(builder.stored.get("devices", ()))
    if devices := [device for rack in racks for device in inside.get(rack["name"], ())]:
        builder.leave_out(
            f"{counted(len(devices), 'passive device')} in free cabinets", "They draw nothing.", [], devices
        )
    before = [record["name"] for rack in racks if (record := builder.stored_as("racks", rack))]
    builder.withdraw("racks", ((name,) for name in before))
    builder.withdraw("devices", ((device["name"],) for name in before for device in stored.get(name, ())))
    builder.drop("racks", racks)
    builder.drop("devices", devices)
