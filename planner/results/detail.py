"""A whole site with its plan, indexed for the pages that look beyond one hall's slice."""

from collections import defaultdict
from functools import cached_property

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Record
from optimizer.report.headroom import Headroom
from optimizer.site.hardware import thin_air_factor
from optimizer.site.problem import LimitKey
from optimizer.site.wiring import paths_to_root
from planner.planning.planned_site import Layout, key_of

# The two trees: their kind of limit, and the table of their members.
TREES = {"power": "power_nodes", "cooling": "cooling_zones"}


class Tree:
    def __init__(self, records: list[Record]) -> None:
        self.records = {record["name"]: record for record in records}
        self.paths = paths_to_root({record["name"]: record.get("parent") for record in records})
        self.children: dict[str | None, list[str]] = defaultdict(list)
        self.switches_to: dict[str, list[str]] = {}
        for record in records:
            self.children[record.get("parent")].append(record["name"])
            if "alternate" in record:
                self.switches_to.setdefault(record["alternate"], []).append(record["name"])

    def above(self, names: set[str]) -> set[str]:
        """The members named, with all their ancestors, and all that those may change over to."""
        found = {member for name in names for member in self.paths[name]}
        alternates = {self.records[member]["alternate"] for member in found if "alternate" in self.records[member]}
        return found | self.above(alternates) if alternates else found


class Detail(Layout):
    """Requests share it, so nothing may change what it holds."""

    @cached_property
    def trees(self) -> dict[str, Tree]:
        return {kind: Tree(self.document.get(table, [])) for kind, table in TREES.items()}

    @property
    def has_loads(self) -> bool:
        """False for a site with a draw or weight that is unknown. Then `site` and `headroom` cannot be read."""
        return "racks" in self.plan

    @cached_property
    def headroom(self) -> Headroom:
        return Headroom(self.site, thin_air_factor(self.document.get("altitude_m", 0)))

    @cached_property
    def limits(self) -> dict[LimitKey, Record]:
        return {key_of(limit): limit for limit in self.plan["limits"]}

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.document)

    def hall_of_rack(self, text: str) -> str | None:
        """A rack of just that name comes before one whose name holds the text. It works without loads."""
        halls = {rack["name"]: rack["hall"] for rack in self.document.get("racks", ())}
        halls |= {move["rack"]: move["hall"] for move in self.plan.get("moves", ())}
        halls |= {name: place.hall for place, name in self.new_names.items()}
        wanted = text.lower()
        found = (name for name in halls if wanted in name.lower())
        return halls.get(min(found, key=lambda name: name.lower() != wanted, default=""))

    def serving(self, kind: str, hall: str) -> set[str]:
        """The members of a tree that a hall's positions and racks hang on."""
        records = [r for table in ("positions", "racks") for r in self.document.get(table, ()) if r["hall"] == hall]
        if kind == "power":
            return self.trees[kind].above({feed for record in records for feed in record.get("feeds", ())})
        zones = {record[key] for record in records for key in ("air_zone", "liquid_zone") if key in record}
        return self.trees[kind].above(zones)
