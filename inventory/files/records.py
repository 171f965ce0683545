"""The rows of one sheet as records, each with the place that it came from."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from inventory.files.cells import BadCell, CellReader, Marks
from inventory.files.grid import Cell, text_of
from inventory.files.layout import Choices, Column, Layout
from inventory.files.listing import RACK_LIST
from inventory.files.model import Origin
from inventory.files.remarks import DOUBTFUL_TOTAL, Remarks
from inventory.files.vocabulary import SINGLE_RECORD, match_header
from inventory.sitefile.fields import Field, Kind, Record, Table
from inventory.sitefile.limits import MAX_PROBLEMS
from inventory.sitefile.problems import Problem
from inventory.sitefile.schema import POWER_NODES

RANGE = re.compile(r"(\d{1,12}) ?(?:-|–|\.\.|to) ?(\d{1,12})")
POWER_FACTOR = POWER_NODES.by_name["power_factor"]
MOST_REMEMBERED = 5_000  # values in one column
Fault = tuple[Column, Cell, BadCell]


@dataclass
class Sheet:
    """What one sheet gave. `asks` names the answers that would settle its problems."""

    records: list[Record] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)
    placeholders: dict[str, str] = field(default_factory=dict)  # by the column's header
    asks: set[str] = field(default_factory=set)


class RecordReader:
    def __init__(
        self, layout: Layout, table: Table, marks: Marks, choices: Choices, power_factor: float | None, updating: bool
    ) -> None:
        self.layout, self.grid, self.table = layout, layout.grid, table
        self.power_factor = power_factor
        self.readers = [(CellReader(table, column, field, marks), dict[str, Any]()) for column, field in layout.mapped]
        self.constants = {name: choices[f"all:{name}"] for name in table.by_name if choices.get(f"all:{name}")}
        self.letters = {field.name: column.letter for column, field in reversed(layout.mapped)}
        self.required = [field.name for field in table.required if field.always_required]
        self.blanks: Record = {}
        if updating:
            # An empty cell clears the stored value, and a missing column keeps it.
            self.blanks = dict.fromkeys(field.name for _, field in layout.mapped)
            keys = () if "external_id" in self.letters else table.key
            self.required = [name for name in self.required if name in keys or name in self.letters]
        elif table is RACK_LIST:  # The floor can be derived.
            self.required = [name for name in self.required if name == "name" or name in self.letters]
        factors = [column for column in layout.columns if _is_power_factor(column)]
        self.factor_reader = CellReader(table, factors[0], POWER_FACTOR, marks) if factors else None
        self.sheet = Sheet()
        self.unitless: set[int] = set()

    def read(self) -> Sheet:
        sheet, remarks = self.sheet, Remarks(self.layout, self.sheet.records)
        self._check_columns()
        self._check_widths()
        previous = self.grid.rows[self.layout.start - 1][0]
        for number, cells in self.grid.rows[self.layout.start :]:
            record, faults = self._record(cells)
            complete, after_gap = self._is_complete(record), number > previous + 1
            remark = remarks.judge(number, cells, record, complete=complete, after_gap=after_gap, faulty=bool(faults))
            if remark == DOUBTFUL_TOTAL:
                remedy = "Delete the row. If it is a record, type an apostrophe before its name."
                self._report("This looks like a totals row, but it does not add up.", remedy, row=number)
            elif remark or not (record or faults):
                sheet.skipped.setdefault(remark or "empty in the columns that were read", []).append(number)
            else:
                self._keep(number, self.constants | record, faults)
            previous = previous if remark == "a note" else number
        self._note_power_factor()
        sheet.placeholders = {each.column.header: each.placeholder for each, _ in self.readers if each.placeholder}
        return sheet

    def _is_complete(self, record: Record) -> bool:
        if self.table.name in SINGLE_RECORD:
            return not self.sheet.records
        return all(name in record or name in self.constants for name in self.required)

    def _record(self, cells: list[Cell]) -> tuple[Record, list[Fault]]:
        record: Record = {}
        faults: list[Fault] = []
        factor = self._power_factor(cells) if self.factor_reader else self.power_factor
        for reader, known in self.readers:
            column, name = reader.column, reader.field.name
            cell = cells[column.index] if column.index < len(cells) else ""
            if cell == "":
                continue
            try:
                if name == "first" and (span := RANGE.fullmatch(text_of(cell))) and isinstance(cell, str):
                    _put(record, self.table.by_name["last"], int(span[2]))
                    cell = span[1]
                value = self._value(reader, known, cell, factor)
                if value is not None:
                    _put(record, reader.field, value)
            except BadCell as fault:
                faults.append((column, cell, fault))
        if self.factor_reader and "amps" not in record and any(reader.used_power_factor for reader, _ in self.readers):
            record.pop(POWER_FACTOR.name, None)  # It served the kVA, and describes no circuit.
        return record, faults

    def _value(self, reader: CellReader, known: dict[str, Any], cell: Cell, factor: float | None) -> Any:
        """Columns repeat their values, and numbers are slow to read."""
        if self.factor_reader or not isinstance(cell, str | float):
            return reader.read(cell, factor)
        key = cell if isinstance(cell, str) else f"\0{cell}"
        if key in known:
            return known[key]
        value = reader.read(cell, factor)
        if len(known) < MOST_REMEMBERED and not isinstance(value, list | dict):
            known[key] = value
        return value

    def _power_factor(self, cells: list[Cell]) -> float | None:
        reader = self.factor_reader
        if reader and reader.column.index < len(cells):
            try:
                stated = reader.read(cells[reader.column.index])
                return self.power_factor if stated is None else stated
            except BadCell:
                return None
        return self.power_factor

    def _note_power_factor(self) -> None:
        if any(reader.used_power_factor for reader, _ in self.readers):
            if self.factor_reader:
                self.factor_reader.column.field = POWER_FACTOR
            if self.power_factor:
                self.sheet.asks.add("power_factor")

    def _keep(self, number: int, record: Record, faults: list[Fault]) -> None:
        for column, cell, fault in faults:
            self.sheet.asks.add(fault.asks)
            row, letter = self.layout.place(column, number)
            place = {"row": row, "column": letter, "field": column.field and column.field.name, "value": text_of(cell)}
            if fault.asks != "unit":
                title = self.table.title_of(record) or None
                self._report(fault.message, fault.remedy, index=len(self.sheet.records), record=title, **place)
            elif column.index not in self.unitless:
                self.unitless.add(column.index)
                self._report(fault.message, fault.remedy, **place)
        self.sheet.records.append(self.blanks | record)
        self.sheet.origins.append(self._origin(number))

    def _origin(self, number: int) -> Origin:
        origin = Origin(self.grid.file, self.grid.sheet, number, self.letters)
        if not self.layout.upright:
            return origin
        places = {field.name: self.layout.place(column, number) for column, field in self.layout.mapped}
        columns = {name: letter for name, (_, letter) in places.items()}
        return origin._replace(row=None, columns=columns, rows={name: row for name, (row, _) in places.items()})

    def _check_columns(self) -> None:
        """One problem for a missing column, not one for each row."""
        header = self.grid.rows[self.layout.header][0]
        if self.table.name in SINGLE_RECORD or (self.letters and self.layout.start == len(self.grid.rows)):
            return
        for name in self.required:
            if name not in self.letters and name not in self.constants:
                self.sheet.asks.add("column")
                remedy = f"Add a column headed '{name}', or map one of the columns to it."
                self._report(f"There is no column for '{name}'.", remedy, row=header, field=name)

    def _check_widths(self) -> None:
        """In CSV, a delimiter too many or too few moves every later value into the wrong column."""
        rows = self.grid.rows[self.layout.start :]
        if not (self.grid.delimiter and rows) or self.layout.upright:
            return
        width = len(self.grid.rows[self.layout.header][1])
        evenly_padded = len(rows) > 1 and len({len(cells) for _, cells in rows}) == 1
        for number, cells in rows:
            if len(cells) > width and self._is_shifted([text_of(cell) for cell in cells], width, evenly_padded):
                message = f"The row has {len(cells)} cells, but the header has {width}."
                remedy = f"Put quotation marks round any value that holds '{self.grid.delimiter}'."
                self._report(message, remedy, row=number, value=self.grid.delimiter.join(map(text_of, cells)))
        last, others = rows[-1], rows[:-1]
        if self.grid.cut_short and others and 1 < len(last[1]) < width <= min(len(cells) for _, cells in others):
            self._report("The file seems to be cut short in this row.", "Save or copy it again.", row=last[0])

    def _is_shifted(self, texts: list[str], width: int, evenly_padded: bool) -> bool:
        if any(texts[width:]):
            return not texts[0].startswith("#")
        split_number = any(left[-1:].isdigit() and right[:1].isdigit() for left, right in pairwise(texts))
        return split_number and self.grid.delimiter == "," and not evenly_padded and texts[width - 1] != ""

    def _report(self, message: str, remedy: str, **place: Any) -> None:
        if len(self.sheet.problems) <= MAX_PROBLEMS:
            problem = Problem(message=message, remedy=remedy, file=self.grid.file, sheet=self.grid.sheet)
            self.sheet.problems.append(replace(problem, table=self.table.name, **place))


def _is_power_factor(column: Column) -> bool:
    """Any table may have such a column, for the sake of its kVA."""
    match = match_header(POWER_NODES, column.header)
    return (column.field or (match and match.field)) is POWER_FACTOR


def _put(record: Record, field: Field, value: Any) -> None:
    earlier = record.setdefault(field.name, value)
    if earlier is value or (earlier == value and field.kind is not Kind.LIST):
        return
    if field.kind is not Kind.LIST:
        message = f"Two columns give '{field.name}', and they disagree: {earlier} and {value}."
        raise BadCell(message, "Delete or rename one of them, or leave it out in the column mapping.", "column")
    record[field.name] = earlier + value
