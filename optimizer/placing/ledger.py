"""The site as the search sees it: groups of interchangeable positions, and the limits that can bind."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from optimizer.placing.groups import Group
from optimizer.placing.strips import Strips
from optimizer.site.amounts import ONE, PARTS, Amount, Load
from optimizer.site.fit import misfit, most_servers
from optimizer.site.loads import Loads, normal_terms, terms_by_number
from optimizer.site.planned import loads_today
from optimizer.site.problem import (
    ExistingRack,
    Fill,
    Hookup,
    LimitKey,
    Place,
    Position,
    Problem,
    Slot,
    Support,
    Upgrade,
)

# The index of a limit, the field of Load that presses on it, and how many of PARTS arrive there.
Term = tuple[int, int, int]
Feeds = tuple[str, ...]
Area = tuple[str, ...]
# The room of a limit that a capacity change first sets in a later period.
NO_LIMIT = ONE * 10**18


class Ledger:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.movers = _movers(problem)
        hookups = dict.fromkeys(position.hookup.anywhere for position in problem.positions.values())
        feed_sets = dict.fromkeys([*(hookup.feeds for hookup in hookups), *(rack.hookup.feeds for rack in self.movers)])
        self.periods, self.period = problem.each_period, len(problem.earlier)
        todays = [loads_today(then) for then in self.periods]
        self._failures = _failures_that_matter(problem, todays, feed_sets)
        cases = (LimitKey("power", node, None, failed) for node, each in self._failures.items() for failed in each)
        self.keys = [*problem.ratings, *cases]
        self._index = {key: index for index, key in enumerate(self.keys)}
        # What each limit has left in each period. Below zero it is overloaded, and takes no new load.
        self.rooms = [
            [then.rating(key) - today.on(key) if key.failed or key in then.ratings else NO_LIMIT for key in self.keys]
            for then, today in zip(self.periods, todays, strict=True)
        ]
        self.room: list[Amount] = self.rooms[-1]
        self.rooms_from_now = self.rooms[-1:]  # of its period and each later one. `room` is the least of them.
        self.gains = {upgrade: self._gains_of(upgrade) for upgrade in problem.scenario.upgrades.values()}
        raisable = {limit for gains in self.gains.values() for limit in gains}
        self.overloaded = frozenset(limit for limit, room in enumerate(self.room) if room < 0) - raisable
        self.item_needs: dict[object, Collection[tuple[int, Amount]]] = {}  # shared by its occupancies
        self._terms: dict[Hookup, list[Term]] = {}
        self.groups: list[Group] = []
        self.group_at: dict[Place, Group] = {}
        self._fitting: dict[tuple[Position, bool], tuple[dict[Fill, int], list[Support]]] = {}
        self._families: dict[tuple[Position, bool], int] = {}
        self._needs: dict[tuple[Hookup, Load], dict[int, Amount]] = {}
        self._merge_positions()
        self.strips = Strips(problem, self.group_at)
        self._areas: dict[str, dict[Area, list[Group]]] = {}

    def _gains_of(self, upgrade: Upgrade) -> dict[int, Amount]:
        gains = {self._index[key]: amount for key, amount in upgrade.ratings.items() if key in self._index}
        for node, amount in upgrade.failover.items():
            cases = (LimitKey("power", node, None, failed) for failed in self._failures.get(node, ()))
            gains |= {self._index[case]: amount for case in cases}
        return gains

    def in_period(self, period: int, purchases: Mapping[tuple[Upgrade, int], int]) -> "Ledger":
        """For racks that arrive in this period and stay. Its room includes the purchases, by upgrade and period."""
        rooms = [list(room) for room in self.rooms[period:]]
        for (upgrade, bought_in), times in purchases.items():
            for room in rooms[max(0, bought_in - period) :]:
                for limit, gain in self.gains[upgrade].items():
                    room[limit] += gain * times
        then = copy.copy(self)
        then.problem, then.period, then.room = self.periods[period], period, list(map(min, zip(*rooms, strict=True)))
        then.overloaded = frozenset(limit for limit, room in enumerate(then.room) if room < 0)
        then.rooms_from_now = rooms
        return then

    @property
    def most_gpus(self) -> int | None:
        """Under the objective throughput none may stand idle, in this period or in a later one with less demand."""
        demands = (then.period.demand_gpus for then in (self.problem, *self.periods[self.period + 1 :]))
        ceilings = [gpus for gpus in demands if gpus is not None]
        return min(ceilings) if ceilings and self.problem.scenario.objective == "throughput" else None

    def dated(self, limit: int) -> LimitKey:
        """For a sentence: with the day that leaves it the least room."""
        rooms = [room[limit] for room in self.rooms_from_now]
        return self.periods[self.period + rooms.index(min(rooms))].dated(self.keys[limit])

    def areas(self, scope: str) -> dict[Area, list[Group]]:
        """The groups of each row, pod or hall, or of the site."""
        if scope not in self._areas:
            areas = self._areas[scope] = {}
            for group in self.groups:
                if (area := group.hookup.within(scope)) is not None:
                    areas.setdefault(area, []).append(group)
        return self._areas[scope]

    def terms(self, hookup: Hookup) -> list[Term]:
        return self.terms_anywhere(hookup.anywhere) + self.terms_by_number(hookup)

    def terms_anywhere(self, hookup: Hookup) -> list[Term]:
        if hookup not in self._terms:
            # The periods share these, and only the last is sure to have every limit.
            terms = [(self._index[key], field, parts) for key, field, parts in normal_terms(self.periods[-1], hookup)]
            spread = self.problem.power.spread(hookup.feeds)
            for node, parts in spread.nodes.items():
                for failed in self._failures.get(node, ()):
                    if share := parts + spread.shifts.get((node, failed), 0):
                        key = LimitKey("power", node, None, failed)
                        terms.append((self._index[key], self.problem.power_field(node), share))
            self._terms[hookup] = terms
        return self._terms[hookup]

    def terms_by_number(self, hookup: Hookup) -> list[Term]:
        if hookup.number is not None and hookup not in self._terms:
            terms = terms_by_number(self.problem, hookup)
            self._terms[hookup] = [(self._index[key], field, parts) for key, field, parts in terms]
        return [] if hookup.number is None else self._terms[hookup]

    def needs(self, hookup: Hookup, load: Load) -> Mapping[int, Amount]:
        """What a load on a hookup takes from each limit that it touches."""
        case = hookup.anywhere, load
        if case not in self._needs:
            self._needs[case] = _amounts(self.terms_anywhere(case[0]), load)
        return self._needs[case] if hookup.number is None else self._needs[case] | self.needs_by_number(hookup, load)

    def needs_by_number(self, hookup: Hookup, load: Load) -> dict[int, Amount]:
        return _amounts(self.terms_by_number(hookup), load)

    def _merge_positions(self) -> None:
        problem = self.problem
        pinned = {pin.place for pin in problem.scenario.pins}
        movers = {place: rack for rack in self.movers for place in rack.place.onward(rack.width)}
        rows_matter = any(order.scope == "row" and not order.adjacent for order in problem.scenario.orders)
        ready = {
            place: period + 1
            for period, then in enumerate(self.periods)
            for place in (*then.unavailable, *(then.rack_at.keys() - movers.keys()))
        }
        groups: dict[tuple[Position, Place | None, int], Group] = {}
        last, merged = None, None
        for place, position in problem.positions.items():
            if position is not last:
                last, merged = position, self._mergeable(position, rows_matter)
            if merged is None or place in problem.reserved_places or ready.get(place, 0) > self.period:
                continue
            identity = merged, place if place in pinned else None, ready.get(place, 0)
            if identity not in groups:
                groups[identity] = self._new_group(merged, pinned=place in pinned)
                groups[identity].ready = identity[-1]
            group = self.group_at[place] = groups[identity]
            if place in movers:
                group.movers[place] = movers[place]
            else:
                group.empty.append(place)

    def _mergeable(self, position: Position, rows_matter: bool) -> Position | None:
        """The position without what no rule can see. None if nothing may arrive on it."""
        hookup = position.hookup
        if position.blocked or not self.problem.in_scope(hookup):
            return None
        if hookup.number is not None:
            return position
        if rows_matter or LimitKey("row_weight", hookup.row or "", hookup.hall) in self.problem.ratings:
            return position
        return position._replace(hookup=hookup._replace(row=None))

    def _new_group(self, position: Position, *, pinned: bool) -> Group:
        case = position._replace(hookup=position.hookup.anywhere), pinned
        if case not in self._fitting:
            self._fitting[case] = self._what_fits(*case)
        most, support = self._fitting[case]
        family = self._families.setdefault(case, len(self._families))
        self.groups.append(Group(len(self.groups), position, [], {}, dict(most), support, pinned, family))
        return self.groups[-1]

    def _what_fits(self, position: Position, pinned: bool) -> tuple[dict[Fill, int], list[Support]]:
        problem, scenario = self.problem, self.problem.scenario
        fills = (fill for fill in scenario.fills if fill.width == 1 and not scenario.builds[fill.build].in_lineups)
        # A rack that would serve no area stands only where a pin asks for it.
        rules = (
            rule
            for rule in scenario.support.values()
            if rule.width == 1 and (pinned or (rule.is_rule and position.hookup.within(rule.scope) is not None))
        )
        return (
            {fill: most for fill in fills if (most := most_servers(problem, position, fill))},
            [rule for rule in rules if not misfit(problem, position, rule.needs)],
        )

    def takes(self, group: Group, slot: Slot) -> bool:
        """Whether a rack that is one position wide may stand alone in the group."""
        if slot.fill:
            return slot.fill.min_servers <= slot.servers <= group.most.get(slot.fill, 0)
        return slot.support in group.support or (
            slot.width == 1 and not misfit(self.problem, group.position, slot.needs)
        )


def _amounts(terms: list[Term], load: Load) -> dict[int, Amount]:
    needs: dict[int, Amount] = {}
    for limit, field, parts in terms:
        if load[field]:
            needs[limit] = needs.get(limit, 0) + load[field] // PARTS * parts
    return needs


def _movers(problem: Problem) -> list[ExistingRack]:
    if not problem.scenario.max_moves:
        return []
    return [rack for rack in problem.racks.values() if rack.movable and problem.in_scope(rack.hookup)]


def _failures_that_matter(problem: Problem, todays: list[Loads], feed_sets: Iterable[Feeds]) -> dict[str, list[str]]:
    """For each node, the failures that no other failure covers.

    A failure is covered when another one puts at least as much of every rack on the node: losing a busway is covered by
    losing its UPS. Racks that stay put differ between the two only by a constant, which is compared too.
    """
    shifts: dict[tuple[str, str], dict[Feeds, int]] = defaultdict(dict)
    for feeds in feed_sets:
        for case, parts in problem.power.spread(feeds).shifts.items():
            shifts[case][feeds] = parts
    for case in (case for today in todays for case in today.shifts):
        shifts.setdefault(case, {})
    drops = {case: [feeds for feeds, parts in each.items() if parts < 0] for case, each in shifts.items()}
    fixed = [_fixed_shifts(problem, today) for today in todays]

    def covers(wide: tuple[str, str], narrow: tuple[str, str]) -> bool:
        if wide not in shifts or any(then.get(wide, 0) < then.get(narrow, 0) for then in fixed):
            return False
        return all(shifts[wide].get(f, 0) >= shifts[narrow].get(f, 0) for f in (*shifts[narrow], *drops[wide]))

    failures: dict[str, list[str]] = defaultdict(list)
    for (node, failed), each in shifts.items():
        loads_it = any(then.get((node, failed), 0) > 0 for then in fixed) or any(parts > 0 for parts in each.values())
        if loads_it and not any(covers((node, above), (node, failed)) for above in problem.power.paths[failed][1:]):
            failures[node].append(failed)
    return failures


def _fixed_shifts(problem: Problem, today: Loads) -> Mapping[tuple[str, str], Amount]:
    """How each failure shifts the load that no plan can move."""
    shifts = dict(today.shifts)
    for rack in _movers(problem):
        for case, parts in problem.power.spread(rack.hookup.feeds).shifts.items():
            shifts[case] -= rack.load[problem.power_field(case[0])] // PARTS * parts
    return shifts
