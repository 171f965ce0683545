"""CSV and TSV, whichever delimiter they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from inventory.files.grid import MAX_COLUMNS, Budget, Cell, Grid, Row, refuse_width
from inventory.files.model import SourceFile, refuse
from inventory.files.text import decode
from inventory.files.vocabulary import is_known_header, table_named

DELIMITERS = ",;\t|"
SAMPLE_CHARACTERS = 50_000
SAMPLE_ROWS = 50
SHEET_ROWS = 1_048_576
LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
EXCEL_HINT = re.compile(r'"?sep=(.)"?[ ,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
FORCED_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from turning 01 into 1


def read_rows(file: SourceFile) -> list[list[str]]:
    """Every row as text, empty ones included, so that a row's number is its index plus one."""
    text, delimiter = _text_and_delimiter(file, "")
    return [cells for _, cells in _numbered_rows(file, text, delimiter, Budget())]


def is_prose(file: SourceFile, encoding: str) -> bool:
    """A .txt file may be Excel's tab-separated text, or somebody's read-me."""
    sample = decode(file, encoding)[:SAMPLE_CHARACTERS]
    headers, even_rows, _ = max(_fit(sample, delimiter) for delimiter in DELIMITERS)
    lines = [line for line in sample.splitlines()[:SAMPLE_ROWS] if line.strip()]
    return headers < 2 and even_rows * 2 < len(lines) and not table_named(file.stem)


def read_delimited(file: SourceFile, encoding: str, budget: Budget) -> Grid:
    text, delimiter = _text_and_delimiter(file, encoding)
    forced = '="' in text
    rows: list[Row] = []
    for number, texts in _numbered_rows(file, text, delimiter, budget):
        if "".join(texts).strip():
            cells: list[Cell] = [_unforce(cell) for cell in texts] if forced else [*texts]
            rows.append((number, cells))
    return Grid(file.name, None, rows, delimiter, cut_short=not text.endswith(("\n", "\r")))


def _unforce(cell: str) -> str:
    match = FORCED_TEXT.fullmatch(cell)
    return match[1] if match else cell


def _text_and_delimiter(file: SourceFile, encoding: str) -> tuple[str, str]:
    text = decode(file, encoding).removesuffix("\x1a")
    hint = EXCEL_HINT.match(text)
    if hint and hint[1] in DELIMITERS:
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(DELIMITERS, key=lambda candidate: _fit(text[:SAMPLE_CHARACTERS], candidate))
    return text, delimiter


def _fit(sample: str, delimiter: str) -> tuple[int, int, int]:
    """With the right delimiter, known headers appear and it cuts most rows into the same number of cells."""
    rows = list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), SAMPLE_ROWS))
    headers, first = max(
        ((sum(map(is_known_header, row[:100])), -index) for index, row in enumerate(rows)), default=(0, 0)
    )
    widths = Counter(len(row) for row in rows[-first:] if row)
    if headers and len(rows[-first]) == 1:
        return headers, widths[1], 1  # a table of one column
    count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    return headers, count, width


def _numbered_rows(file: SourceFile, text: str, delimiter: str, budget: Budget) -> Iterator[tuple[int, list[str]]]:
    # Counting is far quicker than reading. Empty rows and cells are allowed on top of the limits.
    lines = max(text.count("\n"), text.count("\r"))
    Budget().spend(file.name, lines - SHEET_ROWS, text.count(delimiter))
    if '" ' in text:
        text = _unpad_quotes(text, delimiter)
    # Strict, because a stray quote would otherwise swallow the rows after it.
    reader = csv.reader(
        (line[0] for line in LINE.finditer(text)), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                refuse_width(file.name, None, number)
            budget.spend(file.name, any(cells), len(cells) or 1)
            yield number, cells
    except csv.Error:
        message = "A cell opens with a quotation mark that is not closed where the cell ends, or is far too long."
        refuse(file.name, message, 'Close it, and write a quotation mark inside a quoted cell as "".', row=number + 1)


def _unpad_quotes(text: str, delimiter: str) -> str:
    """Drop the spaces with which columns were lined up after a quoted cell."""
    mark = re.escape(delimiter)
    return re.sub(rf'(?<![^{mark}\r\n]) *+("(?:[^"]|"")*+") *+', r"\1", text)
