"""The list of events, and one event's changes."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from planner.accounts.access import visible
from planner.history.models import Event, Kind
from planner.history.reading import Changes, Search
from planner.runs.lookups import site_for

PAGE_SIZE = 50


class SearchForm(forms.Form):
    q = forms.CharField(label="Record", required=False, max_length=500, widget=forms.SearchInput)
    who = forms.CharField(label="User", required=False, max_length=150, widget=forms.SearchInput)
    kind = forms.ChoiceField(required=False, choices=[("", "Any"), *Kind.choices])
    table = forms.CharField(required=False, max_length=50)

    def search(self) -> Search:
        text = self.cleaned_data.get("q", "")
        return Search(text, self.cleaned_data.get("table", "") if text else "")


@require_safe
def all_history(request: HttpRequest) -> HttpResponse:
    return render(request, "operations/history/all.html", _listing(request, visible(request.user, Event.objects.all())))


@require_safe
def site_history(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    return render(request, "operations/history/site.html", {"site": site} | _listing(request, site.events.all()))


@require_safe
def event(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(visible(request.user, Event.objects.select_related("site", "user")), pk=pk)
    form = SearchForm(request.GET)
    form.is_valid()
    changes: Any = Changes(found, form.search())
    page = Paginator(changes, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "operations/history/event.html", {"event": found, "form": form, "page": page})


def _listing(request: HttpRequest, events: QuerySet[Event]) -> dict[str, Any]:
    form = SearchForm(request.GET)
    if not form.is_valid():
        events = events.none()
    if who := form.cleaned_data.get("who"):
        events = _by(who, events)
    if kind := form.cleaned_data.get("kind"):
        events = events.filter(kind=kind)
    page = Paginator(form.search().events(events.select_related("user")), PAGE_SIZE).get_page(request.GET.get("page"))
    return {"form": form, "page": page, "is_filtered": form.has_changed()}


def _by(name: str, events: QuerySet[Event]) -> QuerySet[Event]:
    """The events of the user who now has this name or, if nobody has it, those recorded under it."""
    holders = User.objects.filter(username__iexact=name)
    return events.filter(user__in=holders) if holders.exists() else events.filter(username__iexact=name)
