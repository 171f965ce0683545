"""The racks that a list speaks of: of which site, under which name, in which room and on which position."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from inventory.files import asking
from inventory.files.asking import counted, listed
from inventory.lists.builder import ListBuilder, unique
from inventory.lists.names import Place, natural, parts_of, places_of
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import SpanIndex

FIRST_HALL, NO_ROOM = "Hall 1", "No room given"
PLACE = ("hall", "row", "number")
LISTED_AS = "listed_as"  # on a renamed rack until it is placed


def place_of(rack: Record) -> Place:
    """With None for what the rack lacks."""
    return Place._make(map(rack.get, PLACE))


def choose_site(builder: ListBuilder) -> None:
    racks, devices = builder.records("racks"), builder.records("devices")
    sites: dict[str, tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
    for side, records in enumerate((racks, devices)):
        for record in records:
            if name := record.pop("site_name", None):
                sites[name][side].append(record)
    builder.asker.accept("site_name")
    if not sites:
        return
    own = builder.stored.get("site")
    chosen = own if own in sites else max(sites, key=lambda name: sum(map(len, sites[name])))
    if len(sites) > 1 or builder.asker.is_changed("site_name"):
        help, names = (
            "An import makes one site. Import the list again for each of the others.",
            sorted(sites, key=natural),
        )
        chosen = builder.asker.ask_choice("site_name", "Site to import", names, chosen, help, topic=asking.SITE)
    if len(sites) > 1 and not builder.asker.is_answered("site_name"):
        builder.reading.warnings.append(f"The list covers {len(sites):,} sites, and only {chosen} was imported.")
    _name_site(builder, chosen)
    others = {name: records for name, records in sites.items() if name != chosen}
    known = {id(record) for records in sites.values() for record in records[1]}
    home = {rack.get("name") for rack in sites[chosen][0]}
    inside = by_rack(device for device in devices if id(device) not in known and device.get("rack") not in home)
    for name, (its_racks, its_devices) in others.items():
        its_devices += [device for rack in its_racks for device in inside.pop(rack.get("name"), ())]
        builder.leave_out(f"The site {name}", "An import makes one site.", its_racks, its_devices)
    for side, table in enumerate(("racks", "devices")):
        builder.drop(table, [record for records in others.values() for record in records[side]])


def _name_site(builder: ListBuilder, name: str) -> None:
    """The list's own name for the site is a better default than the file's."""
    for index, question in enumerate(builder.reading.questions):
        if question.key == "site":
            builder.reading.questions[index] = replace(question, default=name, help="")
            if not builder.asker.is_answered("site"):
                builder.document["site"] = name


def by_rack(devices: Iterable[Record]) -> dict[str | None, list[Record]]:
    """A device inside a chassis is in that chassis's rack."""
    devices = list(devices)
    named = {device["name"]: device for device in devices if device.get("name")}
    racks: dict[str | None, list[Record]] = defaultdict(list)
    for device in devices:
        outer, seen = device, set()
        while not outer.get("rack") and outer.get("parent") in named and id(outer) not in seen:
            seen.add(id(outer))
            outer = named[outer["parent"]]
        racks[outer.get("rack")].append(device)
    return racks


def gather_racks(builder: ListBuilder) -> None:
    """Gives each rack a record and a name of its own, and each device the name of its rack."""
    for record, field in [(r, "name") for r in builder.records("racks")] + [
        (d, "rack") for d in builder.records("devices")
    ]:
        unnamed = not (record.get(field) or record.get("parent") or (field == "name" and record.get("external_id")))
        if unnamed and record.get("row") and record.get("number") is not None:
            record[field] = f"{record['row']}-{record['number']:02d}"
    homes = _homes(builder)
    _tell_apart(builder)
    for device, rack in homes:
        device["rack"] = rack["name"]
    _name_devices(builder)
    if not builder.has_floor:
        _leave_out_unracked(builder)


def _homes(builder: ListBuilder) -> list[tuple[Record, Record]]:
    """Each device with its rack. Where the floor and racks are given, an unknown rack is left for validation."""
    named = defaultdict(list)
    for rack in builder.records("racks"):
        named[rack.get("name")].append(rack)
    has_list, stored = bool(named), {rack["name"] for rack in builder.stored.get("racks", ())}
    homes, unlisted = [], []
    for device in builder.records("devices"):
        place = {field: value for field in PLACE if (value := device.pop(field, None)) is not None}
        if not (name := device.get("rack")):
            continue
        fitting = [rack for rack in named[name] if all(rack.get(f) in (None, value) for f, value in place.items())]
        if len(fitting) > 1 and len({(rack.get("hall"), rack.get("row")) for rack in fitting}) > 1:
            remedy = "Give the devices' room or row too."
            builder.asker.fault(
                f"Several racks are called '{name}', and it is not clear which one holds a device.", remedy
            )
        if not fitting:
            is_slip = builder.has_floor and (has_list or stored) and not place
            if is_slip:
                continue
            fitting = [builder.add("racks", {"name": name})]
            named[name] += fitting
            unlisted += [name] * (has_list and name not in stored)
        fitting[0] |= place
        homes.append((device, fitting[0]))
    if unlisted:
        builder.reading.warnings.append(
            f"Devices name racks that the rack list lacks, so these were added: {listed(unlisted)}."
        )
    return homes


