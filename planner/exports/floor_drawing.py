"""What a to-scale drawing of a hall holds, in metres from the hall's corner. x runs east and y south."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inventory.sitefile.geometry import Box, HallFloor, floor_plans
from inventory.sitefile.provenance import FLOOR, assumed_of
from optimizer.site.problem import Place
from planner.exports.floor_sheet import COLOURS, meaning_of, word_of
from planner.planning.planned_site import Layout, Rack

OBSTACLE, FRONT, LINEUP = "Obstacle", "Rack front", "Lineup"
FILLS = COLOURS | {OBSTACLE: "#5B6570"}
FRONT_M, RACK_TEXT_M, ROW_TEXT_M = 0.07, 0.2, 0.45
# An average letter's width, as a share of its height.
LETTER_WIDTH = 0.6
CAVEAT = "Walls are not drawn. Where the site gives no dimensions, these are usual ones: check them on the floor."


class Shape(NamedTuple):
    kind: str
    box: Box


class Label(NamedTuple):
    """Centred on its point. One that is `upright` reads from south to north."""

    text: str
    x_m: float
    y_m: float
    height_m: float
    upright: bool = False


class Drawing(NamedTuple):
    floor: HallFloor
    shapes: list[Shape]
    labels: list[Label]
    notes: list[str]


def drawings(layout: Layout) -> list[Drawing]:
    lineups: dict[str, list[list[Rack]]] = {}
    for racks in layout.lineups.values():
        lineups.setdefault(racks[0].place.hall, []).append(racks)
    guessed = {span["hall"] for span in layout.document.get("positions", ()) if FLOOR in assumed_of(span)}
    found = []
    for floor in floor_plans(layout.document).values():
        if floor.positions:
            parts = [*_positions(layout, floor), *_rows(floor)]
            parts += (Shape(OBSTACLE, box) for box in floor.obstacles.values())
            parts += (Shape(LINEUP, _outline(floor, racks)) for racks in lineups.get(floor.name, ()))
            notes = ["Some of these positions are assumed, and not known to exist."] * (floor.name in guessed)
            shapes, labels = [p for p in parts if isinstance(p, Shape)], [p for p in parts if isinstance(p, Label)]
            found.append(Drawing(floor, shapes, labels, [*notes, CAVEAT]))
    return found


def _positions(layout: Layout, floor: HallFloor) -> Iterator[Shape | Label]:
    for (row, number), box in floor.positions.items():
        place, facing = Place(floor.name, row, number), floor.rows[row].facing
        rack, meaning = layout.rack_at.get(place), meaning_of(layout, place)
        if rack is None:
            yield Shape(meaning, box)
            yield from _labels(box, facing, [str(number), *[meaning] * (meaning != "Empty")])
        elif rack.place == place:
            yield Shape(meaning, box := _around(floor, [rack]))
            yield Shape(FRONT, _front(box, facing))
            numbers = f"{number}-{number + rack.width - 1}" if rack.width > 1 else number
            yield from _labels(box, facing, [f"{numbers}: {word_of(rack)}", f"{rack.power_kw:,.1f} kW"])


def _labels(box: Box, facing: str, lines: list[str]) -> Iterator[Label]:
    """Along the rack's depth, which is its longer side."""
    upright = facing in ("north", "south")
    across, along = (box.width_m, box.depth_m) if upright else (box.depth_m, box.width_m)
    height = min(RACK_TEXT_M, across / 2.8, (along - 2 * FRONT_M) / (LETTER_WIDTH * max(map(len, lines))))
    for index, line in enumerate(lines):
        aside = (index - (len(lines) - 1) / 2) * height * 1.25
        x_m, y_m = box.x_m + box.width_m / 2 + aside * upright, box.y_m + box.depth_m / 2 + aside * (not upright)
        yield Label(line, x_m, y_m, max(height, 0.01), upright)


def _rows(floor: HallFloor) -> Iterator[Label]:
    """A row's name at its start, and at its end where its north-west corner is."""
    for name, facing, box in floor.rows.values():
        height = min(ROW_TEXT_M, 1.4 / (LETTER_WIDTH * len(name)))
        for text, size, before in ((name, height, True), (f"x {box.x_m:g}, y {box.y_m:g}", RACK_TEXT_M, False)):
            if facing in ("north", "south"):
                yield Label(text, box.x_m - 0.9 if before else box.east_m + 0.9, box.y_m + box.depth_m / 2, size)
            else:
                yield Label(text, box.x_m + box.width_m / 2, box.y_m - 0.6 if before else box.south_m + 0.4, size)


def _around(floor: HallFloor, racks: Iterable[Rack]) -> Box:
    places = ((place.row, place.number) for rack in racks for place in rack.places)
    boxes = [floor.positions[place] for place in places if place in floor.positions]
    west, north = min(box.x_m for box in boxes), min(box.y_m for box in boxes)
    return Box(west, north, max(box.east_m for box in boxes) - west, max(box.south_m for box in boxes) - north)


def _outline(floor: HallFloor, racks: list[Rack]) -> Box:
    """Out into the aisles, so that it hides no front, and short of its neighbours in the row."""
    box, along_x = _around(floor, racks), floor.rows[racks[0].place.row].facing in ("north", "south")
    east, south = (-0.03, 0.15) if along_x else (0.15, -0.03)
    return Box(box.x_m - east, box.y_m - south, box.width_m + 2 * east, box.depth_m + 2 * south)


def _front(box: Box, facing: str) -> Box:
    if facing in ("north", "south"):
        return box._replace(y_m=box.y_m if facing == "north" else box.south_m - FRONT_M, depth_m=FRONT_M)
    return box._replace(x_m=box.x_m if facing == "west" else box.east_m - FRONT_M, width_m=FRONT_M)
