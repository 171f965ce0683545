"""A sheet or CSV file as cells, before anyone knows what they mean."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from inventory.files.model import refuse
from inventory.sitefile import limits

MAX_COLUMNS = 1_000
MAX_CELLS = 25_000_000
SPARE_ROWS = 1_000  # for headers, titles and totals


class Formatted(NamedTuple):
    """A number whose cell format adds to its meaning: 80%, 01, 12 kW. `text` is that meaning."""

    value: float
    text: str


class Converted(NamedTuple):
    """What the spreadsheet made of typed text: `into` a date, a time or a number."""

    value: float | None
    text: str
    into: str


class Unreadable(NamedTuple):
    text: str
    message: str
    remedy: str


Cell = str | bool | float | Formatted | Converted | Unreadable  # "" is blank
Row = tuple[int, list[Cell]]


@dataclass
class Grid:
    """`rows` holds the rows that are not empty, each with the number that a spreadsheet shows."""

    file: str
    sheet: str | None
    rows: list[Row]
    delimiter: str = ""
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    banners: set[int] = field(default_factory=set)  # rows that are one merged cell
    repeated: dict[int, int] = field(default_factory=dict)  # column -> a row into which a merged number was copied
    cut_short: bool = False  # the last line has no line end

    @property
    def name(self) -> str:
        return self.sheet or PurePosixPath(self.file).stem


@dataclass
class Budget:
    """Counts rows and cells over a whole import, so that an oversized one stops early."""

    rows: int = 0
    cells: int = 0

    def spend(self, file: str, rows: int, cells: int) -> None:
        self.rows += rows
        self.cells += cells
        if self.rows > limits.MAX_RECORDS + SPARE_ROWS:
            refuse(file, f"One import takes at most {limits.MAX_RECORDS:,} rows.", "Import the site in parts.")
        if self.cells > MAX_CELLS:
            refuse(file, f"One import takes at most {MAX_CELLS:,} cells.", "Delete the columns that are not needed.")


def refuse_width(file: str, sheet: str | None, row: int) -> None:
    message = f"A sheet may use at most {MAX_COLUMNS:,} columns."
    refuse(file, message, "Clear the cells far to the right.", sheet=sheet, row=row)


def column_letter(index: int) -> str:
    """0 is A, and 26 is AA."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def text_of(cell: Cell) -> str:
    """Roughly what the spreadsheet shows."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return number_text(cell) if isinstance(cell, float) else cell.text
