"""Which of a list's rooms get their floor from it, and what becomes of the others."""

from collections import defaultdict

from inventory.files import asking
from inventory.files.asking import listed
from inventory.lists import budgets, racks
from inventory.lists.draft import Draft
from inventory.lists.floor import Room, ask_is_hall, choose_halls
from inventory.lists.names import natural
from inventory.sitefile.schema import TABLES


def settle_rooms(draft: Draft) -> list[str]:
    """The halls whose floor comes from the list."""
    if "positions" in draft.given and draft.records("positions"):
        return []
    rooms, inside = defaultdict(list), racks.by_rack(draft.records("devices"))
    floored = {span["hall"] for span in draft.stored.get("positions", ())} - {*draft.listed_halls}
    for rack in draft.records("racks"):
        if rack.get("hall") and rack["hall"] not in floored:
            rooms[rack["hall"]].append(rack)
    devices = {name: [each for rack in own for each in inside.get(rack.get("name"), ())] for name, own in rooms.items()}
    about = {
        name: Room(len(own), draft.stated_kw(own, devices[name]), draft.rows_of(own, devices[name]))
        for name in sorted(rooms, key=natural)
        if (own := rooms[name])
    }
    if draft.has_floor:
        about = {name: room for name, room in about.items() if name in draft.listed_halls or _is_new(draft, name)}
        chosen = [name for name, room in about.items() if ask_is_hall(draft.asker, name, room, True)]
    else:
        described = [hall.get("name", "") for hall in (*draft.records("halls"), *draft.stored.get("halls", ()))]
        chosen = choose_halls(draft.asker, about, described)
    others = [name for name in about if name not in chosen]
    if guessed := [name for name in others if not draft.asker.is_answered(f"data_hall:{name}")]:
        draft.reading.warnings.append(
            f"These rooms were taken to be no data halls, and are left out: {listed(guessed)}."
        )
    draft.drop("racks", (rack for name in others for rack in rooms[name]))
    draft.drop("devices", (device for name in others for device in devices[name]))
    _withdraw_halls(draft, {*others} & {*draft.listed_halls})
    return [name for name in dict.fromkeys([*draft.listed_halls, *chosen]) if name not in others]


def _is_new(draft: Draft, hall: str) -> bool:
    """Beside a described floor, an unknown hall may be a slip. It is refused until the user says what it is."""
    key = f"data_hall:{hall}"
    if not draft.asker.is_answered(key):
        help = "The site has no floor there. With yes it is made from the list, and with no its racks are left out."
        draft.asker.ask_choice(key, f"{hall} is a new data hall", ("yes", "no"), "", help, topic=asking.HALLS)
    return draft.asker.is_answered(key)


def _withdraw_halls(draft: Draft, halls: set[str]) -> None:
    stored = draft.stored
    names = {rack["name"] for rack in stored.get("racks", ()) if rack["hall"] in halls}
    inside = racks.by_rack(stored.get("devices", ()) if names else ())
    spans = (span for span in stored.get("positions", ()) if span["hall"] in halls)
    draft.withdraw("devices", ((device["name"],) for name in names for device in inside.get(name, ())))
    draft.withdraw("racks", ((name,) for name in names))
    draft.withdraw("positions", map(TABLES["positions"].key_of, spans))
    draft.withdraw("power_nodes", ((name,) for hall in halls for name in budgets.source_names(hall)))
    draft.withdraw("cooling_zones", ((f"{hall} {medium}",) for hall in halls for medium in ("air", "liquid")))
    draft.withdraw("halls", ((hall,) for hall in halls))
