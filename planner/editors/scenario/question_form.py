"""A question as a form: a few options, the servers, and their prices."""

import hashlib
import json
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE, suggested_build
from inventory.sitefile.fields import Record, Table
from inventory.sitefile.schema import BUILDS, RETIREMENTS, SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SUPPORT
from inventory.store.sites import StaleSite
from planner.editors.scenario.form import BaseForm
from planner.editors.scenario.hardware import hardware_of
from planner.editors.scenario.prices import PricesForm, set_prices
from planner.editors.scenario.questions import MEASURED, TARGET, Question
from planner.planning.scenarios import free_name
from planner.sites.changes import Changeset
from planner.ui.forms import RecordForm
from planner.ui.links import title_of
from planner.ui.rows import Rows

PRICES = "prices"  # beside the scenario in the form's values
MOST_SUGGESTED = 2_000


def few_of(table: Table, label: str, help: str, **labels: str) -> Table:
    """The named fields, under these labels."""
    fields = tuple(replace(table.by_name[name], label=text) for name, text in labels.items())
    return replace(table, label=label, help=help, fields=fields)


SERVERS = few_of(
    BUILDS,
    "server",
    "With several, the plan chooses the mix.",
    server_profile="Server",
    rack_type="Rack",
    min_servers="Fewest in a rack",
    max_servers="Most in a rack",
    supply="Servers available",
    name="Called",
)
OTHER_RACKS = few_of(
    SUPPORT,
    "kind of rack",
    "Set aside for so many new GPUs.",
    name="Name",
    power_kw="Power",
    weight_kg="Weight",
    per_gpus="One for so many GPUs",
    scope="In each",
    price="Price",
)
RETIRED = replace(RETIREMENTS, label="rack", help="Planned as if they were gone. The inventory keeps them.")
TITLES = {SERVERS.name: "Servers", OTHER_RACKS.name: "Network and storage racks", RETIRED.name: "What if racks retire?"}


class ServerRow(RecordForm):
    """A server is enough: it names its build, and one of the catalogue is racked as it usually is."""

    def __init__(self, data: Any = None, *, initial: Record | None = None, **options: Any) -> None:
        build = initial or {}
        is_plain = build.get("name") == build.get("server_profile")
        super().__init__(data, initial=build | ({"name": ""} if is_plain else {}), **options)
        rack: Any = self.fields["rack_type"]
        rack.choices = [("", "Its usual rack"), *rack.choices[1:]]
        for name, text in {"name": "As the server", "max_servers": "Any", "supply": "Any"}.items():
            self.fields[name].widget.attrs["placeholder"] = text

    def record(self) -> Record:
        build = super().record()
        if "rack_type" not in build and build.get("server_profile") in CATALOGUE["server_profiles"]:
            return {
                key: value for key, value in suggested_build(build["server_profile"]).items() if key != "name"
            } | build
        return build


class ServerRows(Rows):
    def value(self) -> list[Record]:
        builds = super().value()
        taken = {build.get("name", "") for build in builds}
        for index, build in enumerate(builds):
            if "name" not in build and "server_profile" in build:
                builds[index] = {"name": free_name(build["server_profile"], taken)} | build
                taken.add(builds[index]["name"])
        return builds


class QuestionForm(BaseForm):
    template = "editors/scenario/question.html"

    def __init__(self, question: Question, site: Site, values: Record, data: QueryDict | None = None) -> None:
        super().__init__(site, values, data, question.options)
        self.question = question
        self.tables = {
            SERVERS.name: self.rows(SERVERS, ServerRows, row=ServerRow),
            OTHER_RACKS.name: self.rows(OTHER_RACKS),
            RETIRED.name: self.rows(RETIRED),
        }
        for name, title in TITLES.items():
            self.tables[name].title = title

    @cached_property
    def prices(self) -> PricesForm:
        return PricesForm(self.data, self.shown("builds"), self.hardware, self.given.get(PRICES, {}), self.currency)

    def is_valid(self) -> bool:
        # The prices come last, as the builds say which there are.
        results = [super().is_valid(), self.prices.is_valid()]
        return all(results)

    def values(self) -> Record:
        goal = {"objective": "target"} if self.question is TARGET else {}
        return goal | super().values() | {PRICES: self.prices.changes()}

    def scenario(self) -> Record:
        return {key: value for key, value in self.values().items() if key != PRICES}

    def site_figures(self) -> Any:
        """What the form may overwrite in the site, as it is stored now."""
        hardware = hardware_of(self.site)
        return [{name: record.get("price") for name, record in table.items()} for table in hardware.values()]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.site_figures(), sort_keys=True).encode()).hexdigest()

    def change_site(self, changeset: Changeset) -> None:
        if self.data is None or self.data.get("drawn-from") != self.digest:
            raise StaleSite(f"The site '{self.site}' has changed in the meantime.")
        set_prices(changeset.inventory, self.prices.changes())

    @cached_property
    def first(self) -> list[forms.BoundField]:
        """An option that cannot matter on this site stays out of sight."""
        idle = [] if len(self.names["halls"]) > 1 else ["only_halls"]
        idle += [] if self.site.racks.filter(measured_kw__isnull=False).exists() else MEASURED
        return [self.options[name] for name in self.question.first if name not in idle]

    def rest(self) -> list[forms.BoundField]:
        return [field for field in self.options.visible_fields() if field not in self.first]

    def rack_names(self) -> list[str]:
        return list(self.site.racks.order_by("ordinal").values_list("name", flat=True)[:MOST_SUGGESTED])

    def counts_money(self) -> bool:
        """Whether the prices decide the plan."""
        budgets = [self.options["budget"].value() or None, *(each.get("budget") for each in self.periods())]
        return self.options["objective"].value() == "cost" or any(budget is not None for budget in budgets)

    def periods(self) -> list[Record]:
        return []

    def unshown(self) -> list[str]:
        """What else the scenario holds, which counts though this page does not show it."""
        shown = (*self.tables, *self.options.fields, "lineup_slots")
        titles = {name: title_of(table) for name, table in (SCENARIO_TABLES | SCENARIO_SECTIONS).items()}
        titles |= {field.name: field.label for field in SCENARIO.fields} | {"overrides": "What-if limits"}
        return [title.lower() for name, title in titles.items() if name in self.given and name not in shown]
