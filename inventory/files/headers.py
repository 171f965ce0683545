"""Which table a sheet holds, where its header is, and what each column means."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from inventory.files.escaping import extra_value
from inventory.files.grid import Cell, Grid, column_letter, text_of
from inventory.files.listing import DEVICE_LIST, LISTS
from inventory.files.units import Unit, find_unit, own_unit
from inventory.files.vocabulary import (
    LAST_RESORT,
    OTHER_WORDS,
    OWN_NAME,
    OWN_WORDS,
    SINGLE_RECORD,
    Match,
    match_header,
    words,
)
from inventory.sitefile.fields import EXTRA_PREFIX, NUMERIC_KINDS, Field, Kind, Table

Choices = Mapping[str, str]  # one sheet's answers: table, header_row, C, C:unit, all:hall
LEAVE_OUT = "-"
HEADER_WITHIN = 50  # rows that are not empty
WORDS = re.compile(r"\s*[^\d\s]\D*")
CHOSEN = OWN_NAME + 1
WIDTHS = {"half": True, "half width": True, "1 2": True, "full": False, "full width": False}


@dataclass
class Column:
    """`field` is None if the column is left out."""

    index: int
    header: str
    field: Field | None = None
    rank: int = 0
    unit: Unit | None = None
    power_factor: str = ""

    @property
    def letter(self) -> str:
        return column_letter(self.index)

    @property
    def is_extra(self) -> bool:
        return self.field is not None and self.field.label == ""


@dataclass
class Layout:
    """`header` and `start` index the grid's rows. With `upright`, the sheet listed its one record downward."""

    grid: Grid
    table: Table | None
    header: int
    start: int
    columns: list[Column]
    upright: bool = False

    @property
    def mapped(self) -> list[tuple[Column, Field]]:
        return [(column, column.field) for column in self.columns if column.field]

    def giving(self, name: str) -> list[Column]:
        return [column for column, field in self.mapped if field.name == name]

    def texts(self, column: Column) -> list[str]:
        """One for each row under the header."""
        rows = self.grid.rows[self.start :]
        return [text_of(cells[column.index]) if column.index < len(cells) else "" for _, cells in rows]

    def place(self, column: Column, row: int) -> tuple[int, str]:
        """The row and column as the user sees them."""
        return (column.index + 1, column_letter(row - 1)) if self.upright else (row, column.letter)


def signature(grid: Grid, table: str = "") -> str:
    """The same for sheets of the same headers, named after the same `table`, so that a mapping is found again."""
    header = [" ".join(text_of(cell).casefold().split()) for cell in grid.rows[_wordiest_row(grid)][1]]
    return hashlib.sha256((ascii(header) + table).encode()).hexdigest()


def find_layout(grid: Grid, table: Table | None, choices: Choices, updating: bool) -> Layout:
    upright = table is not None and table.name in SINGLE_RECORD and _is_upright(grid, table)
    if upright:
        grid = _laid_flat(grid)
    header = _header_row(grid, table, choices.get("header_row", ""))
    width = max(len(cells) for _, cells in grid.rows[header:])
    texts = [text_of(cell) for cell in grid.rows[header][1]]
    texts += [""] * (width - len(texts))
    layout = Layout(grid, table, header, header + 1, [Column(*entry) for entry in enumerate(texts)], upright)
    if table:
        _map_columns(layout, table, choices, updating)
    return layout


def _matches(table: Table, cells: list[Cell]) -> dict[str, Match]:
    matches = (match_header(table, cell.strip()) for cell in cells if isinstance(cell, str) and cell)
    return {match.field.name: match for match in matches if match}


def best_row(grid: Grid, table: Table) -> tuple[int, dict[str, Match]]:
    candidates = ((index, _matches(table, cells)) for index, (_, cells) in enumerate(grid.rows[:HEADER_WITHIN]))
    return max(candidates, key=lambda entry: (len(entry[1]), sum(match.rank for match in entry[1].values())))


def _wordiest_row(grid: Grid) -> int:
    """The likely header when its words mean nothing to us: the first row with nearly the most cells of words alone."""
    counts = [
        1 if number in grid.banners else sum(isinstance(cell, str) and bool(WORDS.fullmatch(cell)) for cell in cells)
        for number, cells in grid.rows[:HEADER_WITHIN]
    ]
    return next(index for index, count in enumerate(counts) if count >= 0.7 * max(counts))


def _header_row(grid: Grid, table: Table | None, chosen: str) -> int:
    if chosen and (found := [index for index, (number, _) in enumerate(grid.rows) if str(number) == chosen]):
        return found[0]
    index, matches = best_row(grid, table) if table else (0, {})
    convincing = len(matches) > 1 or any(match.rank >= OWN_WORDS for match in matches.values())
    wordiest = _wordiest_row(grid)
    return index if convincing or (matches and len(grid.rows[wordiest][1]) == 1) else wordiest


def _first_column(grid: Grid) -> int:
    return min(next(index for index, cell in enumerate(cells) if text_of(cell)) for _, cells in grid.rows)


def _is_upright(grid: Grid, table: Table) -> bool:
    left = _first_column(grid)
    down = _matches(table, [cells[left] for _, cells in grid.rows[:HEADER_WITHIN]])
    return len(down) > len(best_row(grid, table)[1]) and grid.rows[-1][0] <= 10 * HEADER_WITHIN


