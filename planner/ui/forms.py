"""Forms made from the site file's schema. They only convert: the schema's validation judges the result."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict

from inventory.files.money import typed_amount
from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import CURVES, Field, Kind, Record, Table
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import SITE
from inventory.sitefile.values import whole_if_can
from planner.accounts.units.conversion import with_units
from planner.accounts.units.fields import AmountField
from planner.planning.questions import DEFAULT_SECONDS, MOST_SECONDS
from planner.ui.wording import in_per_cent, in_words, sentence_of

# For each table that fields refer to, the names to choose from.
Names = Mapping[str, Sequence[str]]

DEFAULT_CURRENCY = SITE.by_name["currency"].default
UNSHOWN = ("external_id", "sources")
CHOICE_LABELS = {
    "kind": {"infiniband": "InfiniBand", "roce": "RoCE"},
    "leaf_location": {"gpu_rack": "In the GPU racks", "network_rack": "In network racks"},
    "location": {"site": "On the site", "outside": "Outside the halls"},
    "objective": {
        "gpus": "Most GPUs",
        "throughput": "Most training throughput",
        "racks": "Most GPU racks",
        "target": "Target GPUs in least space",
        "orders": "The orders, and nothing else",
        "cost": "Target or demand at least cost",
    },
    "existing_load": {"stated": "At what they state", "measured": "At what was measured"},
    "limit": {
        "hall_power_kw": "Hall power budget",
        "hall_cooling_kw": "Hall cooling budget",
        "node_capacity_kw": "Power node capacity",
        "node_failover_kw": "Node failover capacity",
        "zone_capacity_kw": "Cooling zone capacity",
        "zone_capacity_cfm": "Zone airflow",
        "zone_capacity_lpm": "Zone coolant flow",
    },
    "draw": {"peak": "Peak", "typical": "Typical"},
}


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


class TimeLimitForm(forms.Form):
    time_limit = forms.FloatField(
        label="Time limit (s)",
        initial=DEFAULT_SECONDS,
        min_value=1,
        max_value=MOST_SECONDS,
        widget=forms.NumberInput({"aria-label": "Time limit in seconds"}),
    )


class PercentField(forms.DecimalField):
    """Shows a share of 0.05 as 5."""

    def prepare_value(self, value: Any) -> Any:
        return f"{(Decimal(str(value)) * 100).normalize():f}" if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else float(percent / 100)


class DateField(forms.CharField):
    """The browser shows it as its user writes dates, and sends it in ISO order."""

    widget = forms.TextInput({"type": "date"})


class MoneyField(forms.CharField):
    """Takes $1.2M or 1 200 000 €. With no `currency`, a sign is not checked."""

    widget = forms.TextInput({"class": "figure"})

    def __init__(self, *, currency: str, **options: Any) -> None:
        super().__init__(**options)
        self.currency = currency

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int | float):
            return value
        text = f"{Decimal(str(value)).normalize():,f}"
        # Three decimals would read back as thousands.
        return f"{text}0" if len(text.partition(".")[2]) == 3 else text

    def clean(self, value: Any) -> float | None:
        if not (text := super().clean(value)):
            return None
        try:
            return whole_if_can(float(typed_amount(text, self.currency)))
        except OverflowError as error:
            raise forms.ValidationError("This is far too large.") from error
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class ListField(forms.CharField):
    """`a|b`, as in a spreadsheet's cell."""

    def prepare_value(self, value: Any) -> Any:
        return "|".join(map(self.spell, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        return [self.read(item.strip()) for item in super().clean(value).split("|") if item.strip()]

    def spell(self, item: Any) -> str:
        return item

    def read(self, text: str) -> Any:
        return text


class CurveField(ListField):
    def __init__(self, *, pairs: str, **options: Any) -> None:
        super().__init__(**options)
        self.pairs = pairs

    def spell(self, item: Any) -> str:
        return ":".join(map(str, item))

    def read(self, text: str) -> Any:
        try:
            return [float(number) for number in text.split(":")]
        except ValueError as error:
            raise forms.ValidationError(f"Write pairs of {self.pairs}.") from error


def help_of(field: Field) -> str:
    """A form takes a share in per cent. Someone who copied 0.8 from the help would give a hundredth of it."""
    text = field.help.replace("`", "").replace("_", " ")
    return in_per_cent(text) if field.kind is Kind.SHARE else text


def form_field(field: Field, names: Names, currency: str = "") -> forms.Field:
    unit = "%" if field.kind is Kind.SHARE else currency if field.money else field.unit
    options: dict[str, Any] = {
        "label": f"{field.label} ({unit})" if unit else field.label,
        "help_text": with_units(help_of(field)),
        "required": False,
    }
    if field.kind is Kind.BOOL:
        return forms.BooleanField(initial=field.default, **options)
    if field.choices or field.reference in names:
        labels = CHOICE_LABELS.get(field.name, {})
        choices = [(name, labels.get(name, display_name(name))) for name in field.choices or names[field.reference]]
        if field.kind is Kind.LIST:
            return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **options)
        return forms.ChoiceField(
            choices=choices if field.default else [("", ""), *choices], initial=field.default, **options
        )
    if field.kind is Kind.SHARE:
        made: forms.Field = PercentField(min_value=0, max_value=100, **options)
    elif field.money:
        made = MoneyField(currency=currency, **options)
    elif field.kind is Kind.CURVE:
        made = CurveField(pairs=CURVES[field.name].pairs, **options)
    elif field.kind is Kind.NUMBER:
        made = AmountField(unit=unit, label=field.label, help_text=options["help_text"], required=False)
    elif field.kind is Kind.TEXT:
        made = forms.CharField(widget=forms.Textarea({"rows": 3}), **options)
    else:
        plain = {
            Kind.NAME: forms.CharField,
            Kind.DATE: DateField,
            Kind.COUNT: forms.IntegerField,
            Kind.LIST: ListField,
        }
        made = plain.get(field.kind, forms.FloatField)(**options)
    if field.default is not None:
        made.widget.attrs["placeholder"] = made.prepare_value(field.default)
    if field.reference:
        made.widget.attrs["list"] = f"names-of-{field.reference}"
    return made


class RecordForm(forms.Form):
    """One record of a table. What the form does not show, such as `x_` fields, travels in a hidden field."""

    kept = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(
        self,
        data: Any = None,
        *,
        table: Table,
        names: Names,
        initial: Record | None = None,
        currency: str = "",
        **kwargs: Any,
    ) -> None:
        shown = {field.name: form_field(field, names, currency) for field in table.fields if field.name not in UNSHOWN}
        kept = {name: value for name, value in (initial or {}).items() if name not in shown}
        super().__init__(data, initial=(initial or {}) | {"kept": kept or None}, **kwargs)
        self.table = table
        self.fields.update(shown)
        for field in shown.values():
            field.widget.attrs["aria-label"] = field.label

    def record(self) -> Record:
        """Without blanks, and without what merely repeats a default."""
        values, fields = self.cleaned_data, self.table.by_name
        given = {
            name: value
            for name, value in values.items()
            if name in fields and value not in (None, "", []) and value != fields[name].default
        }
        return (values["kept"] if isinstance(values["kept"], dict) else {}) | given

    def show_problems(self, problems: Iterable[InputProblem]) -> None:
        for problem in problems:
            if problem.table == self.table.name and problem.field in self.fields:
                self.add_error(problem.field, sentence_of(problem))
            else:
                self.add_error(None, in_words(problem))
