"""The built-in hardware with its sources, copying an entry into a site, and adding a lineup to a scenario."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE, display_name
from inventory.sitefile.lineups import LINEUPS, add_lineup, unused
from inventory.sitefile.prices import PRICES
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.provenance import racking_of, sources_of
from inventory.sitefile.schema import TABLES, Record, Table
from inventory.store.merging import Policy, merge
from planner.accounts.access import Role, holding, require, require_importer
from planner.runs.lookups import site_for
from planner.sites import editing
from planner.ui.forms import RecordForm
from planner.ui.wording import in_words

WHOLE = Policy(keep_fields=False, delete_records=True)


def catalogue(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "").casefold().split()
    groups = [
        (TABLES[key], entries)
        for key, found in CATALOGUE.items()
        if (entries := [entry(TABLES[key], each) for each in found.values() if mentions(words, about(each))])
    ]
    lineups = {key: each for key, each in LINEUPS.items() if mentions(words, f"{each.title} {each.source} lineup")}
    context = {"groups": groups, "lineups": lineups, "targets": targets(request)}
    return render(request, "editors/catalogue/list.html", context)


def about(record: Record) -> str:
    return f"{record['name']} {display_name(record['name'])} {record['description']}"


def mentions(words: list[str], text: str) -> bool:
    return all(word in text.casefold() for word in words)


def entry(table: Table, record: Record) -> dict[str, Any]:
    sources = sources_of(record)
    figures = [
        {"field": field, "value": record[field.name], "note": sources[field.name]}
        for field in table.fields
        if field.name in sources
    ]
    watts = record["gpus"] * record["gpu_watts"] + record["other_watts"] if "gpus" in record else None
    return record | {
        "table": table.name,
        "figures": figures,
        "estimates": sum(note.startswith("estimate") for note in sources.values()),
        "peak_kw": watts and watts / 1000,
        "racking": racking_of(record),
        "default_price": PRICES.get(table.name, {}).get(record["name"]),
    }


def targets(request: HttpRequest) -> list[tuple[str, str]]:
    """Where the user may add a lineup, as `site:scenario`. Scenario 0 is a new one."""
    choices = []
    for site in holding(request.user, Role.PLANNER, Site.objects.order_by("name"), "pk").prefetch_related("scenarios"):
        choices.append((f"{site.pk}:0", f"{site.name}: a new scenario"))
        choices += [(f"{site.pk}:{each.pk}", f"{site.name}: {each.name}") for each in site.scenarios.all()]
    return choices


@require_POST
def add_to_scenario(request: HttpRequest) -> HttpResponse:
    require_importer(request.user)
    key, target = request.POST.get("lineup", ""), request.POST.get("target", "")
    if key not in LINEUPS or target not in dict(targets(request)):
        messages.error(request, "Nothing was added: that lineup or scenario is no longer there. Choose again.")
        return redirect("catalogue")
    site_id, scenario_id = map(int, target.split(":"))
    site, title = site_for(request, site_id, Role.PLANNER), LINEUPS[key].title
    try:
        with editing.changing(site) as changeset:
            name = unused(title, [each.head.record for each in changeset.scenarios])
            edit = changeset.open_scenario(pk=scenario_id, name=name)
            merge(edit, add_lineup(edit.document() if scenario_id else {"name": name}, key), WHOLE)
    except InvalidSite as error:
        messages.error(request, f"Nothing was added. {in_words(error.problems[0])}")
        return redirect("catalogue")
    messages.success(request, f"Added the lineup '{title}', with the racks that it needs.")
    return redirect("scenario", changeset.model_of(edit).pk)


def copy_entry(request: HttpRequest, table: str, name: str) -> HttpResponse:
    require_importer(request.user)
    if name not in CATALOGUE.get(table, ()):
        raise Http404
    sites = holding(request.user, Role.PLANNER, Site.objects.order_by("name"), "pk")
    form = RecordForm(request.POST or None, table=TABLES[table], names={}, initial=CATALOGUE[table][name])
    form.fields["site"] = forms.ModelChoiceField(sites, label="Copy to site", empty_label=None)
    form.order_fields(["site"])
    if form.is_valid():
        site = form.cleaned_data["site"]
        require(request.user, Role.PLANNER, site.pk)
        try:
            editing.create_records(site, table, [form.record()])
        except InvalidSite as error:
            form.show_problems(error.problems)
        else:
            messages.success(request, f"The site's scenarios can now use '{form.cleaned_data['name']}'.")
            return redirect("records", site.pk, table)
    return render(request, "editors/catalogue/copy.html", {"form": form, "name": name, "has_sites": sites.exists()})
