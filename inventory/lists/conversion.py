"""Completes what the spreadsheet reader made of a rack list or a device list."""

from inventory.files.listing import LISTS
from inventory.files.model import Options, Reading
from inventory.lists import draws, positions, racks
from inventory.lists.cabinets import offer_cabinets
from inventory.lists.draft import ANSWERS, HALLS, Draft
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
    draft = Draft(reading, options)
    racks.choose_site(draft)
    racks.gather_racks(draft)
    racks.settle_halls(draft)
    halls = settle_rooms(draft)
    racks.place_racks(draft, halls)
    define_types(draft)
    racks.set_aside_feeds(draft, halls)
    draws.reopen(draft)
    cabinets = offer_cabinets(draft, halls)
    draws.ask_draws(draft)
    has_weight_limits = any(rack.get("max_kg") is not None for rack in (*draft.records("racks"), *cabinets.values()))
    positions.lay_positions(draft, halls, cabinets)
    if halls:
        positions.add_free_floor(draft, halls)
        ask_short_form(draft, halls)
    if halls or has_weight_limits:
        positions.ask_weights(draft)
    if halls:
        earlier = {key: value for key, value in draft.earlier.items() if draft.asker.is_answered(key)}
        used = {key: value for key, value in draft.asker.answers_used().items() if key in draft.asker.asked}
        draft.document |= {ANSWERS: earlier | used, HALLS: halls}
        reading.is_whole = not draft.has_floor
    # The racks that a device list names are all of its site's, unless the site has them from elsewhere.
    reading.derived = (draft.document.keys() & TABLES.keys()) - draft.given - ({"racks"} if halls else set())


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
