"""One NetBox object, whether it came as display text in a CSV, as YAML or from the REST API.

Fields have the REST API's names. A value is checked when it is asked for, so other sites' rows cannot stop an import.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from inventory.files.model import Origin
from inventory.files.numbers import parse_written
from inventory.files.units import POUND, find_unit
from inventory.sitefile.limits import MAX_HEIGHT_U, MAX_NUMBER, MAX_PROBLEMS
from inventory.sitefile.problems import Problem

# Display text, in English and German, that differs from NetBox's stored value by more than its case.
LABELS = {
    "aktiv": "active",
    "geplant": "planned",
    "reserviert": "reserved",
    "verfügbar": "available",
    "veraltet": "deprecated",
    "fehlgeschlagen": "failed",
    "primär": "primary",
    "single phase": "single-phase",
    "einphasig": "single-phase",
    "three phase": "three-phase",
    "dreiphasig": "three-phase",
    "frontseite": "front",
    "rückseite": "rear",
    **dict.fromkeys(("yes", "y", "ja", "wahr", "1", "x"), "true"),
    **dict.fromkeys(("no", "n", "nein", "falsch", "0"), "false"),
}
BLANKS = frozenset({"None", "None None", "—"})
UNNAMED = "Unnamed device"
KILOGRAMS = {"oz": POUND / 16}
UNIT_SPAN = re.compile(r"(\d{1,4})(?:\s*-\s*(\d{1,4}))?")


class Ref(NamedTuple):
    """Another object. CSV gives only its name."""

    name: str
    id: str | None = None


@dataclass(eq=False)
class Item:
    kind: str
    values: Mapping[str, Any]
    origin: Origin
    problems: list[Problem] = field(repr=False)

    @cached_property
    def id(self) -> str | None:
        return self.text("id").removesuffix(".0") or None

    @cached_property
    def name(self) -> str:
        name = self.text("model" if self.kind.endswith("-types") else "name")
        return "" if name == UNNAMED else name

    def raw(self, name: str) -> Any:
        value = self.values.get(name)
        if isinstance(value, dict):
            value = next((value[key] for key in ("value", "name", "model") if key in value), None)
        if isinstance(value, str):
            value = value.strip()
            return None if not value or (value in BLANKS and name != "name") else value
        return value

    def text(self, name: str) -> str:
        value = self.raw(name)
        if value is None or isinstance(value, list | dict):
            return ""
        return unicodedata.normalize("NFC", " ".join(str(value).split()))

    def ref(self, name: str) -> Ref | None:
        nested = self.values.get(name)
        netbox_id = nested.get("id") if isinstance(nested, dict) else None
        if isinstance(netbox_id, int | str):
            # Names become those of halls, racks and panels, so none may be empty.
            return Ref(self.text(name) or f"#{netbox_id}", str(netbox_id))
        text = self.text(name)
        return Ref(text) if text else None

    def nested(self, name: str) -> "Item":
        value = self.values.get(name)
        return Item(name, value if isinstance(value, dict) else {}, self.origin, self.problems)

    def children(self, name: str) -> list["Item"]:
        values = self.values.get(name)
        listed = values if isinstance(values, list) else []
        return [Item(name, child, self.origin, self.problems) for child in listed if isinstance(child, dict)]

    def word(self, name: str) -> str:
        """The stored value of a choice. Administrators can add statuses, so any word may come."""
        text = self.text(name).casefold()
        return LABELS.get(text, text)

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        word = self.word(name)
        if word and word not in choices:
            self.fault(name, f"This is not one of {', '.join(choices)}.", "Export in English or German.")
        return word if word in choices else None

    def flag(self, name: str) -> bool | None:
        word = self.choice(name, ("true", "false"))
        return None if word is None else word == "true"

    def number(self, name: str, unit: str = "") -> float | None:
        """In `unit`. A bare number is taken to be in it, unless the object states its own unit."""
        value = self.raw(name)
        if value is None:
            return None
        try:
            stated = {"kg": self.text("weight_unit"), "m": self.text("outer_unit")}.get(unit)
            return read_number(value, unit, stated)
        except ValueError as error:
            self.fault(name, str(error), "Correct it, or export the list from NetBox again.")
            return None

    def units(self, name: str) -> list[int]:
        """Rack units, which CSV writes as `1-10, 14`."""
        value = self.raw(name)
        parts = value if isinstance(value, list) else re.split("[,;]", self.text(name))
        spans = [UNIT_SPAN.fullmatch(str(part).strip()) if isinstance(part, str | int) else None for part in parts]
        units = {unit for span in spans if span for unit in range(int(span[1]), int(span[2] or span[1]) + 1)}
        if not units or not all(spans) or max(units) > MAX_HEIGHT_U:
            remedy = "Write them as 20-21. A spreadsheet may have turned them into a date."
            self.fault(name, "These are not rack units.", remedy)
            return []
        return sorted(units)

    def require(self, *names: str) -> bool:
        missing = [name for name in names if self.raw(name) is None]
        for name in missing:
            self.fault(name, f"It has no {name.replace('_', ' ')}.", "Export the list with 'All Data'.")
        return not missing

    def fault(self, name: str | None, message: str, remedy: str = "") -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            return
        column = self.origin.columns.get(name or "")
        problem = Problem(
            file=self.origin.file,
            row=self.origin.row,
            column=column,
            record=self.name or self.id,
            field=None if column else name,
            value=self.raw(name) if name else None,
            message=message,
            remedy=remedy,
        )
        if problem not in self.problems:
            self.problems.append(problem)


def read_number(value: Any, unit: str, stated: str | None = None) -> float:
    """Raises ValueError with a sentence. `stated` is the unit of a bare number: None for `unit`, empty if unknown."""
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and (isinstance(value, int) or math.isfinite(value))
    ):
        amount, rest = Decimal(value if isinstance(value, int) else repr(value)), ""
    elif isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 20:
        amount, rest = Decimal(value), ""
    else:
        amount, rest = _written(value)
    if not rest and stated == "":
        raise ValueError("This number has no unit.")
    amount *= _size_of(rest or stated or unit, unit)
    if abs(amount) > MAX_NUMBER or (amount < 0 and unit != "V"):  # DC feeds have negative voltages.
        raise ValueError("This number is negative or too large.")
    return int(amount) if amount == int(amount) else round(float(amount), 6)


def _written(value: Any) -> tuple[Decimal, str]:
    written = parse_written(value) if isinstance(value, str) else None
    if written is None:
        raise ValueError("This is not a number.")
    amounts = set(written.readings.values())
    if len(amounts) > 1:
        low, high = (f"{amount.normalize():f}" for amount in sorted(amounts))
        if not (written.rest and "." in value):  # NetBox itself writes 185.455 kg, and never groups digits.
            raise ValueError(f"This may be {low} or {high}.")
    return min(amounts), written.rest


def _size_of(given: str, wanted: str) -> Decimal:
    if given == wanted:
        return Decimal(1)
    if wanted == "kg" and given in KILOGRAMS:
        return KILOGRAMS[given]
    source, target = find_unit(given), find_unit(wanted)
    if source is None or target is None or source.measure != target.measure:
        raise ValueError(
            f"'{given}' does not belong after this number" + (f", which is in {wanted}." if wanted else ".")
        )
    return source.size / target.size
