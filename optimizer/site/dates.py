"""A resolved site document as it is on one day. Dates are text in ISO order, and "" comes before every date."""

from collections.abc import Iterable
from typing import Any

from optimizer.site.amounts import exact
from optimizer.site.hardware import Record
from optimizer.site.kinds import SHARED_KINDS, SharedKind

# How capacity changes and upgrades speak of a table's limits, and the field in which they name its record.
_TABLES = {"halls": ("hall", "hall"), "power_nodes": ("node", "power_node"), "cooling_zones": ("zone", "cooling_zone")}
_LIMITS = {
    f"{_TABLES[kind.table][0]}_{kind.field}": (kind, kind.field)
    for kind in SHARED_KINDS.values()
    if kind.table in _TABLES
} | {"node_failover_kw": (SHARED_KINDS["power"], "failover_kw")}
_OF_TIME = ("periods", "end", "deliveries", "upgrades", "budget")


def limit_of(change: Record) -> tuple[SharedKind, str, str]:
    """The kind of limit, the record's name and the field that a capacity change or an upgrade speaks of."""
    kind, field = _LIMITS[change["limit"]]
    return kind, change[_TABLES[kind.table][1]], field


def fields_raised(upgrade: Record) -> tuple[str, ...]:
    return (limit_of(upgrade)[2], *(["failover_kw"] if upgrade["limit"] == "node_capacity_kw" else []))


def first_day(document: Record) -> str:
    scenario = document.get("scenario") or {}
    return min((period["start"] for period in scenario.get("periods", ())), default=scenario.get("on", ""))


def last_start(document: Record) -> str:
    scenario = document.get("scenario") or {}
    return max((period["start"] for period in scenario.get("periods", ())), default=scenario.get("on", ""))


def budget_by(scenario: Record, day: str) -> float | None:
    """All that may have been spent by the day."""
    budgets = [period for period in scenario.get("periods", ()) if "budget" in period]
    granted = [float(sum(exact(each["budget"]) for each in budgets if each["start"] <= day))] if budgets else []
    return min([*granted, *([scenario["budget"]] if "budget" in scenario else [])], default=None)


def counts_money(scenario: Record) -> bool:
    """Whether prices decide the plan."""
    return budget_by(scenario, "never") is not None or scenario.get("objective") == "cost"


def supply_by(scenario: Record, build: Record, day: str) -> int | None:
    own = [delivery for delivery in scenario.get("deliveries", ()) if delivery["build"] == build["name"]]
    delivered = [sum(delivery["servers"] for delivery in own if delivery["date"] <= day)] if own else []
    return min([*delivered, *([build["supply"]] if "supply" in build else [])], default=None)


def ratings_on(document: Record, day: str, bought: Iterable[Record] = ()) -> dict[str, Any]:
    """The tables with limits that dates change. `bought` holds a plan's `upgrades` up to the day."""
    named = {table: {record["name"]: record for record in document.get(table, ())} for table in _TABLES}

    def put(table: str, name: str, field: str, value: float) -> None:
        named[table][name] = named[table][name] | {field: value}

    for change in sorted(document.get("capacity_changes", ()), key=lambda change: change["date"]):
        if change["date"] <= day:
            kind, name, field = limit_of(change)
            put(kind.table, name, field, change["value"])
    for name, node in named["power_nodes"].items():
        if node.get("failover_kw", node["capacity_kw"]) < node["capacity_kw"]:
            put("power_nodes", name, "failover_kw", node["capacity_kw"])
    upgrades = {upgrade["name"]: upgrade for upgrade in (document.get("scenario") or {}).get("upgrades", ())}
    for purchase in bought:
        kind, name, _ = limit_of(upgrade := upgrades[purchase["name"]])
        before = named[kind.table][name]
        for field in fields_raised(upgrade):
            had = exact(before.get(field, before[kind.field]))
            put(kind.table, name, field, float(had + exact(upgrade["adds"]) * purchase["count"]))
    return {table: list(records.values()) for table, records in named.items() if records}


def site_on(document: Record, day: str, bought: Iterable[Record] = ()) -> dict[str, Any]:
    """With no dates left: what stands on the day, with its ratings, and the supply and money that have come by then."""
    bought = list(bought)
    racks = [
        {field: value for field, value in rack.items() if field not in ("start_on", "retire_on")}
        for rack in document.get("racks", ())
        if rack.get("start_on", "") <= day < rack.get("retire_on", "never")
    ]
    spans = [
        {field: value for field, value in span.items() if field != "ready_on"}
        | ({"blocked": True} if span.get("ready_on", "") > day else {})
        for span in document.get("positions", ())
    ]
    site = {**document, **ratings_on(document, day, bought), "racks": racks, "positions": spans}
    site.pop("capacity_changes", None)
    return site | ({"scenario": scenario_on(site["scenario"], day, bought)} if site.get("scenario") else {})


def scenario_on(scenario: Record, day: str, bought: Iterable[Record]) -> dict[str, Any]:
    """As a scenario of one day, with what was `bought` already paid for."""
    then = {field: value for field, value in scenario.items() if field not in _OF_TIME}
    then["builds"] = [
        build if (supply := supply_by(scenario, build, day)) is None else build | {"supply": supply}
        for build in scenario.get("builds", ())
    ]
    if (budget := budget_by(scenario, day)) is not None:
        prices = {upgrade["name"]: exact(upgrade["price"]) for upgrade in scenario.get("upgrades", ())}
        then["budget"] = float(exact(budget) - sum(prices[each["name"]] * each["count"] for each in bought))
    return then | ({"on": day} if day else {})
