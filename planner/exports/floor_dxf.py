"""The floor as DXF, in metres: every hall at its place on the site, with a layer for each kind of thing."""

import io

from ezdxf import units, zoom
from ezdxf.enums import TextEntityAlignment
from ezdxf.filemanagement import new
from ezdxf.layouts import Modelspace

from planner.exports.floor_drawing import FRONT, LINEUP, OBSTACLE, Drawing, drawings
from planner.planning.naming import Record
from planner.planning.planned_site import Layout, Status

TEXT = "Text"
# AutoCAD's numbered colours, which show on a dark screen and on paper.
LAYERS = {Status.NEW.value: 94, Status.SUPPORT.value: 150, Status.MOVED.value: 30, Status.EXISTING.value: 7}
LAYERS |= {"Reserved": 200, "Blocked": 12, "Empty": 8, OBSTACLE: 12, FRONT: 7, LINEUP: 6, TEXT: 7}
# DXF gives the height of a capital letter, which is this share of the font's size.
CAPITAL = 0.7


def floor_dxf(document: Record, plan: Record) -> bytes:
    """Raises UncheckedPlan for a plan with faults."""
    halls, dxf = drawings(Layout(document, plan)), new("R2010", units=units.M)
    dxf.styles.get("Standard").dxf.font = "arial.ttf"
    for name, colour in LAYERS.items():
        dxf.layers.add(name, color=colour, lineweight=50 if name == LINEUP else 18)
    for hall in halls:
        _draw(dxf.modelspace(), hall, f"{plan['site']}: {hall.floor.name}")
    corners = [(x, -y) for f, *_ in halls for x, y in ((f.x_m, f.y_m - 2), (f.x_m + f.width_m, f.y_m + f.depth_m))]
    if corners:
        xs, ys = zip(*corners, strict=True)
        zoom.window(dxf.modelspace(), (min(xs), min(ys)), (max(xs), max(ys)))
    dxf.write(file := io.StringIO())
    return dxf.encode(file.getvalue())


def _draw(space: Modelspace, hall: Drawing, title: str) -> None:
    def point(x_m: float, y_m: float) -> tuple[float, float]:
        """In CAD, y runs north."""
        return round(hall.floor.x_m + x_m, 4), round(-hall.floor.y_m - y_m, 4)

    def write(words: str, at: tuple[float, float], height_m: float, align: str, rotation: int = 0) -> None:
        # Two percent signs start a code, and three stand for one.
        words = words.replace("%", "%%%") if "%%" in words else words
        text = space.add_text(words, height=round(height_m * CAPITAL, 3), rotation=rotation, dxfattribs={"layer": TEXT})
        text.set_placement(at, align=TextEntityAlignment[align])

    for kind, box in hall.shapes:
        corners = (box.x_m, box.y_m), (box.east_m, box.y_m), (box.east_m, box.south_m), (box.x_m, box.south_m)
        space.add_lwpolyline([point(*corner) for corner in corners], close=True, dxfattribs={"layer": kind})
    for label in hall.labels:
        write(label.text, point(label.x_m, label.y_m), label.height_m, "MIDDLE_CENTER", 90 * label.upright)
    write(title, point(0, -0.5), 0.6, "LEFT")
    for line, note in enumerate(hall.notes):
        write(note, point(0, hall.floor.depth_m + 0.4 * line), 0.2, "LEFT")
