"""A whole site with its plan, indexed for the pages that look beyond one hall's slice."""

from collections import defaultdict
from functools import cached_property

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from optimizer.report.headroom import Headroom
from optimizer.site.hardware import thin_air_factor
from optimizer.site.planned import PlannedSite
from optimizer.site.reading import read_plan, read_problem
from optimizer.site.wiring import paths_to_root
from planner.planning.naming import Place, place_of
from planner.runs.slices import new_rack_names

# The two trees: their kind of limit, and the table of their members.
TREES = {"power": "power_nodes", "cooling": "cooling_zones"}


class Tree:
    def __init__(self, records: list[Record]) -> None:
        self.records = {record["name"]: record for record in records}
        self.paths = paths_to_root({record["name"]: record.get("parent") for record in records})
        self.children: dict[str | None, list[str]] = defaultdict(list)
        for record in records:
            self.children[record.get("parent")].append(record["name"])

    def above(self, names: set[str]) -> set[str]:
        """The members named, with all their ancestors."""
        return {member for name in names for member in self.paths[name]}


class Detail:
    """Requests share it, so nothing may change what it holds."""

    def __init__(self, document: Document, plan: Document) -> None:
        self.document, self.plan = document, plan
        self.trees = {kind: Tree(document.get(table, [])) for kind, table in TREES.items()}

    @property
    def has_loads(self) -> bool:
        """False for a site with a draw or weight that is unknown."""
        return "racks" in self.plan

    @cached_property
    def site(self) -> PlannedSite:
        return PlannedSite(read_problem(self.document), read_plan(self.plan))

    @cached_property
    def headroom(self) -> Headroom:
        return Headroom(self.site, thin_air_factor(self.document.get("altitude_m", 0)))

    @cached_property
    def limits(self) -> dict[tuple[str, str, str | None], Record]:
        return {(limit["kind"], limit["name"], limit["hall"]): limit for limit in self.plan["limits"]}

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.document)

    @cached_property
    def runs(self) -> SpanIndex:
        return SpanIndex(self.document.get("positions", ()))

    @cached_property
    def racks(self) -> dict[str, Record]:
        return {rack["name"]: rack for rack in self.document.get("racks", ())}

    @cached_property
    def names(self) -> dict[Place, str]:
        """Of every rack, at its place once the plan is carried out."""
        moves = {move["rack"]: move for move in self.plan.get("moves", ())}
        standing = {place_of(moves.get(name, rack)): name for name, rack in self.racks.items()}
        return standing | new_rack_names(self.document, self.plan)

    def hall_of_rack(self, text: str) -> str | None:
        """A rack of just that name comes before one whose name holds the text."""
        wanted = text.lower()
        found = [(name.lower() != wanted, place[0]) for place, name in self.names.items() if wanted in name.lower()]
        return min(found, key=lambda pair: pair[0])[1] if found else None

    def serving(self, kind: str, hall: str) -> set[str]:
        """The members of a tree that a hall's positions and racks hang on."""
        records = [r for table in ("positions", "racks") for r in self.document.get(table, ()) if r["hall"] == hall]
        if kind == "power":
            return self.trees[kind].above({feed for record in records for feed in record.get("feeds", ())})
        zones = {record[key] for record in records for key in ("air_zone", "liquid_zone") if key in record}
        return self.trees[kind].above(zones)
