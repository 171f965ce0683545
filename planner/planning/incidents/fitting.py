"""Reads an incident log, as people save it, and fits failure rates to it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from inventory.files.dates import DATE_ORDERS, possible_orders
from inventory.files.delimited import read_rows
from inventory.files.escaping import ERROR_TEXT
from inventory.files.model import SourceFile, refuse
from inventory.files.numbers import parse_written, proven_marks
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.sizes import MAX_NAME_LENGTH, MAX_NUMBER, MAX_PROBLEMS
from inventory.sitefile.values import UNSTORABLE
from optimizer.cluster.failures import Incident, fit_modes, fit_rate
from planner.planning.incidents.columns import (
    HEADERS,
    HOURS_IN,
    NOT_GIVEN,
    column_titles,
    counts_incidents,
    known_columns,
    may_count,
    whole_number,
    words_of,
)
from planner.planning.incidents.times import hours_between

MOST_BYTES = 20_000_000
HEADER_ROWS = 20
NO_COUNT = "none"
TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum):?", re.IGNORECASE)
CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")


class _BadCell(ValueError):
    """Its arguments are a message and a remedy."""


class Question(NamedTuple):
    option: str
    text: str
    choices: dict[str, str]  # each answer with its label
    answer: str | None


class OpenQuestions(InvalidSite):
    """The log can be read in more ways than one. `questions` includes those that have been answered."""

    def __init__(self, file: str, questions: Sequence[Question]) -> None:
        self.questions = questions
        super().__init__(
            InputProblem(file=file, message=each.text, remedy=_how_to_answer(each))
            for each in questions
            if not each.answer
        )


def _how_to_answer(question: Question) -> str:
    answers = " or ".join(f"'{answer}'" for answer in question.choices)
    return f"Give {answers} as --{question.option.replace('_', '-')}, or in the API as {question.option}."


def fit_incidents(
    file: SourceFile,
    *,
    gpus: int,
    days: float,
    confidence: float,
    count_column: str | None = None,
    date_order: str | None = None,
) -> dict[str, Any]:
    """Rates in interruptions for 1,000 days of eight GPUs. Raises InvalidSite with every cell that cannot be read."""
    return fit_log(Log(file, count_column, date_order), gpus=gpus, days=days, confidence=confidence)


def fit_log(log: "Log", *, gpus: int, days: float, confidence: float) -> dict[str, Any]:
    incidents, observed = log.incidents(), {"gpus": gpus, "days": days, "confidence": confidence}
    modes = fit_modes(incidents, gpus=gpus, days=days, confidence=confidence)
    total = fit_rate("All", incidents, gpus=gpus, days=days, confidence=confidence)
    return observed | {"total": total._asdict(), "modes": [mode._asdict() for mode in modes], "notes": log.notes}


class Log:
    def __init__(self, file: SourceFile, count_column: str | None = None, date_order: str | None = None) -> None:
        if len(file.data) > MOST_BYTES:
            refuse(file.name, f"The file is over {MOST_BYTES // 10**6} MB.", "Keep only the columns that are read.")
        if file.data.startswith(b"PK\x03\x04"):
            refuse(file.name, "This is a workbook or a zip, not CSV.", "Save the incidents' sheet as CSV.")
        self.file, self.rows = file, [[cell.strip() for cell in row] for row in read_rows(file)]
        found = [known_columns(row) for row in self.rows[:HEADER_ROWS]]
        usable = [index for index, columns in enumerate(found) if "mode" in columns]
        if not usable:
            refuse(file.name, "No column names the failure mode.", f"Head one with: {', '.join(HEADERS['mode'])}.")
        self.header_row = max(
            usable, key=lambda index: len(found[index]) + any(map(counts_incidents, self.rows[index]))
        )
        self.columns, self.headers = found[self.header_row], self.rows[self.header_row]
        if "repair" in self.columns or not {"opened", "closed"} <= self.columns.keys():
            self.columns = {name: at for name, at in self.columns.items() if name not in ("opened", "closed")}
        self.notes, self.questions = list[str](), list[Question]()
        self.records = list(self._records())
        self._find_count(count_column)
        self.date_order = self._find_date_order(date_order)
        if not all(question.answer for question in self.questions):
            raise OpenQuestions(file.name, self.questions)
        if unread := [header for at, header in enumerate(self.headers) if header and at not in self.columns.values()]:
            self.notes.insert(0, f"These columns are not read: {', '.join(unread)}.")
        if {"count", "repair"} <= self.columns.keys():
            repair = self.headers[self.columns["repair"]]
            self.notes.append(f"'{repair}' is taken for the time of each incident, not the total of its row.")
        self.marks = proven_marks(self._cell(row, "repair") for _, row in self.records)

    def _find_count(self, answer: str | None) -> None:
        titles = {at: title for at, title in column_titles(self.headers).items() if at not in self.columns.values()}
        doubtful = [at for at in titles if counts_incidents(self.headers[at])]
        if len(doubtful) == 1 and answer in (None, titles[doubtful[0]]):
            self.columns["count"] = doubtful[0]
            return
        doubtful = doubtful or [
            at for at in titles if may_count(self.headers[at], [row[at] for _, row in self.records if at < len(row)])
        ]
        chosen = [at for at, title in titles.items() if title.casefold() == (answer or "").casefold()][:1]
        if chosen:
            self.columns["count"] = chosen[0]
        if doubtful or answer not in (None, NO_COUNT):
            choices = {titles[at]: titles[at] for at in (*doubtful, *chosen)}
            choices[NO_COUNT] = "None: each row is one incident"
            text = "Which column says how many incidents a row stands for?"
            given = titles[chosen[0]] if chosen else answer if answer == NO_COUNT else None
            self.questions.append(Question("count_column", text, choices, given))

    def _find_date_order(self, answer: str | None) -> str | None:
        """One date such as 14/03/2026 settles it for all."""
        cells = (self._cell(row, name) for _, row in self.records for name in ("opened", "closed"))
        orders, example = possible_orders(cells)
        if not orders:
            message = "Some dates start with the day, and others with the month."
            refuse(self.file.name, message, "Write them all alike, such as 2025-03-14 09:30.")
        if len(orders) == 1:
            return orders.pop()
        if example:
            text = f"Does the date {example} start with its day or its month?"
            self.questions.append(Question("date_order", text, DATE_ORDERS, answer))
        return answer

    def incidents(self) -> list[Incident]:
        incidents, problems = [], list[InputProblem]()
        for number, row in self.records:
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
                    problems.append(
                        InputProblem(file=self.file.name, message=error.args[0], remedy=error.args[1], **place)
                    )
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
        count = whole_number(self._cell(row, "count"))
        if count is None or not 0 <= count <= MAX_NUMBER:
            raise _BadCell("This is not a clear count.", "Write a whole number, with no separator.")
        return count

    def _repair_hours(self, row: Sequence[str]) -> float | None:
        text = self._cell(row, "closed" if "closed" in self.columns else "repair")
        if text.casefold() in NOT_GIVEN:
            return None
        hours = self._between(self._cell(row, "opened"), text) if "closed" in self.columns else self._duration(text)
        if not 0 <= hours <= MAX_NUMBER:
            raise _BadCell("The repair time is negative or far too long.", "Correct it, or leave the cell empty.")
        return hours

    def _duration(self, text: str) -> float:
        header_unit = HOURS_IN.get(words_of(self.headers[self.columns["repair"]])[-1])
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

    def _between(self, opened: str, closed: str) -> float:
        try:
            return hours_between(opened, closed, self.date_order)
        except ValueError as error:
            remedy = (
                "Write both like 2025-03-14 09:30, with an offset on both or neither, or add a 'Repair (h)' column."
            )
            raise _BadCell("The opening and closing times cannot be read without a guess.", remedy) from error
