"""Where a plan meets its site: the positions under its racks, the limits above them, and which limits bind."""

import math
from functools import cached_property

from inventory.sitefile.fields import Document, Record
from optimizer.site.amounts import as_float, ceil_div
from optimizer.site.dates import first_day
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.loads import normal_terms
from optimizer.site.problem import Hookup, LimitKey
from planner.planning.naming import place_of
from planner.planning.planned_site import Layout, key_of

NEARLY_FULL = 0.95


def bearing(keys: set[LimitKey], *fields: int) -> set[LimitKey]:
    """Those that any of these fields of Load presses on."""
    return {key for key in keys if any(map(SHARED_KINDS[key.kind].bears, fields))}


class Evidence:
    def __init__(self, document: Document, plan: Document) -> None:
        self.document, self.plan = document, plan
        # With the moves alone, since the new racks may be those of a draft that breaks a rule.
        self.layout = Layout(document, {"moves": plan["moves"], "fabric": plan.get("fabric", {})})
        self.limits = {key_of(limit): limit for limit in plan["limits"]}
        self.stops = {stop["kind"] for stop in plan["next_server"]}
        self.placed = [(rack, self.span_at(rack)) for rack in (*plan["racks"], *plan["moves"])]

    def span_at(self, record: Record) -> Record:
        return self.layout.spans[place_of(record)]

    @cached_property
    def used_hookups(self) -> set[Hookup]:
        return {self.layout.site.problem.positions[place_of(rack)].hookup for rack, _ in self.placed}

    def above(self, hookup: Hookup) -> set[LimitKey]:
        """Of a row's stretches, a plan tells only the fullest."""
        return {key for key, _, _ in normal_terms(self.layout.site.problem, hookup) if key in self.limits}

    def above_rack(self, rack: Record) -> set[LimitKey]:
        """For an existing rack, once the plan is carried out."""
        if rack["name"] in self._hookups:
            return self.above(self._hookups[rack["name"]])
        if rack.get("retire_on", "never") <= first_day(self.document):
            return set()
        # It stands on other days of the plan.
        hookup = self.layout.site.problem.positions[place_of(rack)].hookup
        return self.above(hookup._replace(feeds=tuple(sorted(rack.get("feeds", hookup.feeds)))))

    @cached_property
    def _hookups(self) -> dict[str, Hookup]:
        site = self.layout.site
        return {self.layout.described(rack).name: rack.hookup for rack in (*site.staying, *site.arriving)}

    def headroom(self, key: LimitKey) -> float:
        """Normally, or in the worst failure."""
        limit = self.limits[key]
        return min(case["headroom"] for case in (limit, limit["failure"]) if case)

    @cached_property
    def binding(self) -> set[LimitKey]:
        """The limits over open positions that have no room for the least that the plan could grow by.

        A small error in one of these changes the answer: if it is higher more fits, and if lower it is overloaded.
        """
        problem = self.layout.site.problem
        taken = problem.rack_at.keys() | problem.unavailable.keys()
        free = {each.hookup for place, each in problem.positions.items() if not (each.blocked or place in taken)}
        within_reach = set[LimitKey]().union(*map(self.above, {*filter(problem.in_scope, free), *self.used_hookups}))
        largest_kw = max((rack["power_kw"] for rack in self.plan["racks"]), default=math.inf)
        step_kw = self._step_kw()

        def binds(key: LimitKey) -> bool:
            limit, stops = self.limits[key], key.kind in self.stops
            if limit["unit"] != "kW":
                return stops or limit["used"] >= NEARLY_FULL
            return self.headroom(key) < (max(step_kw, largest_kw) if stops else step_kw)

        return set(filter(binds, within_reach))

    def _step_kw(self) -> float:
        """One more rack or block of the build that draws most, with the support racks that it may call for."""
        scenario = self.layout.site.problem.scenario
        racks = (fill.rack(max(fill.min_servers, ceil_div(scenario.block_gpus, fill.gpus))) for fill in scenario.fills)
        support = sum(rule.load.power for rule in scenario.support.values()) if "support" in self.stops else 0
        return as_float(max((rack.power for rack in racks), default=0) + support)
