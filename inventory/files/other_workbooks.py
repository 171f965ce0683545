"""The cells of .xls and .ods workbooks, read by calamine."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from inventory.files.archives import is_zip, open_zip
from inventory.files.grid import MAX_COLUMNS, Budget, Cell, Grid, as_shown, error_cell, refuse_width
from inventory.files.merges import Area, fill_merged
from inventory.files.model import SourceFile, refuse
from inventory.files.number_formats import date_cell, percentage
from inventory.files.xlsx import NO_VALUE, SAVE_AS_XLSX, elements

ODS_MARK = "mimetype"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
EXACT_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
DAMAGED = "This is not a workbook, or it is damaged."


@dataclass
class _Unseen:
    """What calamine does not tell of an .ods sheet. `cells` are by row number and column index."""

    merges: list[Area] = field(default_factory=list)
    cells: dict[int, dict[int, Cell]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)


def is_xlsx(file: SourceFile) -> bool:
    if not is_zip(file):
        return False
    with open_zip(file) as archive:
        return ODS_MARK not in archive.namelist()


def read_other_workbook(file: SourceFile, budget: Budget) -> list[Grid]:
    try:
        unseen = dict(_survey_ods(file)) if is_zip(file) else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [_grid(file, book, sheet, unseen.get(sheet.name, _Unseen()), budget) for sheet in sheets]
    except PasswordError:
        refuse(file.name, "The file is protected by a password.", "Save a copy without one.")
    except (CalamineError, SyntaxError, LookupError, ValueError, OverflowError, OSError):
        refuse(file.name, f"{DAMAGED} It may also have a password.", SAVE_AS_XLSX)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, which cannot be imported
            raise
        refuse(file.name, DAMAGED, SAVE_AS_XLSX)


def _grid(file: SourceFile, book: CalamineWorkbook, about: Any, unseen: _Unseen, budget: Budget) -> Grid:
    sheet, hidden = book.get_sheet_by_name(about.name), about.visible != SheetVisibleEnum.Visible
    grid = Grid(file.name, about.name, [], hidden=hidden, hidden_rows=unseen.hidden_rows, hides_errors=not is_zip(file))
    top, left = sheet.start or (0, 0)
    rows = dict(enumerate(sheet.to_python(), top + 1))
    for number in sorted(rows.keys() | unseen.cells.keys()):
        cells = {index: _cell(value) for index, value in enumerate(rows.get(number, ()), left)}
        grid.add_row(number, sorted((cells | unseen.cells.get(number, {})).items()), budget)
    merged = [Area(a[0] + 1, a[1], z[0] + 1, z[1]) for a, z in sheet.merged_cell_ranges or ()]
    fill_merged(grid, merged or unseen.merges, budget)
    return grid


def _cell(value: object) -> Cell:
    if isinstance(value, str | bool):
        return value
    if isinstance(value, date | time | timedelta):
        return date_cell(value)
    return as_shown(value) if isinstance(value, int | float) else ""


def _survey_ods(file: SourceFile) -> Iterator[tuple[str, _Unseen]]:
    """It also stops a small file whose repeat counts stand for a huge sheet, before calamine would build that."""
    unseen, number, budget, last = _Unseen(), 1, Budget(), (0, 0)
    with open_zip(file) as archive, archive.open("content.xml") as stream:
        for node in elements(stream):
            if node.tag == f"{TABLE}table-row":
                numbers = range(number, number + int(node.get(f"{TABLE}number-rows-repeated", 1)))
                if width := _survey_row(file, node, numbers, unseen, budget):
                    last = (numbers[-1], max(width, last[1]))
                number = numbers.stop
                node.clear()
            elif node.tag == f"{TABLE}table":
                Budget().spend(file.name, 0, last[0] * last[1])
                yield node.get(f"{TABLE}name", ""), unseen
                unseen, number, last = _Unseen(), 1, (0, 0)


def _survey_row(file: SourceFile, row: Any, numbers: range, unseen: _Unseen, budget: Budget) -> int:
    """The number of columns in use."""
    index = width = 0
    for node in row:
        indexes = range(index, index + int(node.get(f"{TABLE}number-columns-repeated", 1)))
        index = indexes.stop
        if not (node.get(VALUE_TYPE) or node.get(f"{TABLE}formula") or len(node)):
            continue
        if index > MAX_COLUMNS:
            refuse_width(file.name, None, numbers.start)
        budget.spend(file.name, 0 if width else len(numbers), len(numbers) * len(indexes))
        width = index
        down, across = (int(node.get(f"{TABLE}number-{what}-spanned", 1)) for what in ("rows", "columns"))
        if down * across > 1:
            unseen.merges.append(Area(numbers[0], indexes[0], numbers[0] + down - 1, indexes[0] + across - 1))
        if cell := _unseen_cell(node):
            for number in numbers:
                unseen.cells.setdefault(number, {}).update(dict.fromkeys(indexes, cell))
    if width and row.get(f"{TABLE}visibility", "visible") != "visible":
        unseen.hidden_rows.update(numbers)
    return width


def _unseen_cell(node: Any) -> Cell | None:
    if node.get(EXACT_TYPE) == "error":
        return error_cell("".join(node.itertext()))
    if node.get(VALUE_TYPE) == "percentage":
        return percentage(as_shown(float(node.get(VALUE_TYPE.removesuffix("-type"), ""))))
    return NO_VALUE if node.get(f"{TABLE}formula") and not (node.get(VALUE_TYPE) or len(node)) else None
