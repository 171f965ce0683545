"""Why the plan stops where it does, in the optimizer's own sentences."""

from planner.layout.floor import Layout
from planner.layout.table import AMOUNT, COUNT, Table, numbers, text


def next_server(layout: Layout) -> Table:
    columns = [*text("Hall"), *numbers(COUNT, "Positions stopped"), *text("What stops the next server")]
    stops = layout.plan.get("next_server", ())
    return Table(columns, [(stop.get("hall"), stop.get("positions"), stop["sentence"]) for stop in stops])


def empty_positions(layout: Layout) -> Table:
    columns = [*text("Hall", "Row"), *numbers("0", "First", "Last", "Positions"), *text("Why they are empty")]
    rows = [
        (gap["hall"], gap["row"], gap["first"], gap["last"], gap["last"] - gap["first"] + 1, gap["sentence"])
        for gap in layout.plan.get("empty", ())
    ]
    return Table(columns, rows)


def stranded(layout: Layout) -> Table:
    columns = [
        *text("Hall"),
        *numbers(AMOUNT, "Stranded power (kW)", "Stranded cooling (kW)"),
        *numbers(COUNT, "Stranded positions"),
        *text("Cause"),
    ]
    keys = ("hall", "power_kw", "cooling_kw", "positions", "cause")
    return Table(columns, [[hall.get(key) for key in keys] for hall in layout.plan.get("stranded", ())])


def orders(layout: Layout) -> Table:
    rows = [
        (order["name"], "yes" if order["placed"] else "no", order["sentence"])
        for order in layout.plan.get("orders", ())
    ]
    return Table(text("Order", "Placed", "Outcome"), rows)
