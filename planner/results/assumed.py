"""The page that lists a site's assumed figures, each with a way to its record."""

from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import Guess, Topic, guesses, tally
from inventory.sitefile.schema import TABLES
from planner.results.sections import PAGE_SIZE
from planner.runs import surveys
from planner.runs.lookups import site_for
from planner.ui.links import record_url
from planner.ui.tags import spelled

TOPICS = {Topic.FLOOR: "Floor", Topic.RATING: "Ratings", Topic.LOAD: "Draws", Topic.OTHER: "Other figures"}


def site_assumed(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    document = surveys.load(site, "input")
    found = guesses(document)
    counts, topic = Counter(guess.topic for guess in found), request.GET.get("topic", "")
    listed = [guess for guess in found if topic not in counts or guess.topic == topic]
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "site": site,
        "tally": tally(document, found),
        "has_loads": "unknown" not in surveys.load(site, "overview"),
        "caveats": document.get("caveats", ()),
        "topics": [(key, title, counts[key]) for key, title in TOPICS.items() if key in counts],
        "topic": topic if topic in counts else "",
        "page": page,
        "rows": [row_of(guess, pk, request.get_full_path()) for guess in page],
    }
    return render(request, "results/sites/assumed.html", context)


def row_of(guess: Guess, site_id: int, back: str) -> Record:
    table = TABLES[guess.table]
    field = table.by_name.get(guess.field)
    return {
        "guess": guess,
        "url": record_url(
            site_id, table.name, table.title_of(guess.record), field.name if field else "confirm_floor", back
        ),
        "value": spelled(guess.value, field) if field and guess.value is not None else "",
    }
