"""Completes what the spreadsheet reader made of a rack list or a device list."""

from inventory.files.listing import LISTS
from inventory.files.model import Options, Reading
from inventory.lists import draws, positions, racks
from inventory.lists.budgets import NO_POWER_TREE
from inventory.lists.builder import ANSWERS, HALLS, ListBuilder
from inventory.lists.cabinets import mark_cabinets, offer_cabinets
from inventory.lists.form import ask_short_form
from inventory.lists.hardware import define_types
from inventory.lists.rooms import settle_rooms
from inventory.sitefile.fields import NUMERIC_KINDS, Kind
from inventory.sitefile.problems import problem_at
from inventory.sitefile.schema import TABLES
from inventory.sitefile.values import BadValue, clean_value


def complete(reading: Reading, options: Options) -> None:
    """Files that describe their floor are left as they are, but for the columns that only lists have."""
    if not reading.document or not (reading.document.get("racks") or reading.document.get("devices")):
        return
    _set_aside_bad_values(reading)
    builder = ListBuilder(reading, options)
    racks.choose_site(builder)
    racks.gather_racks(builder)
    racks.settle_halls(builder)
    halls = settle_rooms(builder)
    is_partial = _is_partial(builder, halls)
    racks.place_racks(builder, halls)
    define_types(builder)
    racks.set_aside_feeds(builder, halls)
    draws.reopen(builder)
    cabinets = offer_cabinets(builder, halls)
    draws.ask_draws(builder)
    has_weight_limits = any(rack.get("max_kg") is not None for rack in (*builder.records("racks"), *cabinets.values()))
    positions.lay_positions(builder, halls, cabinets)
    mark_cabinets(builder, cabinets)
    if halls:
        positions.add_free_floor(builder, halls)
        ask_short_form(builder, halls)
    if halls or has_weight_limits:
        positions.ask_weights(builder)
    if halls:
        earlier = {key: value for key, value in builder.earlier.items() if builder.asker.is_answered(key)}
        used = {key: value for key, value in builder.asker.answers_used().items() if key in builder.asker.asked}
        builder.document |= {ANSWERS: earlier | used, HALLS: halls}
        reading.is_whole = not builder.has_floor
        if reading.is_whole and is_partial:
            # The topology is asked for at every import, so its warning is given anew if it still holds.
            reading.warnings += [text for text in builder.stored.get("caveats", ()) if text != NO_POWER_TREE]
    # Where the list gives the floor, the racks that it names are all the racks, so others may be deleted.
    reading.derived = (builder.document.keys() & TABLES.keys()) - builder.given - ({"racks"} if halls else set())


def _is_partial(builder: ListBuilder, halls: list[str]) -> bool:
    """Whether the files lack a hall of the stored site, its devices, or the list that stated its racks' loads."""
    stored = builder.stored
    has_rack_list = any("power_kw" in rack for rack in stored.get("racks", ()))
    return (
        not {rack.get("hall") for rack in builder.records("racks")} >= {*halls}
        or (bool(stored.get("devices")) and "devices" not in builder.given)
        or (has_rack_list and "racks" not in builder.given)
    )


def _set_aside_bad_values(reading: Reading) -> None:
    """Validation comes too late for values that are worked with here, or that move to another table."""
    for name in ("halls", "positions", "rack_types", "racks", "device_types", "devices"):
        table = LISTS.get(name, TABLES[name])
        kinds = {*NUMERIC_KINDS, Kind.NAME} if name == "racks" else NUMERIC_KINDS
        checked = {field.name: field for field in table.fields if field.kind in kinds}
        for index, record in enumerate(reading.document.get(name, ())):
            for key in [key for key, value in record.items() if key in checked and value is not None]:
                try:
                    record[key] = clean_value(checked[key], record[key])
                except BadValue as fault:
                    problem = problem_at(table, index, record, key, fault.message, fault.remedy)
                    reading.problems.append(reading.locate(problem))
                    del record[key]
