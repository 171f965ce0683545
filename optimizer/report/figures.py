"""A plan's racks, moves and totals as records."""

from collections import Counter, defaultdict
from typing import Any

from optimizer.checking.check import is_pinned_rack
from optimizer.site import words
from optimizer.site.amounts import AIR, as_float
from optimizer.site.fit import outgrows
from optimizer.site.planned import planned_site
from optimizer.site.problem import NewRack, Place, Plan, Problem

Record = dict[str, Any]


def place_record(place: Place) -> Record:
    return {"hall": place.hall, "row": place.row, "number": place.number}


def rack_records(problem: Problem, plan: Plan) -> list[Record]:
    pins, known, records = {pin.place: pin for pin in problem.scenario.pins}, dict[tuple[object, ...], Record](), []
    for rack in plan.racks:
        kind = rack.build, rack.servers, rack.support, rack.gpu_cap_watts, rack.order
        if kind not in known:
            known[kind] = _contents(problem, rack)
        records.append(place_record(rack.place) | known[kind])
        if rack.period is not None:
            records[-1]["period"] = rack.period
        if rack.lineup:
            records[-1] |= {"lineup": rack.lineup, "lineup_number": rack.lineup_number}
        if records[-1]["liquid_kw"]:
            flow = problem.scenario.load_of(rack)[problem.coolant_field(problem.positions[rack.place].hookup)]
            records[-1]["coolant_lpm"] = as_float(flow)
        if _air_is_limited(problem, rack, records[-1].get("width_positions", 1)):
            records[-1]["air_kw"] = as_float(problem.scenario.load_of(rack).air)
        if rack.place in pins and is_pinned_rack(rack, pins[rack.place]):
            records[-1]["pinned"] = True
        if _why_replaced(problem, rack):
            records[-1]["replaces_cabinet"] = True
    return records


def _air_is_limited(problem: Problem, rack: NewRack, width: int) -> bool:
    under = (problem.positions[place] for place in rack.place.onward(width) if place in problem.positions)
    return rack.place[:2] in problem.stretches or any(
        kind.pressed_by == AIR for each in under for kind, _ in each.limits
    )


def _why_replaced(problem: Problem, rack: NewRack) -> str | None:
    if rack.place not in problem.cabinets:
        return None
    found = outgrows(problem.cabinets[rack.place][1], problem.scenario.needs_of(rack))
    return found.reason if found else None


def replaced_cabinets(problem: Problem, plan: Plan) -> list[Record]:
    reasons = {rack.place: _why_replaced(problem, rack) for rack in plan.racks}
    reasons |= {move.place: f"rack {move.rack} moves here in its own cabinet" for move in plan.moves}
    return [
        place_record(place) | {"cabinet": problem.cabinets[place][0], "why": words.sentence(why)}
        for place, why in reasons.items()
        if why and place in problem.cabinets
    ]


def _contents(problem: Problem, rack: NewRack) -> Record:
    scenario = problem.scenario
    load, fill = scenario.load_of(rack), scenario.fill_of(rack)
    record: Record = {"support": rack.support, "order": rack.order}
    if fill:
        record = {"build": rack.build, "servers": rack.servers, "gpus": scenario.gpus_of(rack)}
        record |= {"gpu_cap_watts": fill.gpu_cap_watts, "order": rack.order}
    weighed = fill.frame.weight if fill else load.weight
    record |= {"power_kw": as_float(load.power), "liquid_kw": as_float(load.liquid)}
    record["peak_kw"] = as_float(load.peak) if load.peak != load.power else None
    record["width_positions"] = width if (width := scenario.slot_of(rack).width) > 1 else None
    record["weight_kg"] = as_float(load.weight) if weighed else None
    return {key: value for key, value in record.items() if value is not None}


def move_records(problem: Problem, plan: Plan) -> list[Record]:
    return [
        {"rack": move.rack, **place_record(move.place), "from": place_record(problem.racks[move.rack].place)}
        for move in plan.moves
    ]


def purchase_records(problem: Problem, plan: Plan) -> list[Record]:
    return [
        {"name": name, "count": times, "period": period, "price": as_float(problem.scenario.upgrades[name].price)}
        for name, times, period in plan.upgrades
    ]


def cost_of(problem: Problem, plan: Plan) -> float:
    """Of the racks and the upgrades. It leaves out what has no price, unless the scenario is `priced`."""
    scenario = problem.scenario
    racks = sum(slot.needs.load.price * count for slot, count in Counter(map(scenario.slot_of, plan.racks)).items())
    return as_float(racks + sum(scenario.upgrades[name].price * times for name, times, _ in plan.upgrades))


def hall_records(problem: Problem, plan: Plan, racks: list[Record]) -> list[Record]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for hall, count in Counter(place.hall for place in problem.positions).items():
        totals[hall]["positions"] = count
    for rack in planned_site(problem, plan).racks.values():
        totals[rack.place.hall]["taken"] += rack.needs.width
        if not rack.is_new:
            totals[rack.place.hall]["existing_racks"] += 1
            totals[rack.place.hall]["existing_kw"] += rack.load.power
    for record in racks:
        total = totals[record["hall"]]
        total["gpu_racks" if "build" in record else "support_racks"] += 1
        total["gpus"] += record.get("gpus", 0)
        total["new_kw"] += record["power_kw"]
    return [_hall_record(hall, totals[hall]) for hall in problem.halls]


def _hall_record(hall: str, total: Counter[str]) -> Record:
    racks = {key: total[key] for key in ("gpu_racks", "support_racks", "existing_racks")}
    space = {"positions": total["positions"], "empty_positions": total["positions"] - total["taken"]}
    power = {"new_kw": round(total["new_kw"], 6), "existing_kw": as_float(total["existing_kw"])}
    return {"hall": hall, "gpus": total["gpus"], **racks, **space, **power}


def summary(problem: Problem, plan: Plan, racks: list[Record], halls: list[Record]) -> Record:
    gpu_racks = [rack for rack in racks if "build" in rack]
    keys = "gpu_racks", "support_racks", "new_kw", "existing_kw", "positions", "empty_positions"

    def mean(key: str) -> float | None:
        return round(sum(rack[key] for rack in gpu_racks) / len(gpu_racks), 2) if gpu_racks else None

    return {
        "servers": sum(rack["servers"] for rack in gpu_racks),
        **{key: round(sum(hall[key] for hall in halls), 6) for key in keys},
        "moves": len(plan.moves),
        "gpus_per_rack": mean("gpus"),
        "kw_per_rack": mean("power_kw"),
        "existing_gpus": sum(rack.gpus for rack in problem.racks.values()),
    }
