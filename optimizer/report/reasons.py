"""Why the plan stops where it does: what keeps the next server, or rack, from each group of positions."""

from collections.abc import Iterator
from typing import NamedTuple

from optimizer.placing.ledger import Group
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.site import words
from optimizer.site.amounts import Amount, Load
from optimizer.site.fit import misfit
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
            ways = [self._smallest_rack(group, fill) for fill in self.scenario.fills]
            none = Reason("no_builds", "", "the scenario has no builds")
            self._new_rack[group] = max(ways, key=lambda reason: reason.nearness, default=none)
        return self._new_rack[group]

    def _smallest_rack(self, group: Group, fill: Fill) -> Reason:
        if fill not in group.most:
            return unfit(self.problem, group.position, fill)
        what = f"a rack with {words.counted(fill.min_servers, 'server')}"
        return self._obstacle(group, fill, fill.min_servers, fill.rack(fill.min_servers), what)

    def _obstacle(self, group: Group, fill: Fill, servers: int, load: Load, what: str) -> Reason:
        if len(self.scenario.builds) > 1:
            what += f" of build {fill.build}"
        if profile := self.occupancy.other_profile(group, fill):
            pod = words.area("pod", (group.hookup.pod or "",))
            return Reason("uniform_pods", pod, f"{pod} holds {profile}, and takes no other profile", 1)
        if self.supply[fill] < servers:
            return self._no_supply(fill)
        needs = self.ledger.needs(group.hookup, load)
        if short := self._shortest(needs):
            return self._no_room(short, what)
        return next(self._side_effects(group, servers * fill.gpus))

    def _no_supply(self, fill: Fill) -> Reason:
        if any(self.occupancy.servers[other] for other in self.scenario.builds[fill.build].fills if other is not fill):
            return Reason("cap", fill.build, f"build {fill.build} runs at another power cap", -1)
        return Reason("supply", fill.build, f"the supply of build {fill.build} is used up", 2)

    def _shortest(self, needs: dict[int, Amount]) -> tuple[int, Amount] | None:
        room = self.occupancy.room
        short = [(limit, need) for limit, need in needs.items() if need > room[limit]]
        return min(short, key=lambda entry: room[entry[0]] / entry[1], default=None)

    def _no_room(self, short: tuple[int, Amount], what: str) -> Reason:
        limit, need = short
        key, room = self.ledger.keys[limit], self.occupancy.room[limit]
        if room < 0:
            text = f"{words.label(key)} is overloaded today{words.condition(key)}, and takes no new load"
        else:
            left = f"{words.label(key)} has {words.quantity(room, key)} left{words.condition(key)}"
            text = f"{left}; {what} needs {words.quantity(need, key)}{' there' if key.kind == 'power' else ''}"
        return Reason(key.kind, words.label(key), text, 3, limit)

    def _side_effects(self, group: Group, gpus: int) -> Iterator[Reason]:
        """What stops a server that itself has room."""
        scenario, pod = self.scenario, words.area("pod", (group.hookup.pod or "",))
        if scenario.target_gpus is not None and self.occupancy.total_gpus + gpus > scenario.target_gpus:
            yield Reason("target", "", f"the target of {scenario.target_gpus:,} GPUs allows no more", 6)
        if gpus % scenario.block_gpus:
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


def unfit(problem: Problem, position: Position, fill: Fill) -> Reason:
    """Why not even the smallest rack of a build may stand on a position."""
    if fill.max_servers < fill.min_servers:
        servers = words.counted(fill.min_servers, "server")
        text = f"the rack type of build {fill.build} is too low, or rated too low, for {servers}"
        return Reason("rack_type", fill.build, text)
    found = misfit(problem, position, fill.needs(fill.min_servers))
    if found and found.kind == "cabinet":
        found = found._replace(reason=f"{found.reason}, and the scenario replaces no cabinet")
    if found is None:
        return Reason("no_pod", "", "the position is in no pod, so it takes no GPU rack")
    suffix = f" (build {fill.build})" if len(problem.scenario.builds) > 1 else ""
    return Reason(found.kind, found.kind, found.reason + suffix)
