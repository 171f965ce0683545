"""Columns and sheets that are not read, though they look as if they held power, weight, a quantity or a limit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from inventory.files.asking import listed
from inventory.files.entries import LOADS
from inventory.files.escaping import TOTAL
from inventory.files.grid import text_of
from inventory.files.headers import LEAVE_OUT, Column, Layout
from inventory.files.listing import DEVICE_LIST, LISTS, QUANTITY, RACK_LIST
from inventory.files.model import LeftOut
from inventory.files.notes import samples
from inventory.files.numbers import POINT, parse_written
from inventory.files.sheet_answers import COLUMNS, SheetAsker
from inventory.files.units import Unit, find_unit
from inventory.files.vocabulary import BRACKETED, OWN_NAME, SHEET_TABLES, is_peak_or_limit, likely_field, words
from inventory.sitefile.fields import NUMERIC_KINDS, Table
from inventory.sitefile.problems import InputProblem, shown
from inventory.sitefile.sizes import MAX_NUMBER

POWER, WEIGHT, COUNT, LIMIT, CURRENT = "power", "a weight", "a quantity", "a limit", "a current"
WORDS = {
    LIMIT: r"\b(limit|max|capacit|budget|rating|kapazit|grenz)|上限|容量|лимит",
    WEIGHT: r"weight|gewicht|\b(mass|masse|poids|peso|waga|vikt|вес|масса)\b|重量|무게|trọng lượng",
    POWER: r"power|watt|leistung|verbrauch|\b(pwr|load|draw|tdp|heat|btu|consum\w*|puissance|"
    r"consommation|charge|pot[eê]n[cz]i?a|carga|vermogen|effekt|moc)\b|"
    r"мощност|нагрузк|功率|功耗|電力|전력|công suất",
    COUNT: r"\b(qty|qté|quantit\w*|quantidade|cantidad|anzahl|stückzahl|aantal|antal|ilość|amount|nos)\b|"
    r"(?<!used )(?<!free )(?<!rack )\bunits\b(?! used| free)|"
    r"количество|кол во|数量|台数|수량|số lượng",
}
OF_MEASURE = {"power": POWER, "apparent power": POWER, "refrigeration": POWER, "weight": WEIGHT, "current": CURRENT}
# These count or rate a part of the thing, or cost money.
NOT_OF_THE_WHOLE = re.compile(r"\b(psus?|suppl\w+|ports?|cords?|outlets?|cpus?|disks?|drives?|ram|factor|cost|price)\b")
AMBIGUOUS_SYMBOLS = frozenset({"a", "g", "t", "tr", "rt"})  # also "Feed A", "10G", "4T"


class _Figures(NamedTuple):
    column: Column
    looks_like: str
    kw: float | None


def withhold_peak_or_limit(layout: Layout, choices: dict[str, str]) -> None:
    """With no other word on the load, a rack's `Max power` may be that. It is then asked about."""
    if layout.table is RACK_LIST and not (layout.giving("power_kw") or "all:power_kw" in choices):
        for column in layout.giving("max_kw"):
            if column.rank < OWN_NAME and is_peak_or_limit(column.header):
                column.field = None


def ask_about_columns(layout: Layout, table: Table, asker: SheetAsker, load_is_elsewhere: bool) -> set[int]:
    """The indexes of those that are dealt with here. One that may be the only word on the load must be answered."""
    reading, found = asker.reading, list(_figures(layout))
    load = LOADS.get(table.name, ("",))[0]
    lacks_load = bool(load) and not (load_is_elsewhere or layout.giving(load) or f"all:{load}" in asker.choices)
    for column, looks_like, kw in found:
        name, answered = f"column {column.letter} '{shown(column.header)}'", column.letter in asker.choices
        may_be_load = looks_like == POWER or (table is RACK_LIST and is_peak_or_limit(column.header))
        kw = kw if load and may_be_load else None
        why = "as you chose" if answered else f"it looks like {looks_like}, and is not mapped"
        reading.left_out.append(LeftOut(f"{asker.title}: {name}", why, kw=kw))
        if answered:
            continue
        figures = [each for each in table.fields if each.kind in NUMERIC_KINDS]
        options = {each.name: f"{each.label} ({each.unit})" if each.unit else each.label for each in figures}
        likely = options.get(likely_field(table, column.header))
        help = f"It looks like {looks_like}: {', '.join(samples(layout, column))}."
        help += f" It may be: {likely}." * bool(likely)
        asker.choose(
            column.letter, f"{name} holds", options | {LEAVE_OUT: "Leave it out"}, "", help, topic=COLUMNS, stake_kw=kw
        )
        multiplies = looks_like == COUNT and table.name in LISTS and not layout.giving(QUANTITY.name)
        if ((lacks_load and may_be_load) or multiplies) and not NOT_OF_THE_WHOLE.search(words(column.header)):
            reading.problems.append(_undecided(layout, column, looks_like, asker.key(column.letter)))
        else:
            asker.warn(f"{name} looks like {looks_like}, and was not read{_stating(kw)}.")
    return {each.column.index for each in found}


