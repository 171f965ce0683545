"""What is wrong with a site, said so that someone can find the place and mend it."""

import difflib
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any

from inventory.sitefile.fields import Record, Table
from inventory.sitefile.sizes import MAX_PROBLEMS

LONGEST_VALUE_SHOWN = 120
# Comparing a wrong name with every known one is quadratic, so hints are for tables of ordinary size.
MOST_NAMES_COMPARED = 300


@dataclass(frozen=True, kw_only=True)
class InputProblem:
    """One fault. `index` counts a table's records from 0; `file`, `sheet`, `row` and `column` are set by readers."""

    message: str
    remedy: str = ""
    table: str | None = None
    record: str | None = None
    index: int | None = None
    field: str | None = None
    value: Any = None
    file: str | None = None
    sheet: str | None = None
    row: int | None = None
    column: str | None = None

    @property
    def place(self) -> str:
        record = f"'{self.record}'" if self.record else None if self.index is None else f"record {self.index + 1}"
        parts = (
            self.file,
            self.sheet and f"sheet {self.sheet}",
            self.row and f"row {self.row}",
            self.column and f"column {self.column}",
            " ".join(part for part in (self.table, record) if part),
            self.field,
        )
        return ", ".join(str(part) for part in parts if part)

    def __str__(self) -> str:
        sentence = f"{self.message} {self.remedy}".strip()
        return printable(f"{self.place}: {sentence}" if self.place else sentence)

    def as_dict(self) -> dict[str, Any]:
        """JSON-safe, whatever the offending value was, and always with the same keys."""
        values = {field.name: getattr(self, field.name) for field in fields(self)} | {"value": shown(self.value)}
        return {name: printable(value) if isinstance(value, str) else value for name, value in values.items()}


class InvalidSite(Exception):
    """Carries every problem that was found."""

    def __init__(self, problems: Iterable[InputProblem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(str(problem) for problem in self.problems)


class Findings:
    """Collects problems, and stops the search once there are more than anyone would read."""

    def __init__(self) -> None:
        self.problems: list[InputProblem] = []

    def add(self, problem: InputProblem) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            rest = InputProblem(
                message=f"Only the first {MAX_PROBLEMS:,} problems are listed.", remedy="Mend them first."
            )
            raise InvalidSite([*self.problems, rest])
        self.problems.append(problem)

    def extend(self, problems: Iterable[InputProblem]) -> None:
        for problem in problems:
            self.add(problem)

    def raise_any(self) -> None:
        if self.problems:
            raise InvalidSite(self.problems)


def problem_at(
    table: Table, index: int | None, record: Record, field: str | None, message: str, remedy: str = ""
) -> InputProblem:
    return InputProblem(
        table=table.name,
        index=index,
        record=table.title_of(record) or None,
        field=field,
        value=record.get(field) if field else None,
        message=message,
        remedy=remedy,
    )


def printable(text: str) -> str:
    """Text that can be encoded: JSON lets half of a surrogate pair through."""
    return text.encode("utf-8", "backslashreplace").decode()


def shown(value: Any) -> Any:
    """A short JSON-safe stand-in for any value."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else "a huge number"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, list):
        value = "|".join("..." if isinstance(item, list | dict) else str(shown(item)) for item in value[:20])
    text = "{...}" if isinstance(value, dict) else str(value)
    return text if len(text) <= LONGEST_VALUE_SHOWN else text[:LONGEST_VALUE_SHOWN] + "..."


def did_you_mean(name: str, known: Collection[str]) -> str:
    """A hint with a trailing space, or nothing."""
    if len(known) > MOST_NAMES_COMPARED:
        return ""
    folded = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name[:LONGEST_VALUE_SHOWN].casefold(), folded, n=1, cutoff=0.75)
    return f"Did you mean '{folded[close[0]]}'? " if close else ""
