"""The form beside the floor plan: what is selected, and what to do with it."""

import dataclasses
from typing import Any

from django import forms
from django.http import QueryDict
from django.urls import reverse

from inventory.models import Site
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.provenance import FLOOR, assumed_of
from inventory.sitefile.schema import POSITIONS, ROWS, Document
from inventory.sitefile.sizes import MAX_NAME_LENGTH
from planner.editors.floor import service
from planner.editors.floor.feeds import FeedsField, NumberedSlots
from planner.editors.floor.selection import SETTABLE, Places, Selection, by_row, count
from planner.editors.tables.forms import BulkEditor

# Leaves room for the number that tells several stretches apart.
LONGEST_NAME = MAX_NAME_LENGTH - 10
ROW_WEIGHT = dataclasses.replace(
    ROWS.by_name["max_kg"],
    name="row_max_kg",
    label="Row weight limit",
    help="For each whole row with a selected position.",
)
OUTCOMES = {
    "block": "Blocked {:,} position{}.",
    "unblock": "Unblocked {:,} position{}.",
    "reserve": "Reserved {:,} position{}.",
    "release": "Released {:,} position{}.",
    "obstruct": "Marked an obstacle on {:,} position{}.",
    "clear": "Removed {:,} obstacle{}.",
    "set": "Changed {:,} position{}.",
    "confirm": "Confirmed {:,} position{}.",
    "rename": "Renamed {:,} row{}.",
}
UNDOES = {"unblock": "block", "release": "reserve", "clear": "obstruct"}
LEFT_OUT = {"block": "with a rack", "reserve": "with a rack or a reservation", "obstruct": "with a rack or an obstacle"}
NAMES = {"reserve": "reservation", "obstruct": "obstacle", "rename": "row_name"}


class PlacesField(forms.JSONField):
    """`[["A", 1], ...]`, as the floor plan writes it."""

    widget = forms.HiddenInput({"data-floor-field": "places"})

    def clean(self, value: Any) -> Places:
        places = super().clean(value)
        if not places or not isinstance(places, list) or not all(map(_is_place, places)):
            raise forms.ValidationError("Select some positions on the floor plan first.")
        return by_row(map(tuple, places))


def _is_place(place: Any) -> bool:
    return isinstance(place, list) and [type(part) for part in place] == [str, int]


class FloorForm(BulkEditor):
    hall = forms.CharField(widget=forms.HiddenInput)
    places = PlacesField(required=False)
    action = forms.ChoiceField(choices=[(action, action) for action in OUTCOMES])
    reservation = forms.CharField(
        label="Reservation's name", initial="Reserved", required=False, max_length=LONGEST_NAME
    )
    purpose = forms.CharField(required=False, max_length=MAX_NAME_LENGTH)
    obstacle = forms.CharField(label="Obstacle's name", initial="Column", required=False, max_length=LONGEST_NAME)
    row_name = forms.CharField(label="Row's new name", required=False, max_length=MAX_NAME_LENGTH)

    def __init__(self, site: Site, hall: Document, data: QueryDict | None = None, **options: Any) -> None:
        super().__init__(site, POSITIONS, [*SETTABLE, ROW_WEIGHT], hall, data, **options)
        self.outcome = ""
        self.has_assumed_floor = any(
            FLOOR in assumed_of(span) and not span.get("blocked") for span in hall.get("positions", ())
        )
        feeds: Any = self.fields["feeds"]
        self.fields["feeds"] = FeedsField(
            label=feeds.label, required=False, widget=NumberedSlots(feeds.widget.slot, feeds.label)
        )

    @property
    def task(self) -> str:
        """The part of the form that is open."""
        action = self["action"].value() or "block"
        return UNDOES.get(action, action)

    @property
    def way_back(self) -> str:
        return reverse("edit-floor", args=[self.site.pk], query={"hall": self["hall"].value() or ""})

    def clean(self) -> None:
        given, action = self.cleaned_data, self.cleaned_data.get("action")
        if "places" in self.errors:
            raise forms.ValidationError("Select some positions on the floor plan first.")
        if action == "set":
            if given.get("feeds") and given.get("clear_feeds"):  # The names given replace all feeds.
                given |= {"feeds": [name for name in given["feeds"] if name], "clear_feeds": False}
            super().clean()
        if action in NAMES and given.get(NAMES[action]) == "":
            self.add_error(NAMES[action], "Give it a name.")

    def save(self, revision: int) -> None:
        given = self.cleaned_data
        selection = Selection(self.site, revision, given["hall"], given["places"])
        done = self._carry_out(given["action"], selection)
        self.outcome = OUTCOMES[given["action"]].format(done, "s" * (done != 1))
        if given["action"] in LEFT_OUT and (skipped := count(selection.places) - done):
            self.outcome += f" Left out {skipped:,} {LEFT_OUT[given['action']]}."

    def _carry_out(self, action: str, selection: Selection) -> int:
        given = self.cleaned_data
        match action:
            case "reserve":
                return service.reserve(selection, given["reservation"], given["purpose"])
            case "obstruct":
                return service.add_obstacles(selection, given["obstacle"])
            case "rename":
                return service.rename_row(selection, given["row_name"])
            case "confirm":
                return service.confirm(selection)
            case "set":
                changes = self.changes()
                row_changes = {"max_kg": changes.pop(ROW_WEIGHT.name)} if ROW_WEIGHT.name in changes else {}
                return service.set_fields(selection, changes, row_changes)
        plain = {"block": service.block, "unblock": service.unblock, "release": service.release}
        return plain.get(action, service.remove_obstacles)(selection)

    def catch_up(self) -> None:
        """The floor is drawn again, which drops the selection."""
        super().catch_up()
        self.resend(places="")

    def show_problems(self, problems: list[InputProblem]) -> None:
        super().show_problems([_as_offered(problem) for problem in problems])


def _as_offered(problem: InputProblem) -> InputProblem:
    if (problem.table, problem.field) == (ROWS.name, "max_kg"):
        return dataclasses.replace(problem, table=POSITIONS.name, field=ROW_WEIGHT.name, index=0)
    return problem
