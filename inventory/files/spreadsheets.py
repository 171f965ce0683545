"""Workbooks and CSV files to one site document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from inventory.files.cells import Marks
from inventory.files.delimited import read_delimited
from inventory.files.grid import Budget, Grid
from inventory.files.layout import LEAVE_OUT, Layout, find_layout, signature
from inventory.files.model import (
    ColumnReport,
    OnProgress,
    Options,
    Question,
    Reading,
    SheetReport,
    SourceFile,
    refuse,
)
from inventory.files.mounting import settle_device_positions
from inventory.files.notes import describe_unknown, notes_on, samples
from inventory.files.numbers import COMMA, POINT, parse_written, proven_marks
from inventory.files.recognising import tables_of
from inventory.files.records import RecordReader, Sheet
from inventory.files.references import settle_references
from inventory.files.sources import is_zip
from inventory.files.vocabulary import GUIDE_SHEET, SHEET_TABLES, SINGLE_RECORD, table_named
from inventory.sitefile.fields import EXTRA_PREFIX, NUMERIC_KINDS, Document, Kind, Record
from inventory.sitefile.problems import Problem, did_you_mean
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES, SITE

MAX_SHEETS = 500
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
LAYOUT_SHEETS = {"Summary", "Bill of materials", "Materials by hall"}
MARKS = {"point": POINT, "comma": COMMA}
DECIMAL = Question(
    "decimal", "Decimal mark", "", "With a point, 1,200 is twelve hundred. With a comma, it is 1.2.", "", (*MARKS,)
)
POWER_FACTOR = Question("power_factor", "Power factor", "", "Turns kVA into kW where the files state none.")
NAME_THE_TABLE = "Name it after its table (such as halls, positions or racks), map its columns, or use the template."


@dataclass
class _Source:
    title: str
    signature: str
    choices: dict[str, str]
    layout: Layout
    marks: set[str]


def read_spreadsheets(files: Sequence[SourceFile], options: Options) -> Reading:
    answers, on_progress = options.answers, options.on_progress
    reading = Reading(kind="workbook" if any(map(_is_workbook, files)) else "CSV files")
    grids = _grids(files, answers.get("encoding", ""), on_progress)
    sources = _sources({title: grid for title, grid in grids.items() if grid.rows}, options, reading)
    reading.notes += [f"{title}: the file is empty." for title, grid in grids.items() if not (grid.rows or grid.sheet)]
    tables: dict[str, list[Record]] = defaultdict(list)
    asks, factor = set(answers), _power_factor(answers.get(POWER_FACTOR.key, ""), reading)
    for done, source in enumerate(sources):
        on_progress("Reading rows", done / len(sources))
        sheet = _read(source, _marks(source, sources, answers.get(DECIMAL.key, "")), factor, options.updating, reading)
        asks |= sheet.asks
        if source.layout.table:
            _collect(source.layout.table.name, sheet, tables, reading)
    reading.questions = [question for question in (DECIMAL, POWER_FACTOR) if question.key in asks]
    _explain_unknown(sources, reading)
    if tables:
        reading.document = _assemble(tables, reading)
        _name_site(reading, options)
        settle_device_positions(reading, answers)
        if not (reading.origins or reading.problems or options.updating):
            message, remedy = "There are headers, but no records.", "Fill in a row for each record."
            reading.problems.append(Problem(file=files[0].name, message=message, remedy=remedy))
    return reading


def _grids(files: Sequence[SourceFile], encoding: str, on_progress: OnProgress) -> dict[str, Grid]:
    """By title: a CSV file's name, or a sheet's, with its workbook's where that is needed."""
    budget, titled = Budget(), dict[str, Grid]()
    for file in files:
        grids = _grids_in(file, encoding, budget, on_progress)
        if {grid.sheet for grid in grids} >= LAYOUT_SHEETS:
            refuse(file.name, "This is a plan's layout workbook, not a site.", "Export the site from its own page.")
        for grid in grids:
            title = grid.sheet if grid.sheet and len(files) == 1 else "/".join(filter(None, (file.name, grid.sheet)))
            if title in titled:
                refuse(file.name, f"'{title}' is given twice.", "Give each file once, or rename one.")
            if grid.sheet != GUIDE_SHEET:
                titled[title] = grid
        if len(titled) > MAX_SHEETS:
            refuse(file.name, f"One import takes at most {MAX_SHEETS} sheets.", "Leave out those of no table.")
    if not any(grid.rows for grid in titled.values()):
        refuse(files[0].name, "The file is empty.", "Fill in the template workbook, or give a site file.")
    return titled


