"""Where each order stands or, if it was not placed, what is in its way and by how much."""

import heapq
from collections import Counter
from collections.abc import Collection
from typing import Any

from optimizer.placing.ledger import Area, Group, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.report.reasons import unfit
from optimizer.site import words
from optimizer.site.fit import misfit
from optimizer.site.problem import Order, Plan, Problem

# Of the areas with enough positions, so many of the roomiest are looked at.
AREAS_TRIED = 40


def order_records(
    problem: Problem, plan: Plan, ledger: Ledger | None, unsettled: Collection[str] = (), ending: str = ""
) -> list[dict[str, Any]]:
    """The orders named in `unsettled` are not proven to have no room, and `ending` says why the search left them."""
    places, records = {rack.order: rack.place for rack in plan.racks if rack.order}, list[dict[str, Any]]()
    for order in problem.scenario.orders:
        record = {"name": order.name, "placed": order.name in places}
        if order.name in places:
            area = problem.positions[places[order.name]].hookup.within(order.scope) or ()
            racks = words.counted(order.racks, "rack")
            records.append(
                record | {"sentence": f"Order {order.name} has its {racks} in {words.area(order.scope, area)}."}
            )
        else:
            reason = _reason(ledger, plan, order, ending if order.name in unsettled else "") if ledger else ""
            records.append(
                record | {"sentence": f"Order {order.name} is not placed. {reason}".strip(), "reason": reason}
            )
    return records


def _reason(ledger: Ledger, plan: Plan, order: Order, ending: str) -> str:
    scenario = ledger.problem.scenario
    earlier = {other.name for other in scenario.orders if other.priority <= order.priority}
    pinned = {pin.place for pin in scenario.pins}
    ahead = [rack for rack in plan.racks if rack.order in earlier or rack.place in pinned]
    # Racks ahead of it may stand where a rack has left.
    occupancy = Occupancy.of(ledger, Plan(tuple(ahead), plan.moves if ahead else ()))
    lead = "beside the pins and the orders that go before it, " if ahead else ""
    spare_moves = scenario.max_moves - len(occupancy.moves) if ledger.movers else 0
    if spare_moves and (obstacle := _obstacle(occupancy, order, spare_moves)):
        lead += f"even with {words.counted(spare_moves, 'rack')} moved away, "
    elif obstacle := _obstacle(occupancy, order, 0):
        lead += "with no further move, " if spare_moves else ""
    elif ending:
        return f"{ending} before room was found for it."
    else:
        return "Its racks alone would fit, but not together with all else that the scenario demands."
    unsettled = f"{ending} before it was found to fit, or proven not to. " if ending else ""
    return unsettled + words.sentence(lead + obstacle)


def _obstacle(occupancy: Occupancy, order: Order, moves: int) -> str | None:
    """What is in the way where the order comes nearest to fitting, if so many racks could simply be taken away."""
    fill, servers = occupancy.scenario.builds[order.build].fills[0], order.racks * order.servers
    if (left := occupancy.supply_left(fill)) < servers:
        return f"the supply of build {order.build} has {words.counted(int(left), 'server')}, and it needs {servers:,}"
    if not fill.min_servers <= order.servers <= fill.max_servers:
        return f"a rack of {order.build} holds {fill.min_servers} to {fill.max_servers} servers, not {order.servers}"
    usable = {
        area: [group for group in groups if not group.pinned and group.most.get(fill, 0) >= order.servers]
        for area, groups in occupancy.ledger.areas(order.scope).items()
    }
    gone = {move.rack for move in occupancy.moves}
    leaving = {
        area: heapq.nlargest(
            moves, (rack for group in groups for rack in group.movers if rack.name not in gone), key=lambda r: r.load
        )
        for area, groups in usable.items()
    }
    free = Counter(
        {area: sum(occupancy.free[g.index] for g in groups) + len(leaving[area]) for area, groups in usable.items()}
    )
    roomy = [area for area, count in free.most_common(AREAS_TRIED) if count >= order.racks]
    if not roomy:
        return _too_few_positions(occupancy, order, max(free.values(), default=0))
    found = []
    for area in roomy:
        for rack in leaving[area]:
            occupancy.lift(rack)
        found.append(_overload(occupancy, order, area, usable[area]))
        for rack in leaving[area]:
            occupancy.lift(rack, -1)
    return min(found, key=lambda each: each[0])[1]


def _too_few_positions(occupancy: Occupancy, order: Order, most: int) -> str:
    problem, fill = occupancy.ledger.problem, occupancy.scenario.builds[order.build].fills[0]
    text = (
        f"it needs {words.counted(order.racks, 'position')} in one {order.scope}, and none has more than {most:,} free"
    )
    unfit_for: Counter[str] = Counter()
    for group in occupancy.ledger.groups:
        if occupancy.free[group.index] and group.most.get(fill, 0) < order.servers:
            found = misfit(problem, group.position, fill.needs(order.servers))
            unfit_for[found.reason if found else unfit(problem, group.position, fill).text] += occupancy.free[
                group.index
            ]
    for reason, count in unfit_for.most_common(1):
        text += f" that take such a rack. On {count:,} more, {reason}"
    return text


def _overload(occupancy: Occupancy, order: Order, area: Area, groups: list[Group]) -> tuple[float, str | None]:
    """Puts the racks, and the support that they need, wherever they overload least, and takes them back."""
    scenario, before, placed = occupancy.scenario, list(occupancy.room), list[Item]()
    fill = scenario.builds[order.build].fills[0]

    def strain(item: Item) -> float:
        used = ((before[limit] - occupancy.room[limit] + need, before[limit]) for limit, need in occupancy.needs(item))
        return max((load / max(room, 1) for load, room in used), default=0)

    def put(options: list[Item]) -> bool:
        if item := min((each for each in options if occupancy.free[each.group.index] > 0), key=strain, default=None):
            occupancy.add(item)
            placed.append(item)
        return item is not None

    for _ in range(order.racks):
        put([Item(group, fill, order.servers, order=order.name) for group in groups])
    missing = None
    for rule in scenario.support.values():
        for served in dict.fromkeys(item.group.hookup.within(rule.scope) or () for item in placed[: order.racks]):
            homes = [g for g in occupancy.ledger.areas(rule.scope)[served] if rule in g.support and not g.pinned]
            due = occupancy.support_due(rule, served)
            if due is None or not all(put([Item(group, support=rule) for group in homes]) for _ in range(due)):
                missing = (
                    f"{words.area(rule.scope, served)} has no position left for the {rule.name} racks that it needs"
                )
    needs = {limit: before[limit] - occupancy.room[limit] for item in placed for limit, _ in occupancy.needs(item)}
    for item in placed:
        occupancy.add(item, -1)
    short = [limit for limit, need in needs.items() if need > before[limit]]
    if not short:
        return float(bool(missing)), missing
    worst = max(short, key=lambda limit: (needs[limit] - max(0, before[limit])) / needs[limit])
    key, what = occupancy.ledger.keys[worst], "these racks" + (" and their support" if placed[order.racks :] else "")
    room = f"{words.label(key)} has {words.quantity(max(0, before[worst]), key)} left{words.condition(key)}"
    need = f"{what} need {words.quantity(needs[worst], key)}"
    text = f"it comes nearest in {words.area(order.scope, area)}, where {room}, and {need}"
    return 1 + (needs[worst] - max(0, before[worst])) / needs[worst], text
