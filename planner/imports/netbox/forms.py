from typing import Any

from django import forms
from django.db.models import QuerySet

from inventory.models import Site


class AddressForm(forms.Form):
    address = forms.CharField(
        max_length=500,
        required=False,
        widget=forms.URLInput({"placeholder": "https://netbox.example.com"}),
        help_text="Tokens are sent here and nowhere else. Leave it empty to turn pulls off.",
    )


class PullForm(forms.Form):
    token = forms.CharField(
        label="Your NetBox API token",
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="A read-only token is enough. It is used for this pull, and is not kept.",
    )
    netbox_site = forms.CharField(label="NetBox site", required=False, max_length=200, help_text="Its name or slug.")
    site = forms.ModelChoiceField(
        Site.objects.none(),
        label="Import into",
        required=False,
        empty_label="A new site",
        help_text="You see a preview before anything is saved.",
    )

    def __init__(self, *arguments: Any, sites: QuerySet[Site], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["site"].queryset = sites  # type: ignore[attr-defined]

    def offer_sites(self, names: list[str]) -> None:
        field = self.fields["netbox_site"]
        field.widget, field.help_text = forms.Select(choices=[(name, name) for name in sorted(names)]), ""
