"""A plan's costs, with a form for the site's prices, lead times and rates."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.sitefile.schema import COST_RATES, PRICED_TABLES, SITE
from inventory.sitefile.sizes import MAX_NUMBER
from inventory.store.edits import Edit, Entry
from planner.editors.tables.forms import SiteForm
from planner.planning.costs.accounts import Accounts
from planner.planning.costs.pricing import ESTIMATE, GIVEN, Figure, Line
from planner.results.cluster.pages import context_for
from planner.results.roadmap import accounts_of
from planner.sites import editing
from planner.sites.prices import prices_today
from planner.ui.forms import MoneyField, form_field, posted


class PricesForm(SiteForm):
    """A figure that the site does not give is blank, with its estimate in grey."""

    def __init__(self, site: Site, accounts: Accounts, data: QueryDict | None) -> None:
        super().__init__(site, SITE, prices_today(site), data)
        self.lines = accounts.lines
        for field in COST_RATES:
            self._add(field.name, form_field(field, {}, accounts.currency), accounts.rates[field.name])
        for index, line in enumerate(self.lines):
            if not line.is_fixed:
                price = MoneyField(currency=accounts.currency, label=f"Price of {line.title}", required=False)
                self._add(f"price-{index}", price, line.price)
            weeks = forms.IntegerField(
                label=f"Lead time of {line.title}", required=False, min_value=0, max_value=MAX_NUMBER
            )
            self._add(f"weeks-{index}", weeks, line.lead_weeks)

    def _add(self, name: str, field: forms.Field, figure: Figure) -> None:
        self.fields[name], field.initial = field, figure.value if figure.origin == GIVEN else None
        offered = field.prepare_value(figure.value) if figure.origin == ESTIMATE else ""
        field.widget.attrs |= {"placeholder": offered, "aria-label": field.label}

    def rates(self) -> list[forms.BoundField]:
        return [self[field.name] for field in COST_RATES]

    def rows(self) -> list[tuple[Line, forms.BoundField | None, forms.BoundField]]:
        return [
            (line, None if line.is_fixed else self[f"price-{index}"], self[f"weeks-{index}"])
            for index, line in enumerate(self.lines)
        ]

    def save(self, revision: int) -> None:
        changed = {
            name: self.cleaned_data[name]
            for name, field in self.fields.items()
            if self.cleaned_data[name] != field.initial
        }
        with editing.changing(self.site, revision) as changeset:
            head = changeset.inventory.head
            head.record = head.record | {
                field.name: changed[field.name] for field in COST_RATES if field.name in changed
            }
            for index, line in enumerate(self.lines):
                names = {"price": f"price-{index}", "lead_weeks": f"weeks-{index}"}
                if figures := {field: changed[name] for field, name in names.items() if name in changed}:
                    _store(changeset.inventory, line, figures)


def _store(inventory: Edit, line: Line, figures: Record) -> None:
    """A server's or a rack's price goes on its own record, where budgets read it."""
    kind, name = line.thing
    own = next(
        (entry for entry in inventory.entries.get(PRICED_TABLES.get(kind, ""), ()) if entry.record["name"] == name),
        None,
    )
    if own and "price" in figures:
        own.record, figures = own.record | {"price": figures["price"]}, figures | {"price": None}
    entries = inventory.entries["item_prices"]
    entry = next((each for each in entries if (each.record["item_kind"], each.record["name"]) == line.thing), None)
    if entry:
        entry.record = entry.record | figures
    elif any(figure is not None for figure in figures.values()):
        entries.append(Entry({"item_kind": kind, "name": name} | figures))


def costs_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    if not (run := context["run"]).has_plan:
        raise Http404("This run has no plan.")
    accounts = accounts_of(run, context["plan"])
    form = PricesForm(run.site, accounts, posted(request))
    if form.attempt(form.save):
        messages.success(request, "The prices and rates are saved, for every plan of this site.")
        return redirect("run-costs", pk)
    return render(request, "editors/costs.html", context | {"accounts": accounts, "form": form}, status=form.status)
