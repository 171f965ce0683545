"""What may be chosen for a replay, in the API and on its page."""

from typing import Any

from django import forms
from rest_framework import serializers

from inventory.sitefile.sizes import MAX_NUMBER

OPTIONS: dict[str, dict[str, Any]] = {
    "days": {"label": "Days", "initial": 90, "min_value": 1, "max_value": 3650},
    "runs": {"label": "Runs", "initial": 50, "min_value": 1, "max_value": 1000},
    "seed": {"label": "Seed", "initial": 0, "min_value": 0, "max_value": MAX_NUMBER},
    "spares": {"label": "Hot spares", "min_value": 0, "max_value": MAX_NUMBER},
}


class ReplayOptions(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: serializers.IntegerField(required=False, **keywords) for name, keywords in OPTIONS.items()}

    def to_internal_value(self, data: Any) -> Any:
        if unknown := [name for name in data if name not in OPTIONS] if isinstance(data, dict) else []:
            raise serializers.ValidationError(dict.fromkeys(unknown, f"A replay takes {', '.join(OPTIONS)}."))
        return super().to_internal_value(data)


class ReplayForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.update({name: forms.IntegerField(required=False, **keywords) for name, keywords in OPTIONS.items()})
        self.fields["spares"].widget.attrs["placeholder"] = "as needed"

    def options(self) -> dict[str, int]:
        return {name: value for name, value in self.cleaned_data.items() if value is not None}
