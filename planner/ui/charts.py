"""The shapes of charts. Templates draw them as SVG, since a page may hold no inline style."""

import math

from inventory.sitefile.fields import Document, Record
from planner.planning.questions import seeks_gpus

# The plot inside templates/results/runs/cap_curve.html.
LEFT, RIGHT, TOP, BOTTOM = 52, 548, 26, 236
INSET = 24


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
