"""Where a record's figures come from: `sources` for those with a source, and `assumed` for guesses.

Each note names the figure that it speaks of, so that it lapses when someone changes that figure.
"""

import re
from typing import Any

from inventory.sitefile.fields import Record
from inventory.sitefile.values import whole_if_can

# Stands in for a field's name where the guess is that the positions exist at all.
FLOOR = "floor"
_NOTE = re.compile(r"([a-z_]+)(?:=(.*?))? \((.*)\)", re.DOTALL)
_RACKING = re.compile(r"racked ([1-9][0-9]{0,2}) to ([1-9][0-9]{0,2}) \((.*)\)", re.DOTALL)


def source_note(field: str, value: Any, note: str) -> str:
    return f"{field}={_spelled(value)} ({note})"


def sources_of(record: Record) -> dict[str, str]:
    """The note for each figure that has one."""
    return _by_field(record, "sources")


def racking_note(fewest: int, most: int, note: str) -> str:
    return f"racked {fewest} to {most} ({note})"


def racking_of(profile: Record) -> tuple[int, int, str] | None:
    """The fewest and most servers that a profile's source puts in a rack, and that source.

    It is a note and not a field, because it is no rule: it only fills the blanks of builds, and files stay format 1.
    """
    match = next(filter(None, map(_RACKING.fullmatch, profile.get("sources") or ())), None)
    return (int(match[1]), int(match[2]), match[3]) if match else None


def assumed_of(record: Record) -> dict[str, str]:
    """The reason for each figure that is a guess."""
    return _by_field(record, "assumed")


def assume(record: Record, field: str, why: str) -> None:
    """Marks the value that the record now has in `field` as a guess. For positions, `field` may be FLOOR."""
    why = why.replace("|", "/")
    note = f"{FLOOR} ({why})" if field == FLOOR else source_note(field, record[field], why)
    record["assumed"] = [*(text for text in record.get("assumed") or () if _field_of(text) != field), note]


def current_notes(record: Record, holder: str) -> list[str]:
    """Drops the notes on figures that have been edited. Free text stays."""
    return [
        text
        for text in record.get(holder) or ()
        if not (field := _field_of(text))
        or field == FLOOR
        or text.startswith(f"{field}={_spelled(record.get(field))} (")
    ]


def _field_of(text: str) -> str | None:
    match = _NOTE.fullmatch(text)
    return match[1] if match and (match[2] is not None or match[1] == FLOOR) else None


def _by_field(record: Record, holder: str) -> dict[str, str]:
    notes = {}
    for text in current_notes(record, holder):
        if field := _field_of(text):
            opening = FLOOR if field == FLOOR else f"{field}={_spelled(record.get(field))}"
            notes[field] = text[len(opening) + 2 : -1]
    return notes


def _spelled(value: Any) -> str:
    # A list's items are joined by colons alone, since | separates the notes in a spreadsheet cell.
    if isinstance(value, list):
        return ":".join(map(_spelled, value))
    return str(whole_if_can(value) if isinstance(value, float) else value)
