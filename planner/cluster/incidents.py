"""Reads an incident log, as people save it, and fits failure rates to it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from inventory.files.delimited import read_rows
from inventory.files.escaping import ERROR_TEXT
from inventory.files.model import SourceFile, refuse
from inventory.files.numbers import parse_written, proven_marks
from inventory.sitefile.limits import MAX_NAME_LENGTH, MAX_NUMBER, MAX_PROBLEMS
from inventory.sitefile.problems import InvalidSite, Problem
from inventory.sitefile.values import UNSTORABLE
from optimizer.cluster.failures import Incident, fit_modes, fit_rate

MOST_BYTES = 20_000_000
HEADER_ROWS = 20
# The wordings of each column, best first.
HEADERS = {
    "mode": ("mode", "failure mode", "root cause", "cause", "failure type", "failure", "fault", "category", "type"),
    "count": ("count", "incidents", "interruptions", "occurrences"),
    "repair": ("repair", "repair time", "time to repair", "mttr", "downtime", "duration"),
    "opened": ("opened", "opened at", "start", "started", "start time", "failed at"),
    "closed": ("closed", "closed at", "end", "ended", "end time", "repaired", "repaired at", "resolved", "resolved at"),
}
HOURS_IN = {
    **dict.fromkeys(("s", "sec", "seconds"), 1 / 3600),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1.0),
    **dict.fromkeys(("d", "day", "days"), 24.0),
}
NOT_GIVEN = frozenset({"", "-", "–", "—", "n/a", "na", "none", "null"})
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum):?", re.IGNORECASE)
CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")


class _BadCell(ValueError):
    """Its arguments are a message and a remedy."""


def fit_incidents(file: SourceFile, *, gpus: int, days: float, confidence: float) -> dict[str, Any]:
    """Rates in interruptions for 1,000 days of eight GPUs. Raises InvalidSite with every cell that cannot be read."""
    log = _Log(file)
    incidents, observed = log.incidents(), {"gpus": gpus, "days": days, "confidence": confidence}
    modes = fit_modes(incidents, gpus=gpus, days=days, confidence=confidence)
    total = fit_rate("All", incidents, gpus=gpus, days=days, confidence=confidence)
    return observed | {"total": total._asdict(), "modes": [mode._asdict() for mode in modes], "notes": log.notes}


class _Log:
    def __init__(self, file: SourceFile) -> None:
        if len(file.data) > MOST_BYTES:
            refuse(file.name, f"The file is over {MOST_BYTES // 10**6} MB.", "Keep only the columns that are read.")
        if file.data.startswith(b"PK\x03\x04"):
            refuse(file.name, "This is a workbook or a zip, not CSV.", "Save the incidents' sheet as CSV.")
        self.file, self.rows = file, [[cell.strip() for cell in row] for row in read_rows(file)]
        found = [_columns(row) for row in self.rows[:HEADER_ROWS]]
        usable = [index for index, columns in enumerate(found) if "mode" in columns]
        if not usable:
            refuse(file.name, "No column names the failure mode.", f"Head one with: {', '.join(HEADERS['mode'])}.")
        self.header_row = max(usable, key=lambda index: len(found[index]))
        self.columns, self.headers = found[self.header_row], self.rows[self.header_row]
        if "repair" in self.columns or not {"opened", "closed"} <= self.columns.keys():
            self.columns = {name: at for name, at in self.columns.items() if name not in ("opened", "closed")}
        unread = [header for at, header in enumerate(self.headers) if header and at not in self.columns.values()]
        self.notes = [f"These columns are not read: {', '.join(unread)}."] if unread else []
        self.marks = proven_marks(self._cell(row, "repair") for row in self.rows[self.header_row + 1 :])

    def incidents(self) -> list[Incident]:
        incidents, problems = [], list[Problem]()
        for number, row in self._records():
            values: list[Any] = []
            for name, read in (("mode", self._mode), ("count", self._count), ("repair", self._repair_hours)):
                try:
                    values.append(read(row))
                except _BadCell as error:
                    column = name if name in self.columns else "closed"
                    place: dict[str, Any] = {
                        "row": number,
                        "column": self.headers[self.columns[column]],
                        "value": self._cell(row, column),
                    }
                    problems.append(Problem(file=self.file.name, message=error.args[0], remedy=error.args[1], **place))
            if len(values) == len(Incident._fields):
                incidents.append(Incident(*values))
        if problems:
            raise InvalidSite(problems[:MAX_PROBLEMS])
        if not incidents:
            refuse(self.file.name, "The file has no incidents.", "Give a row for each, below the header.")
        return incidents

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(self.rows[self.header_row + 1 :], self.header_row + 2):
            filled = [cell for cell in row if cell]
            if not filled or row == self.headers:
                continue
            if TOTAL.fullmatch(filled[0]):
                self.notes.append(f"Row {number} is taken for a total, and left out.")
            elif any(row[len(self.headers) :]):
                message = "The row has more cells than the header."
                refuse(self.file.name, message, "Put quotes around a cell that holds the delimiter.", row=number)
            else:
                yield number, row

    def _cell(self, row: Sequence[str], name: str) -> str:
        at = self.columns.get(name, len(row))
        return row[at] if at < len(row) else ""

    def _mode(self, row: Sequence[str]) -> str:
        mode = " ".join(self._cell(row, "mode").split())
        if not any(map(str.isalnum, mode)) or ERROR_TEXT.fullmatch(mode):
            raise _BadCell("The row names no failure mode.", "Write one, such as Unknown, or remove the row.")
        if UNSTORABLE.search(mode):
            raise _BadCell("The mode holds unprintable characters, such as colour codes.", "Remove them.")
        if len(mode) > MAX_NAME_LENGTH:
            raise _BadCell("This is too long for a failure mode's name.", f"Keep to {MAX_NAME_LENGTH} characters.")
        return mode

    def _count(self, row: Sequence[str]) -> int:
        if "count" not in self.columns:
            return 1
        written = parse_written(self._cell(row, "count"))
        whole = {int(n) for n in written.readings.values() if n == int(n)} if written and not written.rest else set()
        if len(whole) != 1 or not 0 <= min(whole) <= MAX_NUMBER:
            raise _BadCell("This is not a clear count.", "Write a whole number, with no separator.")
        return whole.pop()

    def _repair_hours(self, row: Sequence[str]) -> float | None:
        text = self._cell(row, "closed" if "closed" in self.columns else "repair")
        if text.casefold() in NOT_GIVEN:
            return None
        hours = _between(self._cell(row, "opened"), text) if "closed" in self.columns else self._duration(text)
        if not 0 <= hours <= MAX_NUMBER:
            raise _BadCell("The repair time is negative or far too long.", "Correct it, or leave the cell empty.")
        return hours

    def _duration(self, text: str) -> float:
        header_unit = HOURS_IN.get(_words(self.headers[self.columns["repair"]])[-1])
        if (clock := CLOCK.fullmatch(text)) and (clock[3] or header_unit == 1):
            return int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600
        written = parse_written(text)
        if written is None or (written.rest and written.rest.casefold() not in HOURS_IN):
            raise _BadCell("This is not a length of time.", "Write hours, such as 4.5, or leave the cell empty.")
        unit = HOURS_IN[written.rest.casefold()] if written.rest else header_unit
        if unit is None:
            raise _BadCell("The column states no unit.", "Put one in its header, such as 'Repair (h)'.")
        values = {value for mark, value in written.readings.items() if mark in self.marks} or {
            *written.readings.values()
        }
        if len(values) > 1:
            raise _BadCell("Its separator may mark decimals or thousands.", "Write it with no thousands separator.")
        return float(values.pop()) * unit


def _words(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()) or [""]


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Where each known column is. A repair time's header may end in its unit."""
    plain = [" ".join(words[:-1] if len(words) > 1 and words[-1] in HOURS_IN else words) for words in map(_words, row)]
    found = {name: next((plain.index(w) for w in wordings if w in plain), None) for name, wordings in HEADERS.items()}
    return {name: at for name, at in found.items() if at is not None}


def _between(opened: str, closed: str) -> float:
    try:
        start, end = (datetime.fromisoformat(text.replace("/", "-")) for text in (opened, closed))
        return (end - start).total_seconds() / 3600
    except (ValueError, TypeError) as error:
        remedy = "Write both like 2025-03-14 09:30, with a time zone on both or neither, or add a 'Repair (h)' column."
        raise _BadCell("The opening and closing times cannot be read without a guess.", remedy) from error
