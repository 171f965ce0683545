"""A table of a scenario as rows of a form."""

from typing import Any

from django import forms
from django.http import QueryDict

from inventory.sitefile.schema import Record, Table
from planner.ui.forms import Names, RecordForm
from planner.ui.links import title_of

# A longer table, such as the pins of a whole hall, would make the page slow. It is kept or cleared as a whole.
MOST_ROWS = 200


class Rows:
    """One of the scenario's tables. `options` go to the form of each row."""

    def __init__(
        self,
        table: Table,
        records: list[Record],
        names: Names,
        data: QueryDict | None,
        *,
        row: type[RecordForm] = RecordForm,
        prefix: str = "",
        **options: Any,
    ) -> None:
        self.table, self.records = table, records
        self.title = title_of(table)
        self.too_long = len(records) > MOST_ROWS if data is None else f"too-long-{table.name}" in data
        self.cleared = data is not None and f"clear-{table.name}" in data
        self.formset = forms.formset_factory(row, extra=0, can_delete=True)(
            data,
            initial=None if self.too_long or data is not None else records,
            prefix=prefix or table.name,
            form_kwargs={"table": table, "names": names, "use_required_attribute": False} | options,
        )

    def is_valid(self) -> bool:
        return self.formset.is_valid()

    @property
    def filled(self) -> list[Any]:
        return [
            form for form in self.formset if form.cleaned_data and not form.cleaned_data["DELETE"] and form.record()
        ]

    def value(self) -> list[Record]:
        if self.too_long:
            return [] if self.cleared else self.records
        return [form.record() for form in self.filled]

    def form_of(self, index: int) -> RecordForm | None:
        """The row that gave this record of `value`."""
        filled = self.filled
        return filled[index] if index < len(filled) else None
