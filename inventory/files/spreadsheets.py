"""Workbooks and CSV files to one site document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inventory.files.archives import is_zip
from inventory.files.asking import Asker
from inventory.files.assembly import assemble
from inventory.files.cells import DATE_ORDER, Marks
from inventory.files.dates import DATE_ORDERS
from inventory.files.delimited import read_delimited
from inventory.files.elevations import fold_units
from inventory.files.entries import Sheet
from inventory.files.grid import Budget, Grid
from inventory.files.headers import LEAVE_OUT, Layout, find_layout
from inventory.files.listing import DEVICE_LIST, RACK_LIST
from inventory.files.model import ColumnReport, OnProgress, Options, Question, Reading, SheetReport, SourceFile, refuse
from inventory.files.money import currencies_meant, fits
from inventory.files.mounting import DEVICE_POSITION, settle_positions, share_units
from inventory.files.naming import SAME_NAMES, name_the_unnamed, tell_apart
from inventory.files.notes import describe_unknown, left_out_of, notes_on, samples, warnings_on
from inventory.files.numbers import COMMA, POINT, parse_written, proven_marks
from inventory.files.quantities import multiply
from inventory.files.recognising import tables_of
from inventory.files.records import RecordReader
from inventory.files.references import References
from inventory.files.sheet_answers import SheetAsker, asker_for, misfits, row_spans, under_titles
from inventory.files.splitting import split
from inventory.files.unmapped import account_for_sheet, ask_about_columns, withhold_peak_or_limit
from inventory.files.vocabulary import GUIDE_SHEET, SHEET_TABLES, table_named
from inventory.sitefile.fields import NUMERIC_KINDS, Kind, Table
from inventory.sitefile.problems import InputProblem, did_you_mean
from inventory.sitefile.schema import SITE

MAX_SHEETS = 500
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
LAYOUT_SHEETS = {"Summary", "Bill of materials", "Materials by hall"}
MARKS = {"point": POINT, "comma": COMMA}
DECIMAL = Question(
    "decimal", "Decimal mark", "", "With a point, 1,200 is twelve hundred. With a comma, it is 1.2.", "", (*MARKS,)
)
DATES = Question(
    DATE_ORDER,
    "Order of dates",
    help="03/04/2027 is 3 April if the day comes first, and 4 March if the month does.",
    choices=(*DATE_ORDERS,),
    labels=(*DATE_ORDERS.values(),),
)
POWER_FACTOR = Question("power_factor", "Power factor", "", "Turns kVA into kW where the files state none.")
NAME_THE_TABLE = "Name it after its table (such as halls, positions or racks), map its columns, or use the template."


@dataclass
class _Source:
    """`sheet` is None if it holds no table."""

    asker: SheetAsker
    layout: Layout
    marks: set[str]
    sheet: Sheet | None


def read_spreadsheets(files: Sequence[SourceFile], options: Options) -> Reading:
    answers, budget = options.answers, Budget()
    reading = Reading(kind="workbook" if any(map(is_workbook, files)) else "CSV files")
    reading.accepted |= {"site", "encoding", DECIMAL.key, DATES.key, POWER_FACTOR.key, DEVICE_POSITION, SAME_NAMES}
    sources = _sources(_grids(files, answers.get("encoding", ""), budget, options.on_progress), options, reading)
    sheets = [source.sheet for source in sources if source.sheet]
    factor = _power_factor(answers.get(POWER_FACTOR.key, ""), reading)
    if (date_order := answers.get(DATES.key, "")) not in ("", *DATE_ORDERS):
        refuse(None, f"'{date_order}' is not an order of dates.", f"Answer {' or '.join(DATE_ORDERS)}.")
    for done, source in enumerate(sources):
        options.on_progress("Reading rows", done / len(sources))
        if source.sheet:
            marks = _marks(source, sources, answers.get(DECIMAL.key, ""))
            RecordReader(source.sheet, marks, factor, options.updating, date_order).read()
    asks = set(answers).union(*(sheet.asks for sheet in sheets))
    reading.questions += [question for question in (DECIMAL, DATES, POWER_FACTOR) if question.key in asks]
    _settle(sheets, options, reading, budget)
    for source in sources:
        _account_for(source, sheets, options, reading)
    if sheets:
        assemble(sheets, reading, options)
        _settle_currency(sheets, options, reading)
        if not (reading.origins or reading.problems or options.updating):
            message, remedy = "There are headers, but no records.", "Fill in a row for each record."
            reading.problems.append(InputProblem(file=files[0].name, message=message, remedy=remedy))
    return reading


def _settle_currency(sheets: list[Sheet], options: Options, reading: Reading) -> None:
    """Amounts are never converted. A new site that names no currency takes that of its amounts."""
    usual, document = SITE.by_name["currency"].default, reading.document
    currency = document.get("currency")
    if not currency and options.updating and any(sheet.currencies for sheet in sheets):
        currency = options.current().get("currency", usual)
    for sheet in sheets:
        for sign, header in sheet.currencies.items():
            if not currency:
                currency = currencies_meant(sign)[0]
                document |= {} if currency == usual else {"currency": currency}
                reading.notes.append(f"{sheet.title}: the site's currency is taken to be {currency}, from '{header}'.")
            if not fits(sign, currency):
                message = f"'{header}' has amounts in {sign}, and the site counts in {currency}."
                grid, remedy = sheet.layout.grid, "Convert them, or change the site's currency."
                reading.problems.append(InputProblem(file=grid.file, sheet=grid.sheet, message=message, remedy=remedy))


def _settle(sheets: list[Sheet], options: Options, reading: Reading, budget: Budget) -> None:
    """What takes more than one row, or more than one sheet, to read."""
    asker, references = Asker(reading, options.answers), References(sheets, options, reading.notes.append)
    for sheet in sheets:
        if sheet.table is DEVICE_LIST:
            _leave_out_with_their_racks(sheet, sheets)
        references.settle(sheet)
    types = {kind["name"]: kind for kind in references.tables.get("device_types", ()) if "name" in kind}
    heights = {name: kind["height_u"] for name, kind in types.items() if "height_u" in kind}
    for sheet in sheets:
        if sheet.table is DEVICE_LIST:
            fold_units(sheet, heights)
            settle_positions(sheet, heights, asker)
            share_units(sheet, types)
            if not options.updating:
                name_the_unnamed(sheet)
        if sheet.table in (RACK_LIST, DEVICE_LIST):
            multiply(sheet, budget)
    tell_apart([sheet for sheet in sheets if sheet.table is DEVICE_LIST], asker)


def _leave_out_with_their_racks(devices: Sheet, sheets: list[Sheet]) -> None:
    racks = [sheet for sheet in sheets if sheet.table is RACK_LIST]
    gone = {name for sheet in racks for name in sheet.names_left_out}
    gone -= {entry.record.get("name") for sheet in racks for entry in sheet.entries}
    for entry in devices.entries:
        if entry.record.get("rack") in gone:
            devices.skip("its rack is left out", entry.number, entry.record)
    devices.entries = [entry for entry in devices.entries if entry.record.get("rack") not in gone]


def _grids(files: Sequence[SourceFile], encoding: str, budget: Budget, on_progress: OnProgress) -> dict[str, Grid]:
    """By title: a CSV file's name, or a sheet's, with its workbook's where that is needed."""
    titled: dict[str, Grid] = {}
    for file in files:
        grids = grids_in(file, encoding, budget, on_progress)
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


