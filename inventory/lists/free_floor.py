"""Which rooms are data halls, and where they have free floor. No position is made up: the user says where they are."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from inventory.files import asking
from inventory.files.asking import Asker, counted, listed
from inventory.files.model import LeftOut
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.sizes import MAX_POSITIONS

ADDED = "x_added_floor"  # on a position that an answer made
ADDED_KW, MOST_ADDED = 40, 1000
NO_HALL = re.compile(
    r"(?<![a-z])(?:office|reception|lobby|kitchen|canteen|cafeteria|meeting|conference|classroom|break room|cubicle|"
    r"desk|work area|closet|idf|riser|corridor|hallway|stairs?|ceiling|wall|jack|storeroom|store room|storage room|"
    r"warehouse|loading|dock|receiving|staging|workshop|hvac|boiler|pump|chiller|generator|switchgear|battery|ups|"
    r"electrical|mechanical|plant room|roof|rooftop|garage|parking|yard|outdoor|outside|exterior|"
    r"büro|buero|empfang|dach|küche|lager|flur)s?(?![a-z])",
    re.IGNORECASE,
)
# "Hall 2 (roof level)" is a data hall, and "Office hall" a corridor.
HALL_WORD = re.compile(r"(?<![a-z])(?:^hall|data ?hall|data ?cent(?:er|re)|server room|dc|dh)(?![a-z])", re.IGNORECASE)
NO_FLOOR = (
    "No free position is known, so a plan can place nothing. Say how long the rows are (answer key: row_length:HALL), "
    "or how many positions each row has to spare (answer key: added_positions)."
)


class Room(NamedTuple):
    """`kw` is the load that the files state in it, and `rows` how many of their rows stand for it."""

    racks: int
    kw: float | None = None
    rows: int = 0


def is_no_place_for_servers(name: str) -> bool:
    """Of a room, or of a rack that only stands for a wall or a ceiling."""
    return bool(NO_HALL.search(name)) and not HALL_WORD.search(name)


def choose_halls(asker: Asker, rooms: Mapping[str, Room], known: Collection[str] = ()) -> list[str]:
    """The rooms that are data halls, as those that are `known` to be. The others go to the reading's `left_out`."""
    unlikely = set(filter(is_no_place_for_servers, rooms)) - {*known}
    if len(unlikely) == len(rooms) and not known:
        unlikely = set()
    halls = [name for name, room in rooms.items() if ask_is_hall(asker, name, room, name not in unlikely)]
    if guessed := [name for name in rooms if name in unlikely and not asker.is_answered(f"data_hall:{name}")]:
        asker.reading.warnings.append(f"Going by their names, these rooms are not data halls: {listed(guessed)}.")
    if rooms and not halls and not {*known} - rooms.keys():
        asker.fault("No room is a data hall, so there is nothing to plan.", "Answer yes for at least one.")
    return halls


def ask_is_hall(asker: Asker, name: str, room: Room, default: bool) -> bool:
    help = "The racks of any other room are left out, with their load."
    about = {"topic": asking.HALLS, "subject": name, "heading": "Data hall", "stake_kw": room.kw}
    if asker.ask_yes(f"data_hall:{name}", f"{name} is a data hall", default, help, **about):
        return True
    what = f"{counted(room.racks, 'rack')} in {name}"
    asker.reading.left_out.append(LeftOut(what, "It is not a data hall.", room.rows, room.kw, name))
    asker.accept(*(f"{key}:{name}" for key in ("row_length", "power_kw", "cooling_kw", "liquid_kw")))
    return False


def add_floor(
    asker: Asker, document: Document, halls: Collection[str], cabinets: Sequence[Record] = ()
) -> list[Record]:
    """Appends to the document's positions those that the user asks for, one span each, and returns them.

    `cabinets` are free positions that exist already. Those without a power limit get that of the added ones.
    """
    spans = [span for span in document.get("positions", ()) if span["hall"] in halls]
    rows: dict[tuple[str, str], set[int]] = defaultdict(set)
    for span in spans:
        rows[span["hall"], span["row"]].update(numbers_of(span))
    lengths = {hall: _ask_length(asker, hall) for hall in dict.fromkeys(hall for hall, _ in rows)}
    help = "Empty floor beyond the last rack of each row, in halls whose row length you leave blank."
    label, about = "Positions to add to each row", {"topic": asking.FLOOR, "most": MOST_ADDED, "whole": True}
    spare = int(asker.ask_number("added_positions", label, "", 0, help, **about))
    fills_gaps = _ask_about_gaps(asker, sum(max(row) - min(row) + 1 - len(row) for row in rows.values()))
    extents = {row: _free_spans(numbers, lengths[row[0]], spare, fills_gaps) for row, numbers in rows.items()}
    if sum(len(extent) for row in extents.values() for extent in row) > MAX_POSITIONS:
        asker.fault(f"These answers make more than {MAX_POSITIONS:,} positions.", "Add fewer, or leave the gaps out.")
        extents = {}
    added = [
        {"hall": hall, "row": row, "first": number, ADDED: True}
        for (hall, row), free in extents.items()
        for extent in free
        for number in extent
        if number not in rows[hall, row]
    ]
    _limit_power(asker, [*added, *(span for span in cabinets if span.get("max_kw") is None)], spans)
    document.setdefault("positions", []).extend(added)
    return added


def _ask_length(asker: Asker, hall: str) -> int | None:
    help = "All the positions of a row, in use or not. Those at its ends become free floor. Gaps are asked about below."
    about: Record = {"topic": asking.HALLS, "subject": hall, "heading": "Positions in a row", "whole": True}
    length = asker.ask_optional(
        f"row_length:{hall}", f"Positions in a row of {hall}", "", None, help, most=MOST_ADDED, **about
    )
    return None if length is None else int(length)


def _ask_about_gaps(asker: Asker, gaps: int) -> bool:
    if not gaps:
        asker.accept("gaps_are_floor")
        return False
    help = f"Numbers missing between racks: {gaps:,}. They may be free, or columns, coolers or numbers never used."
    return asker.ask_yes("gaps_are_floor", "Gaps between racks are free floor", False, help, topic=asking.FLOOR)


def _free_spans(numbers: set[int], length: int | None, spare: int, fills_gaps: bool) -> list[range]:
    low, high = min(numbers), max(numbers)
    gaps = range(low, high if fills_gaps else low)
    if length is None:
        return [gaps, range(high + 1, high + 1 + spare)]
    start = min(low, 1) if high <= length else low  # A row of 12 that holds 201 to 208 starts at 201.
    return [range(start, low), gaps, range(high + 1, start + length)]


def _limit_power(asker: Asker, free: list[Record], known: list[Record]) -> None:
    stated = max((span["max_kw"] for span in known if span.get("max_kw") is not None), default=None)
    why = "a guess" if stated is None else "the highest limit of a listed rack"
    help = f"What the feeds of one free position will carry. The default is {why}."
    default = ADDED_KW if stated is None else stated
    limit = asker.ask_number("added_kw", "Power of an added position", "kW", default, help, topic=asking.FLOOR)
    for span in free:
        span["max_kw"] = limit
        asker.assume_unless_answered("added_kw", span, "max_kw", why)
