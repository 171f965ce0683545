"""The figures of several plans as rows of one table."""

from typing import Any, NamedTuple

from inventory.sitefile.fields import Document
from planner.solving import STATUSES_WITH_A_PLAN, seeks_gpus


class Figure(NamedTuple):
    label: str
    path: tuple[str, ...]
    places: int = 0


class Cell(NamedTuple):
    """`change` is against the first run, and None where there is none to show."""

    value: float | None
    change: float | None


FIGURES = (
    Figure("New GPUs", ("gpus",)),
    Figure("Proven ceiling (GPUs)", ("bound",)),
    Figure("Servers", ("summary", "servers")),
    Figure("GPU racks", ("summary", "gpu_racks")),
    Figure("Support racks", ("summary", "support_racks")),
    Figure("Racks to move", ("summary", "moves")),
    Figure("New power (kW)", ("summary", "new_kw"), 1),
    Figure("kW per GPU rack", ("summary", "kw_per_rack"), 1),
    Figure("Empty positions", ("summary", "empty_positions")),
    Figure("Stranded power (kW)", ("stranded", "power_kw"), 1),
    Figure("Stranded cooling (kW)", ("stranded", "cooling_kw"), 1),
    Figure("GPUs dark in the worst failure", ("dark", "gpus")),
)


def figure_rows(overviews: list[Document]) -> list[dict[str, Any]]:
    """Without the figures that no plan has."""
    overviews, rows = [plan if seeks_gpus(plan) else plan | {"bound": None} for plan in overviews], []
    for figure in FIGURES:
        values = [_value(plan, figure.path) if plan["status"] in STATUSES_WITH_A_PLAN else None for plan in overviews]
        if any(value is not None for value in values):
            cells = [Cell(value, _change(value, values[0], figure.places)) for value in values]
            rows.append({"label": figure.label, "places": figure.places, "cells": cells})
    return rows


def _value(holder: Any, path: tuple[str, ...]) -> float | None:
    """A list of halls is summed, unless some hall's figure is unknown."""
    if holder is None or not path:
        return holder
    if isinstance(holder, list):
        known = [value for each in holder if (value := _value(each, path)) is not None]
        return sum(known) if known and len(known) == len(holder) else None
    return _value(holder.get(path[0]), path[1:])


def _change(value: float | None, first: float | None, places: int) -> float | None:
    """Between the figures as they are shown."""
    if value is None or first is None:
        return None
    return round(round(value, places) - round(first, places), places) or None
