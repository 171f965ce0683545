"""A table of the layout. It becomes one sheet of the workbook and one CSV file."""

from collections.abc import Sequence
from dataclasses import dataclass

Value = str | int | float | None  # None is unknown or does not apply, and is never shown as zero.
Row = Sequence[Value]

COUNT = "#,##0"
AMOUNT = "#,##0.0"
FINE_AMOUNT = "#,##0.00"
PLAIN = "General"
SHARE = "0.0%"


@dataclass(frozen=True, slots=True)
class Column:
    header: str
    number_format: str | None = None  # None for text.


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    when_empty: str | None = None  # What the sheet says if it has no rows. With None, the sheet is left out.


def text(*headers: str) -> list[Column]:
    return [Column(header) for header in headers]


def numbers(number_format: str, *headers: str) -> list[Column]:
    return [Column(header, number_format) for header in headers]


def tidy(number: float) -> float:
    """Without the noise that binary arithmetic leaves in the last digits."""
    return round(number, 6)


PLACE = [*text("Hall", "Row"), Column("Position", "0")]


def without_unused(table: Table, *headers: str) -> Table:
    """Leaves out those of these columns that are blank throughout, since most sites have no use for them."""
    kept = [
        index
        for index, column in enumerate(table.columns)
        if column.header not in headers or any(row[index] is not None for row in table.rows)
    ]
    rows = [[row[index] for index in kept] for row in table.rows]
    return Table([table.columns[index] for index in kept], rows, table.when_empty)
