"""The power and cooling trees as diagrams: each member's normal and worst-failure load against its rating."""

from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Record
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import LimitKey
from planner.planning.premises.findings import some
from planner.results.detail import TREES, Tree
from planner.results.frames import framed
from planner.results.subjects import Subject

# Levels are drawn open for as long as the diagram stays this small.
OPEN_MEMBERS = 24
# Of a member with more children, only the fullest are shown, and the page says so.
MOST_CHILDREN = 200
# A tree with more levels gets narrower cards.
ROOMY_LEVELS = 3


@dataclass
class Diagram:
    subject: Subject
    kind: str
    hall: str

    def __post_init__(self) -> None:
        detail = self.subject.detail
        self.tree: Tree = detail.trees[self.kind]
        self.shown = detail.serving(self.kind, self.hall) if self.hall else set(self.tree.records)
        self.limits = {name: self.limit_of(name) for name in self.tree.records if name in self.shown}
        self.fullest_below: dict[str, float] = {}
        for name, limit in self.limits.items():
            for above in self.tree.paths[name][1:]:
                self.fullest_below[above] = max(self.fullest_below.get(above, 0), limit["used"])

    def limit_of(self, name: str) -> Record:
        """Its limit in kW, with any `others` that it has, such as a flow. `used` is that of the fullest."""
        limits = self.subject.detail.limits
        kinds = (kind for kind in SHARED_KINDS.values() if kind.table == TREES[self.kind] and kind.name != self.kind)
        others = {kind.title: limits[key] for kind in kinds if (key := LimitKey(kind.name, name)) in limits}
        own = limits[LimitKey(self.kind, name)]
        return own | {"others": others, "used": max(each["used"] for each in (own, *others.values()))}

    def children(self, name: str | None) -> list[str]:
        return [child for child in self.tree.children.get(name, ()) if child in self.shown]

    def open_levels(self) -> int:
        level = self.children(None)
        levels, count = 1, len(level)
        while level := [child for name in level for child in self.children(name)]:
            count += len(level)
            if count > OPEN_MEMBERS:
                break
            levels += 1
        return levels

    def branch(self, name: str | None, levels: int) -> Record:
        names = self.children(name)
        kept = set(sorted(names, key=lambda child: -self.fullest(child))[:MOST_CHILDREN])
        return {"members": [self.member(n, levels - 1) for n in names if n in kept], "left_out": len(names) - len(kept)}

    def fullest(self, name: str) -> float:
        return max(self.limits[name]["used"], self.fullest_below.get(name, 0))

    def member(self, name: str, levels: int) -> Record:
        children = len(self.children(name))
        return {
            "name": name,
            "common": self.tree.records[name].get("common", False),
            "alternate": self.tree.records[name].get("alternate"),
            "catches": some(self.tree.switches_to.get(name, ())),
            "limit": self.limits[name],
            "children": children,
            "fullest_below": self.fullest_below.get(name),
            "branch": self.branch(name, levels) if levels and children else None,
            "branch_url": self.subject.url(self.kind, hall=self.hall, below=name),
            "drill_url": self.subject.url("drill", **{self.kind: name}),
        }


def tree_page(request: HttpRequest, owner: str, pk: int, kind: str) -> HttpResponse:
    subject, context = framed(request, owner, pk)
    detail = subject.detail
    halls = [hall["name"] for hall in detail.document.get("halls", ())]
    context |= {
        "in_trees": True,
        "kind": kind,
        "hall_names": halls,
        "trees": {each: subject.url(each) for each in TREES},
    }
    if detail.has_loads and detail.trees[kind].records:
        diagram = Diagram(subject, kind, chosen_hall(request, subject, kind, halls))
        if "below" in request.GET:
            if request.GET["below"] not in diagram.shown:
                raise Http404("The tree has no such member.")
            return render(request, "results/explore/branch.html", {"branch": diagram.branch(request.GET["below"], 1)})
        context |= {"hall": diagram.hall, "branch": diagram.branch(None, diagram.open_levels())} | tally(diagram)
    return render(request, "results/explore/tree.html", context | {"has_loads": detail.has_loads})


def chosen_hall(request: HttpRequest, subject: Subject, kind: str, halls: list[str]) -> str:
    """Empty for the whole site, which is where a site starts unless its tree is very wide."""
    if "hall" in request.GET:
        return request.GET["hall"] if request.GET["hall"] in halls else ""
    widest = max(map(len, subject.detail.trees[kind].children.values()))
    return halls[0] if len(halls) > 1 and widest > OPEN_MEMBERS else ""


def tally(diagram: Diagram) -> dict[str, Any]:
    limits = diagram.limits.values()
    return {
        "deep": any(len(diagram.tree.paths[name]) > ROOMY_LEVELS for name in diagram.shown),
        "member_count": len(limits),
        "fullest": max(limits, key=lambda limit: limit["used"], default=None),
        "overloaded": sum(limit["used"] > 1 for limit in limits),
    }
