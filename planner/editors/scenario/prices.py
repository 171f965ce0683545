"""The prices of the servers and racks that a question's builds use. They belong to the site."""

import hashlib

from django import forms
from django.http import QueryDict

from inventory.sitefile.catalogue import CATALOGUE, copy_for_site, display_name
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import sources_of
from inventory.store.edits import Edit, Entry
from planner.editors.scenario.hardware import FIELDS, Hardware
from planner.ui.forms import MoneyField

# By table and name. None is no price.
Prices = dict[tuple[str, str], float | None]
WHAT = {"server_profiles": "One server", "rack_types": "One empty rack"}


class PricesForm(forms.Form):
    """`typed` are the prices that were entered before the page was drawn again."""

    def __init__(
        self, data: QueryDict | None, builds: list[Record], hardware: Hardware, typed: Prices, currency: str
    ) -> None:
        self.hardware, self.subjects = hardware, dict[str, tuple[str, str]]()
        used = [(table, build.get(field, "")) for build in builds for table, field in FIELDS.items()]
        fields, sent = dict[str, forms.Field](), QueryDict(mutable=True)
        for table, name in dict.fromkeys(used):
            if record := hardware[table].get(name):
                # Named after its hardware, so that a price never passes to the server that is chosen in its place.
                key = f"price-{hashlib.sha256(f'{table}/{name}'.encode()).hexdigest()[:12]}"
                self.subjects[key] = table, name
                source = sources_of(record).get("price")
                fields[key] = field = MoneyField(
                    currency=currency,
                    label=f"{display_name(name)} ({currency})",
                    help_text=f"{WHAT[table]}." + (f" From the catalogue: {source}." if source else ""),
                    initial=typed.get((table, name), record.get("price")),
                    required=False,
                )
                sent[key] = (data or QueryDict()).get(key, field.prepare_value(field.initial) or "")
        super().__init__(None if data is None else sent)
        self.fields.update(fields)

    def changes(self) -> Prices:
        prices = {subject: self.cleaned_data[key] for key, subject in self.subjects.items()}
        return {key: price for key, price in prices.items() if price != self.hardware[key[0]][key[1]].get("price")}


def set_prices(inventory: Edit, prices: Prices) -> None:
    zones = [entry.record for entry in inventory.entries["cooling_zones"]]
    for (table, name), price in prices.items():
        entry = next((entry for entry in inventory.entries[table] if entry.record["name"] == name), None)
        if entry is None and name in CATALOGUE[table]:
            entry = Entry(copy_for_site(CATALOGUE[table][name], zones))
            inventory.entries[table].append(entry)
        if entry:
            entry.record = entry.record | {"price": price}
