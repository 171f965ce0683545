"""What goes into a reader, and what comes out."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple, NoReturn, TypeVar

from inventory.sitefile.fields import Document, Key
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.sizes import MAX_PROBLEMS

SITE_FILE = "site file"
MOST_OF_A_KIND = 12  # questions, where there is no form to fold them away

Result = TypeVar("Result")
Answers = Mapping[str, str]
Remembered = Callable[[str], Mapping[str, str]]  # the choices last made for a sheet with this signature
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
class Options:
    """`site_name` is for files that name no site.

    Of a site that is being updated, `stored` holds the x_ fields, and `current` loads the whole inventory. A form
    keeps answers to questions that have since gone away, so it is not `strict`.
    """

    answers: Answers = field(default_factory=dict)
    site_name: str = ""
    stored: Mapping[str, Any] | None = None
    remembered: Remembered = lambda signature: {}
    on_progress: OnProgress = lambda phase, share: None
    current: Callable[[], Document] = dict
    strict: bool = True

    @property
    def updating(self) -> bool:
        """If so, the files may be partial."""
        return self.stored is not None


@dataclass(frozen=True)
class Question:
    """Something that the files do not say. With no answer, `default` holds.

    `topic` heads the questions that belong together, and `stake_kw` is how much load the answer decides. Those
    with a `subject`, such as a hall, make a table with a row for each subject and a column for each `heading`.
    `labels` word the choices. With `is_earlier`, the default is the answer at the site's last import.
    """

    key: str
    label: str
    default: str = ""
    help: str = ""
    unit: str = ""
    choices: tuple[str, ...] = ()
    topic: str = ""
    stake_kw: float | None = None
    subject: str = ""
    heading: str = ""
    labels: tuple[str, ...] = ()
    is_earlier: bool = False

    def __str__(self) -> str:
        value = f"{self.default} {self.unit}".strip() if self.default else "not given"
        stake = f", with {self.stake_kw:,.1f} kW at stake" if self.stake_kw else ""
        return f"{self.label}: {value}{stake} (answer key: {self.key})."


class Caution(str):
    """A remark that can change the answer, unlike a routine note."""


@dataclass(frozen=True)
class LeftOut:
    """Rows or figures of the files that are not in the site. `kw` is the load that they state, if they state one."""

    what: str
    why: str
    rows: int = 0
    kw: float | None = None
    hall: str = ""


class Origin(NamedTuple):
    """Where a record stood. `columns` gives each field's column, and `rows` its row where that is another."""

    file: str
    sheet: str | None = None
    row: int | None = None
    columns: Mapping[str, str] = {}
    rows: Mapping[str, int] = {}


@dataclass(frozen=True)
class ColumnReport:
    """How one column was understood. `field` is empty if it was left out."""

    letter: str
    header: str
    field: str
    unit: str
    samples: tuple[str, ...]


@dataclass(frozen=True)
class SheetReport:
    """How one sheet or CSV file was understood. `choices` are the answers that were used, without the title."""

    title: str
    signature: str
    table: str
    header_row: int
    records: int
    columns: tuple[ColumnReport, ...]
    choices: dict[str, str]
    needs_mapping: bool


@dataclass
class Reading:
    """A site as some files give it, with all that a preview shows about them.

    `notes` are routine. `warnings` can change the answer, and stay on the site as its `caveats`. Each of the
    `rows_read` is either imported or counted in `left_out`. `accepted` are the keys of answers that are in order
    though no question shows. `withdrawn` are stored records, by table, whose answer has been taken back.
    """

    document: Any = None
    kind: str = SITE_FILE
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[InputProblem] = field(default_factory=list)
    origins: dict[tuple[str, int], Origin] = field(default_factory=dict)
    sheets: list[SheetReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rows_read: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    accepted: set[str] = field(default_factory=set)
    withdrawn: dict[str, set[Key]] = field(default_factory=dict)
    derived: set[str] = field(default_factory=set)  # tables that the files lack, so that they say nothing of deletions
    is_whole: bool = False  # the files stand for the site, so that their warnings replace the earlier ones
    files: list[str] = field(default_factory=list)

    @property
    def is_site_file(self) -> bool:
        """JSON says all about a record. A sheet or an export says nothing of the columns that it lacks."""
        return self.kind == SITE_FILE

    def checked_by(self, check: Callable[[Any], Result]) -> Result:
        """What `check` makes of the document. Raises InvalidSite with the reader's problems and the check's."""
        if self.document is None:
            raise InvalidSite(self.problems[:MAX_PROBLEMS])
        try:
            result = check(self.document)
        except InvalidSite as error:
            # A cell or column that could not be read is missing from the document, which is not a second fault.
            known = {(problem.table, problem.index, problem.field) for problem in self.problems if problem.field}
            fresh = [
                self.locate(problem)
                for problem in error.problems
                if not {(problem.table, index, problem.field) for index in (None, problem.index or 0)} & known
            ]
            raise InvalidSite(_in_reading_order(self.problems[:MAX_PROBLEMS] + fresh)) from None
        if self.problems:
            raise InvalidSite(self.problems[:MAX_PROBLEMS])
        return result

    def remarks(self, answers: Answers) -> Iterator[str]:
        """The notes, the open questions and last the warnings, for those who see no form."""
        yield from dict.fromkeys(self.notes)
        kinds: dict[tuple[str, str], list[Question]] = {}
        for question in self.questions:
            if not answers.get(question.key):
                kinds.setdefault((question.topic, question.heading), []).append(question)
        for (_, heading), questions in kinds.items():
            questions.sort(key=lambda question: -(question.stake_kw or 0))
            rest = questions[MOST_OF_A_KIND:] if heading else []
            yield from map(str, questions[: len(questions) - len(rest)])
            if rest:
                yield f"{len(rest):,} more questions like the last, with less at stake. Answer these to see them."
        yield from map(Caution, self.warnings)

    def locate(self, problem: InputProblem) -> InputProblem:
        """Add the file, sheet, row and column to a problem that names only a record."""
        origin = self.origins.get((problem.table or "site", problem.index or 0))
        if origin is None or problem.file:
            return problem
        row, column = origin.rows.get(problem.field or "", origin.row), origin.columns.get(problem.field or "")
        return replace(problem, file=origin.file, sheet=origin.sheet, row=row, column=column)


def _in_reading_order(problems: list[InputProblem]) -> list[InputProblem]:
    sheets = list(dict.fromkeys((problem.file, problem.sheet) for problem in problems))
    return sorted(problems, key=lambda problem: (sheets.index((problem.file, problem.sheet)), problem.row or 0))


def refuse(file: str | None, message: str, remedy: str = "", **place: Any) -> NoReturn:
    raise InvalidSite([InputProblem(file=file, message=message, remedy=remedy, **place)]) from None
