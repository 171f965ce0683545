"""The panel beside the floor: what stands on one position, its loads, and its paths up the power and cooling trees."""

from collections.abc import Iterator
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import guesses
from optimizer.site.amounts import as_float
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS
from optimizer.site.loads import normal_terms
from optimizer.site.problem import LimitKey, Place
from planner.planning.circuits.kits import described, kits_of
from planner.results import elevation
from planner.results.detail import TREES, Detail
from planner.results.occupants import Occupant, occupants
from planner.results.subjects import Subject, build_names, subject_for

# A large site's floor asks with this as soon as it is shown, so that the site is in memory by the first click.
READY = "ready"


def position(request: HttpRequest, owner: str, pk: int) -> HttpResponse:
    subject = subject_for(request, owner, pk)
    if READY in request.GET:
        detail = subject.detail
        _ = detail.spans, detail.has_loads and (detail.headroom, detail.site.rack_at, detail.limits)
        return HttpResponse(status=204)
    place, occupant = occupant_at(request, subject)
    detail = subject.detail
    if occupant.rack:
        place = place._replace(number=occupant.rack["number"])
    span = detail.spans[place]
    placed = detail.site.racks.get(place) if detail.has_loads else None
    rack = detail.described(placed) if placed else None
    # Where loads are not known there is no planned site, and the inventory's record is all there is.
    record = rack.record if rack else occupant.rack
    feeds = rack.feeds if rack else (record or {}).get("feeds") or span.get("feeds", ())
    context: dict[str, Any] = {
        "subject": subject,
        "place": place,
        "occupant": occupant,
        "position": span,
        "own_limits": [(kind, span[kind.field]) for kind in POSITION_KINDS.values() if kind.field in span],
        "rack": record,
        "loads": rack,
        "air_each": rack and rack.air_kw / rack.width,
        "supply_c": supply_c(detail, span),
        "elevation": elevation.of_new_rack(rack)
        if rack and rack.is_new
        else record and elevation.of_existing_rack(detail, dict(record)),
        "pdus": rack and rack.is_new and described(kit.pdu for kit in kits_of(rack) for _ in range(kit.cords)),
        "assumed": guesses({"positions": [span], "racks": [record or {}]}),
        "power_paths": [path(subject, "power", feed) for feed in feeds],
        "cooling_paths": [
            (way, path(subject, "cooling", span[f"{way}_zone"])) for way in ("air", "liquid") if f"{way}_zone" in span
        ],
        "budgets": list(other_limits(detail, place)) if detail.has_loads else [],
    }
    if detail.has_loads and occupant.kind != "blocked":
        rooms = {"Power": detail.headroom.power(place), "Air cooling": detail.headroom.air(place)}
        context["rooms"] = rooms | ({"Liquid cooling": detail.headroom.liquid(place)} if "liquid_zone" in span else {})
    return render(request, "results/explore/position.html", context)


def occupant_at(request: HttpRequest, subject: Subject) -> tuple[Place, Occupant]:
    overview = subject.load("overview")
    try:
        place = Place(request.GET["hall"], request.GET["row"], int(request.GET["number"]))
        piece = subject.load(f"hall/{[hall['hall'] for hall in overview['halls']].index(place.hall)}")
        return place, occupants(piece, build_names(overview))[place.row, place.number]
    except (KeyError, ValueError):
        raise Http404("There is no such position.") from None


def supply_c(detail: Detail, span: Record) -> float | None:
    known = detail.site.problem.supply_c.get(span.get("liquid_zone")) if detail.has_loads else None
    return None if known is None else float(known)


def path(subject: Subject, kind: str, name: str) -> list[Record]:
    detail = subject.detail
    return [
        {
            "name": member,
            "limit": detail.limits.get(LimitKey(kind, member)),
            "alternate": detail.trees[kind].records[member].get("alternate"),
            "drill": subject.url("drill", **{kind: member}),
        }
        for member in detail.trees[kind].paths[name]
    ]


def other_limits(detail: Detail, place: Place) -> Iterator[Record]:
    """The limits on the position that the paths up the two trees do not show."""
    site = detail.site
    hookup = (site.racks.get(place) or site.problem.positions[place]).hookup
    keys = dict.fromkeys(key for key, _, _ in normal_terms(site.problem, hookup))
    if stretches := [key for key in keys if key.kind == "stretch"]:
        key = max(stretches, key=site.loads.on)
        load, limit = as_float(site.loads.on(key)), as_float(site.problem.ratings[key])
        figures = {"load": load, "limit": limit, "unit": "kW", "used": load / limit if limit else 1.0 + bool(load)}
        yield {"name": f"Air of positions {key.name}", "limit": figures}
    for key in keys:
        if key.kind not in (*TREES, "stretch"):
            kind = SHARED_KINDS[key.kind]
            name = f"{kind.title} of {key.name}" if kind.table in TREES.values() else kind.title
            yield {"name": name, "limit": detail.limits[key]}
