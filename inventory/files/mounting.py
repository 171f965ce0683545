"""Which units the devices of a sheet take, where the sheet leaves room for doubt."""

from inventory.files.asking import Asker
from inventory.files.cells import BadCell
from inventory.files.elevations import Heights, height_of
from inventory.files.entries import Entry, Fault, Sheet
from inventory.files.sheet_answers import ROWS
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume

DEVICE_POSITION = "device_position"
LOWEST, HIGHEST = "lowest-numbered unit", "highest-numbered unit"
SHARE, CLASH = "both fit", "a mistake"


def settle_positions(sheet: Sheet, heights: Heights, asker: Asker) -> None:
    """Tools differ on which unit a header such as `U` names. Our own, `position_u`, always means the lowest."""
    loose = [entry for entry in sheet.entries if entry.record.get("position_u") is not None and not entry.spans]
    if not loose or sheet.header_of("position_u") in ("", "position_u"):
        return
    help = "A 2U server in units 10 and 11 is at 10 by its lowest, and at 11 by its highest."
    if asker.ask_choice(DEVICE_POSITION, "A device's position is its", (LOWEST, HIGHEST), LOWEST, help) == LOWEST:
        return
    for entry in loose:
        height = height_of(entry.record, heights)
        if height is None:
            reason = BadCell(
                "Its lowest unit cannot be worked out without its height.", "Give its height, or its type's."
            )
            column = sheet.layout.giving("position_u")[0]
            entry.faults = [*entry.faults, Fault(column, f"{entry.record['position_u']:g}", reason)]
        else:
            entry.record["position_u"] -= max(height - 1, 0)


def share_units(sheet: Sheet, types: dict[str, Record]) -> None:
    """Two devices in the very same units are of half width, unless the sheet has its own way to say so."""
    if sheet.layout.giving("half_width"):
        return
    at: dict[tuple[object, ...], list[Entry]] = {}
    for entry in sheet.entries:
        record = entry.record
        kind = types.get(record.get("device_type") or "", {})
        flat = record.get("height_u", kind.get("height_u")) == 0
        if record.get("position_u") is not None and not (flat or record.get("parent") or "half_width" in kind):
            face = record.get("face", "front") if kind.get("full_depth") is False else ""
            at.setdefault((record.get("hall"), record.get("rack"), record["position_u"], face), []).append(entry)
    pairs = [pair for pair in at.values() if len(pair) == 2 and pair[0].record != pair[1].record]
    if not pairs:
        return
    default = "" if sheet.header_of("position_u") == "position_u" else SHARE
    options = {SHARE: "Both fit, side by side or back to back", CLASH: "A mistake to report"}
    help = f"As in rows {pairs[0][0].number} and {pairs[0][1].number}. The load of both counts."
    if sheet.asker.choose("shared_units", "two devices in the same unit", options, default, help, topic=ROWS) == SHARE:
        for entry in (entry for pair in pairs for entry in pair):
            entry.record["half_width"] = True
            if "shared_units" not in sheet.asker.choices:
                assume(entry.record, "half_width", "another device is in the same unit")
