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

from inventory.files.asking import Asker, size_of, written_amount
from inventory.files.model import Origin
from inventory.files.units import POUND
from inventory.netbox import marks
from inventory.sitefile.sizes import MAX_HEIGHT_U, MAX_NUMBER, MAX_PROBLEMS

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
    "3-phase": "three-phase",
    "air only": "air-only",
    "liquid only": "liquid-only",
    "inventar": "inventory",
    "bereitgestellt": "staged",
    "außerbetriebnahme": "decommissioning",
    "frontseite": "front",
    "rückseite": "rear",
    **dict.fromkeys(("yes", "y", "ja", "wahr", "1", "x"), "true"),
    **dict.fromkeys(("no", "n", "nein", "falsch", "0"), "false"),
}
BLANKS = frozenset({"None", "None None", "—", "NULL", "NoObject"})
LEAVE_OUT = "-"
VALUES = "Values that are not recognised"
MOST_VALUES_ASKED = 50
UNNAMED = "Unnamed device"
# A custom status is taken for the first of its list, the cautious one, until the planner says what it means.
STATUSES = {
    "devices": ("active", "planned", "staged", "offline", "failed", "inventory", "decommissioning"),
    "racks": ("reserved", "active", "available", "planned", "deprecated"),
    **dict.fromkeys(("power-feeds", "cooling-feeds", "cooling-sources"), ("offline", "active", "planned", "failed")),
}
OUNCE_KG = POUND / 16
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
    asker: Asker = field(repr=False)

    def like(self, kind: str, values: Mapping[str, Any]) -> "Item":
        """Another object from the same place in the files."""
        return Item(kind, values, self.origin, self.asker)

    @property
    def external_id(self) -> str | None:
        return marks.external_id(self.kind.removesuffix("s"), self.id)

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
        return self.like(name, value if isinstance(value, dict) else {})

    def children(self, name: str) -> list["Item"]:
        values = self.values.get(name)
        listed = values if isinstance(values, list) else []
        return [self.like(name, child) for child in listed if isinstance(child, dict)]

    def word(self, name: str) -> str:
        """The stored value of a choice. Administrators can add statuses, so any word may come."""
        text = folded(self.text(name))
        return LABELS.get(text, text)

    def status(self) -> str:
        return self.choice("status", STATUSES[self.kind], STATUSES[self.kind][0]) or ""

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str | None:
        word = self.word(name)
        if not word or word in choices:
            return word or None
        options = choices if default else (*choices, LEAVE_OUT)
        labels = tuple("Leave it blank" if option == LEAVE_OUT else option for option in options)
        key, label, about = self._question(name)
        help = "The default is the cautious one." if default else ""
        answer = self.asker.ask_choice(key, label, options, default, help, labels=labels, **about)
        if not answer:
            self.fault(name, f"This is not one of {', '.join(choices)}.", f"Say which it means ({key}).")
        return answer if answer in choices else None

    def flag(self, name: str) -> bool | None:
        word = self.choice(name, ("true", "false"))
        return None if word is None else word == "true"

    def number(self, name: str, unit: str = "") -> float | None:
        """In `unit`. A bare number is taken to be in it, unless the object states its own unit."""
        if self.values.get(name) is None:
            return None
        try:
            return self._number(name, unit)
        except ValueError as error:
            reason = error
        if answer := self._ask_for(name):
            try:
                return None if answer == LEAVE_OUT else read_number(answer, unit)
            except ValueError as error:
                reason = error
        self.fault(name, str(reason), f"Correct it, or say what it means ({self._question(name)[0]}).")
        return None

    def number_if_sound(self, name: str, unit: str) -> float | None:
        try:
            return self._number(name, unit)
        except ValueError:
            return None

    def _number(self, name: str, unit: str) -> float | None:
        value = self.raw(name)
        if value is None:
            return None
        unit_field = None if name.endswith("_kg") else {"kg": "weight_unit", "m": "outer_unit"}.get(unit)
        return read_number(value, unit, unit_field and self.text(unit_field))

    def _question(self, name: str) -> tuple[str, str, dict[str, str]]:
        text = self.text(name)[:100]
        subject = f"'{text}' as the {words(name)} of {words(self.kind)}"
        about = {"topic": VALUES, "subject": subject, "heading": "It means"}
        return f"value:{self.kind}:{name}:{text}", f"{subject} means", about

    def _ask_for(self, name: str) -> str:
        key, label, about = self._question(name)
        if len(self.asker.reading.problems) >= MOST_VALUES_ASKED and not self.asker.is_answered(key):
            return ""
        return self.asker.ask_text(key, label, "", f"Give the figure, or {LEAVE_OUT} to leave it blank.", **about)

    def units(self, name: str) -> list[int]:
        """Rack units, which CSV writes as `1-10, 14`."""
        value = self.raw(name)
        units = _units(value if isinstance(value, list) else self.text(name))
        if not units and (answer := self._ask_for(name)) != LEAVE_OUT and not (units := _units(answer)):
            remedy = "Write them as 20-21. A spreadsheet may have turned them into a date."
            self.fault(name, "These are not rack units.", remedy)
        return units

    def require(self, *names: str) -> bool:
        missing = [name for name in names if self.raw(name) is None]
        for name in missing:
            self.fault(name, f"It has no {name.replace('_', ' ')}.", "Export the list with 'All Data'.")
        return not missing

    def fault(self, name: str | None, message: str, remedy: str = "") -> None:
        if len(self.asker.reading.problems) < MAX_PROBLEMS:
            column, value = self.origin.columns.get(name or ""), self.raw(name) if name else None
            place = {"file": self.origin.file, "row": self.origin.row, "column": column, "record": self.name or self.id}
            self.asker.fault(message, remedy, **place, field=None if column else name, value=value)


def _units(value: str | list[Any]) -> list[int]:
    parts = value if isinstance(value, list) else re.split("[,;]", value.strip("[]"))
    spans = [UNIT_SPAN.fullmatch(str(part).strip()) if isinstance(part, str | int) else None for part in parts]
    units = {unit for span in spans if span for unit in range(int(span[1]), int(span[2] or span[1]) + 1)}
    return sorted(units) if all(spans) and max(units, default=0) <= MAX_HEIGHT_U else []


def folded(text: str) -> str:
    """The same however it was typed."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def words(name: str) -> str:
    return name.replace("-", " ").replace("_", " ")


def read_number(value: Any, unit: str, stated: str | None = None) -> float:
    """Raises ValueError with a sentence. `stated` is the unit of a bare number: None for `unit`, empty if unknown."""
    if type(value) is int or (isinstance(value, float) and math.isfinite(value)):
        amount, rest = Decimal(value if isinstance(value, int) else repr(value)), ""
    elif isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 20:
        amount, rest = Decimal(value), ""
    else:
        amount, rest = written_amount(value)
    if not rest and stated == "":
        raise ValueError("This number has no unit.")
    given = rest or stated or unit
    amount *= OUNCE_KG if (given, unit) == ("oz", "kg") else size_of(given, unit)
    if abs(amount) > MAX_NUMBER or (amount < 0 and unit != "V"):  # DC feeds have negative voltages.
        raise ValueError("This number is negative or too large.")
    return int(amount) if amount == int(amount) else round(float(amount), 6)
