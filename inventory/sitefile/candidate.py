"""A site while it is being checked: its well-formed values, and what was wrong with the others."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from inventory.sitefile import sizes
from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import EXTRA_PREFIX, Record, Table
from inventory.sitefile.positions import SpanIndex, limits_weight
from inventory.sitefile.problems import Findings, InputProblem, did_you_mean, shown
from inventory.sitefile.schema import ALL_TABLES, SCENARIO, SCENARIO_SECTIONS, SITE
from inventory.sitefile.values import BadValue, clean_extra, clean_text, clean_value, is_blank, sort_of

EVERY_TABLE = ALL_TABLES | SCENARIO_SECTIONS | {"site": SITE, "scenario": SCENARIO}
MOST_HINTS = 40
SINGLE_RECORDS = frozenset({"site", "scenario", *SCENARIO_SECTIONS})


class Candidate:
    """Each table keeps one record for each record of the input, so an index names the same record in both.

    A bad value is left out and remembered, so that one mistake gives one message and later checks need no guards
    against wrong types. The top level, the scenario and its sections are held as tables of one record.
    """

    def __init__(self) -> None:
        self.findings = Findings()
        self.tables: dict[str, list[Record]] = {name: [] for name in EVERY_TABLE}
        self._refused: set[tuple[str, int | None, str | None]] = set()
        self._doubtful_rows: set[tuple[str | None, str | None]] = set()
        self._hints = 0
        self._named: dict[str, dict[str, Record]] = {}

    def each(self, table: str, *needed: str) -> Iterator[tuple[int, Record]]:
        """The records that have all the `needed` fields."""
        wanted = frozenset(needed)
        return ((index, record) for index, record in enumerate(self.tables[table]) if wanted <= record.keys())

    def named(self, table: str) -> dict[str, Record]:
        if table not in self._named:
            self._named[table] = {record["name"]: record for record in self.tables[table][::-1] if "name" in record}
        return self._named[table]

    def append(self, table: str, record: Record) -> None:
        self.tables[table].append(record)
        self.named(table)[record["name"]] = record

    def clear(self, table: str) -> None:
        self.tables[table] = []
        self._named.pop(table, None)
        self._refused = {entry for entry in self._refused if entry[0] != table}

    @cached_property
    def spans(self) -> SpanIndex:
        return SpanIndex(span for _, span in self.each("positions", "hall", "row", "first"))

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.tables)

    @cached_property
    def limits_weight(self) -> bool:
        return limits_weight(self.tables)

    def lacks(self, table: str, index: int, field: str) -> bool:
        """Whether a value is really absent, rather than refused."""
        if field in self.tables[table][index]:
            return False
        return (table, index, field) not in self._refused and (table, index, None) not in self._refused

    def is_unreadable(self, table: str) -> bool:
        return (table, None, None) in self._refused

    def doubts_row(self, hall: str, row: str) -> bool:
        """Whether a faulty span may have been meant to hold this row's missing positions."""
        possible = {(hall, row), (hall, None), (None, row), (None, None)}
        return self.is_unreadable("positions") or not possible.isdisjoint(self._doubtful_rows)

    def lacks_row(self, hall: str, row: str) -> bool:
        """Whether a known hall certainly has no positions in this row."""
        return hall in self.named("halls") and (hall, row) not in self.spans.rows and not self.doubts_row(hall, row)

    def require(self, table: str, index: int, needs: dict[str, str]) -> None:
        """Each field that is given needs the field that it maps to."""
        for given, needed in needs.items():
            if given in self.tables[table][index] and self.lacks(table, index, needed):
                self.report(table, index, needed, f"It is missing, and {given} needs it.", _how_to_give(table, needed))

    def hint(self, name: str, known: Collection[str]) -> str:
        """Finding a close name is slow, so only the first few problems get one."""
        self._hints += 1
        return did_you_mean(name, known) if self._hints <= MOST_HINTS else ""

    def report(self, table: str, index: int, field: str | None, message: str, remedy: str, value: Any = None) -> None:
        record = self.tables[table][index]
        single = table in SINGLE_RECORDS
        self._refused.add((table, index, field))
        if table == "positions" and field in (None, "hall", "row", "first", "last"):
            self._doubtful_rows.add((None if field == "hall" else record.get("hall"), record.get("row")))
        self.findings.add(
            InputProblem(
                table=table,
                index=None if single else index,
                record=None if single else EVERY_TABLE[table].title_of(record) or None,
                field=field,
                value=record.get(field or "") if value is None else value,
                message=message,
                remedy=remedy,
            )
        )

    def read_table(self, table: Table, raw: Any) -> None:
        if is_blank(raw):
            return
        if not isinstance(raw, list | tuple):
            self._refused.add((table.name, None, None))
            message = f"A table must be a list of records, not {sort_of(raw)}."
            self.findings.add(
                InputProblem(table=table.name, value=raw, message=message, remedy="Write it as [{...}, ...].")
            )
            return
        for record in raw:
            self.read_record(table, record)

    def read_record(self, table: Table, raw: Any, nested: Collection[str] = ()) -> None:
        """`nested` names the keys that hold tables, which the caller reads."""
        record: Record = {}
        records = self.tables[table.name]
        records.append(record)
        index = len(records) - 1
        if not isinstance(raw, dict):
            message = f"A record must be an object, not {sort_of(raw)}."
            self.report(table.name, index, None, message, 'Write it as {"field": value, ...}.', raw)
            return
        faults = []
        for name, value in raw.items():
            if name in nested or (is_blank(value) and (name in table.by_name or _is_extra(name))):
                continue
            try:
                field = table.by_name.get(name)
                record[name] = clean_value(field, value) if field else _clean_unknown(table, name, value, nested)
            except BadValue as fault:
                faults.append((str(shown(name)), fault, value))
                if len(faults) > sizes.MAX_PROBLEMS:
                    break
        # Reported last, so that each message carries the record's name wherever that stood.
        for name, bad, value in faults:
            self.report(table.name, index, name, bad.message, bad.remedy, value)
        self._check_required(table, index)

    def _check_required(self, table: Table, index: int) -> None:
        for field in table.required:
            if not self.lacks(table.name, index, field.name):
                continue
            if not field.unless:
                self.report(table.name, index, field.name, "It is missing.", _how_to_give(table.name, field.name))
            elif field.unless in table.by_name and self.lacks(table.name, index, field.unless):
                self.report(table.name, index, field.name, "It is missing.", f"Give {field.name} or {field.unless}.")


def _how_to_give(table: str, field: str) -> str:
    return f"Give {field}. {EVERY_TABLE[table].by_name[field].help}"


def _is_extra(name: Any) -> bool:
    return isinstance(name, str) and name.startswith(EXTRA_PREFIX)


def _clean_unknown(table: Table, name: Any, value: Any, nested: Collection[str]) -> Any:
    if _is_extra(name):
        clean_text(name, sizes.MAX_NAME_LENGTH)
        return clean_extra(value)
    hint = did_you_mean(str(shown(name)), [*table.by_name, *nested])
    raise BadValue("There is no such field.", f"{hint}To keep data of your own, start the field's name with x_.")
