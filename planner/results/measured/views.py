"""Measured against stated load, for a hall, a power node or a rack."""

from collections.abc import Mapping

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from inventory.models import Site
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from optimizer.site.amounts import PARTS
from optimizer.site.wiring import PowerTree
from planner.imports.readings.service import upload_of
from planner.results.measured.chart import chart, together
from planner.results.measured.forms import FilesForm
from planner.runs import surveys
from planner.runs.lookups import site_for
from planner.sites import importing
from planner.sites.readings import store
from planner.ui.forms import TimeLimitForm

RACKS_A_PAGE = 25
SUBJECTS = {"hall": "Hall", "node": "Power node", "rack": "Rack"}


@require_safe
def meters(request: HttpRequest, pk: int) -> HttpResponse:
    return page(request, site_for(request, pk), FilesForm())


def page(request: HttpRequest, site: Site, form: FilesForm) -> HttpResponse:
    kept = store.summary(site)
    context = {"site": site, "form": form, "kept": kept, "upload": upload_of(request.user, site)}
    if kept["racks"]:
        context |= _load(request, site, {rack["name"]: rack for rack in kept["racks"]})
        context |= {"scenarios": site.scenarios.all(), "usual": importing.default_scenario(site)}
    return render(request, "results/measured/page.html", context | {"timing": TimeLimitForm()})


def _load(request: HttpRequest, site: Site, metered: Mapping[str, Record]) -> Record:
    document = surveys.load(site, "input")
    racks, on_nodes = {rack["name"]: rack for rack in document["racks"]}, _shares_of_nodes(document)
    halls = list(dict.fromkeys(rack["hall"] for name, rack in racks.items() if name in metered))
    kind = next((kind for kind in SUBJECTS if request.GET.get(kind)), "hall")
    name = request.GET.get(kind) or next(iter(halls), "")
    field = "hall" if kind == "hall" else "name"
    shares = on_nodes.get(name, {}) if kind == "node" else {key: 1.0 for key in racks if racks[key][field] == name}
    read = {rack: share for rack, share in shares.items() if rack in metered}
    rows = [metered[rack] | {"stated_kw": racks[rack].get("power_kw")} for rack in read]
    rows = [row | {"used": row["peak_kw"] / row["stated_kw"] if row["stated_kw"] else None} for row in rows]
    context = {
        "subject": {"kind": kind, "noun": SUBJECTS[kind], "name": name, "racks": len(shares), "metered": len(read)},
        "halls": halls,
        "nodes": [node for node, below in on_nodes.items() if not metered.keys().isdisjoint(below)],
        "page": Paginator(sorted(rows, key=lambda row: -(row["used"] or 0)), RACKS_A_PAGE).get_page(
            request.GET.get("page")
        ),
    }
    if not (demands := store.demands(site, read.keys())):
        return context
    is_stated = all(row["stated_kw"] is not None for row in rows)
    stated_kw = sum(row["stated_kw"] * read[row["name"]] for row in rows) if is_stated else None
    peaks_kw = sum(row["peak_kw"] * read[row["name"]] for row in rows)
    return context | {"chart": chart(*together(demands, read), stated_kw), "stated_kw": stated_kw, "peaks_kw": peaks_kw}


def _shares_of_nodes(document: Document) -> dict[str, dict[str, float]]:
    """For each power node, the share of each rack's draw that it carries while nothing has failed."""
    parents = {node["name"]: node.get("parent") for node in document.get("power_nodes", ())}
    tree, spans = PowerTree(parents, (), {}), SpanIndex(document.get("positions", ()))
    shares: dict[str, dict[str, float]] = {node: {} for node in parents}
    for rack in document["racks"]:
        feeds = rack.get("feeds") or (spans.find(rack["hall"], rack["row"], rack["number"]) or {}).get("feeds", ())
        for node, parts in tree.shares(feeds, None).items():
            shares[node][rack["name"]] = parts / PARTS
    return shares


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    store.delete(site_for(request, pk))
    messages.success(request, "The readings are deleted. Finished runs keep what they used.")
    return redirect("meters:site", pk)
