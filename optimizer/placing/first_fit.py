"""A quick valid plan with no solver: each build into every position that takes it, support racks as they fall due."""

import math
from collections import Counter

from optimizer.checking.check import DEMANDS, find_faults
from optimizer.placing.groups import Group
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.strips import Pattern
from optimizer.placing.tidy import drop_spare_support
from optimizer.site.fit import misfit
from optimizer.site.problem import Fill, Move, Order, Plan, Slot, Support


def first_fit(
    ledger: Ledger, previous: Plan | None = None, *, spare_support: bool = False, standing: Counter[Item] | None = None
) -> Occupancy:
    """Keeps what still fits of a previous plan. Pins, `at_least` and a target may be left unmet.

    It knows one period alone, the ledger's. `standing` holds the racks of the periods before.
    """
    for keep_pins in (True, False):
        occupancy = _Filler(ledger, previous or Plan(), standing or Counter()).fill(keep_pins)
        if not spare_support:
            drop_spare_support(occupancy)
        # Pinned racks cannot be trimmed to whole blocks, so only they can leave the floor invalid.
        if not any(gpus % occupancy.scenario.block_gpus for gpus in occupancy.gpus["pod"].values()):
            break
    return occupancy


def _valid(ledger: Ledger, plan: Plan) -> bool:
    return all(fault.rule in DEMANDS for fault in find_faults(ledger.problem, plan))


