"""A row with a quantity stands for that many racks or devices."""

import re
from collections.abc import Iterator

from inventory.files.entries import Entry, Sheet
from inventory.files.grid import Budget
from inventory.files.listing import DEVICE_LIST, QUANTITY
from inventory.files.sheet_answers import ROWS
from inventory.files.vocabulary import words
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import shown
from inventory.sitefile.provenance import assume
from inventory.sitefile.values import whole_if_can

EACH, ALL = "each", "all together"
ADDED_UP = ("power_kw", "power_watts", "weight_kg")
SAYS_ALL = re.compile(r"\b(total|sum|extended|combined|gesamt\w*)\b")
SAYS_EACH = re.compile(r"\b(each|per|unit)\b")


def figures_for_all(sheet: Sheet) -> list[str]:
    """The fields whose column gives a figure for a row's whole quantity."""
    counts = {text for column in sheet.layout.giving(QUANTITY.name) for text in sheet.layout.texts(column)}
    if counts <= {"", "1"}:
        return []
    found = []
    for column, field in sheet.layout.mapped:
        said, key = words(column.header), f"{column.letter}:per"
        if field.name in ADDED_UP and (key in sheet.asker.choices or not SAYS_EACH.search(said)):
            options = {EACH: "One of the quantity", ALL: "The whole quantity"}
            label, default = f"'{shown(column.header)}' is the figure of", ALL if SAYS_ALL.search(said) else EACH
            if sheet.asker.choose(key, label, options, default, "", topic=ROWS) == ALL:
                found.append(field.name)
    return found


def share_out(record: Record, fields: list[str]) -> Record:
    """The record with the figures of one of its quantity."""
    quantity = record.get(QUANTITY.name) or 1
    return record | {name: whole_if_can(round(record[name] / quantity, 6)) for name in fields if name in record}


def multiply(sheet: Sheet, budget: Budget) -> None:
    if sheet.layout.giving(QUANTITY.name) or f"all:{QUANTITY.name}" in sheet.asker.choices:
        sheet.entries = [copy for entry in sheet.entries for copy in _copies(sheet, entry, budget)]


def _copies(sheet: Sheet, entry: Entry, budget: Budget) -> Iterator[Entry]:
    if entry.record.get(QUANTITY.name) == 0:
        sheet.skip("its quantity is 0", entry.number, entry.record)
        return
    count = entry.record.pop(QUANTITY.name, 1)
    if count == 1:
        yield entry
        return
    budget.spend(sheet.layout.grid.file, count - 1, 0)
    for index in range(count):
        record = entry.record.copy()
        if index and "external_id" in record:
            record["external_id"] += f" #{index + 1}"
        if sheet.table is DEVICE_LIST:
            _stack(record, index, count, spread=entry.spans and not sheet.layout.giving("height_u"))
        else:
            _line_up(record, index)
        yield Entry(entry.number, entry.cells, record, [] if index else entry.faults, spans=True, unnamed=True)


def _stack(record: Record, index: int, count: int, spread: bool) -> None:
    """A range of units is shared out. One position says where only the first is."""
    if spread and record["height_u"] % count == 0:
        record["height_u"] //= count
        record["position_u"] += index * record["height_u"]
    elif spread:
        del record["height_u"], record["position_u"]
    elif index:
        record.pop("position_u", None)


def _line_up(record: Record, index: int) -> None:
    if "name" in record:
        record["name"] += f" #{index + 1}"
    if index and "number" in record:
        record["number"] += index
        assume(record, "number", "the racks of one line stand side by side")
