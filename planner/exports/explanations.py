"""Why the plan stops where it does, in the optimizer's own sentences."""

from inventory.sitefile.guesses import guesses
from inventory.sitefile.schema import TABLES
from planner.exports.table import AMOUNT, COUNT, PLAIN, Row, Table, numbers, text
from planner.planning.planned_site import Layout
from planner.planning.wording import stranded_kinds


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
    halls = layout.plan.get("stranded", [])
    kinds = stranded_kinds(halls)
    columns = [
        *text("Hall"),
        *numbers(AMOUNT, *(f"Stranded {name} (kW)" for name in kinds.values())),
        *numbers(COUNT, "Stranded positions"),
        *text("Cause"),
    ]
    keys = ("hall", *kinds, "positions", "cause")
    return Table(columns, [[hall.get(key) for key in keys] for hall in halls])


def assumed(layout: Layout) -> Table:
    rows: list[Row] = []
    for guess in guesses(dict(layout.document)):
        field, value = TABLES[guess.table].by_name.get(guess.field), guess.value
        if isinstance(value, list | bool):
            value = " | ".join(value) if isinstance(value, list) else "yes" if value else "no"
        rows.append((guess.title, guess.label, value, field.unit or None if field else None, guess.why))
    return Table([*text("Record", "Figure"), *numbers(PLAIN, "Taken as"), *text("Unit", "Why")], rows)


def orders(layout: Layout) -> Table:
    rows = [
        (order["name"], "yes" if order["placed"] else "no", order["sentence"])
        for order in layout.plan.get("orders", ())
    ]
    return Table(text("Order", "Placed", "Outcome"), rows)
