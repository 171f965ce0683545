"""The cells of an .xlsx workbook, read by openpyxl.

Its parts are used and not `load_workbook`, which either holds every cell as an object or hides merges and hidden rows,
and which passes over a sheet that is missing from the file.
"""

import io
import warnings
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring, iterparse

from inventory.files.archives import ZIP_FAULTS
from inventory.files.grid import Budget, Cell, Grid, Unreadable, as_shown, error_cell
from inventory.files.merges import Area, fill_merged
from inventory.files.model import OnProgress, SourceFile, refuse
from inventory.files.number_formats import Presenter, date_cell, presenter

SAVE_AS_XLSX = "Open it in your spreadsheet program and save it as an Excel workbook (.xlsx)."
NO_VALUE = Unreadable(
    "a formula",
    "The formula has no saved value.",
    "Open the workbook in a spreadsheet program, recalculate and save it, or type the value.",
)
# openpyxl has no error of its own for a part that it cannot make sense of.
DAMAGE = (*ZIP_FAULTS, SyntaxError, LookupError, TypeError, AttributeError, ArithmeticError)
MAIN = f"{{{SHEET_MAIN_NS}}}"
ROWS_PER_REPORT = 2_000

# Its warnings are about what it would lose in saving the workbook again.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(file: SourceFile, budget: Budget, on_progress: OnProgress) -> list[Grid]:
    try:
        return _Workbook(file, budget, on_progress).grids()
    except DAMAGE:
        refuse(file.name, "This is not an .xlsx workbook, or it is damaged.", SAVE_AS_XLSX)


def elements(stream: IO[bytes]) -> Iterator[Any]:
    """The parser that refuses XML entities is slow, so it reads only the start, where they would be declared."""
    next(iterparse(stream, events=("start",)))
    stream.seek(0)
    return (node for _, node in ElementTree.iterparse(stream))


class _Parser(WorkSheetParser):
    """Gives saved values, and marks the formulas that have none. As a blank, such a limit would be no limit."""

    stale = False

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if not cell["value"] and element.find(FORMULA_TAG) is not None:
            saved, is_text = element.findtext(VALUE_TAG), element.get("t") in ("str", "inlineStr")
            if (self.stale and saved == "0") or (cell["value"] is None and (saved is None or not is_text)):
                cell["value"] = NO_VALUE
        return cell


class _Workbook:
    def __init__(self, file: SourceFile, budget: Budget, on_progress: OnProgress) -> None:
        self.file, self.budget, self.on_progress = file.name, budget, on_progress
        self.reader: Any = ExcelReader(io.BytesIO(file.data), read_only=True, data_only=True, keep_links=False)
        self.reader.read_manifest()
        self.reader.read_workbook()
        self.archive = self.reader.archive
        self.size, self.done = sum(member.file_size for member in self.archive.infolist()), 0
        self.strings, self.presenters, self.stale = self._strings(), self._presenters(), self._is_stale()

    def grids(self) -> list[Grid]:
        sheets = [(sheet, link.target) for sheet, link in self.reader.parser.find_sheets() if "worksheet" in link.Type]
        if not sheets or len({path for _, path in sheets}) < len(sheets):
            raise ValueError("Each sheet has a part of its own.")
        return [self._grid(sheet, path) for sheet, path in sheets]

    def _strings(self) -> list[str]:
        """openpyxl's own table drops the mark that tells a typed `_x000D_` from an escaped line end."""
        part, strings = self.reader.package.find(SHARED_STRINGS), list[str]()
        if part is None or part.PartName[1:] not in self.reader.valid_files:
            return strings
        with self.archive.open(part.PartName[1:]) as stream:
            for node in elements(stream):
                if node.tag == f"{MAIN}si":
                    self.budget.spend(self.file, 0, 1)
                    strings.append(node.findtext(f"{MAIN}t") or Text.from_tree(node).content)  # type: ignore[union-attr]
                    node.clear()
            self.done += stream.tell()
        return strings

    def _presenters(self) -> list[Presenter | None]:
        """How to read the numbers of each cell style."""
        book = self.reader.wb
        apply_stylesheet(self.archive, book)
        codes = dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
        return [presenter(style.numFmtId, codes.get(style.numFmtId), book.epoch) for style in book._cell_styles]

    def _is_stale(self) -> bool:
        """Whether its writer left the calculating to whoever opens it. openpyxl says yes where the file is silent."""
        settings = fromstring(self.archive.read(self.reader.parser.workbook_part_name)).find(f"{MAIN}calcPr")
        return settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")

    def _grid(self, sheet: Any, path: str) -> Grid:
        grid = Grid(self.file, _unescaped(sheet.name), [], hidden=sheet.state != "visible")
        merges: list[Area] = []
        with self.archive.open(path) as stream:
            parser = _Parser(stream, self.strings, data_only=True)
            parser.stale = self.stale
            for node in elements(stream):
                if node.tag == ROW_TAG:
                    self._add_row(grid, *parser.parse_row(node), hidden=node.get("hidden") in ("1", "true"))
                    parser.row_dimensions.clear()
                    node.clear()
                    if parser.row_counter % ROWS_PER_REPORT == 1:
                        self.on_progress("Reading the workbook", (self.done + stream.tell()) / self.size)
                elif node.tag == f"{MAIN}mergeCell":
                    self.budget.spend(self.file, 0, 10)
                    left, top, right, bottom = range_boundaries(node.attrib["ref"])
                    if left and top and right and bottom:
                        merges.append(Area(top, left - 1, bottom, right - 1))
            self.done += stream.tell()
        grid.rows.sort(key=lambda row: row[0])
        fill_merged(grid, merges, self.budget)
        return grid

    def _add_row(self, grid: Grid, number: int, cells: list[dict[str, Any]], hidden: bool) -> None:
        grid.add_row(number, [(cell["column"] - 1, self._cell(cell)) for cell in cells], self.budget)
        if hidden:
            grid.hidden_rows.add(number)

    def _cell(self, cell: dict[str, Any]) -> Cell:
        value, kind = cell["value"], cell["data_type"]
        if value is None:
            return ""
        if isinstance(value, bool | Unreadable):
            return value
        if kind == "n":
            style = cell["style_id"] or 0
            present = self.presenters[style] if style < len(self.presenters) else None
            return present(as_shown(value)) if present else as_shown(value)
        if kind == "d":
            return date_cell(value)
        return error_cell(value) if kind == "e" else _unescaped(value)


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    text = unescape(text).replace("\0", "\ufffd")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins escaped surrogate pairs
