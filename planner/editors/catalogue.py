"""The built-in hardware with its sources, and copying an entry into a site."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.provenance import sources_of
from inventory.sitefile.schema import TABLES, Record, Table
from planner.accounts.access import Role, holding, require, require_importer
from planner.sites import editing
from planner.ui.forms import RecordForm


def catalogue(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "").casefold().split()
    groups = [
        (TABLES[key], entries)
        for key, found in CATALOGUE.items()
        if (entries := [entry(TABLES[key], each) for each in found.values() if mentions(each, words)])
    ]
    return render(request, "editors/catalogue/list.html", {"groups": groups})


def mentions(record: Record, words: list[str]) -> bool:
    text = f"{record['name']} {record['description']}".casefold()
    return all(word in text for word in words)


def entry(table: Table, record: Record) -> dict[str, Any]:
    sources = sources_of(record)
    figures = [
        {
            "field": field,
            "value": record[field.name],
            "estimate": note.startswith("estimate"),
            "source": note.removeprefix("estimate").lstrip(":, "),
        }
        for field in table.fields
        if (note := sources.get(field.name))
    ]
    watts = record["gpus"] * record["gpu_watts"] + record["other_watts"] if "gpus" in record else None
    return record | {
        "table": table.name,
        "figures": figures,
        "estimates": sum(figure["estimate"] for figure in figures),
        "peak_kw": watts and watts / 1000,
    }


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
