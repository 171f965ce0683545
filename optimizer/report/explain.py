"""The plan's explanations: the next server, each empty position, and what is stranded."""

from collections import Counter, defaultdict
from typing import Any

from optimizer.report.reasons import Reason, Reasons
from optimizer.report.stranded import spare_cooling_kw, spare_liquid_kw, spare_power_kw
from optimizer.site import words
from optimizer.site.kinds import KINDS
from optimizer.site.planned import planned_site
from optimizer.site.problem import Place, Plan, Problem

Record = dict[str, Any]

STOPS_PER_HALL = 25
_CAUSES = {kind.name: kind.cause for kind in KINDS.values()} | {
    "supply": "the supply of servers",
    "support": "support racks",
    "blocks": "whole blocks",
    "uniform_pods": "uniform pods",
    "target": "the target",
    "demand": "the demand being met",
    "idle": "the rule that no GPU stands idle",
    "redundancy": "too few feeds",
    "no_feed": "missing feeds",
    "no_air_zone": "missing air zones",
    "no_liquid_zone": "missing liquid cooling",
    "cabinet": "cabinets that are too low or too weak",
    "cords": "the cords and phases of rack PDUs",
    "voltage": "a voltage that is unknown, or that the rack PDU does not take",
    "warm_coolant": "coolant that is too warm",
    "neighbours": "too few free neighbours",
    "orders_only": "placing only the orders",
    "space": "a lack of free positions",
    "no_pod": "being in no pod",
    "rack_type": "the rack type",
    "out_of_scope": "not being planned",
    "fits": "no limit, as this plan leaves room unused",
}
_UNAVAILABLE = ("blocked", "reserved")


def next_server(reasons: Reasons) -> list[Record]:
    """What stops the next server, with the cause that holds the most positions first."""
    occupancy, stops = reasons.occupancy, dict[tuple[str | None, str, str], Record]()
    for group in occupancy.ledger.groups:
        if group.ready <= occupancy.ledger.period and (reason := reasons.next_server(group)):
            partial = sum(
                occupancy.items[i]
                for i in reasons.items.get(group, ())
                if i.fill and i.servers < group.most.get(i.fill, 0)
            )
            hall = group.hookup.hall
            stop: Record = {"hall": hall, "positions": 0, "kind": reason.kind, "sentence": words.sentence(reason.text)}
            stops.setdefault((hall, reason.kind, reason.cause), stop)["positions"] += (
                occupancy.free[group.index] + partial
            )
    shown, found = Counter[str](), []
    for stop in sorted(stops.values(), key=lambda stop: -stop["positions"]):
        shown[stop["hall"]] += 1
        if shown[stop["hall"]] <= STOPS_PER_HALL:
            found.append(stop)
    for hall in _planned_halls(occupancy.ledger.problem):
        if not shown[hall]:
            text = f"{words.named('hall', hall)} has no free position"
            if any(item.gpus and item.group.hookup.hall == hall for item in occupancy.items):
                text += ", and each new rack is as full as it may be"
            found.append({"hall": hall, "positions": 0, "kind": "space", "sentence": words.sentence(text)})
    return found


def _planned_halls(problem: Problem) -> list[str]:
    hookups = dict.fromkeys(position.hookup for position in problem.positions.values())
    return list(dict.fromkeys(hookup.hall or "" for hookup in hookups if problem.in_scope(hookup)))


def empty_positions(reasons: Reasons, plan: Plan) -> list[Record]:
    """Runs of neighbours that are empty for one reason."""
    problem, taken = reasons.problem, planned_site(reasons.problem, plan).rack_at
    spans: list[Record] = []
    last = None
    for place in problem.positions:
        if place in taken:
            continue
        reason = _why_empty(reasons, place)
        if last == (place.hall, place.row, place.number - 1, reason.text):
            spans[-1]["last"] = place.number
        else:
            where = {"hall": place.hall, "row": place.row, "first": place.number, "last": place.number}
            spans.append({**where, "kind": reason.kind, "sentence": words.sentence(reason.text)})
        last = *place, reason.text
    return spans


def _why_empty(reasons: Reasons, place: Place) -> Reason:
    problem = reasons.problem
    if group := reasons.ledger.group_at.get(place):
        return reasons.new_rack(group)
    if problem.positions[place].blocked:
        return Reason("blocked", "", "the position is blocked")
    if place in problem.reserved_places:
        return Reason("reserved", "", f"reservation {problem.reserved_places[place]} holds the position")
    if place in problem.unavailable:
        return Reason("reserved", "", f"the position {problem.unavailable[place]}")
    return Reason("out_of_scope", "", "the position is outside the chosen halls and pods")


def stranded(reasons: Reasons, empty: list[Record]) -> list[Record]:
    occupancy, kinds = reasons.occupancy, defaultdict[str, Counter[str]](Counter)
    for span in empty:
        if span["kind"] not in _UNAVAILABLE:
            kinds[span["hall"]][span["kind"]] += span["last"] - span["first"] + 1
    power, cooling, liquid = spare_power_kw(occupancy), spare_cooling_kw(occupancy), spare_liquid_kw(occupancy)
    return [
        {
            "hall": hall,
            "power_kw": power.get(hall),
            "cooling_kw": cooling.get(hall),
            "liquid_kw": liquid.get(hall),
            "positions": kinds[hall].total(),
            "cause": _cause(kinds[hall]),
        }
        for hall in occupancy.ledger.problem.halls
    ]


def cause_of(kind: str) -> str:
    """Follows "held back by"."""
    return _CAUSES.get(kind, kind.replace("_", " "))


def _cause(kinds: Counter[str]) -> str:
    if not kinds:
        return "Space ran out first: no usable position is empty."
    parts = [f"{cause_of(kind)} ({count:,})" for kind, count in kinds.most_common(4)]
    return f"Empty positions are held back by {words.listed(parts)}."
