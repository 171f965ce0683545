"""The cells of an .xlsx workbook.

The XML is read here, in one streaming pass, because each library loses something that decides a figure: calamine blanks
error cells and hides formats, and openpyxl blanks formulas that were never calculated. A blank limit is no limit.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from xml.parsers import expat

from inventory.files.grid import MAX_COLUMNS, Budget, Cell, Converted, Grid, Unreadable, refuse_width
from inventory.files.merges import Area, fill_merged
from inventory.files.model import OnProgress, SourceFile, refuse
from inventory.files.number_formats import Presenter, presenter
from inventory.files.sources import open_zip

Attributes = dict[str, str]
CHUNK = 2**18
MAX_DEPTH = 100
MAX_LISTED = 200_000  # sheets, styles or merged areas
SAVE_AS_XLSX = "Open it in your spreadsheet program and save it as an Excel workbook (.xlsx)."
ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
ERROR_REMEDY = "Correct the formula, or type the value."
NO_VALUE = (
    "The formula has no saved value.",
    "Open the workbook in a spreadsheet program, recalculate and save it, or type the value.",
)


def read_workbook(file: SourceFile, budget: Budget, on_progress: OnProgress) -> list[Grid]:
    with open_zip(file) as archive:
        try:
            return _Package(file.name, archive, budget, on_progress).grids()
        except (expat.ExpatError, LookupError, ValueError, OverflowError):
            refuse(file.name, "This is not an .xlsx workbook, or it is damaged.", SAVE_AS_XLSX)


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(letters)
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _area(reference: str) -> Area:
    corners = re.findall(r"([A-Z]+)\$?(\d+)", reference)
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Area(int(top), _column(left), int(bottom), _column(right))


def _unescape(text: str) -> str:
    if "_x" not in text:
        return text
    text = ESCAPED.sub(lambda match: chr(int(match[1], 16) or 0xFFFD), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins escaped surrogate pairs


def _refuse_doctype(*_: object) -> None:
    raise ValueError("Workbooks declare no entities.")


class _Part:
    """Receives one part's XML, with namespace prefixes removed, and collects the text of `v` and `t` elements."""

    def __init__(self) -> None:
        self.path: list[str] = []
        self.pieces: list[str] = []

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = tag.rpartition(":")[2]
        self.opened(tag, attributes)
        self.path.append(tag)
        if len(self.path) > MAX_DEPTH:
            raise ValueError("Nested too deeply.")

    def end(self, _: str) -> None:
        self.closed(self.path.pop())

    def characters(self, text: str) -> None:
        tag = self.path[-1]
        if tag == "v" or (tag == "t" and "rPh" not in self.path):  # rPh is a pronunciation guide
            self.pieces.append(text)

    def take_text(self) -> str:
        text = "".join(self.pieces)
        self.pieces.clear()
        return text

    def opened(self, tag: str, attributes: Attributes) -> None:
        pass

    def closed(self, tag: str) -> None:
        pass


class _Elements(_Part):
    """The attributes of the wanted elements, each named as `parent/tag`."""

    def __init__(self, *wanted: str) -> None:
        super().__init__()
        self.found: dict[str, list[Attributes]] = {name: [] for name in wanted}

    def opened(self, tag: str, attributes: Attributes) -> None:
        found = self.found.get(f"{self.path[-1]}/{tag}") if self.path else None
        if found is not None:
            found.append({name.rpartition(":")[2]: value for name, value in attributes.items()})
            if len(found) > MAX_LISTED:
                raise ValueError("Too many elements.")


class _Strings(_Part):
    def __init__(self, spend: Callable[[], None]) -> None:
        super().__init__()
        self.strings: list[str] = []
        self.spend = spend

    def closed(self, tag: str) -> None:
        if tag == "si":
            self.spend()
            self.strings.append(_unescape(self.take_text()))


@dataclass
class _Book:
    """What all sheets share. `stale` marks a workbook whose writer left the calculating to whoever opens it."""

    budget: Budget
    strings: list[str]
    presenters: dict[str, Presenter]
    stale: bool


