"""The answers about one sheet: whose they are, whether they fit it, and which of them were remembered."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from inventory.files.asking import NO, YES, Asker, listed
from inventory.files.grid import Grid
from inventory.files.headers import LEAVE_OUT, Layout, signature
from inventory.files.model import Answers, Options, Reading
from inventory.files.recognising import mentioned_table
from inventory.files.units import find_unit, units_for
from inventory.files.vocabulary import SHEET_TABLES, table_named
from inventory.sitefile.problems import InputProblem, did_you_mean, shown

COLUMNS, VALUES, ROWS = "Sheets and columns", "Words in the cells", "Rows"  # topics
REMEMBERED = "remembered"
ROW_LISTS = ("skip_rows", "split_at")
OF_A_SHEET = ("table", "header_row", *ROW_LISTS, "repeats", "shared_units", REMEMBERED)
OF_A_COLUMN = re.compile(r"([A-Z]{1,3})(?::(unit|per|others|is:.*))?", re.DOTALL)
ROW_SPAN = re.compile(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?")


@dataclass
class SheetAsker:
    """Its keys lack the sheet's title. `choices` are the answers in force."""

    title: str
    signature: str
    reading: Reading
    choices: dict[str, str]
    from_memory: bool = False
    _asker: Asker = field(init=False)

    def __post_init__(self) -> None:
        answers = {self.key(name): value for name, value in self.choices.items()}
        self._asker = Asker(self.reading, {}, answers) if self.from_memory else Asker(self.reading, answers)

    def key(self, name: str) -> str:
        return f"{self.title}:{name}"

    def choose(self, name: str, label: str, options: Mapping[str, str], default: str, help: str, **about: Any) -> str:
        """`options` has the wording of each choice."""
        label, labels = f"{self.title}: {label}", tuple(options.values())
        return self._asker.ask_choice(self.key(name), label, options, default, help, labels=labels, **about)

    def ask(self, name: str, label: str, default: str, help: str, **about: Any) -> str:
        return self._asker.ask_text(self.key(name), f"{self.title}: {label}", default, help, **about)

    def warn(self, text: str) -> None:
        self.reading.warnings.append(f"{self.title}: {text}")


def under_titles(answers: Answers, grids: Mapping[str, Grid], reading: Reading) -> dict[str, str]:
    """An answer's key may give a sheet's name with or without its workbook's, if only one sheet fits."""
    titles: dict[str, set[str]] = {}
    for title, grid in grids.items():
        for alias in (grid.sheet, f"{grid.file}/{grid.sheet}") if grid.sheet else ():
            titles.setdefault(alias, set()).add(title)
    renamed = {}
    for key, value in answers.items():
        alias = re.sub(r"#\d+$", "", key.partition(":")[0])
        if ":" in key and alias not in grids and len(titles.get(alias, ())) == 1:
            reading.accepted.add(key)
            renamed[min(titles[alias]) + key.removeprefix(alias)] = value
    return renamed | dict(answers)


def asker_for(title: str, grid: Grid, answers: Answers, options: Options, reading: Reading) -> SheetAsker:
    """A remembered mapping is used where there are no answers, and asked about so that it can be turned down."""
    prefix, mentioned = f"{title}:", mentioned_table(grid)
    given = {key.removeprefix(prefix): value for key, value in answers.items() if key.startswith(prefix)}
    mark = signature(grid, mentioned.name if mentioned else "")
    offer = _offer(grid, mark, options) if REMEMBERED in given or not given else {}
    if not offer:
        return SheetAsker(title, mark, reading, given)
    label = f"{title}: use the mapping that you last made for these headers?"
    about = ", ".join(f"{key} = {value}" for key, value in offer.items())
    if not Asker(reading, answers).ask_yes(prefix + REMEMBERED, label, True, about, topic="Remembered mappings"):
        # The preview sends the remembered choices back as answers, so drop those.
        own = {key: value for key, value in given.items() if offer.get(key) != value}
        return SheetAsker(title, mark, reading, own | {REMEMBERED: NO})
    reading.notes.append(f"{title}: read with the mapping that you last made for these headers.")
    if given.keys() - {REMEMBERED}:
        return SheetAsker(title, mark, reading, given)
    return SheetAsker(title, mark, reading, offer | {REMEMBERED: YES}, from_memory=True)


