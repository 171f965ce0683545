"""The lists that an installer ticks off: racks, their connections, their contents, and moves."""

from xlsxwriter.utility import xl_col_to_name

from inventory.sitefile.provenance import FLOOR, assumed_of
from optimizer.site.cords import shares_of
from planner.exports.table import (
    AMOUNT,
    COUNT,
    FINE_AMOUNT,
    PLACE,
    PLAIN,
    Row,
    Table,
    numbers,
    text,
    tidy,
    without_unused,
)
from planner.planning.naming import place_of
from planner.planning.planned_site import Layout, Rack, Status
from planner.planning.wording import cabinet_name


def rack_list(layout: Layout) -> Table:
    columns = [
        *text("Rack", "Status"),
        *PLACE,
        *text("Pod", "Build or purpose", "Elevation", "Rack type", "Server profile"),
        *numbers(COUNT, "Servers", "GPUs", "GPU cap (W)"),
        *numbers(FINE_AMOUNT, "Power (kW)"),
        *numbers(AMOUNT, "Weight (kg)"),
        *text("Note"),
        *numbers("0", "Last position"),
        *text("Lineup", "Period"),
    ]
    rows = [
        (
            rack.name,
            rack.status.value,
            *rack.place,
            rack.span.get("pod"),
            rack.record.get("build") or rack.record.get("support"),
            layout.elevation_codes.get(rack.place),
            rack.build.rack_type["name"] if rack.build else None,
            rack.build.profile["name"] if rack.build else None,
            rack.servers or None,
            rack.gpus,
            rack.record.get("gpu_cap_watts"),
            rack.power_kw,
            rack.record.get("weight_kg"),
            _note(rack),
            rack.places[-1].number if rack.width > 1 else None,
            rack.lineup or None,
            rack.period,
        )
        for rack in layout.racks.values()
    ]
    table = Table(columns, rows, "There are no racks, new or existing.")
    return without_unused(table, "Last position", "Lineup", "Period")


def _note(rack: Rack) -> str | None:
    arrives = rack.status is not Status.EXISTING
    notes = [
        "From {}, row {}, position {}".format(*place_of(rack.record)) if rack.status is Status.MOVED else "",
        "This position is not known to exist" if arrives and FLOOR in assumed_of(dict(rack.span)) else "",
        f"Fills {cabinet_name(rack.span)}, which is already there" if rack.fills_cabinet else "",
        f"Replaces {cabinet_name(rack.span)}" if rack.record.get("replaces_cabinet") else "",
        f"{rack.record['assumed_kw']:,g} kW of its power is assumed" if "assumed_kw" in rack.record else "",
        f"Takes positions {rack.place.number} to {rack.places[-1].number}" if rack.width > 1 else "",
        "Has a rear door" if rack.frame.get("door_share") else "",
        "Side racks return its liquid heat to the room" if rack.frame.get("liquid_to_air") else "",
        "Pinned" if rack.record.get("pinned") else "",
        f"Order {rack.record['order']}" if rack.record.get("order") else "",
        "Planned earlier, not yet installed" if rack.record.get("status") == "planned" else "",
    ]
    return "; ".join(filter(None, notes)) or None


def cabinets(layout: Layout) -> Table:
    columns = [*text("Cabinet to take out"), *PLACE, *text("Makes way for", "Why")]
    rows = [
        (each.get("cabinet"), *place_of(each), layout.racks[place_of(each)].name, each["why"])
        for each in layout.plan.get("replaced_cabinets", ())
    ]
    return Table(columns, rows)


def connections(layout: Layout) -> Table:
    racks = layout.racks.values()
    feed_count = max((len(rack.feeds) for rack in racks), default=0) or 1
    columns = [
        *text("Rack", "Status"),
        *PLACE,
        *numbers(FINE_AMOUNT, "Power (kW)"),
        *text(*(f"Feed {xl_col_to_name(index)}" for index in range(feed_count))),
        *numbers(FINE_AMOUNT, "On each feed (kW)", "On each in the worst failure (kW)"),
        *text("Air zone"),
        *numbers(FINE_AMOUNT, "Heat to air (kW)"),
        *text("Liquid zone"),
        *numbers(FINE_AMOUNT, "Heat to liquid (kW)"),
    ]
    fewest_live = {
        feeds: min(share.live for share in shares_of(layout.site.problem.power, feeds, 1))
        for feeds in {rack.placed.hookup.feeds for rack in racks}
    }
    rows = [_connection(rack, feed_count, fewest_live[rack.placed.hookup.feeds]) for rack in racks]
    return Table(columns, rows, "There are no racks to connect.")


def _connection(rack: Rack, feed_count: int, fewest_live: int) -> Row:
    feeds, power_kw, liquid_kw = rack.feeds, rack.power_kw, rack.liquid_kw
    return (
        rack.name,
        rack.status.value,
        *rack.place,
        power_kw,
        *feeds,
        *[None] * (feed_count - len(feeds)),
        tidy(power_kw / len(feeds)) if feeds else None,
        tidy(power_kw / fewest_live) if len(feeds) > 1 else None,
        rack.span.get("air_zone"),
        tidy(power_kw - liquid_kw),
        rack.span.get("liquid_zone") if liquid_kw else None,
        tidy(liquid_kw),
    )


def equipment(layout: Layout) -> Table:
    columns = [
        *text("Rack"),
        *PLACE,
        *numbers(PLAIN, "Lowest U", "Highest U"),
        *text("Item", "Device name"),
        *numbers(AMOUNT, "Weight (kg)"),
    ]
    rows: list[Row] = []
    for rack in layout.new_racks:
        if rack.build:
            names, server_kg = layout.server_names[rack.place], rack.build.profile["weight_kg"]
            for slot in rack.slots:
                name, weight_kg = (names[slot.number - 1], server_kg) if slot.number else (None, None)
                rows.append((rack.name, *rack.place, slot.bottom_u, slot.top_u, slot.label, name, weight_kg))
    return Table(columns, rows, "The plan adds no servers.")


def moves(layout: Layout) -> Table:
    columns = [
        *text("Rack", "From hall", "From row"),
        *numbers("0", "From position"),
        *text("To hall", "To row"),
        *numbers("0", "To position"),
        *numbers(FINE_AMOUNT, "Power (kW)"),
        *numbers(AMOUNT, "Weight (kg)"),
        *text("New feeds", "New air zone", "New liquid zone", "Makes way for"),
    ]
    rows: list[Row] = []
    for rack in layout.racks.values():
        if rack.status is Status.MOVED:
            taken = (layout.rack_at.get(place) for place in place_of(rack.record).onward(rack.width))
            successors = dict.fromkeys(each.name for each in taken if each)
            rows.append(
                (
                    rack.name,
                    *place_of(rack.record),
                    *rack.place,
                    rack.power_kw,
                    rack.record.get("weight_kg"),
                    " | ".join(rack.feeds) or None,
                    rack.span.get("air_zone"),
                    rack.span.get("liquid_zone") if rack.liquid_kw else None,
                    " | ".join(successors) or None,
                )
            )
    return Table(columns, rows, "No rack moves.")
