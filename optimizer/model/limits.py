"""Turns shared limits into rows of small whole numbers, leaving out those that cannot bind."""

import math
from collections import defaultdict

import pulp

from optimizer.model.choices import Choice, Program, Terms, greatest, summed
from optimizer.placing.ledger import NO_LIMIT
from optimizer.site.amounts import PARTS, Amount
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import Hookup

# A solver takes 2.999999 for 3, so it cannot tell apart what differs by less than a millionth of a factor.
LARGEST_FACTOR = 200_000
ROUNDING_STEPS = 60

# Who presses on a limit: the index of a hookup, the field of its load, and how many of PARTS arrive.
Pressure = tuple[tuple[int, int, int], ...]


class LimitRows:
    def __init__(self, program: Program) -> None:
        self.program, self.ledger = program, program.ledger
        # A choice counts once among those with its hookup anywhere, and once more if its number matters.
        by_hookup: dict[Hookup, list[Choice]] = defaultdict(list)
        for choice in program.choices:
            by_hookup[choice.hookup.anywhere].append(choice)
            if choice.hookup.number is not None:
                by_hookup[choice.hookup].append(choice)
        self.choices = list(by_hookup.values())
        self._most = [_most_load(choices) for choices in self.choices]
        self._pieces: dict[tuple[int, int, int], Terms] = {}
        self._amounts: dict[tuple[int, int, int], set[Amount]] = {}
        self._divided: dict[tuple[tuple[int, int, int], int], Terms] = {}
        pressing: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for index, hookup in enumerate(by_hookup):
            terms = self.ledger.terms_anywhere if hookup.number is None else self.ledger.terms_by_number
            for limit, field, parts in terms(hookup):
                pressing[limit].append((index, field, parts))
        self.pressing = {limit: tuple(terms) for limit, terms in pressing.items()}
        self.gains: dict[int, list[tuple[int, pulp.LpVariable, Amount]]] = defaultdict(list)
        for (upgrade, period), variable in program.purchases.items():
            for limit, gain in self.ledger.gains[upgrade].items():
                self.gains[limit].append((period, variable, gain))
        self.period = program.periods[-1]  # whose rows are being added

    def add_all(self) -> None:
        """Kind by kind, each row named after its kind, or `failover` if it holds while a node is down.

        Racks stay, so a limit needs a row for an earlier period only if it has less room then than ever after.
        """
        names, later = [*SHARED_KINDS], None
        names.insert(names.index("power") + 1, "failover")
        for period in reversed(self.program.periods):
            self.period, rooms = period, self.ledger.rooms[period]
            self._pieces, self._amounts, self._divided = {}, {}, {}
            tighter = {
                limit: pressure
                for limit, pressure in self.pressing.items()
                if later is None or limit in self.gains or rooms[limit] < later[limit]
            }
            later = rooms if later is None else list(map(min, rooms, later))
            keys = self.ledger.keys
            rows = [("failover" if keys[row[0]].failed else keys[row[0]].kind, row) for row in self.select(tighter)]
            for name, row in sorted(rows, key=lambda named: names.index(named[0])):
                self.program.rule = name
                self.add(*row)

    def add(self, limit: int, pressure: Pressure, room: Amount) -> None:
        program = self.program
        bought = {variable: -gain for period, variable, gain in self.gains.get(limit, ()) if period <= self.period}
        if room >= 0:
            if bought or not self._add_from_pieces(pressure, room):
                add_limit(program, self.terms(pressure) | bought, room)
            if self.ledger.keys[limit].kind == "stretch":
                self._add_whole_servers(pressure, room)
            return
        # It is overloaded, and takes new load only once upgrades have mended that.
        terms = self.terms(pressure)
        arriving = {variable: 1 for variable, amount in terms.items() if amount > 0}
        if bought:
            mended = program.add_variable("mended", 1)
            arriving[mended] = -greatest(arriving)
            add_limit(program, bought | {mended: -room}, 0)
            add_limit(program, terms | bought | {mended: -room}, 0)
        program.at_most(arriving, 0)

    def _add_from_pieces(self, pressure: Pressure, room: Amount) -> bool:
        """As `add_limit`, but faster, where no variable is in two pieces and the factors have few digits."""
        amounts = set[Amount]().union(*(self._amounts_of(part) for part in pressure))
        unit, row = math.gcd(*amounts) or 1, Terms()
        if (
            len({index for index, _, _ in pressure}) < len(pressure)
            or max(map(abs, amounts), default=0) // unit > LARGEST_FACTOR
        ):
            return False
        for part in pressure:
            if (part, unit) not in self._divided:
                self._divided[part, unit] = {variable: each // unit for variable, each in self._piece(*part).items()}
            row.update(self._divided[part, unit])
        if len(row) < sum(len(self._divided[part, unit]) for part in pressure):
            return False
        self.program.at_most(row, room // unit)
        return True

    def _amounts_of(self, part: tuple[int, int, int]) -> set[Amount]:
        if part not in self._amounts:
            self._amounts[part] = set(self._piece(*part).values())
        return self._amounts[part]

    def _add_whole_servers(self, pressure: Pressure, room: Amount) -> None:
        """A stretch takes so few servers that a fraction of one flatters the bound. This row cuts off no plan.

        It is the mixed-integer rounding of the limit's row, in units of its heaviest server.
        """
        each: list[tuple[Choice, int, Amount]] = []  # with how many servers or racks it counts, and the least of one
        for index, field, parts in pressure:
            for choice in (choice for choice in self.choices[index] if choice.period <= self.period):
                load, count = choice.load, choice.servers or 1
                share = count
                if choice.kind == "servers" and choice.fill and choice.group:  # They are left out of a full rack.
                    share = self.program.full[choice.group, choice.fill]
                    load = choice.fill.rack(share)
                each.append((choice, count, load[field] // PARTS * parts // share))
        unit = max((amount for choice, _, amount in each if choice.fill), default=0)
        if not unit or not room % unit or any(amount < 0 for *_, amount in each):
            return
        rest, terms = room % unit, Terms()
        for choice, count, amount in each:
            rounded = amount // unit * ROUNDING_STEPS + max(0, amount % unit - rest) * ROUNDING_STEPS // (unit - rest)
            terms[choice.variable] = terms.get(choice.variable, 0) + count * rounded
        if greatest(terms) > room // unit * ROUNDING_STEPS:
            self.program.at_most(*whole_numbers(terms, room // unit * ROUNDING_STEPS))

    def can_exceed(self, pressure: Pressure, room: Amount) -> bool:
        return sum(self._most[index][field] * parts for index, field, parts in pressure) > room

    def select(self, pressing: dict[int, Pressure]) -> list[tuple[int, Pressure, Amount]]:
        """Of limits that the same racks press on in the same proportions, only the tightest counts.

        A limit that is overloaded for good gets no row: nothing that presses on it has a variable.
        """
        tightest: dict[Pressure, tuple[Amount, int]] = {}
        apart = []
        for limit, terms in pressing.items():
            room = self.ledger.rooms[self.period][limit]
            if limit in self.ledger.overloaded or room == NO_LIMIT:
                continue
            if room < 0 or limit in self.gains:
                apart.append((limit, terms, room))
            elif self.can_exceed(terms, room):
                common = math.gcd(*(parts for _, _, parts in terms))
                pressure = tuple((index, field, parts // common) for index, field, parts in terms)
                tightest[pressure] = min((room // common, limit), tightest.get(pressure, (room, limit)))
        return [(limit, pressure, room) for pressure, (room, limit) in tightest.items()] + apart

    def terms(self, pressure: Pressure) -> Terms:
        terms: Terms = {}
        for part in pressure:
            piece = self._piece(*part)
            shared = {variable: terms[variable] + piece[variable] for variable in piece.keys() & terms.keys()}
            terms.update(piece)
            terms.update(shared)
        return terms

    def _piece(self, index: int, field: int, parts: int) -> Terms:
        """What the choices of one hookup put on a limit. Many limits share it."""
        if (case := (index, field, parts)) not in self._pieces:
            arrived = (choice for choice in self.choices[index] if choice.period <= self.period)
            self._pieces[case] = summed(arrived, lambda choice: choice.load[field] // PARTS * parts)
        return self._pieces[case]


def _most_load(choices: list[Choice]) -> list[Amount]:
    """One part of the most that a hookup's positions can add, in each field of Load."""
    groups = {choice.group for choice in choices if choice.group and choice.positions >= 0}
    positions = sum(group.size for group in groups)
    loads = {choice.load for choice in choices}
    return [max(0, *amounts) // PARTS * positions for amounts in zip(*loads, strict=True)]


def add_limit(program: Program, terms: Terms, room: Amount, raises: Terms | None = None) -> None:
    """A row with small factors: exact if a common divisor makes them so, or else with its last digits kept apart.

    `raises` are variables that add to the room.
    """
    amounts = set(terms.values())
    largest, unit = max(map(abs, amounts), default=0), math.gcd(*amounts) or 1
    if largest // unit <= LARGEST_FACTOR:
        small = {amount: amount // unit for amount in amounts}
        row = dict(zip(terms, map(small.__getitem__, terms.values()), strict=True))
        row |= {variable: room // unit - (room + amount) // unit for variable, amount in (raises or {}).items()}
        program.at_most(row, room // unit)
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
