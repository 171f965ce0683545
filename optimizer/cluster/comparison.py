"""InfiniBand against RoCE on one site: each is planned with its own switch racks."""

from collections.abc import Callable
from typing import Any

from optimizer.cluster.settings import FABRIC_NAMES, Fabric, Unbuildable, read, scenario_of
from optimizer.cluster.support import with_support, without_support
from optimizer.report.estimates import switch_estimates
from optimizer.site.hardware import Record

_FIGURES = ("switches", "tiers", "rack_count", "cables", "optics", "cables_over_limit", "power_kw", "bisection")


def compare_fabrics(document: Record, plan: Record, plan_site: Callable[..., Record], seconds: float) -> dict[str, Any]:
    """Sets `plan` beside a checked plan with the other kind of fabric, and all else the same."""
    plain = without_support(document)
    scenario = scenario_of(plain)
    if "fabric" not in scenario:
        raise Unbuildable("The scenario has no fabric. Give it one of either kind, and plan it again.")
    own = scenario["fabric"]["kind"]
    documents = {
        kind: with_support(plain | {"scenario": {**scenario, "fabric": scenario["fabric"] | {"kind": kind}}})
        for kind in FABRIC_NAMES
    }
    # An older plan may count rack switches that its fabric does not use. Then it is planned again, to be fair.
    plans = {own: plan} if documents[own]["rack_types"] == document["rack_types"] else {}
    missing = [kind for kind in FABRIC_NAMES if kind not in plans]
    plans |= {kind: plan_site(documents[kind], time_limit=seconds / len(missing)) for kind in missing}
    sides = [_side(kind, plans[kind]) | {"planned_again": kind in missing} for kind in FABRIC_NAMES]
    more, fewer = sorted(sides, key=lambda side: -side["gpus"])
    seeks_gpus = scenario.get("objective", "gpus") == "gpus"
    proven = seeks_gpus and _cannot_reach(fewer, more["gpus"])
    sentence = _verdict(more, fewer, seeks_gpus) + _trade_offs(more, fewer)
    models = [name for each in documents.values() for name in read(Fabric, each["scenario"]["fabric"]).switch_names]
    notes = switch_estimates(document, models)
    return {"sentence": sentence, "holds_more": more["kind"] if proven else None, "notes": notes, "fabrics": sides}


def _side(kind: str, plan: Record) -> dict[str, Any]:
    side = {"kind": kind, "name": FABRIC_NAMES[kind]} | {key: plan[key] for key in ("status", "gpus", "bound")}
    return side | {key: plan.get("fabric", {}).get(key) for key in _FIGURES}


def _cannot_reach(side: Record, gpus: int) -> bool:
    ceiling = 0 if side["status"] == "infeasible" else side["bound"]
    return ceiling is not None and ceiling < gpus


def _verdict(more: Record, fewer: Record, seeks_gpus: bool) -> str:
    """One fabric holds more only if its plan lies above the other's ceiling."""
    gpus = more["gpus"]
    if not gpus:
        return "No GPU was placed with either fabric."
    found = f"{gpus:,} GPUs with {more['name']} and {fewer['gpus']:,} with {fewer['name']}"
    if not seeks_gpus:
        return (
            f"The plans have {found}. The scenario does not seek the most GPUs, so this does not say which holds more."
        )
    if _cannot_reach(fewer, gpus):
        return f"{more['name']} leaves room for {gpus:,} GPUs, and {fewer['name']} for {fewer['gpus']:,}."
    unproven = [side for side in (more, fewer) if not _cannot_reach(side, side["gpus"] + 1)]
    if not unproven:
        return f"Both fabrics leave room for {gpus:,} GPUs."
    ceilings = " and ".join(
        f"{side['name']} " + ("has no proven ceiling" if side["bound"] is None else f"may hold up to {side['bound']:,}")
        for side in unproven
    )
    return f"Neither fabric is proven to hold more. The searches found {found}, but {ceilings}."


def _trade_offs(more: Record, fewer: Record) -> str:
    if not fewer["gpus"]:
        return ""
    draws = f" {more['name']} draws {more['power_kw']:,.0f} kW and {fewer['name']} {fewer['power_kw']:,.0f} kW"
    rates = [side["bisection"]["between_pods_gbps_per_gpu"] for side in (more, fewer)]
    between = f"; between pods, a GPU gets {rates[0]:,.0f} and {rates[1]:,.0f} Gb/s" if all(rates) else ""
    return f"{draws}{between}."
