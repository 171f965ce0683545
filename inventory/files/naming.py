"""A name of its own for each device of a list, where many are just `Patch panel`."""

from collections import Counter

from inventory.files.asking import Asker
from inventory.files.entries import Entry, Sheet
from inventory.files.sheet_answers import ROWS
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import shown

SAME_NAMES = "same_names"
ALL, FIRST = "keep all", "keep the first"


def name_the_unnamed(sheet: Sheet) -> None:
    """Not under the header `name`: there, a missing name is a mistake to report."""
    if sheet.header_of("name") == "name":
        return
    for entry in sheet.entries:
        record = entry.record
        label = record.get("device_type") or record.get("role")
        if "name" not in record and (label or record.get("rack")):
            record["name"], entry.unnamed = label or "Device", True


def tell_apart(sheets: list[Sheet], asker: Asker) -> None:
    """A chassis is not renamed, as the devices inside name it as their parent."""
    groups: dict[str, list[tuple[Sheet, Entry]]] = {}
    for sheet in sheets:
        for entry in sheet.entries:
            if name := entry.record.get("name"):
                groups.setdefault(name, []).append((sheet, entry))
    parents = {entry.record.get("parent") for sheet in sheets for entry in sheet.entries}
    shared = {name: group for name, group in groups.items() if len(group) > 1 and name not in parents}
    named = {name: [each for each in group if not each[1].unnamed] for name, group in shared.items()}
    named = {name: group for name, group in named.items() if len(group) > 1}
    doubtful = {name for name, group in named.items() if _may_be_a_slip(group)}
    answer = _ask(asker, named, doubtful) if named else ALL
    if answer == FIRST:
        _drop([each for group in named.values() for each in group[1:]], sheets)
    for name, group in shared.items():
        if name in named and (answer == FIRST or (name in doubtful and not answer)):
            group = [each for each in group if each[1].unnamed]
        _rename([entry.record for _, entry in group])


def _place(record: Record) -> str:
    unit = record.get("position_u")
    return " ".join(filter(None, (record.get("rack"), "" if unit is None else f"U{unit:g}")))


def _may_be_a_slip(group: list[tuple[Sheet, Entry]]) -> bool:
    places = {(entry.record.get("hall"), _place(entry.record), entry.record.get("face")) for _, entry in group}
    return len(places) < len(group) or any(sheet.header_of("name") == "name" for sheet, _ in group)


def _ask(asker: Asker, groups: dict[str, list[tuple[Sheet, Entry]]], doubtful: set[str]) -> str:
    kw = sum(sheet.kw_of(entry.record) or 0 for group in groups.values() for sheet, entry in group[1:])
    return asker.ask_choice(
        SAME_NAMES,
        f"Devices that share a name, such as '{shown(min(doubtful or groups))}'",
        (ALL, FIRST),
        "" if doubtful else ALL,
        "Those that are kept get their rack and unit added to the name.",
        labels=("They are different devices", "They are listed twice: keep the first"),
        topic=ROWS,
        stake_kw=kw or None,
    )


def _drop(repeats: list[tuple[Sheet, Entry]], sheets: list[Sheet]) -> None:
    for sheet, entry in repeats:
        sheet.skip("a device of that name is listed already", entry.number, entry.record)
    dropped = {id(entry) for _, entry in repeats}
    for sheet in sheets:
        sheet.entries = [entry for entry in sheet.entries if id(entry) not in dropped]


def _rename(records: list[Record]) -> None:
    places, seen = Counter(map(_place, records)), Counter[str]()
    for record in records:
        place = _place(record)
        seen[place] += 1
        record["name"] += f" ({f'{place} #{seen[place]}'.strip() if places[place] > 1 or not place else place})"
