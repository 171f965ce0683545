"""A sheet's rows on their way to being records, and the account of those that do not get there."""

from dataclasses import dataclass, field
from typing import NamedTuple

from inventory.files.cells import BadCell
from inventory.files.grid import Cell
from inventory.files.headers import Column, Layout
from inventory.files.listing import QUANTITY
from inventory.files.sheet_answers import SheetAsker
from inventory.sitefile.fields import Record, Table
from inventory.sitefile.problems import InputProblem

# The field that holds a table's load, and its size in kW.
LOADS = {"racks": ("power_kw", 1.0), "devices": ("power_watts", 0.001), "reservations": ("power_kw", 1.0)}


class Fault(NamedTuple):
    column: Column
    text: str
    reason: BadCell


@dataclass(slots=True)
class Entry:
    """With `spans`, the row gave all of a device's units. With `unnamed`, its name says what it is, not which."""

    number: int
    cells: list[Cell]
    record: Record
    faults: list[Fault]
    spans: bool = False
    unnamed: bool = False


@dataclass
class Skipped:
    numbers: list[int] = field(default_factory=list)
    kw: float | None = None


@dataclass
class Sheet:
    """What one sheet gave. `asks` names the answers that would settle its problems."""

    title: str
    layout: Layout
    table: Table
    asker: SheetAsker
    entries: list[Entry] = field(default_factory=list)
    problems: list[InputProblem] = field(default_factory=list)
    skipped: dict[tuple[str, str], Skipped] = field(default_factory=dict)  # by reason and hall
    placeholders: dict[str, str] = field(default_factory=dict)  # by the column's header
    currencies: dict[str, str] = field(default_factory=dict)  # each sign or code, with its column's header
    asks: set[str] = field(default_factory=set)
    names_left_out: set[str] = field(default_factory=set)
    unknown_names: int = 0

    def kw_of(self, record: Record) -> float | None:
        """The load that a row states."""
        name, size = LOADS.get(self.table.name, ("", 0))
        figure, quantity = record.get(name), record.get(QUANTITY.name)
        return None if figure is None else figure * size * (1 if quantity is None else quantity)

    def skip(self, why: str, number: int | None, record: Record) -> None:
        """With no `number`, the row stays and only its load is left out."""
        skipped = self.skipped.setdefault((why, record.get("hall") or ""), Skipped())
        if number is not None:
            skipped.numbers.append(number)
        if (kw := self.kw_of(record)) is not None:
            skipped.kw = (skipped.kw or 0) + kw

    def header_of(self, name: str) -> str:
        return next((column.header for column in self.layout.giving(name)), "")
