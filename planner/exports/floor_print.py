"""The floor to print: one A3 page for each hall, at the largest usual scale that fits. A browser opens it."""

import math
from collections.abc import Iterator
from html import escape

from planner.exports.book import INK
from planner.exports.floor_drawing import FILLS, FRONT, LINEUP, Drawing, drawings
from planner.planning.naming import Record
from planner.planning.planned_site import Layout

SCALES = (20, 25, 50, 75, 100, 125, 150, 200, 250, 300, 400, 500)
# What A3 leaves for the drawing, in mm, after margins and the title block.
PAPERS = {"landscape": (396, 232), "portrait": (273, 350)}
LINEUP_COLOUR = "#A3179B"
STYLE = f"""
@page landscape {{ size: A3 landscape; margin: 10mm; }}
@page portrait {{ size: A3 portrait; margin: 10mm; }}
body {{ margin: 0; font: 9pt Arial, sans-serif; color: black; background: white; }}
.landscape {{ page: landscape; }} .portrait {{ page: portrait; }} section + section {{ break-before: page; }}
h1 {{ font-size: 14pt; margin: 0; }} p {{ margin: 1mm 0; }} section > svg {{ display: block; }}
rect {{ stroke: {INK}; stroke-width: 0.015; }} text {{ text-anchor: middle; dominant-baseline: central; }}
span {{ margin-right: 4mm; white-space: nowrap; }}
@media screen {{ section {{ margin: 10mm; }} }}
"""
LOOKS = {kind: f'fill="{colour}"' for kind, colour in FILLS.items()} | {
    FRONT: f'fill="{INK}"',
    LINEUP: f'fill="none" style="stroke: {LINEUP_COLOUR}; stroke-width: 0.08"',
}


def floor_pages(document: Record, plan: Record) -> bytes:
    """An HTML file that needs no other. Raises UncheckedPlan for a plan with faults."""
    layout = Layout(document, plan)
    title = " - ".join(filter(None, (plan["site"], layout.scenario.get("name"), layout.day)))
    pages = (line for hall in drawings(layout) for line in _page(hall, title))
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>'
    return "\n".join([head, *pages, "</html>"]).encode()


def _paper_and_scale(width_m: float, depth_m: float) -> tuple[str, int]:
    needs = {name: 1000 * max(width_m / across, depth_m / down) for name, (across, down) in PAPERS.items()}
    paper = min(needs, key=needs.__getitem__)
    return paper, next((scale for scale in SCALES if scale >= needs[paper]), 500 * math.ceil(needs[paper] / 500))


def _page(hall: Drawing, title: str) -> Iterator[str]:
    # A row on the hall's very edge has its name outside the hall.
    west = min(0, *(label.x_m - 0.8 for label in hall.labels))
    north = min(0, *(label.y_m - 0.3 for label in hall.labels))
    width_m = max(hall.floor.width_m, *(label.x_m + 0.8 for label in hall.labels)) - west
    depth_m = max(hall.floor.depth_m, *(label.y_m + 0.3 for label in hall.labels)) - north
    paper, scale = _paper_and_scale(width_m, depth_m)
    yield f'<section class="{paper}"><h1>{escape(hall.floor.name)}</h1>'
    yield f"<p>{escape(title)}. Scale 1:{scale} on A3, printed at 100%. North is up. x and y are in metres.</p>"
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
    yield "</svg></section>"
