"""Rows of the timeline. They take dates and figures as people write them, typed or pasted."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.files import dates
from inventory.files.asking import size_of, written_amount
from inventory.files.everyday import choice_meant
from inventory.files.numbers import parse_written
from inventory.sitefile.fields import Kind, Record, Table
from inventory.sitefile.overrides import DATED_LIMITS, LIMITS
from inventory.sitefile.problems import did_you_mean, shown
from inventory.sitefile.values import whole_if_can
from planner.editors.scenario.pasting import Texts, pasted_rows
from planner.ui import rows as plain
from planner.ui.forms import CHOICE_LABELS, Names, RecordForm
from planner.ui.wording import sentence_of

DATE_ORDER, AMBIGUOUS = "date-order", "ambiguous"
# For each table of places, the limit that is meant where none is chosen.
USUAL_LIMITS = {"halls": "hall_power_kw", "power_nodes": "node_capacity_kw", "cooling_zones": "zone_capacity_kw"}
PLACE_FIELDS = {LIMITS[name].needs[0] for name in DATED_LIMITS}
ERRORS_SHOWN = 5


class DayField(forms.CharField):
    widget = forms.TextInput({"placeholder": "Q2 2027, or a day", "class": "day"})

    def __init__(self, order: str, **options: Any) -> None:
        super().__init__(required=False, **options)
        self.order = order

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        try:
            return dates.read_day(text, self.order).isoformat() if text else ""
        except dates.AmbiguousDate as error:
            raise forms.ValidationError(str(error), AMBIGUOUS) from error
        except ValueError as error:
            raise forms.ValidationError(f"{error} {dates.EXAMPLES}") from error


class CountField(forms.CharField):
    """1,680 and 1.680 are both thousands, since a count has no decimals."""

    widget = forms.TextInput({"inputmode": "numeric", "class": "figure"})

    def clean(self, value: Any) -> int | None:
        if not (text := super().clean(value)):
            return None
        written = parse_written(text)
        count = max(written.readings.values()) if written else None
        if (
            not written
            or count is None
            or written.rest.casefold() not in ("", "gpus", "servers")
            or count != int(count)
        ):
            raise forms.ValidationError("Write a whole number.")
        return int(count)


class DatedRow(RecordForm):
    """`orders` gives the order of day and month in each column. `known` has the site's names, by table."""

    def __init__(self, data: Any = None, *, orders: Mapping[str, str], known: Names, **options: Any) -> None:
        super().__init__(data, **options)
        self.known = known
        for field in self.table.fields:
            old = self.fields[field.name]
            same: dict[str, Any] = {"label": old.label, "help_text": old.help_text}
            if field.kind is Kind.DATE:
                self.fields[field.name] = DayField(orders.get(field.name, ""), **same)
            elif field.kind is Kind.COUNT:
                self.fields[field.name] = CountField(required=False, **same)
            self.fields[field.name].widget.attrs |= old.widget.attrs

    def clean(self) -> Record:
        """A new row's name, and its place in the table, are made from these."""
        missing = [field.name for field in self.table.required if self.cleaned_data.get(field.name, 0) in (None, "")]
        if any(self.cleaned_data.get(name) not in (None, "") for name in self.table.by_name):
            for name in missing:
                self.add_error(name, "It is missing.")
        return self.cleaned_data

    def check_name(self, field: str, name: str, names: Sequence[str], what: str) -> bool:
        if name not in names:
            self.add_error(field, f"The site has no {what} '{shown(name)}'. {did_you_mean(name, names)}".strip())
        return name in names


