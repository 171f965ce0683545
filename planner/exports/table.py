"""A table of the layout. It becomes one sheet of the workbook and one CSV file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Formula:
    """Never made of a user's text. `value` is what it gives, for CSV and for a reader that calculates nothing."""

    text: str
    value: str | float | None


Value = str | int | float | Formula | None  # None is unknown or does not apply, and is never shown as zero.
Row = Sequence[Value]

COUNT = "#,##0"
AMOUNT = "#,##0.0"
FINE_AMOUNT = "#,##0.00"
PLAIN = "General"
SHARE = "0.0%"
MONEY = "#,##0.00;-#,##0.00"


@dataclass(frozen=True, slots=True)
class Column:
    header: str
    number_format: str | None = None  # None for text.
    is_input: bool = False  # Formulas read it, and its cells are meant to be changed.


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    when_empty: str | None = None  # What the sheet says if it has no rows. With None, the sheet is left out.
    sortable: bool = True  # Not if formulas name its cells.
    paged: bool = False  # Whether each value of its first column starts a printed page.


def text(*headers: str) -> list[Column]:
    return [Column(header) for header in headers]


def numbers(number_format: str, *headers: str) -> list[Column]:
    return [Column(header, number_format) for header in headers]


def shown(value: Value) -> str | float | None:
    return value.value if isinstance(value, Formula) else value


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
    return replace(table, columns=[table.columns[index] for index in kept], rows=rows)
