"""The form for one override. Its figures are in the page's unit for whichever limit is chosen."""

from typing import Any

from django import forms

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.sitefile.overrides import LIMITS
from inventory.sitefile.schema import OVERRIDES
from planner.accounts.units.conversion import amount, shown
from planner.accounts.units.fields import AmountField
from planner.ui.forms import RecordForm
from planner.ui.wording import limit_title

HELP = {
    "value": "In the unit that the limit names.",
    "replaces": "Only the positions whose limit is this figure today, in the same unit.",
}


class OverrideForm(RecordForm):
    def __init__(self, site: Site, data: Any = None) -> None:
        super().__init__(data, table=OVERRIDES, names={})
        self.site, self.limit = site, LIMITS.get(self.data.get("limit", ""))
        del self.fields["name"]
        choices = [(name, f"{limit_title(name)} ({shown(None, each.unit)[1]})") for name, each in LIMITS.items()]
        self.fields["limit"] = forms.ChoiceField(choices=[("", ""), *choices], label="Limit")
        for name, help_text in HELP.items():
            unit = self.limit.unit if self.limit else ""
            field = self.fields[name] = AmountField(unit=unit, label="", help_text=help_text, required=name == "value")
            # With no unit, which would be wrong as soon as another limit is chosen.
            field.label = OVERRIDES.by_name[name].label
        for each in self.fields.values():
            each.widget.attrs.pop("list", None)

    def record(self) -> Record:
        """`replaces` must equal a stored figure, and the user has only seen that rounded."""
        record, limit = super().record(), self.limit
        if "replaces" not in record or limit is None or limit.table != "positions":
            return record
        runs = self.site.positions.filter(hall__name=record.get("hall")).exclude(**{limit.field: None})
        typed = record["replaces"]
        stored = runs.values_list(limit.field, flat=True).distinct()
        alike = [figure for figure in stored if amount(figure, limit.unit) == amount(typed, limit.unit)]
        return record | {"replaces": min(alike, key=lambda figure: abs(figure - typed), default=typed)}
