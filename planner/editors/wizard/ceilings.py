"""How many GPUs each resource of an empty hall could hold if it were the only limit. Arithmetic, and not a plan."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from inventory.sitefile.fields import Document
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.site.amounts import AIR, COOLANT, GPUS, LIQUID, POWER, WEIGHT
from optimizer.site.fit import misfit, most_servers
from optimizer.site.loads import normal_terms
from optimizer.site.problem import Position, Problem, Slot
from optimizer.site.reading import read_problem

# For each reason why no position takes a rack: the wizard's field to change, and how.
REMEDIES = {
    "redundancy": (
        "server_profile",
        "Tick “GPUs may slow down in a failure”, or choose “N+1 on three feeds” or another server.",
    ),
    "warm_coolant": ("supply_c", "Lower it, or choose another server."),
    "position_air": ("position_air_kw", "Raise it, average it over neighbours, or choose another server."),
    "no_liquid_zone": ("liquid_kw", "Give the hall liquid cooling, or choose an air-cooled server."),
    "position_power": ("position_kw", "Raise it, or choose another server."),
    "position_weight": ("position_kg", "Raise it, or choose another server."),
}
# For each figure that the wizard asks for: its label, its field, the kind of limit that it sets, and a field of Load.
RESOURCES = (
    ("Power", "power_kw", "hall_power", POWER),
    ("Air cooling", "air_kw", "cooling", AIR),
    ("Liquid cooling", "liquid_kw", "cooling", LIQUID),
    ("Coolant flow", "liquid_lpm", "coolant", COOLANT),
    ("Row weight", "row_kg", "row_weight", WEIGHT),
    ("Pods", "gpus_per_pod", "pod_gpus", GPUS),
)


class Ceiling(NamedTuple):
    label: str
    # The wizard's field that raises it.
    field: str
    gpus: int


class Outlook:
    """For a resolved site of one generated hall, whose scenario has one build, alone or in one lineup."""

    def __init__(self, document: Document) -> None:
        self.problem: Problem = read_problem(document)
        [build] = self.problem.scenario.builds.values()
        self.fill = build.fills[0]
        self.lineup = next(iter(self.problem.scenario.lineups.values()), ())
        # The smallest thing that a plan may place.
        self.least = self.lineup or (Slot(self.fill, self.fill.min_servers),)
        self.document, self.hall = document, document["halls"][0]
        # The positions of a generated row differ only in their busways, so the first speaks for all.
        self.rows: dict[str, list[Position]] = {}
        for place, position in self.problem.positions.items():
            self.rows.setdefault(place.row, []).append(position)
        self.most = {row[0]: self._most_servers(row[0]) for row in self.rows.values()}
        self.servers_per_rack = max(self.most.values())
        self.ceilings = sorted(self._ceilings(), key=lambda ceiling: ceiling.gpus) if self.servers_per_rack else []

    def _most_servers(self, position: Position) -> int:
        if any(misfit(self.problem, position, slot.needs) for slot in self.lineup):
            return 0
        return most_servers(self.problem, position, self.fill)

    def _ceilings(self) -> Iterator[Ceiling]:
        yield Ceiling("Space", "rows", sum(map(self._space_in, self.rows.values())))
        terms = {term[:2] for position in self.most for term in normal_terms(self.problem, position.hookup)}
        # The zones under a plant only share out its capacity.
        inner = {zone for zone, path in self.problem.zone_paths.items() if len(path) > 1}
        flow = self.problem.coolant_field(list(self.most)[-1].hookup)
        for label, field, kind, named in RESOURCES:
            resource = flow if named == COOLANT else named
            keys = {key for key, pressed_by in terms if (key.kind, pressed_by) == (kind, resource)}
            if keys and self.fill.server[resource]:
                outer = (key for key in keys if key.kind not in ("cooling", "coolant") or key.name not in inner)
                yield Ceiling(
                    label, field, sum(self._gpus_within(self.problem.ratings[key], resource) for key in outer)
                )
        if "stretch_positions" in self.hall:
            yield Ceiling("Air per position", "position_air_kw", sum(map(self._cooled_in, self.rows.values())))

    def _space_in(self, row: list[Position]) -> int:
        if not (self.lineup and self.most[row[0]]):
            return len(row) * self.most[row[0]] * self.fill.gpus
        return len(row) // sum(slot.width for slot in self.lineup) * sum(slot.gpus for slot in self.lineup)

    def _cooled_in(self, row: list[Position]) -> int:
        """A row is cut into stretches that do not overlap. Its short end may take as much as a whole stretch."""
        rating = next(amount for key, amount in self.problem.ratings.items() if key.kind == "stretch")
        whole, rest = divmod(len(row), self.hall["stretch_positions"])
        if self.lineup:
            return self._gpus_within(rating * (whole + bool(rest)), AIR)
        each = self._gpus_within(rating, AIR)
        return whole * each + min(each, rest * self.servers_per_rack * self.fill.gpus)

    def _gpus_within(self, rating: int, resource: int) -> int:
        """Full racks spread their overhead best. What is left may hold one more rack that is partly filled."""
        if self.lineup:
            copies = rating // sum(slot.needs.load[resource] for slot in self.lineup)
            return copies * sum(slot.gpus for slot in self.lineup)
        racks, left = divmod(rating, self.fill.rack(self.servers_per_rack)[resource])
        more = (left - self.fill.frame[resource]) // self.fill.server[resource]
        return self.fill.gpus * (racks * self.servers_per_rack + (more if more >= self.fill.min_servers else 0))

    def obstacle(self) -> tuple[str, str] | None:
        """If no server fits: the field to change, and why."""
        if self.ceilings:
            if not (lowest := self.ceilings[0]).gpus:
                what = "such lineup" if self.lineup else "rack of this server"
                return lowest.field, f"It is too little for one {what}. Raise it."
            return None if self.first_fit_gpus else self._why_none_is_placed()
        # The last position has liquid cooling if any has.
        *_, position = self.problem.positions.values()
        for slot in self.least:
            if (reason := misfit(self.problem, position, slot.needs)) and reason.kind in REMEDIES:
                (field, remedy), what = REMEDIES[reason.kind], "this server" if slot.fill else "its network rack"
                return field, f"No position can take {what}: {reason.reason}. {remedy}"
        return "server_profile", "No position can take this server. Choose another."

    def _why_none_is_placed(self) -> tuple[str, str]:
        """Each limit alone allows a server, and yet not even the first finds a place."""
        scenario, positions = self.problem.scenario, list(self.most)
        rules = [rule for rule in scenario.support.values() if rule.is_rule]
        for rule in rules:
            reasons = [misfit(self.problem, position, rule.needs) for position in positions]
            if all(reasons) and (reason := reasons[0]) and reason.kind in REMEDIES:
                remedy = "Raise it, or untick “Leave room for network racks”."
                return REMEDIES[reason.kind][0], f"No position can take a network rack: {reason.reason}. {remedy}"
        if rules and _first_fit_gpus(replace(self.problem, scenario=replace(scenario, support={}))):
            remedy = "Untick this, or give the hall more positions, power, cooling or floor loading."
            return "network_racks", f"There is no room for a network rack beside the first GPU rack. {remedy}"
        plain = {field: value for field, value in self.hall.items() if not field.startswith("stretch_")}
        if plain != self.hall and _first_fit_gpus(read_problem(self.document | {"halls": [plain]})):
            return "position_air_kw", "It is too little for racks of this kind side by side. Raise it."
        what = "such lineup" if self.lineup else "rack of this server"
        return "diversity", (
            f"No {what} fits the generated busways and zones. Use fewer rows or blocks, or raise the rating factor."
        )

    @cached_property
    def first_fit_gpus(self) -> int:
        """Unlike the ceilings, this meets the rating of every busway and zone."""
        return _first_fit_gpus(self.problem)


def _first_fit_gpus(problem: Problem) -> int:
    return sum(map(problem.scenario.gpus_of, first_fit(Ledger(problem)).plan().racks))
