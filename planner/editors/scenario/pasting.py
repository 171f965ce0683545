"""A table that was copied from a spreadsheet, as the texts of a form's rows."""

import re
from collections.abc import Mapping

from inventory.files.delimited import read_rows
from inventory.files.model import SourceFile
from inventory.files.money import parse_money, split_header
from inventory.files.vocabulary import BRACKETED, FIELD_WORDINGS, words
from inventory.sitefile.fields import Field, Table
from inventory.sitefile.problems import InvalidSite, shown

HEADER_WITHIN = 5  # rows, for the sake of a title
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
# Beside those that files may use.
WORDINGS = {
    "place": "where, hall, room, power node, node, ups, cooling zone, zone, cdu, location",
    "racks": "rack, rack name, name, cabinet, rack id",
    "retiring.date": f"retires on, {FIELD_WORDINGS['retire_on']}",
    "periods.name": "period",
    "upgrades.name": "upgrade",
}

Texts = dict[str, str]


def pasted_rows(table: Table, text: str) -> list[Texts]:
    """Without a header, the columns are in the table's order. Raises ValueError."""
    rows = [row for row in _cells(text) if any(row)]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    meanings = _meanings(table)
    # A roadmap often has its quarters across the top.
    layouts = [(layout, index) for layout in (rows, list(zip(*rows, strict=True))) for index in range(HEADER_WITHIN)]
    found = [
        (len({_field(meanings, cell) for cell in each[at]} - {None}), each, at) for each, at in layouts if each[at:]
    ]
    count, layout, index = max(found, key=lambda entry: entry[0], default=(0, rows, 0))
    # A lone match may be a name, such as that of a node called UPS.
    if count < 2 and not (count and not re.search(r"\d", "".join(layout[index]))):
        if any(any(row[len(table.fields) :]) for row in rows):
            raise ValueError(f"It has too many columns. Head them with some of: {_labels(table)}.")
        return [{field.name: cell for field, cell in zip(table.fields, row, strict=False)} for row in rows]
    columns: dict[str, list[str]] = {}
    for header, *cells in zip(*layout[index:], strict=True):
        if any(cells) and words(header) not in REMARKS:
            # The corner of a table is often empty.
            field = _field(meanings, header) if header or columns else table.fields[0]
            if field is None:
                raise ValueError(f"'{shown(header)}' is not one of: {_labels(table)}. Rename or delete that column.")
            _add_column(columns, field.name, [_with_unit(field, header, cell) for cell in cells], header)
    if "name" in columns and table.fields[0].name == "start":  # Quarters' names are their dates.
        columns.setdefault("start", columns["name"])
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _cells(text: str) -> list[list[str]]:
    """Only a spreadsheet's tabs, or a line of several cells, part cells: `Apr 1, 2027` is one."""
    hint = "sep=\t\n" if "\t" in text else "sep=;\n" if ";" in text else "sep=,\n"
    if hint == "sep=,\n" and re.search(r"[A-Za-z] \d\d?, \d{4}|(?<![\d/.-])\d{1,3},\d{3}(?!\d)", text):
        raise ValueError("Its commas may part cells or belong to them. Paste from a spreadsheet, or use semicolons.")
    try:
        rows = read_rows(SourceFile("pasted.csv", (hint + text).encode("utf-8-sig", "replace")))
    except InvalidSite as error:
        raise ValueError(error.problems[0].message) from error
    return [[cell.strip() for cell in row] for row in rows]


def _add_column(columns: dict[str, list[str]], name: str, cells: list[str], header: str) -> None:
    """Halls, nodes and zones may each have a column."""
    pairs = list(zip(columns.get(name, [""] * len(cells)), cells, strict=True))
    if any(one and other for one, other in pairs):
        raise ValueError(f"'{shown(header)}' says what another column says. Delete one of them.")
    columns[name] = [one or other for one, other in pairs]


def _meanings(table: Table) -> dict[str, Field]:
    meanings: dict[str, Field] = {}
    for source in (FIELD_WORDINGS, WORDINGS):
        for field in table.fields:
            wordings = source.get(f"{table.name}.{field.name}") or source.get(field.name, "")
            meanings |= dict.fromkeys(filter(None, wordings.split(", ")), field)
    return meanings | {words(text): field for field in table.fields for text in (field.name, field.label)}


def _field(meanings: Mapping[str, Field], header: str) -> Field | None:
    priced = meanings.get(words(split_header(header)[0]))
    return priced if priced and priced.money else meanings.get(words(BRACKETED.sub("", header)))


def _with_unit(field: Field, header: str, cell: str) -> str:
    """What a header has in brackets holds for each bare figure below it. The row's form then judges it."""
    stated, heading = next(iter(BRACKETED.findall(header)), ""), split_header(header)[1]
    if field.money and (not stated or any(heading[:1]) or heading.scale > 1):
        own = parse_money(cell)
        scale = {10**3: "k", 10**6: "M", 10**9: "bn"}.get(heading.scale, "") if own and own.scale == 1 else ""
        return f"{cell} {scale} {heading.currency}".strip() if own else cell
    is_figure = field.money or field.name in ("value", "adds", "demand_gpus", "servers")
    return f"{cell} {stated}" if is_figure and stated and cell[-1:].isdigit() else cell


def _labels(table: Table) -> str:
    return ", ".join(field.label for field in table.fields)
