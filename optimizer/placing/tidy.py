"""Makes a layout one that people would build, without losing a GPU or adding a rack."""

from collections import Counter

from optimizer.placing.groups import Group
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.site.amounts import ceil_div
from optimizer.site.problem import Fill, Move


def drop_spare_support(occupancy: Occupancy) -> None:
    for item in reversed([item for item in occupancy.items if not (item.gpus or item.order or item.group.pinned)]):
        spare = occupancy.items[item]
        for _, hookup, slot, racks in item.racks:
            due = occupancy.support_due(slot.support, hookup.within(slot.support.scope)) if slot.support else None
            spare = min(spare, -(due or 0) // racks)
        if spare > 0:
            occupancy.add(item, -spare)


def take_back_moves(occupancy: Occupancy) -> None:
    """Calls off each move without which the same new racks fit, if need be with one of them where the move went."""
    while any([_take_back(occupancy, move) for move in occupancy.moves]):  # noqa: C419 - each pass tries every move
        pass


def _take_back(occupancy: Occupancy, move: Move) -> bool:
    ledger, rack = occupancy.ledger, occupancy.ledger.problem.racks[move.rack]
    home, away = ledger.group_at.get(rack.place), ledger.group_at[move.place]
    limits = ledger.needs(rack.hookup, rack.load).keys() - ledger.overloaded

    places = rack.place.onward(rack.width)
    homes = [ledger.group_at[place].index for place in places if place in ledger.group_at]
    spaces = [ledger.strips.segment_at[place].space for place in places if place in ledger.strips.segment_at]

    def fits() -> bool:
        rooms = (occupancy.room, limits), (occupancy.free, homes), (occupancy.spaces, spaces)
        return all(room[index] >= 0 for room, indices in rooms for index in indices)

    occupancy.take_back(move)
    if fits():
        return True
    for item in [item for item in occupancy.items if item.group is home and _may_stand_in(occupancy, item, away)]:
        moved = item._replace(group=away)
        occupancy.add(item, -1)
        if fits() and occupancy.has_room(moved):
            occupancy.add(moved)
            return True
        occupancy.add(item)
    occupancy.make(move)
    return False


def _may_stand_in(occupancy: Occupancy, item: Item, group: Group) -> bool:
    """Whether it fits the group's positions, and stays in every area for which a rule counts it."""
    scenario = occupancy.scenario
    scopes = {rule.scope for rule in scenario.support.values()}
    scopes |= {order.scope for order in scenario.orders if order.name == item.order}
    scopes |= {"pod"} if scenario.uniform_pods or scenario.block_gpus > 1 else set()
    scopes |= {"pod", "hall"} if scenario.target_gpus else set()
    stays = all(group.hookup.within(scope) == item.group.hookup.within(scope) for scope in scopes)
    return stays and not (item.strip or group.pinned or item.group.pinned) and _takes(group, item)


def _takes(group: Group, item: Item) -> bool:
    return item.support in group.support if item.fill is None else group.most.get(item.fill, 0) >= item.servers


def fill_racks(occupancy: Occupancy) -> None:
    """Within each group, moves servers from the emptiest racks to the fullest."""
    alike: dict[tuple[Group, Fill, int], list[Item]] = {}
    for item in occupancy.items:
        if item.fill and _loose(item):
            alike.setdefault((item.group, item.fill, item.period), []).append(item)
    for (group, fill, period), items in alike.items():
        racks, servers = (
            sum(occupancy.items[item] for item in items),
            sum(i.servers * occupancy.items[i] for i in items),
        )
        wanted = fullest_first(occupancy, group, fill, period, racks, servers)
        if wanted != {item: occupancy.items[item] for item in items}:
            for item in items:
                occupancy.add(item, -occupancy.items[item])
            for item, count in wanted.items():
                occupancy.add(item, count)


def fullest_first(
    occupancy: Occupancy, group: Group, fill: Fill, period: int, racks: int, servers: int
) -> dict[Item, int]:
    """These servers in as many full racks as can be, and in the fewest racks unless racks are the objective."""
    fewest, most = fill.min_servers, group.most[fill]
    if occupancy.scenario.objective != "racks":
        racks = ceil_div(servers, most)
    full, rest = divmod(servers - racks * fewest, most - fewest) if most > fewest else (racks, 0)
    counts = Counter({most: full})
    counts[fewest + rest] += full < racks
    counts[fewest] += max(0, racks - full - 1)
    return {Item(group, fill, servers, period=period): count for servers, count in counts.items() if count}


def _loose(item: Item) -> bool:
    return item.order is None and not (item.group.pinned or item.strip)
