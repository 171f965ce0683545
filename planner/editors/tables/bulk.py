"""Change, confirm or delete many records at once. A list posts its selection here, and gets a form back."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from inventory.models import Site
from inventory.sitefile.schema import Record, Table
from planner.accounts.access import Role
from planner.editors.tables import queries
from planner.editors.tables.forms import BulkEditor, Confirmer, SiteForm, bulk_fields
from planner.editors.tables.guesses import confirming, guesses_in
from planner.editors.tables.views import ids_in, page, table_named
from planner.runs.lookups import site_for
from planner.sites import editing
from planner.ui.links import counted, list_url, way_back

TITLES_SHOWN = 12


def edit_many(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table = site_for(request, pk, Role.PLANNER), table_named(name)
    pks, back = selected(request, site, table), way_back(request, list_url(pk, name))
    if not (entries := queries.entries_of(site, table, pks)):
        return nothing_selected(request, back)
    records = [entry.record for entry in entries]
    form = BulkEditor(site, table, bulk_fields(table), records, confirmation(request))

    def write(revision: int) -> None:
        # What the user gives is stated, also where it is the figure that had been assumed.
        changes = form.changes()
        updates = {entry.pk: changes | confirming(entry.record, changes) for entry in entries if entry.pk}
        editing.update_records(site, name, updates, revision=revision)

    if form.attempt(write):
        messages.success(request, f"Changed {counted(len(pks), table)}.")
        return redirect(back)
    return page(request, "edit_many", site, table, form=form, back=back, **selection(table, pks, records))


def confirm_many(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table = site_for(request, pk, Role.PLANNER), table_named(name)
    pks, back = selected(request, site, table), way_back(request, list_url(pk, name))
    if not (entries := queries.entries_of(site, table, pks)):
        return nothing_selected(request, back)
    marked = {entry.pk: entry.record for entry in entries if entry.pk and guesses_in(table, entry.record)}
    if not marked:
        messages.info(request, "Nothing is assumed of the selected records.")
        return redirect(back)
    records = list(marked.values())
    form, updates = Confirmer(site, table, records, confirmation(request)), {}

    def write(revision: int) -> None:
        ticked = form.ticked()
        updates.update({pk: change for pk, record in marked.items() if (change := confirming(record, ticked))})
        editing.update_records(site, name, updates, revision=revision)

    if form.attempt(write):
        messages.success(request, f"Confirmed the figures of {counted(len(updates), table)}.")
        return redirect(back)
    return page(request, "confirm", site, table, form=form, back=back, **selection(table, list(marked), records))


def delete_many(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table = site_for(request, pk, Role.PLANNER), table_named(name)
    pks, back = selected(request, site, table), way_back(request, list_url(pk, name))
    if not (records := [entry.record for entry in queries.entries_of(site, table, pks)]):
        return nothing_selected(request, back)
    form = SiteForm(site, table, records, confirmation(request))
    if form.attempt(lambda revision: editing.delete_records(site, name, pks, revision=revision)):
        messages.success(request, f"Deleted {counted(len(pks), table)}.")
        return redirect(back)
    return page(request, "delete", site, table, form=form, back=back, **selection(table, pks, records))


def confirmation(request: HttpRequest) -> QueryDict | None:
    return request.POST if "confirmed" in request.POST else None


def selected(request: HttpRequest, site: Site, table: Table) -> list[int]:
    """Ticked records, or all that match the list's search. The form posts ids, so later matches are not added."""
    if "matching" in request.POST:
        return list(queries.matching(site, table, QueryDict(request.POST["matching"])).values_list("pk", flat=True))
    asked = set(ids_in(",".join(request.POST.getlist("ids")).split(",")))
    return [pk for pk in queries.rows_of(site, table).values_list("pk", flat=True) if pk in asked]


def selection(table: Table, pks: list[int], records: list[Record]) -> dict[str, Any]:
    first = records[:TITLES_SHOWN]
    return {
        "ids": ",".join(map(str, pks)),
        "what": counted(len(pks), table),
        "titles": [table.title_of(record) for record in first],
        "more": len(pks) - len(first),
    }


def nothing_selected(request: HttpRequest, back: str) -> HttpResponse:
    messages.warning(request, "Nothing is selected, or it has been deleted. Tick some records first.")
    return redirect(back)
