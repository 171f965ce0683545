"""Loose ways of naming other records, settled by the names that the files define."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from inventory.files.cells import DASHES, NOT_GIVEN
from inventory.files.entries import Sheet
from inventory.files.listing import LISTS
from inventory.files.meanings import MOST_ASKED, ask_meaning
from inventory.files.model import Options
from inventory.sitefile.fields import Document, Field, Kind, Record
from inventory.sitefile.problems import shown
from inventory.sitefile.schema import SCENARIO_TABLES

NOBODY = (NOT_GIVEN | DASHES) - {"na"}  # NA is a usual name
SEPARATORS = re.compile(r"\s*[,;\n]\s*|\s+(?:[+&/]|and)\s+")
IN_CATALOGUE = ("server_profiles", "rack_types", "switch_models", "rack_pdus")
DERIVED = ("halls", "racks", "device_types", "positions")  # from a list that names them
Tables = dict[str, list[Record]]


class _Names:
    """The names of one table. Where several differ only in case or spacing, each must be written exactly."""

    def __init__(self, names: Iterable[str | None]) -> None:
        self.exact = {name for name in names if name}
        counts = Counter(map(_folded, self.exact))
        self.loose = {key: name for name in self.exact if counts[key := _folded(name)] == 1}
        self.ambiguous = counts.keys() - self.loose.keys()

    def find(self, text: str) -> str | None:
        return text if text in self.exact else self.loose.get(_folded(text))

    def adopt(self, text: str) -> None:
        """The first spelling stands for the others."""
        if _folded(text) not in self.ambiguous:
            self.loose[_folded(text)] = text


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


class References:
    def __init__(self, sheets: list[Sheet], options: Options, note: Callable[[str], object]) -> None:
        self.options, self.note = options, note
        self.tables: Tables = {}
        for sheet in sheets:
            self.tables.setdefault(sheet.table.name, []).extend(entry.record for entry in sheet.entries)
        self.names: dict[str, _Names] = {}
        self.stored: Document | None = None

    def settle(self, sheet: Sheet) -> None:
        """`a, b` is two feeds and a dash is no parent, unless something has that very name."""
        for field in sheet.table.fields:
            target = field.reference or {"hall": "halls", "row": "positions"}.get(field.name)
            if target and field.kind in (Kind.NAME, Kind.LIST) and (sheet.layout.giving(field.name)):
                self._settle(sheet, field, target)

    def _names(self, target: str) -> _Names:
        if target not in self.names:
            if self.stored is None:
                self.stored = self.options.current() if self.options.updating else {}
            records = [*self.tables.get(target, ()), *self.stored.get(target, ())]
            self.names[target] = _Names(record.get("row" if target == "positions" else "name") for record in records)
        return self.names[target]

    def _settle(self, sheet: Sheet, field: Field, target: str) -> None:
        records = [entry.record for entry in sheet.entries if entry.record.get(field.name) is not None]
        is_list = field.kind is Kind.LIST
        texts = Counter(
            text for record in records for text in (record[field.name] if is_list else [record[field.name]])
        )
        key = "row" if target == "positions" else "name"
        defined = {record.get(key) for record in self.tables.get(target, ())} if texts else set()
        meant = {text: self._meant(sheet, field, target, text, texts[text]) for text in texts if text not in defined}
        for record in records if meant else ():
            value = record[field.name]
            if is_list:
                record[field.name] = [name for text in value for name in meant.get(text, [text])]
            elif value in meant:
                record[field.name] = meant[value][0] if meant[value] else None

    def _meant(self, sheet: Sheet, field: Field, target: str, text: str, rows: int) -> list[str]:
        names, columns = self._names(target), sheet.layout.giving(field.name)
        if target in IN_CATALOGUE and sheet.table.name in SCENARIO_TABLES:
            return [text]
        if name := names.find(text):
            if name != text:
                self.note(f"{sheet.title}: '{shown(text)}' is read as '{shown(name)}'.")
            return [name]
        is_listed = sheet.table.name in LISTS
        if text.casefold() in NOBODY and not field.always_required and (target in self.tables or is_listed):
            return []
        if field.kind is Kind.LIST and all(parts := [names.find(part) for part in SEPARATORS.split(text[:2_000])]):
            return [part for part in parts if part]
        if is_listed and target in DERIVED:
            names.adopt(text)
        derivable = target in IN_CATALOGUE or (is_listed and target in DERIVED and not names.exact)
        if not derivable and target not in ("positions", "device_types") and sheet.unknown_names < MOST_ASKED:
            sheet.unknown_names += 1
            column = next((each for each in columns if any(text in cell for cell in sheet.layout.texts(each))), None)
            if column:
                ask_meaning(sheet.asker, column, text, rows)
        return [text]
