"""Racks and devices that the planner deleted stay deleted when NetBox is imported again.

A position's fingerprint lists the rack that the last import put there, and a rack's lists its contents. What is listed
but no longer stored was deleted.
"""

from inventory.files.asking import listed
from inventory.lists.loads import loads_by_hall
from inventory.sitefile.fields import Document, Key
from inventory.store.edits import Edit
from inventory.store.fingerprints import held_by, held_marks

IN_RACKS = ("devices", "reserved_units")


def marks_by_holder(raw: Document) -> dict[tuple[str, Key], list[str]]:
    """By the table and key of each position and rack."""
    marks: dict[tuple[str, Key], list[str]] = {}
    for rack in raw.get("racks", ()):
        marks["positions", (rack["hall"], rack["row"], rack["number"])] = held_marks("racks", rack)
    for table in IN_RACKS:
        for record in raw.get(table, ()):
            marks.setdefault(("racks", (record["rack"],)), []).extend(held_marks(table, record))
    return marks


def keep_deleted(site: Edit) -> None:
    """Takes them out of the merged site again, and says so in its caveats."""
    given = {mark for table in ("positions", "racks") for old in site.stored_records(table) for mark in held_by(old)}
    gone = {
        entry
        for table in (("racks", *IN_RACKS) if given else ())
        for entry in site.entries[table]
        if entry.stored is None and not given.isdisjoint(held_marks(table, entry.record)[:1])
    }
    inside = [entry for table in IN_RACKS for entry in site.entries[table]]
    # A rack returns, with all its load, if NetBox has moved a stored device into it.
    in_use = {entry.record.get("rack") for entry in inside if entry.stored}
    gone -= {entry for entry in site.entries["racks"] if entry.record["name"] in in_use}
    if not gone:
        return
    racks = {entry.record["name"] for entry in site.entries["racks"] if entry in gone}
    in_racks = {entry for entry in inside if entry.record.get("rack") in racks}
    names = sorted(racks) + [entry.record["name"] for entry in inside if entry in gone and entry not in in_racks]
    kw_before, gone = _kw(site), gone | in_racks
    parents = {entry.record["name"] for entry in site.entries["devices"] if entry in gone}
    for table in ("racks", *IN_RACKS):
        site.entries[table] = [entry for entry in site.entries[table] if entry not in gone]
    for entry in site.entries["devices"]:
        if entry.record.get("parent") in parents:
            entry.record = entry.record | {"parent": None}
    kw = round(kw_before - _kw(site), 3)
    caveat = f"NetBox still has these, but they were deleted here, so {kw:g} kW is not counted: {listed(names)}."
    head = site.head.record
    site.head.record = head | {"caveats": [*(head.get("caveats") or ()), caveat.replace("|", "/")]}


def _kw(site: Edit) -> float:
    return sum(load.kw for load in loads_by_hall(site.document()).values())
