"""A quick valid plan with no solver: each build into every position that takes it, support racks as they fall due."""

import math

from optimizer.checking.check import DEMANDS, find_faults
from optimizer.placing.ledger import Area, Group, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.tidy import drop_spare_support
from optimizer.site.problem import Fill, Order, Plan, Support


def first_fit(ledger: Ledger, previous: Plan | None = None, *, spare_support: bool = False) -> Occupancy:
    """Keeps what still fits of a previous plan. Pins, `at_least` and a target may be left unmet."""
    for keep_pins in (True, False):
        occupancy = _Filler(ledger, previous or Plan()).fill(keep_pins)
        if not spare_support:
            drop_spare_support(occupancy)
        # Pinned racks cannot be trimmed to whole blocks, so only they can leave the floor invalid.
        if not ledger.problem.scenario.pins or _valid(ledger, occupancy.plan()):
            break
    return occupancy


def _valid(ledger: Ledger, plan: Plan) -> bool:
    return all(fault.rule in DEMANDS for fault in find_faults(ledger.problem, plan))


class _Filler:
    def __init__(self, ledger: Ledger, previous: Plan) -> None:
        self.ledger, self.scenario, self.previous = ledger, ledger.problem.scenario, previous
        moves = previous.moves if previous.moves and self._may_repeat_moves() else ()
        self.occupancy = Occupancy(ledger, moves)
        self.log: list[Item] = []
        self.full_until: dict[tuple[Support, Area], int] = {}  # groups before this one have no room for the rule

    def fill(self, keep_pins: bool) -> Occupancy:
        if keep_pins:
            self._place_pins()
        self._repeat_previous()
        for order in self.scenario.orders:
            self._place_order(order)
        builds = sorted(self.scenario.builds.values(), key=lambda build: -_gpus_per_kw(build.fills[0]))
        for build in builds:
            if build.at_least:
                self._place_everywhere(build.fills[0], build.at_least)
        for fill in (fill for build in builds for fill in build.fills):
            self._place_everywhere(fill, math.inf)
        for groups in self.ledger.areas("pod").values() if self.scenario.block_gpus > 1 else ():
            self._trim_to_blocks(groups)
        return self.occupancy

    def _may_repeat_moves(self) -> bool:
        groups = [self.ledger.group_at.get(move.place) for move in self.previous.moves]
        return all(group and not group.pinned for group in groups) and _valid(
            self.ledger, Plan((), self.previous.moves)
        )

    def _place_pins(self) -> None:
        for item in sorted(self.occupancy.items_of(Plan(self.scenario.pins)), key=lambda item: item.support is None):
            self._place(item)

    def _repeat_previous(self) -> None:
        """Large racks that come only full go first, lest a support rack take their room. Support goes next."""
        items = [
            item for item in self.occupancy.items_of(self.previous) if not item.group.pinned and item.order is None
        ]
        mark, lumps = len(self.log), [item for item in items if item.fill and item.fill.is_lumpy]
        placed = [item for item in lumps if self._put(item)]
        for item in items:
            if item.support:
                self._put(item)
        if all(self._place_support(rule, item.group) for item in placed for rule in self.scenario.support.values()):
            items = [item for item in items if item.fill and not item.fill.is_lumpy]
        else:
            self._undo(mark)
            self.full_until.clear()
        for item in sorted(items, key=lambda item: item.support is None):
            if item.fill:
                self._place_fullest(item.group, item.fill, item.servers)
            else:
                self._put(item)

    def _place_order(self, order: Order) -> None:
        fill = self.scenario.builds[order.build].fills[0]
        for groups in self.ledger.areas(order.scope).values():
            mark, placed = len(self.log), 0
            for group in groups:
                item = Item(group, fill, order.servers, order=order.name)
                while placed < order.racks and not group.pinned and self._place(item):
                    placed += 1
            if placed == order.racks:
                return
            self._undo(mark)

    def _place_everywhere(self, fill: Fill, until_servers: float) -> None:
        for group in self._groups_to_fill():
            servers = 0 if group.pinned else group.most.get(fill, 0)
            while servers and self.occupancy.free[group.index] and self.occupancy.servers[fill] < until_servers:
                wanted = max(fill.min_servers, min(servers, until_servers - self.occupancy.servers[fill]))
                servers = self._place_fullest(group, fill, int(wanted))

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
        if item.fill and not all(self._place_support(rule, item.group) for rule in self.scenario.support.values()):
            self._undo(mark)
            return False
        return True

    def _put(self, item: Item) -> bool:
        if fits := self._allowed(item) and self.occupancy.has_room(item):
            self.occupancy.add(item)
            self.log.append(item)
        return fits

    def _allowed(self, item: Item) -> bool:
        occupancy, fill, target = self.occupancy, item.fill, self.scenario.target_gpus
        if fill is None:
            return item.support in item.group.support
        return (
            fill.min_servers <= item.servers <= min(item.group.most.get(fill, 0), occupancy.supply_left(fill))
            and not occupancy.other_profile(item.group, fill)
            and (target is None or occupancy.total_gpus + item.gpus <= target)
        )

    def _place_support(self, rule: Support, near: Group) -> bool:
        area = near.hookup.within(rule.scope) or ()
        due = self.occupancy.support_due(rule, area)
        if due is None:
            return False
        groups, at = self.ledger.areas(rule.scope)[area], self.full_until.get((rule, area), 0)
        while due > 0 and at < len(groups):
            if not groups[at].pinned and self._place(Item(groups[at], support=rule)):
                due -= 1
            else:
                at += 1
        # After a failure the racks are taken back, so the last group may have room again.
        self.full_until[rule, area] = min(at, len(groups) - 1)
        return due <= 0

    def _undo(self, mark: int) -> None:
        while len(self.log) > mark:
            self.occupancy.add(self.log.pop(), -1)

    def _trim_to_blocks(self, groups: list[Group]) -> None:
        occupancy, pod, inside = self.occupancy, groups[0].hookup.within("pod"), set(groups)
        if not occupancy.gpus["pod"][pod] % self.scenario.block_gpus:
            return
        racks = [item for item in occupancy.items if item.group in inside and item.fill and not item.group.pinned]
        racks = [item for item in racks for _ in range(occupancy.items[item])]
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
        for pod in dict.fromkeys(item.group.hookup.within("pod") or () for item in items):
            self._trim_to_blocks(pods[pod])


def _gpus_per_kw(fill: Fill) -> float:
    power = fill.rack(fill.max_servers).power
    return fill.rack(fill.max_servers).gpus / power if power else math.inf
