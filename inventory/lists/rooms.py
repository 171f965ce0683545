"""Which of a list's rooms get their floor from it, and what becomes of the others."""

from collections import defaultdict

from inventory.files import asking
from inventory.lists import budgets, racks
from inventory.lists.builder import ListBuilder
from inventory.lists.free_floor import Room, ask_is_hall, choose_halls
from inventory.lists.names import natural
from inventory.sitefile.schema import TABLES


def settle_rooms(builder: ListBuilder) -> list[str]:
    """The halls whose floor comes from the list."""
    if "positions" in builder.given and builder.records("positions"):
        return []
    rooms, inside = defaultdict(list), racks.by_rack(builder.records("devices"))
    floored = {span["hall"] for span in builder.stored.get("positions", ())} - {*builder.listed_halls}
    for rack in builder.records("racks"):
        if rack.get("hall") and rack["hall"] not in floored:
            rooms[rack["hall"]].append(rack)
    devices = {name: [each for rack in own for each in inside.get(rack.get("name"), ())] for name, own in rooms.items()}
    about = {
        name: Room(len(own), builder.stated_kw(own, devices[name]), builder.rows_of(own, devices[name]))
        for name in sorted(rooms, key=natural)
        if (own := rooms[name])
    }
    if builder.has_floor:
        about = {name: room for name, room in about.items() if name in builder.listed_halls or _is_new(builder, name)}
        chosen = [name for name, room in about.items() if ask_is_hall(builder.asker, name, room, True)]
    else:
        described = [hall.get("name", "") for hall in (*builder.records("halls"), *builder.stored.get("halls", ()))]
        chosen = choose_halls(builder.asker, about, described)
    others = [name for name in about if name not in chosen]
    builder.drop("racks", (rack for name in others for rack in rooms[name]))
    builder.drop("devices", (device for name in others for device in devices[name]))
    _withdraw_halls(builder, {*others} & {*builder.listed_halls})
    return [name for name in dict.fromkeys([*builder.listed_halls, *chosen]) if name not in others]


def _is_new(builder: ListBuilder, hall: str) -> bool:
    """Where the floor is given, an unknown hall may be a typing error. It is refused until answered."""
    key = f"data_hall:{hall}"
    if not builder.asker.is_answered(key):
        help = "The site has no floor there. With yes it is made from the list, and with no its racks are left out."
        builder.asker.ask_choice(key, f"{hall} is a new data hall", ("yes", "no"), "", help, topic=asking.HALLS)
    return builder.asker.is_answered(key)


def _withdraw_halls(builder: ListBuilder, halls: set[str]) -> None:
    stored = builder.stored
    names = {rack["name"] for rack in stored.get("racks", ()) if rack["hall"] in halls}
    inside = racks.by_rack(stored.get("devices", ()) if names else ())
    spans = (span for span in stored.get("positions", ()) if span["hall"] in halls)
    builder.withdraw("devices", ((device["name"],) for name in names for device in inside.get(name, ())))
    builder.withdraw("racks", ((name,) for name in names))
    builder.withdraw("positions", map(TABLES["positions"].key_of, spans))
    builder.withdraw("power_nodes", ((name,) for hall in halls for name in budgets.source_names(hall)))
    builder.withdraw("cooling_zones", ((f"{hall} {medium}",) for hall in halls for medium in ("air", "liquid")))
    builder.withdraw("halls", ((hall,) for hall in halls))
