"""The shapes of the cluster's charts. templates/results/cluster/ draws them as SVG."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.geometry import floor_plans
from planner.results.occupants import occupants

COLOURS = 6


class Mark(NamedTuple):
    """How a position is shown: its CSS class and its tooltip."""

    style: str
    about: str


def hall_map(piece: Document, builds: list[str], marks: Mapping[tuple[str, str, int], Mark]) -> Document:
    """A hall in metres, with the marked positions standing out from other racks."""
    [floor] = floor_plans(piece["document"]).values()
    racks = {place: Mark("rack", "another rack") for place, each in occupants(piece, builds).items() if each.rack}
    cells = [
        (row, number, box, marks.get((floor.name, row, number)) or racks.get((row, number)) or Mark("vacant", "empty"))
        for (row, number), box in floor.positions.items()
    ]
    return {"name": floor.name, "width_m": floor.width_m, "depth_m": floor.depth_m, "cells": cells}


def goodput_chart(failures: Record) -> Document:
    """Sizes on a logarithmic axis, and goodput from zero."""
    left, right, top, bottom = 44, 490, 14, 290
    curve = failures["curve"]
    least, most = math.log10(curve[0]["gpus"]), math.log10(curve[-1]["gpus"])

    def x(gpus: float) -> float:
        return round(left + (right - left) * (math.log10(gpus) - least) / (most - least), 1)

    def y(share: float) -> float:
        return round(bottom - (bottom - top) * share, 1)

    points = [point | {"x": x(point["gpus"]), "y": y(point["goodput"])} for point in curve]
    own = next(point for point in points if point["gpus"] == failures["job_gpus"])
    sizes = {10**power for power in range(math.ceil(least), math.floor(most - 0.4) + 1)} | {curve[-1]["gpus"]}
    return {
        "box": {"left": left, "right": right, "top": top, "bottom": bottom},
        "points": points,
        "line": " ".join(f"{point['x']},{point['y']}" for point in points),
        "own": own | {"anchor": "end" if own["x"] > 200 else "start", "dy": 20 if own["goodput"] > 0.2 else -12},
        "x_ticks": [(x(size), size) for size in sorted(sizes)],
        "y_ticks": [(y(quarter / 4), quarter / 4) for quarter in range(5)],
    }


def timeline(replay: Record) -> Document:
    """Places are percentages of the days replayed."""
    days = replay["days"]

    def at(day: float) -> str:
        return f"{day / days:.2%}"

    def span(start: float, end: float) -> Record:
        return {"x": at(start), "width": at(max(0, end - start)), "start": start, "end": end}

    rows = [
        {
            "name": job["name"],
            "present": span(job["arrival_day"], days if job["finish_day"] is None else job["finish_day"]),
            "running": [span(start, end) for start, end in job["running"]],
            "failures": [at(day) for day in job["failures"]],
        }
        for job in replay["timeline"]
    ]
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500) if days / step <= 10)
    return {"rows": rows, "ticks": [(at(day), day) for day in range(0, days + 1, step)]}
