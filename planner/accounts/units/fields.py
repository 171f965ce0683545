"""A form field that shows and takes an amount in the page's unit, and cleans to the stored one."""

import math
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from django import forms
from django.utils.functional import lazy
from django.utils.html import format_html
from django.utils.safestring import SafeString

from planner.accounts.units.conversion import shown

# The fewest decimals that a field shows, by unit.
PLACES = {"ft": 2}
LEAST_DIGITS = 3
# A length in whole feet is exactly so many decimals of a metre.
EXACT_PLACES = 4
LONGEST = 15


class Typed(str):
    """What stands in a field. `stored` is the figure that the page first filled it from."""

    stored = ""

    @classmethod
    def of(cls, text: str, stored: str) -> "Typed":
        typed = cls(text)
        typed.stored = stored
        return typed


def stored_name(name: str) -> str:
    return f"{name}-stored"


def to_stored(value: float, unit: str) -> float:
    """The shortest figure in `unit` that a page shows as `value`: 6,614 lb is 3,000 kg."""
    factor, name = shown(1, unit)
    if name == unit or not 0 < abs(value) < 10**LONGEST:
        return value
    exact = value / factor
    if math.isclose(exact, round(exact, EXACT_PLACES), rel_tol=1e-13):
        return round(exact, EXACT_PLACES)
    typed = Decimal(str(value)).normalize()
    places = max(_places(value, name), -int(typed.as_tuple().exponent))
    candidates = (round(exact, digits) for digits in range(LONGEST))
    return next((each for each in candidates if abs(each * factor - value) < 0.5 * 10**-places), exact)


def to_shown(value: float, unit: str) -> Decimal:
    """As a field shows a stored figure. What was typed with a decimal or two more keeps them."""
    converted, name = shown(value, unit)
    if name == unit or not 0 < abs(converted) < 10**LONGEST:
        return Decimal(str(converted)).normalize()
    least = _places(converted, name)
    steps = (Decimal(10) ** -places for places in range(least, least + 3))
    spellings = [Decimal(str(converted)).quantize(step, ROUND_HALF_UP).normalize() for step in steps]
    return next((each for each in spellings if to_stored(float(each), unit) == value), spellings[0])


def _places(value: float, name: str) -> int:
    return max(PLACES.get(name, 0), LEAST_DIGITS - 1 - math.floor(math.log10(abs(value))))


class AmountInput(forms.NumberInput):
    """A converted figure is rounded, so a hidden input carries the stored one."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        text = data.get(name)
        return Typed.of(text, data.get(stored_name(name), "")) if isinstance(text, str) else text

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        control = super().render(name, value, attrs, renderer)
        if not (isinstance(value, Typed) and value.stored):
            return control
        return format_html('{}<input type="hidden" name="{}" value="{}">', control, stored_name(name), value.stored)


class AmountField(forms.FloatField):
    """`unit`, `initial` and `span` are in the site file's unit. The label gains the unit that the page shows."""

    widget = AmountInput

    def __init__(self, *, unit: str, label: str, span: tuple[float, float] | None = None, **options: Any) -> None:
        self.unit, self.span = unit, span
        # Lazy, since a field that a form declares is made once, for readers of either system.
        titled = lazy(lambda: f"{label} ({shown(None, unit)[1]})" if unit else label, str)()
        super().__init__(label=titled, **options)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int | float) or shown(None, self.unit)[1] == self.unit:
            return value
        return Typed.of(f"{to_shown(value, self.unit):f}", str(value))

    def clean(self, value: Any) -> float | None:
        if (typed := super().clean(value)) is None:
            return None
        figure = self._untouched(value, typed)
        figure = to_stored(typed, self.unit) if figure is None else figure
        if self.span and not self.span[0] <= figure <= self.span[1]:
            least, most = (f"{to_shown(end, self.unit):,f}" for end in self.span)
            raise forms.ValidationError(f"Give from {least} to {most} {shown(None, self.unit)[1]}".strip() + ".")
        return figure

    def _untouched(self, value: Any, typed: float) -> float | None:
        stored = forms.FloatField(required=False).clean(value.stored) if isinstance(value, Typed) else None
        return stored if stored is not None and float(to_shown(stored, self.unit)) == typed else None