def _undecided(layout: Layout, column: Column, looks_like: str, key: str) -> InputProblem:
    load = "power_watts" if layout.table is DEVICE_LIST else "power_kw"
    doubt = "may be the load or a limit" if looks_like == LIMIT else f"looks like {looks_like}"
    message = f"'{shown(column.header)}' {doubt}, and the plan depends on what it means."
    answers = f"how many ({QUANTITY.name})" if looks_like == COUNT else f"the load ({load})"
    if layout.table is RACK_LIST and looks_like != COUNT:
        answers += " or the most that a rack may draw (max_kw)"
    remedy = f"Say whether it holds {answers}, or leave it out ({LEAVE_OUT}). The answer key is {key}."
    grid, row = layout.grid, layout.grid.rows[layout.header][0]
    return InputProblem(file=grid.file, sheet=grid.sheet, row=row, column=column.letter, message=message, remedy=remedy)


def account_for_sheet(layout: Layout, asker: SheetAsker, must_ask: bool) -> None:
    """A sheet that holds no known table."""
    found, answered = list(_figures(layout)), "table" in asker.choices
    kw = max((each.kw for each in found if each.looks_like == POWER and each.kw is not None), default=None)
    why = "as you chose" if answered else "it is not one of a site's tables"
    asker.reading.left_out.append(LeftOut(asker.title, why, len(layout.grid.rows) - layout.start, kw))
    if answered or not (found or must_ask):
        return
    options = {name: name.replace("_", " ").capitalize() for name in SHEET_TABLES} | {LEAVE_OUT: "Leave it out"}
    columns = [each.column for each in found] or layout.columns
    headers = listed(f"'{shown(column.header)}'" for column in columns if column.header) or "no headers"
    asker.choose("table", "this sheet holds", options, "", f"It has {headers}.", topic=COLUMNS, stake_kw=kw)
    if not must_ask:
        asker.warn(f"the sheet was not read, though it has {headers}{_stating(kw)}.")


def _stating(kw: float | None) -> str:
    return f" ({kw:,.1f} kW in all)" if kw else ""


def _figures(layout: Layout) -> Iterator[_Figures]:
    for column in layout.columns:
        if column.field is None and (figures := _figures_in(layout, column)):
            yield figures


def _figures_in(layout: Layout, column: Column) -> _Figures | None:
    said, unit = words(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", column.header)), _header_unit(layout, column)
    kinds = [kind for kind, pattern in WORDS.items() if re.search(pattern, said)]
    kw: float | None = None
    numbers = 0
    rows = zip(layout.texts(column), layout.grid.rows[layout.start :], strict=True)
    texts = [text for text, (_, cells) in rows if text and not TOTAL.fullmatch(text_of(cells[0]).strip(" :"))]
    for text in texts if kinds or unit or any(map(_cell_unit, texts[:200])) else ():
        written = parse_written(text.lstrip("~≈<>≤ "))
        own = _cell_unit(text)
        if not (written and (own or kinds or unit)):
            continue
        numbers += any(written.readings.values())  # A column of zeros has nothing to lose.
        kinds += [OF_MEASURE[own.measure]] if own and OF_MEASURE[own.measure] not in kinds else []
        if (stated := own or unit) and OF_MEASURE[stated.measure] == POWER:
            value = written.readings.get(POINT, next(iter(written.readings.values())))
            kw = (kw or 0) + min(float(abs(value)), MAX_NUMBER) * float(stated.size) / 1_000
    if not numbers:
        return None
    looks_like = OF_MEASURE[unit.measure] if unit and kinds[:1] != [LIMIT] else kinds[0]
    return _Figures(column, looks_like, None if kw is None else round(kw, 6))


def _header_unit(layout: Layout, column: Column) -> Unit | None:
    above = (
        cells[column.index] for _, cells in layout.grid.rows[layout.header : layout.start + 1] if cells[column.index :]
    )
    whole = [*BRACKETED.findall(column.header), *(text_of(cell).strip("()[]") for cell in above)]
    parts = [word for word in re.findall(r"[^\W\d_]+", column.header) if word.casefold() not in AMBIGUOUS_SYMBOLS]
    units = map(find_unit, [*(text for text in whole if text.casefold() not in AMBIGUOUS_SYMBOLS), *parts])
    return next((unit for unit in units if unit and unit.measure in OF_MEASURE), None)


def _cell_unit(text: str) -> Unit | None:
    written = parse_written(text.lstrip("~≈<>≤ ")) if text[-1:].isalpha() else None
    unit = find_unit(written.rest) if written and written.rest.casefold() not in AMBIGUOUS_SYMBOLS else None
    return unit if unit and unit.measure in OF_MEASURE else None
