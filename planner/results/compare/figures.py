"""The figures of several plans as rows of one table."""

from typing import Any, NamedTuple

from inventory.sitefile.fields import Document
from planner.planning.questions import STATUSES_WITH_A_PLAN, seeks_gpus
from planner.planning.wording import stranded_total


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
    Figure("GPU-days", ("gpu_days",)),
    Figure("Servers", ("summary", "servers")),
    Figure("GPU racks", ("summary", "gpu_racks")),
    Figure("Support racks", ("summary", "support_racks")),
    Figure("Racks to move", ("summary", "moves")),
    Figure("New power (kW)", ("summary", "new_kw"), 1),
    Figure("kW per GPU rack", ("summary", "kw_per_rack"), 1),
    Figure("Empty positions", ("summary", "empty_positions")),
    Figure("Stranded power (kW)", ("left", "power"), 1),
    Figure("Stranded air cooling (kW)", ("left", "air"), 1),
    Figure("Stranded liquid cooling (kW)", ("left", "liquid"), 1),
    Figure("GPUs dark in the worst failure", ("dark", "gpus")),
    Figure("Assumed load (kW)", ("rests_on", "assumed_kw"), 1),
    Figure("Assumed ratings", ("rests_on", "assumed_ratings")),
    Figure("GPUs on assumed floor", ("rests_on", "gpus_on_assumed_floor")),
)


def figure_rows(overviews: list[Document]) -> list[dict[str, Any]]:
    """Without the figures that no plan has."""
    overviews, rows = [plan if seeks_gpus(plan) else plan | {"bound": None} for plan in overviews], []
    overviews = [plan | {"left": _stranded(plan.get("stranded", []))} for plan in overviews]
    for figure in FIGURES:
        values = [_value(plan, figure.path) if plan["status"] in STATUSES_WITH_A_PLAN else None for plan in overviews]
        if any(values) if figure.path[0] == "rests_on" else any(value is not None for value in values):
            cells = [Cell(value, _change(value, values[0], figure.places)) for value in values]
            rows.append({"label": figure.label, "places": figure.places, "cells": cells})
    return rows


def _stranded(halls: list[Document]) -> Document:
    """An old plan has one figure for air and liquid together, which compares with neither."""
    keys = {"power": "power_kw"}
    if any("liquid_kw" in hall for hall in halls):
        keys |= {"air": "cooling_kw", "liquid": "liquid_kw"}
    return {name: stranded_total(halls, key) for name, key in keys.items()}


def _value(holder: Any, path: tuple[str, ...]) -> float | None:
    if holder is None or not path:
        return holder
    return _value(holder.get(path[0]), path[1:])


def _change(value: float | None, first: float | None, places: int) -> float | None:
    """Between the figures as they are shown."""
    if value is None or first is None:
        return None
    return round(round(value, places) - round(first, places), places) or None
