"""A floor being filled rack by rack, with exact room left on every limit. What is placed can be taken back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count as count_from
from typing import NamedTuple

from optimizer.placing.groups import Group
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.strips import Pattern, Strip
from optimizer.site.amounts import Amount, Load
from optimizer.site.problem import (
    ExistingRack,
    Fill,
    Hookup,
    Move,
    NewRack,
    Place,
    Plan,
    Purchase,
    Scenario,
    Slot,
    Support,
    Upgrade,
)

SCOPES = ("pod", "hall", "site")


class Item(NamedTuple):
    """A new rack in a group before it is given a position, or a strip of racks that starts in the group."""

    group: Group
    fill: Fill | None = None
    servers: int = 0
    support: Support | None = None
    order: str | None = None
    strip: Strip | None = None
    period: int = 0

    @classmethod
    def of(cls, strip: Strip) -> "Item":
        return cls(strip.group, order=strip.pattern.order, strip=strip)

    @property
    def slot(self) -> Slot:
        return Slot(self.fill, self.servers, self.support)

    @property
    def racks(self) -> list[tuple[Group, Hookup, Slot, int]]:
        """What it holds, and how many of each."""
        return self.strip.parts if self.strip else [(self.group, self.group.hookup, self.slot, 1)]  # type: ignore[return-value]

    @property
    def ready(self) -> int:
        """The first period in which its positions are free."""
        return max(group.ready for group in self.strip.positions) if self.strip else self.group.ready

    @property
    def gpus(self) -> int:
        return self.strip.pattern.gpus if self.strip else self.slot.gpus

    @property
    def load(self) -> Load:
        """Of one that is no strip."""
        return self.slot.needs.load


class Occupancy:
    def __init__(self, ledger: Ledger, moves: tuple[Move, ...] = ()) -> None:
        self.ledger, self.scenario, self.moves = ledger, ledger.problem.scenario, moves
        self.room = list(ledger.room)
        self.free = [len(group.empty) * (group.ready <= ledger.period) for group in ledger.groups]
        self.spaces = list(ledger.strips.room)
        self.items: Counter[Item] = Counter()
        self.gpus: dict[str, Counter[Area | None]] = {scope: Counter() for scope in SCOPES}
        self.support: Counter[tuple[Support, Area | None]] = Counter()
        self.servers: Counter[Fill] = Counter()
        self.profiles: dict[str | None, Counter[str]] = defaultdict(Counter)  # the new servers of each pod
        self.purchases: Counter[tuple[Upgrade, int]] = Counter()  # by upgrade and period
        self._periods = {then.period.name: index for index, then in enumerate(ledger.periods)}
        for move in moves:
            self._move(move, 1)

    @classmethod
    def of(cls, ledger: Ledger, plan: Plan) -> "Occupancy":
        """The floor once a valid plan is carried out."""
        occupancy = cls(ledger, plan.moves)
        for upgrade, period, times in occupancy.purchases_of(plan):
            occupancy.buy(upgrade, period, times)
        for item, count in Counter(occupancy.items_of(plan)).items():
            occupancy.add(item, count)
        return occupancy

    @property
    def total_gpus(self) -> int:
        return self.gpus["site"][()]

    def items_of(self, plan: Plan) -> Iterator[Item]:
        """The plan's racks, but for those that name what this site or scenario lacks."""
        for racks in together(self.scenario, plan.racks):
            if item := self.item_of(racks):
                period = self._periods.get(racks[0].period, 0)
                yield item._replace(period=period) if period else item

    def purchases_of(self, plan: Plan) -> Iterator[tuple[Upgrade, int, int]]:
        """Each upgrade with its period and count, but for those that this scenario lacks."""
        for name, times, period in plan.upgrades:
            if name in self.scenario.upgrades and period in self._periods:
                yield self.scenario.upgrades[name], self._periods[period], times

    def buy(self, upgrade: Upgrade, period: int, times: int = 1) -> None:
        """Unchecked, like `add`."""
        self.purchases += Counter({(upgrade, period): times})
        for limit, gain in self.ledger.gains[upgrade].items():
            self.room[limit] += gain * times

    def item_of(self, racks: list[NewRack]) -> Item | None:
        slots, first = tuple(filter(None, map(self._slot_of, racks))), racks[0]
        if len(slots) < len(racks):
            return None
        if first.lineup or len(slots) > 1 or slots[0].width > 1:
            lineup = self.scenario.lineups.get(first.lineup or "", ())
            if first.lineup and not (lineup and slots[: len(lineup)] in (lineup, lineup[::-1])):
                return None
            strip = self.ledger.strips.at(Pattern(slots, first.lineup, first.order), first.place)
            return Item.of(strip) if strip else None
        group = self.ledger.group_at.get(first.place)
        return Item(group, *slots[0], first.order) if group else None

    def _slot_of(self, rack: NewRack) -> Slot | None:
        if build := self.scenario.builds.get(rack.build or ""):
            # An earlier plan may have had another power cap.
            fill = build.fill(rack.gpu_cap_watts) or build.fills[0]
            return None if rack.support or (build.in_lineups and not rack.lineup) else Slot(fill, rack.servers)
        return Slot(support=rule) if (rule := self.scenario.support.get(rack.support or "")) else None

    def needs(self, item: Item) -> Collection[tuple[int, Amount]]:
        known, kind = self.ledger.item_needs, item.strip or item[:4]
        if kind not in known:
            if item.strip:
                total = Counter[int]()
                for _, hookup, slot, count in item.strip.parts:
                    total.update(self.ledger.needs(hookup, slot.needs.load.times(count)))
                known[kind] = total.items()
            else:
                known[kind] = self.ledger.needs(item.group.hookup, item.load).items()
        return known[kind]

    def has_space(self, item: Item) -> bool:
        if item.strip is None:
            return self.free[item.group.index] > 0
        return all(count <= self.spaces[space] for space, count in item.strip.spaces.items()) and all(
            count <= self.free[group.index] for group, count in item.strip.positions.items()
        )

    def has_room(self, item: Item) -> bool:
        """Whether its positions are free and every shared limit takes it."""
        room = self.room
        return self.has_space(item) and all(need <= room[limit] for limit, need in self.needs(item))

    def add(self, item: Item, count: int = 1) -> None:
        """Places racks unchecked. A negative count takes them back."""
        room = self.room
        for limit, need in self.needs(item):
            room[limit] -= need * count
        if item.strip:
            self._take_space(item.strip, count)
        else:
            self.free[item.group.index] -= count
        self.items[item] += count
        if not self.items[item]:
            del self.items[item]
        for _, hookup, slot, racks in item.racks:
            if slot.support:
                self.support[slot.support, hookup.within(slot.support.scope)] += racks * count
            elif slot.fill:
                self.servers[slot.fill] += slot.servers * racks * count
                self.profiles[hookup.pod][slot.fill.profile] += slot.servers * racks * count
                for scope in SCOPES:
                    self.gpus[scope][hookup.within(scope)] += slot.gpus * racks * count

    def _take_space(self, strip: Strip, count: int) -> None:
        for group, positions in strip.positions.items():
            self.free[group.index] -= positions * count
        for space, positions in strip.spaces.items():
            self.spaces[space] -= positions * count

    def supply_left(self, fill: Fill) -> float:
        scenario = self.scenario
        build, left = scenario.builds[fill.build], float("inf")
        if any(self.servers[other] for other in build.fills if other is not fill):
            return 0
        if build.supply is not None:
            left = build.supply - self.servers[fill]
        return min(left, self._profile_left(fill.profile))

    def other_profile(self, group: Group, fill: Fill) -> str | None:
        """The profile that keeps this fill out of the group's pod, if pods must be uniform."""
        if not self.scenario.uniform_pods:
            return None
        in_pod = self.profiles[group.hookup.pod].items()
        return next((profile for profile, servers in in_pod if servers and profile != fill.profile), None)

    def refusals(self, item: Item) -> Iterator[Fill]:
        """The fills of a strip for which the supply is too small, or that its pod may not take."""
        servers, of_profile = Counter[Fill](), Counter[str]()
        for group, _, slot, racks in item.racks:
            if slot.fill:
                servers[slot.fill] += slot.servers * racks
                of_profile[slot.fill.profile] += slot.servers * racks
                if self.other_profile(group, slot.fill) or (self.scenario.uniform_pods and len(of_profile) > 1):
                    yield slot.fill
        for fill, count in servers.items():
            if count > self.supply_left(fill) or of_profile[fill.profile] > self._profile_left(fill.profile):
                yield fill

    def _profile_left(self, profile: str) -> float:
        if profile not in self.scenario.profile_supply:
            return float("inf")
        used = sum(servers for fill, servers in self.servers.items() if fill.profile == profile)
        return self.scenario.profile_supply[profile] - used

    def support_due(self, rule: Support, area: Area | None, more_gpus: int = 0) -> int | None:
        """The racks that the area lacks, negative if it has too many. None if no number would do."""
        needed = rule.racks_for(self.gpus[rule.scope][area] + more_gpus)
        return None if needed is None else needed - self.support[rule, area]

    def plan(self) -> Plan:
        """Gives each rack a position: strips first, and then side by side from the start of its group."""
        ledger, problem = self.ledger, self.ledger.problem
        racks, taken = self._strip_racks()
        moves = []
        wanted = {move.place for move in self.moves}
        for move in self.moves:
            if move.place in taken:  # Any other position of its group does as well.
                spare = (place for place in ledger.group_at[move.place].empty[::-1] if place not in wanted)
                move = Move(move.rack, next(place for place in spare if place not in taken))
            taken.update(move.place.onward(problem.racks[move.rack].width))
            moves.append(move)
        moved, by_group = {move.rack for move in moves}, defaultdict[Group, list[Item]](list)
        for item in sorted((item for item in self.items if not item.strip), key=_neighbourly):
            by_group[item.group] += [item] * self.items[item]
        for group, items in by_group.items():
            places = [*group.empty, *(place for place, rack in group.movers.items() if rack.name in moved)]
            places = sorted((place for place in places if place not in taken), key=problem.floor_order.__getitem__)
            racks += [
                self._dated(item.slot.at(at, item.order), item)
                for item, at in zip(items, places[: len(items)], strict=True)
            ]
        purchases = sorted(self.purchases.items(), key=lambda bought: (bought[0][1], bought[0][0].name))
        return Plan(
            tuple(sorted(racks, key=lambda rack: problem.floor_order[rack.place])),
            tuple(moves),
            tuple(
                Purchase(each.name, times, ledger.periods[period].period.name) for (each, period), times in purchases
            ),
        )

    def _dated(self, rack: NewRack, item: Item) -> NewRack:
        name = self.ledger.periods[item.period].period.name
        return rack if name is None else replace(rack, period=name)

    def _strip_racks(self) -> tuple[list[NewRack], set[Place]]:
        """Those that cross from one segment to the next have their places. The others close up from the left."""
        problem, taken, starts = self.ledger.problem, set[Place](), list[tuple[Place, Strip, Item]]()
        strips = [(item.strip, item) for item, count in self.items.items() if item.strip for _ in range(count)]
        for strip, item in sorted(strips, key=lambda s: (s[0].inside is not None, s[1].period, -s[0].pattern.width)):
            start = next(p for p in strip.inside.places if p not in taken) if strip.inside else strip.start
            taken.update(start.onward(strip.pattern.width))
            starts.append((start, strip, item))
        numbers, racks = defaultdict[str | None, Iterator[int]](lambda: count_from(1)), list[NewRack]()
        for start, strip, item in sorted(starts, key=lambda each: problem.floor_order[each[0]]):
            lineup = strip.pattern.lineup
            in_order = strip.racks_from(start, len(self.scenario.lineups.get(lineup or "", ())), numbers[lineup])
            racks += [self._dated(rack, item) for rack in in_order]
        return racks, taken

    def take_back(self, move: Move) -> None:
        """Unchecked, like `add`."""
        self.moves = tuple(other for other in self.moves if other != move)
        self._move(move, -1)

    def make(self, move: Move) -> None:
        self.moves += (move,)
        self._move(move, 1)

    def lift(self, rack: ExistingRack, count: int = 1) -> None:
        """Frees what an existing rack takes where it stands today."""
        ledger = self.ledger
        self._take(rack.hookup, rack.load, -count)
        for place in rack.place.onward(rack.width):
            if place in ledger.group_at:
                self.free[ledger.group_at[place].index] += count
            if place in ledger.strips.segment_at:
                self.spaces[ledger.strips.segment_at[place].space] += count

    def _move(self, move: Move, count: int) -> None:
        ledger, strips = self.ledger, self.ledger.strips
        self.lift(rack := ledger.problem.racks[move.rack], count)
        group = ledger.group_at[move.place]
        self._take(group.hookup.taking(rack.width), rack.load, count)
        if rack.width > 1 and (strip := strips.at(Pattern((rack,)), move.place)):
            self._take_space(strip, count)
        else:
            self.free[group.index] -= count
            if strips.empty_today:
                self.spaces[strips.empty_today[group]] -= count

    def _take(self, hookup: Hookup, load: Load, count: int) -> None:
        for limit, need in self.ledger.needs(hookup, load).items():
            # An overloaded limit takes no new load, however much leaves it.
            if limit not in self.ledger.overloaded:
                self.room[limit] -= count * need


def together(scenario: Scenario, racks: Iterable[NewRack]) -> Iterator[list[NewRack]]:
    """Each copy of a lineup, each order that stands side by side, and every other rack alone."""
    adjacent, sets = {order.name for order in scenario.orders if order.adjacent}, dict[object, list[NewRack]]()
    for index, rack in enumerate(racks):
        key = rack.order if rack.order in adjacent else (rack.lineup, rack.lineup_number) if rack.lineup else index
        sets.setdefault(key, []).append(rack)
    return (sorted(each, key=lambda rack: rack.place) for each in sets.values())


def _neighbourly(item: Item) -> tuple[int, bool, str, str, int]:
    name = item.support.name if item.support else item.fill.build if item.fill else ""
    return item.period, item.support is not None, name, item.order or "", -item.servers
