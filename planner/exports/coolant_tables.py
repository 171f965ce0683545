"""The pipe fitter's sheets: flow and return temperature for each rack and each loop."""

from collections import Counter

from optimizer.site.hardware import ESTIMATED_LPM_PER_KW
from planner.exports.table import AMOUNT, COUNT, PLACE, Row, Table, numbers, text, tidy, without_unused
from planner.planning.planned_site import Layout, Rack
from planner.planning.records import by_name

# 25% propylene glycol, in kg/L and kJ/(kg K). Plain water warms 3% less.
DENSITY, SPECIFIC_HEAT = 1.018, 3.97
COOLANT_NOTE = "Return temperatures are for 25% propylene glycol. A loop's is that of its racks' returns, mixed."
ESTIMATE = f"Estimate: {float(ESTIMATED_LPM_PER_KW):g} L/min for each kW"
_TEMPERATURES = numbers(AMOUNT, "Supply (°C)", "Rise (K)", "Return (°C)")


def rise_k(kw: float, lpm: float) -> float | None:
    return 60 * kw / (DENSITY * SPECIFIC_HEAT * lpm) if lpm else None


def door_kw(rack: Rack) -> float:
    """The part of a new rack's heat to liquid that its rear door takes."""
    share = rack.build.rack_type.get("door_share", 0) if rack.build else 0
    if not (rack.build and share):
        return 0
    servers_kw = rack.power_kw - rack.build.rack_type.get("overhead_watts", 0) / 1000
    return tidy((rack.power_kw - servers_kw * rack.build.profile.get("liquid_share", 0)) * share)


def rack_coolant(layout: Layout) -> Table:
    columns = [
        *text("Rack", "Status"),
        *PLACE,
        *text("Loop"),
        *numbers(AMOUNT, "Heat to liquid (kW)", "Of that, rear door (kW)", "Flow (L/min)"),
        *_TEMPERATURES,
        *text("Flow is from"),
    ]
    rows = [
        (
            rack.name,
            rack.status.value,
            *rack.place,
            (zone := rack.span.get("liquid_zone")),
            rack.liquid_kw,
            door_kw(rack) or None,
            rack.coolant_lpm,
            *_temperatures(layout, zone, rack.liquid_kw, rack.coolant_lpm),
            _basis(rack),
        )
        for rack in layout.racks.values()
        if rack.placed.load.liquid
    ]
    return without_unused(Table(columns, rows), "Of that, rear door (kW)")


def _basis(rack: Rack) -> str:
    if not rack.build:
        stated = rack.record if not rack.is_new else by_name(rack.layout.scenario, "support")[rack.record["support"]]
        return "Its stated flow" if "coolant_lpm" in stated else ESTIMATE
    supply_c = rack.layout.site.problem.supply_c.get(rack.span.get("liquid_zone"))
    if supply_c is None or rack.placed.needs.warmest_c is None:
        return ESTIMATE
    return "The servers' coolant curve" + ", and an estimate for the door" * bool(door_kw(rack))


def loop_coolant(layout: Layout) -> Table:
    columns = [
        *text("Loop", "Part of"),
        *numbers(COUNT, "Racks"),
        *numbers(AMOUNT, "Heat to liquid (kW)", "Flow (L/min)", "Flow limit (L/min)"),
        *_TEMPERATURES,
    ]
    problem, totals = layout.site.problem, dict[str, Counter[str]]()
    for rack in layout.racks.values():
        if rack.placed.load.liquid:
            for loop in problem.zone_paths.get(rack.span.get("liquid_zone", ""), ()):
                figures = {"racks": 1, "kw": rack.liquid_kw, "lpm": rack.coolant_lpm}
                totals.setdefault(loop, Counter()).update(figures)
    limits = {each["name"]: each["limit"] for each in layout.plan.get("limits", ()) if each["kind"] == "coolant"}
    loops = {span.get("liquid_zone") for span in layout.document.get("positions", ())} | limits.keys()
    rows: list[Row] = []
    for name, zone in by_name(layout.document, "cooling_zones").items():
        if name in loops and (total := totals.get(name)):
            kw, lpm = tidy(total["kw"]), tidy(total["lpm"])
            temperatures = _temperatures(layout, name, kw, lpm)
            rows.append((name, zone.get("parent"), total["racks"], kw, lpm, limits.get(name), *temperatures))
    return Table(columns, rows)


def _temperatures(layout: Layout, zone: str | None, kw: float, lpm: float) -> list[float | None]:
    supply, rise = layout.site.problem.supply_c.get(zone), rise_k(kw, lpm)
    figures = supply, rise, None if supply is None or rise is None else supply + rise
    return [None if figure is None else round(float(figure), 2) for figure in figures]
