"""The one short form of a request, and that of a hold."""

from collections.abc import Mapping
from typing import Any

from django import forms

from inventory.sitefile.catalogue import CATALOGUE, display_name
from inventory.sitefile.fields import Record
from inventory.sitefile.lineups import LINEUPS
from inventory.sitefile.sizes import MAX_NAME_LENGTH, MAX_NUMBER, MAX_WIDTH_POSITIONS
from planner.accounts.units.fields import AmountField
from planner.planning import requests
from planner.ui.forms import PercentField

MOST_RACKS = 2_000
GROUPS = {"build": "GPU racks", "lineup": "Lineups", "support": "Support racks"}
OF_A_RACK = ("name", "power_kw", "weight_kg", "width_positions", "liquid_share")


class DayInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class RequestForm(forms.Form):
    count = forms.IntegerField(label="How many", min_value=1, max_value=MOST_RACKS)
    what = forms.ChoiceField(label="Of what")
    servers = forms.IntegerField(
        label="Servers in each rack",
        required=False,
        min_value=1,
        max_value=MAX_NUMBER,
        widget=forms.NumberInput({"placeholder": "As many as fit"}),
    )
    name = forms.CharField(
        label="Called", required=False, max_length=100, widget=forms.TextInput({"placeholder": "storage"})
    )
    power_kw = AmountField(label="Power of each", unit="kW", required=False, span=(0, MAX_NUMBER))
    weight_kg = AmountField(label="Weight of each", unit="kg", required=False, span=(0, MAX_NUMBER))
    width_positions = forms.IntegerField(
        label="Width in positions", required=False, initial=1, min_value=1, max_value=MAX_WIDTH_POSITIONS
    )
    liquid_share = PercentField(
        label="Heat to liquid (%)", required=False, initial=0, min_value=0, max_value=100, help_text="0 if air-cooled."
    )
    scope = forms.ChoiceField(label="How close", choices=list(requests.SCOPES.items()))
    need_by = forms.DateField(
        label="Needed by", required=False, widget=DayInput(), input_formats=["%Y-%m-%d"], help_text="Empty for now."
    )
    scenario = forms.TypedChoiceField(label="By the rules of", required=False, coerce=int, empty_value=None)

    def __init__(self, data: Any = None, *, scenarios: Mapping[int, Record], one_site: bool, **options: Any) -> None:
        super().__init__(data, **options)
        groups = {
            label: {
                f"{kind}:{name}": display_name(name)
                for each in scenarios.values()
                for name in requests.names_in(each, kind)
            }
            for kind, label in GROUPS.items()
        }
        servers = {f"server_profile:{name}": display_name(name) for name in CATALOGUE["server_profiles"]}
        groups["Anything else"] = {"rack:": "Another kind of rack…"}
        groups["GPU racks of the catalogue"] = servers
        groups["Lineups of the catalogue"] = {f"catalogue_lineup:{key}": each.title for key, each in LINEUPS.items()}
        self.fields["what"].choices = [(label, list(each.items())) for label, each in groups.items() if each]  # type: ignore[attr-defined]
        if one_site and len(scenarios) > 1:
            names = [(pk, record.get("name", "Scenario")) for pk, record in scenarios.items()]
            self.fields["scenario"].choices = [("", "The latest scenario that has it"), *names]  # type: ignore[attr-defined]
        else:
            del self.fields["scenario"]

    @staticmethod
    def initial_of(asked: Record) -> Record:
        """To ask again."""
        kind = next(kind for kind in requests.KINDS if kind in asked)
        return asked | asked.get("rack", {}) | {"what": f"{kind}:{'' if kind == 'rack' else asked[kind]}"}

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("what") == "rack:" and values.get("power_kw") is None and "power_kw" not in self.errors:
            self.add_error("power_kw", "Give what one rack draws.")
        return values

    def asked(self) -> Record:
        """Without the fields that are hidden for this kind."""
        values = self.cleaned_data
        kind, _, name = values["what"].partition(":")
        asked = {"count": values["count"], "scope": values["scope"], kind: name}
        if kind == "rack":
            given = {field: values[field] for field in OF_A_RACK if values[field] not in (None, "")}
            asked["rack"] = {"name": requests.ANY_RACK} | given
        if kind in ("build", "server_profile") and values["servers"]:
            asked["servers"] = values["servers"]
        return asked | ({"need_by": values["need_by"].isoformat()} if values["need_by"] else {})


class OptionForm(forms.Form):
    option = forms.IntegerField(widget=forms.HiddenInput)


class HoldForm(OptionForm):
    purpose = forms.CharField(
        label="Hold it for", max_length=MAX_NAME_LENGTH, widget=forms.TextInput({"placeholder": "A project or a team"})
    )
    until = forms.DateField(label="Until", widget=DayInput(), input_formats=["%Y-%m-%d"])
