"""The panel beside the floor: what stands on one position, its loads, and its paths up the power and cooling trees."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.guesses import guesses
from optimizer.site.problem import Place
from planner.results import elevation
from planner.results.detail import Detail
from planner.results.occupants import Occupant, occupants
from planner.results.subjects import Source, build_names, source_for


def position(request: HttpRequest, owner: str, pk: int) -> HttpResponse:
    source = source_for(request, owner, pk)
    place, occupant = occupant_at(request, source)
    detail = source.detail
    run = detail.runs.find(*place) or {}
    rack = detail.racks[occupant.name] if occupant.kind in ("existing", "moved") else occupant.rack
    # A rack's own feeds stay behind when it moves.
    feeds = (rack or {}).get("feeds") if occupant.kind == "existing" else None
    context: dict[str, Any] = {
        "source": source,
        "place": place,
        "occupant": occupant,
        "position": run,
        "rack": rack,
        "heat": heat_of(rack or {}),
        "elevation": elevation_of(detail, occupant, rack, run),
        "assumed": guesses({"positions": [run], "racks": [rack or {}]}),
        "power_paths": [path(source, "power", feed) for feed in feeds or run.get("feeds", ())],
        "cooling_paths": [
            (way, path(source, "cooling", run[f"{way}_zone"])) for way in ("air", "liquid") if f"{way}_zone" in run
        ],
        "budgets": budgets(detail, place, run),
    }
    if detail.has_loads and occupant.kind != "blocked":
        rooms = {"Power": detail.headroom.power(place), "Air cooling": detail.headroom.air(place)}
        context["rooms"] = rooms | ({"Liquid cooling": detail.headroom.liquid(place)} if "liquid_zone" in run else {})
    return render(request, "results/explore/position.html", context)


def occupant_at(request: HttpRequest, source: Source) -> tuple[Place, Occupant]:
    overview = source.load("overview")
    try:
        place = Place(request.GET["hall"], request.GET["row"], int(request.GET["number"]))
        piece = source.load(f"hall/{[hall['hall'] for hall in overview['halls']].index(place.hall)}")
        return place, occupants(piece, build_names(overview))[place.row, place.number]
    except (KeyError, ValueError):
        raise Http404("There is no such position.") from None


def heat_of(rack: Record) -> Record:
    if "power_kw" not in rack:
        return {}
    liquid = rack.get("liquid_kw", rack["power_kw"] * rack.get("liquid_share", 0))
    return {"air": rack["power_kw"] - liquid, "liquid": liquid}


def elevation_of(detail: Detail, occupant: Occupant, rack: Record | None, run: Record) -> Document | None:
    if rack is None:
        return None
    if occupant.kind in ("new", "support"):
        return elevation.of_new_rack(detail.document, rack, run)
    return elevation.of_existing_rack(detail, rack)


def path(source: Source, kind: str, name: str) -> list[Record]:
    detail = source.detail
    return [
        {
            "name": member,
            "limit": detail.limits.get((kind, member, None)),
            "drill": source.url("drill", **{kind: member}),
        }
        for member in detail.trees[kind].paths[name]
    ]


def budgets(detail: Detail, place: Place, run: Record) -> list[Record]:
    """The limits on the position that are in neither tree."""
    keys = {
        "Hall power": ("hall_power", place.hall, None),
        "Hall cooling": ("hall_cooling", place.hall, None),
        "Row weight": ("row_weight", place.row, place.hall),
        "Zone airflow": ("airflow", run.get("air_zone", ""), None),
        "Pod size": ("pod_gpus", run.get("pod", ""), None),
    }
    return [{"name": name, "limit": detail.limits[key]} for name, key in keys.items() if key in detail.limits]
