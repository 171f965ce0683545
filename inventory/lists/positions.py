"""The positions under a list's racks, with the limits that the list states for them and the floor that is added."""

from collections import defaultdict
from collections.abc import Collection

from inventory.files import asking
from inventory.lists.builder import ASKED, ListBuilder, forget, is_asked
from inventory.lists.free_floor import ADDED, add_floor
from inventory.lists.names import Place, natural
from inventory.lists.racks import place_of, sound_spans
from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import SpanIndex, numbers_of, span_of, with_span, without

LIMITS = ("max_kw", "max_kg", "cabinet_max_kg")
WIRING = ("feeds", "air_zone", "liquid_zone", "pod")
RACK_KG, DEVICE_KG, CABINET_KG = 500, 30, 160


def lay_positions(builder: ListBuilder, halls: Collection[str], cabinets: dict[Place, Record]) -> None:
    """A position for each rack and cabinet in `halls`. In any hall, a rack's limits go to its position."""
    facts = {place: {f: value for f, value in each.items() if value is not None} for place, each in cabinets.items()}
    for rack in builder.records("racks"):
        limits = {field: value for field in LIMITS if (value := rack.pop(field, None)) is not None}
        place = place_of(rack)
        if None not in place and (limits or place.hall in halls):
            facts[place] = limits
    stored = SpanIndex(builder.stored.get("positions", ()))
    if halls:
        builder.document["positions"] = [
            dict(span) for span in builder.stored.get("positions", ()) if span["hall"] in halls
        ]
    for place, span in ((place, stored.find(*place)) for place in facts.keys() - cabinets.keys()):
        if span and "cabinet" in span and place.hall in halls:  # It has been filled since.
            facts[place] |= {"cabinet": None, "cabinet_u": None}
    for rack in builder.stored.get("racks", ()):
        if (place := place_of(rack)) in cabinets and (rack["name"],) not in builder.reading.withdrawn.get("racks", ()):
            facts.pop(place, None)  # An approved plan has filled it.
    _split_spans(builder, facts)
    for place in sorted(facts, key=lambda place: (natural(place.hall), natural(place.row), place.number)):
        span = stored.find(*place)
        if place.hall in halls or (span and not facts[place].items() <= span.items()):
            builder.add("positions", {"hall": place.hall, "row": place.row, "first": place.number} | facts[place])


def _split_spans(builder: ListBuilder, facts: dict[Place, Record]) -> None:
    """Takes from `facts` those that are for a span of the document. Of two limits in the files, the lower holds."""
    spans, is_stated = builder.records("positions"), "positions" in builder.given
    index, inside = SpanIndex(sound_spans(spans)), defaultdict[int, dict[int, Record]](dict)
    for place in list(facts):
        if (span := index.find(*place)) and (fields := facts.pop(place)):
            lower = {
                name: min(fields[name], span[name]) for name in LIMITS if name in fields and span.get(name) is not None
            }
            inside[id(span)][place.number] = fields | (lower if is_stated else {})
    pieces = []
    for at, span in enumerate(spans):
        own = inside.get(id(span))
        if not own or len(numbers_of(span)) == 1:
            pieces.append((at, span | own[span["first"]] if own else span))
            continue
        singles = [(number, number) for number in sorted(own)]
        for first, last in sorted([*singles, *without(span_of(span), singles)]):
            pieces.append((at, with_span(span, first, last) | own.get(first, {})))
    if inside:
        builder.rebuild("positions", pieces)


def add_free_floor(builder: ListBuilder, halls: Collection[str]) -> None:
    """The rows of a stored site grow or shrink only when an answer about them changes."""
    asker, spans = builder.asker, [span for span in builder.records("positions") if span["hall"] in halls]
    for span in spans:
        if is_asked(span, "max_kw") and asker.is_changed("added_kw"):
            forget(span, "max_kw")
    taken = {place_of(rack) for rack in builder.contents("racks")["racks"]}
    unrated = [
        r for r in spans if (r.get("cabinet") or r.get(ADDED)) and r.get("max_kw") is None and not _holds(r, taken)
    ]
    unrated = [span for span in unrated if asker.is_changed("added_kw") or ASKED not in span]
    wanted = add_floor(asker, {"positions": [span for span in spans if not span.get(ADDED)]}, halls, unrated)
    for span in (*unrated, *wanted):
        span[ASKED] = span["max_kw"]
    keys = ("added_positions", "gaps_are_floor")
    redrawn = {hall for hall in halls if any(map(asker.is_changed, (*keys, f"row_length:{hall}")))}
    places = {(span["hall"], span["row"], span["first"]) for span in wanted}
    earlier = (span for span in spans if span.get(ADDED) and span["hall"] in redrawn and not _holds(span, taken))
    gone = [
        span for span in earlier if not span.get("cabinet") and (span["hall"], span["row"], span["first"]) not in places
    ]
    builder.withdraw("positions", ((span["hall"], span["row"], span["first"]) for span in gone))
    builder.drop("positions", gone)
    present, stored_rows = SpanIndex(builder.records("positions")), SpanIndex(builder.stored.get("positions", ())).rows
    for span in wanted:
        is_open = span["hall"] in redrawn or (span["hall"], span["row"]) not in stored_rows
        if is_open and not present.find(span["hall"], span["row"], span["first"]):
            builder.add("positions", span)


