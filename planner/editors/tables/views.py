"""List a table, and add or change one of its records."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.provenance import sources_of
from inventory.sitefile.schema import HALL, SITE, TABLES, Kind, Record, Table
from inventory.store.sites import SITE_MAPPING
from planner.accounts.access import Role, allowed
from planner.editors.tables import queries
from planner.editors.tables.forms import RecordEditor
from planner.editors.tables.listing import listing, menu
from planner.rest.filters import LARGEST_ID
from planner.runs.lookups import site_for
from planner.sites import editing
from planner.ui.forms import posted
from planner.ui.links import counted, list_url, title_of, way_back

NAMES_SUGGESTED = 20
FLOOR_TABLES = ("positions", "rows", "obstacles", "reservations")


def table_named(name: str) -> Table:
    if name not in TABLES:
        raise Http404
    return TABLES[name]


def ids_in(texts: list[str]) -> list[int]:
    numbers = (int(text) for text in texts if text.isascii() and text.isdigit() and len(text) < 20)
    return list(dict.fromkeys(number for number in numbers if number <= LARGEST_ID))


def page(request: HttpRequest, template: str, site: Site, table: Table, **context: Any) -> HttpResponse:
    frame = {
        "site": site,
        "table": table,
        "title": "Site settings" if table is SITE else title_of(table),
        "menu": menu(site),
        "may_edit": allowed(request.user, Role.PLANNER, site.pk),
    }
    status = context["form"].status if "form" in context else 200
    return render(request, f"editors/tables/{template}.html", frame | context, status=status)


def inventory(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(list_url(site_for(request, pk).pk, "halls"))


def record_list(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table = site_for(request, pk), table_named(name)
    context = listing(site, table, request.GET)
    halls = site.halls.order_by("ordinal").values_list("name", flat=True) if "hall" in table.by_name else ()
    extras = {"halls": halls, "built_in": CATALOGUE.get(name, ()), "on_floor": name in FLOOR_TABLES}
    return page(request, "list", site, table, **context, **extras, help=table.help.replace("`", ""))


def record_names(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    """Suggestions for a field that refers to a large table."""
    site, table = site_for(request, pk), table_named(name)
    if table.key != ("name",):
        raise Http404
    rows = queries.rows_of(site, table).filter(name__icontains=queries.storable(request.GET.get("q", "")))
    return JsonResponse({"names": list(rows.values_list("name", flat=True)[:NAMES_SUGGESTED])})


def find_record(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table, title = site_for(request, pk), table_named(name), request.GET.get("name", "")
    if found := queries.titled(site, table, title).first():
        query = {"next": back} if (back := way_back(request, "")) else None
        return redirect(reverse("edit-record", args=[pk, name, found.pk], query=query))
    messages.warning(request, f"The site has no {table.label} '{title}'. It may have been renamed or deleted.")
    return redirect(list_url(site.pk, name))


def add_record(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    site, table = site_for(request, pk, Role.PLANNER), table_named(name)
    start, back = starting_record(site, table, request.GET), way_back(request, list_url(pk, name))
    form = RecordEditor(site, table, start, posted(request))
    if form.attempt(lambda at: editing.create_records(site, name, [start | form.values() | form.notes()], revision=at)):
        messages.success(request, f"The {table.label} '{table.title_of(form.values())}' is added.")
        return redirect(request.get_full_path() if "another" in request.POST else back)
    return page(request, "form", site, table, form=form, back=back, heading=f"New {table.label}", adding=True)


def starting_record(site: Site, table: Table, query: QueryDict) -> Record:
    """A catalogue entry (`entry`), a stored record (`copy`), or else what the list or floor that led here knows."""
    if entry := CATALOGUE.get(table.name, {}).get(query.get("entry", "")):
        taken = queries.titled(site, table, entry["name"]).exists()
        return entry | {"name": f"{entry['name']} copy"} if taken else entry
    for stored in queries.entries_of(site, table, ids_in(query.getlist("copy")[:1])):
        # Its x_ fields and external ID tie the original to another system.
        record = {name: value for name, value in stored.record.items() if name in table.by_name}
        record.pop("external_id", None)
        return record | {"name": f"{record['name']} copy"} if "name" in record else record
    given = queries.filters_in(table, query).items()
    start: Record = {name: [to] if table.by_name[name].kind is Kind.LIST else to for name, to in given}
    if "number" in table.by_name and (numbers := ids_in(query.getlist("number"))):
        start["number"] = numbers[0]
    if HALL in table.fields and len(halls := site.halls.all()[:2]) == 1:
        start["hall"] = halls[0].name
    return start


def edit_record(request: HttpRequest, pk: int, name: str, record_id: int) -> HttpResponse:
    site, table = site_for(request, pk), table_named(name)
    record, back = stored_record(site, table, record_id), way_back(request, list_url(pk, name))
    form = RecordEditor(site, table, record, posted(request))
    if form.attempt(
        lambda revision: editing.update_records(site, name, {record_id: form.changes()}, revision=revision)
    ):
        messages.success(request, f"The {table.label} '{table.title_of(form.values())}' is saved.")
        return redirect(back)
    title, notes = table.title_of(record), sources_of(record)
    heading = f"{table.label[0].upper()}{table.label[1:]} {title}"
    sources = [(field.label, notes[field.name]) for field in table.fields if field.name in notes]
    details = {"record_id": record_id, "record_title": title, "users": users(site, table, record), "sources": sources}
    return page(request, "form", site, table, form=form, back=back, heading=heading, **details)


def stored_record(site: Site, table: Table, record_id: int) -> Record:
    for entry in queries.entries_of(site, table, ids_in([str(record_id)])):
        return entry.record
    raise Http404


def users(site: Site, table: Table, record: Record) -> list[tuple[str, str]]:
    """Links to the records that name this one."""
    name = record.get("name", "")
    return [
        (f"{counted(count, user)}, as {field.label.lower()}", list_url(site.pk, user.name, **{field.name: name}))
        for user, field, count in queries.users_of(site, table, name)
    ]


def site_settings(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    [head], back = SITE_MAPPING.load(Site.objects.filter(pk=pk)), way_back(request, request.path)
    form = RecordEditor(site, SITE, head.record, posted(request))
    if form.attempt(lambda revision: editing.update_site(site, form.changes(), revision=revision)):
        messages.success(request, "The site's settings are saved.")
        return redirect(back)
    return page(request, "form", site, SITE, form=form, back=back, heading="Site settings")