class LimitRow(DatedRow):
    """A tranche or an upgrade: one name for its place, and an amount in any unit of its limit."""

    def __init__(self, data: Any = None, *, table: Table, initial: Record | None = None, **options: Any) -> None:
        self.amount = "value" if "value" in table.by_name else "adds"
        record = {name: value for name, value in (initial or {}).items() if name not in PLACE_FIELDS}
        if initial and (limit := LIMITS.get(initial.get("limit", ""))):
            figure = f"{Decimal(str(initial[self.amount])).normalize():f}"
            record |= {"place": initial[limit.needs[0]], self.amount: f"{figure} {limit.unit}"}
        super().__init__(data, table=table, initial=record, **options)
        choice: Any = self.fields["limit"]
        choice.choices = [("", "Its kW"), *choice.choices[1:]]
        self.fields[self.amount].widget.attrs |= {"placeholder": "Such as 2 MW", "class": "figure"}
        self.fields["place"].widget.attrs["list"] = "names-of-places"
        self.figures: Record = {}

    def clean(self) -> Record:
        values = super().clean()
        if values.get("place") and "limit" in values and (name := self._limit(values["place"], values["limit"])):
            self.figures = {"limit": name, LIMITS[name].needs[0]: values["place"]}
            try:
                if values.get(self.amount):
                    self.figures[self.amount] = _amount(values[self.amount], LIMITS[name].unit)
            except ValueError as error:
                self.add_error(self.amount, f"{error} Write it like 1500 {LIMITS[name].unit}.")
        return values

    def _limit(self, place: str, chosen: str) -> str:
        if chosen:
            what = LIMITS[chosen].needs[0].replace("_", " ")
            return chosen if self.check_name("place", place, self.known[LIMITS[chosen].table], what) else ""
        meant = [limit for table, limit in USUAL_LIMITS.items() if place in self.known[table]]
        if len(meant) > 1:
            self.add_error("limit", "Several things have that name. Choose the limit.")
        elif not meant:
            names = [name for table in USUAL_LIMITS for name in self.known[table]]
            self.check_name("place", place, names, "hall, power node or cooling zone")
        return meant[0] if len(meant) == 1 else ""

    def record(self) -> Record:
        return {name: value for name, value in super().record().items() if name != "place"} | self.figures

    def show_problems(self, problems: Any) -> None:
        for problem in problems:
            if problem.field in PLACE_FIELDS:
                self.add_error("place", sentence_of(problem))
            else:
                super().show_problems([problem])


def _amount(text: str, unit: str) -> float:
    amount, given = written_amount(text)
    if not given and unit != "kW":  # Pages show flows in the reader's own unit, so a bare figure could be in either.
        raise ValueError("It needs its unit.")
    if not abs(amount) < 10**15:
        raise ValueError("This is far too large.")
    return whole_if_can(float(amount if given in ("", unit) else round(amount * size_of(given, unit), 6)))


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 2, "placeholder": "One name to a line", "aria-label": "Racks"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in re.split(r"\r?\n", super().clean(value)) if line.strip()]


class RetiringRow(DatedRow):
    """The racks that leave on one day."""

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["racks"] = LinesField(label="Racks", required=False)

    def clean(self) -> Record:
        names = self.known["racks"]
        for name in sorted(set(self.cleaned_data.get("racks", ())).difference(names))[:ERRORS_SHOWN]:
            self.check_name("racks", name, names, "rack")
        if self.cleaned_data.get("racks") and self.cleaned_data.get("date") == "":
            self.add_error("date", "It is missing.")
        return self.cleaned_data


