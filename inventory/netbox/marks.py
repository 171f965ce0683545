"""How a site remembers where in NetBox it came from, so that a plan goes back to the same places."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

SITE = "x_netbox_site"
ANSWERS = "x_netbox_answers"
LOCATION = "x_netbox_location"
NO_LOCATION = "x_netbox_no_location"
LOCATION_ID = "x_netbox_location_id"
EMPTY_RACK = "x_netbox_rack"
EMPTY_RACK_ID = "x_netbox_rack_id"
FIRST_FREE_UNIT = "x_netbox_first_free_unit"
GIVEN = "x_netbox_given"
IMPORT = "x_netbox_import"
LISTS = "x_netbox_lists"
# In a pull's file, in place of a list that the token may not view.
FORBIDDEN = "forbidden"
PLANNED_DRAW = re.compile(r"Planned draw: (\d{1,9}) W")


class Import(dict[str, Any]):
    """Under IMPORT in the reader's document: how it is to be merged. It is never stored.

    `partial`: the files lack lists that the last import had. `replace_edits`: the planner's edits give way.
    `new_answers`: some differ from the last import's. `offered`: the racks and devices that became free cabinets.
    `carriers`: the device types that pass power on.
    """


class Mark(NamedTuple):
    name: str
    id: str | None  # An export of the current view may have no ID column.


def external_id(kind: str, netbox_id: str | None) -> str | None:
    return f"netbox:{kind}:{netbox_id}" if netbox_id else None


def draw_note(watts: int) -> str:
    """For a device's description, which gets into NetBox even where its power port cannot."""
    return f"Planned draw: {watts} W"


def noted_draw(description: str) -> int:
    match = PLANNED_DRAW.search(description)
    return int(match[1]) if match else 0


def is_known(span: Mapping[str, Any]) -> bool:
    """Whether NetBox already has a place for these positions: a location, or the site itself."""
    return bool(span.get(LOCATION) or span.get(NO_LOCATION))


def location_of(span: Mapping[str, Any]) -> Mark | None:
    return _mark(span, LOCATION, LOCATION_ID)


def empty_rack_at(span: Mapping[str, Any]) -> Mark | None:
    """The empty NetBox rack that this position stands for."""
    return _mark(span, EMPTY_RACK, EMPTY_RACK_ID) if span.get("last", span["first"]) == span["first"] else None


def first_free_unit(span: Mapping[str, Any]) -> float:
    """Where the usable units of the cabinet on this position start, in its own numbering."""
    unit = span.get(FIRST_FREE_UNIT)
    return unit if isinstance(unit, int | float) else 1


def _mark(record: Mapping[str, Any], name_field: str, id_field: str) -> Mark | None:
    name, netbox_id = record.get(name_field), record.get(id_field)
    return Mark(str(name), str(netbox_id) if netbox_id else None) if name else None
