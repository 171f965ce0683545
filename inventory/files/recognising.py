"""Which table each sheet holds, going by its name and its columns."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from inventory.files.grid import Grid, text_of
from inventory.files.headers import best_row
from inventory.files.listing import DEVICE_LIST, LISTS, PLACE, RACK_LIST
from inventory.files.splitting import place_in
from inventory.files.vocabulary import SHEET_TABLES, SINGLE_RECORD, match_header, table_named, table_names, words
from inventory.sitefile.fields import Table
from inventory.sitefile.schema import ALL_TABLES

DEVICE_WORDS = re.compile(r"\b(host|hostname|device|server|equipment|item|node)\b")
ROWS_COMPARED = 500


class _List(NamedTuple):
    """It is `sure` if a column names racks. Without one, names and places could be anything's."""

    table: Table
    sure: bool
    rack_header: str = ""


def tables_of(grids: Mapping[str, Grid], chosen: Mapping[str, str]) -> dict[str, Table | None]:
    """By title. Beside a site's own tables, a sheet that mentions racks is more likely notes than a second list."""
    plain = {
        title: SHEET_TABLES.get(chosen[title]) if title in chosen else table_named(grid.name) or _by_headers(grid)
        for title, grid in grids.items()
    }
    lists = {title: found for title, grid in grids.items() if title not in chosen and (found := _as_list(grid))}
    tables = plain.copy()
    for title, found in lists.items():
        others = {table for other, table in plain.items() if other != title and table}
        if found.sure:
            allowed = found.table not in others or plain[title] in LISTS.values()
        else:
            allowed = not others and not any(other.sure for other in lists.values())
        if allowed and _fits_better(grids[title], found, plain[title], alone=not others):
            tables[title] = found.table
    return tables


def mentioned_table(grid: Grid) -> Table | None:
    """The table that a sheet's name speaks of, as `site power nodes 2025` does."""
    longest = max(SHEET_TABLES.values(), key=lambda table: _mention(grid, table))
    return table_named(grid.name) or (longest if _mention(grid, longest) else None)


def _mention(grid: Grid, table: Table) -> int:
    spaced = f" {words(grid.name)} "
    return max((len(wording) for wording in table_names(table) if f" {wording} " in spaced), default=0)


def _by_headers(grid: Grid) -> Table | None:
    """A table whose required columns are all there, if the sheet's name mentions it or no other fits as well."""
    scored = []
    for table in (SINGLE_RECORD | ALL_TABLES).values():
        index, matches = best_row(grid, table)
        headers, mention = sum(1 for cell in grid.rows[index][1] if text_of(cell)), _mention(grid, table)
        complete = all(field.name in matches or field.unless for field in table.required)
        several, most = len(matches) >= 3 and matches.keys() >= {*table.key}, len(matches) * 2 > headers
        if complete and bool(mention) + several + most >= 2:
            scored.append((len(matches), mention, table.name))
    scored.sort(reverse=True)
    if not scored or (len(scored) > 1 and scored[0][:2] == scored[1][:2]):
        return None
    return SHEET_TABLES[scored[0][2]]


def _fits_better(grid: Grid, found: _List, other: Table | None, alone: bool) -> bool:
    if other is None:
        return True
    if table_named(grid.name):
        if not (alone and found.sure):
            return False
        if other is DEVICE_LIST:  # A rack list has nothing to call a device by.
            return not best_row(grid, other)[1].keys() & {"name", "device_type", "external_id"}
        if other is not RACK_LIST and match_header(other, found.rack_header):
            return False
    elif other in LISTS.values():
        return found.sure or not _mention(grid, other)
    elif _mention(grid, other) and not found.sure:
        return False
    return len(best_row(grid, found.table)[1]) >= len(best_row(grid, other)[1])


def _as_list(grid: Grid) -> _List | None:
    index, matches = best_row(grid, DEVICE_LIST)
    headers = [text_of(cell) for cell in grid.rows[index][1]]
    matched = [(column, match) for column, text in enumerate(headers) if (match := match_header(DEVICE_LIST, text))]
    columns = {match.field.name: column for column, match in sorted(matched, key=lambda entry: entry[1].rank)}
    name = words(headers[columns["name"]]) if "name" in columns else ""
    as_racks = best_row(grid, RACK_LIST)[1]
    placed = bool(matches.keys() & {"site_name", "hall", "row"})
    if "rack" not in columns:
        in_rack = place_in(grid.caption, "rack") or ("position_u" in matches and "number" not in as_racks)
        if not (name and (placed or in_rack)):
            return None
        return _List(DEVICE_LIST if in_rack or DEVICE_WORDS.search(name) else RACK_LIST, sure=False)
    rack_header = headers[columns["rack"]]
    if headers.count(rack_header) > 1:  # the two ends of cables
        return None
    if len(matches) < 2 and len(as_racks) < 2:
        return _List(RACK_LIST, sure=False) if len(grid.rows) > index + 1 else None
    places = [
        tuple(text_of(cells[columns[key]]) for key in (*PLACE, "rack") if columns.get(key, len(cells)) < len(cells))
        for _, cells in grid.rows[index + 1 : index + ROWS_COMPARED]
        if columns["rack"] < len(cells) and text_of(cells[columns["rack"]])
    ]
    holds_several = len(set(places)) < len(places) and matches.keys() & {"name", "device_type", "position_u"}
    # Beside `Rack ID`, `Name` is the rack's own. Beside `Rack`, it is that of something inside.
    names_another = name and not re.search(r"\b(id|key|code|no|number)$", words(rack_header)) and "row" not in matches
    devices = holds_several or names_another or DEVICE_WORDS.search(name) or "face" in matches
    if devices and table_named(grid.name) is RACK_LIST and not (holds_several or DEVICE_WORDS.search(name)):
        devices = False
    return _List(DEVICE_LIST if devices else RACK_LIST, True, rack_header)
