"""The upload form, and the form of a preview's questions and column mappings."""

from collections import Counter
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet

from inventory import intake
from inventory.files.archives import DATA_SUFFIXES, check_size
from inventory.files.asking import YES
from inventory.files.headers import LEAVE_OUT
from inventory.files.model import SourceFile
from inventory.files.units import units_for
from inventory.files.vocabulary import SHEET_TABLES, SINGLE_RECORD
from inventory.models import Site
from inventory.sitefile.fields import EXTRA_PREFIX, Kind, Table
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.schema import NAME
from planner.imports.models import Upload
from planner.imports.questions import topics_of

MOST_COLUMNS_MAPPED = 200
OF_THE_WHOLE_SHEET = ("table", "header_row", "skip_rows", "split_at", "remembered")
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
        self.topics = topics_of(upload.report, upload.answers, self._add)
        self.sheets = [self._sheet(sheet) for sheet in upload.report.get("sheets", [])]
        self.leaving = self._files(upload.report.get("files", []))

    def answers(self) -> dict[str, str]:
        values = {self.keys[name]: self.cleaned_data[name] for name in self.changed_data if name in self.keys}
        changed = {key: YES if value is True else str(value or "") for key, value in values.items()}
        answers = self.upload.answers
        for sheet in self.sheets:
            answers = _remapped(sheet, answers, changed)
        prefixes = tuple(f"{sheet['title']}:" for sheet in self.sheets)
        return answers | {key: value for key, value in changed.items() if not key.startswith(prefixes)}

    def _files(self, names: list[str]) -> list[forms.BoundField]:
        """With one file there is nothing to go on with."""
        return [
            self._add(key, forms.BooleanField(label=name, initial=self.upload.answers.get(key) == YES))
            for name in (names if len(names) > 1 else ())
            if (key := f"{intake.LEAVE_OUT}{name}")
        ]

    def _add(self, key: str, field: forms.Field) -> forms.BoundField:
        name = f"answer-{len(self.keys)}"
        field.required = False
        self.keys[name], self.fields[name] = key, field
        return self[name]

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
                self._text(sheet, "skip_rows", "Leave out rows", "Such as 5, 9-12."),
                self._text(sheet, "split_at", "Another table starts at row"),
            ],
            "columns": [self._column(title, table, column) for column in shown] if table else shown,
            "left_out": sum(not column["field"] for column in sheet["columns"]),
        }

    def _text(self, sheet: dict[str, Any], key: str, label: str, help_text: str = "") -> forms.BoundField:
        field = forms.CharField(label=label, help_text=help_text, initial=sheet["choices"].get(key), max_length=1_000)
        return self._add(f"{sheet['title']}:{key}", field)

    def _constants(self, sheet: dict[str, Any], table: Table) -> list[forms.BoundField]:
        """A list of one hall's racks often has no column for the hall."""
        mapped = {column["field"] for column in sheet["columns"]}
        return [
            self._text(sheet, f"all:{field.name}", f"{field.label} for all rows")
            for field in table.required
            if field.kind is Kind.NAME and field.name not in {*mapped, "name"}
        ]

    def _column(self, title: str, table: Table, column: dict[str, Any]) -> dict[str, Any]:
        key, name = f"{title}:{column['letter']}", f"column {column['letter']} of {title}"
        # A rack's place can come from its name.
        needed = [each for each in table.required if each.always_required and (table.name != "racks" or each is NAME)]
        choices = [(LEAVE_OUT, "Leave it out")]
        choices += [(field.name, field.label + " (required)" * (field in needed)) for field in table.fields]
        field = table.by_name.get(column["field"])
        if column["field"] and not field:
            choices.append((column["field"], "Keep as it is" if column["field"].startswith(EXTRA_PREFIX) else "Used"))
        meaning = _select(choices, column["field"] or LEAVE_OUT, f"Meaning of {name}")
        controls = {"meaning": self._add(key, meaning)}
        if field and len(units := units_for(table, field)) > 1:
            symbols = [("", "Not stated"), *((unit.symbol, unit.symbol) for unit in units)]
            controls["unit_choice"] = self._add(f"{key}:unit", _select(symbols, column["unit"], f"Unit of {name}"))
        return column | controls


def _remapped(sheet: dict[str, Any], answers: dict[str, str], changes: dict[str, str]) -> dict[str, str]:
    """The answers with the changes to one sheet. A change to a remembered mapping makes the rest of it the user's."""
    prefix = f"{sheet['title']}:"
    changed = {key.removeprefix(prefix): value for key, value in changes.items() if key.startswith(prefix)}
    if not changed:
        return answers
    own = {key.removeprefix(prefix): value for key, value in answers.items() if key.startswith(prefix)}
    if "remembered" in changed:
        own = {"remembered": changed["remembered"]}
    else:
        own = sheet["choices"] | own | changed
        for key in changed:
            if f"{key}:unit" not in changed:  # It was the unit of the column's old meaning.
                own.pop(f"{key}:unit", None)
        if changed.keys() & {"table", "header_row"}:  # Its columns were mapped for another table or header.
            own = {key: value for key, value in own.items() if key in OF_THE_WHOLE_SHEET}
        if sheet["table"]:
            own.setdefault("table", sheet["table"])
    others = {key: value for key, value in answers.items() if not key.startswith(prefix)}
    return others | {prefix + key: value for key, value in own.items()}


def _select(choices: list[tuple[str, str]], initial: str, label: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=choices, initial=initial, widget=forms.Select({"aria-label": label}))
