"""A sheet or CSV file as cells, before anyone knows what they mean."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from inventory.files.model import refuse
from inventory.sitefile import sizes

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
    hides_errors: bool = False  # an error in a cell arrives as a blank
    continued: dict[int, set[int]] = field(default_factory=dict)  # column -> the rows that a merge above covers
    caption: str = ""  # the line above the header
    called: str | None = None  # in place of the sheet's name, for one of several tables on it

    def add_row(self, number: int, filled: Iterable[tuple[int, Cell]], budget: "Budget") -> None:
        """`filled` gives each cell with its column's index."""
        cells: list[Cell] = []
        for index, cell in filled:
            if isinstance(cell, str) and not cell.strip():
                continue
            if index >= MAX_COLUMNS:
                refuse_width(self.file, self.sheet, number)
            cells += [""] * (index + 1 - len(cells))
            cells[index] = cell
        if cells:
            budget.spend(self.file, 1, len(cells))
            self.rows.append((number, cells))

    @property
    def name(self) -> str:
        return (self.sheet or PurePosixPath(self.file).stem) if self.called is None else self.called


@dataclass
class Budget:
    """Counts rows and cells over a whole import, so that an oversized one stops early."""

    rows: int = 0
    cells: int = 0

    def spend(self, file: str, rows: int, cells: int) -> None:
        self.rows += rows
        self.cells += cells
        if self.rows > sizes.MAX_RECORDS + SPARE_ROWS:
            refuse(file, f"One import takes at most {sizes.MAX_RECORDS:,} rows.", "Import the site in parts.")
        if self.cells > MAX_CELLS:
            refuse(file, f"One import takes at most {MAX_CELLS:,} cells.", "Delete the columns that are not needed.")


def refuse_width(file: str, sheet: str | None, row: int) -> None:
    message = f"A sheet may use at most {MAX_COLUMNS:,} columns."
    refuse(file, message, "Clear the cells far to the right.", sheet=sheet, row=row)


def column_letter(index: int) -> str:
    """0 is A, and 26 is AA."""
    return (column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def as_shown(value: float) -> float:
    """Spreadsheets show 15 digits. The rest is noise, such as 101.99999999999999 for 102."""
    return float(f"{value:.15g}")


def error_cell(text: str) -> Unreadable:
    return Unreadable(text, f"The cell holds the error {text}.", "Correct the formula, or type the value.")


def number_text(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def text_of(cell: Cell) -> str:
    """Roughly what the spreadsheet shows."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return number_text(cell) if isinstance(cell, float) else cell.text