def _tell_apart(builder: ListBuilder) -> None:
    """Many sites have a rack A01 in each room, or a rack 1 in each row."""
    racks = [rack for rack in builder.records("racks") if rack.get("name")]
    stored = {rack["name"] for rack in builder.stored.get("racks", ())}
    stored |= {span["cabinet"] for span in builder.stored.get("positions", ()) if "cabinet" in span}
    places = defaultdict(set)
    for rack in racks:
        places[rack["name"]].add((rack.get("hall"), rack.get("row")))
    renamed = []
    for rack in racks:
        name, hall, row = rack["name"], rack.get("hall"), rack.get("row")
        halls = Counter(hall for hall, _ in places[name])
        forms = [f"{name} ({where})" for where in (hall, row, f"{hall} {row}")]
        own = next((form for form in forms if form in stored), None)
        if not own and len(places[name]) > 1:
            own = forms[1] if len(halls) == 1 else forms[0] if halls[hall] == 1 else forms[2]
        if own and (hall or row):
            # Its row and position still come from the name that it has in the list.
            rack |= {"name": own, LISTED_AS: name}
            renamed.append(own)
    if renamed:
        builder.reading.notes.append(f"Racks that share a name get their room or row added to it: {listed(renamed)}.")


def _name_devices(builder: ListBuilder) -> None:
    taken = dict.fromkeys((device["name"] for device in builder.records("devices") if device.get("name")), 1)
    for device in builder.records("devices"):
        if not (device.get("name") or device.get("external_id")) and device.get("rack"):
            kind = device.get("device_type") or device.get("role") or "Device"
            device["name"] = unique(f"{kind} in {device['rack']}", taken)


def _leave_out_unracked(builder: ListBuilder) -> None:
    inside = by_rack(builder.records("devices")).get(None, [])
    loose = [
        d for d in inside if not (d.get("parent") and builder.is_update) and not builder.whole("devices", d).get("rack")
    ]
    if not loose:
        return
    if not (builder.records("racks") or builder.is_update):
        builder.asker.fault(
            "No device is in a rack.", "Map the column that names the racks, or give a rack for all rows."
        )
    what = counted(len(loose), "device")
    builder.leave_out(what, "No rack is given.", [], loose)
    names = listed([str(device.get("name") or device.get("device_type") or "unnamed") for device in loose])
    builder.reading.warnings.append(f"The load of {what} in no rack is not counted: {names}.")
    builder.drop("devices", loose)


def settle_halls(builder: ListBuilder) -> None:
    """A rack that names no hall is in the one that it is stored in, that its name gives, or that is the only one."""
    cabinets = {span["cabinet"]: span for span in builder.stored.get("positions", ()) if "cabinet" in span}
    for rack in builder.records("racks"):
        before = builder.stored_as("racks", rack)
        if not before and (span := cabinets.get(rack.get("name"))):
            before = {"hall": span["hall"], "row": span["row"], "number": span["first"]}
        for field in PLACE if before else ():
            if rack.get(field) is None:
                rack[field] = before[field]
            elif rack[field] != before[field] and field == "hall":
                break
    named = [*builder.records("halls"), *builder.stored.get("halls", ())]
    known = {hall.get("name") for hall in named} | {rack.get("hall") for rack in builder.records("racks")}
    known.discard(None)
    for rack in builder.records("racks"):
        if rack.get("hall") is None and rack.get("name"):
            parts = parts_of(rack.get(LISTED_AS) or rack["name"])
            if parts.hall and (not known or parts.hall in known):
                rack["hall"] = parts.hall
            elif len(known) == 1:
                (rack["hall"],) = known
            elif not builder.has_floor:
                rack["hall"] = NO_ROOM if known else FIRST_HALL
            if rack.get("row") is None and parts.number is not None and not builder.has_floor:
                rack["row"] = parts.row


def place_racks(builder: ListBuilder, halls: list[str]) -> None:
    """In `halls` the racks make the floor. Elsewhere a rack's name counts only if it leads to a position."""
    updated = {id(builder.stored_as("racks", rack)) for rack in builder.records("racks")}
    taken = [place_of(rack) for rack in builder.stored.get("racks", ()) if id(rack) not in updated]
    names = {id(rack): rack.pop(LISTED_AS, rack.get("name")) for rack in builder.records("racks")}
    racks = [rack for rack in builder.records("racks") if rack.get("hall")]
    wishes = [rack | {"name": names[id(rack)]} for rack in racks]
    spans = SpanIndex([*sound_spans(builder.records("positions")), *builder.stored.get("positions", ())])
    floored = {hall for hall, _ in spans.rows}
    for rack, wish, place in zip(racks, wishes, places_of(wishes, FIRST_HALL, taken), strict=True):
        is_named = rack.get("number") is not None or parts_of(wish["name"] or "").number == place.number
        if place.hall in halls or place.hall not in floored or (is_named and spans.find(*place)):
            rack |= place._asdict()


def set_aside_feeds(builder: ListBuilder, halls: list[str]) -> None:
    """A list often names each rack's PDUs, and says nothing of what they carry or hang on."""
    nodes = {node.get("name") for node in (*builder.records("power_nodes"), *builder.stored.get("power_nodes", ()))}
    fed = [rack for rack in builder.records("racks") if rack.get("feeds") and rack.get("hall") in halls]
    if fed and not builder.records("power_nodes") and not any(nodes.intersection(rack["feeds"]) for rack in fed):
        for rack in fed:
            rack["x_feeds"] = rack.pop("feeds")
        builder.reading.warnings.append("The list names the racks' feeds but not their ratings, so they limit nothing.")


def sound_spans(spans: Iterable[Record]) -> list[Record]:
    """The spans that have a hall, a row and whole numbers. Validation refuses the others."""
    spans = list(spans)
    for span in spans:
        if span.get("last", 0) is None:
            del span["last"]  # A blank cell in an update, which means the same.
    return [
        span
        for span in spans
        if span.get("hall")
        and span.get("row")
        and isinstance(span.get("first"), int)
        and isinstance(span.get("last") or 0, int)
    ]
