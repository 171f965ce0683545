"""Why the plan stops where it does: what keeps the next server, or rack, from each group of positions."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from optimizer.placing.groups import Group
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.strips import Pattern
from optimizer.site import words
from optimizer.site.amounts import Amount, Load
from optimizer.site.fit import misfit, most_servers
from optimizer.site.problem import Fill, Position, Problem


class Reason(NamedTuple):
    kind: str
    cause: str  # equal for all that one thing stops
    text: str
    nearness: int = 0  # how many tests a server passed before this stopped it
    limit: int | None = None


FITS = "fits"


class Reasons:
    def __init__(self, occupancy: Occupancy) -> None:
        self.occupancy, self.ledger, self.problem = occupancy, occupancy.ledger, occupancy.ledger.problem
        self.scenario = self.problem.scenario
        self.supply = {fill: occupancy.supply_left(fill) for fill in self.scenario.fills}
        self.items: dict[Group, list[Item]] = {}
        for item in occupancy.items:
            self.items.setdefault(item.group, []).append(item)
        self._new_rack: dict[Group, Reason] = {}
        strips = self.ledger.strips
        # Of a wide rack's sizes the smallest comes last, and only that one is tried.
        kinds = {each.lineup or each.new[0].fill: each for each in strips.patterns if each.gpus and not each.order}
        self._patterns = list(kinds.values())
        self._over: dict[tuple[Group, Pattern], list[Item]] = {}
        for strip in strips.offered:
            if occupancy.has_space(item := Item.of(strip)):
                pattern = (
                    strip.pattern
                    if strip.pattern in strips.patterns
                    else strip.pattern._replace(slots=strip.pattern.slots[::-1])
                )
                for group in strip.positions:
                    self._over.setdefault((group, pattern), []).append(item)

    def next_server(self, group: Group) -> Reason | None:
        """The way that comes nearest to adding a server here. None if every position holds a full rack."""
        ways = [self.new_rack(group)] if self.occupancy.free[group.index] else []
        for item in self.items.get(group, ()):
            fill = item.fill
            if fill and not item.order and not group.pinned and item.servers < group.most.get(fill, 0):
                ways.append(self._obstacle(group, fill, 1, fill.server, "a server"))
        return max(reversed(ways), key=lambda reason: reason.nearness, default=None)

    def new_rack(self, group: Group) -> Reason:
        if group not in self._new_rack:
            builds = self.scenario.builds
            alone = (fill for fill in self.scenario.fills if fill.width == 1 and not builds[fill.build].in_lineups)
            ways = [self._smallest_rack(group, fill) for fill in alone]
            ways += [self._strip(group, pattern) for pattern in self._patterns]
            if self.scenario.objective == "orders":
                ways = [Reason("orders_only", "", "the scenario places its orders and nothing else")]
            none = Reason("no_builds", "", "the scenario has no builds")
            self._new_rack[group] = max(ways, key=lambda reason: reason.nearness, default=none)
        return self._new_rack[group]

    def _strip(self, group: Group, pattern: Pattern) -> Reason:
        fills = [slot.fill for slot in pattern.new if slot.fill]
        what = f"lineup {pattern.lineup}" if pattern.lineup else f"a rack of build {fills[0].build}"
        ways = [self._strip_obstacle(item, what) for item in self._over.get((group, pattern), ())]
        for slot in () if ways else pattern.new:
            if slot.fill and most_servers(self.problem, group.position, slot.fill) < slot.servers:
                return unfit(self.problem, group.position, slot.fill, slot.servers)
            if slot.support and (found := misfit(self.problem, group.position, slot.needs)):
                return Reason(found.kind, found.kind, f"{found.reason} ({slot.support.name}, in {what})")
        pod = " in one pod" if pattern.lineup and group.hookup.pod else ""
        text = f"{what} needs {pattern.width} free positions side by side{pod} that take it, and there are fewer here"
        return max(ways, key=lambda reason: reason.nearness, default=Reason("neighbours", what, text, 1))

    def _strip_obstacle(self, item: Item, what: str) -> Reason:
        if self.scenario.uniform_pods and len({slot.fill.profile for *_, slot, _ in item.racks if slot.fill}) > 1:
            return Reason("uniform_pods", what, f"{what} mixes server profiles, and a pod takes only one", 1)
        for fill in self.occupancy.refusals(item):
            return self._other_profile(item.group, fill) or self._no_supply(fill)
        if short := self._shortest(dict(self.occupancy.needs(item))):
            return self._no_room(short, what)
        if enough := self._enough(item.gpus):
            return enough
        self.occupancy.add(item)
        reason = next(self._side_effects(item.group, 0))
        self.occupancy.add(item, -1)
        return reason

    def _other_profile(self, group: Group, fill: Fill) -> Reason | None:
        profile, pod = self.occupancy.other_profile(group, fill), words.area("pod", (group.hookup.pod or "",))
        return Reason("uniform_pods", pod, f"{pod} holds {profile}, and takes no other profile", 1) if profile else None

    def _smallest_rack(self, group: Group, fill: Fill) -> Reason:
        if fill not in group.most:
            return unfit(self.problem, group.position, fill)
        what = f"a rack with {words.counted(fill.min_servers, 'server')}"
        return self._obstacle(group, fill, fill.min_servers, fill.rack(fill.min_servers), what)

    def _obstacle(self, group: Group, fill: Fill, servers: int, load: Load, what: str) -> Reason:
        if len(self.scenario.builds) > 1:
            what += f" of build {fill.build}"
        if other := self._other_profile(group, fill):
            return other
        if self.supply[fill] < servers:
            return self._no_supply(fill)
        needs = self.ledger.needs(group.hookup, load)
        if short := self._shortest(needs):
            return self._no_room(short, what)
        return self._enough(servers * fill.gpus) or next(self._side_effects(group, servers * fill.gpus))

    def _no_supply(self, fill: Fill) -> Reason:
        if any(self.occupancy.servers[other] for other in self.scenario.builds[fill.build].fills if other is not fill):
            return Reason("cap", fill.build, f"build {fill.build} runs at another power cap", -1)
        left = self.occupancy.supply_left(fill)
        state = f"is down to {words.counted(int(left), 'server')}" if 0 < left < math.inf else "is used up"
        when = f" on {self.problem.period.start}" if self.problem.period.start else ""
        return Reason("supply", fill.build, f"the supply of build {fill.build} {state}{when}", 2)

    def _shortest(self, needs: Mapping[int, Amount]) -> tuple[int, Amount] | None:
        room = self.occupancy.room
        short = [(limit, need) for limit, need in needs.items() if need > room[limit]]
        return min(short, key=lambda entry: room[entry[0]] / entry[1], default=None)

    def _no_room(self, short: tuple[int, Amount], what: str) -> Reason:
        limit, need = short
        key, room = self.ledger.dated(limit), self.occupancy.room[limit]
        if room < 0:
            text = f"{words.overloaded(key)}, and takes no new load"
        else:
            left = f"{words.label(key)} has {words.quantity(room, key)} left{words.condition(key)}"
            text = f"{left}; {what} needs {words.quantity(need, key)}{' there' if key.kind == 'power' else ''}"
        return Reason(key.kind, words.label(key), text, 3, limit)

    def _enough(self, more_gpus: int) -> Reason | None:
        gpus, demand, target = self.occupancy.total_gpus, self.problem.period.demand_gpus, self.scenario.target_gpus
        if demand is not None and gpus >= demand:
            return Reason("demand", "", f"the demand of {demand:,} GPUs is met", 6)
        if (most := self.ledger.most_gpus) is not None and gpus + more_gpus > most:
            return Reason("idle", "", f"more GPUs would pass the demand of {most:,}, and none may stand idle", 6)
        if target is not None and self.scenario.objective == "cost":
            return Reason("target", "", f"the target of {target:,} GPUs is reached", 6) if gpus >= target else None
        if target is not None and gpus + more_gpus > target:
            return Reason("target", "", f"the target of {target:,} GPUs allows no more", 6)
        return None

    def _side_effects(self, group: Group, gpus: int) -> Iterator[Reason]:
        """What stops a server that itself has room."""
        scenario, pod = self.scenario, words.area("pod", (group.hookup.pod or "",))
        if (self.occupancy.gpus["pod"][group.hookup.within("pod")] + gpus) % scenario.block_gpus:
            text = f"{pod} grows in blocks of {scenario.block_gpus:,} GPUs, and no room was found for a whole one more"
            yield Reason("blocks", pod, text, 4)
        for rule in scenario.support.values():
            area = group.hookup.within(rule.scope) or ()
            due, where = self.occupancy.support_due(rule, area, gpus), words.area(rule.scope, area)
            if due is None:
                yield Reason("support", where, f"no number of {rule.name} racks serves more GPUs in {where}", 4)
            elif due > 0:
                more = f"more GPUs in {where} need {words.counted(due, f'more {rule.name} rack')}"
                yield Reason(
                    "support", where, f"{more} ({words.number(rule.load.power)} kW), and no room was found for both", 4
                )
        yield Reason(FITS, "", "there is room here that this plan leaves unused", 5)


def unfit(problem: Problem, position: Position, fill: Fill, servers: int = 0) -> Reason:
    """Why a rack of so many servers, or else the smallest of its build, may not stand on a position."""
    servers = servers or fill.min_servers
    if fill.max_servers < servers:
        text = (
            f"the rack type of build {fill.build} is too low, or rated too low, for {words.counted(servers, 'server')}"
        )
        return Reason("rack_type", fill.build, text)
    found = misfit(problem, position, fill.needs(servers))
    if (
        found
        and found.kind == "redundancy"
        and not misfit(problem, position, fill.needs(servers)._replace(live_feeds=1))
    ):
        found = found._replace(
            reason=f"{found.reason}; it fits if its GPUs may slow down in a failure (throttle_on_failure)"
        )
    if found and found.kind == "cabinet":
        found = found._replace(reason=f"{found.reason}, and the scenario replaces no cabinet")
    if found is None:
        return Reason("no_pod", "", "the position is in no pod, so it takes no GPU rack")
    suffix = f" (build {fill.build})" if len(problem.scenario.builds) > 1 else ""
    return Reason(found.kind, found.kind, found.reason + suffix)