class DatedRows(plain.Rows):
    """A pasted row fills in the typed one with the same `key`, or else is added."""

    def __init__(
        self,
        table: Table,
        records: list[Record],
        names: Names,
        data: QueryDict | None,
        *,
        key: Callable[[Record], Any],
        **options: Any,
    ) -> None:
        self.key, self.options, self.names = key, options, names
        self.answer, self.text = ((data or QueryDict()).get(name, "") for name in (DATE_ORDER, f"paste-{table.name}"))
        self.paste_errors: list[forms.ValidationError] = []
        typed = [_typed(table, name, data) for name in table.by_name]
        super().__init__(table, records, names, data, orders=self._orders(table, typed), **options)

    def _orders(self, table: Table, columns: list[list[str]]) -> dict[str, str]:
        dated = [
            (field.name, texts) for field, texts in zip(table.fields, columns, strict=True) if field.kind is Kind.DATE
        ]
        return {name: dates.order_of(texts, self.answer) for name, texts in dated}

    @cached_property
    def pasted(self) -> list[Record]:
        try:
            rows = pasted_rows(self.table, self.text) if self.text.strip() else []
        except ValueError as error:
            self.paste_errors.append(forms.ValidationError(str(error)))
            return []
        orders = self._orders(self.table, [[row.get(name, "") for row in rows] for name in self.table.by_name])
        options = {name: value for name, value in self.options.items() if name != "row"}
        records = []
        for number, texts in enumerate(rows, 1):
            form = self.options["row"](
                self._chosen(texts), table=self.table, names=self.names, orders=orders, **options
            )
            for name, errors in form.errors.as_data().items():
                place = f"Row {number}, {self.table.by_name[name].label} '{shown(texts.get(name, ''))}'"
                self.paste_errors += [
                    forms.ValidationError(f"{place}: {each.messages[0]}", each.code) for each in errors
                ]
            if len(self.paste_errors) >= ERRORS_SHOWN:
                break
            records.append(form.record())
        return [] if self.paste_errors else list(filter(None, records))

    def _chosen(self, texts: Texts) -> Texts:
        """A limit in everyday words, or in those of the form."""
        if not (text := texts.get("limit")):
            return texts
        labelled = {label.casefold(): name for name, label in CHOICE_LABELS["limit"].items()}
        return texts | {"limit": choice_meant(self.table.by_name["limit"], text) or labelled.get(text.casefold(), text)}

    def is_valid(self) -> bool:
        is_typed_well, pasted = super().is_valid(), self.pasted
        if pasted and (self.too_long or len(self.entries()) > plain.MOST_ROWS):
            self.paste_errors.append(forms.ValidationError(f"Import more than {plain.MOST_ROWS} rows as a file."))
        return is_typed_well and not self.paste_errors

    def is_ambiguous(self) -> bool:
        errors = [each for form in self.formset for errors in form.errors.as_data().values() for each in errors]
        return any(each.code == AMBIGUOUS for each in (*errors, *self.paste_errors))

    def entries(self) -> list[tuple[Record, RecordForm | None]]:
        entries: list[tuple[Record, RecordForm | None]] = [(form.record(), form) for form in self.filled]
        return self.with_pasted(entries)

    def with_pasted(self, entries: list[tuple[Record, RecordForm | None]]) -> list[tuple[Record, RecordForm | None]]:
        """Two pasted rows with one key both stay, for validation to find."""
        typed = {self.key(record): index for index, (record, _) in enumerate(entries)}
        for record in self.pasted:
            if (index := typed.pop(self.key(record), None)) is None:
                entries.append((record, None))
            else:
                entries[index] = (entries[index][0] | record, None)
        return entries

    def value(self) -> list[Record]:
        return super().value() if self.too_long else [record for record, _ in self.entries()]

    def form_of(self, index: int) -> RecordForm | None:
        entries = self.entries()
        return entries[index][1] if index < len(entries) else None


class PeriodRows(DatedRows):
    def entries(self) -> list[tuple[Record, RecordForm | None]]:
        return sorted(super().entries(), key=lambda entry: entry[0].get("start", ""))


class RetiringRows(DatedRows):
    def with_pasted(self, entries: list[tuple[Record, RecordForm | None]]) -> list[tuple[Record, RecordForm | None]]:
        """A pasted rack leaves the day that it had."""
        moved = {name for record in self.pasted for name in record.get("racks", ())}
        days: dict[str, list[str]] = {}
        for record, _ in entries:
            days.setdefault(record.get("date", ""), []).extend(n for n in record.get("racks", ()) if n not in moved)
        for record in self.pasted:
            days.setdefault(record.get("date", ""), []).extend(record.get("racks", ()))
        return [({"date": day, "racks": racks}, None) for day, racks in sorted(days.items()) if racks]


def _typed(table: Table, field: str, data: QueryDict | None) -> list[str]:
    pattern = re.compile(rf"{table.name}-\d+-{field}")
    return [str(text) for name, text in (data or {}).items() if pattern.fullmatch(name)]