def _offer(grid: Grid, mark: str, options: Options) -> dict[str, str]:
    """It never leaves a sheet out, nor reads it as another table than its name says."""
    saved, named, mentioned = options.remembered(mark), table_named(grid.name), mentioned_table(grid)
    if not saved and mentioned:  # Mappings were once saved by the headers alone.
        saved = options.remembered(signature(grid))
        named = mentioned
    table = saved.get("table")
    if (table is not None and table not in SHEET_TABLES) or (named and table not in (None, named.name)):
        return {}
    of_one_file = (REMEMBERED, *ROW_LISTS)
    return {key: value for key, value in saved.items() if key not in of_one_file and not key.startswith("all:")}


def row_spans(text: str) -> list[range] | None:
    """`5, 9-12` as ranges, or None if it is no such list."""
    matches = [ROW_SPAN.fullmatch(part) for part in re.split("[,;]", text) if part.strip() not in ("", LEAVE_OUT)]
    spans = [range(int(match[1]), int(match[2] or match[1]) + 1) for match in matches if match]
    return spans if len(spans) == len(matches) and all(spans) else None


def value_key(text: str) -> str:
    """On the command line, a key ends at its first equals sign."""
    return text.replace("=", ":")


def misfits(asker: SheetAsker, layout: Layout, strict: bool) -> Iterator[InputProblem]:
    """A form keeps answers that no longer fit, so only what was typed into it is checked there."""
    for key, value in {} if asker.from_memory else asker.choices.items():
        if (strict or key in (*ROW_LISTS, "header_row")) and (remedy := _misfit(key, value, layout)):
            message = f"The answer '{shown(asker.key(key))}' fits no question."
            yield InputProblem(
                file=layout.grid.file, sheet=layout.grid.sheet, message=message, remedy=remedy, value=value
            )


def _misfit(key: str, value: str, layout: Layout) -> str:
    """What would fit, if this does not."""
    table = layout.table
    if key == "table":
        return _unless_among(value, (LEAVE_OUT, *SHEET_TABLES), "tables")
    if key == "header_row":
        return "" if str(layout.grid.rows[layout.header][0]) == value else "Give the number of a row that is filled."
    if key in ROW_LISTS:
        return "Give row numbers, such as 5, 9-12." if row_spans(value) is None else ""
    if key in OF_A_SHEET:
        return ""
    match = OF_A_COLUMN.fullmatch(key)
    if not (match or key.startswith("all:")):
        return f"{did_you_mean(key, OF_A_SHEET)}After the title comes a column's letter, or {listed(OF_A_SHEET)}."
    if table is None:
        return "First say which table the sheet holds, with the key that ends in ':table'."
    if not match:
        return _unless_among(key.removeprefix("all:"), table.by_name, "fields")
    column = next((column for column in layout.columns if column.letter == match[1]), None)
    if column is None:
        return f"The sheet's last column is {layout.columns[-1].letter}."
    if match[2] is None:
        is_kept = column.field is not None and column.field.name == value
        return "" if is_kept else _unless_among(value, (LEAVE_OUT, *table.by_name), "fields")
    if column.field is None:
        return f"First say what column {column.letter} holds."
    if match[2] == "unit" and find_unit(value) not in (units := units_for(table, column.field)):
        return f"Its units are {listed([unit.symbol for unit in units])}." if units else "The column takes no unit."
    if match[2].startswith("is:") and not any(match[2][3:] in value_key(text) for text in layout.texts(column)):
        return f"Column {column.letter} does not hold that value."
    return ""


def _unless_among(value: str, names: Iterable[str], what: str) -> str:
    names = list(names)
    return "" if value in names else f"{did_you_mean(value, names)}The {what} are {', '.join(names)}."
