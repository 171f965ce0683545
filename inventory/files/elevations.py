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
    spans = _runs(sheet, merged, heights)
    doubtful = [
        span for span in spans if span[1:] and span[1].number not in merged and not height_of(span[0].record, heights)
    ]
    if doubtful and _ask(sheet, doubtful, SEVERAL if merged else ONE) == SEVERAL:
        apart = {id(span) for span in doubtful}
        spans = [part for span in spans for part in ([[entry] for entry in span] if id(span) in apart else [span])]
    if len(spans) < len(sheet.entries):
        sheet.entries = [_fold(sheet, span, heights) for span in spans]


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


def _runs(sheet: Sheet, merged: set[int], heights: Heights) -> list[list[Entry]]:
    marks = [column.index for column in sheet.layout.columns if TELLS_APART.search(words(column.header))]
    spans: list[list[Entry]] = []
    for entry in sheet.entries:
        span = spans[-1] if spans else []
        if (
            span
            and _continues(span, entry, marks)
            and (entry.number in merged or _has_room(span, entry, merged, heights))
        ):
            span.append(entry)
        else:
            spans.append([entry])
    return spans


def _has_room(span: list[Entry], entry: Entry, merged: set[int], heights: Heights) -> bool:
    """A merge says where its device starts and ends, and so does a height."""
    height = height_of(span[0].record, heights)
    return span[-1].number not in merged and entry.number + 1 not in merged and (height is None or len(span) < height)


def _continues(span: list[Entry], entry: Entry, marks: list[int]) -> bool:
    first, record = span[0].record, entry.record
    label = "name" if "name" in first or "name" in record else "device_type"
    if first.get(label) is None or first[label] != record.get(label) or entry.extents or span[-1].extents:
        return False
    unit, units = record.get("position_u"), [each.record.get("position_u") for each in span]
    if unit is None or units[-1] is None or abs(unit - units[-1]) != 1 or unit in units:
        return False
    return all(
        all(each.record.get(name, value) == value for name, value in record.items() if name != "position_u")
        and all(len({_text(each, index), _text(entry, index)} - {""}) < 2 for index in marks)
        for each in span
    )


def _text(entry: Entry, index: int) -> str:
    return text_of(entry.cells[index]) if index < len(entry.cells) else ""


def _ask(sheet: Sheet, spans: list[list[Entry]], default: str) -> str:
    kw = sum(sheet.kw_of(entry.record) or 0 for span in spans for entry in span[1:])
    first, last = spans[0][0].number, spans[0][-1].number
    options = {ONE: "One tall device, counted once", SEVERAL: "A device in each unit"}
    help = f"As in rows {first} to {last}."
    answer = sheet.asker.choose(
        "repeats", "one name in adjoining units is", options, default, help, topic=ROWS, stake_kw=kw or None
    )
    if answer == ONE and "repeats" not in sheet.asker.choices:
        more = f" As separate devices they would draw {kw:,.1f} kW more." if kw else ""
        sheet.asker.warn(f"one name in adjoining units counts as one device, as in rows {first} to {last}.{more}")
    return answer


def _fold(sheet: Sheet, span: list[Entry], heights: Heights) -> Entry:
    entry, loads = span[0], sheet.layout.giving("power_watts")
    merged = sheet.layout.grid.continued.get(loads[0].index, set()) if loads else set()
    for other in span[1:]:
        again = "power_watts" in entry.record and other.number not in merged
        sheet.skip("more units of the device above", other.number, other.record if again else {})
        entry.record = other.record | entry.record
        entry.faults = entry.faults + other.faults
    if entry.record.get("position_u") is not None and not entry.extents:
        height = height_of(entry.record, heights)
        entry.record["position_u"] = min(each.record["position_u"] for each in span)
        entry.extents = height is None or height <= len(span)
        if height is None:
            entry.record["height_u"] = len(span)
    return entry
