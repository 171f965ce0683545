"""CSV files, zips of them and workbooks as tables that are read piece by piece, since one may hold gigabytes."""

import csv
import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import pandas as pd

from inventory.files.archives import ZIP_FAULTS, check_size, is_data, is_zip, unpack
from inventory.files.delimited import DELIMITERS
from inventory.files.grid import Budget, Cell, Converted, Grid, text_of
from inventory.files.model import SourceFile, refuse
from inventory.files.spreadsheets import grids_in, is_workbook
from inventory.files.text import FALLBACK, decode, stated_encoding
from inventory.readings.layout import Layout, Rows, find_layout
from inventory.sitefile.sizes import MAX_UPLOAD_BYTES

HEAD_BYTES = 2**20
HEAD_ROWS = 2_000
BLOCK_CHARACTERS = 2**24
MOST_BYTES = 8 * 2**30  # of one file, unpacked
NO_VALUE = ("", "null", "NULL", "NaN", "nan", "N/A", "n/a", "#N/A", "-")
GZIP = b"\x1f\x8b"
SAVE_AGAIN = "Export or download it again."


class Table(NamedTuple):
    """`pieces` takes the decimal mark, and gives frames whose index is the number of each row."""

    file: str
    sheet: str | None
    layout: Layout | None
    delimiter: str
    pieces: Callable[[str], Iterator[pd.DataFrame]]

    @property
    def title(self) -> str:
        return self.sheet or PurePosixPath(self.file).name.split(".")[0]


def tables_in(name: str, stream: IO[bytes], encoding: str, racks: Callable[[str], bool]) -> Iterator[Table]:
    """Read each before asking for the next. `racks` tells whether a header names a rack."""
    start = SourceFile(name, stream.read(8))
    stream.seek(0)
    try:
        if start.data.startswith(GZIP):
            with gzip.open(stream) as inside:
                yield _text_table(name, inside, encoding, racks)  # type: ignore[arg-type]
        elif is_zip(start) and not {"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(stream).namelist()):
            with zipfile.ZipFile(stream) as archive:
                for member in filter(is_data, archive.namelist()):
                    with archive.open(member) as zipped:
                        yield from _unpacked_tables(member, zipped, encoding, racks)
        else:
            yield from _unpacked_tables(name, stream, encoding, racks)
    except ZIP_FAULTS:
        refuse(name, "The file is damaged, cut short or protected by a password.", SAVE_AGAIN)


def _unpacked_tables(name: str, stream: IO[bytes], encoding: str, racks: Callable[[str], bool]) -> Iterator[Table]:
    stream.seek(0)
    start = SourceFile(name, stream.read(8))
    stream.seek(0)
    if not is_workbook(start):
        yield _text_table(name, stream, encoding, racks)
        return
    check_size(name, len(data := stream.read(MAX_UPLOAD_BYTES + 1)))
    for file in unpack([SourceFile(name, data)]):
        for grid in grids_in(file, encoding, Budget(), lambda phase, share: None):
            yield _sheet_table(grid, racks)


def _sheet_table(grid: Grid, racks: Callable[[str], bool]) -> Table:
    rows: Rows = [(number, [_plain(cell) for cell in cells]) for number, cells in grid.rows]
    layout = None if grid.hidden else find_layout(rows[:HEAD_ROWS], racks)

    def pieces(mark: str) -> Iterator[pd.DataFrame]:
        below = dict(row for row in rows if layout and row[0] > layout.header_row)
        frame = pd.DataFrame(list(below.values()), index=list(below), dtype=object)
        yield frame.reindex(columns=range(max(frame.shape[1], layout.width if layout else 0)))

    return Table(grid.file, grid.sheet, layout, "", pieces)


def _plain(cell: Cell) -> str | float:
    if isinstance(cell, Converted) and cell.into == "time" and ":" not in cell.text:
        return str(pd.Timestamp(float(cell.text) % 1, unit="D").round("s").time())
    return cell if isinstance(cell, float) else text_of(cell)


def _text_table(name: str, stream: IO[bytes], encoding: str, racks: Callable[[str], bool]) -> Table:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    if len(head) == HEAD_BYTES and b"\0" not in head:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"))]
    sample = decode(SourceFile(name, head), encoding) if head else ""
    layouts = {each: find_layout(_head_rows(sample, each), racks) for each in DELIMITERS}
    delimiter = max(layouts, key=lambda each: found.width if (found := layouts[each]) else 0)
    layout = layouts[delimiter]

    def pieces(mark: str) -> Iterator[pd.DataFrame]:
        if layout:
            text = io.TextIOWrapper(stream, stated_encoding(head) or encoding or FALLBACK, "replace")
            try:
                yield from _blocks(name, text, layout, delimiter, mark)
            except ZIP_FAULTS:
                refuse(name, "The file is damaged or cut short.", SAVE_AGAIN)
            text.detach()

    return Table(name, None, layout, delimiter, pieces)


def _head_rows(sample: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in islice(reader, HEAD_ROWS)]
    except csv.Error:
        return []


def _blocks(name: str, text: IO[str], layout: Layout, delimiter: str, mark: str) -> Iterator[pd.DataFrame]:
    for _ in range(layout.header_row):
        text.readline()
    row, size, columns = layout.header_row, 0, range(layout.width)
    while block := text.read(BLOCK_CHARACTERS) + text.readline(HEAD_BYTES):
        if (size := size + len(block)) > MOST_BYTES:
            refuse(name, f"It holds more than {MOST_BYTES // 2**30} GB.", "Import it in parts.")
        try:
            # An empty first row sets the width. Otherwise pandas would cut a longer first row short without a word.
            frame = pd.read_csv(
                io.BytesIO((delimiter * (layout.width - 1) + "\n" + block.removesuffix("\x1a")).encode()),
                sep=delimiter,
                header=None,
                dtype={column: "category" for column in columns if column not in layout.values},
                na_values=dict.fromkeys(layout.values, NO_VALUE),
                keep_default_na=False,
                decimal=mark,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except pd.errors.ParserError:
            lines = csv.reader(io.StringIO(block), delimiter=delimiter, skipinitialspace=True)
            at = next((row + lines.line_num for cells in _until_error(lines) if len(cells) > layout.width), None)
            message = "The row has more cells than the header." if at else "A quotation mark is never closed."
            refuse(name, message, f"Quote each cell that holds a '{delimiter}', and close every quote.", row=at)
        yield frame.set_axis(range(row, row + len(frame))).iloc[1:]
        row += len(frame) - 1


def _until_error(lines: Iterator[list[str]]) -> Iterator[list[str]]:
    try:
        yield from lines
    except csv.Error:
        return
