"""CSV that Excel opens as it was meant: with a byte-order mark, and with no text that runs as a formula."""

import csv
import io
from collections.abc import Iterable

from inventory.files.escaping import FORMULA_STARTS


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    stream = io.StringIO(newline="")
    csv.writer(stream).writerows(map(_cell, row) for row in rows)
    return stream.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
