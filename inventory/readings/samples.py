"""Gathers each meter's readings from a table: twelve bytes for each, whatever the file's size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NoReturn

import numpy as np
import pandas as pd

from inventory.files.asking import Asker, counted, listed
from inventory.files.grid import column_letter, text_of
from inventory.files.model import refuse
from inventory.files.numbers import COMMA, POINT, parse_written, proven_marks
from inventory.readings.layout import Layout
from inventory.readings.meters import Meter, is_other_quantity, unit_in
from inventory.readings.sources import Table
from inventory.readings.times import NO_STAMP, Calendar
from inventory.sitefile.problems import shown

MOST_READINGS = 110_000_000
MOST_METERS = 200_000
MARKS = {"point": POINT, "comma": COMMA}
FAULTY = re.compile(r"bad|fault|fail|down|stale|invalid|offline|error|null|disabled|uncertain|missing", re.IGNORECASE)
DIGIT = re.compile(r"\d")
Piece = tuple[np.ndarray, np.ndarray]  # stamps and figures


class Samples:
    """Of one table. `room` is how many readings the import may still take."""

    def __init__(self, table: Table, layout: Layout, asker: Asker, room: int) -> None:
        self.table, self.layout, self.asker, self.room = table, layout, asker, room
        self.calendar = Calendar(table.file, table.sheet)
        self.pieces: dict[Meter, list[Piece]] = defaultdict(list)
        self.count = 0
        self.untimed: list[int] = []  # rows such as totals
        self.words: Counter[str] = Counter()  # that stand in place of a reading
        self.mark = self._decimal_mark()

    def read(self) -> Iterator[int]:
        """Gives the readings so far after each piece of the table."""
        for frame in self.table.pieces(self.mark):
            self._add(frame)
            if self.count > self.room or len(self.pieces) > MOST_METERS:
                message = f"One import takes at most {MOST_READINGS:,} readings of {MOST_METERS:,} meters."
                refuse(self.table.file, message, "Import them in parts, or export them at 15 minutes.")
            yield self.count

    def notes(self) -> Iterator[str]:
        where = self.table.sheet or self.table.file
        if ignored := [self.layout.headers[column] for column in self.layout.ignored]:
            yield f"{where}: these columns were not read: {listed(ignored)}."
        if self.untimed:
            yield f"{where}: {counted(len(self.untimed), 'row')} with no time left out: row {listed(self.untimed)}."
        if self.words:
            readings = counted(self.words.total(), "reading")
            yield f"{where}: {readings} with no figure taken as gaps: {listed(self.words)}."

    def _decimal_mark(self) -> str:
        texts, delimiter = set(self.layout.numbers), self.table.delimiter
        if len(proven := proven_marks(texts)) == 1:
            self.asker.accept("decimal")
            return proven.pop()
        parsed = ((text, parse_written(text)) for text in sorted(texts))
        doubtful = [text for text, written in parsed if written and len(set(written.readings.values())) > 1]
        if delimiter == "," and not proven and not any(COMMA in text for text in doubtful):
            doubtful = []
        if not (doubtful or self.asker.is_answered("decimal")):
            return COMMA if delimiter == ";" else POINT
        about = f"'{shown(doubtful[0])}' can be read with a decimal point or a decimal comma." if doubtful else ""
        if not (answer := self.asker.ask_choice("decimal", "Decimal mark", MARKS, "", about)):
            self.asker.fault(about, "Say which it is (answer key: decimal).", file=self.table.file)
        return MARKS.get(answer, POINT)

    def _refuse(self, row: int, column: int, text: str, message: str, remedy: str) -> NoReturn:
        place = {"sheet": self.table.sheet, "row": int(row), "column": column_letter(column), "value": text}
        refuse(self.table.file, f"'{shown(text)}' {message}", remedy, **place)

    def _add(self, frame: pd.DataFrame) -> None:
        layout = self.layout
        stamps = self._stamps(frame)
        timed = stamps != NO_STAMP
        if not timed.all():
            self._account_for(frame[~timed])
            frame, stamps = frame[timed], stamps[timed]
        for column in (column for column in frame if column >= layout.width or not layout.headers[column]):
            codes, texts = _texts(frame[column])
            # The index that pandas and R write has no header either.
            if column > layout.time and any(texts[code] for code in np.unique(codes)):
                at = next(index for index, code in enumerate(codes) if texts[code])
                remedy = "Give the column a header. If this is part of a number with a decimal comma, quote that."
                self._refuse(frame.index[at], column, texts[codes[at]], "stands under no header.", remedy)
        groups, order = self._groups(frame)
        stamps = stamps[order]
        for column in layout.values:
            header = layout.headers[column]
            if layout.is_long and is_other_quantity(header):
                self.pieces.setdefault(Meter(header), [])
                continue
            for unit, figures in self._figures(frame[column], column).items():
                figures = figures[order]
                for labels, rows in groups:
                    meter = self._meter(labels, header, unit)
                    self.pieces[meter].append((stamps[rows], figures[rows]))
                self.count += int(np.count_nonzero(~np.isnan(figures)))

    def _stamps(self, frame: pd.DataFrame) -> np.ndarray:
        codes, texts = _texts(frame[self.layout.time])
        if self.layout.clock is not None:
            clock_codes, clocks = _texts(frame[self.layout.clock])
            codes, pairs = pd.factorize(codes * len(clocks) + clock_codes)
            parts = ((texts[pair // len(clocks)], clocks[pair % len(clocks)]) for pair in pairs)
            texts = [day if ":" in day or not clock else f"{day} {clock}" for day, clock in parts]
        return np.array([self.calendar.stamp(text) for text in texts], np.uint32)[codes]

    def _account_for(self, untimed: pd.DataFrame) -> None:
        """Blank rows, totals and a repeated header may be passed over. A reading whose time is unreadable may not."""
        layout, headers = self.layout, self.layout.headers
        for row, *cells in untimed.itertuples():
            texts = ["" if pd.isna(cell) else str(cell).strip() for cell in cells]
            time, values = texts[layout.time], [texts[column] for column in layout.values]
            if time and time == headers[layout.time]:
                if any(
                    text and text not in headers[column] for column, text in zip(layout.values, values, strict=True)
                ):
                    self._refuse(
                        row, layout.time, time, "starts a table with other columns.", "Give each its own file."
                    )
            elif any(map(DIGIT.search, values)):
                is_total = re.search(r"(?i)total|sum|average|mean|max|min|peak", " ".join(texts))
                if not is_total and (DIGIT.search(time) or not time):
                    self._refuse(row, layout.time, time, "is not a time.", "Write it like 2027-04-01 13:15.")
                self.untimed.append(row)

    def _groups(self, frame: pd.DataFrame) -> tuple[list[tuple[dict[str, str], slice]], np.ndarray | slice]:
        """The labels of each meter with its rows, once the frame is in the order that is returned too."""
        if not (self.layout.labels and len(frame)):
            return [({}, slice(None))], slice(None)
        columns = {column: _texts(frame[column]) for column in self.layout.labels}
        keys = np.zeros(len(frame), np.int64)
        for codes, texts in columns.values():
            keys = pd.factorize(keys * len(texts) + codes)[0]
        order, ends, groups = np.argsort(keys, kind="stable"), np.cumsum(np.bincount(keys)), []
        for start, end in zip([0, *ends], ends, strict=False):
            labels: dict[str, str] = defaultdict(str)
            for column, (codes, texts) in columns.items():
                role = self.layout.labels[column]
                labels[role] = f"{labels[role]} {texts[codes[order[start]]]}".strip()
            if FAULTY.search(labels["status"]):
                self.words[labels["status"]] += int(end - start)
            else:
                groups.append((dict(labels), slice(start, end)))
        return groups, order

    def _meter(self, labels: dict[str, str], header: str, unit: str) -> Meter:
        rack, device, metric, feed = (labels.get(role, "") for role in ("rack", "device", "metric", "feed"))
        rest = unit or labels.get("unit", ""), labels.get("place", ""), self.table.title
        if not self.layout.is_long:
            return Meter(header, feed, "", *rest)
        if "rack" in labels:
            return Meter(rack, f"{device} {feed}".strip(), f"{metric} {header}".strip(), *rest)
        return Meter(f"{device} {metric}".strip(), feed, header, *rest)

    def _figures(self, cells: pd.Series, column: int) -> dict[str, np.ndarray]:
        """By the unit that the cells state, which Grafana chooses for each one. A gap is NaN."""
        if cells.dtype.kind in "fiu":
            return {"": cells.to_numpy(float)}
        codes, distinct = pd.factorize(cells)
        figures, units = np.full(len(distinct) + 1, np.nan), np.full(len(distinct) + 1, "", object)
        counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
        for index, cell in enumerate(distinct.tolist()):
            if isinstance(cell, float):
                figures[index] = cell
            elif not DIGIT.search(text := str(cell).strip()) or text.startswith("#"):
                self.words.update({shown(text): int(counts[index])} if text else {})
            elif (written := parse_written(text)) and (not written.rest or not DIGIT.search(written.rest)):
                figures[index] = written.readings.get(self.mark, next(iter(written.readings.values())))
                units[index] = unit_in(f"({written.rest})") or written.rest
            else:
                row = cells.index[np.argmax(codes == index)]
                self._refuse(row, column, text, "is not a number.", "Correct it, or leave the cell empty.")
        return {
            unit: np.where(units == unit, figures, np.nan)[codes] for unit in set(units[~np.isnan(figures)]) or {""}
        }


def _texts(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell as an index into the column's distinct texts."""
    codes, distinct = pd.factorize(cells)
    return codes + 1, ["", *map(text_of, distinct.tolist())]
