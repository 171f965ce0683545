"""A scenario as one form: its options, and rows for its tables. What the form does not show is kept."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES, TABLES, Record
from planner.editors.scenario.cluster_form import KEYS, ClusterForm
from planner.ui.forms import Names, RecordForm
from planner.ui.rows import Rows

SHOWN_TABLES = [SCENARIO_TABLES[name] for name in ("builds", "support", "profile_supply", "pins", "orders")]
# Options that no group names join the last one.
GROUPS = {
    "Goal": ("name", "objective", "target_gpus", "draw", "choose_caps"),
    "Rules": (
        "power_margin",
        "cooling_margin",
        "block_gpus",
        "max_moves",
        "redundancy",
        "uniform_pods",
        "replace_cabinets",
    ),
    "Where to plan": ("only_halls", "only_pods"),
    "Search": ("stop_gap", "seed"),
}


def names_in(site: Site) -> Names:
    """The choices for each reference from a scenario to its site."""
    referred = {field.reference for table in (SCENARIO, *SHOWN_TABLES) for field in table.references} & TABLES.keys()
    own = {table: getattr(site, table).order_by("pk").values_list("name", flat=True) for table in referred}
    return {table: list(dict.fromkeys([*names, *CATALOGUE.get(table, ())])) for table, names in own.items()}


class ScenarioForm:
    def __init__(self, site: Site, scenario: Record, data: QueryDict | None = None) -> None:
        names = names_in(site)
        options = {key: value for key, value in scenario.items() if key in SCENARIO.by_name}
        self.options = RecordForm(data, table=SCENARIO, names=names, initial=options)
        self.tables = {table.name: Rows(table, scenario.get(table.name, []), names, data) for table in SHOWN_TABLES}
        self.cluster = ClusterForm(site, scenario, data)
        self.kept = {key: value for key, value in scenario.items() if key not in (*options, *self.tables, *KEYS)}

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        grouped = {name for names in GROUPS.values() for name in names}
        groups = [(title, [self.options[name] for name in names]) for title, names in GROUPS.items()]
        groups[-1][1].extend(field for field in self.options.visible_fields() if field.name not in grouped)
        return groups

    def is_valid(self) -> bool:
        pieces: list[Any] = [self.options, self.cluster, *(rows.formset for rows in self.tables.values())]
        results = [piece.is_valid() for piece in pieces]
        return all(results)

    def scenario(self) -> Record:
        tables = {key: records for key, rows in self.tables.items() if (records := rows.value())}
        return self.cluster.without_stand_in(self.options.record() | tables | self.cluster.value() | self.kept)

    def show_problems(self, problems: Iterable[InputProblem]) -> None:
        """Put each problem beside its field, or else at the top."""
        filled = {key: rows.filled for key, rows in self.tables.items()}
        for problem in self.cluster.show_problems(problems):
            rows, form = filled.get(problem.table or "", []), self.options
            if problem.index is not None and problem.index < len(rows):
                form = rows[problem.index]
            form.show_problems([problem])
