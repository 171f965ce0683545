"""Obstacles that are marked on positions, and stay on them when the floor is laid out anew.

Most positions have no coordinates of their own: they follow from aisle widths and the rows before. An obstacle that
covers some positions exactly was marked on them. Any other was measured, and stays where it is.
"""

import itertools
from collections.abc import Iterable, Iterator

from inventory.sitefile.geometry import TOLERANCE_M, Box, HallFloor, box_of, floor_plans
from inventory.sitefile.sizes import MAX_NAME_LENGTH
from inventory.store.edits import Edit, Entry
from inventory.store.renames import Renames

GEOMETRY = ("halls", "rows", "positions")
Spot = tuple[str, int]


def covers(floor: HallFloor, spots: Iterable[Spot]) -> Iterator[Box]:
    """Positions are covered together only where their boxes make one rectangle, so no neighbour is caught."""
    for _, in_row in itertools.groupby(sorted(spots), lambda spot: spot[0]):
        cover: Box | None = None
        for box in map(floor.positions.__getitem__, in_row):
            joined = cover and _joined(cover, box)
            if cover and not joined:
                yield cover
            cover = joined or box
        if cover:
            yield cover


def _joined(box: Box, following: Box) -> Box | None:
    if (box.y_m, box.depth_m) == (following.y_m, following.depth_m) and abs(box.east_m - following.x_m) < TOLERANCE_M:
        return box._replace(width_m=round(following.east_m - box.x_m, 4))
    if (box.x_m, box.width_m) == (following.x_m, following.width_m) and abs(box.south_m - following.y_m) < TOLERANCE_M:
        return box._replace(depth_m=round(following.south_m - box.y_m, 4))
    return None


def keep_on_positions(site: Edit) -> None:
    """For a validated edit. An obstacle that the edit itself moves is left as given."""
    if not (site.entries["obstacles"] and any(map(site.changes_table, GEOMETRY))):
        return
    renames = Renames(site)
    before = floor_plans({table: site.stored_records(table) for table in GEOMETRY})
    after = floor_plans({table: [entry.record for entry in site.entries[table]] for table in GEOMETRY})
    unmoved: dict[str, list[Entry]] = {}
    for entry in site.entries["obstacles"]:
        stored, record = entry.stored, entry.record
        if stored and (renames.name("halls", stored["hall"]), box_of(stored)) == (record["hall"], box_of(record)):
            unmoved.setdefault(stored["hall"], []).append(entry)
    for hall, entries in unmoved.items():
        old, new = before[hall], after[renames.name("halls", hall)]
        now = {(row, number): (renames.row(hall, row, number), number) for row, number in old.positions}
        corners = {box[:2]: spot for spot, box in old.positions.items()}
        survivors = HallFloor(hall, positions={s: new.positions[s] for s in now.values() if s in new.positions})
        for entry in entries:
            if marked := _marked(old, corners, box_of(entry.record)):
                _follow(site, entry, survivors, {now[spot] for spot in marked})


def _marked(floor: HallFloor, corners: dict[tuple[float, float], Spot], box: Box) -> list[Spot]:
    """The positions that the box covers exactly, if there are such."""
    if box[:2] not in corners:
        return []
    spots = [corners[box[:2]]]
    cover: Box | None = floor.positions[spots[0]]
    while cover and cover != box:
        spots.append((spots[-1][0], spots[-1][1] + 1))
        cover = _joined(cover, floor.positions[spots[-1]]) if spots[-1] in floor.positions else None
    return spots if cover else []


def _follow(site: Edit, entry: Entry, floor: HallFloor, spots: set[Spot]) -> None:
    boxes = list(covers(floor, spots & floor.positions.keys()))
    if not boxes:
        # Its positions are gone. It is deleted if it would now obstruct other positions.
        if any(HallFloor("", positions=floor.positions, obstacles={"": box_of(entry.record)}).obstructed()):
            site.delete("obstacles", {entry})
        return
    entry.record = entry.record | boxes[0]._asdict()
    for box in boxes[1:]:
        taken, stem = {each.record["name"] for each in site.entries["obstacles"]}, entry.record["name"]
        name = next(name for n in itertools.count(2) if (name := f"{stem[: MAX_NAME_LENGTH - 10]} {n}") not in taken)
        part = {field: value for field, value in entry.record.items() if field != "external_id"}
        site.entries["obstacles"].append(Entry(part | box._asdict() | {"name": name}))
