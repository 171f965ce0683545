"""For a plan on measured load: the limits that it would exceed if every rack drew its nameplate."""

from planner.exports.table import AMOUNT, Table, numbers, text
from planner.planning.planned_site import Layout


def exceeded(layout: Layout) -> Table:
    found = layout.plan.get("measured") or {}
    columns = [*text("Limit"), *numbers(AMOUNT, "Load at nameplate", "Rating", "Over by"), *text("Unit")]
    fields = "label", "load", "limit", "over", "unit"
    rows = [[limit[field] for field in fields] for limit in found.get("over_at_nameplate") or ()]
    return Table(columns, rows, " ".join(found.get("sentences", ())) or None)
