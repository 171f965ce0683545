"""The figures of a record that are assumed, and confirming them as they stand."""

from collections.abc import Collection

from inventory.sitefile.fields import Record, Table
from inventory.sitefile.provenance import FLOOR, assumed_of

FLOOR_LABEL = "That these positions exist"


def guesses_in(table: Table, record: Record) -> dict[str, str]:
    """The reason for each, by field. A file may mark a field that the table lacks."""
    return {name: why for name, why in assumed_of(record).items() if name == FLOOR or name in table.by_name}


def label_of(table: Table, name: str) -> str:
    return FLOOR_LABEL if name == FLOOR else table.by_name[name].label


def confirming(record: Record, names: Collection[str]) -> Record:
    """The change that makes these figures stated. It is empty if none of them is assumed."""
    openings = tuple(f"{FLOOR} (" if name == FLOOR else f"{name}=" for name in names if name in assumed_of(record))
    if not openings:
        return {}
    return {"assumed": [note for note in record["assumed"] if not note.startswith(openings)] or None}
