"""Importing from NetBox again: a three-way merge of the last import, the stored site and the new import."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inventory.netbox import marks
from inventory.netbox.marks import GIVEN
from inventory.sitefile.fields import Document, Key, Record, Table
from inventory.sitefile.positions import SpanIndex, extent_of, span_of, with_span, without
from inventory.sitefile.provenance import assumed_of
from inventory.store.deletions import keep_deleted, marks_by_holder
from inventory.store.edits import Edit, Entry
from inventory.store.fingerprints import (
    MOST_HELD,
    checksum,
    fingerprint,
    given_to,
    held_by,
    numbers_given,
    plain,
    row_marks,
)
from inventory.store.position_merging import segments
from inventory.store.references import names_in_use, renamed_in
from inventory.store.released_imports import ReleasedImport

Match = Callable[[Table, list[Entry], Sequence[Any]], dict[int, Entry]]

NOT_COMPARED = frozenset({GIVEN, "assumed", "caveats", "format", "first", "last"})
# NetBox has no field for these, so a new figure that is no guess is the planner's own, newer answer.
ANSWERED = {
    "halls": {"power_kw", "cooling_kw"},
    "power_nodes": {"capacity_kw", "common", "power_factor"},
    "cooling_zones": {"capacity_kw"},
    "device_types": {"power_watts"},
    "positions": {"max_kg"},
    "scenario": {"redundancy", "replace_cabinets"},
    "builds": {"server_profile", "rack_type", "min_servers", "max_servers"},
}
CONFLICTS_NAMED = 5


class Reimport:
    """`settings` are what the reader put under `marks.IMPORT`."""

    def __init__(self, edit: Edit, settings: Record, match: Match, *, deletes_missing: bool) -> None:
        self._edit, self._settings, self._match, self._deletes_missing = edit, settings, match, deletes_missing
        self._is_partial, self._replaces_edits = settings.get("partial"), settings.get("replace_edits")
        is_released = bool(edit.head.stored) and GIVEN not in edit.head.record
        is_released &= marks.SITE in edit.head.record or edit.head_table.name == "scenario"
        self._released = ReleasedImport(edit.document(), settings.get("carriers", ())) if is_released else None
        # For each table, the names that the planner gave in place of NetBox's.
        self._renamed: dict[str, dict[str, str]] = {}
        self._originals: dict[str, dict[str, str]] = {}
        self._conflicts: list[str] = []
        self._held: dict[tuple[str, Key], list[str]] = {}

    def with_edits(self, raw: Document) -> Document:
        """The new import with the planner's edits in it, to be laid over the stored site."""
        edit, tables, self._held = self._edit, {}, marks_by_holder(raw)
        for name, table in edit.schema.items():
            if name in raw:
                tables[name] = list(self._spans(table, raw) if name == "positions" else self._table(table, raw))
        new = {name: value for name, value in raw.items() if name not in edit.schema}
        head = self._record(edit.head_table, edit.head.record if edit.head.stored else None, new)
        if edit.head_table.name == "site":
            head["caveats"] = [*(raw.get("caveats") or ()), *self._conflict_caveat()] or None
        return head | tables

    def _conflict_caveat(self) -> Iterator[str]:
        if conflicts := sorted(self._conflicts):
            more = f"; and {len(conflicts) - CONFLICTS_NAMED:,} more" if len(conflicts) > CONFLICTS_NAMED else ""
            named = "; ".join(conflict[:150] for conflict in conflicts[:CONFLICTS_NAMED]).replace("|", "/")
            yield f"Edits were kept although NetBox has changed too: {named}{more}."

    def _table(self, table: Table, raw: Document) -> Iterator[Record]:
        records, entries = raw[table.name], self._edit.entries[table.name]
        matches = self._match(table, entries, records) if entries else {}
        taken = set(matches.values())
        # A record that the planner renamed still has the checksum of its old name.
        others = {part: entry for entry in entries if entry not in taken for part in given_to(entry.record)}
        renamed = self._renamed.setdefault(table.name, {})
        for index, record in enumerate(records if entries else ()):
            name = checksum("name", record.get("name"))
            if index not in matches and name in others and "external_id" not in others[name].record:
                matches[index] = others.pop(name)
            stored = matches[index].record if index in matches else {}
            if stored.get("name") != record.get("name") and name in given_to(stored):
                renamed[record["name"]] = stored["name"]
        self._originals[table.name] = {own: name for name, own in renamed.items()}
        for index, record in enumerate(records):
            yield self._record(table, matches[index].record if index in matches else None, record)

    def _spans(self, table: Table, raw: Document) -> Iterator[Record]:
        """Free floor that the planner deleted stays deleted, so each span remembers the numbers of its row."""
        stored = SpanIndex(entry.record for entry in self._edit.entries[table.name])
        in_use = {(rack["hall"], rack["row"], rack["number"]) for rack in raw.get("racks", ())}
        for (hall, row), spans in SpanIndex(raw[table.name]).rows.items():
            own_hall = self._own_names(table, spans[0]).get("hall", hall)
            now = row_marks(spans)
            before = set() if self._replaces_edits else numbers_given(stored.rows.get((own_hall, row), ()))
            for span in spans:
                under = list(stored.touching(own_hall, row, span_of(span)))
                parts = sorted(segments(span_of(span), under), key=lambda part: part[0])
                for extent, old in parts:
                    if old or extent[0] not in before or (hall, row, extent[0]) in in_use:
                        merged = self._record(table, old or None, span if len(parts) == 1 else with_span(span, *extent))
                        yield merged | {GIVEN: " ".join([merged[GIVEN], *now])}

    def _record(self, table: Table, stored: Record | None, new: Record) -> Record:
        checksums = {
            field: checksum(field, value)
            for field, value in new.items()
            if field not in NOT_COMPARED and value is not None
        }
        merged = new | self._own_names(table, new)
        if stored is not None and (GIVEN in stored or self._released):
            base, guesses = given_to(stored), assumed_of(new)
            for field in (stored.keys() | new.keys()) - NOT_COMPARED:
                if plain(stored.get(field)) == plain(merged.get(field)):
                    continue
                if self._is_partial and (new.get(field) is None or field in guesses):
                    # The lists that are missing this time may have given it.
                    merged[field], checksums[field] = stored.get(field), checksum(field, stored.get(field))
                    if checksums[field] not in base:
                        del checksums[field]
                elif self._keeps(table, stored, new, field, base):
                    if base and field not in guesses and field in checksums and checksums[field] not in base:
                        self._note_conflict(table, stored, field, new[field])
                        del checksums[field]  # It stays a conflict until one side gives way.
                    merged[field] = stored.get(field)
                else:
                    merged.setdefault(field, None)
            if "assumed" in table.by_name:
                merged["assumed"] = self._assumptions(stored, new, base) or None
        notes = (checksum("assumed", note) for note in new.get("assumed") or ())
        held = set(self._held.get((table.name, table.key_of(new)), ()))
        if stored and self._is_partial and not self._deletes_missing:
            held |= held_by(stored)  # The lists that are missing this time may have given them.
        return merged | {GIVEN: fingerprint([*checksums.values(), *notes, *sorted(held)[:MOST_HELD]])}

    def _own_names(self, table: Table, new: Record) -> Record:
        own = {}
        for field in table.references:
            if (names := self._renamed.get(field.reference or "")) and (value := new.get(field.name)):
                own[field.name] = renamed_in(value, names)
        if new.get("name") in self._renamed.get(table.name, {}):
            own["name"] = self._renamed[table.name][new["name"]]
        return own

    def _keeps(self, table: Table, stored: Record, new: Record, field: str, base: set[str]) -> bool:
        """Whether a stored value that differs from the new one is an edit that stays."""
        old, value = stored.get(field), new.get(field)
        is_answer = field in ANSWERED.get(table.name, ()) and value is not None and field not in assumed_of(new)
        if self._replaces_edits and field in new:
            return False
        if not base:
            if is_answer and old is not None and not self._settings.get("new_answers"):
                return True
            return self._released is not None and not self._released.gave(table.name, stored, new, field)
        if old is None:
            return checksum(field, value) in base
        if checksum(field, self._netbox_names(table, field, old)) in base:
            return False
        return not is_answer or checksum(field, value) in base

    def _netbox_names(self, table: Table, field: str, value: Any) -> Any:
        reference = table.by_name[field].reference if field in table.by_name else None
        return renamed_in(value, self._originals.get(reference, {})) if reference else value

    def _note_conflict(self, table: Table, stored: Record, field: str, value: Any) -> None:
        if field in table.by_name and field != "description":
            what = f"{table.by_name[field].label.lower()} of {table.label} {table.title_of(stored)}"
            self._conflicts.append(f"{what} is {stored.get(field)}, not {value}")

    def _assumptions(self, stored: Record, new: Record, base: set[str]) -> list[str]:
        """A guess that the planner confirmed stays confirmed. Validation drops notes on figures that were not taken."""
        old, is_strict = stored.get("assumed") or [], self._replaces_edits
        notes = [n for n in new.get("assumed") or () if n in old or is_strict or checksum("assumed", n) not in base]
        own = [n for n in old if self._is_partial or checksum("assumed", n) not in base]
        return list(dict.fromkeys([*own, *notes]))

    def withdraw(self, scenarios: Sequence[Edit]) -> None:
        """After the merge: deletes what the last import worked out and this one does not, such as added floor.

        NetBox's own objects go only when the planner asks, or when their cabinet is now offered as free.
        """
        edit, edits = self._edit, [self._edit, *scenarios]
        if "positions" in edit.schema and not self._replaces_edits:
            keep_deleted(edit)
        if self._is_partial or "positions" not in edit.schema:
            return
        stand_ins = (e for e in self._lacking("devices") if "device_type" not in e.record and not e.record["height_u"])
        edit.delete("devices", set(stand_ins))
        self._empty_cabinets()
        self._withdraw_floor(edits)
        for name in ("cooling_zones", "power_nodes"):
            while unused := self._unused(name, edits):
                edit.delete(name, unused)
        edit.delete("halls", self._unused("halls", edits))

    def _lacking(self, table: str) -> Iterator[Entry]:
        for entry in self._edit.entries[table]:
            is_own = GIVEN in entry.record or (self._released and self._released.made_up(table, entry.record))
            if entry.source is None and is_own and (table != "devices" or "height_u" in entry.record):
                yield entry

    def _unused(self, table: str, edits: Sequence[Edit]) -> set[Entry]:
        lacking = [entry for entry in self._lacking(table) if "external_id" not in entry.record]
        used = names_in_use(edits, self._edit.schema[table]) if lacking else set()
        return {entry for entry in lacking if entry.record["name"] not in used}

    def _empty_cabinets(self) -> None:
        edit, offered = self._edit, set(self._settings.get("offered") or ())

        def is_offered(entry: Entry) -> bool:
            record = entry.record
            is_named = not offered.isdisjoint((record.get("external_id"), record.get("name")))
            is_imported = GIVEN in record or self._released is not None
            has_load = record.get("power_kw") or record.get("power_watts")
            has_edit = has_load and not any(
                checksum(field, has_load) in given_to(record) for field in ("power_kw", "power_watts")
            )
            return entry.source is None and is_named and is_imported and not has_edit

        inside = [*edit.entries["devices"], *edit.entries["reserved_units"]]
        held = {entry.record.get("rack") for entry in inside if not is_offered(entry)}
        racks = {entry for entry in edit.entries["racks"] if is_offered(entry) and entry.record["name"] not in held}
        names = {entry.record["name"] for entry in racks}
        edit.delete("devices", {entry for entry in edit.entries["devices"] if entry.record.get("rack") in names})
        edit.delete("racks", racks)

    def _withdraw_floor(self, edits: Sequence[Edit]) -> None:
        """Positions that a rack, a pin or a reservation holds stay."""
        held: dict[tuple[str, str], list[tuple[int, int]]] = {}
        for edit in edits:
            for name in ("racks", "pins", "reservations"):
                for record in (entry.record for entry in edit.entries.get(name, ())):
                    if extent := extent_of(record):
                        held.setdefault((record["hall"], record["row"]), []).append(extent)
        doomed, remains = set(), []
        for entry in self._lacking("positions"):
            span = entry.record
            if free := list(without(span_of(span), sorted(held.get((span["hall"], span["row"]), ())))):
                doomed.add(entry)
                remains += [with_span(span, *extent) for extent in without(span_of(span), free)]
        self._edit.delete("positions", doomed)
        self._edit.entries["positions"] += map(Entry, remains)
