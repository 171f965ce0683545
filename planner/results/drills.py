"""The failure drill: pick a power node or a cooling zone, and see what its loss does."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Document, Record
from optimizer.report.drills import Drill, Hit, Shift, cooling_failure, power_failure, unit_failure
from optimizer.site.words import counted, listed
from planner.accounts.units.conversion import quantity
from planner.results import floor_plan
from planner.results.detail import TREES, Detail
from planner.results.frames import framed
from planner.results.occupants import Paint, occupants
from planner.results.subjects import Subject, build_names

RACKS_ON_A_PAGE = 50
SHIFTS_SHOWN = 100
# The worst first. Each has a style of the floor plan, a line of its legend and a mark on the position.
FATES = {
    "dark": ("down", "Dark", "×"),
    "uncooled": ("down", "Loses cooling", "×"),
    "undercooled": ("degraded", "Short of cooling", "!"),
    "degraded": ("degraded", "Too few feeds for full speed", "!"),
    "transferred": ("group-2", "Stays up through a transfer switch", "T"),
    "carried": ("carried", "Stays up on its other feeds", ""),
    "cooled": ("carried", "Cooled by the other units", ""),
}
UNHARMED = ("transferred", "carried", "cooled")


def drill_page(request: HttpRequest, owner: str, pk: int) -> HttpResponse:
    subject, context = framed(request, owner, pk)
    detail, overview = subject.detail, subject.load("overview")
    context |= {"has_loads": detail.has_loads, "has_trees": any(tree.records for tree in detail.trees.values())}
    if not (context["has_loads"] and context["has_trees"]):
        return render(request, "results/explore/drill.html", context)
    kind = next((kind for kind in TREES if request.GET.get(kind)), "")
    name, drill = request.GET.get(kind, ""), None
    if kind and name in detail.trees[kind].records:
        record, failed = detail.trees[kind].records[name], name
        if "unit" in request.GET and record.get("units"):
            drill = unit_failure(detail.site_that_day, name, record["units"], record.get("spare_units", 0))
            failed = f"one unit of {name}"
        else:
            drill = (power_failure if kind == "power" else cooling_failure)(detail.site_that_day, name)
        context |= outcome(request, detail, drill, record, failed)
    context["has_units"] = any(zone.get("units") for zone in detail.trees["cooling"].records.values())
    halls = [hall["hall"] for hall in overview["halls"]]
    hall = chosen_hall(request, halls, drill)
    context |= {"kind": kind, "name": name, "hall": hall, "choices": choices(detail, hall, kind, name)}
    hit = Counter(hit.rack.place.hall for hit in drill.hits) if drill else Counter()
    context["halls"] = [(each, hit[each]) for each in halls]
    if drill and hall:
        context["floor"] = drill_floor(subject, overview, halls.index(hall), drill) | {
            "subject": f"if {context['failed']} fails"
        }
        context |= {"position_url": subject.url("position"), "hall_index": halls.index(hall)}
    if not drill:
        context["suggestions"] = suggestions(subject, overview)
    return render(request, "results/explore/drill.html", context)


def chosen_hall(request: HttpRequest, halls: list[str], drill: Drill | None) -> str:
    if request.GET.get("hall") in halls:
        return request.GET["hall"]
    worst = min(drill.hits, key=severity, default=None) if drill else None
    return worst.rack.place.hall if worst else next(iter(halls), "")


def severity(hit: Hit) -> int:
    return list(FATES).index(hit.fate)


def choices(detail: Detail, hall: str, chosen_kind: str, chosen: str) -> dict[str, list[tuple[str, str]]]:
    """For each tree, the members that serve the hall, in the tree's order, with labels indented by depth."""
    found = {}
    for kind, tree in detail.trees.items():
        names = detail.serving(kind, hall) if len(detail.document.get("halls", ())) > 1 else set(tree.records)
        names |= tree.above({chosen}) if kind == chosen_kind and chosen in tree.records else set()
        place = {name: index for index, name in enumerate(tree.records)}
        order = {name: [place[member] for member in reversed(tree.paths[name])] for name in names}
        found[kind] = [
            (name, "\u2003" * (len(order[name]) - 1) + name) for name in sorted(names, key=order.__getitem__)
        ]
    return found


def suggestions(subject: Subject, overview: Document) -> list[Record]:
    """Drills worth starting with."""
    limits, found = subject.detail.plan["limits"], []
    if (dark := overview.get("dark")) and dark["gpus"]:
        found.append(("power", dark["node"], f"takes the most GPUs down: {dark['gpus']:,}"))
    if tight := max((limit for limit in limits if limit["failure"]), key=use_in_failure, default=None):
        found.append(("power", tight["failure"]["failed"], f"fills {tight['name']} to {use_in_failure(tight):.1%}"))
    if zone := next((limit for limit in limits if limit["kind"] == "cooling" and limit["load"]), None):
        found.append(("cooling", zone["name"], f"is the fullest cooling zone, at {zone['used']:.1%}"))
    return [
        {"kind": kind, "name": name, "why": why, "url": subject.url("drill", **{kind: name})}
        for kind, name, why in found
    ]


