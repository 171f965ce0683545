"""The decisions: how many racks of each kind stand in each group of positions."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pulp

from optimizer.placing.ledger import Area, Group, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.site.amounts import NO_LOAD, Amount, Load
from optimizer.site.problem import Fill, Hookup, Order, Support

Terms = dict[pulp.LpVariable, int]
Kind = Literal["racks", "servers", "support", "order", "pin", "leave", "arrive", "ghost"]


@dataclass(eq=False, slots=True)
class Choice:
    """A whole-number variable, and what each unit of it puts on the floor."""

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
    total: pulp.LpVariable | None = None  # of the support racks in its pod or hall

    @property
    def gpus(self) -> int:
        return self.fill.gpus * self.servers if self.fill else 0

    @property
    def most(self) -> int:
        return self.variable.upBound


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
        self.switches: list[list[pulp.LpVariable]] = []  # sets of binaries of which one at most is on
        self.steps: dict[pulp.LpVariable, Step] = {}
        self.shortfall: Terms = {}
        self.placed: dict[Order, Terms] = {}
        self.ghosts: list[pulp.LpVariable] = []  # count in bounds only, and are zero in every plan
        self.rule = ""  # names the rows that are added
        self.rows: list[pulp.LpConstraint] = []
        # For each row that has only the leading digits of its factors: its index, and what they and its room lost.
        self.remainders: list[tuple[int, Terms, int, int]] = []
        self.most_room = _most_room(ledger)

    def add_variable(self, name: str, most: int, home: Group | None = None) -> pulp.LpVariable:
        variable = self.lp.add_variable(f"{name}_{len(self.variables)}", 0, most, pulp.LpInteger)
        self.variables.append(variable)
        self.homes.append(home)
        return variable

    def add_choice(self, kind: Kind, group: Group, load: Load, most: int, positions: int = 1, **what: object) -> Choice:
        variable = self.add_variable(kind, most, group)
        return self.adopt(Choice(variable, kind, group, group.hookup, load, positions, **what))  # type: ignore[arg-type]

    def adopt(self, choice: Choice) -> Choice:
        self.choices.append(choice)
        self.in_group[choice.group].append(choice)
        return choice

    def at_most(self, terms: Terms, limit: int) -> None:
        self._add_row(terms, pulp.LpConstraintLE, limit)

    def exactly(self, terms: Terms, value: int) -> None:
        self._add_row(terms, pulp.LpConstraintEQ, value)

    def _add_row(self, terms: Terms, sense: int, value: int) -> None:
        self.rows.append(pulp.LpConstraint(pulp.LpAffineExpression(terms), sense, rhs=value))
        self.lp.addConstraint(self.rows[-1], f"{self.rule}_{len(self.rows)}")

    def areas(self, scope: str) -> Iterator[tuple[Area, list[Choice]]]:
        for area, groups in self.ledger.areas(scope).items():
            yield area, [choice for group in groups for choice in self.in_group[group]]

    def most_racks(self, group: Group, load: Load) -> int:
        """How many such racks the group takes when it has the site to itself. None on an overloaded limit."""
        fit = [self.most_room[limit] // need for limit, need in self.ledger.needs(group.hookup, load).items()]
        return max(0, min([len(group.empty) + len(group.movers), *fit]))

    def takes(self, group: Group, load: Load) -> bool:
        """Whether the load stays clear of every limit that is overloaded today."""
        overloaded = self.ledger.overloaded
        return not overloaded or overloaded.isdisjoint(self.ledger.needs(group.hookup, load))


def _most_room(ledger: Ledger) -> list[Amount]:
    """Each limit's room if the racks that press on it most were all moved away."""
    freed: dict[int, list[Amount]] = defaultdict(list)
    for rack in ledger.movers:
        for limit, need in ledger.needs(rack.hookup, rack.load).items():
            freed[limit].append(need)
    moves = ledger.problem.scenario.max_moves
    return [
        room if room < 0 else room + sum(heapq.nlargest(moves, freed.get(limit, ())))
        for limit, room in enumerate(ledger.room)
    ]


def gpus_of(choices: list[Choice]) -> Terms:
    return {choice.variable: choice.gpus for choice in choices if choice.gpus}


def greatest(terms: Terms) -> int:
    """The most that a sum can reach."""
    return sum(factor * variable.upBound for variable, factor in terms.items() if factor > 0)


def add_new_racks(program: Program) -> None:
    """Only what fits a group's positions, and keeps enough feeds there in any failure, gets a variable."""
    for group in program.ledger.groups:
        if group.pinned:
            continue
        for fill in group.most:
            _add_fill(program, group, fill)
        for rule in group.support:
            if most := program.most_racks(group, rule.load):
                program.add_choice("support", group, rule.load, most, support=rule)
        for order in program.scenario.orders:
            fill = program.scenario.builds[order.build].fills[0]
            load = fill.rack(order.servers)
            if fill.min_servers <= order.servers <= group.most.get(fill, 0):
                most = min(program.most_racks(group, load), order.racks)
                program.add_choice("order", group, load, most, fill=fill, servers=order.servers, order=order)


def _add_fill(program: Program, group: Group, fill: Fill) -> None:
    """Counts full racks, and the servers that are left out of them."""
    full, spare = group.most[fill], group.most[fill] - fill.min_servers
    if program.scenario.objective == "racks":
        most_racks = program.most_racks(group, fill.rack(fill.min_servers))
        left_out = spare * most_racks
    else:
        # With a rackful left out, one rack fewer holds the same servers. So all racks but one are as good as full.
        most_racks = min(len(group.empty) + len(group.movers), program.most_racks(group, fill.rack(full)) + (spare > 0))
        left_out = min(full - 1, spare * most_racks)
    if not most_racks or not program.takes(group, fill.rack(full)):
        return
    racks = program.add_choice("racks", group, fill.rack(full), most_racks, fill=fill, servers=full)
    if left_out:
        fewer = program.add_choice("servers", group, NO_LOAD.plus(fill.server, -1), left_out, 0, fill=fill, servers=-1)
        program.at_most({fewer.variable: 1, racks.variable: -min(spare, left_out)}, 0)


def add_pins(program: Program) -> None:
    """A pinned rack is a choice too, so that one that cannot stand is reported and not just infeasible."""
    occupancy, scenario = Occupancy(program.ledger), program.scenario
    for pin in scenario.pins:
        item = occupancy.item_of(pin)
        missing = program.add_variable("missing_pin", 1)
        program.shortfall[missing] = max(1, scenario.gpus_of(pin))
        terms = {missing: 1}
        if item and _fits(item) and program.takes(item.group, item.load):
            what = {"fill": item.fill, "servers": item.servers, "support": item.support}
            terms[program.add_choice("pin", item.group, item.load, 1, 1, **what).variable] = 1
        program.exactly(terms, 1)


def _fits(item: Item) -> bool:
    if item.fill:
        return item.fill.min_servers <= item.servers <= item.group.most.get(item.fill, 0)
    return item.support in item.group.support
