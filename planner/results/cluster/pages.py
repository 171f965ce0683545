"""A finished run as a cluster: its fabric, storage, failures and jobs."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inventory.sitefile.fields import Document, Field
from optimizer.cluster.support import own_rules
from optimizer.site.words import counted
from planner.exports import cluster_figures
from planner.planning.naming import place_of
from planner.results.cluster import drawings
from planner.results.cluster.drawings import COLOURS, Mark
from planner.results.runs import result_context
from planner.results.subjects import build_names
from planner.runs import parts
from planner.runs.lookups import run_for
from planner.runs.models import Kind, Run, State
from planner.ui.charts import with_widths
from planner.ui.forms import CHOICE_LABELS, help_of

HALLS_ON_A_PAGE = 4
ROWS_ON_A_PAGE = 50
RACK_TITLES = {
    "fabric-leaves": "Leaf switches",
    "fabric-pod": "Pod switches",
    "fabric-core": "Switches that join pods",
    "storage-units": "Storage",
}

Context = dict[str, Any]


def context_for(request: HttpRequest, pk: int) -> Context:
    return result_context(run_for(request, pk, kind=Kind.PLAN, state=State.DONE))


def page(request: HttpRequest, name: str, context: Context, needs: str) -> HttpResponse:
    """The page, or else how to get the part of the cluster that it `needs`."""
    template = name if needs in context["plan"] else "missing"
    return render(request, f"results/cluster/{template}.html", context | {"needs": needs, "in_cluster": True})


def first_page(request: HttpRequest, pk: int) -> HttpResponse:
    plan = context_for(request, pk)["plan"]
    part = next((part for part in ("fabric", "jobs", "storage", "failures") if part in plan), "fabric")
    return redirect(f"cluster:{part}", pk)


def study_of(run: Run, kind: str) -> Context:
    studies = run.studies.filter(kind=kind)
    done = studies.filter(state=State.DONE).first()
    return {"latest": studies.first(), "done": done, "answer": parts.load(done, "overview") if done else None}


def fabric(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if found := context["plan"].get("fabric"):
        context |= _racks_on_the_floor(request, context, "fabric")
        context |= {
            "switches": sum(found["switches"].values()),
            "own_rules": [f"'{rule['name']}'" for rule in own_rules(context["plan"])],
            "settings": _settings(context["plan"], "fabric"),
        }
    return page(request, "fabric", context, "fabric")


def storage(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if found := context["plan"].get("storage"):
        needs = [need | {"label": cluster_figures.NEEDS[need["need"]]} for need in found["needs"]]
        context |= _racks_on_the_floor(request, context, "storage")
        context |= {"demands": with_widths(needs, "units"), "settings": _settings(context["plan"], "storage")}
    return page(request, "storage", context, "storage")


def failures(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if found := context["plan"].get("failures"):
        lost = [
            {"label": label, "share": found["time_shares"][name]} for name, label in cluster_figures.TIME_SHARES.items()
        ][1:]
        context |= {
            "confidence": f"{found['spare_confidence'] * 100:g}%",
            "chart": drawings.goodput_chart(found),
            "lost": with_widths(sorted(lost, key=lambda each: -each["share"]), "share"),
            "improvements": with_widths(
                [each | {"points": 100 * each["gain"]} for each in found["improvements"]], "gain"
            ),
            "modes": with_widths(found["modes"], "rate"),
            "settings": _settings(context["plan"], "failures"),
        }
    return page(request, "failures", context, "failures")


def blast_radius(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if "failures" in context["plan"]:
        entries = parts.load(context["run"], "blast-radius")
        kind, search = request.GET.get("kind", ""), request.GET.get("q", "").strip()
        found = [
            each for each in entries if kind in ("", each["kind"]) and search.casefold() in each["name"].casefold()
        ]
        worst = {each["kind"]: each for each in reversed(entries)}
        shown = Paginator(found, ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
        context |= {
            "page": shown,
            "rows": [each | {"label": cluster_figures.FAILING_KINDS[each["kind"]]} for each in shown],
            "kinds": {key: (label, worst[key]) for key, label in cluster_figures.FAILING_KINDS.items() if key in worst},
            "kind": kind,
            "search": search,
        }
    return page(request, "blast_radius", context, "failures")


def jobs(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if found := context["plan"].get("jobs"):
        listed = [job | {"number": str(index), "style": f"mark-{index % COLOURS}"} for index, job in enumerate(found)]
        listed = [job | {"sharding": cluster_figures.SHARDING[job["settings"]["sharding"]]} for job in listed]
        context["assumes_spares"] = any(job["placed"] and "repair_wait" not in job for job in found)
        chosen = [job for job in listed if job["number"] == request.GET.get("job") and job["placed"]]
        shown = chosen or [job for job in listed if job["placed"] and not job["waits"]]
        racks, marks = parts.load(context["run"], "job-racks"), dict[tuple[str, str, int], Mark]()
        for job in shown:
            for rack in racks[int(job["number"])]:
                about = f"{job['name']}: {counted(rack['servers'], 'server')}"
                earlier = marks.get(place_of(rack))
                marks[place_of(rack)] = (
                    Mark(earlier.style, f"{earlier.about}; {about}") if earlier else Mark(job["style"], about)
                )
        legend = [(job["style"], job["name"]) for job in shown]
        context |= {"jobs": listed, "chosen": chosen, "legend": legend} | _maps(request, context, marks)
    return page(request, "jobs", context, "jobs")


def _settings(plan: Document, section: str) -> Iterator[tuple[Field, Any, bool, str]]:
    """In the words of the scenario's form."""
    for field, value, given in cluster_figures.settings_of(plan, section):
        yield field, CHOICE_LABELS.get(field.name, {}).get(value, value), given, help_of(field)


def _racks_on_the_floor(request: HttpRequest, context: Context, section: str) -> Context:
    racks = parts.load(context["run"], "cluster-racks")[section]
    styles = {name: f"mark-{index}" for index, name in enumerate(RACK_TITLES)}
    marks: dict[tuple[str, str, int], Mark] = {
        place_of(rack): Mark(
            styles[rack["support"]], f"{', '.join(rack['devices']) or 'spare'}; {rack['power_kw']:.1f} kW"
        )
        for rack in racks
    }
    used = {rack["support"] for rack in racks}
    legend = [(styles[name], title) for name, title in RACK_TITLES.items() if name in used]
    return {"legend": legend} | _maps(request, context, marks)


def _maps(request: HttpRequest, context: Context, marks: Mapping[tuple[str, str, int], Mark]) -> Context:
    """A page of the halls that have something marked."""
    plan: Document = context["plan"]
    marked = {hall for hall, _, _ in marks}
    indexes = [index for index, hall in enumerate(plan["halls"]) if hall["hall"] in marked]
    shown = Paginator(indexes, HALLS_ON_A_PAGE).get_page(request.GET.get("page"))
    maps = [drawings.hall_map(parts.load(context["run"], f"hall/{index}"), build_names(plan), marks) for index in shown]
    return {"page": shown, "maps": maps}
