"""How many GPUs each resource of an empty hall could hold if it were the only limit. Arithmetic, and not a plan."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from inventory.sitefile.fields import Document
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.site.amounts import AIR, GPUS, LIQUID, POWER, WEIGHT
from optimizer.site.fit import misfit, most_servers
from optimizer.site.loads import normal_terms
from optimizer.site.problem import LimitKey, Problem
from optimizer.site.reading import read_problem

# For each reason why no position takes a rack: the wizard's field to change, and how.
REMEDIES = {
    "redundancy": ("server_profile", "Choose “N+1 on three feeds”, or another server."),
    "no_liquid_zone": ("liquid_kw", "Give the hall liquid cooling, or choose an air-cooled server."),
    "position_power": ("position_kw", "Raise it, or choose another server."),
    "position_weight": ("position_kg", "Raise it, or choose another server."),
}
# For each figure that the wizard asks for: its label, its field, the kind of limit that it sets, and a field of Load.
RESOURCES = (
    ("Power", "power_kw", "hall_power", POWER),
    ("Air cooling", "air_kw", "cooling", AIR),
    ("Liquid cooling", "liquid_kw", "cooling", LIQUID),
    ("Row weight", "row_kg", "row_weight", WEIGHT),
    ("Pods", "gpus_per_pod", "pod_gpus", GPUS),
)


class Ceiling(NamedTuple):
    label: str
    # The wizard's field that raises it.
    field: str
    gpus: int


class Outlook:
    """For a resolved site of one generated hall, whose scenario has one build."""

    def __init__(self, document: Document) -> None:
        self.problem: Problem = read_problem(document)
        [build] = self.problem.scenario.builds.values()
        self.fill = build.fills[0]
        self.most = {
            position: most_servers(self.problem, position, self.fill)
            for position in set(self.problem.positions.values())
        }
        self.servers_per_rack = max(self.most.values())
        self.ceilings = sorted(self._ceilings(), key=lambda ceiling: ceiling.gpus) if self.servers_per_rack else []

    def _ceilings(self) -> Iterator[Ceiling]:
        yield Ceiling(
            "Space", "rows", self.fill.gpus * sum(map(self.most.__getitem__, self.problem.positions.values()))
        )
        terms = {term[:2] for position in self.most for term in normal_terms(self.problem, position.hookup)}
        # The zones under a plant only share out its capacity.
        inner = {LimitKey("cooling", zone) for zone, path in self.problem.zone_paths.items() if len(path) > 1}
        for label, field, kind, resource in RESOURCES:
            keys = {key for key, pressed_by in terms if (key.kind, pressed_by) == (kind, resource)} - inner
            if keys and self.fill.server[resource]:
                yield Ceiling(label, field, self.fill.gpus * sum(self._servers_within(key, resource) for key in keys))

    def _servers_within(self, key: LimitKey, resource: int) -> int:
        """Full racks spread their overhead best. What is left may hold one more rack that is partly filled."""
        racks, left = divmod(self.problem.ratings[key], self.fill.rack(self.servers_per_rack)[resource])
        more = (left - self.fill.frame[resource]) // self.fill.server[resource]
        return racks * self.servers_per_rack + (more if more >= self.fill.min_servers else 0)

    def obstacle(self) -> tuple[str, str] | None:
        """If no server fits: the field to change, and why."""
        if self.ceilings:
            if not (lowest := self.ceilings[0]).gpus:
                return lowest.field, "It is too little for one rack of this server. Raise it."
            return None if self.first_fit_gpus else self._why_none_is_placed()
        # The last position has liquid cooling if any has.
        *_, position = self.problem.positions.values()
        reason = misfit(self.problem, position, self.fill.needs(self.fill.min_servers))
        if reason is None or reason.kind not in REMEDIES:
            return "server_profile", "No position can take this server. Choose another."
        field, remedy = REMEDIES[reason.kind]
        return field, f"No position can take this server: {reason.reason}. {remedy}"

    def _why_none_is_placed(self) -> tuple[str, str]:
        """Each limit alone allows a server, and yet not even the first finds a place."""
        scenario, positions = self.problem.scenario, list(self.most)
        for rule in scenario.support.values():
            reasons = [misfit(self.problem, position, rule.needs) for position in positions]
            if all(reasons) and (reason := reasons[0]) and reason.kind in REMEDIES:
                remedy = "Raise it, or untick “Leave room for network racks”."
                return REMEDIES[reason.kind][0], f"No position can take a network rack: {reason.reason}. {remedy}"
        if scenario.support and _first_fit_gpus(replace(self.problem, scenario=replace(scenario, support={}))):
            remedy = "Untick this, or give the hall more positions, power, cooling or floor loading."
            return "network_racks", f"There is no room for a network rack beside the first GPU rack. {remedy}"
        return "diversity", (
            "No rack of this server fits the generated busways and zones. Use fewer rows, or raise the rating factor."
        )

    @cached_property
    def first_fit_gpus(self) -> int:
        """Unlike the ceilings, this meets the rating of every busway and zone."""
        return _first_fit_gpus(self.problem)


def _first_fit_gpus(problem: Problem) -> int:
    return sum(map(problem.scenario.gpus_of, first_fit(Ledger(problem)).plan().racks))
