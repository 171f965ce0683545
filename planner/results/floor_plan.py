"""A hall's floor plan, to scale. This works out the shapes; templates/results/parts/floor.html draws them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import groupby
from typing import NamedTuple

from django.utils.safestring import SafeString

from inventory.sitefile.fields import Document
from inventory.sitefile.geometry import OPPOSITE, Box, HallFloor, floor_plans
from planner.accounts.units.conversion import shown
from planner.planning.planned_site import lineup_of
from planner.results.occupants import HallPlace, Occupant, Paint, occupants

__all__ = ["HallPlace", "Paint", "draw"]

WIDTH_PX = 1060
HEIGHT_PX = 520
# The frame is never lower than this, which leaves room to zoom into a long and narrow hall.
LEAST_HEIGHT_PX = 260
# Pixels to the metre.
LEAST_SCALE, MOST_SCALE = 10, 56
MARGIN_PX = 30
# How far a row's share of an aisle is tinted, where no other row is near.
WIDEST_HALF_AISLE_M = 1.2
# As a share of the font's size.
DIGIT_WIDTH = 0.68
LINEUP_FONT_PX = 9


class Shape(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def middle_x(self) -> float:
        return round(self.x + self.width / 2, 1)

    @property
    def middle_y(self) -> float:
        return round(self.y + self.height / 2, 1)

    @property
    def attributes(self) -> SafeString:
        return SafeString(f'x="{self.x}" y="{self.y}" width="{self.width}" height="{self.height}"')


class Cell(NamedTuple):
    row: str
    number: int
    shape: Shape
    contents: Paint
    occupant: Occupant

    @property
    def pinned(self) -> bool:
        return bool(self.occupant.rack and self.occupant.rack.get("pinned"))

    @property
    def markup(self) -> SafeString:
        """Written here, as a template is too slow for the thousands of positions in a hall."""
        shape, (style, _, about, label), occupant = self.shape, self.contents, self.occupant
        row, name = escape(self.row), occupant.name
        data = f'data-row="{row}" data-number="{self.number}" data-kind="{occupant.kind}"'
        data += f' data-name="{escape(name)}"' * bool(name) + " data-movable" * occupant.movable
        title = escape(about if name in about else f"{name} · {about}")
        parts = f"<title>{row} / {self.number} · {title}</title><rect {shape.attributes}/>"
        if label:
            parts += f'<text x="{shape.middle_x}" y="{shape.middle_y}">{escape(label)}</text>'
        if self.pinned:
            radius = round(min(shape.width, shape.height) / 6, 1)
            x, y = shape.x + 1.3 * radius, shape.y + 1.3 * radius
            parts += f'<circle class="pin" cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>'
        return SafeString(f'<g class="{escape(style)}" {data}>{parts}</g>')


@dataclass(frozen=True)
class Projection:
    """From metres to pixels. A hall that is deeper than wide is turned so that north is on the left."""

    floor: HallFloor

    @cached_property
    def turned(self) -> bool:
        return self.floor.depth_m > 1.3 * self.floor.width_m

    @cached_property
    def scale(self) -> float:
        across, down = self.floor.width_m or 1, self.floor.depth_m or 1
        if self.turned:
            across, down = down, across
        return max(LEAST_SCALE, min(MOST_SCALE, WIDTH_PX / across, HEIGHT_PX / down))

    def __call__(self, box: Box) -> Shape:
        if self.turned:
            box = Box(box.y_m, self.floor.width_m - box.east_m, box.depth_m, box.width_m)
        scale = self.scale
        return Shape(*(round(metres * scale, 1) for metres in box))


def draw(
    piece: Document, builds: list[str], marks: Mapping[HallPlace, Paint] | None = None, *, each_position: bool = False
) -> Document:
    """From a hall's slice of a plan or a survey. `marks` repaints positions.

    A wide rack is one shape, painted as its first position, unless `each_position` must be there to select.
    """
    [floor] = floor_plans(piece["document"]).values()
    project, found, marks = Projection(floor), occupants(piece, builds), marks or {}
    cells = [
        Cell(*place, project(box), marks.get(place) or found[place].contents, found[place])
        for place, box in sorted(floor.positions.items(), key=in_row_order(floor))
    ]
    if not each_position:
        cells = list(whole_racks(cells))
    legend = Counter((cell.contents.style, cell.contents.legend) for cell in cells)
    outline = project(Box(0, 0, floor.width_m, floor.depth_m))
    view = Shape(-MARGIN_PX, -4, round(outline.width + 2 * MARGIN_PX), round(outline.height + 30))
    return {
        "name": floor.name,
        "width_m": floor.width_m,
        "depth_m": floor.depth_m,
        "turned": project.turned,
        "outline": outline,
        "view": view,
        "height": max(LEAST_HEIGHT_PX, min(view.height, HEIGHT_PX + 30)),
        "cells": cells,
        "lineups": list(lineups(cells)),
        "font_size": font_size(cells),
        "aisles": [(style, project(box)) for style, box in aisles(floor)],
        "row_labels": [
            row_label(row.name, project(row.box), row.facing, project.turned) for row in floor.rows.values()
        ],
        "obstacles": [(name, project(box)) for name, box in floor.obstacles.items()],
        "ruler": ruler(outline, project.scale),
        "legend": [(style, text, count) for (style, text), count in sorted(legend.items())],
        "pinned": sum(cell.pinned for cell in cells),
    }


def in_row_order(floor: HallFloor) -> Callable[[tuple[HallPlace, Box]], tuple[int, int]]:
    rows = {row: index for index, row in enumerate(dict.fromkeys(row for row, _ in floor.positions))}
    return lambda item: (rows[item[0][0]], item[0][1])


def around(shapes: Iterable[Shape]) -> Shape:
    xs, ys = zip(*(point for x, y, width, height in shapes for point in ((x, y), (x + width, y + height))), strict=True)
    return Shape(min(xs), min(ys), round(max(xs) - min(xs), 1), round(max(ys) - min(ys), 1))


def whole_racks(cells: list[Cell]) -> Iterator[Cell]:
    for _, group in groupby(cells, key=lambda cell: id(cell.occupant.rack or cell)):
        first, *rest = group
        yield first._replace(shape=around(cell.shape for cell in (first, *rest))) if rest else first


def lineups(cells: list[Cell]) -> Iterator[Document]:
    """An outline round each, with as much of its name as fits along it."""
    for (_, name), group in groupby(cells, key=lambda cell: (cell.row, lineup_of(cell.occupant.rack or {}))):
        if name:
            shape = around(cell.shape for cell in group)
            letters = max(4, int(max(shape.width, shape.height) / (LINEUP_FONT_PX * DIGIT_WIDTH)))
            text = name if len(name) <= letters else f"{name[: letters - 4]}…{name[-3:]}"
            yield {"name": name, "text": text, "shape": shape, "upright": shape.height > shape.width}


def font_size(cells: list[Cell]) -> float:
    """The largest at which every label fits its position. A small one is read by zooming in."""
    fitting = (
        min(0.75 * cell.shape.height, 0.9 * cell.shape.width / (DIGIT_WIDTH * len(cell.contents.label)))
        for cell in cells
        if cell.contents.label
    )
    return round(min(12, min(fitting, default=12)), 1)


def aisles(floor: HallFloor) -> Iterator[tuple[str, Box]]:
    """Each row's half of the cold aisle before it and of the hot aisle behind it."""
    boxes = [row.box for row in floor.rows.values()]
    for row in floor.rows.values():
        yield "cold", half_aisle(row.box, row.facing, boxes, floor)
        yield "hot", half_aisle(row.box, OPPOSITE[row.facing], boxes, floor)