class _Sheet(_Part):
    def __init__(self, book: _Book, grid: Grid) -> None:
        super().__init__()
        self.book, self.grid = book, grid
        self.merges: list[Area] = []
        self.number, self.column = 0, -1
        self.cells: list[Cell] = []
        self.attributes: Attributes = {}
        self.formula = self.has_value = False

    def opened(self, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            reference = attributes.get("r")
            self.column = _column(reference.rstrip("0123456789")) if reference else self.column + 1
            self.attributes = attributes
            self.formula = self.has_value = False
        elif tag == "v":
            self.has_value = True
        elif tag == "f":
            self.formula = True
        elif tag == "row":
            self.number, self.column, self.cells = int(attributes.get("r", self.number + 1)), -1, []
            if attributes.get("hidden") in ("1", "true"):
                self.grid.hidden_rows.add(self.number)
        elif tag == "mergeCell":
            self.book.budget.spend(self.grid.file, 0, 10)
            self.merges.append(_area(attributes["ref"]))

    def closed(self, tag: str) -> None:
        if tag == "c":
            cell = self._cell(self.take_text())
            if cell != "" and not (isinstance(cell, str) and cell.isspace()):
                self._place(cell)
        elif tag == "row" and self.cells:
            self.book.budget.spend(self.grid.file, 1, len(self.cells))
            self.grid.rows.append((self.number, self.cells))

    def _place(self, cell: Cell) -> None:
        if self.column >= MAX_COLUMNS:
            refuse_width(self.grid.file, self.grid.sheet, self.number)
        self.cells += [""] * (self.column + 1 - len(self.cells))
        self.cells[self.column] = cell

    def _cell(self, text: str) -> Cell:
        kind = self.attributes.get("t", "n")
        if self.formula and self._uncalculated(kind, text):
            return Unreadable("a formula", *NO_VALUE)
        if not text:
            return ""
        if kind == "s":
            return self.book.strings[int(text)]
        if kind == "n":
            # Spreadsheets show 15 digits. The rest is noise, such as 101.99999999999999 for 102.
            value = float(text if len(text) < 16 else f"{float(text):.15g}")
            present = self.book.presenters.get(self.attributes.get("s", "0"))
            return present(value) if present else value
        if kind == "e":
            return Unreadable(text, f"The cell holds the error {text}.", ERROR_REMEDY)
        if kind == "d":
            return Converted(None, text.removesuffix("T00:00:00"), "date")
        return text in ("1", "true") if kind == "b" else _unescape(text)

    def _uncalculated(self, kind: str, text: str) -> bool:
        if text:
            return text == "0" and self.book.stale
        return kind != "inlineStr" and not (kind == "str" and self.has_value)


class _Package:
    def __init__(self, file: str, archive: zipfile.ZipFile, budget: Budget, on_progress: OnProgress) -> None:
        self.file, self.archive, self.budget, self.on_progress = file, archive, budget, on_progress
        self.members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}
        self.size = sum(member.file_size for member in archive.infolist())
        self.done = 0

    def grids(self) -> list[Grid]:
        path = next((path for kind, path in self._relations("").values() if kind == "officeDocument"), "")
        relations = self._relations(path)
        found = self._elements(path, "sheets/sheet", "workbook/calcPr")
        stale = any(entry.get("fullCalcOnLoad") in ("1", "true") for entry in found["workbook/calcPr"])
        parts = dict(relations.values())
        book = _Book(self.budget, self._strings(parts), self._presenters(parts), stale)
        if not found["sheets/sheet"]:
            raise ValueError("No sheets.")
        sheets = [(entry, *relations[entry["id"]]) for entry in found["sheets/sheet"]]
        return [self._grid(book, entry, path) for entry, kind, path in sheets if kind == "worksheet"]

    def _grid(self, book: _Book, entry: Attributes, path: str) -> Grid:
        grid = Grid(self.file, _unescape(entry["name"]), [], hidden=entry.get("state", "visible") != "visible")
        sheet = _Sheet(book, grid)
        self._parse(path, sheet)
        grid.rows.sort(key=lambda row: row[0])
        fill_merged(grid, sheet.merges, self.budget)
        return grid

    def _strings(self, parts: dict[str, str]) -> list[str]:
        part = _Strings(lambda: self.budget.spend(self.file, 0, 1))
        if parts.get("sharedStrings", "").lower() in self.members:
            self._parse(parts["sharedStrings"], part)
        return part.strings

    def _presenters(self, parts: dict[str, str]) -> dict[str, Presenter]:
        if "styles" not in parts:
            return {}
        found = self._elements(parts["styles"], "numFmts/numFmt", "cellXfs/xf")
        codes = {entry["numFmtId"]: entry["formatCode"] for entry in found["numFmts/numFmt"]}
        formats = (style.get("numFmtId", "0") for style in found["cellXfs/xf"])
        presenters = (presenter(int(number), codes.get(number)) for number in formats)
        return {str(index): present for index, present in enumerate(presenters) if present}

    def _relations(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that a part refers to, by id."""
        folder, name = posixpath.split(path)
        found = self._elements(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationships/Relationship")
        return {
            entry["Id"]: (
                posixpath.basename(entry["Type"]),
                posixpath.normpath(posixpath.join(folder, entry["Target"])).lstrip("/"),
            )
            for entry in found["Relationships/Relationship"]
        }

    def _elements(self, path: str, *wanted: str) -> dict[str, list[Attributes]]:
        part = _Elements(*wanted)
        self._parse(path, part)
        return part.found

    def _parse(self, path: str, part: _Part) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.StartElementHandler = part.start
        parser.EndElementHandler = part.end
        parser.CharacterDataHandler = part.characters
        # Taken out of the list, so that one part cannot pose as thousands of sheets.
        with self.archive.open(self.members.pop(path.lower())) as stream:
            while chunk := stream.read(CHUNK):
                parser.Parse(chunk)
                self.done += len(chunk)
                self.on_progress("Reading the workbook", self.done / self.size)
        parser.Parse(b"", True)
