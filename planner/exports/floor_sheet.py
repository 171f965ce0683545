"""Each hall as a coloured grid. A word in every cell says what the colour does, for black-and-white printers."""

from collections.abc import Iterator
from itertools import groupby

from xlsxwriter.worksheet import Worksheet

from optimizer.site.amounts import ceil_div
from optimizer.site.problem import Place
from planner.exports.book import HEADER, RULE, TITLE, Book
from planner.exports.table import AMOUNT, COUNT, Value
from planner.planning.planned_site import Layout, Rack, Status

COLOURS = {
    Status.NEW.value: "#A8DDB5",
    Status.SUPPORT.value: "#A9CDF0",
    Status.MOVED.value: "#FDD49E",
    Status.EXISTING.value: "#D5D9DE",
    "Reserved": "#DCCBEB",
    "Blocked": "#8A939C",
    "Empty": "#FFFFFF",
}
WORDS = {Status.SUPPORT: "Support", Status.MOVED: "Moved", Status.EXISTING: "Existing"}
LINES: tuple[tuple[str, str, dict[str, int]], ...] = (
    ("Rack", "General", {"top": 1, "bold": True}),
    ("Lineup", "General", {"shrink": True}),
    ("GPUs", COUNT, {}),
    ("kW", AMOUNT, {"bottom": 1}),
)
CELL = {"align": "center", "font_size": 9, "left": 1, "right": 1}
POSITIONS_ACROSS = 30  # A longer row is folded, so that it prints at a size that can be read.
FIRST_LINE, FIRST_COLUMN = 4, 2

Band = tuple[list[int], list[str]]  # Position numbers, and the rows that are drawn under them.


def add_floors(book: Book, layout: Layout) -> None:
    for hall, places in groupby(layout.site.problem.positions, key=lambda place: place.hall):
        rows = {row: [place.number for place in found] for row, found in groupby(places, key=lambda place: place.row)}
        sheet = book.add_sheet(f"Floor {hall}", f"What stands on each position of {hall}.")
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, min(max(6, *(len(row) + 2 for row in rows)), 24))
        sheet.set_column(1, 1, 6)
        sheet.set_column(FIRST_COLUMN, FIRST_COLUMN + POSITIONS_ACROSS, 7.5)
        _heading(book, sheet, hall)
        bands = list(_bands(rows))
        _grid(book, sheet, layout, hall, bands)
        if len(bands) == 1:
            sheet.repeat_rows(0, FIRST_LINE)
        sheet.freeze_panes(FIRST_LINE + 1 if len(bands) == 1 else 0, FIRST_COLUMN)


def _heading(book: Book, sheet: Worksheet, hall: str) -> None:
    book.write(sheet, 0, 0, hall, book.style(**TITLE))
    hint = "Not to scale. E1, E2 and so on name a drawing on the sheet Elevations. (E1) is the rest of a wide rack."
    book.write(sheet, 1, 0, hint, book.style(italic=True))
    for index, (meaning, colour) in enumerate(COLOURS.items()):
        style = book.style(bg_color=colour, border=1, border_color=RULE, align="center", font_size=9)
        column = FIRST_COLUMN + 2 * index
        book.write_across(sheet, (2, column, 2, column + 1), meaning, style)


def _bands(rows: dict[str, list[int]]) -> Iterator[Band]:
    """Neighbouring rows share a line of numbers while they are numbered alike."""
    groups: list[tuple[set[int], list[str]]] = []
    for row, numbers in rows.items():
        if groups and 2 * len(groups[-1][0].intersection(numbers)) >= min(len(numbers), len(groups[-1][0])):
            groups[-1][0].update(numbers)
            groups[-1][1].append(row)
        else:
            groups.append((set(numbers), [row]))
    for shared, names in groups:
        ordered, own = sorted(shared), {name: set(rows[name]) for name in names}
        across = ceil_div(len(ordered), ceil_div(len(ordered), POSITIONS_ACROSS))
        for start in range(0, len(ordered), across):
            numbers = ordered[start : start + across]
            yield numbers, [name for name in names if not own[name].isdisjoint(numbers)]


def _grid(book: Book, sheet: Worksheet, layout: Layout, hall: str, bands: list[Band]) -> None:
    line, breaks = FIRST_LINE, [0]
    shown = {index: each for index, each in enumerate(LINES) if layout.lineups or each[0] != "Lineup"}
    # A wider sheet is scaled down further, so more lines fit on a page.
    lines_per_page = max(34, 2 * max(len(numbers) for numbers, _ in bands))
    header = book.style(**HEADER, align="center")
    for numbers, rows in bands:
        for index, row in enumerate(rows):
            if line + len(shown) - breaks[-1] > lines_per_page:
                breaks.append(line)
            if index == 0:
                titles: list[Value] = ["Row", None, *numbers]
                for column, title in enumerate(titles):
                    book.write(sheet, line, column, title, header)
                line += 1
            book.write_across(sheet, (line, 0, line + len(shown) - 1, 0), row, header)
            for offset, (label, _, _) in enumerate(shown.values()):
                book.write(sheet, line + offset, 1, label, book.style(font_size=9, align="right"))
            for column, number in enumerate(numbers, FIRST_COLUMN):
                if (hall, row, number) in layout.spans:
                    meaning, values = _contents(layout, Place(hall, row, number))
                    for offset, (which, (_, number_format, look)) in enumerate(shown.items()):
                        style = book.style(**look, **CELL, bg_color=COLOURS[meaning], num_format=number_format)
                        book.write(sheet, line + offset, column, values[which], style)
            sheet.set_row(line + len(shown), 6)
            line += len(shown) + 1
    sheet.set_h_pagebreaks(breaks[1:])


def _contents(layout: Layout, place: Place) -> tuple[str, tuple[Value, ...]]:
    rack, meaning = layout.rack_at.get(place), meaning_of(layout, place)
    if rack is None:
        return meaning, (None if meaning == "Empty" else meaning, None, None, None)
    lineup = rack.lineup or None
    if rack.place != place:
        return meaning, (f"({word_of(rack)})", lineup, None, None)
    return meaning, (word_of(rack), lineup, rack.gpus or None, rack.power_kw)


def word_of(rack: Rack) -> str:
    return rack.layout.elevation_codes.get(rack.place) or WORDS[rack.status]


def meaning_of(layout: Layout, place: Place) -> str:
    """A key of COLOURS."""
    if rack := layout.rack_at.get(place):
        return rack.status.value
    if layout.site.problem.positions[place].blocked:
        return "Blocked"
    return "Reserved" if place in layout.site.problem.reserved_places else "Empty"