def _laid_flat(grid: Grid) -> Grid:
    """Turn a list of settings and their values into a header and one record."""
    left = _first_column(grid)
    names: list[Cell] = [""] * grid.rows[-1][0]
    values = names.copy()
    for number, cells in grid.rows:
        if len(cells) > left + 1 and words(text_of(cells[left + 1])) != "value":
            names[number - 1], values[number - 1] = cells[left], cells[left + 1]
    return Grid(grid.file, grid.sheet, [(left + 1, names), (left + 2, values)], grid.delimiter)


def _map_columns(layout: Layout, table: Table, choices: Choices, updating: bool) -> None:
    for column in layout.columns:
        match = match_header(table, column.header)
        if match:
            column.field, column.rank, column.unit, column.power_factor = match
        elif name := _extra_name(column.header):
            column.field = Field(name, Kind.TEXT, "", "")
        chosen = choices.get(column.letter)
        if chosen == LEAVE_OUT:
            column.field = None
        elif chosen in table.by_name:
            column.field, column.rank = table.by_name[chosen], CHOSEN
            column.unit = (column.unit or _unit_in(column.header)) if own_unit(column.field) else None
    _take_units_row(layout)
    for column in layout.columns:
        column.unit = find_unit(choices.get(f"{column.letter}:unit", "")) or column.unit
    if table.name in LISTS:
        _settle_places(layout, table, choices, updating)
    _drop_outranked(layout)


def _settle_places(layout: Layout, table: Table, choices: Choices, updating: bool) -> None:
    """Words for places mean different things, by the columns beside them."""
    if table is DEVICE_LIST:
        _tell_floor_from_unit(layout)
        _find_width(layout, choices)
    may_guess = not (updating or "all:hall" in choices)  # or a stored rack would change halls
    for column in layout.giving("hall"):
        if column.rank == LAST_RESORT and not may_guess:
            column.field = None
    if may_guess and not layout.giving("hall"):
        for column in layout.giving("site_name"):
            if column.rank < CHOSEN:
                column.field = table.by_name["hall"]


def _find_width(layout: Layout, choices: Choices) -> None:
    for column in layout.columns:
        if column.field is None and "width" in words(column.header) and column.letter not in choices:
            said = set(map(words, layout.texts(column)))
            if said <= {"", *WIDTHS} and said != {""}:
                column.field = DEVICE_LIST.by_name["half_width"]


def _tell_floor_from_unit(layout: Layout) -> None:
    """Beside a row, `Position` is the rack's if another column gives the unit, or if a rack's devices all share it."""
    units, racks = layout.giving("position_u"), layout.giving("rack")
    if not layout.giving("row"):
        for column in layout.giving("number"):
            if column.rank < CHOSEN and words(column.header) == "number":
                column.field = None
    elif racks and not layout.giving("number"):
        for column in units:
            if column.rank < CHOSEN and words(column.header) in ("position", "pos", "rack position"):
                pairs = list(zip(layout.texts(racks[0]), layout.texts(column), strict=True))
                if len(units) > 1 or len(pairs) > len(set(pairs)) == len(dict(pairs)):
                    column.field = DEVICE_LIST.by_name["number"]
                    return


def _extra_name(header: str) -> str:
    name = extra_value(header) if header.startswith('"') else header
    return name if name.startswith(EXTRA_PREFIX) else ""


def _unit_in(header: str) -> Unit | None:
    """The unit in a header whose words mean nothing to us."""
    last = header.rstrip(")]").replace("(", " ").replace("[", " ").replace("_", " ").rpartition(" ")[2]
    units = map(find_unit, (last, *re.findall(r"(?<![^\W_])(?:[kKM]?W|[kK]?VA|kg|lbs?)(?![^\W_])", header)))
    return next(filter(None, units), None)


def _take_units_row(layout: Layout) -> None:
    """A row under the header that holds only units (or the header again, where that was merged downward)."""
    if layout.start >= len(layout.grid.rows):
        return
    below = zip(layout.columns, map(text_of, layout.grid.rows[layout.start][1]), strict=False)
    filler = ("", "-", "unit", "units")
    stated = [(column, text) for column, text in below if column.field and text.lower() not in filler]
    stated = [(column, text) for column, text in stated if text != column.header]
    units = [(column, find_unit(text.strip("()[]"))) for column, text in stated]
    if units and all(unit and column.field and column.field.kind in NUMERIC_KINDS for column, unit in units):
        for column, unit in units:
            column.unit = unit
        layout.start += 1


def _drop_outranked(layout: Layout) -> None:
    """With both `Name` and `Rack ID`, the name is the first. Two that plainly name one figure must agree."""
    best: dict[str, int] = {}
    for column, field in layout.mapped:
        best[field.name] = max(best.get(field.name, 0), column.rank)
    for column, field in layout.mapped:
        rival = field.kind in NUMERIC_KINDS and column.rank >= OWN_WORDS and best[field.name] < CHOSEN
        if column.rank < best[field.name] and field.kind is not Kind.LIST and not rival:
            column.field = None
    for name in {field.name for _, field in layout.mapped if field.kind is Kind.NAME}:
        columns = layout.giving(name)
        if len(columns) > 1 and best[name] <= OTHER_WORDS:  # Of `Device` and `Hostname`, the one that tells more apart.
            for column in sorted(columns, key=lambda column: -len(set(layout.texts(column))))[1:]:
                column.field = None
