"""Gives the racks of a finished layout their periods: each as early as it fits, while there is demand for it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.site.problem import Move, Support, Upgrade

# For each kind of item, how many servers, or else racks or strips, should arrive in each period. Fractions will do.
Wishes = Mapping[Item, Sequence[float]]
Purchases = Mapping[tuple[Upgrade, int], int]


def kind_of(item: Item) -> Item:
    return item._replace(servers=0, period=0)


def wishes_of(amounts: Iterable[tuple[Item, float]], periods: int) -> Wishes:
    wishes: dict[Item, list[float]] = defaultdict(lambda: [0.0] * periods)
    for item, count in amounts:
        wishes[kind_of(item)][item.period] += count * (item.servers or 1)
    return wishes


def occupancy_of(ledger: Ledger, items: Counter[Item], moves: tuple[Move, ...], purchases: Purchases) -> Occupancy:
    occupancy = Occupancy(ledger, moves)
    for (upgrade, period), times in purchases.items():
        occupancy.buy(upgrade, period, times)
    for item, count in items.items():
        occupancy.add(item, count)
    return occupancy


def scheduled(layout: Occupancy, wishes: Wishes) -> Occupancy:
    """The layout must fit the last period. What no period has a use for is left out."""
    ledger, waiting, standing = layout.ledger, _in_order(layout, wishes), Counter[Item]()
    for period in range(len(ledger.periods)):
        so_far = occupancy_of(ledger.in_period(period, layout.purchases), standing, layout.moves, {})
        arrived = _Arrivals(so_far, waiting, is_last=period == ledger.period).choose()
        standing.update(waiting[index]._replace(period=period) for index in sorted(arrived))
        waiting = [item for index, item in enumerate(waiting) if index not in arrived]
    return occupancy_of(ledger, standing, layout.moves, layout.purchases)


def _in_order(layout: Occupancy, wishes: Wishes) -> list[Item]:
    """Each rack once, with those first of which most is wished for earliest."""
    kinds, ranked = defaultdict[Item, list[Item]](list), list[tuple[float, Item]]()
    for item, count in layout.items.items():
        kinds[kind_of(item)] += [item] * count
    for kind, items in kinds.items():
        wanted, before = list(accumulate(wishes.get(kind, ()))), 0
        for item in sorted(items, key=lambda item: (item.period, -item.servers)):
            size = item.servers or 1
            ranked.append((-sum(min(1, max(0, (by_then - before) / size)) for by_then in wanted), item))
            before += size
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


class _Arrivals:
    """Those of the waiting racks that arrive in one period."""

    def __init__(self, occupancy: Occupancy, waiting: list[Item], *, is_last: bool) -> None:
        self.occupancy, self.waiting, self.is_last = occupancy, waiting, is_last
        self.scenario, self.demand = occupancy.scenario, occupancy.ledger.problem.period.demand_gpus
        self.arrived: list[int] = []
        self.support: dict[tuple[Support, Area | None], list[int]] = defaultdict(list)
        for index, item in enumerate(waiting):
            for _, hookup, slot, _ in () if item.gpus or item.order else item.racks:
                if slot.support and item.ready <= occupancy.ledger.period:
                    self.support[slot.support, hookup.within(slot.support.scope)].append(index)
        self.taken: set[int] = set()

    def choose(self) -> set[int]:
        refused, in_pod = set[Item](), defaultdict[str | None, list[int]](list)
        loose = [index for index, item in enumerate(self.waiting) if item.gpus and item.order is None]
        for index in loose:
            in_pod[self.waiting[index].group.hookup.pod].append(index)
        for index in loose:
            item, before = self.waiting[index], len(self.arrived)
            if index in self.taken or item in refused or not self._has_demand_left():
                continue
            if not self._bring(index):
                refused.add(item)
            elif len(self.arrived) > before + 1:
                self._use_up_support(in_pod[item.group.hookup.pod], refused)
        self._trim_to_blocks()
        # The whole layout is known to fit the last period.
        return set(range(len(self.waiting))) if self.is_last and self._lacks_what_is_demanded() else self.taken

    def _use_up_support(self, near: list[int], refused: set[Item]) -> None:
        """A support rack that has just come serves all that it can, before another pod is given one."""
        for index in near:
            item = self.waiting[index]
            if index in self.taken or item in refused:
                continue
            dues = (self.occupancy.support_due(rule, area, item.gpus) for rule, area in self._areas_of(item))
            if not self._has_demand_left() or any(due is None or due > 0 for due in dues):
                return
            if not self._bring(index):
                refused.add(item)

    def _lacks_what_is_demanded(self) -> bool:
        builds, servers = self.scenario.builds.values(), self.occupancy.servers
        left = (item for index, item in enumerate(self.waiting) if index not in self.taken)
        short = any(sum(servers[fill] for fill in build.fills) < build.at_least for build in builds)
        return short or any(item.order or _is_pinned(item) or (item.gpus and self._has_demand_left()) for item in left)

    def _has_demand_left(self) -> bool:
        return self.demand is None or self.occupancy.total_gpus < self.demand

    def _bring(self, index: int) -> bool:
        """With the support that it makes due, or not at all."""
        item, mark, occupancy = self.waiting[index], len(self.arrived), self.occupancy
        ceiling = occupancy.ledger.most_gpus
        if any(occupancy.refusals(item)) or (ceiling is not None and occupancy.total_gpus + item.gpus > ceiling):
            return False
        if self._put(index) and all(self._bring_support(rule, area) for rule, area in self._areas_of(item)):
            return True
        while len(self.arrived) > mark:
            self._take_back(self.arrived.pop())
        return False

    def _areas_of(self, item: Item) -> Iterator[tuple[Support, Area | None]]:
        for rule in self.scenario.support.values():
            yield from ((rule, hookup.within(rule.scope)) for _, hookup, slot, _ in item.racks if slot.fill)

    def _bring_support(self, rule: Support, area: Area | None) -> bool:
        candidates = (index for index in self.support[rule, area] if index not in self.taken)
        while (due := self.occupancy.support_due(rule, area)) is not None and due > 0:
            if not any(map(self._put, candidates)):
                return False
        return due is not None

    def _put(self, index: int) -> bool:
        item = self.waiting[index]
        if fits := item.ready <= self.occupancy.ledger.period and self.occupancy.has_room(item):
            self.occupancy.add(item)
            self.arrived.append(index)
            self.taken.add(index)
        return fits

    def _take_back(self, index: int) -> None:
        self.occupancy.add(self.waiting[index], -1)
        self.taken.remove(index)

    def _trim_to_blocks(self) -> None:
        in_pods, block = self.occupancy.gpus["pod"], self.scenario.block_gpus
        for index in reversed(self.arrived) if block > 1 else ():
            item = self.waiting[index]
            if item.gpus and in_pods[item.group.hookup.within("pod")] % block:
                self._take_back(index)


def _is_pinned(item: Item) -> bool:
    return any(group.pinned for group, *_ in item.racks)


def postpone_purchases(occupancy: Occupancy) -> None:
    """Buys each upgrade in the period that first needs it, and not at all if none does."""
    ledger, periods = occupancy.ledger, range(len(occupancy.ledger.periods))
    raised = {limit for upgrade, _ in occupancy.purchases for limit, gain in ledger.gains[upgrade].items() if gain > 0}
    added = {limit: [0 for _ in periods] for limit in raised}
    arrivals = [(occupancy.needs(item), item.period, count) for item, count in occupancy.items.items() if raised]
    for move in occupancy.moves:
        rack = ledger.problem.racks[move.rack]
        arrivals.append((ledger.needs(ledger.group_at[move.place].hookup.taking(rack.width), rack.load).items(), 0, 1))
    for needs, period, count in arrivals:
        for limit, need in needs:
            if limit in raised:
                added[limit][period] += need * count

    def is_spare(upgrade: Upgrade, period: int) -> bool:
        for limit in raised & ledger.gains[upgrade].keys():
            bought = (
                ledger.gains[each].get(limit, 0) * n for (each, at), n in occupancy.purchases.items() if at <= period
            )
            room = ledger.rooms[period][limit] + sum(bought) - ledger.gains[upgrade][limit]
            if sum(added[limit][: period + 1]) > max(0, room):
                return False
        return True

    for period in periods:
        for upgrade in sorted((each for each, at in occupancy.purchases if at == period), key=lambda each: -each.price):
            while occupancy.purchases[upgrade, period] and is_spare(upgrade, period):
                occupancy.buy(upgrade, period, -1)
                if period < periods[-1]:
                    occupancy.buy(upgrade, period + 1)
