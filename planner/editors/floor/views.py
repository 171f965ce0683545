"""The page on which positions are selected and changed."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from inventory.models import Site
from inventory.sitefile.fields import Document
from inventory.sitefile.positions import numbers_of, numbers_under
from inventory.sitefile.provenance import FLOOR, assumed_of
from planner.accounts.access import Role
from planner.editors.floor.forms import FloorForm, PlacesField
from planner.editors.floor.selection import Selection, count, present_values
from planner.editors.tables.queries import storable
from planner.results import floor_plan
from planner.results.occupants import occupants
from planner.runs import surveys
from planner.runs.lookups import site_for
from planner.ui.links import record_url


def edit_floor(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    if request.method != "POST":
        return render(request, "editors/floor/page.html", editor(site, request.GET.get("hall")))
    hall = request.POST.get("hall")
    form = FloorForm(site, hall_slice(site, hall).get("document", {}), request.POST)
    if form.attempt(form.save):
        return render(request, "editors/floor/editor.html", editor(site, hall, form.task) | {"outcome": form.outcome})
    if form.stale:
        context = editor(site, hall)
        # If the hall itself has gone, the form starts afresh for the one that is shown in its place.
        context |= {"form": form} if context.get("hall") == hall else {"gone": hall}
        return render(request, "editors/floor/editor.html", context, status=form.status)
    # Only the form is drawn again, so that the selection stays.
    response = render(request, "editors/floor/form.html", {"site": site, "form": form})
    response["HX-Retarget"] = "#floor-form"
    return response


def hall_names(site: Site) -> list[str]:
    return [hall["hall"] for hall in surveys.load(site, "overview")["halls"]]


def hall_slice(site: Site, hall: str | None) -> Document:
    names = hall_names(site)
    return surveys.load(site, f"hall/{names.index(hall)}") if hall in names else {}


def editor(site: Site, wanted: str | None, task: str = "") -> dict[str, Any]:
    if not (names := hall_names(site)):
        return {"site": site}
    hall = wanted if wanted in names else names[0]
    piece = hall_slice(site, hall)
    form = FloorForm(site, piece["document"], initial={"hall": hall, "action": task})
    drawn = floor_plan.draw(piece, [], assumed_marks(piece), each_position=True)
    return {"site": site, "hall_names": names, "hall": hall, "floor": drawn, "form": form}


def assumed_marks(piece: Document) -> dict[tuple[str, int], floor_plan.Paint]:
    """For the empty positions that are not known to exist."""
    mark = floor_plan.Paint("vacated", "Assumed, not known to exist", "Assumed, not known to exist", "?")
    spans = [span for span in piece["document"]["positions"] if FLOOR in assumed_of(span)]
    found = occupants(piece, []) if spans else {}
    places = ((span["row"], number) for span in spans for number in numbers_of(span))
    return {place: mark for place in places if found[place].kind == "vacant"}


@require_POST
def selected(request: HttpRequest, pk: int) -> HttpResponse:
    """What the selected positions have today. It changes nothing, but a selection is too long for an address."""
    site = site_for(request, pk, Role.PLANNER)
    try:
        places = PlacesField(required=False).clean(request.POST.get("places"))
    except ValidationError:
        return render(request, "editors/floor/selected.html")
    selection = Selection(site, site.revision, storable(request.POST.get("hall", "")), places)
    context = {"values": present_values(selection), "rack_link": count(places) == 1 and rack_link(selection)}
    return render(request, "editors/floor/selected.html", context)


def rack_link(selection: Selection) -> tuple[str, str]:
    """The text and address of the form for the rack on the one selected position."""
    site, [(row, [number])] = selection.site, selection.places.items()
    back = reverse("edit-floor", args=[site.pk], query={"hall": selection.hall})
    piece = hall_slice(site, selection.hall)
    for rack in (*piece["document"]["racks"], *piece["booked"]) if piece else ():
        if rack["row"] == row and number in numbers_under(rack):
            return f"Edit rack {rack['name']}", record_url(site.pk, "racks", rack["name"], back=back)
    place = {"hall": selection.hall, "row": row, "number": number, "next": back}
    return "Add an existing rack here", reverse("add-record", args=[site.pk, "racks"], query=place)
