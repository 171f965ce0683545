"""Moves as decisions: racks leave their positions, and racks of the same kind arrive on empty ones.

Offering every rack every destination is too much on a large site. There each rack gets a shortlist, and "ghost"
variables stand for all other destinations. They count only in bounds, which so hold for every possible move.
"""

import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import pulp

from optimizer.model.choices import Choice, Program
from optimizer.placing.groups import Group
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.strips import Pattern
from optimizer.site.amounts import ONE, Load
from optimizer.site.fit import misfit
from optimizer.site.problem import ExistingRack, Move, Needs, Place

# A ghost is as light as the lightest rack that it stands for. What they draw beyond that is counted in such steps.
SURPLUS_STEP, SURPLUS_PRECISION = ONE // 10, ONE // 100
SAMPLED_DESTINATIONS = 24


@dataclass(eq=False)
class Movers:
    """Movable racks that are alike wherever they go."""

    racks: list[ExistingRack]
    leaving: dict[str, Choice] = field(default_factory=dict)
    arriving: dict[Group | Place, Choice] = field(default_factory=dict)  # by place if they are wide


def add_moves(program: Program, start: Occupancy, most_arrivals: int) -> list[Movers]:
    ledger = program.ledger
    vacant = [group for group in ledger.groups if group.empty and not (group.pinned or group.ready)]
    narrow = [rack for rack in ledger.movers if rack.width == 1]
    complete = len(_kinds(narrow, by_hall=False)) * len(vacant) <= most_arrivals
    # With shortlists, a kind keeps to its hall, so that the halls can still be solved apart.
    kinds = _kinds(narrow, by_hall=not complete)
    shortlists = None if complete else _Shortlists(start, vacant, max(1, most_arrivals // len(kinds)))
    for kind in kinds:
        _add_kind(program, kind, shortlists.of(kind) if shortlists else vacant)
    for liquid in (False, True):
        alike = [kind for kind in kinds if bool(kind.racks[0].load.liquid) == liquid]
        _conserve_racks(program, alike, [] if complete else vacant)
    wide = _kinds([rack for rack in ledger.movers if rack.width > 1], by_hall=False)
    for kind in wide:
        _add_kind(program, kind, [])
        for strip in ledger.strips.of(Pattern((kind.racks[0],))):
            if program.most_strips(strip) and not any(group.ready for group in strip.positions):
                kind.arriving[strip.start] = program.add_strip("arrive", strip, 1)
    _conserve_racks(program, wide, [])
    return kinds + wide


def _kinds(racks: list[ExistingRack], *, by_hall: bool) -> list[Movers]:
    alike: dict[tuple[object, ...], list[ExistingRack]] = defaultdict(list)
    for rack in racks:
        alike[rack.needs, rack.gpus and rack.hookup.pod, by_hall and rack.hookup.hall].append(rack)
    return [Movers(each) for each in alike.values()]


def _add_kind(program: Program, kind: Movers, destinations: list[Group]) -> None:
    problem, first = program.ledger.problem, kind.racks[0]
    for rack in kind.racks:
        home = program.ledger.group_at.get(rack.place)
        variable = program.add_variable("leave", 1, home)
        kind.leaving[rack.name] = program.adopt(Choice(variable, "leave", home, rack.hookup, rack.load.times(-1), -1))
        program.leaving |= dict.fromkeys(rack.place.onward(rack.width), variable)
        for place in rack.place.onward(rack.width)[1:]:
            if group := program.ledger.group_at.get(place):
                program.adopt(Choice(variable, "part", group, group.hookup, rack.load.times(0), -1))
    for group in destinations:
        same_pod = not first.gpus or group.hookup.pod == first.hookup.pod
        if same_pod and not misfit(problem, group.position, first.needs) and program.takes(group, first.load):
            most = min(len(kind.racks), len(group.empty), program.scenario.max_moves)
            kind.arriving[group] = program.add_choice("arrive", group, first.load, most)


def _conserve_racks(program: Program, kinds: list[Movers], ghost_homes: list[Group]) -> None:
    """What leaves arrives, on its shortlist or elsewhere."""
    elsewhere: dict[pulp.LpVariable, Load] = {}
    for kind in kinds:
        flow = {choice.variable: 1 for choice in kind.leaving.values()}
        flow |= {choice.variable: -1 for choice in kind.arriving.values()}
        if ghost_homes:
            away = program.add_variable("elsewhere", len(kind.racks), next(iter(kind.leaving.values())).group)
            flow[away], elsewhere[away] = -1, kind.racks[0].load
        program.exactly(flow, 0)
    if elsewhere:
        _add_ghosts(program, elsewhere, ghost_homes)


def _add_ghosts(program: Program, elsewhere: dict[pulp.LpVariable, Load], homes: list[Group]) -> None:
    """A ghost with its steps of surplus is no heavier in any respect than the rack that it stands for."""
    least = Load(map(min, zip(*elsewhere.values(), strict=True)))
    steps = {away: (load.power - least.power) // SURPLUS_STEP for away, load in elsewhere.items()}
    rises = [[each // steps[away] for each in load.plus(least, -1)] for away, load in elsewhere.items() if steps[away]]
    step = Load(min(each) // SURPLUS_PRECISION * SURPLUS_PRECISION for each in zip(*rises, strict=True))
    racks, surplus, most_steps = dict.fromkeys(elsewhere, 1), dict(steps), max(steps.values())
    for group in homes:
        if not misfit(program.ledger.problem, group.position, Needs(least)) and program.takes(group, least):
            most = min(len(group.empty), program.scenario.max_moves)
            racks[ghosts := program.add_choice("ghost", group, least, most).variable] = -1
            if most_steps:
                surplus[more := program.add_choice("ghost", group, step, most * most_steps, 0).variable] = -1
                program.at_most({more: 1, ghosts: -most_steps}, 0)
    program.exactly(racks, 0)
    if most_steps:
        program.exactly(surplus, 0)
    program.ghosts += racks | surplus


class _Shortlists:
    """Destinations that the first plan left with room to spare, mostly in the rack's own hall."""

    def __init__(self, start: Occupancy, vacant: list[Group], length: int) -> None:
        self.start, self.length, self.vacant = start, length, vacant
        self.random = random.Random(start.scenario.seed)
        self.planned = {move.rack: start.ledger.group_at[move.place] for move in start.moves}
        self.near: dict[tuple[str, str | None], list[Group]] = defaultdict(list)
        for group in vacant:
            self.near["hall", group.hookup.hall].append(group)
            self.near["pod", group.hookup.pod].append(group)

    def of(self, kind: Movers) -> list[Group]:
        rack = kind.racks[0]
        near = self.near["pod", rack.hookup.pod] if rack.gpus else self.near["hall", rack.hookup.hall] or self.vacant
        sample = self.random.sample(near, min(len(near), max(SAMPLED_DESTINATIONS, 2 * self.length)))
        sample.sort(key=lambda group: self._limits_in_the_way(group, rack.load))
        kept = [self.planned[rack.name] for rack in kind.racks if rack.name in self.planned]
        return list(dict.fromkeys([*kept, *sample[: self.length]]))

    def _limits_in_the_way(self, group: Group, load: Load) -> int:
        needs = self.start.ledger.needs(group.hookup, load)
        return sum(need > self.start.room[limit] for limit, need in needs.items()) + (not self.start.free[group.index])


def read_moves(kinds: list[Movers], counts: Mapping[Choice, float]) -> tuple[Move, ...]:
    """Moved racks go to the far end of their group, which keeps the new racks together."""
    moves: list[Move] = []
    taken: dict[Group, int] = defaultdict(int)
    for kind in kinds:
        leaving = sorted(kind.leaving, key=lambda name: -counts.get(kind.leaving[name], 0))
        groups = [group for group, choice in kind.arriving.items() for _ in range(int(counts.get(choice, 0)))]
        for name, group in zip(leaving, groups, strict=False):
            if isinstance(group, Place):
                moves.append(Move(name, group))
                continue
            taken[group] += 1
            if taken[group] <= len(group.empty):
                moves.append(Move(name, group.empty[-taken[group]]))
    return tuple(moves)