def _is_workbook(file: SourceFile) -> bool:
    return is_zip(file) or file.data.startswith(OLD_OFFICE)


def _grids_in(file: SourceFile, encoding: str, budget: Budget, on_progress: OnProgress) -> list[Grid]:
    if not _is_workbook(file):
        return [read_delimited(file, encoding, budget)]

    # Imported late, as openpyxl takes longer to load than CSV files take to read.
    from inventory.files.other_workbooks import is_xlsx, read_other_workbook
    from inventory.files.xlsx import read_workbook

    return read_workbook(file, budget, on_progress) if is_xlsx(file) else read_other_workbook(file, budget)


def _sources(grids: dict[str, Grid], options: Options, reading: Reading) -> list[_Source]:
    choices = {title: _choices(title, grid, options, reading) for title, grid in grids.items()}
    tables = tables_of(grids, {title: each["table"] for title, each in choices.items() if "table" in each})
    layouts = {
        title: find_layout(grid, tables[title], choices[title], options.updating) for title, grid in grids.items()
    }
    return [
        _Source(title, signature(grids[title]), choices[title], layout, proven_marks(set(_number_texts(layout))))
        for title, layout in layouts.items()
    ]


def _choices(title: str, grid: Grid, options: Options, reading: Reading) -> dict[str, str]:
    mark, prefix = signature(grid), f"{title}:"
    choices = {key.removeprefix(prefix): value for key, value in options.answers.items() if key.startswith(prefix)}
    if not choices and (choices := dict(options.remembered(mark))):
        reading.notes.append(f"{title}: read with the mapping that you last made for these headers.")
    if choices.get("table", LEAVE_OUT) not in (LEAVE_OUT, *SHEET_TABLES):
        refuse(grid.file, f"There is no table '{choices['table']}'.", f"Choose one of: {', '.join(SHEET_TABLES)}.")
    return choices


def _number_texts(layout: Layout) -> Iterator[str]:
    for column, field in layout.mapped:
        if field.kind in NUMERIC_KINDS or field.kind is Kind.CURVE:
            index = column.index
            for cell in {cells[index] for _, cells in layout.grid.rows[layout.start :] if index < len(cells)}:
                if isinstance(cell, str):
                    yield from cell.replace("|", ":").split(":")


def _marks(source: _Source, sources: list[_Source], answer: str) -> Marks:
    if answer and answer not in MARKS:
        refuse(None, f"'{answer}' is not a decimal mark.", "Answer point or comma.")
    if answer or len(source.marks) == 1:
        return Marks(proven=MARKS.get(answer) or next(iter(source.marks)))
    delimiter = source.layout.grid.delimiter
    fellows = {mark for other in sources if other.layout.grid.delimiter == delimiter for mark in other.marks}
    if fellows == {COMMA}:  # Programs write points anywhere, but decimal commas show the user's own locale.
        return Marks(proven=COMMA)
    usual = fellows or ({POINT} if delimiter == "," else set())
    return Marks(usual=usual.pop() if len(usual) == 1 else "")


def _power_factor(answer: str, reading: Reading) -> float | None:
    if not answer:
        return None
    written = parse_written(answer)
    if not written or written.rest or not 0 < min(written.readings.values()) <= 1:
        # Not raised: the preview must still show the question, so that it can be answered again.
        reading.problems.append(
            Problem(message=f"'{answer}' is not a power factor.", remedy="Give 0 to 1, such as 0.95.")
        )
        return None
    return float(min(written.readings.values()))


