"""A hall's floor plan, to scale. This works out the shapes; templates/parts/floor.html draws them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.geometry import Box, HallFloor, floor_plans
from inventory.sitefile.positions import numbers_of

Place = tuple[str, int]

WIDTH_PX = 1060
HEIGHT_PX = 520
# Pixels to the metre. A hall that needs less scrolls.
LEAST_SCALE, MOST_SCALE = 10, 56
MARGIN_PX = 20
LEAST_LABELLED_PX = 10
BUILD_COLOURS = 4
FRONT_M = 0.12


class Contents(NamedTuple):
    """What is on a position: its CSS class, its line of the legend, its tooltip and the text on it."""

    style: str
    legend: str
    about: str
    label: str = ""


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


class Cell(NamedTuple):
    row: str
    number: int
    shape: Shape
    contents: Contents
    labelled: bool


@dataclass(frozen=True)
class Projection:
    """From metres to pixels. A hall that is deeper than wide is turned so that north is on the left."""

    floor: HallFloor

    @property
    def turned(self) -> bool:
        return self.floor.depth_m > 1.3 * self.floor.width_m

    @property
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


def draw(piece: Document, builds: list[str]) -> Document:
    """From a hall's slice of a plan or a survey. `builds` gives each build the same colour in every hall."""
    [floor] = floor_plans(piece["document"]).values()
    project = Projection(floor)
    found = dict(contents(floor.name, piece["document"], piece["plan"], builds))
    cells = []
    for place, box in floor.positions.items():
        shape = project(box)
        cells.append(Cell(*place, shape, found[place], min(shape.width, shape.height) >= LEAST_LABELLED_PX))
    legend = Counter((cell.contents.style, cell.contents.legend) for cell in cells)
    outline = project(Box(0, 0, floor.width_m, floor.depth_m))
    return {
        "name": floor.name,
        "width_m": floor.width_m,
        "depth_m": floor.depth_m,
        "turned": project.turned,
        "outline": outline,
        "view": Shape(-MARGIN_PX, -2, round(outline.width + 2 * MARGIN_PX), round(outline.height + 4)),
        "cells": cells,
        "labelled": any(cell.labelled and cell.contents.label for cell in cells),
        "fronts": [project(front_of(row.box, row.facing)) for row in floor.rows.values()],
        "row_labels": [
            row_label(row.name, project(row.box), row.facing, project.turned) for row in floor.rows.values()
        ],
        "obstacles": [(name, project(box)) for name, box in floor.obstacles.items()],
        "legend": [(style, text, count) for (style, text), count in sorted(legend.items())],
    }


def front_of(row: Box, facing: str) -> Box:
    """A strip along the side that the racks face, which is the cold aisle's."""
    return {
        "north": Box(row.x_m, row.y_m - FRONT_M, row.width_m, FRONT_M),
        "south": Box(row.x_m, row.south_m, row.width_m, FRONT_M),
        "west": Box(row.x_m - FRONT_M, row.y_m, FRONT_M, row.depth_m),
        "east": Box(row.east_m, row.y_m, FRONT_M, row.depth_m),
    }[facing]


def row_label(name: str, row: Shape, facing: str, turned: bool) -> Document:
    upright = (facing in ("east", "west")) != turned
    if upright:
        return {"name": name, "x": row.middle_x, "y": round(row.y + row.height + 9, 1), "anchor": "middle"}
    return {"name": name, "x": round(row.x - 5, 1), "y": row.middle_y, "anchor": "end"}


def contents(hall: str, document: Document, plan: Document, builds: list[str]) -> Iterator[tuple[Place, Contents]]:
    """What is on each position. A later entry covers an earlier one."""
    for run in document["positions"]:
        bare = Contents("blocked", "Blocked", "Blocked") if run.get("blocked") else Contents("vacant", "Empty", "Empty")
        yield from (((run["row"], number), bare) for number in numbers_of(run))
    for gap in plan["empty"]:
        if gap["kind"] != "blocked":
            empty = Contents("vacant", "Empty", gap["sentence"])
            yield from (((gap["row"], number), empty) for number in numbers_of(gap))
    for held in document["reservations"]:
        reserved = Contents("reserved", "Reserved", f"Reserved: {held['name']}")
        yield from ((place, reserved) for place in places_held(held, document["positions"]))
    for rack in document["racks"]:
        legend = "Planned rack" if rack.get("status") == "planned" else "Existing rack"
        yield place_of(rack), Contents("existing", legend, f"{rack['name']}: {load_of(rack)}")
    for move in plan["moves"]:
        if move["from"]["hall"] == hall:
            about = f"{move['rack']} moves to {address(move)}"
            yield place_of(move["from"]), Contents("vacated", "Emptied by a move", about)
    for move in plan["moves"]:
        if move["hall"] == hall:
            about = f"{move['rack']}, moved from {address(move['from'])}: {load_of(move)}"
            yield place_of(move), Contents("moved", "Moved rack", about, "M")
    for rack in plan["racks"]:
        yield place_of(rack), new_rack(rack, builds)


def new_rack(rack: Record, builds: list[str]) -> Contents:
    if "support" in rack:
        return Contents("support", "New support rack", f"{rack['support']}: {load_of(rack)}", "S")
    about = f"{rack['build']}: {rack['servers']} server{'s' * (rack['servers'] != 1)}, {load_of(rack)}"
    about += "".join(f", {note}" for note in notes_on(rack))
    style = f"build-{builds.index(rack['build']) % BUILD_COLOURS}"
    return Contents(style, f"New: {rack['build']}", about, str(rack["servers"]))


def notes_on(rack: Record) -> Iterator[str]:
    if rack.get("gpu_cap_watts"):
        yield f"capped at {rack['gpu_cap_watts']:g} W"
    if rack.get("order"):
        yield f"order {rack['order']}"
    if rack.get("pinned"):
        yield "pinned"


def places_held(held: Record, runs: list[Record]) -> Iterator[Place]:
    if "first" in held:
        yield from ((held["row"], number) for number in numbers_of(held))
    elif "power_kw" not in held and "weight_kg" not in held:
        for run in runs:
            if held.get("row", run["row"]) == run["row"]:
                yield from ((run["row"], number) for number in numbers_of(run))


def place_of(record: Record) -> Place:
    return record["row"], record["number"]


def address(record: Record) -> str:
    return f"{record['hall']} / {record['row']} / {record['number']}"


def load_of(rack: Record) -> str:
    power = f"{rack['power_kw']:,.1f} kW" if "power_kw" in rack else "draw unknown"
    return f"{rack['gpus']:,} GPUs, {power}" if rack.get("gpus") else power