class _Filler:
    def __init__(self, ledger: Ledger, previous: Plan, standing: Counter[Item]) -> None:
        self.ledger, self.scenario, self.previous = ledger, ledger.problem.scenario, previous
        moves = previous.moves
        if not (standing or self._may_repeat(moves) or self._may_repeat(moves := _moves_that_fit(ledger, moves))):
            moves = ()
        self.occupancy = Occupancy(ledger, moves)
        for item, count in standing.items():
            self.occupancy.add(item, count)
        self.standing, self.log = standing, list[Item]()
        # The most GPUs that may stand, and as many as there is any use for.
        target, demand = self.scenario.target_gpus, ledger.problem.period.demand_gpus
        most = target if self.scenario.objective == "target" else ledger.most_gpus
        self.most_gpus = math.inf if most is None else most
        self.enough_gpus = min((gpus for gpus in (target, demand) if gpus is not None), default=math.inf)
        self.homes: dict[tuple[Support, Area], list[Item]] = {}
        self.full_until: dict[tuple[Support, Area], int] = {}  # groups before this one have no room for the rule

    def fill(self, keep_pins: bool) -> Occupancy:
        self._repeat_purchases()
        if keep_pins:
            self._place_pins()
        self._repeat_previous()
        for order in self.scenario.orders:
            self._place_order(order)
        if self.scenario.objective != "orders":
            self._fill_up()
        if self.scenario.block_gpus > 1:
            for groups in self.ledger.areas("pod").values():
                self._trim_to_blocks(groups)
        return self.occupancy

    def _fill_up(self) -> None:
        builds = sorted(self.scenario.builds.values(), key=lambda build: -_gpus_per_kw(build.fills[0]))
        strips = [Item.of(s) for s in self.ledger.strips.offered if s.pattern.gpus and s.pattern.order is None]
        for build in builds:
            if build.at_least:
                fill = build.fills[0]
                for item in strips:
                    wanted = any(slot.fill is fill for _, _, slot, _ in item.racks)
                    while wanted and self.occupancy.servers[fill] < build.at_least and self._place(item):
                        pass
                self._place_everywhere(fill, build.at_least)
        # Strips go first: single racks fit in between them, but not the other way round.
        for item in strips:
            while self.occupancy.total_gpus < self.enough_gpus and self._place(item):
                pass
        for fill in (fill for build in builds for fill in build.fills):
            missing = self.enough_gpus - self.occupancy.total_gpus
            self._place_everywhere(fill, self.occupancy.servers[fill] + missing / fill.gpus)

    def _repeat_purchases(self) -> None:
        occupancy, ledger = self.occupancy, self.ledger
        budget = next((limit for limit, key in enumerate(ledger.keys) if key.kind == "budget"), None)
        for upgrade, period, times in occupancy.purchases_of(self.previous):
            for _ in range(times if upgrade.ready_on <= ledger.periods[period].period.start else 0):
                bought = [(each, at, count) for (each, at), count in occupancy.purchases.items()]
                spent = [
                    upgrade.price + sum(u.price * n for u, at, n in bought if at <= by)
                    for by in range(len(ledger.rooms))
                ]
                affordable = budget is None or (
                    upgrade.price <= occupancy.room[budget]
                    and all(
                        cost <= room[budget] for cost, room in zip(spent[period:], ledger.rooms[period:], strict=True)
                    )
                )
                if affordable and sum(count for each, _, count in bought if each is upgrade) < upgrade.most:
                    occupancy.buy(upgrade, period)

    def _may_repeat(self, moves: tuple[Move, ...]) -> bool:
        plan, problem = Plan((), moves), self.ledger.periods[-1]
        return not moves or (
            _valid(self.ledger, plan)
            and not any(
                self.ledger.group_at[place].pinned
                for move in plan.moves
                for place in move.place.onward(problem.racks[move.rack].width)
            )
        )

    def _place_pins(self) -> None:
        for item in sorted(self.occupancy.items_of(Plan(self.scenario.pins)), key=lambda item: item.support is None):
            self._place(item)

    def _repeat_previous(self) -> None:
        """Strips and racks that come only full go first, lest a support rack take their room. Support goes next."""
        items = [item for item in self.occupancy.items_of(self.previous) if not _touches_pin(item)]
        for order in self.scenario.orders:
            ordered, mark = [item for item in items if item.order == order.name], len(self.log)
            if sum(racks for item in ordered for *_, racks in item.racks) != order.racks or not all(
                map(self._place, ordered)
            ):
                self._undo(mark)
        items = [
            item for item in items if item.order is None and (self.scenario.objective != "orders" or not item.gpus)
        ]
        mark = len(self.log)
        placed = [item for item in items if _is_lump(item) and self._put(item)]
        for item in items:
            if item.support:
                self._put(item)
        if all(self._place_support(rule, item.group) for item in placed for rule in self.scenario.support.values()):
            items = [item for item in items if item.fill and not _is_lump(item)]
        else:
            self._undo(mark)
            self.full_until.clear()
        for item in sorted(items, key=lambda item: item.support is None):
            if item.fill:
                self._place_fullest(item.group, item.fill, item.servers)
            else:
                self._place(item)

    def _place_order(self, order: Order) -> None:
        if any(item.order == order.name for item in (*self.standing, *self.log)):
            return
        wanted = 1 if order.adjacent else order.copies
        for items in ways_to_order(self.ledger, order).values():
            mark, placed = len(self.log), 0
            for item in items:
                while placed < wanted and self._place(item):
                    placed += 1
            if placed == wanted:
                return
            self._undo(mark)

    def _place_everywhere(self, fill: Fill, until_servers: float) -> None:
        for group in self._groups_to_fill():
            servers = 0 if group.pinned else group.most.get(fill, 0)
            while servers and self.occupancy.free[group.index] and self.occupancy.servers[fill] < until_servers:
                wanted = max(fill.min_servers, min(servers, until_servers - self.occupancy.servers[fill]))
                servers = self._place_fullest(group, fill, math.ceil(wanted))

    def _groups_to_fill(self) -> list[Group]:
        """Toward a target, pods and halls that are in use come first."""
        if self.scenario.target_gpus is None:
            return self.ledger.groups
        gpus = self.occupancy.gpus
        return sorted(
            self.ledger.groups, key=lambda g: [not gpus[scope][g.hookup.within(scope)] for scope in ("pod", "hall")]
        )

    def _place_fullest(self, group: Group, fill: Fill, most: int) -> int:
        """Places one rack with as many servers as fit, and says how many."""
        low, high = fill.min_servers, min(most, group.most.get(fill, 0))
        if high >= low and self._place(Item(group, fill, high)):
            return high
        fits = low - 1
        while low < high:
            middle, mark = (low + high) // 2, len(self.log)
            if self._place(Item(group, fill, middle)):
                self._undo(mark)
                fits, low = middle, middle + 1
            else:
                high = middle
        return fits if fits >= fill.min_servers and self._place(Item(group, fill, fits)) else 0

    def _place(self, item: Item) -> bool:
        """Places a rack with the support racks that it makes due, or nothing."""
        mark = len(self.log)
        if not self._put(item):
            return False
        rules = self.scenario.support.values() if item.gpus else ()
        if not all(self._place_support(rule, group) for rule in rules for group, _, slot, _ in item.racks if slot.fill):
            self._undo(mark)
            return False
        return True

    def _put(self, item: Item) -> bool:
        if fits := self.occupancy.has_space(item) and self._allowed(item) and self.occupancy.has_room(item):
            self.occupancy.add(item)
            self.log.append(item)
        return fits

    def _allowed(self, item: Item) -> bool:
        occupancy = self.occupancy
        if occupancy.total_gpus + item.gpus > self.most_gpus:
            return False
        if item.strip:
            return not any(occupancy.refusals(item))
        if item.fill is None:
            return item.support in item.group.support or (
                item.order is not None and self.ledger.takes(item.group, item.slot)
            )
        return (
            self.ledger.takes(item.group, item.slot)
            and item.servers <= occupancy.supply_left(item.fill)
            and not occupancy.other_profile(item.group, item.fill)
        )

    def _place_support(self, rule: Support, near: Group) -> bool:
        area = near.hookup.within(rule.scope) or ()
        due = self.occupancy.support_due(rule, area)
        if due is None:
            return False
        if due <= 0:
            return True
        if (rule, area) not in self.homes:
            self.homes[rule, area] = support_homes(self.ledger, rule, area)
        homes, at = self.homes[rule, area], self.full_until.get((rule, area), 0)
        while due > 0 and at < len(homes):
            if self._put(homes[at]):
                due -= 1
            else:
                at += 1
        # After a failure the racks are taken back, so the last group may have room again.
        self.full_until[rule, area] = max(0, min(at, len(homes) - 1))
        return due <= 0

    def _undo(self, mark: int) -> None:
        while len(self.log) > mark:
            self.occupancy.add(self.log.pop(), -1)

    def _trim_to_blocks(self, groups: list[Group]) -> None:
        occupancy, pod, inside = self.occupancy, groups[0].hookup.within("pod"), set(groups)
        if not occupancy.gpus["pod"][pod] % self.scenario.block_gpus:
            return
        racks = [
            item
            for item in occupancy.items
            if item.gpus and not inside.isdisjoint(g for g, *_ in item.racks) and not item.group.pinned
        ]
        racks = [item for item in racks for _ in range(occupancy.items[item] - self.standing[item])]
        racks.sort(key=lambda item: item.order is None)
        while racks and occupancy.gpus["pod"][pod] % self.scenario.block_gpus:
            item = racks.pop()
            if item.order is not None:
                self._withdraw(item.order)
                continue
            occupancy.add(item, -1)
            if item.fill and item.servers > item.fill.min_servers:
                racks.append(item._replace(servers=item.servers - 1))
                occupancy.add(racks[-1])

    def _withdraw(self, order: str) -> None:
        """Takes back a whole order. It may span pods, which must then be trimmed again."""
        items = [item for item in self.occupancy.items if item.order == order]
        for item in items:
            self.occupancy.add(item, -self.occupancy.items[item])
        pods = self.ledger.areas("pod")
        for pod in dict.fromkeys(
            at.within("pod") or () for item in items for _, at, slot, _ in item.racks if slot.fill
        ):
            self._trim_to_blocks(pods[pod])