def use_in_failure(limit: Record) -> float:
    return share(limit["failure"]["load"], limit["failure"]["limit"])


def share(load: float, limit: float) -> float:
    return load / limit if limit else 1.0 + bool(load)


def outcome(request: HttpRequest, detail: Detail, drill: Drill, record: Record, failed: str) -> dict[str, Any]:
    racks = Counter[str](hit.fate for hit in drill.hits)
    gpus = {fate: sum(hit.rack.gpus for hit in drill.hits if hit.fate == fate) for fate in FATES}
    harmed = sorted(
        (hit for hit in drill.hits if hit.fate not in UNHARMED), key=lambda hit: (severity(hit), -hit.rack.gpus)
    )
    page = Paginator(harmed, RACKS_ON_A_PAGE).get_page(request.GET.get("page"))
    shifts = sorted(map(shift_row, drill.shifts), key=lambda row: (not row["overloaded"], -row["used"]))
    shifts = [row for row in shifts if row["change_kw"] > 0 or row["overloaded"]]
    overloaded = sum(row["overloaded"] for row in shifts)
    return {
        "drill": drill,
        "failed": failed,
        "record": record,
        "common": record.get("common", False),
        "day": detail.day,
        "verdict": unit_verdict(failed, drill) if drill.left else verdict(failed, racks, gpus, overloaded),
        "left": [each._asdict() | {"used": share(each.load, each.after)} for each in drill.left],
        "changeovers": drill.changeovers[:SHIFTS_SHOWN],
        "tone": "error"
        if racks["dark"] or racks["uncooled"] or racks["undercooled"] or overloaded
        else "warning"
        if harmed
        else "success",
        "racks": {fate: racks[fate] for fate in FATES},
        "gpus": gpus,
        "overloaded": overloaded,
        "shifts": shifts[:SHIFTS_SHOWN],
        "shift_count": len(shifts),
        "page": page,
        "harmed": [(detail.described(hit.rack).name, FATES[hit.fate][1], hit) for hit in page],
    }


def shift_row(shift: Shift) -> Record:
    used = share(shift.after_kw, shift.limit_kw)
    return shift._asdict() | {"change_kw": shift.after_kw - shift.before_kw, "used": used}


def unit_verdict(failed: str, drill: Drill) -> str:
    short = [
        f"{quantity(each.load - each.after, each.kind.unit)} of {each.kind.title.lower()}".removesuffix(" zone")
        for each in drill.left
        if each.is_short
    ]
    if not short:
        return f"If {failed} fails, the units that are left carry its whole load."
    return f"If {failed} fails, the zone is short of {listed(short)}, for {counted(len(drill.hits), 'rack')}."


def verdict(name: str, racks: Counter[str], gpus: dict[str, int], overloaded: int) -> str:
    def clause(fate: str, one: str, many: str) -> str:
        with_gpus = f" with {counted(gpus[fate], 'GPU')}" if gpus[fate] else ""
        return f"{counted(racks[fate], 'rack')}{with_gpus} {one if racks[fate] == 1 else many}" if racks[fate] else ""

    harms = [
        clause("dark", "goes dark", "go dark"),
        clause("degraded", "has too few feeds for full speed", "have too few feeds for full speed"),
        clause("uncooled", "loses cooling", "lose cooling"),
    ]
    if overloaded:
        harms.append(f"{counted(overloaded, 'node')} {'is' if overloaded == 1 else 'are'} overloaded")
    if any(harms):
        return f"If {name} fails, {listed([harm for harm in harms if harm])}."
    if not racks:
        return f"No rack depends on {name}."
    return f"If {name} fails, every rack stays up, and the nodes that take its load keep within their failover ratings."


def drill_floor(subject: Subject, overview: Document, index: int, drill: Drill) -> Document:
    piece, builds, hall = subject.load(f"hall/{index}"), build_names(overview), overview["halls"][index]["hall"]
    marks = {
        place: Paint("muted-rack", "Not affected", occupant.contents.about)
        for place, occupant in occupants(piece, builds).items()
        if occupant.rack
    }
    for hit in drill.hits:
        if hit.rack.place.hall == hall:
            style, legend, label = FATES[hit.fate]
            loses = f": loses {', '.join(hit.lost)}" if hit.lost and not drill.left else ""
            marks[hit.rack.place[1:]] = Paint(style, legend, legend + loses, label)
    return floor_plan.draw(piece, builds, marks)
