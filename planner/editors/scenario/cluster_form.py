"""The part of the scenario form that describes the cluster."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.http import QueryDict

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.cluster_schema import LISTS, SECTIONS
from inventory.sitefile.fields import Record, Table
from inventory.sitefile.problems import InputProblem
from optimizer.cluster.settings import DEFAULT_MODES
from planner.ui.forms import DEFAULT_CURRENCY, Names, RecordForm
from planner.ui.rows import Rows

KEYS = [table.name for table in (*SECTIONS, *LISTS)]
# Marks a request as coming from a page that showed these fields. Any other leaves the cluster as it is.
SHOWN = "cluster-shown"
SWITCHES = {
    "fabric": "Plan a fabric, with its switches in racks of their own",
    "storage": "Plan storage, with its racks",
    "failures": "Report on failures, even with no fabric, storage or jobs",
}
# The wizard's rule, which leaves room for a fabric that is not planned yet.
STAND_IN = {"name": "network", "per_gpus": 256}
DROP_STAND_IN = "drop-stand-in"


class Section:
    """One record, which the scenario may leave out."""

    def __init__(
        self, table: Table, record: Record | None, names: Names, data: QueryDict | None, currency: str
    ) -> None:
        self.table, self.switch, self.was_in = table, SWITCHES[table.name], record is not None
        self.title = table.name.capitalize()
        self.ticked = self.was_in if data is None else f"with-{table.name}" in data
        self.form = RecordForm(data, table=table, names=names, initial=record, prefix=table.name, currency=currency)

    def value(self) -> Record | None:
        """Filling in a section that was left out counts as ticking it."""
        record = self.form.record()
        return record if self.ticked or (record and not self.was_in) else None


class ClusterForm:
    def __init__(self, site: Site, scenario: Record, data: QueryDict | None) -> None:
        own = site.switch_models.order_by("pk").values_list("name", flat=True)
        names = {"switch_models": list(dict.fromkeys([*own, *CATALOGUE["switch_models"]]))}
        self.data = data if data is not None and SHOWN in data else None
        self.stored = {key: scenario[key] for key in KEYS if key in scenario}
        currency = site.currency or DEFAULT_CURRENCY
        self.sections = {
            table.name: Section(table, scenario.get(table.name), names, self.data, currency) for table in SECTIONS
        }
        self.tables = {table.name: Rows(table, scenario.get(table.name, []), names, self.data) for table in LISTS}
        self.stand_in = next(filter(_stands_in, scenario.get("support", ())), None)
        self.drops_stand_in = "fabric" not in scenario if self.data is None else DROP_STAND_IN in self.data

    @property
    def is_asked_for(self) -> bool:
        shown = [each.ticked or each.form.errors for each in self.sections.values()]
        return any(shown) or any(rows.formset.forms for rows in self.tables.values())

    def is_valid(self) -> bool:
        pieces: list[Any] = [each.form for each in self.sections.values()]
        pieces += [rows.formset for rows in self.tables.values()]
        results = [piece.is_valid() for piece in pieces]
        return self.data is None or all(results)

    def value(self) -> Record:
        if self.data is None:
            return self.stored
        sections = {key: record for key, each in self.sections.items() if (record := each.value()) is not None}
        tables = {key: records for key, rows in self.tables.items() if (records := rows.value())}
        if "copy-modes" in self.data:
            defaults = [asdict(mode) | {"rate": round(mode.rate, 4)} for mode in DEFAULT_MODES]
            tables["failure_modes"] = [*tables.get("failure_modes", ()), *defaults]
        return sections | tables

    def without_stand_in(self, scenario: Record) -> Record:
        """The whole scenario, less the rule that its fabric replaces, if that was ticked."""
        if not (self.data and self.drops_stand_in and "fabric" in scenario):
            return scenario
        rules = [rule for rule in scenario.get("support", ()) if not _stands_in(rule)]
        return {key: value for key, value in scenario.items() if key != "support"} | (
            {"support": rules} if rules else {}
        )

    def show_problems(self, problems: Iterable[InputProblem]) -> list[InputProblem]:
        """Puts each of the cluster's problems beside its field, and returns the others."""
        others = []
        for problem in problems:
            table, index = problem.table or "", problem.index
            rows = self.tables[table].filled if self.data and table in self.tables else []
            if self.data and table in self.sections:
                self.sections[table].form.show_problems([problem])
            elif index is not None and index < len(rows):
                rows[index].show_problems([problem])
            else:
                others.append(problem)
        return others


def _stands_in(rule: Record) -> bool:
    return STAND_IN.items() <= rule.items() and rule.get("scope") != "site"
