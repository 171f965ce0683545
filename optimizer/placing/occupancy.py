"""A floor being filled rack by rack, with exact room left on every limit. What is placed can be taken back."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from optimizer.placing.ledger import Area, Group, Ledger
from optimizer.site.amounts import Amount, Load
from optimizer.site.problem import ExistingRack, Fill, Hookup, Move, NewRack, Place, Plan, Support

SCOPES = ("pod", "hall", "site")


class Item(NamedTuple):
    """A new rack in a group, before it is given a position."""

    group: Group
    fill: Fill | None = None
    servers: int = 0
    support: Support | None = None
    order: str | None = None

    @property
    def gpus(self) -> int:
        return self.fill.gpus * self.servers if self.fill else 0

    @property
    def load(self) -> Load:
        return self.support.load if self.support else self.fill.rack(self.servers)  # type: ignore[union-attr]


class Occupancy:
    def __init__(self, ledger: Ledger, moves: tuple[Move, ...] = ()) -> None:
        self.ledger, self.scenario, self.moves = ledger, ledger.problem.scenario, moves
        self.room = list(ledger.room)
        self.free = [len(group.empty) for group in ledger.groups]
        self.items: Counter[Item] = Counter()
        self.gpus: dict[str, Counter[Area | None]] = {scope: Counter() for scope in SCOPES}
        self.support: Counter[tuple[Support, Area | None]] = Counter()
        self.servers: Counter[Fill] = Counter()
        self.profiles: dict[str | None, Counter[str]] = defaultdict(Counter)  # the new servers of each pod
        self._needs: dict[Item, list[tuple[int, Amount]]] = {}
        for move in moves:
            self._move(move, 1)

    @classmethod
    def of(cls, ledger: Ledger, plan: Plan) -> "Occupancy":
        """The floor once a valid plan is carried out."""
        occupancy = cls(ledger, plan.moves)
        for item, count in Counter(occupancy.items_of(plan)).items():
            occupancy.add(item, count)
        return occupancy

    @property
    def total_gpus(self) -> int:
        return self.gpus["site"][()]

    def items_of(self, plan: Plan) -> Iterator[Item]:
        """The plan's racks, but for those that name what this site or scenario lacks."""
        for rack in plan.racks:
            if item := self.item_of(rack):
                yield item

    def item_of(self, rack: NewRack) -> Item | None:
        group, fill = self.ledger.group_at.get(rack.place), self.scenario.fill_of(rack)
        if fill is None and rack.build and rack.build in self.scenario.builds:
            fill = self.scenario.builds[rack.build].fills[0]  # An earlier plan may have had another power cap.
        support = self.scenario.support.get(rack.support or "")
        if group is None or (fill is None) == (support is None):
            return None
        return Item(group, fill, rack.servers if fill else 0, support, rack.order)

    def needs(self, item: Item) -> list[tuple[int, Amount]]:
        if item not in self._needs:
            self._needs[item] = list(self.ledger.needs(item.group.hookup, item.load).items())
        return self._needs[item]

    def has_room(self, item: Item) -> bool:
        """Whether a position is free for it and every shared limit takes it."""
        room = self.room
        return self.free[item.group.index] > 0 and all(need <= room[limit] for limit, need in self.needs(item))

    def add(self, item: Item, count: int = 1) -> None:
        """Places racks unchecked. A negative count takes them back."""
        hookup, room = item.group.hookup, self.room
        for limit, need in self.needs(item):
            room[limit] -= need * count
        self.free[item.group.index] -= count
        self.items[item] += count
        if not self.items[item]:
            del self.items[item]
        if item.support:
            self.support[item.support, hookup.within(item.support.scope)] += count
        elif item.fill:
            self.servers[item.fill] += item.servers * count
            self.profiles[hookup.pod][item.fill.profile] += item.servers * count
            for scope in SCOPES:
                self.gpus[scope][hookup.within(scope)] += item.gpus * count

    def supply_left(self, fill: Fill) -> float:
        scenario = self.scenario
        build, left = scenario.builds[fill.build], float("inf")
        if any(self.servers[other] for other in build.fills if other is not fill):
            return 0
        if build.supply is not None:
            left = build.supply - self.servers[fill]
        if fill.profile in scenario.profile_supply:
            used = sum(servers for other, servers in self.servers.items() if other.profile == fill.profile)
            left = min(left, scenario.profile_supply[fill.profile] - used)
        return left

    def other_profile(self, group: Group, fill: Fill) -> str | None:
        """The profile that keeps this fill out of the group's pod, if pods must be uniform."""
        if not self.scenario.uniform_pods:
            return None
        in_pod = self.profiles[group.hookup.pod].items()
        return next((profile for profile, servers in in_pod if servers and profile != fill.profile), None)

    def support_due(self, rule: Support, area: Area | None, more_gpus: int = 0) -> int | None:
        """The racks that the area lacks, negative if it has too many. None if no number would do."""
        needed = rule.racks_for(self.gpus[rule.scope][area] + more_gpus)
        return None if needed is None else needed - self.support[rule, area]

    def plan(self) -> Plan:
        """Gives each rack a position: side by side from the start of its group, alike next to alike."""
        problem = self.ledger.problem
        taken = {move.place for move in self.moves}
        vacated = {problem.racks[move.rack].place for move in self.moves}
        by_group: dict[Group, list[Item]] = defaultdict(list)
        for item in sorted(self.items, key=_neighbourly):
            by_group[item.group] += [item] * self.items[item]
        racks = []
        for group, items in by_group.items():
            places = [place for place in group.empty if place not in taken]
            places += [rack.place for rack in group.movers if rack.place in vacated]
            places.sort(key=problem.floor_order.__getitem__)
            racks += [_placed(item, place) for item, place in zip(items, places[: len(items)], strict=True)]
        return Plan(tuple(sorted(racks, key=lambda rack: problem.floor_order[rack.place])), self.moves)

    def take_back(self, move: Move) -> None:
        """Unchecked, like `add`."""
        self.moves = tuple(other for other in self.moves if other != move)
        self._move(move, -1)

    def make(self, move: Move) -> None:
        self.moves += (move,)
        self._move(move, 1)

    def lift(self, rack: ExistingRack, count: int = 1) -> None:
        """Frees what an existing rack takes where it stands today."""
        self._take(rack.hookup, rack.load, rack.place, -count)

    def _move(self, move: Move, count: int) -> None:
        problem = self.ledger.problem
        self.lift(rack := problem.racks[move.rack], count)
        self._take(problem.positions[move.place].hookup, rack.load, move.place, count)

    def _take(self, hookup: Hookup, load: Load, place: Place, count: int) -> None:
        ledger = self.ledger
        for limit, need in ledger.needs(hookup, load).items():
            # An overloaded limit takes no new load, however much leaves it.
            if limit not in ledger.overloaded:
                self.room[limit] -= count * need
        if place in ledger.group_at:
            self.free[ledger.group_at[place].index] -= count


def _neighbourly(item: Item) -> tuple[bool, str, str, int]:
    name = item.support.name if item.support else item.fill.build if item.fill else ""
    return item.support is not None, name, item.order or "", -item.servers


def _placed(item: Item, place: Place) -> NewRack:
    if item.fill:
        return NewRack(place, item.fill.build, item.servers, None, item.fill.gpu_cap_watts, item.order)
    return NewRack(place, support=item.support.name if item.support else None)