def _moves_that_fit(ledger: Ledger, moves: tuple[Move, ...]) -> tuple[Move, ...]:
    """Of moves that break a rule together, as many of the narrow racks' as can be made one after another."""
    racks, room, kept = {rack.name: rack for rack in ledger.movers if rack.width == 1}, list(ledger.room), list[Move]()
    for move in moves * 2:  # A later one may make room for an earlier.
        rack, group = racks.get(move.rack), ledger.group_at.get(move.place)
        if rack and group and move.place in group.empty and not misfit(ledger.problem, group.position, rack.needs):
            needs = Counter(ledger.needs(group.hookup, rack.load))
            needs.subtract(ledger.needs(rack.hookup, rack.load))
            if all(need <= max(0, room[limit]) for limit, need in needs.items()):
                kept.append(move)
                del racks[move.rack]
                for limit, need in needs.items():
                    room[limit] -= need
        if len(kept) >= ledger.problem.scenario.max_moves:
            break
    return tuple(kept)


def ways_to_order(ledger: Ledger, order: Order) -> dict[Area, list[Item]]:
    """For each row, pod or hall: where one rack or lineup of the order may stand, or all if they are adjacent."""
    if order.is_loose:
        groups = (group for group in ledger.groups if not group.pinned and ledger.takes(group, order.slots[0]))
        items = [Item(group, *order.slots[0], order.name) for group in groups]
    else:
        items = [Item.of(strip) for strip in ledger.strips.offered if strip.pattern.order == order.name]
    ways: dict[Area, list[Item]] = {}
    for item in items:
        areas = {hookup.within(order.scope) for _, hookup, _, _ in item.racks}
        if order.adjacent and item.strip:
            areas = {item.strip.start[:2]}
        if len(areas) == 1 and (area := areas.pop()) is not None:
            ways.setdefault(area, []).append(item)
    return ways


def support_homes(ledger: Ledger, rule: Support, area: Area) -> list[Item]:
    if rule.width == 1:
        groups = ledger.areas(rule.scope)[area]
        return [Item(group, support=rule) for group in groups if rule in group.support and not group.pinned]
    strips = (strip for strip in ledger.strips.offered if strip.pattern == Pattern((Slot(support=rule),)))
    return [Item.of(strip) for strip in strips if strip.group.hookup.within(rule.scope) == area]


def _is_lump(item: Item) -> bool:
    return item.strip is not None or (item.fill is not None and item.fill.is_lumpy)


def _touches_pin(item: Item) -> bool:
    return any(group.pinned for group in (item.strip.positions if item.strip else (item.group,)))


def _gpus_per_kw(fill: Fill) -> float:
    power = fill.rack(fill.max_servers).power
    return fill.rack(fill.max_servers).gpus / power if power else math.inf
