"""Where each order stands or, if it was not placed, what is in its way and by how much."""

import heapq
from collections import Counter
from collections.abc import Collection
from typing import Any

from optimizer.placing.first_fit import support_homes, ways_to_order
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.site import words
from optimizer.site.fit import misfit
from optimizer.site.problem import ExistingRack, Fill, Order, Plan, Problem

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
            where = ("side by side in " if order.adjacent and order.racks > 1 else "in ") + words.area(
                order.scope, area
            )
            records.append(record | {"sentence": f"Order {order.name} has its {racks} {where}."})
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
    lead += "with no upgrade bought, " if scenario.upgrades else ""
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
    ledger, servers = occupancy.ledger, Counter[Fill]()
    for fill, count, _ in order.slots:
        if fill:
            servers[fill] += count * order.copies
            if not fill.min_servers <= count <= fill.max_servers:
                return f"a rack of {fill.build} holds {fill.min_servers} to {fill.max_servers} servers, not {count}"
    for fill, count in servers.items():
        if (left := occupancy.supply_left(fill)) < count:
            return f"the supply of build {fill.build} has {words.counted(int(left), 'server')}, and it needs {count:,}"
    gone, found, most = {move.rack for move in occupancy.moves}, [], 0
    ways = sorted(ways_to_order(ledger, order).items(), key=lambda way: -len(way[1]))
    for area, items in ways:
        leaving = _in_the_way(items, gone, moves)
        for rack in leaving:
            occupancy.lift(rack)
        most = max(most, places := _places_for(occupancy, items, order))
        if places == (1 if order.adjacent else order.copies):
            found.append(_overload(occupancy, order, area, items))
        for rack in leaving:
            occupancy.lift(rack, -1)
        if len(found) == AREAS_TRIED:
            break
    return min(found, key=lambda each: each[0])[1] if found else _too_few_positions(occupancy, order, most)


def _in_the_way(items: list[Item], gone: set[str], moves: int) -> list[ExistingRack]:
    groups = {group for item in items for group in (item.strip.positions if item.strip else (item.group,))}
    racks = {rack.name: rack for group in groups for rack in group.movers.values() if rack.name not in gone}
    return heapq.nlargest(moves, racks.values(), key=lambda rack: (rack.load.power, rack.name))


def _places_for(occupancy: Occupancy, items: list[Item], order: Order) -> int:
    """How many of the order's racks or lineups find positions, whatever the shared limits."""
    placed = list[Item]()
    for item in items:
        while len(placed) < (1 if order.adjacent else order.copies) and occupancy.has_space(item):
            occupancy.add(item)
            placed.append(item)
    for item in placed:
        occupancy.add(item, -1)
    return len(placed)


def _too_few_positions(occupancy: Occupancy, order: Order, most: int) -> str:
    problem, width = occupancy.ledger.problem, sum(slot.width for slot in order.slots)
    if order.adjacent:
        text = f"it needs {words.counted(width * order.copies, 'position')} side by side, and no row has so many free"
    elif order.is_loose:
        each = words.counted(order.racks, "position")
        text = f"it needs {each} in one {order.scope}, and none has more than {most:,} free"
    else:
        each = f"{words.counted(order.copies, 'place')} of {width} positions side by side"
        text = f"it needs {each} in one {order.scope}, and none has more than {most:,} free"
    unfit_for, slot = Counter[str](), max(order.slots, key=lambda slot: slot.needs.load.power)
    for group in occupancy.ledger.groups:
        if (free := occupancy.free[group.index]) and (found := misfit(problem, group.position, slot.needs)):
            unfit_for[found.reason] += free
        elif free and slot.fill and group.hookup.pod is None:
            unfit_for["the position is in no pod"] += free
    for reason, count in unfit_for.most_common(1):
        text += f" that take such a rack. On {count:,} more, {reason}"
    return text


def _overload(occupancy: Occupancy, order: Order, area: Area, items: list[Item]) -> tuple[float, str | None]:
    """Puts the racks, and the support that they need, wherever they overload least, and takes them back."""
    scenario, before, placed = occupancy.scenario, list(occupancy.room), list[Item]()

    def strain(item: Item) -> float:
        used = ((before[limit] - occupancy.room[limit] + need, before[limit]) for limit, need in occupancy.needs(item))
        return max((load / max(room, 1) for load, room in used), default=0)

    def put(options: list[Item]) -> bool:
        if item := min((each for each in options if occupancy.has_space(each)), key=strain, default=None):
            occupancy.add(item)
            placed.append(item)
        return item is not None

    missing, wanted = None, 1 if order.adjacent else order.copies
    if not all(put(items) for _ in range(wanted)):
        missing = f"its racks do not all find positions in {words.area(order.scope, area)}"
    hookups = [hookup for item in placed for _, hookup, slot, _ in item.racks if slot.fill]
    for rule in scenario.support.values():
        for served in dict.fromkeys(hookup.within(rule.scope) or () for hookup in hookups):
            homes = support_homes(occupancy.ledger, rule, served)
            due = occupancy.support_due(rule, served)
            if due is None or not all(put(homes) for _ in range(due)):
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
    key, what = (
        occupancy.ledger.problem.dated(occupancy.ledger.keys[worst]),
        "these racks" + (" and their support" if placed[wanted:] else ""),
    )
    room = f"{words.label(key)} has {words.quantity(max(0, before[worst]), key)} left{words.condition(key)}"
    need = f"{what} need {words.quantity(needs[worst], key)}"
    text = f"it comes nearest in {words.area(order.scope, area)}, where {room}, and {need}"
    return 1 + (needs[worst] - max(0, before[worst])) / needs[worst], text
