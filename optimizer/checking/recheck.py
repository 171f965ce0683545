"""Checks a few changes to a valid plan in a time that grows with the changes, not with the site.

It finds what `check.find_faults` finds, but for missing pins. A plan is stored as valid only after that full check.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from optimizer.checking import check
from optimizer.checking.check import Fault
from optimizer.site import words
from optimizer.site.amounts import Amount, Load
from optimizer.site.loads import Loads
from optimizer.site.planned import PlannedSite, demands_of
from optimizer.site.problem import Hookup, LimitKey, Move, NewRack, Place, Plan, Problem
from optimizer.site.timeline import upgraded

# What stands on each position that was changed. None where a new rack was taken away.
Changes = Mapping[Place, NewRack | None]


class Recheck:
    def __init__(self, problem: Problem, plan: Plan) -> None:
        """`plan` must have passed the full check."""
        problem = upgraded(problem, plan.upgrades)
        self.problem = problem = replace(problem, scenario=replace(problem.scenario, pins=()))
        self.plan = plan
        self.racks = {rack.place: rack for rack in plan.racks}
        self._site = PlannedSite(problem, plan)
        self._ordered = [rack for rack in plan.racks if rack.order is not None or rack.lineup is not None]
        self._widest = max([problem.scenario.widest, *(rack.width for rack in problem.racks.values())])

    # What follows is worked out at the first check, as the editor is often opened only to look.
    @cached_property
    def _today(self) -> Loads:
        return PlannedSite(self.problem, Plan()).loads

    @cached_property
    def _failures(self) -> dict[str, list[str]]:
        failures: dict[str, list[str]] = {}
        for node, failed in dict.fromkeys([*self._today.shifts, *self._site.loads.shifts]):
            failures.setdefault(node, []).append(failed)
        return failures

    @cached_property
    def _worst(self) -> dict[str, Amount]:
        """For each node, its load in its worst failure, today or with the plan."""
        both = self._today, self._site.loads
        return {
            node: max(loads.on(LimitKey("power", node, None, failed)) for loads in both for failed in each)
            for node, each in self._failures.items()
        }

    @cached_property
    def _totals(self) -> tuple[Counter, dict[tuple[object, ...], NewRack]]:
        stand_ins: dict[tuple[object, ...], NewRack] = {}
        return self._add_up(self.plan.racks, stand_ins), stand_ins

    def prepare(self) -> None:
        """Spares the first check the wait."""
        _ = self._worst, self._totals, self._site.added

    def changed_plan(self, changes: Changes, moves: tuple[Move, ...]) -> Plan:
        racks = filter(None, {**self.racks, **changes}.values())
        return Plan(
            tuple(sorted(racks, key=lambda rack: self.problem.floor_order[rack.place])), moves, self.plan.upgrades
        )

    def faults(self, changes: Changes, moves: tuple[Move, ...]) -> list[Fault]:
        """The rules that the plan breaks with these changes, and with `moves` in place of its own."""
        problem = self.problem
        if problem.earlier:  # A change reaches every later period, so nothing is saved by looking at it alone.
            return check.find_faults(problem, self.changed_plan(changes, moves))
        gone = Plan(tuple(self.racks[place] for place in changes if place in self.racks), self.plan.moves)
        come = Plan(tuple(filter(None, changes.values())), moves)
        if unknown := list(check.unknown_names(problem, come)):
            return unknown
        ordered = (*(rack for rack in self._ordered if rack.place not in changes), *come.racks)
        nearby, totals = self._with_neighbours(changes, come), self._condensed(gone, come)
        found = [
            *(fault for rule in check.RACK_RULES for fault in rule(problem, nearby)),
            *self._shared_limits(gone, come),
            *(fault for rule in check.TOTAL_RULES for fault in rule(problem, totals)),
            *(fault for rule in check.ORDER_RULES for fault in rule(problem, Plan(ordered))),
        ]
        return [Fault(rule, words.sentence(text)) for rule, text in dict.fromkeys(found)]

    def _with_neighbours(self, changes: Changes, come: Plan) -> Plan:
        """With the unchanged racks that an arrival may run into, or that stand where a move is called off."""
        places = [rack.place for rack in come.racks] + [move.place for move in come.moves]
        places += [self.problem.racks[move.rack].place for move in self.plan.moves]
        steps = range(1 - self._widest, self._widest)
        near = dict.fromkeys(place._replace(number=place.number + step) for place in places for step in steps)
        others = (self.racks[place] for place in near if place in self.racks and place not in changes)
        return Plan((*come.racks, *others), come.moves)

    def _add_up(self, racks: Iterable[NewRack], stand_ins: dict[tuple[object, ...], NewRack]) -> Counter:
        """Servers, or support racks, of each kind in each pod and hall. `stand_ins` gains one rack of each."""
        totals: Counter = Counter()
        for rack in racks:
            hookup = self.problem.positions[rack.place].hookup
            # A GPU rack in no pod is a fault that names its place.
            where = (hookup.hall, hookup.pod) if hookup.pod is not None or rack.support else rack.place
            kind = where, rack.build, rack.gpu_cap_watts, rack.support
            stand_ins.setdefault(kind, rack)
            totals[kind] += 1 if rack.support else rack.servers
        return totals

    def _condensed(self, gone: Plan, come: Plan) -> Plan:
        """A plan with the same totals, in which one rack holds all of a pod's servers of a build."""
        stand_ins = dict(self._totals[1])
        totals = self._totals[0] - self._add_up(gone.racks, stand_ins) + self._add_up(come.racks, stand_ins)
        racks: list[NewRack] = []
        for kind, count in totals.items():
            rack = stand_ins[kind]
            racks += [rack] * count if rack.support else [replace(rack, servers=count)]
        return Plan(tuple(racks))

    def _shared_limits(self, gone: Plan, come: Plan) -> Iterator[tuple[str, str]]:
        problem = self.problem
        arrivals = [
            *demands_of(PlannedSite(problem, come).arriving),
            *_taken_off(demands_of(PlannedSite(problem, gone).arriving)),
        ]
        more_added = Loads(problem, arrivals)
        more = Loads(problem, [*arrivals, *self._at_origins(gone), *_taken_off(self._at_origins(come))])
        cases = (
            check.Case(
                key,
                problem.rating(key),
                self._today.on(key),
                self._site.loads.on(key) + more.on(key),
                self._site.added.on(key) + more_added.on(key),
            )
            for key in self._cases(more)
        )
        return check.worst_of_each(problem, (case for case in cases if case.is_broken))

    def _at_origins(self, plan: Plan) -> Iterator[tuple[Hookup, Load]]:
        racks = (self.problem.racks[name] for name in dict.fromkeys(move.rack for move in plan.moves))
        return ((rack.hookup, rack.load) for rack in racks)

    def _cases(self, more: Loads) -> Iterator[LimitKey]:
        """Each limit that the changes reach, and the failures that could overload such a node."""
        yield from more.normal
        rises = {key.name: max(rise, 0) for key, rise in more.normal.items() if key.kind == "power"}
        tight = (node for node, rise in rises.items() if self._worst.get(node, 0) + rise > self.problem.failover[node])
        known = ((node, failed) for node in tight for failed in self._failures.get(node, ()))
        for node, failed in dict.fromkeys([*known, *more.shifts]):
            yield LimitKey("power", node, None, failed)


def _taken_off(loads: Iterable[tuple[Hookup, Load]]) -> Iterator[tuple[Hookup, Load]]:
    return ((hookup, load.times(-1)) for hookup, load in loads)
