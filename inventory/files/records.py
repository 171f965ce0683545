"""The rows of one sheet as entries: a record each, with the cells that could not be read."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from inventory.files.cells import BadCell, CellReader, Marks
from inventory.files.dates import order_of
from inventory.files.entries import LOADS, Entry, Fault, Sheet
from inventory.files.grid import Cell, text_of
from inventory.files.headers import Column
from inventory.files.listing import DEVICE_LIST, RACK_LIST
from inventory.files.meanings import BLANK, DROP, NO_DRAW, Meanings
from inventory.files.quantities import figures_for_all, share_out
from inventory.files.remarks import DOUBTFUL_TOTAL, TOTAL_ROW, Remarks
from inventory.files.sheet_answers import COLUMNS, row_spans
from inventory.files.splitting import place_in
from inventory.files.units import own_unit, units_for
from inventory.files.vocabulary import SINGLE_RECORD, match_header, table_named
from inventory.sitefile.fields import Field, Kind, Record
from inventory.sitefile.problems import InputProblem, shown
from inventory.sitefile.schema import POWER_NODES
from inventory.sitefile.sizes import MAX_PROBLEMS

RANGE = re.compile(r"(\d{1,12}) ?(?:-|–|\.\.|to) ?(\d{1,12})")
UNIT_RANGE = re.compile(r"r?u? ?(\d{1,3}) ?(?:-|–|\.\.|to) ?r?u? ?(\d{1,3})", re.IGNORECASE)
UNNAMED_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|blad|лист) ?\d*|input|data|list|inventory", re.IGNORECASE)
POWER_FACTOR = POWER_NODES.by_name["power_factor"]
MOST_REMEMBERED = 5_000  # values in one column
Said = list[tuple[Column, str, str | None]]  # a row's values that take an answer, each with its answer


class RecordReader:
    def __init__(self, sheet: Sheet, marks: Marks, power_factor: float | None, updating: bool, date_order: str) -> None:
        layout, table = sheet.layout, sheet.table
        self.sheet, self.layout, self.grid, self.table = sheet, layout, layout.grid, table
        self.power_factor = power_factor
        self.readers = [(CellReader(table, column, field, marks), dict[str, Any]()) for column, field in layout.mapped]
        for reader, _ in self.readers:
            if reader.field.kind is Kind.DATE:
                reader.date_order = order_of(layout.texts(reader.column), date_order)
        self.letters = {field.name: column.letter for column, field in reversed(layout.mapped)}
        self.constants = self._constants(updating)
        self.required = [field.name for field in table.required if field.always_required]
        if updating:
            keys = () if "external_id" in self.letters else table.key
            self.required = [name for name in self.required if name in keys or name in self.letters]
        elif table is RACK_LIST:  # The floor can be derived.
            self.required = [name for name in self.required if name == "name" or name in self.letters]
        elif table is DEVICE_LIST and "name" not in self.letters and "device_type" in self.letters:
            self.required = ["device_type"]
        factors = [column for column in layout.columns if _is_power_factor(column)]
        self.factor_reader = CellReader(table, factors[0], POWER_FACTOR, marks) if factors else None
        self.meanings = Meanings(sheet)
        self.for_all = figures_for_all(sheet)
        self.unwanted = row_spans(sheet.asker.choices.get("skip_rows", "")) or []

    def read(self) -> None:
        sheet, kept = self.sheet, list[Record]()
        remarks = Remarks(self.layout, kept)
        self._check_columns()
        self._check_widths()
        previous = self.grid.rows[self.layout.start - 1][0]
        for number, cells in self.grid.rows[self.layout.start :]:
            entry, said = self._entry(number, cells)
            record, faulty = entry.record, bool(entry.faults or said)
            complete, after_gap = self._is_complete(record), number > previous + 1
            remark = remarks.judge(number, cells, record, complete=complete, after_gap=after_gap, faulty=faulty)
            entry.record = self.constants | (share_out(record, self.for_all) if self.for_all else record)
            if self._is_unwanted(number):
                kept += [] if remark else [record]
                self._leave_out("as you chose", entry)
            elif remark == DOUBTFUL_TOTAL:
                remedy = "Delete the row, or leave it out. If it is a record, type an apostrophe before its name."
                self._report("This looks like a totals row, but it does not add up.", remedy, row=number)
            elif remark or not (record or faulty):
                stated = {} if remark == TOTAL_ROW or not record else entry.record
                sheet.skip(remark or "empty in the columns that were read", number, stated)
            else:
                kept.append(record)
                self._keep(entry, said)
            previous = previous if remark == "a note" else number
        self._note_power_factor()
        self.meanings.ask()
        sheet.currencies = {sign: each.column.header for each, _ in self.readers for sign in sorted(each.currencies)}
        sheet.placeholders = {each.column.header: each.placeholder for each, _ in self.readers if each.placeholder}

    def _constants(self, updating: bool) -> Record:
        """The values for all rows. A cell's own value wins."""
        asker, constants = self.sheet.asker, dict[str, Any]()
        texts = {name: asker.choices.get(f"all:{name}", "") for name in self.table.by_name}
        if not updating and (place := self._place_in_caption()):
            label = f"the {place[0]} of all its rows"
            texts[place[0]] = asker.ask(f"all:{place[0]}", label, place[1], "It has no such column.", topic=COLUMNS)
        for name, text in texts.items():
            field = self.table.by_name[name]
            reader = CellReader(self.table, Column(0, field.label, field, unit=own_unit(field)), field, Marks())
            try:
                if (value := reader.read(text, self.power_factor)) is not None:
                    constants[name] = value
            except BadCell as fault:
                self._report(f"The value for all rows: {fault.message}", fault.remedy, field=name, value=text)
        return constants

    def _place_in_caption(self) -> tuple[str, str] | None:
        name = "rack" if self.table is DEVICE_LIST else "hall" if self.table is RACK_LIST else ""
        if not name or self.letters.keys() & {name, "parent"}:
            return None
        place, title = place_in(self.grid.caption, name) or place_in(self.grid.name, name), self.grid.sheet or ""
        if not place and name == "rack" and not (table_named(title) or UNNAMED_SHEET.fullmatch(title)):
            place = title
        return (name, place) if place else None

    def _is_unwanted(self, number: int) -> bool:
        return any(number in span for span in self.unwanted)

    def _is_complete(self, record: Record) -> bool:
        if self.table.name in SINGLE_RECORD:
            return not self.sheet.entries
        return all(name in record or name in self.constants for name in self.required)

    def _entry(self, number: int, cells: list[Cell]) -> tuple[Entry, Said]:
        entry, meanings = Entry(number, cells, {}, []), self.meanings
        said: Said = []
        factor = self._power_factor(cells) if self.factor_reader else self.power_factor
        for reader, known in self.readers:
            column = reader.column
            cell = original = cells[column.index] if column.index < len(cells) else ""
            if cell == "":
                continue
            if column.index in meanings.given:
                cell = self._as_meant(reader, cell, said)
            try:
                self._put_cell(entry, reader, known, cell, factor)
            except BadCell as fault:
                answer = None if fault.asks else meanings.of_unread(column)
                if not fault.asks and cell is original:
                    said.append((column, text_of(cell), answer))
                if answer is None or cell is not original:
                    entry.faults.append(Fault(column, text_of(cell), fault))
        record = entry.record
        if self.factor_reader and "amps" not in record and any(reader.used_power_factor for reader, _ in self.readers):
            record.pop(POWER_FACTOR.name, None)  # It served the kVA, and describes no circuit.
        return entry, said

    def _as_meant(self, reader: CellReader, cell: Cell, said: Said) -> Cell:
        """An answer may be about the whole cell, or about one name in a list."""
        column, text = reader.column, text_of(cell)
        is_list = reader.field.kind is Kind.LIST and self.meanings.of(column, text) is None
        items = [item.strip() for item in text.split("|")] if is_list else [text]
        answers = [self.meanings.of(column, item) for item in items]
        if not any(answers):
            return cell
        said += [(column, item, answer) for item, answer in zip(items, answers, strict=True) if answer]
        meant = (answer or item for item, answer in zip(items, answers, strict=True))
        return "|".join(text for text in meant if text not in (BLANK, DROP, NO_DRAW))

    def _put_cell(
        self, entry: Entry, reader: CellReader, known: dict[str, Any], cell: Cell, factor: float | None
    ) -> None:
        record, field = entry.record, reader.field
        if field.name == "first" and isinstance(cell, str) and (span := RANGE.fullmatch(cell.strip())):
            _put(record, self.table.by_name["last"], int(span[2]))
            cell = span[1]
        elif field.name == "position_u" and isinstance(cell, str) and (span := UNIT_RANGE.fullmatch(cell.strip())):
            low, high = sorted(map(int, span.groups()))
            if "height_u" not in self.letters:
                record["height_u"] = high - low + 1
            cell, entry.spans = str(low), True
        if (value := self._value(reader, known, cell, factor)) is not None:
            _put(record, field, value)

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

    def _keep(self, entry: Entry, said: Said) -> None:
        sheet = self.sheet
        for column, text, _ in said:
            self.meanings.count(column, text, sheet.kw_of(entry.record))
        reasons = {answer: f"'{shown(text)}' under '{shown(column.header)}'" for column, text, answer in said}
        if DROP in reasons:
            self._leave_out(reasons[DROP], entry)
            return
        if NO_DRAW in reasons and self.table.name in LOADS:
            sheet.skip(f"{reasons[NO_DRAW]} draws nothing", None, entry.record)
            entry.record[LOADS[self.table.name][0]] = 0
        for column, _, fault in entry.faults:
            sheet.asks.add(fault.asks)
            if fault.asks == "unit" and column.field:
                units = {unit.symbol: unit.symbol for unit in units_for(self.table, column.field)}
                label = f"the unit of '{shown(column.header)}'"
                sheet.asker.choose(f"{column.letter}:unit", label, units, "", "It states none.", topic=COLUMNS)
        sheet.entries.append(entry)

    def _leave_out(self, why: str, entry: Entry) -> None:
        self.sheet.skip(why, entry.number, entry.record)
        self.sheet.names_left_out.add(entry.record.get("name", ""))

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
        rows = [row for row in self.grid.rows[self.layout.start :] if not self._is_unwanted(row[0])]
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
        if (
            self.grid.cut_short
            and last is self.grid.rows[-1]
            and others
            and 1 < len(last[1]) < width <= min(len(cells) for _, cells in others)
        ):
            self._report("The file seems to be cut short in this row.", "Save or copy it again.", row=last[0])

    def _is_shifted(self, texts: list[str], width: int, evenly_padded: bool) -> bool:
        if any(texts[width:]):
            return not texts[0].startswith("#")
        split_number = any(left[-1:].isdigit() and right[:1].isdigit() for left, right in pairwise(texts))
        return split_number and self.grid.delimiter == "," and not evenly_padded and texts[width - 1] != ""

    def _report(self, message: str, remedy: str, **place: Any) -> None:
        if len(self.sheet.problems) <= MAX_PROBLEMS:
            problem = InputProblem(message=message, remedy=remedy, file=self.grid.file, sheet=self.grid.sheet)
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
