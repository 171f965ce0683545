"""Which list a CSV file is and what its columns hold. Where the headers do not say, the planner does."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from inventory.netbox import custom, headers
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.items import LEAVE_OUT, words

FILES = "Files that are not recognised"
ROWS_ABOVE_HEADER = 20
MOST_COLUMNS_ASKED = 100
HAS_FIGURE = re.compile(r"\s*[\d.,]*[1-9]")


class Header(NamedTuple):
    kind: str
    rows_above: int
    is_known: bool = True


def find_header(rows: Sequence[list[str]], file_name: str) -> Header | None:
    kinds = (headers.list_headed(row, file_name) for row in rows[:ROWS_ABOVE_HEADER])
    return next((Header(kind, index) for index, kind in enumerate(kinds) if kind), None)


def choose_list(builder: NetBoxBuilder, title: str, rows: Sequence[list[str]]) -> Header:
    """For a file that came with NetBox's. The kind is LEAVE_OUT if it is none of the lists that are read."""
    key = f"{title}:table"
    builder.accept(key)
    known = find_header(rows, title)
    if known and not builder.is_answered(key):
        return known
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows[:ROWS_ABOVE_HEADER]]
    at = known.rows_above if known else widths.index(max(widths))
    likely = known.kind if known else headers.list_suggested(rows[at], title)
    choices = (LEAVE_OUT, *headers.NEEDED)
    labels = ("Leave it out", *(words(kind).capitalize() for kind in headers.NEEDED))
    help = "Choose a list, and you are asked what its columns hold."
    about = {"topic": FILES, "subject": title, "heading": "It holds", "labels": labels}
    may_matter = any(custom.looks_like_a_figure(name) or name.strip().casefold() == "rack" for name in rows[at])
    may_matter |= headers.list_named(title) not in (None, "sites", "locations")
    default = likely or ("" if may_matter else LEAVE_OUT)
    kind = builder.ask_choice(key, f"{title} holds", choices, default, help, **about)
    if not kind:
        builder.warn(f"{title} may hold racks or load, and is left out until you say which list it is.")
    return Header(kind or LEAVE_OUT, at, is_known=not builder.is_answered(key))


def choose_columns(
    builder: NetBoxBuilder, title: str, header: Header, titles: list[str], body: list[list[str]]
) -> dict[str, int]:
    """Each field's column."""
    kind, usual = header.kind, headers.columns_of(header.kind, titles)
    fields = {index: field for field, index in usual.items()}
    if (at := usual.get("power_used")) is not None and not any("%" in row[at] for row in body if at < len(row)):
        del fields[at]  # NetBox's own column of this name is a percentage.
    asks_all = not header.is_known or not usual.keys() >= set(headers.NEEDED[kind].split())
    columns: dict[str, int] = {}
    for index, name in enumerate(titles):
        field, key = fields.get(index, ""), f"column:{kind}:{name}"
        builder.accept(key)
        cells = (row[index] for row in body if index < len(row))
        if not name or name in titles[:index]:
            pass
        elif not field and is_unread_figure(name, cells):
            field = ask_figure(builder, title, kind, name)
        elif builder.is_answered(key) or (asks_all and index < MOST_COLUMNS_ASKED):
            field = _ask_column(builder, title, kind, name, field or LEAVE_OUT)
        if field and field != LEAVE_OUT and (field not in columns or builder.is_answered(key)):
            columns[field] = index
    if missing := [field for field in headers.NEEDED[kind].split() if field not in columns]:
        message = f"No column is known to hold the {' or the '.join(map(words, missing))} of these {words(kind)}."
        remedy = f"Say which does (column:{kind}:HEADER={missing[0]}), or leave the file out ({title}:table=-)."
        builder.fault(message, remedy, file=title)
    return columns


def is_unread_figure(name: str, cells: Iterable[object]) -> bool:
    return custom.looks_like_a_figure(name) and any(HAS_FIGURE.match(str(cell)) for cell in cells)


def ask_figure(builder: NetBoxBuilder, title: str, kind: str, name: str) -> str:
    field = _ask_column(builder, title, kind, name, custom.likely_meaning(kind, name))
    if not field:
        builder.warn(f"'{name[:80]}' in {title} may hold a load or a limit, and is not read until you say what it is.")
    return field


def _ask_column(builder: NetBoxBuilder, title: str, kind: str, name: str, default: str) -> str:
    fields = [*custom.MEANINGS.get(kind, ()), *headers.NEEDED[kind].split(), *headers.OPTIONAL[kind].split()]
    choices = tuple(dict.fromkeys([LEAVE_OUT, *fields, default or LEAVE_OUT]))
    labels = ("Leave it out", *(custom.LABELS.get(field) or words(field).capitalize() for field in choices[1:]))
    about = {"topic": f"Columns of {title}", "subject": name, "heading": "It holds", "labels": labels}
    return builder.ask_choice(f"column:{kind}:{name}", f"'{name}' in {title} holds", choices, default, "", **about)
