"""Forms that change a site. They only convert: validation of the whole site judges the result."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from inventory.models import Site
from inventory.sitefile.fields import Field, Kind, Record, Table
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.provenance import FLOOR
from inventory.sitefile.schema import SITE
from inventory.store.sites import StaleSite
from planner.accounts.units.conversion import with_units
from planner.accounts.units.fields import Typed, stored_name
from planner.editors.tables.fields import FieldMaker
from planner.editors.tables.guesses import confirming, guesses_in, label_of
from planner.ui.links import counted, record_url
from planner.ui.wording import place_of, sentence_of

UNSHOWN = ("format", "sources", "assumed", "caveats")
REASONS_SHOWN = 3
PROBLEMS_SHOWN = 10


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class SiteForm(forms.Form):
    """Carries the revision that its page showed, so that it never overwrites what its user has not seen.

    `basis` is the part of the site that the form is about. A later revision that leaves it alone is no conflict.
    """

    revision = forms.IntegerField(min_value=0, widget=forms.HiddenInput)
    drawn_from = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, site: Site, table: Table, basis: Any, data: QueryDict | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.site, self.table = site, table
        self.digest = _digest(basis)
        self.initial = {**self.initial, "revision": site.revision, "drawn_from": self.digest}
        self.stale = False
        # Problems that belong beside none of its fields, each with the address of its record.
        self.elsewhere: list[Record] = []
        self.problems_left_off = 0

    @property
    def status(self) -> int:
        return 409 if self.stale else 200

    def attempt(self, write: Callable[[int], Any]) -> bool:
        """Calls `write` with the revision. If that is refused, the form says why and can be sent again."""
        if not self.is_valid():
            return False
        undisturbed = self.cleaned_data["drawn_from"] == self.digest
        try:
            write(self.initial["revision"] if undisturbed else self.cleaned_data["revision"])
        except StaleSite:
            self.stale = True
            self.catch_up()
        except InvalidSite as error:
            self.show_problems(error.problems)
        else:
            return True
        return False

    def catch_up(self) -> None:
        """After a conflict, takes the present revision, so that sending the form again goes through."""
        self.resend(revision=self.initial["revision"], drawn_from=self.digest)

    def resend(self, **values: Any) -> None:
        """Changes what the form shows, and so what it sends next."""
        data = QueryDict(mutable=True)
        data.update(self.data)
        for name, value in values.items():
            data.setlist(self.add_prefix(name), value if isinstance(value, list) else [value])
            if isinstance(value, Typed):
                data[stored_name(self.add_prefix(name))] = value.stored
        self.data = data

    def show_problems(self, problems: list[InputProblem]) -> None:
        self.problems_left_off = max(0, len(problems) - PROBLEMS_SHOWN)
        for problem in problems[:PROBLEMS_SHOWN]:
            sentence = sentence_of(problem)
            own = problem.table == self.table.name and (problem.index is not None or self.table is SITE)
            if own and problem.field in self.fields:
                self.show_at_field(problem, sentence)
            else:
                self.elsewhere.append(self._placed(problem) | {"sentence": sentence})

    def show_at_field(self, problem: InputProblem, sentence: str) -> None:
        self.add_error(problem.field, sentence)

    def _placed(self, problem: InputProblem) -> Record:
        if not problem.record:
            return {}
        return {
            "place": place_of(problem),
            "url": record_url(self.site.pk, problem.table, problem.record, problem.field),
        }


class RecordEditor(SiteForm):
    """Adds or changes one record. `seen` is the record as the page first showed it."""

    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, site: Site, table: Table, record: Record, data: QueryDict | None = None) -> None:
        self.shown = [field for field in table.fields if field.name not in UNSHOWN]
        self.record = record
        super().__init__(site, table, record, data, initial=record | {"seen": self._shown_of(record)})
        make = FieldMaker(site)
        for field in self.shown:
            self.fields[field.name] = made = make(field)
            if field.always_required:
                made.label = f"{made.label} *"
                made.widget.attrs["aria-required"] = "true"
        self.overtaken: list[tuple[Field, Any, bool]] = []
        self.guesses = guesses_in(table, record)
        for name, why in self.guesses.items():
            self._add_box(f"confirm_{name}", f"Confirm as it stands: {label_of(table, name)}", why)
        # Named after its text, so that a tick still means the same caveat after someone has removed another.
        self.caveats = {f"remove_{_digest(text)[:16]}": text for text in record.get("caveats", ())}
        for name, text in self.caveats.items():
            self._add_box(name, f"Remove: {text}", text)

    def _add_box(self, name: str, label: str, text: str) -> None:
        box = forms.CheckboxInput({"aria-label": label, "aria-describedby": False})
        self.fields[name] = forms.BooleanField(required=False, help_text=text, widget=box)

    def entries(self) -> list[tuple[forms.BoundField, forms.BoundField | None]]:
        """Each field, with the box that confirms it if it is assumed."""
        return [(self[field.name], self._mark(field.name)) for field in self.shown]

    def floor_mark(self) -> forms.BoundField | None:
        return self._mark(FLOOR)

    def _mark(self, name: str) -> forms.BoundField | None:
        return self[f"confirm_{name}"] if name in self.guesses else None

    def caveat_boxes(self) -> list[forms.BoundField]:
        return [self[name] for name in self.caveats]

    def notes(self) -> Record:
        """The marks and caveats that remain, if the user has ticked any."""
        kept = [text for name, text in self.caveats.items() if not self.cleaned_data[name]]
        confirmed = confirming(self.record, [name for name in self.guesses if self.cleaned_data[f"confirm_{name}"]])
        return confirmed | ({"caveats": kept or None} if len(kept) < len(self.caveats) else {})

    def _shown_of(self, record: Record) -> Record:
        return {field.name: record[field.name] for field in self.shown if field.name in record}

    def values(self) -> Record:
        """None stands for a blank."""
        return {field.name: _settled(field, self.cleaned_data[field.name]) for field in self.shown}

    def changes(self) -> Record:
        """Only what the user changed, so that the rest stays exactly as it is stored."""
        seen, fields = self._seen(), self.table.by_name
        edits = {name: new for name, new in self.values().items() if new != _settled(fields[name], seen.get(name))}
        return edits | self.notes()

    def _seen(self) -> Record:
        seen = self.cleaned_data["seen"]
        return seen if isinstance(seen, dict) else {}

    def catch_up(self) -> None:
        """Shows the stored record with the user's own changes on top, and what others changed."""
        super().catch_up()
        seen, changes = self._seen(), self.changes()
        for field in self.shown:
            before, now = seen.get(field.name), self.record.get(field.name)
            if before != now:
                self.overtaken.append((field, now, field.name in changes))
                if field.name not in changes:
                    shown = self.fields[field.name].prepare_value(_or_default(field, now))
                    self.resend(**{field.name: shown})
        self.resend(seen=self.fields["seen"].prepare_value(self._shown_of(self.record)))