def _read(source: _Source, marks: Marks, factor: float | None, updating: bool, reading: Reading) -> Sheet:
    layout, table, sheet = source.layout, source.layout.table, Sheet()
    if table:
        sheet = RecordReader(layout, table, marks, source.choices, factor, updating).read()
        if "table" not in source.choices and not table_named(layout.grid.name):
            reading.notes.append(f"{source.title}: read as {table.name}, going by its headers.")
        reading.notes += notes_on(source.title, layout, table, sheet)
    reading.sheets.append(_report(source, sheet))
    return sheet


def _report(source: _Source, sheet: Sheet) -> SheetReport:
    layout = source.layout
    columns = (
        ColumnReport(
            column.letter,
            column.header,
            column.field.name if column.field else "",
            column.unit.symbol if column.unit else "",
            samples(layout, column),
        )
        for column in layout.columns
    )
    return SheetReport(
        title=source.title,
        signature=source.signature,
        table=layout.table.name if layout.table else "",
        header_row=layout.grid.rows[layout.header][0],
        records=len(sheet.records),
        columns=tuple(column for column in columns if column.header or column.samples),
        choices=source.choices,
        needs_mapping=bool(sheet.asks & {"column", "unit"}) or not (layout.table or "table" in source.choices),
    )


def _collect(name: str, sheet: Sheet, tables: dict[str, list[Record]], reading: Reading) -> None:
    """Several sheets may hold parts of one table."""
    offset = len(tables[name])
    tables[name] += sheet.records
    reading.origins |= {(name, index): origin for index, origin in enumerate(sheet.origins, offset)}
    reading.problems += [
        problem if problem.index is None else replace(problem, index=problem.index + offset)
        for problem in sheet.problems
    ]


def _explain_unknown(sources: list[_Source], reading: Reading) -> None:
    """Beside real tables, an unknown sheet is someone's notes. With a name close to a table's, it is a slip."""
    alone = not any(source.layout.table for source in sources)
    for source in sources:
        grid = source.layout.grid
        if source.layout.table:
            continue
        hint = did_you_mean(grid.name, SHEET_TABLES)
        message = f"This is not one of a site's tables. {describe_unknown(source.layout)}"
        if alone or (hint and "table" not in source.choices):
            problem = Problem(file=grid.file, sheet=grid.sheet, message=message, remedy=hint + NAME_THE_TABLE)
            reading.problems.append(problem)
        else:
            reading.notes.append(f"{source.title}: left out. {message}")


def _assemble(tables: dict[str, list[Record]], reading: Reading) -> Document:
    singles = {name: _only_record(name, tables.pop(name, []), reading) for name in SINGLE_RECORD}
    site, scenario = singles.pop(SITE.name), singles.pop(SCENARIO.name)
    scenario |= {name: section for name, section in singles.items() if section}
    settle_references(tables)
    for name in SITE.by_name.keys() & scenario.keys():
        value = scenario.pop(name)
        if site.get(name) is None:
            site[name] = value
        elif value not in (None, site[name]):
            message = f"The site and scenario sheets give different values for '{name}'."
            problem = Problem(table=SCENARIO.name, field=name, value=value, message=message, remedy="Keep one.")
            reading.problems.append(reading.locate(problem))
    if (SCENARIO.name, 0) in reading.origins:
        reading.origins.setdefault((SITE.name, 0), reading.origins[SCENARIO.name, 0])
    scenario |= {name: records for name, records in tables.items() if name in SCENARIO_TABLES and records}
    site |= {name: records for name, records in tables.items() if name not in SCENARIO_TABLES}
    if all(name.startswith(EXTRA_PREFIX) or value is None for name, value in scenario.items()):
        return {name: value for name, value in scenario.items() if value is not None} | site
    return site | {SCENARIO.name: scenario}


def _only_record(name: str, records: list[Record], reading: Reading) -> Record:
    if len(records) > 1:
        message = f"There are {len(records)} {name} records, and one import takes one."
        reading.problems.append(reading.locate(Problem(table=name, index=1, message=message, remedy="Keep one.")))
    return records[0] if records else {}


def _name_site(reading: Reading, options: Options) -> None:
    if name := reading.document.pop("site", None):
        reading.document["site"] = name
    elif not options.updating:
        reading.questions.insert(0, Question("site", "Site name", options.site_name, "The files do not name it."))
        reading.document["site"] = options.answers.get("site", options.site_name)
