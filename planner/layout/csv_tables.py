"""The layout's tables as CSV files that a spreadsheet opens safely."""

import csv
import io

from planner.layout.contents import TABLES, Entry
from planner.layout.floor import Layout
from planner.layout.naming import Record
from planner.layout.table import FORMULA_STARTS, Value


def table_csv(document: Record, plan: Record, key: str) -> bytes:
    """The table that `key` names in TABLES. Without the byte order mark, Excel would not read it as UTF-8."""
    table = TABLES[key].build(Layout(document, plan))
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(column.header for column in table.columns)
    writer.writerows(map(_cell, row) for row in table.rows)
    return file.getvalue().encode("utf-8-sig")


def tables_of(plan: Record) -> dict[str, Entry]:
    """The tables that are worth offering for this plan."""
    return {key: entry for key, entry in TABLES.items() if entry.needs is None or plan.get(entry.needs)}


def _cell(value: Value) -> Value:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
