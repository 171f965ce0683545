"""The kind of rack that the portfolio counts."""

from typing import Any

from django import forms

from inventory.sitefile.catalogue import CATALOGUE, display_name
from inventory.sitefile.fields import Record
from inventory.sitefile.sizes import MAX_NUMBER
from planner.accounts.units.fields import AmountField
from planner.planning import room
from planner.ui.forms import PercentField

OTHER = "rack:"


class KindForm(forms.Form):
    what = forms.ChoiceField(
        label="Count racks of",
        choices=[
            *((f"server_profile:{name}", display_name(name)) for name in CATALOGUE["server_profiles"]),
            (OTHER, "Another kind of rack…"),
        ],
        initial=f"server_profile:{room.USUAL_KIND['server_profile']}",
    )
    servers = forms.IntegerField(
        label="Servers in each",
        required=False,
        min_value=1,
        max_value=1000,
        widget=forms.NumberInput({"placeholder": "As usual"}),
    )
    power_kw = AmountField(label="Power of each", unit="kW", required=False, span=(0, MAX_NUMBER))
    weight_kg = AmountField(label="Weight of each", unit="kg", required=False, span=(0, MAX_NUMBER))
    liquid_share = PercentField(label="Heat to liquid (%)", required=False, initial=0, min_value=0, max_value=100)

    def clean(self) -> dict[str, Any]:
        for field in ("power_kw", "weight_kg") if self.cleaned_data.get("what") == OTHER else ():
            if self.cleaned_data.get(field) is None and field not in self.errors:
                self.add_error(field, "Give this for one rack.")
        return self.cleaned_data

    def kind(self) -> Record:
        if not self.is_valid():
            return room.USUAL_KIND
        values = self.cleaned_data
        if values["what"] == OTHER:
            return {field: values[field] or 0 for field in ("power_kw", "weight_kg", "liquid_share")}
        return room.kind_of(values["what"].partition(":")[2], values["servers"])