def half_aisle(row: Box, side: str, others: list[Box], floor: HallFloor) -> Box:
    if side in ("east", "west"):
        mirrored = HallFloor(floor.name, depth_m=floor.width_m)
        return flip(half_aisle(flip(row), "south" if side == "east" else "north", list(map(flip, others)), mirrored))
    level = (other for other in others if other.x_m < row.east_m and other.east_m > row.x_m)
    gaps = (other.y_m - row.south_m if side == "south" else row.y_m - other.south_m for other in level)
    wall = floor.depth_m - row.south_m if side == "south" else row.y_m
    depth = max(0, min(WIDEST_HALF_AISLE_M, wall, *(gap / 2 for gap in gaps if gap > -1e-3)))
    return Box(row.x_m, row.south_m if side == "south" else row.y_m - depth, row.width_m, depth)


def flip(box: Box) -> Box:
    return Box(box.y_m, box.x_m, box.depth_m, box.width_m)


def ruler(outline: Shape, scale: float) -> Document:
    """A round length in the reader's units, under the drawing."""
    per_metre, unit = shown(1, "m")
    lengths = (length for length in (100, 50, 20, 10, 5, 2) if length / per_metre * scale <= outline.width / 4)
    length = next(lengths, 1)
    return {
        "y": round(outline.height + 14, 1),
        "width": round(length / per_metre * scale, 1),
        "text": f"{length} {unit}",
    }


def row_label(name: str, row: Shape, facing: str, turned: bool) -> Document:
    upright = (facing in ("east", "west")) != turned
    if upright:
        return {"name": name, "x": row.middle_x, "y": round(row.y + row.height + 9, 1), "anchor": "middle"}
    return {"name": name, "x": round(row.x - 5, 1), "y": row.middle_y, "anchor": "end"}
