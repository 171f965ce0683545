"""Turns shared limits into rows of small whole numbers, leaving out those that cannot bind."""

import math
from collections import defaultdict

from optimizer.model.choices import Choice, Program, Terms
from optimizer.site.amounts import PARTS, Amount
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import Hookup

# A solver takes 2.999999 for 3, so it cannot tell apart what differs by less than a millionth of a factor.
LARGEST_FACTOR = 200_000

# Who presses on a limit: the index of a hookup, the field of its load, and how many of PARTS arrive.
Pressure = tuple[tuple[int, int, int], ...]


class LimitRows:
    def __init__(self, program: Program) -> None:
        self.program, self.ledger = program, program.ledger
        by_hookup: dict[Hookup, list[Choice]] = defaultdict(list)
        for choice in program.choices:
            by_hookup[choice.hookup].append(choice)
        self.choices = list(by_hookup.values())
        self._most = [_most_load(choices) for choices in self.choices]
        self._one_part = [
            [
                [(choice.variable, choice.load[field] // PARTS) for choice in choices if choice.load[field]]
                for field in range(len(choices[0].load))
            ]
            for choices in self.choices
        ]
        pressing: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for index, hookup in enumerate(by_hookup):
            for limit, field, parts in self.ledger.terms(hookup):
                pressing[limit].append((index, field, parts))
        self.binding = self.select({limit: tuple(terms) for limit, terms in pressing.items()})

    def add_all(self) -> None:
        """Kind by kind, each row named after its kind, or `failover` if it holds while a node is down."""
        names = [*SHARED_KINDS]
        names.insert(names.index("power") + 1, "failover")
        rows = [("failover" if (key := self.ledger.keys[row[0]]).failed else key.kind, row) for row in self.binding]
        for name, row in sorted(rows, key=lambda named: names.index(named[0])):
            self.program.rule = name
            self.add(*row)

    def add(self, limit: int, pressure: Pressure, room: Amount) -> None:
        add_limit(self.program, self.terms(pressure), room)

    def can_exceed(self, pressure: Pressure, room: Amount) -> bool:
        return sum(self._most[index][field] * parts for index, field, parts in pressure) > room

    def select(self, pressing: dict[int, Pressure]) -> list[tuple[int, Pressure, Amount]]:
        """Of limits that the same racks press on in the same proportions, only the tightest counts.

        An overloaded limit gets no row: nothing that presses on it has a variable.
        """
        tightest: dict[Pressure, tuple[Amount, int]] = {}
        for limit, terms in pressing.items():
            room = self.ledger.room[limit]
            if room >= 0 and self.can_exceed(terms, room):
                common = math.gcd(*(parts for _, _, parts in terms))
                pressure = tuple((index, field, parts // common) for index, field, parts in terms)
                tightest[pressure] = min((room // common, limit), tightest.get(pressure, (room, limit)))
        return [(limit, pressure, room) for pressure, (room, limit) in tightest.items()]

    def terms(self, pressure: Pressure) -> Terms:
        terms: Terms = {}
        for index, field, parts in pressure:
            for variable, amount in self._one_part[index][field]:
                terms[variable] = terms.get(variable, 0) + amount * parts
        return terms


def _most_load(choices: list[Choice]) -> list[Amount]:
    """One part of the most that a hookup's positions can add, in each field of Load."""
    groups = {choice.group for choice in choices if choice.group and choice.positions > 0}
    positions = sum(len(group.empty) + len(group.movers) for group in groups)
    return [max(0, *amounts) // PARTS * positions for amounts in zip(*(choice.load for choice in choices), strict=True)]


def add_limit(program: Program, terms: Terms, room: Amount, raises: Terms | None = None) -> None:
    """A row with small factors: exact if a common divisor makes them so, or else with its last digits kept apart.

    `raises` are variables that add to the room.
    """
    largest, unit = max(map(abs, terms.values()), default=0), math.gcd(*terms.values()) or 1
    if largest // unit <= LARGEST_FACTOR:
        more = {variable: room // unit - (room + amount) // unit for variable, amount in (raises or {}).items()}
        program.at_most({variable: amount // unit for variable, amount in terms.items()} | more, room // unit)
        return
    unit = 10 ** len(str(largest // LARGEST_FACTOR))
    terms = terms | {variable: -amount for variable, amount in (raises or {}).items()}
    cut_off = {variable: amount % unit for variable, amount in terms.items() if amount % unit}
    program.remainders.append((len(program.rows), cut_off, room % unit, unit))
    program.at_most({variable: amount // unit for variable, amount in terms.items()}, room // unit)


def whole_numbers(terms: Terms, room: int) -> tuple[Terms, int]:
    """Divides a row by its common factor. Rounding the room down then cuts off no plan, and tightens the row."""
    step = math.gcd(*terms.values()) or 1
    return {variable: amount // step for variable, amount in terms.items()}, room // step
