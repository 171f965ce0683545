"""The workbook's first sheet: the answer, what it rests on, and where to find the rest."""

from xlsxwriter.worksheet import Worksheet

from planner.exports import summary
from planner.exports.book import HEADER, RULE, TITLE, Book, height_for
from planner.planning.planned_site import Layout

LABEL_WIDTH, VALUE_WIDTH = 38, 66


def fill_summary(book: Book, sheet: Worksheet, layout: Layout) -> None:
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, LABEL_WIDTH)
    sheet.set_column(1, 1, VALUE_WIDTH)
    book.write(sheet, 0, 0, f"Layout of {layout.plan['site']}", book.style(**TITLE))
    _sentence(book, sheet, 1, layout.plan.get("headline", ""), bold=True)
    ruled = {"bottom": 4, "bottom_color": RULE, "align": "left", "valign": "top"}
    line = _section(book, sheet, _remarks(book, sheet, 2, summary.rests_on(layout)), "The plan")
    for figure in summary.figures(layout):
        book.write(sheet, line, 0, figure.label, book.style(**ruled))
        book.write(sheet, line, 1, figure.value, book.style(**ruled, num_format=figure.number_format, text_wrap=True))
        line += 1
    line = _section(book, sheet, _remarks(book, sheet, line, summary.remarks(layout)), "Contents")
    link = book.style(**ruled, font_color="#0B5CAD", underline=1)
    for name, purpose in book.contents:
        sheet.write_url(line, 0, f"internal:'{name}'!A1", link, name)
        book.write(sheet, line, 1, purpose, book.style(**ruled, text_wrap=True))
        line += 1


def _remarks(book: Book, sheet: Worksheet, line: int, sections: dict[str, list[str]]) -> int:
    for title, sentences in sections.items():
        line = _section(book, sheet, line, title)
        for sentence in sentences:
            _sentence(book, sheet, line, sentence)
            line += 1
    return line


def _section(book: Book, sheet: Worksheet, line: int, title: str) -> int:
    book.write_across(sheet, (line + 1, 0, line + 1, 1), title, book.style(**HEADER))
    return line + 2


def _sentence(book: Book, sheet: Worksheet, line: int, sentence: str, *, bold: bool = False) -> None:
    book.write_across(sheet, (line, 0, line, 1), sentence, book.style(text_wrap=True, valign="top", bold=bold))
    sheet.set_row(line, height_for(sentence, LABEL_WIDTH + VALUE_WIDTH))
