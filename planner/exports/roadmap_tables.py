"""A plan over time: its periods, the work of each, and what a slip does to them."""

from collections.abc import Iterator

from planner.exports.table import (
    COUNT,
    FINE_AMOUNT,
    MONEY,
    PLACE,
    SHARE,
    Column,
    Row,
    Table,
    numbers,
    text,
    without_unused,
)
from planner.planning.naming import Record, place_of
from planner.planning.planned_site import Layout, Status


def roadmap(layout: Layout) -> Table:
    currency = layout.accounts.currency
    money = f"Spent so far ({currency})", f"Granted so far ({currency})"
    columns = [
        *text("Period", "Start"),
        *numbers(COUNT, "Days", "Demand (GPUs)", "In service (GPUs)", "Capacity (GPUs)", "New racks"),
        *numbers(MONEY, *money),
        *text("Held back by", "Why"),
    ]
    rows = [
        (
            *map(period.get, ("name", "start", "days", "demand_gpus", "gpus", "capacity_gpus", "new_racks")),
            *((None, None) if period["budget"] is None else (period["spent"], period["budget"])),
            *((period["stop"] or {}).get(key) or None for key in ("cause", "sentence")),
        )
        for period in layout.plan.get("periods", ())
    ]
    return without_unused(Table(columns, rows), *money)


def work(layout: Layout) -> Table:
    columns = [
        *text("Period", "Ready by", "Task", "What"),
        *PLACE,
        *text("Contents"),
        Column("Power (kW)", FINE_AMOUNT),
        *text("Feeds", "Elevation", "Done"),
    ]
    periods, rows = layout.plan.get("periods", ()), list[Row]()
    for before, period in zip([None, *periods], periods, strict=False):
        for task in _tasks(layout, period, before["start"] if before else None):
            rows.append((period["name"], period["start"], *task, *[None] * (len(columns) - 2 - len(task))))
    return Table(columns, rows, paged=True)


def _tasks(layout: Layout, period: Record, since: str | None) -> Iterator[Row]:
    """In the order in which they must be done. `since` is the start of the period before."""

    def is_due(day: str | None) -> bool:
        return day is not None and (since or "") < day <= period["start"]

    for rack in layout.document.get("racks", ()):
        if is_due(rack.get("retire_on")):
            yield "Take out", rack["name"], *place_of(rack), f"Retires on {rack['retire_on']}", rack["power_kw"]
    for change in layout.document.get("capacity_changes", ()):
        if is_due(change["date"]):
            yield "Confirm", change["name"], change.get("hall"), None, None, f"In force from {change['date']}"
    for upgrade in layout.plan.get("upgrades", ()):
        if upgrade["period"] == period["name"]:
            yield "Upgrade", upgrade["name"], None, None, None, f"{upgrade['count']:,} of them"
    moved = [rack for rack in layout.racks.values() if rack.status is Status.MOVED and since is None]
    for rack in moved:
        yield "Move", rack.name, *rack.place, f"From {place_of(rack.record)}", rack.power_kw, " | ".join(rack.feeds)
    for rack in (rack for rack in layout.new_racks if rack.period == period["name"]):
        contents = f"{rack.servers} × {rack.build.name}" if rack.build else rack.record["support"]
        feeds, elevation = " | ".join(rack.feeds) or None, layout.elevation_codes.get(rack.place)
        yield "Install", rack.name, *rack.place, contents, rack.power_kw, feeds, elevation


def slips(layout: Layout) -> Table:
    study = layout.plan.get("slips") or {}
    columns = [
        *text("Period"),
        *numbers(COUNT, "Planned (GPUs)", "Same layout, slipped (GPUs)", "Planned again (GPUs)"),
        *numbers(SHARE, "Draws that have run out by then", "Draws that fall short"),
    ]
    keys = "name", "planned_gpus", "kept_gpus", "replanned_gpus", "ran_out", "short"
    rows = [list(map(period.get, keys)) for period in study.get("periods", ())]
    return without_unused(Table(columns, rows), *(column.header for column in columns[-2:]))


def late_racks(layout: Layout) -> Table:
    rows = [
        (layout.new_names[place_of(rack)], *place_of(rack), rack["gpus"], rack["planned"], rack["period"] or "never")
        for rack in (layout.plan.get("slips") or {}).get("late", ())
    ]
    return Table([*text("Rack"), *PLACE, Column("GPUs", COUNT), *text("Planned for", "Comes in")], rows)
