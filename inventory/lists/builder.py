"""A list while it becomes a site: its records, the stored site that they may update, and the answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from inventory.files.asking import Asker, answers_in
from inventory.files.model import LeftOut, Options, Reading
from inventory.lists.loads import without_blanks
from inventory.sitefile.fields import Document, Key, Record
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.sizes import MAX_NAME_LENGTH

ANSWERS, HALLS = "x_list_answers", "x_list_halls"  # on the site; the halls are those whose floor a list gave
# A copy of the figure that an answer put on a record. While the figure equals it, nobody has edited it.
ASKED = "x_asked"
CONTENTS = ("racks", "devices", "device_types", "rack_types", "reserved_units")


class ListBuilder:
    def __init__(self, reading: Reading, options: Options) -> None:
        self.reading, self.document = reading, reading.document
        self.given = {name for name, records in self.document.items() if isinstance(records, list)}
        self.is_update = options.updating
        self.stored: Document = options.current() if options.updating else {}
        self.earlier = self._earlier_answers()
        self.asker = Asker(reading, options.answers, self.earlier)
        listed, spans = self.stored.get(HALLS), self.stored.get("positions", ())
        floored = dict.fromkeys(span["hall"] for span in spans)
        self.listed_halls = [name for name in floored if isinstance(listed, list) and name in listed]
        self.has_floor = bool(self.records("positions")) or len(floored) > len(self.listed_halls)

    def _earlier_answers(self) -> dict[str, str]:
        """A budget that was edited since is the newer answer."""
        answers = answers_in(self.stored, ANSWERS)
        zones = {zone["name"]: zone for zone in self.stored.get("cooling_zones", ())}
        for hall in self.stored.get("halls", ()) if ANSWERS in self.stored else ():
            liquid = zones.get(f"{hall['name']} liquid", {})
            figures = ("power_kw", hall, "power_kw"), ("cooling_kw", hall, "cooling_kw")
            for key, record, field in (*figures, ("liquid_kw", liquid, "capacity_kw")):
                if field in record and field not in assumed_of(record):
                    # With its unit, 12.345 cannot be taken for thousands.
                    text = str(record[field])
                    answers[f"{key}:{hall['name']}"] = text + " kW" * (text[-4:-3] == ".")
        return answers

    def records(self, table: str) -> list[Record]:
        return self.document.get(table) or []

    def add(self, table: str, record: Record) -> Record:
        self.document.setdefault(table, []).append(record)
        return record

    @cached_property
    def _stored_by(self) -> dict[tuple[str, str, str], Record]:
        return {
            (table, field, record[field]): record
            for table in CONTENTS
            for record in self.stored.get(table, ())
            for field in ("name", "external_id")
            if field in record
        }

    def stored_as(self, table: str, record: Record) -> Record:
        """The stored record that this one updates, or an empty one."""
        if not self.stored:
            return {}
        found = (self._stored_by.get((table, field, record.get(field, ""))) for field in ("external_id", "name"))
        return next(filter(None, found), {})

    def whole(self, table: str, record: Record) -> Record:
        """The record as it will be stored."""
        stored = self.stored_as(table, record)
        return without_blanks(stored | record if stored else record)

    def contents(self, *names: str) -> Document:
        """The racks and what is in them, or the named tables of these, as they will be stored."""
        tables = {}
        for table in names or CONTENTS:
            updated = {id(self.stored_as(table, record)) for record in self.records(table) if self.stored}
            gone = self.reading.withdrawn.get(table, set())
            kept = [r for r in self.stored.get(table, ()) if id(r) not in updated and (r["name"],) not in gone]
            tables[table] = kept + [self.whole(table, record) for record in self.records(table)]
        return tables

    def withdraw(self, table: str, keys: Iterable[Key]) -> None:
        if keys := set(keys):
            self.reading.withdrawn.setdefault(table, set()).update(keys)

    def rows_of(self, racks: Sequence[Record], devices: Sequence[Record]) -> int:
        """A row with a quantity made several records, and a rack that only devices name has no row of its own."""
        rows = set()
        for table, records in (("racks", racks), ("devices", devices)):
            indexes = self._indexes[table]
            origins = (self.reading.origins.get((table, indexes.get(id(record), -1))) for record in records)
            rows |= {origin[:3] for origin in origins if origin}
        return len(rows)

    @cached_property
    def _indexes(self) -> dict[str, dict[int, int]]:
        return {name: {id(record): at for at, record in enumerate(self.records(name))} for name in ("racks", "devices")}

    def stated_kw(self, racks: Sequence[Record], devices: Sequence[Record]) -> float | None:
        """A rack's own figure covers its devices."""
        stating = [rack for rack in racks if rack.get("power_kw") is not None]
        names = {rack.get("name") for rack in stating} - {None}
        watts = [self._watts(device) for device in devices if device.get("rack") not in names]
        figures = [*(rack["power_kw"] for rack in stating), *(each / 1000 for each in watts if each is not None)]
        return round(sum(figures), 6) if figures else None

    def _watts(self, device: Record) -> float | None:
        if device.get("power_watts") is not None:
            return device["power_watts"]
        return self._type_watts.get(device.get("device_type"))

    @cached_property
    def _type_watts(self) -> dict[str | None, float | None]:
        kinds = [*self.stored.get("device_types", ()), *self.records("device_types")]
        return {kind.get("name"): kind.get("power_watts") for kind in kinds if "power_watts" not in assumed_of(kind)}

    def leave_out(
        self, what: str, why: str, racks: Sequence[Record], devices: Sequence[Record], hall: str = ""
    ) -> None:
        """Lists the records. It is for the caller to `drop` them, all at once."""
        self.reading.left_out.append(
            LeftOut(what, why, self.rows_of(racks, devices), self.stated_kw(racks, devices), hall)
        )

    def drop(self, table: str, doomed: Iterable[Record]) -> None:
        if ids := set(map(id, doomed)):
            self.rebuild(
                table, [(at, record) for at, record in enumerate(self.records(table)) if id(record) not in ids]
            )

    def rebuild(self, table: str, records: Sequence[tuple[int, Record]]) -> None:
        """Each record comes with its old index, so that a problem still names its row in the file."""
        reading = self.reading
        origins = {key: origin for key, origin in reading.origins.items() if key[0] != table}
        moved: dict[int, int] = {}
        for new, (old, _) in enumerate(records):
            moved.setdefault(old, new)
            if (table, old) in reading.origins:
                origins[table, new] = reading.origins[table, old]
        reading.origins, self.document[table] = origins, [record for _, record in records]
        reading.problems[:] = [
            problem if problem.table != table or problem.index is None else replace(problem, index=moved[problem.index])
            for problem in reading.problems
            if problem.table != table or problem.index is None or problem.index in moved
        ]
        self.__dict__.pop("_indexes", None)


def unique(name: str, taken: dict[str, int]) -> str:
    """`taken` holds the names in use, each with the number of its last copy."""
    name = stem = name[: MAX_NAME_LENGTH - 10].strip()
    while name in taken:
        taken[stem] += 1
        name = f"{stem} ({taken[stem]})"
    taken[name] = 1
    return name


def is_asked(record: Record, field: str) -> bool:
    return ASKED in record and record[ASKED] == record.get(field)


def forget(record: Record, field: str) -> None:
    """Clears a figure with its mark, in a stored record too."""
    record[field] = None
    if record.get("assumed"):
        record["assumed"] = [note for note in record["assumed"] if not note.startswith(f"{field}=")] or None
