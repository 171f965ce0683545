"""A workbook whose sheets all look and print alike, and in which text is only ever text."""

import io
import re
from typing import Any

import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from inventory.files.escaping import FORMULA_STARTS
from planner.exports.table import Formula, Value
from planner.planning.naming import Names

INK, RULE = "#1F3347", "#B8C2CC"
TITLE = {"bold": True, "font_size": 15, "font_color": INK}
HEADER = {"bold": True, "font_color": "white", "bg_color": INK, "text_wrap": True, "valign": "top"}
A3, A4 = 8, 9
SHEET_NAME_LENGTH = 31
_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f\U00010000-\U0010ffff]")


class Book:
    def __init__(self, title: str) -> None:
        self._file = io.BytesIO()
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        self._workbook = xlsxwriter.Workbook(self._file, options)
        self._workbook.set_properties({"title": title})
        self._title = title
        self._names = Names(["History"], length=SHEET_NAME_LENGTH)  # Excel keeps that name for itself.
        self._styles: dict[tuple[tuple[str, Any], ...], Format] = {}
        self._properties: dict[Format, dict[str, Any]] = {}
        self.contents: list[tuple[str, str]] = []

    def style(self, **properties: Any) -> Format:
        key = tuple(sorted(properties.items()))
        if key not in self._styles:
            self._styles[key] = self._workbook.add_format(properties)
            self._properties[self._styles[key]] = properties
        return self._styles[key]

    def add_sheet(self, title: str, purpose: str | None, *, landscape: bool = True) -> Worksheet:
        """One page wide, with the site, the sheet and the page number on each page. A purpose lists it in Contents."""
        sheet = self._workbook.add_worksheet(self._names.claim(_NOT_IN_SHEET_NAMES.sub("_", title)))
        if landscape:
            sheet.set_landscape()
        sheet.set_paper(A4)
        sheet.fit_to_pages(1, 0)
        sheet.set_margins(left=0.4, right=0.4, top=0.7, bottom=0.7)
        # An ampersand starts a code in a page header, which holds 255 characters.
        sheet.set_header(f"&L{self._title[:100].replace('&', '&&')}&R&A")
        sheet.set_footer("&LHallplan&RPage &P of &N")
        if purpose:
            self.contents.append((sheet.name, purpose))
        return sheet

    def write(self, sheet: Worksheet, row: int, column: int, value: Value, style: Format) -> None:
        if value is None:
            sheet.write_blank(row, column, None, style)
        elif isinstance(value, Formula):
            sheet.write_formula(row, column, value.text, style, "" if value.value is None else value.value)
        elif not isinstance(value, str):
            sheet.write_number(row, column, value, style)
        elif value.startswith(FORMULA_STARTS):
            # The prefix keeps it text even after someone edits the cell.
            sheet.write_string(row, column, value, self.style(**self._properties[style], quote_prefix=True))
        elif value.startswith("<r>"):
            # XlsxWriter takes such a string for markup of its own, and would copy it into the file unescaped.
            sheet.write_rich_string(row, column, value[0], value[1], value[2:] or " ", style)
        else:
            sheet.write_string(row, column, value, style)

    def write_across(self, sheet: Worksheet, cells: tuple[int, int, int, int], value: Value, style: Format) -> None:
        """`cells` is the first row and column, then the last."""
        if cells[:2] != cells[2:]:
            sheet.merge_range(*cells, "", style)
        self.write(sheet, *cells[:2], value, style)

    def close(self) -> bytes:
        self._workbook.close()
        return self._file.getvalue()


def height_for(text: str, width: float) -> float:
    """Points for wrapped text. Not every spreadsheet grows a row by itself, and none does for merged cells."""
    return min(15 * (int(len(text) / width) + 1) + 2, 409)
