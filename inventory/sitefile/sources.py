"""Where a hardware record's figures come from. Each note names the figure that it vouches for."""

import re
from typing import Any

from inventory.sitefile.fields import Record

_NOTE = re.compile(r"([a-z_]+)=([0-9.:e+-]+) \((.*)\)", re.DOTALL)


def source_note(field: str, value: Any, note: str) -> str:
    return f"{field}={_spelled(value)} ({note})"


def sources_of(record: Record) -> dict[str, str]:
    """The note for each figure that has one."""
    matches = (_NOTE.fullmatch(text) for text in current_sources(record))
    return {match[1]: match[3] for match in matches if match}


def current_sources(record: Record) -> list[str]:
    """Drops the notes on figures that have been edited, which their source no longer backs. Free text stays."""
    return [
        text
        for text in record.get("sources", ())
        if not (match := _NOTE.fullmatch(text)) or match[2] == _spelled(record.get(match[1]))
    ]


def _spelled(value: Any) -> str:
    # A curve's numbers are joined by colons alone, since | separates the notes in a spreadsheet cell.
    return ":".join(map(_spelled, value)) if isinstance(value, list) else str(value)
