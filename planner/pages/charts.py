"""The lengths of bars. Templates draw them as SVG, since a page may hold no inline style."""

from inventory.sitefile.fields import Document, Record


def with_widths(records: list[Record], key: str) -> list[Record]:
    """Each record with a `width`: its figure as a percentage of the largest. Bars start at zero."""
    largest = max((record[key] or 0 for record in records), default=0) or 1
    return [record | {"width": f"{max(record[key] or 0, 0) / largest:.2%}"} for record in records]


def plan_bars(plan: Document) -> list[Record]:
    bars = [
        {"label": "First fit", "gpus": plan.get("first_fit_gpus"), "style": "plain"},
        {"label": "This plan", "gpus": plan["gpus"], "style": "strong"},
        {"label": "Proven ceiling", "gpus": plan["bound"], "style": "faint"},
    ]
    return with_widths([bar for bar in bars if bar["gpus"] is not None], "gpus")
