"""A plan on paper, for a design review."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Document, Record
from planner.results import floor_plan
from planner.results.answers import first_screen
from planner.results.roadmap import over_time
from planner.results.runs import premises, result_context
from planner.results.sections import hall_table
from planner.results.studies import study_cards
from planner.results.subjects import build_names
from planner.runs import parts
from planner.runs.lookups import run_for
from planner.runs.models import Kind, State
from planner.runs.slices import named_hall_slices

FLOORS_UNLESS_ASKED = 8
DISCIPLINES = ("Capacity planning", "Electrical", "Mechanical", "Structural", "Network")
RACK_KIND = ("build", "support", "servers", "gpu_cap_watts")


def report(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    context, plan = result_context(run), parts.load(run, "answer")
    overview = context["plan"]
    pieces = named_hall_slices(parts.load(run, "input"), plan).values()
    changed = [piece for piece in pieces if piece["plan"]["racks"] or piece["plan"]["moves"]]
    drawn = changed if request.GET.get("floors") == "all" else changed[:FLOORS_UNLESS_ASKED]
    note = {"note": "A number is a new rack's servers."}
    context |= {
        "answers": first_screen(overview),
        **over_time(run, overview),
        "kinds": rack_kinds(plan),
        **hall_table(overview),
        "floors": [(floor_plan.draw(piece, build_names(overview)) | note, piece["plan"]["moves"]) for piece in drawn],
        "floors_left_out": len(changed) - len(drawn),
        "studies": [card for card in study_cards(run) if card["answer"]],
        **premises(overview),
        "disciplines": DISCIPLINES,
    }
    return render(request, "results/runs/report.html", context)


def rack_kinds(plan: Document) -> list[tuple[Record, int]]:
    """One of each kind of new rack, with how many there are."""
    kinds = [tuple(rack.get(key) for key in RACK_KIND) for rack in plan["racks"]]
    samples = dict(zip(kinds, plan["racks"], strict=True))
    return [(samples[kind], count) for kind, count in Counter(kinds).most_common()]
