"""The site as the search sees it: groups of interchangeable positions, and the limits that can bind."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from optimizer.site.amounts import PARTS, POWER, Amount, Load
from optimizer.site.fit import misfit, most_servers
from optimizer.site.loads import normal_terms
from optimizer.site.planned import loads_today
from optimizer.site.problem import ExistingRack, Fill, Hookup, LimitKey, Place, Position, Problem, Support

# The index of a limit, the field of Load that presses on it, and how many of PARTS arrive there.
Term = tuple[int, int, int]
Feeds = tuple[str, ...]
Area = tuple[str, ...]


@dataclass(eq=False)
class Group:
    """Positions that differ in nothing that a rule can see, so the model counts racks on them."""

    index: int
    position: Position
    empty: list[Place] = field(default_factory=list)
    movers: list[ExistingRack] = field(default_factory=list)  # racks that would free their position here
    most: dict[Fill, int] = field(default_factory=dict)  # the most servers in a rack, for each fill that fits
    support: list[Support] = field(default_factory=list)  # the support racks that fit
    pinned: bool = False

    @property
    def hookup(self) -> Hookup:
        return self.position.hookup


class Ledger:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.movers = _movers(problem)
        hookups = dict.fromkeys(position.hookup for position in problem.positions.values())
        feed_sets = dict.fromkeys([*(hookup.feeds for hookup in hookups), *(rack.hookup.feeds for rack in self.movers)])
        self._failures = _failures_that_matter(problem, feed_sets)
        cases = (LimitKey("power", node, None, failed) for node, each in self._failures.items() for failed in each)
        self.keys = [*problem.ratings, *cases]
        self._index = {key: index for index, key in enumerate(self.keys)}
        today = loads_today(problem)
        # What each limit has left today. Below zero it is overloaded, and takes no new load.
        self.room: list[Amount] = [problem.rating(key) - today.on(key) for key in self.keys]
        self.overloaded = frozenset(limit for limit, room in enumerate(self.room) if room < 0)
        self._terms: dict[Hookup, list[Term]] = {}
        self.groups: list[Group] = []
        self.group_at: dict[Place, Group] = {}
        self._merge_positions()
        self._areas: dict[str, dict[Area, list[Group]]] = {}

    def areas(self, scope: str) -> dict[Area, list[Group]]:
        """The groups of each row, pod or hall, or of the site."""
        if scope not in self._areas:
            areas = self._areas[scope] = {}
            for group in self.groups:
                if (area := group.hookup.within(scope)) is not None:
                    areas.setdefault(area, []).append(group)
        return self._areas[scope]

    def terms(self, hookup: Hookup) -> list[Term]:
        if hookup not in self._terms:
            terms = [(self._index[key], field, parts) for key, field, parts in normal_terms(self.problem, hookup)]
            spread = self.problem.power.spread(hookup.feeds)
            for node, parts in spread.normal.items():
                for failed in self._failures.get(node, ()):
                    if share := parts + spread.shifts.get((node, failed), 0):
                        terms.append((self._index[LimitKey("power", node, None, failed)], POWER, share))
            self._terms[hookup] = terms
        return self._terms[hookup]

    def needs(self, hookup: Hookup, load: Load) -> dict[int, Amount]:
        """What a load on a hookup takes from each limit that it touches."""
        needs: dict[int, Amount] = {}
        one_part = [amount // PARTS for amount in load]
        for limit, load_field, parts in self.terms(hookup):
            if one_part[load_field]:
                needs[limit] = needs.get(limit, 0) + one_part[load_field] * parts
        return needs

    def _merge_positions(self) -> None:
        problem = self.problem
        pinned = {pin.place for pin in problem.scenario.pins}
        movers = {rack.place: rack for rack in self.movers}
        rows_matter = any(order.scope == "row" for order in problem.scenario.orders)
        groups: dict[tuple[Position, Place | None], Group] = {}
        last, merged = None, None
        for place, position in problem.positions.items():
            if position is not last:
                last, merged = position, self._mergeable(position, rows_matter)
            if merged is None or place in problem.reserved_places or (place in problem.rack_at and place not in movers):
                continue
            identity = merged, place if place in pinned else None
            if identity not in groups:
                groups[identity] = self._new_group(merged, pinned=place in pinned)
            group = self.group_at[place] = groups[identity]
            if place in movers:
                group.movers.append(movers[place])
            else:
                group.empty.append(place)

    def _mergeable(self, position: Position, rows_matter: bool) -> Position | None:
        """The position without what no rule can see. None if nothing may arrive on it."""
        hookup = position.hookup
        if position.blocked or not self.problem.in_scope(hookup):
            return None
        if rows_matter or LimitKey("row_weight", hookup.row or "", hookup.hall) in self.problem.ratings:
            return position
        return position._replace(hookup=hookup._replace(row=None))

    def _new_group(self, position: Position, *, pinned: bool) -> Group:
        problem, group = self.problem, Group(len(self.groups), position, pinned=pinned)
        for fill in problem.scenario.fills:
            if most := most_servers(problem, position, fill):
                group.most[fill] = most
        for rule in problem.scenario.support.values():
            # Outside every pod it would serve no pod, but a pin may still ask for it.
            serves = pinned or position.hookup.within(rule.scope) is not None
            if serves and not misfit(problem, position, rule.needs):
                group.support.append(rule)
        self.groups.append(group)
        return group


def _movers(problem: Problem) -> list[ExistingRack]:
    if not problem.scenario.max_moves:
        return []
    return [rack for rack in problem.racks.values() if rack.movable and problem.in_scope(rack.hookup)]


def _failures_that_matter(problem: Problem, feed_sets: Iterable[Feeds]) -> dict[str, list[str]]:
    """For each node, the failures that no other failure covers.

    A failure is covered when another one puts at least as much of every rack on the node: losing a busway is covered by
    losing its UPS. Racks that stay put differ between the two only by a constant, which is compared too.
    """
    shifts: dict[tuple[str, str], dict[Feeds, int]] = defaultdict(dict)
    for feeds in feed_sets:
        for case, parts in problem.power.spread(feeds).shifts.items():
            shifts[case][feeds] = parts
    today = loads_today(problem).shifts
    for case in today:
        shifts.setdefault(case, {})
    drops = {case: [feeds for feeds, parts in each.items() if parts < 0] for case, each in shifts.items()}
    fixed = _fixed_shifts(problem)

    def covers(wide: tuple[str, str], narrow: tuple[str, str]) -> bool:
        if wide not in shifts or fixed.get(wide, 0) < fixed.get(narrow, 0):
            return False
        return all(shifts[wide].get(f, 0) >= shifts[narrow].get(f, 0) for f in (*shifts[narrow], *drops[wide]))

    failures: dict[str, list[str]] = defaultdict(list)
    for (node, failed), each in shifts.items():
        loads_it = fixed.get((node, failed), 0) > 0 or any(parts > 0 for parts in each.values())
        if loads_it and not any(covers((node, above), (node, failed)) for above in problem.power.paths[failed][1:]):
            failures[node].append(failed)
    return failures


def _fixed_shifts(problem: Problem) -> Mapping[tuple[str, str], Amount]:
    """How each failure shifts the load that no plan can move."""
    shifts = dict(loads_today(problem).shifts)
    for rack in _movers(problem):
        for case, parts in problem.power.spread(rack.hookup.feeds).shifts.items():
            shifts[case] -= rack.load.power // PARTS * parts
    return shifts
