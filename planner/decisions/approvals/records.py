"""A checked plan's new racks as records of the inventory, which carry the same loads as the plan gave them."""

import math
from collections.abc import Iterator
from fractions import Fraction

from inventory.sitefile.fields import Document, Record
from optimizer.cluster.support import without_support
from optimizer.site.amounts import ONE, Amount, Load
from optimizer.site.hardware import make_fill
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import Climate, Hookup, LimitKey, Problem
from optimizer.site.words import counted
from planner.planning.planned_site import Layout, Rack
from planner.planning.records import by_name

SHARE_STEPS, FLOW_STEPS = 10**12, 10**9
# A zone with less room than this counts as full, since a rounded share could use the room up.
LEAST_ROOM = ONE // 1000
# A record states its airflow at sea level.
SEA_LEVEL = Climate(Fraction(1), (None,))


def planned_racks(document: Document, plan: Document, source: str) -> Iterator[Record]:
    """Named as in the layout workbook. `source` names the plan in each description."""
    layout = Layout(document, plan)
    problem, loads = layout.site.problem, layout.site.loads
    full = {key.name for key, rating in problem.ratings.items() if _is_full(key, rating - loads.on(key))}
    rules = by_name(layout.scenario, "support")
    builds = by_name(without_support(layout.document)["scenario"], "builds")
    gpu_racks: dict[object, Record] = {}
    for rack in layout.new_racks:
        load, hookup = rack.placed.load, rack.placed.hookup
        record = rack.place._asdict() | {"name": rack.name, "status": "planned", "power_kw": load.power / ONE}
        record["liquid_share"] = _liquid_share(load, down=_liquid_is_tighter(problem, hookup, full))
        record |= {name: rack.record.get(name) for name in ("width_positions", "lineup", "lineup_number")}
        record["start_on"] = layout.day or None
        if load.peak > load.power and not problem.circuits.isdisjoint(problem.power.spread(hookup.feeds).nodes):
            record["circuit_peak_kw"] = load.peak / ONE
        if rack.build:
            kind = rack.build.name, rack.servers, rack.record.get("gpu_cap_watts"), load
            if kind not in gpu_racks:
                gpu_racks[kind] = _gpu_rack(rack, load, plan["draw"], source)
            record |= gpu_racks[kind] | {"rack_type": builds[rack.build.name]["rack_type"]}
            if "coolant_lpm" in rack.build.profile or "coolant_curve" in rack.build.profile:
                record["coolant_lpm"] = _flow(load[problem.coolant_field(hookup)]) or None
        else:
            rule = rules[rack.record["support"]]
            record |= {name: rule.get(name) for name in ("weight_kg", "airflow_cfm", "coolant_lpm")}
            record |= {"role": rule["name"], "description": f"A support rack of {source}."}
        if not rack.record.get("replaces_cabinet"):
            # The load rating has no field on a rack, and stays on the position.
            record["height_u"] = rack.span.get("cabinet_u")
        yield {name: value for name, value in record.items() if value is not None}


def _gpu_rack(rack: Rack, load: Load, draw: str, source: str) -> Record:
    assert rack.build
    profile, frame, cap = rack.build.profile, rack.build.rack_type, rack.record.get("gpu_cap_watts")
    capped = f", capped at {cap:g} W a GPU" if cap else ""
    record = {
        "role": "gpu",
        "gpus": rack.gpus,
        "build": rack.build.name,
        "server_profile": profile["name"],
        "servers": rack.servers,
        "gpu_cap_watts": cap,
        "feeds_needed": profile.get("feeds_needed"),
        "weight_kg": load.weight / ONE if "weight_kg" in frame else None,
        "description": f"{counted(rack.servers, profile['name'] + ' server')}{capped}, at {draw} draw, of {source}.",
    }
    if "airflow_cfm" in profile:
        # After any rear door or sidecars, which the inventory's rack does not have.
        build = {"name": rack.build.name, "max_servers": rack.servers}
        fill = make_fill(build, profile, frame, cap, scenario={"draw": draw}, climate=SEA_LEVEL)
        record["airflow_cfm"] = _flow(fill.rack(rack.servers).airflow)
    return record


def _flow(amount: Amount) -> float:
    """Rounded down, so that a zone which is exactly full stays within its limit."""
    return amount * FLOW_STEPS // ONE / FLOW_STEPS


def _liquid_share(load: Load, *, down: bool) -> float | None:
    """It is seldom a finite decimal, and rounding it the wrong way would overload a zone that is exactly full."""
    if not load.liquid:
        return None
    return (math.floor if down else math.ceil)(Fraction(load.liquid, load.power) * SHARE_STEPS) / SHARE_STEPS


def _is_full(key: LimitKey, room: int) -> bool:
    return SHARED_KINDS[key.kind].table == "cooling_zones" and room < LEAST_ROOM


def _liquid_is_tighter(problem: Problem, hookup: Hookup, full: set[str]) -> bool:
    liquid, air = (set(problem.zone_paths.get(zone or "", ())) for zone in (hookup.liquid_zone, hookup.air_zone))
    return not full.isdisjoint(liquid - air)
