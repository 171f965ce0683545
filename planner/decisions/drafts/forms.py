from django import forms

from optimizer.site.problem import Place
from planner.decisions.drafts.edits import ACTIONS, Edit

MOST_SERVERS = 10_000
TRAVELS = {"undo": -1, "redo": 1}


class PlaceForm(forms.Form):
    hall = forms.CharField(required=False)
    row = forms.CharField(required=False)
    number = forms.IntegerField(label="Position", required=False)

    def place(self) -> Place:
        """Of what could be read, so it may be no position of the site."""
        self.is_valid()
        values = self.cleaned_data
        return Place(values.get("hall", ""), values.get("row", ""), values.get("number") or 0)


class EditForm(PlaceForm):
    revision = forms.IntegerField()
    action = forms.ChoiceField(choices=[(name, name) for name in (*ACTIONS, *TRAVELS)])
    to_hall = forms.CharField(required=False)
    to_row = forms.CharField(required=False)
    to_number = forms.IntegerField(label="Position", required=False)
    contents = forms.CharField(required=False)
    servers = forms.IntegerField(required=False, min_value=1, max_value=MOST_SERVERS)
    period = forms.CharField(required=False)
    anyway = forms.BooleanField(required=False)

    def edit(self) -> Edit:
        values, target = self.cleaned_data, None
        if values["to_row"] and values["to_number"] is not None:
            target = Place(values["to_hall"] or values["hall"], values["to_row"], values["to_number"])
        return Edit(values["action"], self.place(), target, values["contents"], values["servers"], values["period"])


class RevisionForm(forms.Form):
    revision = forms.IntegerField()


def complaint(form: forms.Form) -> str:
    return " ".join(f"{field.label}: {error}" for field in form for error in field.errors)
