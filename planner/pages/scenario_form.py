"""A scenario as one form: its options, and rows for its tables. What the form does not show is kept."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.catalogue import CATALOGUE
from inventory.models import Site
from inventory.sitefile.problems import Problem
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES, TABLES, Record, Table
from planner.pages.forms import Names, RecordForm

SHOWN_TABLES = [SCENARIO_TABLES[name] for name in ("builds", "support", "profile_supply", "pins", "orders")]
# A longer table, such as the pins of a whole hall, would make the page slow. It is kept or cleared as a whole.
MOST_ROWS = 200
# Options that no group names join the last one.
GROUPS = {
    "Goal": ("name", "objective", "target_gpus", "draw", "choose_caps"),
    "Rules": ("power_margin", "cooling_margin", "block_gpus", "max_moves", "redundancy", "uniform_pods"),
    "Where to plan": ("only_halls", "only_pods"),
    "Search": ("stop_gap", "seed"),
}


def names_in(site: Site) -> Names:
    """The choices for each reference from a scenario to its site."""
    referred = {field.reference for table in (SCENARIO, *SHOWN_TABLES) for field in table.references} & TABLES.keys()
    own = {table: getattr(site, table).order_by("pk").values_list("name", flat=True) for table in referred}
    return {table: list(dict.fromkeys([*names, *CATALOGUE.get(table, ())])) for table, names in own.items()}


class Rows:
    """One of the scenario's tables."""

    def __init__(self, table: Table, records: list[Record], names: Names, data: QueryDict | None) -> None:
        self.table, self.records = table, records
        self.title = table.name.replace("_", " ").capitalize()
        self.too_long = len(records) > MOST_ROWS
        self.cleared = data is not None and f"clear-{table.name}" in data
        self.formset = forms.formset_factory(RecordForm, extra=0, can_delete=True)(
            data,
            initial=None if self.too_long or data is not None else records,
            prefix=table.name,
            form_kwargs={"table": table, "names": names, "use_required_attribute": False},
        )

    @property
    def filled(self) -> list[Any]:
        return [form for form in self.formset if form.cleaned_data and not form.cleaned_data["DELETE"]]

    def value(self) -> list[Record]:
        if self.too_long:
            return [] if self.cleared else self.records
        return [form.record() for form in self.filled]


class ScenarioForm:
    def __init__(self, site: Site, scenario: Record, data: QueryDict | None = None) -> None:
        names = names_in(site)
        options = {key: value for key, value in scenario.items() if key in SCENARIO.by_name}
        self.options = RecordForm(data, table=SCENARIO, names=names, initial=options)
        self.tables = {table.name: Rows(table, scenario.get(table.name, []), names, data) for table in SHOWN_TABLES}
        self.kept = {key: value for key, value in scenario.items() if key not in options and key not in self.tables}

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        grouped = {name for names in GROUPS.values() for name in names}
        groups = [(title, [self.options[name] for name in names]) for title, names in GROUPS.items()]
        groups[-1][1].extend(field for field in self.options.visible_fields() if field.name not in grouped)
        return groups

    def is_valid(self) -> bool:
        pieces: list[Any] = [self.options, *(rows.formset for rows in self.tables.values())]
        results = [piece.is_valid() for piece in pieces]
        return all(results)

    def scenario(self) -> Record:
        tables = {key: records for key, rows in self.tables.items() if (records := rows.value())}
        return self.options.record() | tables | self.kept

    def show_problems(self, problems: Iterable[Problem]) -> None:
        """Put each problem beside its field, or else at the top."""
        filled = {key: rows.filled for key, rows in self.tables.items()}
        for problem in problems:
            rows, form = filled.get(problem.table or "", []), self.options
            if problem.index is not None and problem.index < len(rows):
                form = rows[problem.index]
            form.show_problems([problem])
