"""What goes into a reader, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple, NoReturn

from inventory.sitefile.problems import InvalidSite, Problem

Answers = Mapping[str, str]
OnProgress = Callable[[str, float], None]  # a phase, and the share of it that is done


@dataclass(frozen=True)
class SourceFile:
    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


@dataclass(frozen=True)
class Question:
    """Something that the files do not say. With no answer, `default` holds."""

    key: str
    label: str
    default: str = ""
    help: str = ""
    unit: str = ""
    choices: tuple[str, ...] = ()


class Origin(NamedTuple):
    """Where a record stood. `columns` gives each field's column."""

    file: str
    sheet: str | None = None
    row: int | None = None
    columns: Mapping[str, str] = {}


@dataclass(frozen=True)
class ColumnReport:
    """How one column was understood. `key` is the answer that maps it; `field` is empty if it was left out."""

    key: str
    letter: str
    header: str
    field: str
    unit: str
    samples: tuple[str, ...]


@dataclass(frozen=True)
class SheetReport:
    """How one sheet or CSV file was understood. `key` is the answer that names its table."""

    key: str
    title: str
    table: str
    header_row: int
    records: int
    columns: tuple[ColumnReport, ...]


@dataclass
class Reading:
    """A site as some files give it, with all that a preview shows about them."""

    document: Any = None
    kind: str = "site file"
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    origins: dict[tuple[str, int], Origin] = field(default_factory=dict)
    sheets: list[SheetReport] = field(default_factory=list)

    def locate(self, problem: Problem) -> Problem:
        """Add the file, sheet, row and column to a problem that names only a record."""
        origin = self.origins.get((problem.table or "site", problem.index or 0))
        if origin is None or problem.file:
            return problem
        column = origin.columns.get(problem.field or "")
        return replace(problem, file=origin.file, sheet=origin.sheet, row=origin.row, column=column)


def refuse(file: str | None, message: str, remedy: str = "", **place: Any) -> NoReturn:
    raise InvalidSite([Problem(file=file, message=message, remedy=remedy, **place)]) from None
