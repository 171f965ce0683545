"""The records of all sheets as one site document, each with the place that it came from."""

from collections import defaultdict
from dataclasses import replace

from inventory.files.entries import Entry, Sheet
from inventory.files.listing import PSEUDO_FIELDS, QUANTITY
from inventory.files.model import Options, Origin, Question, Reading
from inventory.files.vocabulary import SINGLE_RECORD
from inventory.sitefile.fields import EXTRA_PREFIX, Document, Record
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES, SITE
from inventory.sitefile.sizes import MAX_PROBLEMS


def assemble(sheets: list[Sheet], reading: Reading, options: Options) -> None:
    tables: dict[str, list[Record]] = defaultdict(list)
    for sheet in sheets:
        _collect(sheet, tables[sheet.table.name], reading, options.updating)
    reading.document = _document(tables, reading)
    _name_site(reading, options)


def _collect(sheet: Sheet, records: list[Record], reading: Reading, updating: bool) -> None:
    """Several sheets may hold parts of one table."""
    layout, name = sheet.layout, sheet.table.name
    letters = {field.name: column.letter for column, field in reversed(layout.mapped)}
    # An empty cell clears the stored value, and a missing column keeps it.
    unstored = {field.name for field in (*PSEUDO_FIELDS[name], QUANTITY)} if name in PSEUDO_FIELDS else set()
    blanks: Record = {field.name: None for _, field in layout.mapped if updating and field.name not in unstored}
    problems, unitless = sheet.problems.copy(), set[int]()
    for entry in sheet.entries:
        for fault in entry.faults if len(problems) <= MAX_PROBLEMS else ():
            column, reason = fault.column, fault.reason
            row, letter = layout.place(column, entry.number)
            problem = InputProblem(message=reason.message, remedy=reason.remedy, table=name, row=row, column=letter)
            problem = replace(problem, field=column.field.name if column.field else None, value=fault.text)
            if reason.asks != "unit":
                problems.append(replace(problem, index=len(records), record=sheet.table.title_of(entry.record) or None))
            elif column.index not in unitless:
                unitless.add(column.index)
                problems.append(problem)
        reading.origins[name, len(records)] = _origin(sheet, entry, letters)
        records.append(blanks | entry.record)
    reading.problems += [replace(problem, file=layout.grid.file, sheet=layout.grid.sheet) for problem in problems]


def _origin(sheet: Sheet, entry: Entry, letters: dict[str, str]) -> Origin:
    layout = sheet.layout
    origin = Origin(layout.grid.file, layout.grid.sheet, entry.number, letters)
    if not layout.upright:
        return origin
    places = {field.name: layout.place(column, entry.number) for column, field in layout.mapped}
    columns = {name: letter for name, (_, letter) in places.items()}
    return origin._replace(row=None, columns=columns, rows={name: row for name, (row, _) in places.items()})


def _document(tables: dict[str, list[Record]], reading: Reading) -> Document:
    singles = {name: _only_record(name, tables.pop(name, []), reading) for name in SINGLE_RECORD}
    site, scenario = singles.pop(SITE.name), singles.pop(SCENARIO.name)
    scenario |= {name: section for name, section in singles.items() if section}
    for name in SITE.by_name.keys() & scenario.keys():
        value = scenario.pop(name)
        if site.get(name) is None:
            site[name] = value
        elif value not in (None, site[name]):
            message = f"The site and scenario sheets give different values for '{name}'."
            problem = InputProblem(table=SCENARIO.name, field=name, value=value, message=message, remedy="Keep one.")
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
        reading.problems.append(reading.locate(InputProblem(table=name, index=1, message=message, remedy="Keep one.")))
    return records[0] if records else {}


def _name_site(reading: Reading, options: Options) -> None:
    if name := reading.document.pop("site", None):
        reading.document["site"] = name
    elif not options.updating:
        reading.questions.insert(0, Question("site", "Site name", options.site_name, "The files do not name it."))
        reading.document["site"] = options.answers.get("site", options.site_name)
