"""A scenario as one form: its options, and rows for its tables. What the form does not show is kept."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.lineups import LINEUPS, add_lineup
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import LINEUP_SLOTS, SCENARIO, SCENARIO_TABLES, TABLES, Record, Table
from planner.editors.scenario.cluster_form import KEYS, ClusterForm
from planner.editors.scenario.hardware import Hardware, hardware_of
from planner.editors.scenario.lineups import Lineups, Strip
from planner.sites.changes import Changeset
from planner.ui.forms import DEFAULT_CURRENCY, Names, RecordForm
from planner.ui.rows import Rows

SHOWN_TABLES = ("builds", "support", "profile_supply", "pins", "orders", "periods", "deliveries", "upgrades")
# A site may have thousands of these, so beyond a few their names are typed.
NUMEROUS, MOST_LISTED = ("power_nodes", "cooling_zones"), 150
# Options that no group names join the last one.
GROUPS = {
    "Goal": ("name", "objective", "target_gpus", "budget", "draw", "choose_caps"),
    "Rules": (
        "power_margin",
        "cooling_margin",
        "block_gpus",
        "max_moves",
        "existing_load",
        "measured_factor",
        "redundancy",
        "throttle_on_failure",
        "uniform_pods",
        "replace_cabinets",
    ),
    "Where and when": ("only_halls", "only_pods", "on", "end"),
    "Search": ("stop_gap", "seed"),
}


def names_in(site: Site) -> Names:
    """The choices for each reference from a scenario to its site."""
    tables = (SCENARIO, *(SCENARIO_TABLES[name] for name in SHOWN_TABLES))
    referred = {field.reference for table in tables for field in table.references} & TABLES.keys()
    own = {table: getattr(site, table).order_by("pk").values_list("name", flat=True) for table in referred}
    return {
        table: list(dict.fromkeys([*names, *CATALOGUE.get(table, ())]))
        for table, names in own.items()
        if table not in NUMEROUS or names.count() <= MOST_LISTED
    }


class BaseForm:
    """What the page of all options and those of the questions share. `values` is a scenario, or more."""

    template: str
    tables: dict[str, Rows]

    def __init__(self, site: Site, values: Record, data: QueryDict | None, options: Table) -> None:
        self.site, self.given, self.data = site, values, data
        self.names, self.currency = names_in(site), site.currency or DEFAULT_CURRENCY
        own = {key: value for key, value in values.items() if key in SCENARIO.by_name}
        self.options = RecordForm(data, table=options, names=self.names, initial=own, currency=self.currency)
        self.lineups = Lineups(values.get(LINEUP_SLOTS.name, []), data)

    def rows(self, table: Table, kind: type[Rows] = Rows, **options: Any) -> Rows:
        return kind(table, self.given.get(table.name, []), self.names, self.data, currency=self.currency, **options)

    def pieces(self) -> list[Any]:
        return [self.options, self.lineups, *self.tables.values()]

    def is_valid(self) -> bool:
        results = [piece.is_valid() for piece in self.pieces()]
        return all(results)

    def values(self) -> Record:
        tables = {key: rows.value() for key, rows in self.tables.items()} | {LINEUP_SLOTS.name: self.lineups.value()}
        kept = {key: value for key, value in self.given.items() if key not in (*SCENARIO.by_name, *tables)}
        return self.options.record() | {key: records for key, records in tables.items() if records} | kept

    def scenario(self) -> Record:
        return self.values()

    def change_site(self, changeset: Changeset) -> None:
        """What the form says of the site itself."""

    def edited(self, action: str) -> Record:
        """The values after a press of a button that changes the form, and saves nothing."""
        values, (verb, _, subject) = self.values(), action.partition(":")
        if verb == "add" and subject in self.tables:
            return values | {subject: [*values.get(subject, ()), {}]}
        if verb == "pick" and subject in LINEUPS:
            return add_lineup(values, subject)
        if verb in ("new", "extend", "drop", "earlier", "later"):
            return values | {LINEUP_SLOTS.name: self.lineups.edited(verb, subject, values)}
        return values

    def shown(self, table: str) -> list[Record]:
        """A table's records as the page has them, as far as they can be read."""
        return self.given.get(table, []) if self.data is None else self.tables[table].value()

    @cached_property
    def hardware(self) -> Hardware:
        return hardware_of(self.site)

    @cached_property
    def strips(self) -> list[Strip]:
        if not self.lineups.strips:
            return []
        return self.lineups.draw({table: self.shown(table) for table in ("builds", "support")}, self.hardware)

    def counted_rules(self) -> list[str]:
        """Support rules that add racks of their own beside the lineups'."""
        lined = {slot.get("support") for slot in self.lineups.value()} - {None}
        rules = [rule.get("name", "") for rule in self.shown("support") if "per_gpus" in rule]
        return [name for name in rules if name not in lined] if lined else []

    def show_problems(self, problems: Iterable[InputProblem]) -> None:
        """Put each problem beside its field, or else at the top."""
        for problem in problems:
            rows = self.tables.get(problem.table or "")
            row = rows.form_of(problem.index) if rows and problem.index is not None else None
            if not self.lineups.show_problem(problem):
                (row or self.options).show_problems([problem])


class ScenarioForm(BaseForm):
    template = "editors/scenario/form.html"

    def __init__(self, site: Site, scenario: Record, data: QueryDict | None = None) -> None:
        super().__init__(site, {key: value for key, value in scenario.items() if key not in KEYS}, data, SCENARIO)
        self.tables = {name: self.rows(SCENARIO_TABLES[name]) for name in SHOWN_TABLES}
        self.cluster = ClusterForm(site, scenario, data)

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        grouped = {name for names in GROUPS.values() for name in names}
        groups = [(title, [self.options[name] for name in names]) for title, names in GROUPS.items()]
        groups[-1][1].extend(field for field in self.options.visible_fields() if field.name not in grouped)
        return groups

    def pieces(self) -> list[Any]:
        return [*super().pieces(), self.cluster]

    def values(self) -> Record:
        return self.cluster.without_stand_in(super().values() | self.cluster.value())

    def edited(self, action: str) -> Record:
        values, table = super().edited(action), action.removeprefix("add:")
        return values | ({table: [*values.get(table, ()), {}]} if table in self.cluster.tables else {})

    def show_problems(self, problems: Iterable[InputProblem]) -> None:
        super().show_problems(self.cluster.show_problems(problems))
