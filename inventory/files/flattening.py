"""A site document as plain tables of cells, which workbooks and CSV files both write."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from inventory.files.escaping import extra_text, guard, join_list
from inventory.files.vocabulary import SCENARIO_SHEET
from inventory.sitefile.fields import EXTRA_PREFIX, Document, Field, Kind, Record, Table
from inventory.sitefile.schema import ALL_TABLES, FORMAT, SCENARIO, SCENARIO_SECTIONS, SITE, records_of

Value = str | bool | int | float | None
ON_SCENARIO_SHEET = ("site", "format")


@dataclass
class FlatTable:
    table: Table
    records: list[Record]
    fields: tuple[Field, ...]

    def __post_init__(self) -> None:
        names = dict.fromkeys(name for record in self.records for name in record)
        self.extras = [name for name in names if name.startswith(EXTRA_PREFIX) and name not in self.table.by_name]

    @property
    def header(self) -> list[str]:
        extras = (name if name == name.strip() and name.isprintable() else _quoted(name) for name in self.extras)
        return [*(field.name for field in self.fields), *extras]

    def rows(self, *, formulas: bool) -> Iterator[list[Value]]:
        """`formulas` also guards text that a spreadsheet would run, for files whose cells have no type."""
        for record in self.records:
            row = [_value(field, record[field.name]) if field.name in record else None for field in self.fields]
            row += [extra_text(record[name]) if name in record else None for name in self.extras]
            first = next((index for index, value in enumerate(row) if value is not None), 0)
            yield [
                guard(value, formulas=formulas, leads_row=index == first) if isinstance(value, str) else value
                for index, value in enumerate(row)
            ]


def _quoted(name: str) -> str:
    return f'"{extra_text([name])[2:-2]}"'


def _value(field: Field, value: Any) -> Value:
    if field.kind is Kind.LIST:
        return join_list(value)
    if field.kind is Kind.CURVE:
        # A curve is text, in which just three decimals would look like thousands.
        return "|".join(f"{at}{'0' * (str(at)[-4:-3] == '.')}:{then}" for at, then in value)
    return value


def flatten(document: Document, *, empty_tables: bool = False) -> list[FlatTable]:
    scenario = document.get(SCENARIO.name, {})
    named = {"site": document["site"], "format": document.get("format", FORMAT)}
    fields = (*(SITE.by_name[name] for name in ON_SCENARIO_SHEET), *SCENARIO.fields)
    flat = [FlatTable(SCENARIO_SHEET, [scenario | named], fields)]
    settings = {
        name: value for name, value in document.items() if name.startswith(EXTRA_PREFIX) or name in SITE.by_name
    }
    if empty_tables or settings.keys() - named.keys():
        fields = tuple(field for field in SITE.fields if field.name not in named)
        flat.append(FlatTable(SITE, [settings], fields))
    listed = [(table, records_of(document, name)) for name, table in ALL_TABLES.items()]
    listed += [(table, [scenario[name]] if name in scenario else []) for name, table in SCENARIO_SECTIONS.items()]
    return flat + [FlatTable(table, records, table.fields) for table, records in listed if records or empty_tables]
