"""Builds the whole model, and translates between its variables and racks on a floor."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pulp

from optimizer.model import rules
from optimizer.model.choices import Choice, Program, Terms, add_new_racks, add_pins, add_purchases, gpus_of, greatest
from optimizer.model.goals import goals, objective
from optimizer.model.limits import LimitRows
from optimizer.model.moves import add_moves, read_moves
from optimizer.model.slots import slots_of
from optimizer.placing.groups import Group
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.tidy import fill_racks, fullest_first
from optimizer.search.clock import Clock
from optimizer.search.digits import BASE, Remainder, digits_of
from optimizer.search.matrix import Indices, Matrix, Vector
from optimizer.site.problem import Fill

Tally = Counter[tuple[Group, Fill, int]]  # by period too
# The kinds of choice that count one item each.
ITEMS = ("support", "order", "pin", "strip")


class Model:
    def __init__(
        self,
        ledger: Ledger,
        start: Occupancy,
        most_arrivals: int,
        limit_rows: Callable[[Program], LimitRows] = LimitRows,
        clock: Clock | None = None,
    ) -> None:
        """Raises OutOfTime if the clock runs out first."""
        self.ledger, clock = ledger, clock or Clock(math.inf)
        program = self.program = Program(ledger)
        clock.check()
        program.rule = "rack_size"
        add_new_racks(program)
        program.rule = "pins"
        add_pins(program)
        program.rule = "moves"
        self.movers = add_moves(program, start, most_arrivals)
        program.rule = "upgrades"
        add_purchases(program)
        clock.check()
        limit_rows(program).add_all()
        for rule in rules.RULES:
            clock.check()
            program.rule = rule.__name__
            rule(program)
        program.rule = "in_use"
        self.goals, self.gpus = goals(program), gpus_of(program.choices)
        self.column = {variable: index for index, variable in enumerate(program.variables)}

    def standalone(self) -> pulp.LpProblem:
        """The model for any solver: with nothing demanded left out, and every digit of its factors in rows."""
        program = self.program
        program.rule = "demands"
        if program.shortfall:
            program.at_most(program.shortfall, 0)
        program.rule = "digits"
        for index, cut_off, room, unit in program.remainders:
            row = program.rows[index]
            for digits, room_digit in digits_of(cut_off, room, unit):
                carry = program.add_variable("carry", greatest(dict.fromkeys(cut_off, 1)) + 1)
                row.addInPlace(carry)
                program.at_most(digits | {carry: -BASE}, room_digit)
                row = program.rows[-1]
        for row in program.rows:
            program.lp.addConstraint(row)
        program.lp.setObjective(pulp.LpAffineExpression(objective(self.goals, program.scenario.objective)))
        return program.lp

    def matrix(self) -> Matrix:
        program, groups = self.program, {group.family: group for group in self.ledger.groups}.values()
        return Matrix.from_pulp(
            program.rows,
            self.column,
            homes=[group.family if group else -1 for group in program.homes],
            halls=_numbered([group.hookup.hall for group in groups]),
            pods=_numbered([(group.hookup.hall, group.hookup.pod) for group in groups]),
            slots=slots_of(program, self.column),
            switches=program.switches,
            arrivals=[choice.variable for choice in program.choices if choice.kind == "arrive"],
            lumps=[*(choice.variable for choice in program.choices if _is_lump(choice)), *program.purchases.values()],
            ghosts=program.ghosts,
            periods=len(program.periods),
            remainders=[
                Remainder(row, {self.column[variable]: amount for variable, amount in cut_off.items()}, room, unit)
                for row, cut_off, room, unit in program.remainders
            ],
        )

    @cached_property
    def period_of(self) -> Indices:
        """Of each column, or -1 for one that only ties others together."""
        periods = np.full(len(self.column), -1)
        for choice in self.program.choices:
            periods[self.column[choice.variable]] = choice.period
        for (_, period), variable in self.program.purchases.items():
            periods[self.column[variable]] = period
        return periods

    def vector(self, terms: Terms) -> Vector:
        values = np.zeros(len(self.column))
        values[[self.column[variable] for variable in terms]] = list(terms.values())
        return values

    def encode(self, occupancy: Occupancy) -> Vector:
        """The floor as values of the choices, on the highest steps that its support allows. All else is zero."""
        fill_racks(occupancy)
        items, racks, servers = occupancy.items, Tally(), Tally()
        for item, count in items.items():
            if item.fill and item.order is None:
                racks[item.group, item.fill, item.period] += count
                servers[item.group, item.fill, item.period] += item.servers * count
        steps = self.program.steps.items()
        values = {on: int(occupancy.support[step.rule, step.area] >= step.racks) for on, step in steps}
        for choice in self.program.choices:
            group, fill = choice.group, choice.fill
            if choice.kind in ("racks", "servers") and group and fill:
                count = racks[group, fill, choice.period]
                left_out = count * self.program.full[group, fill] - servers[group, fill, choice.period]
                values[choice.variable] = count if choice.kind == "racks" else left_out
            elif choice.kind in ITEMS:
                values[choice.variable] = items[choice.item]
        values |= {variable: occupancy.purchases[bought] for bought, variable in self.program.purchases.items()}
        places = {move.rack: move.place for move in occupancy.moves}
        for kind in self.movers if places else ():
            for name in places.keys() & kind.leaving.keys():
                arrive = (kind.arriving.get(places[name]) or kind.arriving[self.ledger.group_at[places[name]]]).variable
                values[kind.leaving[name].variable], values[arrive] = 1, values.get(arrive, 0) + 1
        return self.vector(values)

    def decode(self, values: Vector) -> Occupancy:
        counts = {c: int(values[self.column[c.variable]]) for c in self.program.choices}
        counts = {choice: count for choice, count in counts.items() if count}
        occupancy, racks, servers = Occupancy(self.ledger, read_moves(self.movers, counts)), Tally(), Tally()
        for choice, count in counts.items():
            if choice.kind in ("racks", "servers") and choice.group and choice.fill:
                racks[choice.group, choice.fill, choice.period] += choice.positions * count
                servers[choice.group, choice.fill, choice.period] += choice.servers * count
            elif choice.kind in ITEMS:
                occupancy.add(choice.item, count)
        for kind, total in servers.items():
            for item, count in fullest_first(occupancy, *kind, racks[kind], total).items():
                occupancy.add(item, count)
        for (upgrade, period), variable in self.program.purchases.items():
            occupancy.buy(upgrade, period, int(values[self.column[variable]]))
        return occupancy


def _is_lump(choice: Choice) -> bool:
    only_full = choice.kind == "racks" and choice.fill is not None and choice.fill.is_lumpy
    return choice.strip is not None or choice.kind == "arrive" or only_full


def _numbered(keys: list[object]) -> list[int]:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return [numbers[key] for key in keys]
