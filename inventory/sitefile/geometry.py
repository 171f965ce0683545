"""Where every position is, in metres. x runs east and y south; boxes are measured from their hall's corner."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex, numbers_of
from inventory.sitefile.schema import HALLS

# Between halls that have no coordinates of their own.
HALL_GAP_M = 10
# Boxes that share less than this only touch.
TOLERANCE_M = 1e-4
OPPOSITE = {"north": "south", "south": "north", "east": "west", "west": "east"}


class Box(NamedTuple):
    """A rectangle by its north-west corner. Its width runs west to east, whichever way a rack faces."""

    x_m: float
    y_m: float
    width_m: float
    depth_m: float

    @property
    def east_m(self) -> float:
        return self.x_m + self.width_m

    @property
    def south_m(self) -> float:
        return self.y_m + self.depth_m


def box_of(obstacle: Record) -> Box:
    return Box._make(obstacle[name] for name in Box._fields)


class RowFloor(NamedTuple):
    name: str
    facing: str
    box: Box


@dataclass
class HallFloor:
    """`x_m` and `y_m` place the hall on the site."""

    name: str
    x_m: float = 0
    y_m: float = 0
    width_m: float = 0
    depth_m: float = 0
    rows: dict[str, RowFloor] = field(default_factory=dict)
    positions: dict[tuple[str, int], Box] = field(default_factory=dict)
    obstacles: dict[str, Box] = field(default_factory=dict)

    def obstructed(self) -> Iterator[tuple[str, int]]:
        """The positions that an obstacle touches."""
        if not (self.obstacles and self.positions):
            return iter(())
        # Every obstacle is compared with every position, which only arrays do fast enough.
        west, north, width, depth = np.array(list(self.positions.values())).T
        touched = np.zeros(len(self.positions), dtype=bool)
        west, east = west + TOLERANCE_M, west + width - TOLERANCE_M
        north, south = north + TOLERANCE_M, north + depth - TOLERANCE_M
        for box in self.obstacles.values():
            touched |= (west < box.east_m) & (east > box.x_m) & (north < box.south_m) & (south > box.y_m)
        return itertools.compress(self.positions, touched)


def floor_plans(document: Document) -> dict[str, HallFloor]:
    """Rows follow each other in the order in which `positions` first names them. Halls stand west to east."""
    halls = {hall["name"]: hall for hall in document.get("halls", ())}
    floors = {name: HallFloor(name) for name in halls}
    rows = {(row["hall"], row["name"]): row for row in document.get("rows", ())}
    for (hall, name), spans in SpanIndex(document.get("positions", ())).rows.items():
        _lay_row(floors[hall], halls[hall], rows.get((hall, name), {"name": name}), spans)
    for obstacle in document.get("obstacles", ()):
        floors[obstacle["hall"]].obstacles[obstacle["name"]] = box_of(obstacle)
    free_x = 0.0
    for name, floor in floors.items():
        boxes = [row.box for row in floor.rows.values()] + list(floor.obstacles.values())
        aisle = HALLS.value(halls[name], "cold_aisle_m")
        floor.width_m = round(max((box.east_m for box in boxes), default=aisle) + aisle, 4)
        floor.depth_m = round(max((box.south_m for box in boxes), default=aisle) + aisle, 4)
        floor.x_m, floor.y_m = halls[name].get("x_m", free_x), halls[name].get("y_m", 0)
        free_x = max(free_x, round(floor.x_m + floor.width_m + HALL_GAP_M, 4))
    return floors


def obstructed_places(document: Document) -> set[tuple[str, str, int]]:
    floors = floor_plans(document) if "obstacles" in document else {}
    return {(hall, row, number) for hall, floor in floors.items() for row, number in floor.obstructed()}


def position_centres(document: Document) -> dict[tuple[str, str, int], tuple[float, float]]:
    """Measured from the site's origin."""
    return {
        (floor.name, row, number): (
            round(floor.x_m + box.x_m + box.width_m / 2, 4),
            round(floor.y_m + box.y_m + box.depth_m / 2, 4),
        )
        for floor in floor_plans(document).values()
        for (row, number), box in floor.positions.items()
    }


def _lay_row(floor: HallFloor, hall: Record, row: Record, spans: list[Record]) -> None:
    previous = next(reversed(floor.rows.values()), None)
    facing = row.get("facing", OPPOSITE[previous.facing] if previous else "north")
    deepest = max(span.get("depth_m", HALLS.value(hall, "rack_depth_m")) for span in spans)
    x, y = _next_corner(hall, previous, facing, deepest)
    boxes = dict(_lay_spans(hall, spans, row.get("x_m", x), row.get("y_m", y), _goes_south(facing)))
    floor.positions.update(((row["name"], number), box) for number, box in boxes.items())
    west, north = min(box.x_m for box in boxes.values()), min(box.y_m for box in boxes.values())
    east, south = max(box.east_m for box in boxes.values()), max(box.south_m for box in boxes.values())
    floor.rows[row["name"]] = RowFloor(row["name"], facing, _box(west, north, east - west, south - north))


def _goes_south(facing: str) -> bool:
    return facing in ("east", "west")


def _next_corner(hall: Record, previous: RowFloor | None, facing: str, depth: float) -> tuple[float, float]:
    """Where a row without coordinates starts: across an aisle from the row before, level with it."""
    cold = HALLS.value(hall, "cold_aisle_m")
    if previous is None:
        return cold, cold
    fronts_between = previous.facing in ("south", "east") or facing in ("north", "west")
    aisle = cold if fronts_between else HALLS.value(hall, "hot_aisle_m")
    before, sideways = previous.box, _goes_south(facing)
    if "row_pitch_m" in hall and sideways == _goes_south(previous.facing):
        aisle = hall["row_pitch_m"] - ((before.width_m if sideways else before.depth_m) + depth) / 2
    return (before.east_m + aisle, before.y_m) if sideways else (before.x_m, before.south_m + aisle)


def _lay_spans(hall: Record, spans: list[Record], x: float, y: float, southward: bool) -> Iterator[tuple[int, Box]]:
    """Numbers that are skipped between two spans leave their width free, as a cross aisle does."""
    usual_width, next_number = HALLS.value(hall, "rack_width_m"), spans[0]["first"]
    east, south = (0, 1) if southward else (1, 0)
    for span in spans:
        gap = (span["first"] - next_number) * usual_width
        x, y = span.get("x_m", x + east * gap), span.get("y_m", y + south * gap)
        width, depth = span.get("width_m", usual_width), span.get("depth_m", HALLS.value(hall, "rack_depth_m"))
        for number in numbers_of(span):
            yield number, _box(x, y, depth, width) if southward else _box(x, y, width, depth)
            x, y, next_number = x + east * width, y + south * width, number + 1


def _box(x: float, y: float, width: float, depth: float) -> Box:
    return Box(round(x, 4), round(y, 4), round(width, 4), round(depth, 4))
