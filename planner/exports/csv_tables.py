"""The layout's tables as CSV files that a spreadsheet opens safely."""

from inventory.files.csvtext import csv_bytes
from optimizer.site.dates import first_day
from planner.exports.contents import TABLES, Entry
from planner.exports.table import shown
from planner.planning.naming import Record
from planner.planning.planned_site import Layout


def table_csv(document: Record, plan: Record, key: str) -> bytes:
    """The table that `key` names in TABLES."""
    table = TABLES[key].build(Layout(document, plan))
    return csv_bytes([[column.header for column in table.columns], *(list(map(shown, row)) for row in table.rows)])


def tables_of(plan: Record) -> dict[str, Entry]:
    """The tables that are worth offering for this plan."""
    has = {**plan, "day": first_day(plan)}
    return {key: entry for key, entry in TABLES.items() if entry.needs is None or has.get(entry.needs)}
