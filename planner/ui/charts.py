"""The shapes of charts. Templates draw them as SVG, since a page may hold no inline style."""

import math

from inventory.sitefile.fields import Document, Record
from planner.planning.questions import seeks_gpus

# The plot inside templates/results/runs/cap_curve.html.
LEFT, RIGHT, TOP, BOTTOM = 52, 548, 26, 236
INSET = 24
ROADMAP_PLOT = 64, 1088, 26, 250


def with_widths(records: list[Record], key: str) -> list[Record]:
    """Each record with a `width`: its figure as a percentage of the largest. Bars start at zero."""
    largest = max((record[key] or 0 for record in records), default=0) or 1
    return [record | {"width": f"{max(record[key] or 0, 0) / largest:.2%}"} for record in records]


def plan_bars(plan: Document) -> list[Record]:
    bars = [
        {"label": "First fit", "gpus": plan.get("first_fit_gpus"), "style": "plain"},
        {"label": "This plan", "gpus": plan["gpus"], "style": "strong"},
        {"label": "Proven ceiling", "gpus": plan["bound"] if seeks_gpus(plan) else None, "style": "faint"},
    ]
    return with_widths([bar for bar in bars if bar["gpus"] is not None], "gpus")


def cap_curve(points: list[Record]) -> Document | None:
    """GPUs and throughput against the cap, both as shares of their figure at the highest cap that has any GPU."""
    base = next((point for point in points if point["gpus"] and point["throughput"]), None)
    caps = [point["share"] for point in points]
    if base is None or min(caps) == max(caps):
        return None
    series = {key: [point[key] / base[key] for point in points] for key in ("gpus", "throughput")}
    ticks = round_ticks([*series["gpus"], *series["throughput"]])
    xs = [round(LEFT + INSET + (RIGHT - LEFT - 2 * INSET) * (c - min(caps)) / (max(caps) - min(caps)), 1) for c in caps]

    def y(share: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (share - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def line(key: str, name: str) -> Record:
        dots = [
            {"x": x, "y": y(share), "share": share, "best": key == "throughput" and point["best"]}
            for x, share, point in zip(xs, series[key], points, strict=True)
        ]
        return {"style": key, "name": name, "dots": dots, "points": " ".join(f"{d['x']},{d['y']}" for d in dots)}

    return {
        "left": LEFT,
        "right": RIGHT,
        "bottom": BOTTOM,
        "lines": [line("gpus", "New GPUs"), line("throughput", "Total throughput")],
        "x_ticks": [(x, cap_label(point)) for x, point in zip(xs, points, strict=True)],
        "y_ticks": [(y(tick), tick) for tick in ticks],
    }


def cap_label(point: Record) -> str:
    watts = set(point["caps"].values())
    return f"{watts.pop():,g} W" if len(watts) == 1 else f"{point['share']:.0%}"


def round_ticks(shares: list[float]) -> list[float]:
    """Whole percentages that enclose the shares, with room under the lowest for a label."""
    low, high = min(shares), max(shares)
    steps = (size * 10.0**power for power in range(-2, 12) for size in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= 4)
    first = max(0, math.floor(low / step - 0.6))
    return [round(index * step, 2) for index in range(first, max(first + 1, math.ceil(high / step - 1e-9)) + 1)]


def ticks_from_zero(highest: float) -> list[float]:
    sizes = (size * 10.0**power for power in range(-3, 15) for size in (1, 2, 5))
    step = next(size for size in sizes if highest / size < 5)
    return [index * step for index in range(math.floor(highest / step) + 2)]


def roadmap_chart(periods: list[Record], runs_out: str | None) -> Document:
    """For templates/results/roadmap/chart.html: a bar of GPUs in each period, and steps of demand and capacity."""
    left, right, top, bottom = ROADMAP_PLOT
    figures = [period[key] or 0 for period in periods for key in ("gpus", "demand_gpus", "capacity_gpus")]
    ticks, width = ticks_from_zero(max([5, *figures])), (right - left) / len(periods)

    def y(gpus: float) -> float:
        return round(bottom - (bottom - top) * gpus / ticks[-1], 1)

    def steps(key: str) -> str:
        path = ""
        for index, period in enumerate(periods):
            if period[key] is not None:
                joined = index and periods[index - 1][key] is not None
                path += f"{'L' if joined else 'M'}{left + index * width:.1f},{y(period[key])}h{width:.1f}"
        return path

    every = math.ceil(len(periods) * 7 * max(len(period["name"]) + 1 for period in periods) / (right - left))
    bars = [
        period
        | {"x": round(left + (index + 0.2) * width, 1), "middle": round(left + (index + 0.5) * width, 1)}
        | {"y": y(period["gpus"]), "height": round(bottom - y(period["gpus"]), 1), "labelled": not index % every}
        | {"runs_out": period["name"] == runs_out}
        for index, period in enumerate(periods)
    ]
    return {
        **dict(zip(("left", "right", "top", "bottom"), ROADMAP_PLOT, strict=True)),
        "bars": bars,
        "width": round(0.6 * width, 1),
        "demand": steps("demand_gpus"),
        "capacity": steps("capacity_gpus"),
        "y_ticks": [(y(tick), tick) for tick in ticks],
    }
