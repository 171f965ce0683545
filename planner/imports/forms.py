"""The upload form, and the form of a preview's questions and column mappings."""

from collections import Counter
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet

from inventory.files.layout import LEAVE_OUT
from inventory.files.model import SourceFile
from inventory.files.sources import DATA_SUFFIXES, check_size
from inventory.files.units import units_for
from inventory.files.vocabulary import SHEET_TABLES, SINGLE_RECORD
from inventory.models import Site
from inventory.sitefile.fields import EXTRA_PREFIX, Kind, Table
from inventory.sitefile.problems import InvalidSite
from planner.imports.models import Upload

MOST_COLUMNS_MAPPED = 100
TABLE_CHOICES = [(name, name.replace("_", " ").capitalize()) for name in SHEET_TABLES]


def source_files(uploaded: list[UploadedFile]) -> list[SourceFile]:
    check_size(None, sum(file.size or 0 for file in uploaded))
    return [SourceFile(file.name or "upload", file.read()) for file in uploaded]


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class TargetField(forms.ModelChoiceField):
    def __init__(self, sites: QuerySet[Site]) -> None:
        about = "An existing site is updated by external ID, else by name. Nothing is deleted unless you ask."
        super().__init__(sites, label="Import into", required=False, empty_label="A new site", help_text=about)
        self.names = Counter(sites.values_list("name", flat=True))

    def label_from_instance(self, site: Site) -> str:
        return site.name if self.names[site.name] == 1 else f"{site.name} (site {site.pk})"


class UploadForm(forms.Form):
    file = forms.Field(
        label="Files",
        required=False,
        widget=FilesInput({"accept": ",".join((*DATA_SUFFIXES, ".zip"))}),
        help_text="Choose one or several, or drop them here.",
    )
    pasted = forms.CharField(
        label="Cells, with their header row", required=False, strip=False, widget=forms.Textarea({"rows": 6})
    )
    table = forms.ChoiceField(label="They are", required=False, choices=[("", "Tell from the headers"), *TABLE_CHOICES])

    def __init__(self, *arguments: Any, sites: QuerySet[Site], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["site"] = TargetField(sites)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        try:
            files = source_files(data.get("file") or [])
        except InvalidSite as error:
            raise forms.ValidationError(str(error)) from error
        if data.get("pasted", "").strip():
            files.append(SourceFile(f"{data.get('table') or 'pasted'}.tsv", f"{data['pasted']}\n".encode()))
        if not files:
            raise forms.ValidationError("Choose a file, or paste some cells.")
        return data | {"files": files}


class AnswersForm(forms.Form):
    """Built from the last preview. Only what differs from that preview becomes an answer."""

    delete_missing = forms.BooleanField(
        label="Delete what the files lack",
        required=False,
    )

    def __init__(self, upload: Upload, sites: QuerySet[Site], data: Any = None) -> None:
        super().__init__(data, initial={"site": upload.site_id, "delete_missing": upload.delete_missing})
        self.fields["site"] = TargetField(sites)
        self.upload = upload
        self.keys: dict[str, str] = {}
        self.questions = [self._question(question) for question in upload.report.get("questions", [])]
        self.sheets = [self._sheet(sheet) for sheet in upload.report.get("sheets", [])]

    def answers(self) -> dict[str, str]:
        changed = {
            self.keys[name]: str(self.cleaned_data[name] or "") for name in self.changed_data if name in self.keys
        }
        answers = self.upload.answers | changed
        for key in changed:
            if f"{key}:unit" not in changed:  # It was the unit of the column's old meaning.
                answers.pop(f"{key}:unit", None)
        for sheet in self.sheets:
            prefix = f"{sheet['title']}:"
            whole = {f"{prefix}table", f"{prefix}header_row"}
            if changed.keys() & whole:  # Its columns were mapped for another table or header.
                answers = {key: value for key, value in answers.items() if key in whole or not key.startswith(prefix)}
            if sheet["table"] and any(key.startswith(prefix) for key in answers):
                answers.setdefault(f"{prefix}table", sheet["table"])
        return answers

    def _add(self, key: str, field: forms.Field) -> forms.BoundField:
        name = f"answer-{len(self.keys)}"
        field.required = False
        self.keys[name], self.fields[name] = key, field
        return self[name]

    def _question(self, question: dict[str, Any]) -> forms.BoundField:
        label = f"{question['label']} ({question['unit']})" if question["unit"] else question["label"]
        initial = self.upload.answers.get(question["key"]) or question["default"]
        options = {"label": label, "help_text": question["help"], "initial": initial}
        if not question["choices"]:
            return self._add(question["key"], forms.CharField(max_length=1_000, **options))
        choices = [(choice, choice) for choice in question["choices"]]
        blank = [] if question["default"] else [("", "Not stated")]
        return self._add(question["key"], forms.ChoiceField(choices=blank + choices, **options))

    def _sheet(self, sheet: dict[str, Any]) -> dict[str, Any]:
        title, table = sheet["title"], SHEET_TABLES.get(sheet["table"])
        choices = [(LEAVE_OUT, "Leave it out"), *TABLE_CHOICES]
        holds = forms.ChoiceField(label="It holds", choices=choices, initial=sheet["table"] or LEAVE_OUT)
        header_row = forms.IntegerField(label="Header row", min_value=1, initial=sheet["header_row"])
        shown = sheet["columns"][:MOST_COLUMNS_MAPPED]
        return sheet | {
            "fields": [
                self._add(f"{title}:table", holds),
                self._add(f"{title}:header_row", header_row),
                *(self._constants(sheet, table) if table and table.name not in SINGLE_RECORD else ()),
            ],
            "columns": [self._column(title, table, column) for column in shown] if table else shown,
            "left_out": sum(not column["field"] for column in sheet["columns"]),
        }

    def _constants(self, sheet: dict[str, Any], table: Table) -> list[forms.BoundField]:
        """A list of one hall's racks often has no column for the hall."""
        mapped = {column["field"] for column in sheet["columns"]}
        return [
            self._add(
                f"{sheet['title']}:all:{field.name}",
                forms.CharField(label=f"{field.label} for all rows", initial=sheet["choices"].get(f"all:{field.name}")),
            )
            for field in table.required
            if field.kind is Kind.NAME and field.name not in {*mapped, "name"}
        ]

    def _column(self, title: str, table: Table, column: dict[str, Any]) -> dict[str, Any]:
        key, name = f"{title}:{column['letter']}", f"column {column['letter']} of {title}"
        choices = [(LEAVE_OUT, "Leave it out")]
        choices += [(field.name, field.label + " (required)" * field.always_required) for field in table.fields]
        field = table.by_name.get(column["field"])
        if column["field"] and not field:
            choices.append((column["field"], "Keep as it is" if column["field"].startswith(EXTRA_PREFIX) else "Used"))
        meaning = _select(choices, column["field"] or LEAVE_OUT, f"Meaning of {name}")
        controls = {"meaning": self._add(key, meaning)}
        if field and len(units := units_for(table, field)) > 1:
            symbols = [("", "Not stated"), *((unit.symbol, unit.symbol) for unit in units)]
            controls["unit_choice"] = self._add(f"{key}:unit", _select(symbols, column["unit"], f"Unit of {name}"))
        return column | controls


def _select(choices: list[tuple[str, str]], initial: str, label: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=choices, initial=initial, widget=forms.Select({"aria-label": label}))
