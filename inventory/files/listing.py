"""The columns that rack lists and device lists have, and the site's tables do not."""

from dataclasses import replace

from inventory.sitefile.fields import Field, Kind, Table
from inventory.sitefile.schema import DEVICES, RACKS

QUANTITY = Field("quantity", Kind.COUNT, "Quantity", "How many the row stands for.")
SITE_NAME = Field("site_name", Kind.NAME, "Site", "The site that its hall belongs to.")
# The reader leaves these on the records, for whoever derives the floor from them.
PSEUDO_FIELDS = {
    RACKS.name: (
        Field("max_kw", Kind.NUMBER, "Power limit", "The most that the rack may draw, not its load.", "kW"),
        Field("max_kg", Kind.NUMBER, "Weight limit", "The most that may stand there, cabinet included.", "kg"),
        Field("cabinet_max_kg", Kind.NUMBER, "Cabinet load rating", "The weight that the cabinet may hold.", "kg"),
        SITE_NAME,
    ),
    DEVICES.name: (
        Field("hall", Kind.NAME, "Hall", "The hall of its rack."),
        Field("row", Kind.NAME, "Row", "The row of its rack."),
        Field("number", Kind.COUNT, "Rack's place in its row", "The number of its rack's position."),
        SITE_NAME,
    ),
}
PLACE = ("site_name", "hall", "row", "number")


def _with_list_columns(table: Table) -> Table:
    return replace(table, fields=(*table.fields, *PSEUDO_FIELDS[table.name], QUANTITY))


RACK_LIST, DEVICE_LIST = _with_list_columns(RACKS), _with_list_columns(DEVICES)
LISTS = {table.name: table for table in (RACK_LIST, DEVICE_LIST)}
