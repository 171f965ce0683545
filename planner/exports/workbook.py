"""The layout workbook. A new table goes in `contents.TABLES`, and a new drawing in `DRAWINGS`."""

from collections.abc import Callable

from planner.exports.book import Book
from planner.exports.contents import TABLES
from planner.exports.elevation_sheet import add_elevations
from planner.exports.floor_sheet import add_floors
from planner.exports.summary_sheet import fill_summary
from planner.exports.table_sheet import add_table
from planner.planning.naming import Record
from planner.planning.planned_site import Layout

DRAWINGS: list[Callable[[Book, Layout], None]] = [add_floors, add_elevations]


def layout_workbook(document: Record, plan: Record) -> bytes:
    """An .xlsx file, from a resolved document and its plan. Raises UncheckedPlan for a plan with faults."""
    layout = Layout(document, plan)
    book = Book(" - ".join(filter(None, (plan["site"], layout.scenario.get("name")))))
    first_sheet = book.add_sheet("Summary", None, landscape=False)
    for draw in DRAWINGS:
        draw(book, layout)
    for entry in TABLES.values():
        if entry.is_sheet:
            add_table(book, entry.title, entry.purpose, (entry.build_sheet or entry.build)(layout))
    fill_summary(book, first_sheet, layout)  # Last, because it lists the other sheets.
    return book.close()
