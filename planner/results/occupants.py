"""What stands on each position of a hall, in the words and styles of the floor plan."""

from collections.abc import Iterator
from typing import NamedTuple

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import holds_positions, numbers_of, numbers_under
from planner.accounts.units.conversion import with_units
from planner.planning.naming import place_of
from planner.planning.planned_site import lineup_of

HallPlace = tuple[str, int]  # row and number

BUILD_COLOURS = 4


class Paint(NamedTuple):
    """How a position is painted: its CSS class, its line of the legend, its tooltip and the text on it."""

    style: str
    legend: str
    about: str
    label: str = ""


class Occupant(NamedTuple):
    """`kind` is new, support, existing or moved for a rack.

    Otherwise it is vacant, vacated, reserved, booked, unready or blocked.
    """

    kind: str
    contents: Paint
    rack: Record | None = None

    @property
    def name(self) -> str:
        return self.rack.get("name", "") if self.rack else ""

    @property
    def movable(self) -> bool:
        return self.rack is not None and (self.kind != "existing" or self.rack.get("movable", False))


def occupants(piece: Document, builds: list[str]) -> dict[HallPlace, Occupant]:
    """From a hall's slice. `builds` gives each build the same colour in every hall."""
    document, plan = piece["document"], piece["plan"]
    found = dict(bare_floor(document, plan))
    found |= {place: each for place, each in not_yet(piece) if found[place].kind != "blocked"}
    return found | {place: each for place, each in racks(document, plan, builds) if place in found}


def not_yet(piece: Document) -> Iterator[tuple[HallPlace, Occupant]]:
    """The positions that a date keeps racks off. A slice that an earlier version stored has no dates."""
    for span in piece["document"]["positions"]:
        if span.get("ready_on", "") > piece.get("day", ""):
            unready = Occupant("unready", Paint("unready", "Not ready yet", f"Not ready until {span['ready_on']}"))
            yield from (((span["row"], number), unready) for number in numbers_of(span))
    # Of several that follow each other on a position, the first to come is told.
    for rack in sorted(piece.get("booked", ()), key=lambda rack: rack["start_on"], reverse=True):
        about = f"Booked for {rack['name']} from {rack['start_on']}: {load_of(rack)}"
        paint = Paint("booked", "Booked for a later rack", about, "B")
        if rack.get("status") == "planned" and "held_for" in rack:
            paint = Paint("held", f"Held for {rack['held_for']}", about)
        yield from under(rack, Occupant("booked", paint))


def bare_floor(document: Document, plan: Document) -> Iterator[tuple[HallPlace, Occupant]]:
    """Where two entries have one place, the later counts."""
    for span in document["positions"]:
        kind, word = ("blocked", "Blocked") if span.get("blocked") else ("vacant", "Empty")
        bare = Occupant(kind, Paint(kind, word, word))
        yield from (((span["row"], number), bare) for number in numbers_of(span))
    for gap in plan["empty"]:
        if gap["kind"] != "blocked":
            empty = Occupant("vacant", Paint("vacant", "Empty", with_units(gap["sentence"])))
            yield from (((gap["row"], number), empty) for number in numbers_of(gap))
    for held in filter(holds_positions, document["reservations"]):
        reserved = Occupant("reserved", Paint("reserved", "Reserved", f"Reserved: {held['name']}"))
        yield from ((place, reserved) for place in places_held(held, document["positions"]))


def racks(document: Document, plan: Document, builds: list[str]) -> Iterator[tuple[HallPlace, Occupant]]:
    hall = document["halls"][0]["name"]
    for rack in document["racks"]:
        style, legend = (
            ("planned", "Planned rack") if rack.get("status") == "planned" else ("existing", "Existing rack")
        )
        if style == "planned" and "held_for" in rack:
            style, legend = "held", f"Held for {rack['held_for']}"
        about = ", ".join([f"{rack['name']}: {load_of(rack)}", *notes_on(rack)])
        yield from under(rack, Occupant("existing", Paint(style, legend, about), rack))
    for move in plan["moves"]:
        if move["from"]["hall"] == hall:
            about = f"{move['rack']} moves to {place_of(move)}"
            yield from under(move | move["from"], Occupant("vacated", Paint("vacated", "Emptied by a move", about)))
    for move in plan["moves"]:
        if move["hall"] == hall:
            about = f"{move['rack']}, moved from {place_of(move['from'])}: {load_of(move)}"
            moved = Paint("moved", "Moved rack", about, "M")
            yield from under(move, Occupant("moved", moved, move | {"name": move["rack"]}))
    for rack in plan["racks"]:
        yield from under(rack, Occupant("support" if "support" in rack else "new", new_rack(rack, builds), rack))


def new_rack(rack: Record, builds: list[str]) -> Paint:
    notes = "".join(f", {note}" for note in notes_on(rack))
    if "support" in rack:
        return Paint("support", "New support rack", f"{rack['support']}: {load_of(rack)}{notes}", "S")
    build = display_name(rack["build"])
    about = f"{build}: {rack['servers']} server{'s' * (rack['servers'] != 1)}, {load_of(rack)}{notes}"
    style = f"build-{builds.index(rack['build']) % BUILD_COLOURS}"
    return Paint(style, f"New: {build}", about, str(rack["servers"]))


def notes_on(rack: Record) -> Iterator[str]:
    if rack.get("gpu_cap_watts"):
        yield f"capped at {rack['gpu_cap_watts']:g} W"
    if rack.get("width_positions", 1) > 1:
        yield f"{rack['width_positions']} positions wide"
    if lineup := lineup_of(rack):
        yield f"in lineup {lineup}"
    if rack.get("period"):
        yield f"from {rack['period']}"
    if rack.get("retire_on"):
        yield f"retires on {rack['retire_on']}"
    if rack.get("order"):
        yield f"order {rack['order']}"
    if rack.get("pinned"):
        yield "pinned"


def places_held(held: Record, spans: list[Record]) -> Iterator[HallPlace]:
    for span in [held] if "first" in held else spans:
        if held.get("row", span["row"]) == span["row"]:
            yield from ((span["row"], number) for number in numbers_of(span))


def under(rack: Record, occupant: Occupant) -> Iterator[tuple[HallPlace, Occupant]]:
    return (((rack["row"], number), occupant) for number in numbers_under(rack))


def load_of(rack: Record) -> str:
    power = f"{rack['power_kw']:,.1f} kW" if "power_kw" in rack else "draw unknown"
    return f"{rack['gpus']:,} GPUs, {power}" if rack.get("gpus") else power
