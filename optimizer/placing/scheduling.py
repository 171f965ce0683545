"""Racks over periods with no solver: first fit in each in turn, and the periods of a finished layout set anew."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy, together
from optimizer.site.problem import Move, NewRack, Plan, Purchase, Support, Upgrade
from optimizer.site.timeline import worth_over_time

Purchases = Mapping[tuple[Upgrade, int], int]


class Wanted(NamedTuple):
    """What should arrive in a period, and how many GPUs should then stand, so that room is left for later ones."""

    plan: Plan = Plan()
    gpus: int | None = None


def first_fit_in_turn(ledger: Ledger, wanted: Sequence[Wanted] = ()) -> Occupancy:
    occupancy = Occupancy(ledger)
    for period in range(len(ledger.periods)):
        occupancy = one_more_period(occupancy, period, wanted[period] if wanted else Wanted())
    return occupancy


def one_more_period(before: Occupancy, period: int, wanted: Wanted) -> Occupancy:
    """First fit around the racks of the periods before."""
    ledger, start = before.ledger, replace(wanted.plan, moves=before.moves) if period else wanted.plan
    then, left = ledger.in_period(period, before.purchases), Counter({u.name: u.most for u in ledger.gains})
    for (upgrade, _), times in before.purchases.items():
        left[upgrade.name] -= times
    bought = (each._replace(times=min(each.times, left[each.name])) for each in start.upgrades)
    start = replace(start, upgrades=tuple(bought))
    if wanted.gpus is not None and period < ledger.period:
        enough = then.problem.period.served(wanted.gpus)
        then.problem = replace(then.problem, period=then.problem.period._replace(demand_gpus=enough))
    filled = first_fit(then, start, standing=before.items, spare_support=True)
    items = Counter[Item](before.items)
    for item, count in (filled.items - before.items).items():
        items[item._replace(period=period)] += count
    return occupancy_of(ledger, items, filled.moves, before.purchases + filled.purchases)


def merit(occupancy: Occupancy) -> tuple[float, ...]:
    """The goals in their order, as far as they can be read off a floor."""
    builds, periods = occupancy.scenario.builds.values(), [then.period for then in occupancy.ledger.periods]
    unmet = sum(max(0, build.at_least - sum(occupancy.servers[fill] for fill in build.fills)) for build in builds)
    pinned = sum(item.group.pinned for item in occupancy.items)
    if not occupancy.ledger.problem.has_periods:
        return pinned, -unmet, occupancy.total_gpus
    ordered = sum(count for item, count in occupancy.items.items() if item.order)
    racks = [(slot, n * racks, item.period) for item, n in occupancy.items.items() for *_, slot, racks in item.racks]
    prices = [(slot.needs.load.price * count, period) for slot, count, period in racks]
    money = -sum(price for price, _ in prices), sum(price * period for price, period in prices)
    return pinned, -unmet, ordered, worth_over_time(occupancy.scenario, periods, racks), *money


def thriftiest(occupancy: Occupancy) -> Occupancy:
    """The same layout scheduled anew if that is better: racks may have come too early or too late."""
    return max(_scheduled(occupancy), occupancy, key=merit)


def occupancy_of(ledger: Ledger, items: Counter[Item], moves: tuple[Move, ...], purchases: Purchases) -> Occupancy:
    occupancy = Occupancy(ledger, moves)
    for (upgrade, period), times in purchases.items():
        occupancy.buy(upgrade, period, times)
    for item, count in items.items():
        occupancy.add(item, count)
    return occupancy


def _scheduled(layout: Occupancy) -> Occupancy:
    """Each rack as early as it fits, while there is demand for it. What no period has a use for is left out."""
    ledger, standing = layout.ledger, Counter[Item]()
    waiting = sorted(layout.items.elements(), key=lambda item: (item.period, -item.gpus))
    for period in range(len(ledger.periods)):
        so_far = occupancy_of(ledger.in_period(period, layout.purchases), standing, layout.moves, {})
        arrived = _Arrivals(so_far, waiting, is_last=period == ledger.period).choose()
        standing.update(waiting[index]._replace(period=period) for index in sorted(arrived))
        waiting = [item for index, item in enumerate(waiting) if index not in arrived]
    return occupancy_of(ledger, standing, layout.moves, layout.purchases)


def postponed(ledger: Ledger, plan: Plan) -> Plan:
    """A plan that was made for other dates. Each rack keeps its place and waits until it fits, if it ever does."""
    periods, layout = [then.period for then in ledger.periods], Occupancy(ledger)
    index = {period.name: number for number, period in enumerate(periods)}
    purchases = Counter[tuple[Upgrade, int]]()
    for upgrade, due, times in layout.purchases_of(plan):
        for number in [number for number in range(due, len(periods)) if periods[number].start >= upgrade.ready_on][:1]:
            purchases[upgrade, number] += times
    sets = together(layout.scenario, (replace(rack, order=None) for rack in plan.racks))
    waiting = [(item, racks) for racks in sets if (item := layout.item_of(racks))]
    waiting.sort(key=lambda each: (index[each[1][0].period], -each[0].gpus))
    standing, placed = Counter[Item](), list[NewRack]()
    for number, period in enumerate(periods):
        due_now = [each for each in waiting if index[each[1][0].period] <= number]
        so_far = occupancy_of(ledger.in_period(number, purchases), standing, plan.moves, {})
        arrived = _Arrivals(so_far, [item for item, _ in due_now], is_last=False).all_that_fit()
        standing.update(due_now[each][0]._replace(period=number) for each in arrived)
        placed += [replace(rack, period=period.name) for each in sorted(arrived) for rack in due_now[each][1]]
        waiting = [each for at, each in enumerate(waiting) if at not in arrived]
    bought = (Purchase(upgrade.name, times, periods[number].name) for (upgrade, number), times in purchases.items())
    return Plan(tuple(placed), plan.moves, tuple(bought))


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

    def all_that_fit(self) -> set[int]:
        """Whatever the demand. Racks without GPUs that no rule has made due come last."""
        self.demand = None
        self.choose()
        for index, item in enumerate(self.waiting):
            if index not in self.taken and not item.gpus:
                self._put(index)
        return self.taken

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
