"""A finished plan whose racks may change places, with exact room left on every limit in every period."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from optimizer.placing.groups import Group
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy, together
from optimizer.site.amounts import NO_LOAD, ONE, Amount, Load
from optimizer.site.fit import misfit
from optimizer.site.problem import Hookup, NewRack, Place, Plan, Position, Slot

# Heat to air from one position above which a rack needs a stated air limit. An estimate for contained aisles.
DENSE_AIR_KW = 25


@dataclass(frozen=True, eq=False)
class Piece:
    """What changes places whole: a rack, a lineup, or an order that stands side by side. Like pieces share one."""

    slots: tuple[Slot, ...]
    lineup: str | None
    order: str | None
    period: int
    load: Load
    width: int
    gpus: int
    scopes: tuple[str, ...]  # of the areas in which some rule or goal counts it
    look: int  # the same for pieces that differ only in their period

    @property
    def air_kw(self) -> float:
        """For each position."""
        return self.load.air / ONE / self.width


@dataclass(eq=False)
class Section:
    """Neighbouring positions of one group. No limit tells where on them a piece stands."""

    group: Group
    hookup: Hookup  # with its row, at no particular number
    first: Place
    size: int = 0
    free: int = 0
    pieces: Counter[Piece] = field(default_factory=Counter)

    @property
    def last(self) -> int:
        return self.first.number + self.size - 1

    @property
    def is_liquid(self) -> bool:
        return self.hookup.liquid_zone is not None

    def spaces_out(self, piece: Piece) -> bool:
        """Whether the piece is a dense rack, and nothing says that the air here takes several side by side."""
        if piece.air_kw <= DENSE_AIR_KW or piece.order or piece.lineup:
            return False
        return not limits_air(self.group.position)


def limits_air(position: Position) -> bool:
    return position.hookup.number is not None or any(kind.name == "position_air" for kind, _ in position.limits)


class Step(NamedTuple):
    piece: Piece
    source: Section
    target: Section

    @property
    def spends_liquid(self) -> bool:
        return self.target.is_liquid and not self.source.is_liquid


class Floor:
    """Pins, moved racks and what reaches across two groups stay where they are."""

    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self.ledger, self.problem, self.plan = ledger, ledger.problem, plan
        self.periods = {then.period.name: index for index, then in enumerate(ledger.periods)}
        self._pieces: dict[object, Piece] = {}
        self._looks: dict[object, int] = {}
        self._fits: dict[tuple[int, Position], bool] = {}
        self._takes: dict[tuple[int, Group], bool] = {}
        self._needs: dict[tuple[int, Group], Mapping[int, Amount]] = {}
        self.fixed: list[NewRack] = []
        loose = []
        for racks in together(self.problem.scenario, plan.racks):
            piece, group = self._piece_of(racks), ledger.group_at[racks[0].place]
            if group.pinned or any(ledger.group_at[at] is not group for at in racks[0].place.onward(piece.width)):
                self.fixed += racks
            else:
                loose.append((piece, racks[0].place))
        self.section_at = self._cut()
        self.sections = list(dict.fromkeys(self.section_at.values()))
        for piece, place in loose:
            self.section_at[place].pieces[piece] += 1
            self.section_at[place].free -= piece.width
        self._rooms = self._rooms_left()

    def _piece_of(self, racks: list[NewRack]) -> Piece:
        first, scenario = racks[0], self.problem.scenario
        look = first.lineup, first.order, *((r.build, r.servers, r.support, r.gpu_cap_watts) for r in racks)
        if (look, first.period) not in self._pieces:
            slots, load = tuple(map(scenario.slot_of, racks)), NO_LOAD
            for slot in slots:
                load = load.plus(slot.needs.load)
            self._pieces[look, first.period] = Piece(
                slots=slots,
                lineup=first.lineup,
                order=first.order,
                period=self.periods[first.period],
                load=load,
                width=sum(slot.width for slot in slots),
                gpus=sum(slot.gpus for slot in slots),
                scopes=self._scopes_of(slots, first.order),
                look=self._looks.setdefault(look, len(self._looks)),
            )
        return self._pieces[look, first.period]

    def _scopes_of(self, slots: tuple[Slot, ...], order: str | None) -> tuple[str, ...]:
        scenario = self.problem.scenario
        scopes = {slot.support.scope for slot in slots if slot.support}
        scopes |= {each.scope for each in scenario.orders if each.name == order}
        if any(slot.fill for slot in slots):
            scopes |= {rule.scope for rule in scenario.support.values()}
            scopes |= {"pod"} if scenario.uniform_pods or scenario.block_gpus > 1 else set()
            scopes |= {"pod", "hall"} if scenario.target_gpus else set()
        return tuple(sorted(scopes - {"site"}))

    def _cut(self) -> dict[Place, Section]:
        problem, moved = self.problem, {move.rack for move in self.plan.moves}
        taken = {at for rack in self.fixed for at in rack.place.onward(problem.scenario.slot_of(rack).width)}
        taken |= {at for move in self.plan.moves for at in move.place.onward(problem.racks[move.rack].width)}
        section_at, section = dict[Place, Section](), None
        for place, group in self.ledger.group_at.items():
            if group.pinned or place in taken or (place in group.movers and group.movers[place].name not in moved):
                continue
            follows = section and section.group is group and (*section.first[:2], section.last + 1) == place
            if not (section and follows):
                section = Section(group, problem.positions[place].hookup.anywhere, place)
            section.size += 1
            section.free += 1
            section_at[place] = section
        return section_at

    def _rooms_left(self) -> list[list[Amount]]:
        ledger, problem = self.ledger, self.problem
        rooms = [list(room) for room in ledger.rooms]
        for upgrade, period, times in Occupancy(ledger).purchases_of(self.plan):
            for room in rooms[period:]:
                for limit, gain in ledger.gains[upgrade].items():
                    room[limit] += gain * times
        loads = [(rack.hookup, rack.load, 0, -1) for rack in (problem.racks[move.rack] for move in self.plan.moves)]
        for move in self.plan.moves:
            rack = problem.racks[move.rack]
            loads.append((ledger.group_at[move.place].hookup.taking(rack.width), rack.load, 0, 1))
        for new in self.fixed:
            needs = problem.scenario.needs_of(new)
            hookup = ledger.group_at[new.place].hookup.taking(needs.width)
            loads.append((hookup, needs.load, self.periods[new.period], 1))
        arriving = [defaultdict[int, Amount](int) for _ in rooms]
        for hookup, load, period, count in loads:
            for limit, need in ledger.needs(hookup, load).items():
                arriving[period][limit] += need * count
        for section in self.sections:
            for piece, count in section.pieces.items():
                for limit, need in self._needs_on(piece, section).items():
                    arriving[piece.period][limit] += need * count
        standing = Counter[int]()
        for room, more in zip(rooms, arriving, strict=True):
            standing.update(more)
            for limit, need in standing.items():
                # An overloaded limit takes no new load, however much leaves it.
                room[limit] -= need if room[limit] >= 0 else 0
        return rooms

    def _needs_on(self, piece: Piece, section: Section) -> Mapping[int, Amount]:
        case = piece.look, section.group
        if case not in self._needs:
            self._needs[case] = self.ledger.needs(section.group.hookup, piece.load)
        return self._needs[case]

    def takes(self, section: Section, piece: Piece) -> bool:
        """Whether the piece may stand there, were there room."""
        group = section.group
        if (piece.look, group) not in self._takes:
            position = group.position._replace(hookup=group.hookup.anywhere)
            if (piece.look, position) not in self._fits:
                unfit = any(misfit(self.problem, position, slot.needs) for slot in set(piece.slots))
                self._fits[piece.look, position] = not unfit and not (piece.gpus and group.hookup.pod is None)
            self._takes[piece.look, group] = self._fits[piece.look, position]
        return self._takes[piece.look, group] and group.ready <= piece.period and piece.width <= section.size

    def may(self, step: Step) -> bool:
        piece, source, target = step
        stays = all(source.hookup.within(scope) == target.hookup.within(scope) for scope in piece.scopes)
        return stays and self.takes(target, piece)

    def take(self, *steps: Step) -> bool:
        """Takes one step, or two that swap pieces, if every rule allows it."""
        back = sum(step.piece.width for step in steps[1:]) - steps[0].piece.width
        if steps[0].target.free < -back or steps[0].source.free < back or not all(map(self.may, steps)):
            return False
        changes, change = [], dict[int, Amount]()
        for period, room in enumerate(self._rooms):
            for piece, source, target in steps:
                if piece.period == period:
                    change = dict(change)
                    for limit, need in self._needs_on(piece, target).items():
                        change[limit] = change.get(limit, 0) + need
                    for limit, need in self._needs_on(piece, source).items():
                        change[limit] = change.get(limit, 0) - need
            for limit, more in change.items():
                if more > 0 and more > room[limit]:
                    return False
            changes.append(change)
        for room, change in zip(self._rooms, changes, strict=True):
            for limit, more in change.items():
                room[limit] -= more
        for piece, source, target in steps:
            source.pieces[piece] -= 1
            if not source.pieces[piece]:
                del source.pieces[piece]
            target.pieces[piece] += 1
            source.free, target.free = source.free + piece.width, target.free - piece.width
        return True

    def ways(self, step: Step) -> Iterator[tuple[Step, ...]]:
        """The step alone, and then in exchange for each other kind of piece that stands on its target."""
        piece, source, target = step
        if target.free >= piece.width and not step.spends_liquid:
            yield (step,)
        for other in list(target.pieces):
            if other.look != piece.look and not other.order and (other.width == piece.width or not step.spends_liquid):
                back = Step(other, target, source)
                if other.width <= piece.width or not back.spends_liquid:
                    yield step, back


def sections_by(sections: Iterable[Section], *scopes: str) -> dict[tuple[object, ...], list[Section]]:
    """Those of each row, pod or hall, in floor order."""
    found: dict[tuple[object, ...], list[Section]] = defaultdict(list)
    for section in sections:
        found[tuple(section.hookup.within(scope) for scope in scopes)].append(section)
    return found
