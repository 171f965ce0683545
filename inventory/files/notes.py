"""Everything that a sheet held and the site does not, so that nothing is left out unseen."""

from collections.abc import Iterator
from itertools import islice

from inventory.files.asking import counted, listed
from inventory.files.entries import Sheet
from inventory.files.grid import column_letter, text_of
from inventory.files.headers import Column, Layout
from inventory.files.model import LeftOut
from inventory.files.vocabulary import OTHER_WORDS, likely_field
from inventory.sitefile.fields import Kind
from inventory.sitefile.problems import did_you_mean, shown


def _rows(numbers: list[int]) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listed(numbers)}"


def samples(layout: Layout, column: Column) -> tuple[str, ...]:
    rows = islice(layout.grid.rows, layout.start, None)
    texts = (
        text_of(cells[column.index]) for _, cells in rows if column.index < len(cells) and cells[column.index] != ""
    )
    return tuple(shown(text) for text in islice(filter(None, texts), 3))


def describe_unknown(layout: Layout) -> str:
    """What an unrecognised sheet looks like."""
    headers = listed(dict.fromkeys(shown(column.header) for column in layout.columns if column.header))
    number, count = layout.grid.rows[layout.header][0], len(layout.grid.rows) - layout.start
    return f"Its header seems to be row {number} ({headers}), above {counted(count, 'more row')}."


def left_out_of(sheet: Sheet) -> Iterator[LeftOut]:
    for (why, hall), skipped in sheet.skipped.items():
        numbers = sorted(set(skipped.numbers))
        what = f"{sheet.title}: {_rows(numbers)}" if numbers else f"{sheet.title}: stated load"
        yield LeftOut(what, why, len(numbers), None if skipped.kw is None else round(skipped.kw, 6), hall)


def warnings_on(sheet: Sheet) -> Iterator[str]:
    """A figure that is an error in an .xls looks like one that is not given."""
    for column, field in sheet.layout.mapped if sheet.layout.grid.hides_errors else ():
        blank = [entry.number for entry in sheet.entries if field.name not in entry.record]
        unused = len(blank) == len(sheet.entries) and column.header == field.name
        if field.kind is Kind.NUMBER and blank and not unused:
            yield (
                f"{sheet.title}: '{shown(column.header)}' is empty in {_rows(sorted(set(blank)))}. In an .xls file, "
                "an error such as #REF! looks the same. Save it as .xlsx to be sure."
            )


def notes_on(sheet: Sheet, asked: set[int]) -> Iterator[str]:
    """Columns that are `asked` about get a question and no note."""
    title, layout, table, grid = sheet.title, sheet.layout, sheet.table, sheet.layout.grid
    if above := [number for number, _ in grid.rows[: layout.header]]:
        yield f"{title}: {_rows(above)} left out (above the header)."
    for column in layout.columns:
        if column.field is None and column.index not in asked and (column.header or samples(layout, column)):
            name = f"'{shown(column.header)}'" if column.header else "with no header"
            where = f"row {column.index + 1}" if layout.upright else f"column {column.letter}"
            unused = table.by_name.keys() - {field.name for _, field in layout.mapped}
            hint = did_you_mean(likely_field(table, column.header), unused)
            yield f"{title}: {where} {name} was left out. {hint}".strip()
    for column, field in layout.mapped:
        if column.rank <= OTHER_WORDS and field.kind is Kind.NUMBER:
            yield f"{title}: '{shown(column.header)}' is read as {field.name}. {field.help}"
    for left in left_out_of(sheet):
        yield f"{left.what} left out ({left.why}){f', with {left.kw:,.1f} kW' if left.kw else ''}."
    for header, text in sheet.placeholders.items():
        yield f"{title}: '{text}' under '{shown(header)}' is read as not given."
    hidden = sorted({entry.number for entry in sheet.entries} & grid.hidden_rows)
    if hidden or (grid.hidden and sheet.entries):
        yield f"{title}: hidden rows are imported too ({listed(hidden) or 'the whole sheet'})."
    for index, number in grid.repeated.items():
        if layout.columns[index:] and layout.columns[index].field and any(e.number == number for e in sheet.entries):
            cell = f"{column_letter(index)}{number}"
            yield f"{title}: a merged number, as in {cell}, counts in full for each row that it covers."
