"""What pages, the workbook and the command line all say of a plan. Any key may be missing from a stored one."""

from collections.abc import Mapping
from typing import Any

from optimizer.site.words import counted

Record = Mapping[str, Any]

OBJECTIVES = {
    "gpus": "The most GPUs",
    "throughput": "The most training throughput",
    "racks": "The most GPU racks",
    "target": "A target of GPUs in the least space",
    "orders": "The orders, and nothing else",
    "cost": "A target or the demand at the least cost",
}
DRAWS = {"peak": "Peak draw", "typical": "Typical draw, not peak"}
# How the search ended, and what the reader can do about it.
ENDINGS = {
    "time": "The time limit ended the search, so a longer one may do better.",
    "stopped": "The search was stopped early, so running again may do better.",
    "gap": "The search ended at the gap that the scenario accepts.",
    "stalled": "The search found nothing more to try.",
}
WITHIN_GAP = "This gain lies inside the base plan's own gap: a longer search may find it with no upgrade."
NOT_PARED = "The study ended before each of its changes was tried without, so fewer may do."


def ending(plan: Record) -> str:
    return ENDINGS.get(plan.get("ended") or "", "")


def replaced_cabinets(plan: Record) -> list[str]:
    return [
        f"{each['hall']} / {each['row']} / {each['number']}: take out {cabinet_name(each)}. {each['why']}"
        for each in plan.get("replaced_cabinets", ())
    ]


def cabinet_name(record: Record) -> str:
    return f"cabinet {record['cabinet']}" if record.get("cabinet") else "the empty cabinet"


def base_of(study: Record, planned_gpus: int | None) -> str:
    """What the gains of a study's upgrades are measured against. Empty if it has no gains."""
    base = study.get("base") or {"gpus": study.get("base_gpus")}
    gpus = base["gpus"]
    if gpus is None or planned_gpus is None or not study.get("upgrades"):
        return ""
    text = f"Gains are measured against a base of {counted(gpus, 'new GPU')} with no upgrade"
    text += "." if gpus == planned_gpus else f", which the study found. This plan has {planned_gpus:,}."
    if "bound" not in base:
        return text
    if base["bound"] is None:
        return f"{text} No ceiling is proven for that base."
    if base["bound"] > gpus:
        return f"{text} Up to {base['bound']:,} may fit with no upgrade."
    return f"{text} No more than {'that' if gpus == planned_gpus else f'{gpus:,}'} fit with no upgrade."


def warning(upgrade: Record) -> str:
    """Why all or part of an upgrade may not be needed."""
    doubts = (WITHIN_GAP * bool(upgrade.get("within_gap")), NOT_PARED * (upgrade.get("pared") is False))
    return " ".join(filter(None, doubts))


def stranded_kinds(halls: list[Any]) -> dict[str, str]:
    """The kW figures that a plan's `stranded` has, with their names. In an old plan, one holds all cooling."""
    if not any("liquid_kw" in hall for hall in halls):
        return {"power_kw": "power", "cooling_kw": "all cooling"}
    liquid = {"liquid_kw": "liquid cooling"} if any(hall["liquid_kw"] is not None for hall in halls) else {}
    return {"power_kw": "power", "cooling_kw": "air cooling"} | liquid


def stranded_total(halls: list[Any], key: str) -> float | None:
    """Unknown if any hall's figure is, but a hall without liquid cooling simply has none to strand."""
    figures = [hall.get(key) for hall in halls if key != "liquid_kw" or hall.get(key) is not None]
    return sum(figures) if figures and None not in figures else None
