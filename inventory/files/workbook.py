"""A site as a workbook that can be edited: a sheet for each table, with hints and drop-downs."""

import io
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from inventory.files.flattening import FlatTable, Value
from inventory.files.model import refuse
from inventory.files.vocabulary import GUIDE_SHEET, SINGLE_RECORD
from inventory.sitefile.fields import BOOKKEEPING, CURVES, NUMERIC_KINDS, Field, Kind

LAST_ROW = 1_048_575
LONGEST_CELL = 32_767
MEASURED_ROWS = 200
CELL_HINTS = {
    Kind.LIST: "Separate several with |.",
    Kind.DATE: "Such as 2027-04-01.",
    Kind.SHARE: "Such as 0.05 or 5%.",
}
REQUIRED = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3A5F"}
OPTIONAL = {"bold": True, "font_color": "#1F3A5F", "bg_color": "#DCE6F2"}
NUMBER = {"align": "right", "indent": 2}  # clear of the filter's button
STYLES: dict[str, dict[str, Any]] = {
    "required text": REQUIRED,
    "optional text": OPTIONAL,
    "required number": REQUIRED | NUMBER,
    "optional number": OPTIONAL | NUMBER,
    "number": NUMBER,
    "text": {"num_format": "@"},  # so that a name such as 01 or 1-2 stays as it is typed
    "title": {"bold": True, "font_size": 16, "font_color": "#1F3A5F"},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "top": {"valign": "top"},
}


def hint(field: Field) -> str:
    default = _shown_default(field)
    how = f"Write {CURVES[field.name].pairs}." if field.kind is Kind.CURVE else CELL_HINTS.get(field.kind)
    parts = (field.help.replace("`", ""), how, default and f"If empty: {default}.")
    return " ".join(filter(None, parts))


def _shown_default(field: Field) -> str:
    if field.kind is Kind.BOOL:
        return "yes" if field.default else "no"
    return "" if field.default is None else str(field.default)


class SiteWorkbook:
    def __init__(self, tables: list[FlatTable]) -> None:
        self.stream = io.BytesIO()
        self.book = xlsxwriter.Workbook(self.stream, {"in_memory": True})
        self.styles = {name: self.book.add_format(style) for name, style in STYLES.items()}
        self.tables = {flat.table.name: flat for flat in tables}

    def finish(self) -> bytes:
        for flat in self.tables.values():
            self._add_table(flat)
        self.book.close()
        return self.stream.getvalue()

    def add_guide(self, introduction: tuple[str, ...]) -> None:
        sheet, styles = self.book.add_worksheet(GUIDE_SHEET), self.styles
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for column, width in enumerate((22, 8, 22, 95)):
            sheet.set_column(column, column, width, styles["wrapped" if width > 50 else "top"])
        sheet.write_string(0, 0, "Describe a site for Hallplan", styles["title"])
        sheet.write_column(1, 0, introduction)
        row = len(introduction) + 2
        for name, flat in self.tables.items():
            sheet.write_row(row, 0, (name, "Unit", "Needed", flat.table.help), styles["optional text"])
            sheet.write_url(row, 0, f"internal:'{name}'!A1", styles["optional text"], name)
            for line, field in enumerate(flat.fields, row + 1):
                needed = f"yes, unless {field.unless}" if field.unless else "yes" if field.required else ""
                sheet.write_row(line, 0, (field.name, field.unit, needed, hint(field)))
            row += len(flat.fields) + 2

    def _add_table(self, flat: FlatTable) -> None:
        sheet = self.book.add_worksheet(flat.table.name)
        header, rows = flat.header, list(flat.rows(formulas=False))
        for column, name in enumerate(header):
            field = flat.table.by_name.get(name)
            longest = max((len(str(row[column] or "")) for row in rows[:MEASURED_ROWS]), default=0)
            kind = "number" if field and field.kind in NUMERIC_KINDS else "text"
            width = min(max(len(name) + 5, longest + 4, 10), 50)
            sheet.set_column(column, column, width, self.styles[kind], {"hidden": name in BOOKKEEPING})
            need = "required" if field and field.required else "optional"
            sheet.write_string(0, column, name, self.styles[f"{need} {kind}"])
            if field:
                sheet.data_validation(0, column, 0, column, {"validate": "any", **_prompt(field)})
                if rule := self._rule(field):
                    sheet.data_validation(1, column, LAST_ROW, column, rule)
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row):
                if value is not None:
                    _write(sheet, number, column, value)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        if flat.table.name not in SINGLE_RECORD:
            sheet.autofilter(0, 0, len(rows), len(header) - 1)

    def _rule(self, field: Field) -> dict[str, Any] | None:
        if field.kind is Kind.BOOL or field.choices:
            return {"validate": "list", "source": list(field.choices or ("yes", "no"))}
        if field.kind is Kind.NAME and field.reference in self.tables:
            letter = xl_col_to_name(self.tables[field.reference].header.index("name"))
            source = (
                f"={field.reference}!${letter}$2:${letter}${max(len(self.tables[field.reference].records), 999) + 1}"
            )
            # The drop-down allows other values: the name may be the catalogue's, or not yet entered.
            return {"validate": "list", "source": source, "show_error": False}
        return None


def _prompt(field: Field) -> dict[str, str]:
    title = f"{field.label} ({field.unit})" if field.unit else field.label
    return {"input_title": title[:32], "input_message": hint(field)[:255]}


def _write(sheet: Any, row: int, column: int, value: Value) -> None:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, float) and float(f"{value:.15g}") != value:
        value = repr(value)  # A number cell would round it.
    if not isinstance(value, str):
        sheet.write_number(row, column, value)
    elif len(value) > LONGEST_CELL:
        message = f"A cell holds at most {LONGEST_CELL:,} characters, and this one needs {len(value):,}."
        refuse(None, message, "Export as JSON or CSV.", sheet=sheet.name, row=row + 1, column=xl_col_to_name(column))
    elif value.startswith("<r>") and value.endswith("</r>"):
        sheet.write_rich_string(row, column, value[0], value[1], value[2:])  # In one piece, it would be read as XML.
    else:
        sheet.write_string(row, column, value)
