"""The upload of readings, and the answers to its questions."""

from typing import Any

from django import forms

from inventory.sitefile.problems import InvalidSite
from planner.imports.forms import FilesInput, source_files
from planner.sites.readings.models import ReadingsUpload


class FilesForm(forms.Form):
    file = forms.Field(
        label="Meter exports",
        widget=FilesInput({"accept": ".csv,.tsv,.txt,.gz,.zip,.xlsx,.xlsm,.xls,.ods"}),
        help_text="CSV files, zipped if large, or workbooks: up to 200 MB at once.",
    )

    def clean_file(self) -> Any:
        try:
            return source_files(self.cleaned_data["file"])
        except InvalidSite as error:
            raise forms.ValidationError(str(error)) from error


class AnswersForm(forms.Form):
    replace = forms.BooleanField(
        label="Replace the readings that are kept", required=False, help_text="Otherwise these are added to them."
    )

    def __init__(self, upload: ReadingsUpload, data: Any = None) -> None:
        super().__init__(data, initial={"replace": upload.replace})
        self.earlier = upload.answers
        self.questions = {f"answer-{index}": each for index, each in enumerate(upload.report.get("questions", ()))}
        for name, question in self.questions.items():
            label = question["label"] + (f" ({question['unit']})" if question["unit"] else "")
            about = {"label": label, "help_text": question["help"], "required": False}
            initial = upload.answers.get(question["key"], question["default"])
            if question["choices"]:
                choices = list(zip(question["choices"], question["labels"] or question["choices"], strict=True))
                blank = [] if question["default"] else [("", "Choose")]
                self.fields[name] = forms.ChoiceField(choices=blank + choices, initial=initial, **about)
            else:
                self.fields[name] = forms.CharField(max_length=200, initial=initial, **about)

    def asked(self) -> list[forms.BoundField]:
        return [self[name] for name, question in self.questions.items() if not question["topic"]]

    def unknown_racks(self) -> list[forms.BoundField]:
        return [self[name] for name, question in self.questions.items() if question["topic"]]

    def answers(self) -> dict[str, str]:
        """A default that is left as it is stays a default."""
        changed = (name for name in self.changed_data if name in self.questions)
        return self.earlier | {self.questions[name]["key"]: self.cleaned_data[name] for name in changed}
