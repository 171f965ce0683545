"""The home page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from inventory.generator.demos import DEMOS
from inventory.sitefile.fields import Record
from planner.decisions.portfolio import figures
from planner.decisions.portfolio.forms import KindForm
from planner.decisions.portfolio.models import Room
from planner.results.sections import PAGE_SIZE

STACKED = ("in_use", "planned", "held", "free")


def home(request: HttpRequest) -> HttpResponse:
    """`?measure=` chooses the kW that are shown, and `?open=` the site whose halls are."""
    form = KindForm(request.GET if "what" in request.GET else None)
    kind = form.kind()
    found = figures.portfolio(request.user, kind)
    measure = request.GET["measure"] if request.GET.get("measure") in figures.MEASURES else "power"
    page = Paginator(found["sites"], PAGE_SIZE).get_page(request.GET.get("page"))
    longest = max((_length(site, measure) for site in page), default=0) or 1
    rows, opened = [], request.GET.get("open", str(page[0]["id"]) if len(page) == 1 else "")
    for site in page:
        is_open = len(site["halls"]) > 1 and opened == str(site["id"])
        halls = [_drawn(hall, measure, longest) for hall in site["halls"]] if is_open else []
        rows.append(_drawn(site, measure, longest) | {"shown_halls": halls})
    totals = found["totals"]
    context = {"page": page, "rows": rows, "form": form, "measure": measure, "query": urlencode(kind)}
    context |= {"portfolio": found, "totals": totals | {"kw": totals[measure], "unknown": totals["lacking"][measure]}}
    context |= {"measures": figures.MEASURES, "demos": DEMOS.values()}
    if totals["stale"]:
        context["waiting"] = Room.objects.exclude(sent=None).order_by("-sent").values_list("sent", flat=True).first()
    return render(request, "decisions/portfolio/home.html", context)


def _length(record: Record, measure: str) -> float:
    return sum(record.get(measure, {}).get(part) or 0 for part in STACKED)


def _drawn(record: Record, measure: str, longest: float) -> Record:
    """With the measure as `kw`, and a bar on the scale that all rows share."""
    kw, bar, start = record.get(measure, {}), [], 0.0
    for part in STACKED:
        if share := (kw.get(part) or 0) / longest:
            bar.append((part, f"{start:.2%}", f"{share:.2%}"))
            start += share
    return record | {"kw": kw, "bar": bar}
