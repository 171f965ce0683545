"""Device sheets with a row for each U: a device that takes several rows counts once."""

import re
from collections.abc import Mapping

from inventory.files.entries import Entry, Sheet
from inventory.files.grid import text_of
from inventory.files.listing import PLACE
from inventory.files.sheet_answers import ROWS
from inventory.files.vocabulary import words
from inventory.sitefile.fields import Record

Heights = Mapping[str, float]  # of device types
ONE, SEVERAL = "one device", "several devices"
NOTHING_THERE = frozenset({"", "empty", "free", "vacant", "available", "open", "unused", "none", "n a"})
OF_THE_UNIT = frozenset({*PLACE, "rack", "position_u", "face", "status", "name"})
TELLS_APART = re.compile(r"\b(serial|sn|s n|tag|ip|mac|uuid|asset (id|no|number))\b")


def height_of(record: Record, heights: Heights) -> float | None:
    own: float | None = record.get("height_u")
    return heights.get(record.get("device_type") or "") if own is None else own


def fold_units(sheet: Sheet, heights: Heights) -> None:
    labels = sheet.layout.giving("name") or sheet.layout.giving("device_type")
    if not (labels and sheet.layout.giving("position_u")):
        return
    _skip_empty_units(sheet)
    merged = sheet.layout.grid.continued.get(labels[0].index, set())
    groups = _groups(sheet, merged, heights)
    doubtful = [
        group
        for group in groups
        if group[1:] and group[1].number not in merged and not height_of(group[0].record, heights)
    ]
    if doubtful and _ask(sheet, doubtful, SEVERAL if merged else ONE) == SEVERAL:
        apart = {id(group) for group in doubtful}
        groups = [
            part for group in groups for part in ([[entry] for entry in group] if id(group) in apart else [group])
        ]
    if len(groups) < len(sheet.entries):
        sheet.entries = [_fold(sheet, group, heights) for group in groups]


def _skip_empty_units(sheet: Sheet) -> None:
    kept = []
    for entry in sheet.entries:
        record = entry.record
        bare = (
            "position_u" in record and not entry.faults and not any(record[key] for key in record.keys() - OF_THE_UNIT)
        )
        if bare and words(record.get("name") or "") in NOTHING_THERE:
            sheet.skip("an empty unit", entry.number, {})
        else:
            kept.append(entry)
    sheet.entries = kept


def _groups(sheet: Sheet, merged: set[int], heights: Heights) -> list[list[Entry]]:
    marks = [column.index for column in sheet.layout.columns if TELLS_APART.search(words(column.header))]
    groups: list[list[Entry]] = []
    for entry in sheet.entries:
        group = groups[-1] if groups else []
        if (
            group
            and _continues(group, entry, marks)
            and (entry.number in merged or _has_room(group, entry, merged, heights))
        ):
            group.append(entry)
        else:
            groups.append([entry])
    return groups


def _has_room(group: list[Entry], entry: Entry, merged: set[int], heights: Heights) -> bool:
    """A merge says where its device starts and ends, and so does a height."""
    height = height_of(group[0].record, heights)
    return group[-1].number not in merged and entry.number + 1 not in merged and (height is None or len(group) < height)


def _continues(group: list[Entry], entry: Entry, marks: list[int]) -> bool:
    first, record = group[0].record, entry.record
    label = "name" if "name" in first or "name" in record else "device_type"
    if first.get(label) is None or first[label] != record.get(label) or entry.spans or group[-1].spans:
        return False
    unit, units = record.get("position_u"), [each.record.get("position_u") for each in group]
    if unit is None or units[-1] is None or abs(unit - units[-1]) != 1 or unit in units:
        return False
    return all(
        all(each.record.get(name, value) == value for name, value in record.items() if name != "position_u")
        and all(len({_text(each, index), _text(entry, index)} - {""}) < 2 for index in marks)
        for each in group
    )


def _text(entry: Entry, index: int) -> str:
    return text_of(entry.cells[index]) if index < len(entry.cells) else ""


def _ask(sheet: Sheet, groups: list[list[Entry]], default: str) -> str:
    kw = sum(sheet.kw_of(entry.record) or 0 for group in groups for entry in group[1:])
    first, last = groups[0][0].number, groups[0][-1].number
    options = {ONE: "One tall device, counted once", SEVERAL: "A device in each unit"}
    help = f"As in rows {first} to {last}."
    answer = sheet.asker.choose(
        "repeats", "one name in adjoining units is", options, default, help, topic=ROWS, stake_kw=kw or None
    )
    if answer == ONE and "repeats" not in sheet.asker.choices:
        more = f" As separate devices they would draw {kw:,.1f} kW more." if kw else ""
        sheet.asker.warn(f"one name in adjoining units counts as one device, as in rows {first} to {last}.{more}")
    return answer


def _fold(sheet: Sheet, group: list[Entry], heights: Heights) -> Entry:
    entry, loads = group[0], sheet.layout.giving("power_watts")
    merged = sheet.layout.grid.continued.get(loads[0].index, set()) if loads else set()
    for other in group[1:]:
        again = "power_watts" in entry.record and other.number not in merged
        sheet.skip("more units of the device above", other.number, other.record if again else {})
        entry.record = other.record | entry.record
        entry.faults = entry.faults + other.faults
    if entry.record.get("position_u") is not None and not entry.spans:
        height = height_of(entry.record, heights)
        entry.record["position_u"] = min(each.record["position_u"] for each in group)
        entry.spans = height is None or height <= len(group)
        if height is None:
            entry.record["height_u"] = len(group)
    return entry