def is_workbook(file: SourceFile) -> bool:
    return is_zip(file) or file.data.startswith(OLD_OFFICE)


def grids_in(file: SourceFile, encoding: str, budget: Budget, on_progress: OnProgress) -> list[Grid]:
    if not is_workbook(file):
        return [read_delimited(file, encoding, budget)]

    # Imported late, as openpyxl takes longer to load than CSV files take to read.
    from inventory.files.other_workbooks import is_xlsx, read_other_workbook
    from inventory.files.xlsx import read_workbook

    return read_workbook(file, budget, on_progress) if is_xlsx(file) else read_other_workbook(file, budget)


def _sources(grids: dict[str, Grid], options: Options, reading: Reading) -> list[_Source]:
    answers = under_titles(options.answers, grids, reading)
    parts = dict(part for title, grid in grids.items() for part in _parts(title, grid, answers, reading))
    if len(parts) > MAX_SHEETS:
        refuse(None, f"One import takes at most {MAX_SHEETS} tables.", "List them under one header.")
    askers = {title: asker_for(title, grid, answers, options, reading) for title, grid in parts.items()}
    tables = tables_of(
        parts, {title: each.choices["table"] for title, each in askers.items() if "table" in each.choices}
    )
    sources = []
    for title, asker in askers.items():
        table = tables[title]
        layout = find_layout(parts[title], table, asker.choices, options.updating)
        if asker.choices.get("table") != LEAVE_OUT:
            reading.problems += misfits(asker, layout, options.strict)
        if not _lists_devices(parts, tables):
            withhold_peak_or_limit(layout, asker.choices)
        sheet = Sheet(title, layout, table, asker) if table else None
        sources.append(_Source(asker, layout, proven_marks(set(_number_texts(layout))), sheet))
    return sources


