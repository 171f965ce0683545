"""Load against limit, as the plan's check found it: normally, and in each limit's worst failure."""

from collections.abc import Mapping

from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.words import listed
from planner.exports.table import AMOUNT, SHARE, Table, numbers, text, without_unused
from planner.planning.naming import Record
from planner.planning.planned_site import Layout
from planner.planning.records import by_name

POWER_KINDS = ("hall_power", "power")
COOLING_KINDS = ("hall_cooling", "cooling")
OTHER_KINDS = [kind for kind in SHARED_KINDS.values() if kind.name not in POWER_KINDS + COOLING_KINDS]
OTHER_LIMITS = listed([kind.title for kind in OTHER_KINDS]).capitalize() + "."
_LOADS = ("Today", "Normal load", "Limit", "Headroom")
_VERDICT = [*numbers(SHARE, "Highest use"), *text("Note")]


def power_schedule(layout: Layout) -> Table:
    nodes = by_name(layout.document, "power_nodes")
    columns = [
        *text("Power node", "Fed by"),
        *numbers(AMOUNT, *(f"{header} (kW)" for header in _LOADS)),
        *text("Worst failure"),
        *numbers(AMOUNT, "Load in failure (kW)", "Limit in failure (kW)", "Headroom in failure (kW)"),
        *_VERDICT,
        *text("Transfers to"),
    ]
    rows = [
        (
            *_name_and_parent(limit, nodes),
            *_loads(limit),
            *((limit.get("failure") or {}).get(key) for key in ("failed", "load", "limit", "headroom")),
            *_verdict(limit),
            None if _is_hall_budget(limit) else nodes[limit["name"]].get("alternate"),
        )
        for limit in _in_tree_order(layout, POWER_KINDS, nodes)
    ]
    table = Table(columns, rows, "The site gives no hall power budget and no power nodes.")
    return without_unused(table, "Transfers to")


def cooling_schedule(layout: Layout) -> Table:
    zones = by_name(layout.document, "cooling_zones")
    columns = [*text("Cooling zone", "Part of"), *numbers(AMOUNT, *(f"{header} (kW)" for header in _LOADS)), *_VERDICT]
    rows = [
        (*_name_and_parent(limit, zones), *_loads(limit), *_verdict(limit))
        for limit in _in_tree_order(layout, COOLING_KINDS, zones)
    ]
    return Table(columns, rows, "The site gives no hall cooling budget and no cooling zones.")


def other_limits(layout: Layout) -> Table:
    columns = [*text("Limit on", "Unit"), *numbers(AMOUNT, *_LOADS), *_VERDICT]
    rows = [
        (_label(limit), limit["unit"], *_loads(limit), *_verdict(limit))
        for limit in layout.plan.get("limits", ())
        if SHARED_KINDS[limit["kind"]] in OTHER_KINDS
    ]
    return Table(columns, rows)


def _in_tree_order(layout: Layout, kinds: tuple[str, str], tree: Mapping[str, Record]) -> list[Record]:
    """Hall budgets first, then each node followed by all that is below it."""
    children: dict[str | None, list[str]] = {}
    for name, record in tree.items():
        children.setdefault(record.get("parent"), []).append(name)
    order: dict[str, int] = {}
    stack = children.get(None, [])[::-1]
    while stack:
        name = stack.pop()
        order[name] = len(order)
        stack += children.get(name, [])[::-1]
    limits = [limit for limit in layout.plan.get("limits", ()) if limit["kind"] in kinds]
    return sorted(limits, key=lambda limit: -1 if _is_hall_budget(limit) else order[limit["name"]])


def _label(limit: Record) -> str:
    return limit["label"][:1].upper() + limit["label"][1:]


def _is_hall_budget(limit: Record) -> bool:
    return SHARED_KINDS[limit["kind"]].table == "halls"


def _name_and_parent(limit: Record, tree: Mapping[str, Record]) -> tuple[str, str | None]:
    return (_label(limit), None) if _is_hall_budget(limit) else (limit["name"], tree[limit["name"]].get("parent"))


def _loads(limit: Record) -> tuple[float, ...]:
    return limit["today"], limit["load"], limit["limit"], limit["headroom"]


def _verdict(limit: Record) -> tuple[float | None, str | None]:
    """A checked plan adds nothing to a limit that is exceeded, so any excess is there today."""
    if limit["headroom"] < 0:
        return limit["used"], "Overloaded today"
    if limit.get("failure") and limit["failure"]["headroom"] < 0:
        return limit["used"], "Overloaded in a failure today"
    if limit.get("kept"):
        return limit["used"], f"Its load includes {limit['kept']:,g} {limit['unit']} kept for {limit['kept_for']}"
    return limit["used"], None
