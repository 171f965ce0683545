"""The decisions: how many racks of each kind stand in each group of positions."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pulp

from optimizer.placing.first_fit import ways_to_order
from optimizer.placing.groups import Group
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy, together
from optimizer.placing.strips import Strip
from optimizer.site.amounts import NO_LOAD, Amount, Load
from optimizer.site.problem import Fill, Hookup, Order, Place, Slot, Support, Upgrade

Terms = dict[pulp.LpVariable, int]
Kind = Literal["racks", "servers", "support", "order", "pin", "leave", "arrive", "ghost", "strip", "part"]


class _Variable(pulp.LpVariable):
    """PuLP hashes a variable by its identity too, but in Python, which took a third of the time to build a model."""

    __hash__ = object.__hash__


@dataclass(eq=False, slots=True)
class Choice:
    """A whole-number variable, and what each unit of it puts on the floor.

    A strip puts nothing there itself. A choice of kind `part` for each kind of rack and group shares its variable.
    """

    variable: pulp.LpVariable
    kind: Kind
    group: Group | None
    hookup: Hookup
    load: Load
    positions: int  # that one unit takes
    fill: Fill | None = None
    servers: int = 0
    support: Support | None = None
    order: Order | None = None
    racks: int = 0  # new ones
    strip: Strip | None = None
    total: pulp.LpVariable | None = None  # of the support racks in its pod or hall
    period: int = 0  # in which it arrives

    @property
    def gpus(self) -> int:
        return self.fill.gpus * self.servers if self.fill else 0

    @property
    def most(self) -> int:
        return self.variable.upBound

    @property
    def item(self) -> Item:
        """What one unit of it adds or, if it counts servers that are left out, takes away."""
        assert self.group is not None
        if self.strip:
            return Item.of(self.strip)._replace(period=self.period)
        order = self.order.name if self.order else None
        return Item(self.group, self.fill, self.servers, self.support, order, None, self.period)


class Step(NamedTuple):
    """One step of a support rule that is given as a table."""

    rule: Support
    area: Area
    beyond_gpus: int
    racks: int


class Program:
    """A PuLP problem under construction, with what each variable stands for."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.scenario = ledger, ledger.problem.scenario
        self.lp = pulp.LpProblem("hallplan", pulp.LpMaximize)
        self.variables: list[pulp.LpVariable] = []
        self.homes: list[Group | None] = []  # for each variable: the group that it belongs to, if any
        self.choices: list[Choice] = []
        self.in_group: dict[Group | None, list[Choice]] = defaultdict(list)
        self.full: dict[tuple[Group, Fill], int] = {}  # the servers of the fullest rack that a group can take
        self.switches: list[list[pulp.LpVariable]] = []  # sets of binaries of which one at most is on
        self.steps: dict[pulp.LpVariable, Step] = {}
        self.shortfall: Terms = {}
        self.leaving: dict[Place, pulp.LpVariable] = {}  # for each position that a move would free
        self.ordered: dict[Order, list[list[Choice]]] = {}  # for each area
        self.placed: dict[Order, Terms] = {}
        self.ghosts: list[pulp.LpVariable] = []  # count in bounds only, and are zero in every plan
        self.periods = range(len(ledger.periods))
        self.period = 0  # of the choices that are added
        self.purchases: dict[tuple[Upgrade, int], pulp.LpVariable] = {}  # by upgrade and period
        self.idle: dict[int, pulp.LpVariable] = {}  # the GPUs beyond the demand of each period
        self.rule = ""  # names the rows that are added
        self.rows: list[pulp.LpConstraint] = []  # They join `lp` only when it is written, as that is slow.
        # For each row that has only the leading digits of its factors: its index, and what they and its room lost.
        self.remainders: list[tuple[int, Terms, int, int]] = []
        self.most_room, self.empty_floor = _most_room(ledger), Occupancy(ledger)
        self._most_anywhere: dict[tuple[Hookup, Load], float] = {}

    def add_variable(self, name: str, most: int, home: Group | None = None) -> pulp.LpVariable:
        variable = self.lp.add_variable(f"{name}_{len(self.variables)}", 0, most, pulp.LpInteger)
        variable.__class__ = _Variable
        self.variables.append(variable)
        self.homes.append(home)
        return variable

    def add_choice(self, kind: Kind, group: Group, load: Load, most: int, positions: int = 1, **what: object) -> Choice:
        variable = self.add_variable(kind, most, group)
        return self.adopt(Choice(variable, kind, group, group.hookup, load, positions, **what))  # type: ignore[arg-type]

    def add_item(self, kind: Kind, item: Item, most: int, order: Order | None = None) -> Choice:
        if item.strip:
            return self.add_strip(kind, item.strip, most, order)
        what = {"fill": item.fill, "servers": item.servers, "support": item.support, "order": order, "racks": 1}
        return self.add_choice(kind, item.group, item.load, most, 1, **what)

    def add_strip(self, kind: Kind, strip: Strip, most: int, order: Order | None = None) -> Choice:
        nothing = strip.parts[0].slot.needs.load.times(0)
        whole = self.add_choice(kind, strip.group, nothing, most, 0, order=order, strip=strip)
        positions = dict(strip.positions)
        for group, hookup, slot, racks in strip.parts:
            part = Choice(whole.variable, "part", group, hookup, slot.needs.load.times(racks), positions.pop(group, 0))
            if isinstance(slot, Slot):
                part.fill, part.servers, part.support, part.racks = slot.fill, slot.servers * racks, slot.support, racks
            self.adopt(part)
        for group, count in positions.items():
            self.adopt(Choice(whole.variable, "part", group, group.hookup, nothing, count))
        return whole

    def most_strips(self, strip: Strip) -> int:
        """As `most_racks`."""
        most = len(strip.inside.places) // strip.pattern.width if strip.inside else 1
        needs = self.empty_floor.needs(Item.of(strip))
        return max(0, min([most, *(self.most_room[limit] // need for limit, need in needs)]))

    def adopt(self, choice: Choice) -> Choice:
        choice.period = self.period
        self.choices.append(choice)
        self.in_group[choice.group].append(choice)
        return choice

    def at_most(self, terms: Terms, limit: int) -> None:
        self._add_row(terms, pulp.LpConstraintLE, limit)

    def exactly(self, terms: Terms, value: int) -> None:
        self._add_row(terms, pulp.LpConstraintEQ, value)

    def _add_row(self, terms: Terms, sense: int, value: int) -> None:
        name = f"{self.rule}_{len(self.rows) + 1}"
        self.rows.append(pulp.LpConstraint(pulp.LpAffineExpression(terms), sense, name, value))

    def areas(self, scope: str) -> Iterator[tuple[Area, list[Choice]]]:
        for area, groups in self.ledger.areas(scope).items():
            yield area, [choice for group in groups for choice in self.in_group[group]]

    def areas_in_each_period(self, scope: str) -> Iterator[tuple[Area, list[Choice]]]:
        """With the choices that have arrived by then."""
        for area, choices in self.areas(scope):
            for period in self.periods:
                yield area, [choice for choice in choices if choice.period <= period]

    def periods_of(self, item: Item) -> Iterator[int]:
        """Those in which it may arrive. Each in turn becomes the period of the choices that are added."""
        builds = [slot.fill.build for _, _, slot, _ in item.racks if slot.fill]
        for period in self.periods[item.ready :]:
            if all(self.ledger.periods[period].scenario.builds[name].supply != 0 for name in builds):
                self.period = period
                yield period
        self.period = 0

    def most_racks(self, group: Group, load: Load) -> int:
        """How many such racks the group takes when it has the site to itself. None on an overloaded limit."""
        case, room = (group.hookup.anywhere, load), self.most_room
        if case not in self._most_anywhere:
            fit = (room[limit] // need for limit, need in self.ledger.needs(*case).items())
            self._most_anywhere[case] = min(fit, default=math.inf)
        fit = (room[limit] // need for limit, need in self.ledger.needs_by_number(group.hookup, load).items())
        return max(0, int(min(group.size, self._most_anywhere[case], *fit)))

    def takes(self, group: Group, load: Load) -> bool:
        """Whether the load stays clear of every limit that is overloaded today."""
        overloaded = self.ledger.overloaded
        return not overloaded or overloaded.isdisjoint(self.ledger.needs(group.hookup, load))


def _most_room(ledger: Ledger) -> list[Amount]:
    """Each limit's room if every upgrade were bought, and the racks that press on it most were all moved away."""
    freed: dict[int, list[Amount]] = defaultdict(list)
    for rack in ledger.movers:
        for limit, need in ledger.needs(rack.hookup, rack.load).items():
            freed[limit].append(need)
    rooms, moves = list(ledger.room), ledger.problem.scenario.max_moves
    for upgrade, gains in ledger.gains.items():
        for limit, gain in gains.items():
            rooms[limit] += max(0, gain) * upgrade.most
    return [
        room if room < 0 else room + sum(heapq.nlargest(moves, freed.get(limit, ())))
        for limit, room in enumerate(rooms)
    ]


def summed(choices: Iterable[Choice], factor: Callable[[Choice], int]) -> Terms:
    pairs = [(choice.variable, amount) for choice in choices if (amount := factor(choice))]
    terms = dict(pairs)
    if len(terms) < len(pairs):  # The parts of a strip share a variable.
        terms = dict.fromkeys(terms, 0)
        for variable, amount in pairs:
            terms[variable] += amount
    return terms


def gpus_of(choices: list[Choice]) -> Terms:
    return summed(choices, lambda choice: choice.gpus)


def greatest(terms: Terms) -> int:
    """The most that a sum can reach."""
    return sum(factor * variable.upBound for variable, factor in terms.items() if factor > 0)


def add_new_racks(program: Program) -> None:
    """Only what fits a group's positions, and keeps enough feeds there in any failure, gets a variable."""
    ledger, scenario = program.ledger, program.scenario
    for group in ledger.groups:
        if group.pinned:
            continue
        for fill in group.most if scenario.objective != "orders" else ():
            for _ in program.periods_of(Item(group, fill)):
                _add_fill(program, group, fill)
        for rule in group.support:
            _offer(program, "support", Item(group, support=rule))
    for strip in ledger.strips.offered:
        if strip.pattern.order is None:
            _offer(program, "strip", Item.of(strip))
    for order in scenario.orders:
        program.ordered[order] = [
            [choice for item in items for choice in _offer(program, "order", item, order)]
            for items in ways_to_order(ledger, order).values()
        ]


def _offer(program: Program, kind: Kind, item: Item, order: Order | None = None) -> list[Choice]:
    most = program.most_strips(item.strip) if item.strip else program.most_racks(item.group, item.load)
    most = min(most, order.copies) if order else most
    return [program.add_item(kind, item, most, order) for _ in program.periods_of(item)] if most else []


def _add_fill(program: Program, group: Group, fill: Fill) -> None:
    """Counts full racks, and the servers that are left out of them."""
    # A shared limit that few positions press on, such as a breaker, may hold less than a rack does.
    sizes = range(group.most[fill], fill.min_servers - 1, -1)
    if not (full := next((servers for servers in sizes if program.most_racks(group, fill.rack(servers))), 0)):
        return
    program.full[group, fill], spare = full, full - fill.min_servers
    if program.scenario.objective == "racks":
        most_racks = program.most_racks(group, fill.rack(fill.min_servers))
        left_out = spare * most_racks
    else:
        # With a rackful left out, one rack fewer holds the same servers. So all racks but one are as good as full.
        most_racks = min(group.size, program.most_racks(group, fill.rack(full)) + (spare > 0))
        left_out = min(full - 1, spare * most_racks)
    if not program.takes(group, fill.rack(full)):
        return
    racks = program.add_choice("racks", group, fill.rack(full), most_racks, fill=fill, servers=full, racks=1)
    if left_out:
        fewer = program.add_choice("servers", group, NO_LOAD.plus(fill.server, -1), left_out, 0, fill=fill, servers=-1)
        program.at_most({fewer.variable: 1, racks.variable: -min(spare, left_out)}, 0)


def add_pins(program: Program) -> None:
    """A pinned rack is a choice too, so that one that cannot stand is reported and not just infeasible."""
    for racks in together(program.scenario, program.scenario.pins):
        item = program.empty_floor.item_of(racks)
        missing = program.add_variable("missing_pin", 1)
        program.shortfall[missing] = max(1, sum(map(program.scenario.gpus_of, racks)))
        terms = {missing: 1}
        if item and _fits(program, item):
            terms |= {program.add_item("pin", item, 1).variable: 1 for _ in program.periods_of(item)}
        program.exactly(terms, 1)


def _fits(program: Program, item: Item) -> bool:
    if item.strip:
        return program.most_strips(item.strip) > 0
    return program.ledger.takes(item.group, item.slot) and program.takes(item.group, item.load)


def add_purchases(program: Program) -> None:
    """An upgrade belongs to a group that it serves, so that the search weighs it with that group's racks."""
    ledger, homes = program.ledger, dict[int, Group]()
    for group in ledger.groups if ledger.gains else ():
        for limit, _, _ in ledger.terms_anywhere(group.hookup.anywhere):
            homes.setdefault(limit, group)
    for upgrade, gains in ledger.gains.items():
        home = next((homes[limit] for limit, gain in gains.items() if gain > 0 and limit in homes), None)
        times = {}
        for period, then in enumerate(ledger.periods):
            if home and upgrade.ready_on <= then.period.start:
                program.purchases[upgrade, period] = variable = program.add_variable("upgrade", upgrade.most, home)
                times[variable] = 1
        if len(times) > 1:
            program.at_most(times, upgrade.most)
