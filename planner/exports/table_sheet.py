"""A table as a sheet: a frozen header in row 1 that filters and repeats on each page, and a record in each row."""

from collections.abc import Sequence
from dataclasses import replace

from planner.exports.book import A3, HEADER, RULE, Book, height_for
from planner.exports.table import MONEY, Column, Row, Table, shown

WIDEST_COLUMN = 80
WIDEST_ON_A4 = 200  # in characters. A wider table would print too small to read.
INPUT = {"font_color": "#0B5CAD", "bg_color": "#FFF9E5"}
MOST_ROWS = 1_048_575  # What a sheet holds below its header.


def add_table(book: Book, title: str, purpose: str, table: Table) -> None:
    if not table.rows and table.when_empty is None:
        return
    for start in range(0, max(len(table.rows), 1), MOST_ROWS):
        _add_part(book, title, purpose, replace(table, rows=table.rows[start : start + MOST_ROWS]))


def _add_part(book: Book, title: str, purpose: str, table: Table) -> None:
    sheet = book.add_sheet(title, purpose)
    styles, wrapped, header_height = [], [], 0.0
    widths = [_width(column, index, table.rows) for index, column in enumerate(table.columns)]
    if sum(widths) > WIDEST_ON_A4:
        sheet.set_paper(A3)
    for index, (column, width) in enumerate(zip(table.columns, widths, strict=True)):
        look: dict[str, object]
        if column.number_format:
            look = {"num_format": column.number_format, "align": "right"}
        else:
            look = {"text_wrap": width == WIDEST_COLUMN, "align": "left"}
        look |= INPUT if column.is_input else {}
        styles.append(book.style(**look, indent=1, valign="top", bottom=4, bottom_color=RULE))
        sheet.set_column(index, index, width)
        if width == WIDEST_COLUMN:
            wrapped.append(index)
        book.write(sheet, 0, index, column.header, book.style(**HEADER, align=look["align"], indent=1))
        header_height = max(header_height, height_for(column.header, width - 2))
    sheet.set_row(0, header_height + 15)  # The filter buttons sit in the last line.
    for number, row in enumerate(table.rows, 1):
        for index, (value, style) in enumerate(zip(row, styles, strict=True)):
            book.write(sheet, number, index, value, style)
        if wrapped:
            sheet.set_row(number, max(height_for(str(shown(row[index]) or ""), WIDEST_COLUMN - 4) for index in wrapped))
    if not table.rows:
        book.write(sheet, 1, 0, table.when_empty, book.style(italic=True))
    elif table.sortable:
        sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    if table.paged:
        firsts = [row[0] for row in table.rows]
        sheet.set_h_pagebreaks([line + 1 for line in range(1, len(firsts)) if firsts[line] != firsts[line - 1]])
    sheet.freeze_panes(1, 0 if widths[0] > 40 else 1)
    sheet.repeat_rows(0)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _width(column: Column, index: int, rows: Sequence[Row]) -> int:
    longest_word = max(map(len, column.header.split()))
    if column.number_format:
        return max(longest_word + 5, 19 if column.number_format == MONEY else 13)
    longest = max((len(str(shown(row[index]) or "")) for row in rows), default=0)
    return min(max(longest + 4, longest_word + 5, 8), WIDEST_COLUMN)