def _lists_devices(parts: dict[str, Grid], tables: dict[str, Table | None]) -> bool:
    return any(table is DEVICE_LIST and len(parts[title].rows) > 1 for title, table in tables.items())


def _parts(title: str, grid: Grid, answers: dict[str, str], reading: Reading) -> Iterator[tuple[str, Grid]]:
    if not grid.rows:
        reading.accepted.add(f"{title}:table")
        if not grid.sheet and answers.get(f"{title}:table") != LEAVE_OUT:
            message = "The file is empty, without even a header, so its export has probably failed."
            reading.problems.append(
                InputProblem(file=grid.file, message=message, remedy="Export it again, or leave it out.")
            )
        return
    stated = answers.get(f"{title}:split_at")
    parts = split(grid, row_spans(stated) if stated else None)
    header = answers.get(f"{title}:header_row")
    if header and not stated and all(str(number) != header for number, _ in parts[0].rows):
        parts = [grid]
    for count, part in enumerate(parts, 1):
        yield title if count == 1 else f"{title}#{count}", part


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
            InputProblem(message=f"'{answer}' is not a power factor.", remedy="Give 0 to 1, such as 0.95.")
        )
        return None
    return float(min(written.readings.values()))


def _account_for(source: _Source, sheets: list[Sheet], options: Options, reading: Reading) -> None:
    asker, layout, sheet = source.asker, source.layout, source.sheet
    reading.rows_read += len(layout.grid.rows) - layout.start
    asked: set[int] = set()
    if sheet:
        if "table" not in asker.choices and table_named(layout.grid.name) is not sheet.table:
            reading.notes.append(f"{sheet.title}: read as {sheet.table.name}, going by its headers.")
        has_devices = sheet.table is RACK_LIST and any(each.table is DEVICE_LIST and each.entries for each in sheets)
        asked = ask_about_columns(layout, sheet.table, asker, load_is_elsewhere=has_devices)
        reading.notes += notes_on(sheet, asked)
        reading.left_out += left_out_of(sheet)
        reading.warnings += warnings_on(sheet)
    else:
        _explain_unknown(source, not sheets, reading)
    undecided = any(layout.columns[index].letter not in asker.choices for index in asked)
    unmapped = undecided or bool(sheet.asks & {"column", "unit"}) if sheet else "table" not in asker.choices
    reading.sheets.append(_report(source, needs_mapping=unmapped))


def _report(source: _Source, needs_mapping: bool) -> SheetReport:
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
        title=source.asker.title,
        signature=source.asker.signature,
        table=layout.table.name if layout.table else "",
        header_row=layout.grid.rows[layout.header][0],
        records=len(source.sheet.entries) if source.sheet else 0,
        columns=tuple(column for column in columns if column.header or column.samples),
        choices=source.asker.choices,
        needs_mapping=needs_mapping,
    )


def _explain_unknown(source: _Source, alone: bool, reading: Reading) -> None:
    """Beside real tables, an unknown sheet is someone's notes. With a name close to a table's, it is a typing error."""
    grid, asker = source.layout.grid, source.asker
    hint = did_you_mean(grid.name, SHEET_TABLES)
    message = f"This is not one of a site's tables. {describe_unknown(source.layout)}"
    refused = alone or (bool(hint) and "table" not in asker.choices)
    account_for_sheet(source.layout, asker, must_ask=refused)
    if refused:
        reading.problems.append(
            InputProblem(file=grid.file, sheet=grid.sheet, message=message, remedy=hint + NAME_THE_TABLE)
        )
    else:
        reading.notes.append(f"{asker.title}: left out. {message}")
