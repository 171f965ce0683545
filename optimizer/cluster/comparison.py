"""InfiniBand against RoCE on one site: each is planned with its own switch racks."""

from typing import Any

from optimizer.cluster.housing import Centres
from optimizer.cluster.planning import plan_cluster
from optimizer.cluster.settings import FABRIC_NAMES, Unbuildable, scenario_of
from optimizer.cluster.support import without_support
from optimizer.hardware import Record
from optimizer.running import OnProgress, ShouldStop

_FIGURES = ("switches", "tiers", "rack_count", "cables", "optics", "cables_over_limit", "power_kw", "bisection")


def compare_fabrics(
    document: Record,
    plan: Record,
    centres: Centres,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
) -> dict[str, Any]:
    """Sets `plan` beside a checked plan with the other kind of fabric, and all else the same."""
    plain = without_support(document)
    scenario = scenario_of(plain)
    if "fabric" not in scenario:
        raise Unbuildable("The scenario has no fabric. Give it one of either kind, and plan it again.")
    own = scenario["fabric"]["kind"]
    [other] = set(FABRIC_NAMES) - {own}
    changed = plain | {"scenario": {**scenario, "fabric": scenario["fabric"] | {"kind": other}}}
    other_plan = plan_cluster(changed, centres, time_limit=time_limit, on_progress=on_progress, should_stop=should_stop)
    sides = [_side(kind, plan if kind == own else other_plan) for kind in FABRIC_NAMES]
    return {"sentence": _sentence(*sorted(sides, key=lambda side: -side["gpus"])), "fabrics": sides}


def _side(kind: str, plan: Record) -> dict[str, Any]:
    side = {"kind": kind, "name": FABRIC_NAMES[kind]} | {key: plan[key] for key in ("status", "gpus", "bound")}
    return side | {key: plan.get("fabric", {}).get(key) for key in _FIGURES}


def _sentence(more: Record, fewer: Record) -> str:
    if not more["gpus"]:
        return "No GPU was placed with either fabric."
    if more["gpus"] == fewer["gpus"]:
        found = f"Both fabrics leave room for {more['gpus']:,} GPUs."
    else:
        found = f"{more['name']} leaves room for {more['gpus']:,} GPUs, and {fewer['name']} for {fewer['gpus']:,}."
        if fewer["status"] != "infeasible" and (fewer["bound"] is None or fewer["bound"] >= more["gpus"]):
            found += " That difference is within what the searches left unproven."
    if not fewer["gpus"]:
        return found
    draws = f" {more['name']} draws {more['power_kw']:,.0f} kW and {fewer['name']} {fewer['power_kw']:,.0f} kW"
    rates = [side["bisection"]["between_pods_gbps_per_gpu"] for side in (more, fewer)]
    between = f"; between pods, a GPU gets {rates[0]:,.0f} and {rates[1]:,.0f} Gb/s" if all(rates) else ""
    return f"{found}{draws}{between}."
