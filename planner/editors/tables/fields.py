"""Form fields for the inventory. A site may have thousands of power nodes, so few names are listed and many typed."""

from functools import cache
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE, display_name
from inventory.sitefile.fields import Field, Kind
from inventory.sitefile.schema import TABLES
from planner.editors.tables.queries import rows_of
from planner.ui.forms import DEFAULT_CURRENCY, form_field

MOST_NAMES_LISTED = 150
LEAST_SLOTS = 4


class Slots(forms.Widget):
    """A list of names as one control for each, and at least one to spare."""

    def __init__(self, slot: forms.Widget, label: str) -> None:
        super().__init__()
        self.slot, self.label = slot, label

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return data.getlist(name)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        names = [each for each in value or () if each]
        names += [""] * max(1, LEAST_SLOTS - len(names))
        further = [{"id": f"{attrs['id']}_{n}", "aria-label": f"{self.label} {n}"} for n in range(2, len(names) + 1)]
        slots = zip(names, [{}, *further], strict=True)
        controls = ((self.slot.render(name, each, attrs | own, renderer),) for each, own in slots)
        return format_html('<div class="slots">{}</div>', format_html_join("", "{}", controls))


class NamesField(forms.Field):
    def to_python(self, value: Any) -> list[str]:
        return [name.strip() for name in value or () if name.strip()]


class FieldMaker:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._names = cache(self._first_names)

    def __call__(self, field: Field) -> forms.Field:
        made = form_field(field, {}, self.site.currency or DEFAULT_CURRENCY)
        options: dict[str, Any] = {"label": made.label, "help_text": made.help_text, "required": False}
        if field.reference and field.kind is Kind.LIST:
            return NamesField(widget=Slots(self._name_widget(field), field.label), **options)
        if field.reference:
            return forms.CharField(widget=self._name_widget(field), **options)
        if field.kind is Kind.CHOICE:
            # Blank and the default differ: some circuits must state their voltage basis.
            blank = f"Default ({field.default})" if field.default else ""
            return forms.ChoiceField(choices=[("", blank), *((each, each) for each in field.choices)], **options)
        return made

    def _name_widget(self, field: Field) -> forms.Widget:
        names = self._names(field.reference)
        if len(names) <= MOST_NAMES_LISTED:
            offered = dict.fromkeys([*names, *CATALOGUE.get(field.reference, ())])
            return forms.Select(choices=[("", ""), *((name, display_name(name)) for name in offered)])
        address = reverse("record-names", args=[self.site.pk, field.reference])
        return forms.TextInput({"data-suggest": address, "autocomplete": "off", "placeholder": "Type to search"})

    def _first_names(self, table: str) -> list[str]:
        return list(rows_of(self.site, TABLES[table]).values_list("name", flat=True)[: MOST_NAMES_LISTED + 1])
