"""The chart of some racks' measured load against what they state."""

import math
from collections.abc import Mapping

import numpy as np

from inventory.readings.demand import STEP_SECONDS, STEPS_A_DAY, Demand, date_of, side_by_side
from inventory.sitefile.fields import Record
from planner.ui.charts import ticks_from_zero

# The plot inside templates/results/measured/chart.html.
LEFT, RIGHT, TOP, BOTTOM = 56, 708, 24, 250
MOST_POINTS = 400
DATES_SHOWN = 4


def together(demands: Mapping[str, Demand], shares: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """The steps in which any of the racks was read, and their kW in each. In a gap, a rack counts at its peak."""
    days, watts = side_by_side(demands)
    total, read = np.zeros(len(days) * STEPS_A_DAY), np.zeros(len(days) * STEPS_A_DAY, bool)
    for name, each in watts.items():
        total += shares[name] * np.where(np.isnan(each), np.nanmax(each), each).astype(float)
        read |= ~np.isnan(each)
    steps = (days.astype(np.int64)[:, None] * STEPS_A_DAY + np.arange(STEPS_A_DAY)).ravel()
    return steps[read], total[read] / 1000


def chart(steps: np.ndarray, kw: np.ndarray, stated_kw: float | None) -> Record:
    """Each point is the highest of the steps that it stands for, so no peak is lost. A gap breaks the line."""
    span = int(steps[-1] - steps[0]) + 1
    width = math.ceil(span / MOST_POINTS)
    points, starts = np.unique((steps - steps[0]) // width, return_index=True)
    ticks = ticks_from_zero(max(float(kw.max()), stated_kw or 0))

    def x(step: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * min(step / span, 1), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * float(value) / ticks[-1], 1)

    path, before = [], -2
    for point, value in zip(points.tolist(), np.maximum.reduceat(kw, starts), strict=True):
        path.append(f"V{y(value)}" if point == before + 1 else f"M{x(point * width)},{y(value)}")
        path.append(f"H{x((point + 1) * width)}")
        before = point
    first_day, days = -(-int(steps[0]) // STEPS_A_DAY), span // STEPS_A_DAY
    marked = range(first_day, int(steps[-1]) // STEPS_A_DAY + 1, days // DATES_SHOWN + 1)
    highest = int(steps[kw.argmax()])
    hour, second = divmod(highest % STEPS_A_DAY * STEP_SECONDS, 3600)
    return {
        "left": LEFT,
        "right": RIGHT,
        "bottom": BOTTOM,
        "path": "".join(path),
        "stated_y": None if stated_kw is None else y(stated_kw),
        "x_ticks": [(x(day * STEPS_A_DAY - int(steps[0])), date_of(day)) for day in marked],
        "y_ticks": [(y(tick), f"{tick:,g}") for tick in ticks],
        "peak_kw": float(kw.max()),
        "peak_at": f"{date_of(highest // STEPS_A_DAY)} {hour:02}:{second // 60:02}",
        "hours_a_point": width * STEP_SECONDS / 3600 if width > 1 else None,
    }