def _holds(span: Record, places: set[Place]) -> bool:
    return any((span["hall"], span["row"], number) in places for number in numbers_of(span))


def wire_like_neighbours(builder: ListBuilder, halls: Collection[str]) -> None:
    """Where the site has its own power tree or zones, a new position is taken to hang on what is next to it."""
    feeds = {place_of(rack): rack["feeds"] for rack in builder.records("racks") if rack.get("feeds")}
    stored, copied = SpanIndex(builder.stored.get("positions", ())), 0
    for (hall, row), spans in SpanIndex(
        span for span in builder.records("positions") if span["hall"] in halls
    ).rows.items():
        new = [span for span in spans if not stored.find(hall, row, span["first"])]
        for span in new:
            if not span.get("feeds") and (hall, row, span["first"]) in feeds:
                span["feeds"] = feeds[Place(hall, row, span["first"])]
        wired = {field: [span for span in spans if span.get(field)] for field in WIRING}
        for span in new:
            lacking = [field for field in WIRING if wired[field] and not span.get(field)]
            for field in lacking:
                span[field] = min(wired[field], key=lambda other: abs(other["first"] - span["first"]))[field]
            copied += bool(lacking)
    if copied:
        builder.reading.warnings.append(
            f"{copied:,} of the positions took their feeds or zones from a neighbour in the row."
        )


def ask_weights(builder: ListBuilder) -> None:
    """A weight limit needs every weight."""
    asker, spans, topic = builder.asker, builder.records("positions"), asking.WEIGHTS
    limits = [span["max_kg"] for span in spans if span.get("max_kg") is not None]
    asker.accept("floor_kg", "rack_kg", "device_kg", "cabinet_kg")
    if not limits:
        return
    if added := [
        span for span in spans if span.get(ADDED) and (span.get("max_kg") is None or asker.is_changed("floor_kg"))
    ]:
        why = "the lowest limit of a listed rack"
        limit = asker.ask_number(
            "floor_kg", "Floor limit of an added position", "kg", min(limits), f"The default is {why}.", topic=topic
        )
        _fill(builder, "floor_kg", added, "max_kg", limit, why)
    contents, help = Contents(builder.contents()), "The list gives a weight limit, which needs every weight."
    racks = [
        (rack, whole) for rack in builder.records("racks") if "weight_kg" not in (whole := builder.whole("racks", rack))
    ]
    filled = [(rack, whole) for rack, whole in racks if whole.get("name") in contents.mounted]
    if bare := [rack for rack, whole in racks if whole.get("name") not in contents.mounted]:
        weight = asker.ask_number("rack_kg", "Unknown weight of a rack", "kg", RACK_KG, help, topic=topic)
        _fill(builder, "rack_kg", bare, "weight_kg", weight, "a guess")
    if frames := [rack for rack, whole in filled if contents.cabinet_kg(whole) is None]:
        weight = asker.ask_number("cabinet_kg", "Unknown weight of a cabinet", "kg", CABINET_KG, help, topic=topic)
        _fill(builder, "cabinet_kg", frames, "cabinet_kg", weight, "a guess")
    if any(contents.unknown(whole, "weight_kg") for _, whole in filled):
        default = (builder.stored | builder.document).get("default_device_kg") or DEVICE_KG
        weight = asker.ask_number("device_kg", "Unknown weight of a device", "kg", default, help, topic=topic)
        builder.document["default_device_kg"] = weight


def _fill(builder: ListBuilder, key: str, records: list[Record], field: str, value: float, why: str) -> None:
    for record in records:
        record[field] = value
        builder.asker.assume_unless_answered(key, record, field, why)
