"""Several tables on one sheet, one under another or side by side."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from inventory.files.grid import Cell, Grid, Row, text_of
from inventory.files.headers import HEADER_WITHIN, WORDS
from inventory.files.vocabulary import SHEET_TABLES, SINGLE_RECORD, is_known_header, match_header, table_named
from inventory.sitefile.fields import Table

# A line such as "Rack A01" above a table stands for a column that the table lacks.
PLACE_CAPTIONS = {
    "rack": re.compile(r"(?:rack|cabinet)\b[ :#]*([^\s:]+)", re.IGNORECASE),
    "hall": re.compile(
        r"(?:(?:data )?hall|room) ?: *(.+)|((?:(?:data )?hall|room) \S+|\S+ (?:hall|room))", re.IGNORECASE
    ),
}
CAPTION_WITHIN = 3  # lines above the header
TABLES = [table for name, table in SHEET_TABLES.items() if name not in SINGLE_RECORD]


def place_in(caption: str, field: str) -> str:
    match = PLACE_CAPTIONS[field].fullmatch(caption)
    return next(filter(None, match.groups())) if match else ""


def split(grid: Grid, at: list[range] | None) -> list[Grid]:
    """`at` has the rows at which the user says that tables start."""
    if at is None:
        starts = list(_starts(grid))
    else:
        starts = [index for index, (number, _) in enumerate(grid.rows) if any(number == each[0] for each in at)]
    stacked = [grid.rows[start:end] for start, end in pairwise(sorted({0, *starts, len(grid.rows)}))]
    blocks = [block for rows in stacked for block in (_side_by_side(rows) if at is None else [rows])]
    if len(blocks) == 1:
        return [replace(grid, caption=_caption(grid.rows))]
    first = _header(blocks[0])
    return [
        replace(
            grid,
            rows=rows,
            caption=_caption(rows),
            called=_name(grid, rows, is_first=_header(rows) == first),
            cut_short=grid.cut_short and rows is blocks[-1] and len(blocks) == len(stacked),
        )
        for rows in blocks
    ]


def _texts(cells: list[Cell]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(text_of, cells))))


def _is_header(cells: list[Cell]) -> bool:
    """Half its cells or more are headers of one table, and none is a number."""
    texts = _texts(cells)
    if len(texts) < 2 or any(text[0].isdigit() for text in texts) or sum(map(is_known_header, texts[:30])) < 2:
        return False
    return any(len(_fields(table, texts)) >= max(2, len(texts) / 2) for table in TABLES)


def _fields(table: Table, texts: list[str]) -> set[str]:
    return {match.field.name for text in texts if (match := match_header(table, text))}


def _header_index(rows: list[Row]) -> int | None:
    return next((index for index, (_, cells) in enumerate(rows[:HEADER_WITHIN]) if _is_header(cells)), None)


def _header(rows: list[Row]) -> list[str]:
    index = _header_index(rows)
    return [] if index is None else _texts(rows[index][1])


def _caption(rows: list[Row]) -> str:
    index = _header_index(rows)
    return _line(rows[_caption_index(rows, index)]) if index else ""


def _line(row: Row) -> str:
    texts = _texts(row[1])
    return texts[0].rstrip(" :") if len(texts) == 1 else ""


def _caption_index(rows: list[Row], header: int) -> int:
    """The row above the header, unless a remark stands between the header and a line that names a place."""
    lines = takewhile(lambda index: _line(rows[index]), range(header - 1, -1, -1)[:CAPTION_WITHIN])
    telling = (index for index in lines if table_named(_line(rows[index])) or _names_place(_line(rows[index])))
    return next(telling, header - 1)


def _names_place(caption: str) -> bool:
    return any(place_in(caption, name) for name in PLACE_CAPTIONS)


def _starts(grid: Grid) -> Iterator[int]:
    """A header after a gap or a caption starts a table, unless it only repeats the one above."""
    rows, start = grid.rows, 0
    for index in range(2, len(rows) - 1):
        (number, cells), (number_above, above) = rows[index], rows[index - 1]
        captioned = number_above in grid.banners or len(above) - above.count("") == 1
        if not ((captioned or number > number_above + 1) and _is_header(cells)):
            continue
        top = max(_caption_index(rows, index), 1) if captioned else index
        earlier = rows[start : min(top, start + HEADER_WITHIN)]
        header, caption = _header(earlier), _line(rows[top])
        if header == _texts(cells):
            known = _fields(SHEET_TABLES["devices"], header)
            is_new = bool(table_named(caption)) or any(
                place_in(caption, name) for name in PLACE_CAPTIONS.keys() - known
            )
        else:
            is_new = _holds_table(earlier)
        if is_new:
            # In a list of names, the last record looks like a caption too, but no gap comes before it.
            apart = rows[top][0] > rows[top - 1][0] + 1 or number == number_above + 1 or top < index - 1
            start = top if apart else index
            yield start


def _holds_table(rows: list[Row]) -> bool:
    """False for titles, and for a few lines such as `Date, 1 May`."""
    return any(
        (_is_header(cells) and len(_texts(below)) > 1)
        or (sum(bool(WORDS.fullmatch(text)) for text in _texts(cells)) > 2 and len(_texts(below)) > 2)
        for (_, cells), (_, below) in pairwise(rows)
    )


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Empty columns part tables only if each side names its own records. Otherwise they are there for looks."""
    wide = [cells for _, cells in rows[:HEADER_WITHIN] if len(_texts(cells)) > 1]
    used = {index for cells in wide for index, cell in enumerate(cells) if text_of(cell)}
    spans = [list(span) for filled, span in groupby(range(max(used, default=0) + 1), used.__contains__) if filled]
    if len(spans) < 2:
        return [rows]
    edges = [0, *(span[0] for span in spans[1:]), max(len(cells) for _, cells in rows)]
    tops = [_columns(rows[:HEADER_WITHIN], left, right) for left, right in pairwise(edges)]
    if not all(_names_records(_header(top)) for top in tops):
        return [rows]
    # `Rack, Row | Hall, Power` is one table: no field comes twice, and all the headers fit it.
    headers = [text for top in tops for text in _header(top)]
    known = [text for text in headers if is_known_header(text)]
    if any(len(_fields(table, known)) == len(known) for table in TABLES) and not all(map(_caption, tops)):
        return [rows]
    return [_columns(rows, left, right) for left, right in pairwise(edges)]


def _names_records(header: list[str]) -> bool:
    return any(_fields(table, header) >= {*table.key} for table in TABLES)


def _columns(rows: list[Row], left: int, right: int) -> list[Row]:
    """Padded on the left, so that the columns keep their letters."""
    blank: list[Cell] = [""] * left
    return [(number, blank + cells[left:right]) for number, cells in rows if _texts(cells[left:right])]


def _name(grid: Grid, rows: list[Row], is_first: bool) -> str:
    """What stands for the sheet's name, which speaks only of its first table."""
    caption, header = _caption(rows), _header(rows)
    if table_named(caption) and not _names_place(caption):
        return caption
    if is_first and table_named(grid.name):
        return grid.name
    for name in (*header[:1], grid.name):
        if (
            (table := table_named(name))
            and len(fields := _fields(table, header)) == len(header)
            and fields >= {*table.key}
        ):
            return name
    return grid.name if is_first else ""