def _or_default(field: Field, value: Any) -> Any:
    return field.default if value is None and field.kind is Kind.BOOL else value


def _settled(field: Field, value: Any) -> Any:
    """A checkbox cannot be blank, so its default stands for that."""
    if value in ("", []) or (field.kind is Kind.BOOL and value == field.default):
        return None
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value


class BulkEditor(SiteForm):
    """Sets or clears some fields of many records. A blank field is left as it is."""

    def __init__(
        self,
        site: Site,
        table: Table,
        fields: Iterable[Field],
        basis: Any,
        data: QueryDict | None = None,
        **options: Any,
    ) -> None:
        super().__init__(site, table, basis, data, **options)
        self.offered, make = list(fields), FieldMaker(site)
        for field in self.offered:
            self.fields[field.name] = _unset(field, make(field))
            if not field.always_required and field.kind is not Kind.BOOL:
                box = forms.CheckboxInput({"aria-label": f"Clear {field.label.lower()}"})
                self.fields[f"clear_{field.name}"] = forms.BooleanField(required=False, widget=box)

    def pairs(self) -> Iterator[tuple[forms.BoundField, forms.BoundField | None]]:
        """Each field with the box that clears it."""
        for field in self.offered:
            clear = f"clear_{field.name}"
            yield self[field.name], self[clear] if clear in self.fields else None

    def clean(self) -> None:
        for field in self.offered:
            if self._given(field) and self.cleaned_data.get(f"clear_{field.name}"):
                self.add_error(field.name, "It is both given and cleared. Choose one.")
        if not self.errors and not self.changes():
            raise forms.ValidationError("Nothing would change. Fill in a field, or tick Clear beside one.")

    def _given(self, field: Field) -> bool:
        return self.cleaned_data.get(field.name) not in (None, "", [])

    def changes(self) -> Record:
        given = {
            field.name: _settled(field, self.cleaned_data[field.name]) for field in filter(self._given, self.offered)
        }
        return given | {field.name: None for field in self.offered if self.cleaned_data.get(f"clear_{field.name}")}

    def show_at_field(self, problem: InputProblem, sentence: str) -> None:
        """One wrong value is wrong in every record, and is said once."""
        if not any(str(error).endswith(sentence) for error in self.errors.get(problem.field or "", ())):
            self.add_error(problem.field, f"{problem.record}: {sentence}")


def _unset(field: Field, made: forms.Field) -> forms.Field:
    """The field with no default, since a blank now means no change."""
    if field.kind is Kind.BOOL:
        choices = forms.Select(choices=[("unknown", ""), ("true", "Yes"), ("false", "No")])
        return forms.NullBooleanField(label=made.label, help_text=made.help_text, required=False, widget=choices)
    if isinstance(made, forms.ChoiceField):
        made.choices = [("", ""), *((each, each) for each in field.choices)]
    if field.default is not None:
        made.widget.attrs.pop("placeholder", None)
    return made


class Confirmer(SiteForm):
    """A box for each field that is assumed in any of the records."""

    def __init__(self, site: Site, table: Table, records: list[Record], data: QueryDict | None = None) -> None:
        super().__init__(site, table, records, data)
        self.reasons: dict[str, list[str]] = defaultdict(list)
        for record in records:
            for name, why in guesses_in(table, record).items():
                self.reasons[name].append(why)
        for name, reasons in self.reasons.items():
            distinct = list(dict.fromkeys(reasons))
            told = "; ".join(distinct[:REASONS_SHOWN]) + "; and other reasons" * (len(distinct) > REASONS_SHOWN)
            self.fields[f"confirm_{name}"] = forms.BooleanField(
                label=f"{label_of(table, name)}: assumed for {counted(len(reasons), table)}",
                help_text=with_units(told),
                required=False,
                initial=True,
            )

    def ticked(self) -> list[str]:
        return [name for name in self.reasons if self.cleaned_data[f"confirm_{name}"]]

    def clean(self) -> None:
        if not self.ticked():
            raise forms.ValidationError("Tick the figures that you know to be right.")


def bulk_fields(table: Table) -> list[Field]:
    """All but those that tell records apart."""
    own = (*table.key, *UNSHOWN, "external_id", "number", "first", "last")
    return [field for field in table.fields if field.name not in own]
