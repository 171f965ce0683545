"""The floor to print from a browser: each hall on A3 pages, at a scale at which its labels can be read."""

from collections.abc import Iterator
from html import escape
from itertools import product

from inventory.sitefile.geometry import Box
from planner.exports.book import INK
from planner.exports.floor_drawing import FILLS, FRONT, LINEUP, Drawing, drawings
from planner.planning.naming import Record
from planner.planning.planned_site import Layout

SCALES = (20, 25, 50, 75, 100)
# Neighbouring pages of a hall share this much, so that each rack is whole on one of them.
OVERLAP_M = 2
# What A3 leaves for the drawing, in mm, after margins and the title block.
PAPERS = {"landscape": (396, 232), "portrait": (273, 350)}
LINEUP_COLOUR = "#A3179B"
STYLE = f"""
@page landscape {{ size: A3 landscape; margin: 10mm; }}
@page portrait {{ size: A3 portrait; margin: 10mm; }}
body {{ margin: 0; font: 9pt Arial, sans-serif; color: black; background: white; }}
.landscape {{ page: landscape; }} .portrait {{ page: portrait; }} section + section {{ break-before: page; }}
span > svg {{ overflow: visible; }}
h1 {{ font-size: 14pt; margin: 0; }} p {{ margin: 1mm 0; }} section > svg {{ display: block; }}
rect {{ stroke: {INK}; stroke-width: 0.015; }} text {{ text-anchor: middle; dominant-baseline: central; }}
span {{ margin-right: 4mm; white-space: nowrap; }}
@media screen {{ section {{ margin: 10mm; }} }}
"""
LOOKS = {kind: f'fill="{colour}"' for kind, colour in FILLS.items()} | {
    FRONT: f'fill="{INK}"',
    LINEUP: f'fill="none" style="stroke: {LINEUP_COLOUR}; stroke-width: 0.04"',
}


def floor_pages(document: Record, plan: Record) -> bytes:
    """An HTML file that needs no other. Raises UncheckedPlan for a plan with faults."""
    layout = Layout(document, plan)
    title = " - ".join(filter(None, (plan["site"], layout.scenario.get("name"), layout.day)))
    pages = (line for hall in drawings(layout) for line in _pages(hall, title))
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>'
    return "\n".join([head, *pages, "</html>"]).encode()


def _pages(hall: Drawing, title: str) -> Iterator[str]:
    scale, paper, windows = _windows(hall)
    for number, window in enumerate(windows, 1):
        name = hall.floor.name + f", page {number} of {len(windows)}" * (len(windows) > 1)
        yield f'<section class="{paper}"><h1>{escape(name)}</h1>'
        yield f"<p>{escape(title)}. Scale 1:{scale} on A3, printed at 100%. North is up. x and y are in metres.</p>"
        shapes = [shape for shape in hall.shapes if _meet(shape.box, window)]
        labels = [label for label in hall.labels if _meet(Box(label.x_m, label.y_m, 0, 0), window)]
        yield from _page(hall._replace(shapes=shapes, labels=labels), window, scale)
        yield "</section>"


def _windows(hall: Drawing) -> tuple[int, str, list[Box]]:
    """The largest scale at which one page holds the hall, or else the fewest pages at the smallest scale."""
    marks = [shape.box for shape in hall.shapes] + [Box(at.x_m - 0.8, at.y_m - 0.3, 1.6, 0.6) for at in hall.labels]
    west, north = min(box.x_m for box in marks) - 0.1, min(box.y_m for box in marks) - 0.1
    width_m, depth_m = max(box.east_m for box in marks) + 0.1 - west, max(box.south_m for box in marks) + 0.1 - north
    ways = []
    for scale, (paper, (across_mm, down_mm)) in product(SCALES, PAPERS.items()):
        across, down = min(width_m, across_mm * scale / 1000), min(depth_m, down_mm * scale / 1000)
        if scale == SCALES[-1] or (across, down) == (width_m, depth_m):
            # Only pages that have something on them, however far apart the rows are.
            corners = {
                (_start(box.y_m - north, down, depth_m), _start(box.x_m - west, across, width_m)) for box in marks
            }
            ways.append((scale, paper, [Box(west + x, north + y, across, down) for y, x in sorted(corners)]))
    return min(ways, key=lambda way: (len(way[2]), way[0]))


def _start(at_m: float, page_m: float, whole_m: float) -> float:
    """Where the page starts that shows this point. The last page ends with the hall."""
    if at_m >= whole_m - page_m:
        return whole_m - page_m
    return at_m // (page_m - OVERLAP_M) * (page_m - OVERLAP_M)


def _meet(box: Box, other: Box) -> bool:
    return box.x_m < other.east_m and other.x_m < box.east_m and box.y_m < other.south_m and other.y_m < box.south_m


def _page(hall: Drawing, window: Box, scale: int) -> Iterator[str]:
    west, north, width_m, depth_m = window
    bar_m = max(1, scale // 20)
    bar = f'<svg width="{bar_m * 1000 / scale:.2f}mm" height="2mm"><rect width="100%" height="100%"/></svg> {bar_m} m'
    kinds = {shape.kind for shape in hall.shapes}
    swatch = '<svg width="4mm" height="3mm" viewBox="0 0 0.8 0.6"><rect width="0.8" height="0.6" {}/></svg> {}'
    legend = [bar, *(swatch.format(look, kind) for kind, look in LOOKS.items() if kind in kinds)]
    yield "<p>" + " ".join(f"<span>{entry}</span>" for entry in legend) + "</p>"
    yield f"<p>E1, E2 and so on name the workbook's elevations. {' '.join(hall.notes)}</p>"
    size = f'width="{width_m * 1000 / scale:.2f}mm" height="{depth_m * 1000 / scale:.2f}mm"'
    yield f'<svg {size} viewBox="{west:.3f} {north:.3f} {width_m:.3f} {depth_m:.3f}">'
    for kind, (x_m, y_m, across, down) in hall.shapes:
        yield f'<rect x="{x_m:.3f}" y="{y_m:.3f}" width="{across:.3f}" height="{down:.3f}" {LOOKS[kind]}/>'
    for label in hall.labels:
        # Browsers have a least font size, so text is set large and then scaled down.
        moves = (
            f"translate({label.x_m:.3f} {label.y_m:.3f}) rotate({-90 * label.upright}) scale({label.height_m / 12:.5f})"
        )
        yield f'<text transform="{moves}">{escape(label.text)}</text>'
    yield "</svg>"
