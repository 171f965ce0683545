"""Workbooks as people and other programs save them."""

import datetime
import io
import re

import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.inventory.files.samples import load, problem, read, sheets, unzipped, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"


def formatted(value, number_format, header="power_kw"):
    def adjust(sheet):
        sheet["B2"].number_format = number_format

    return workbook({"racks": [["name", header], ["R", value]]}, adjust)


def edited(contents, part, edit):
    parts = unzipped(contents["book.xlsx"])
    return {"book.xlsx": zipped(parts | {part: edit(parts[part].decode())})}


def test_rows_and_columns_are_those_that_the_user_sees():
    rows = [["Budgets"], [], [None, None, "Hall", "Power (kW)"], [None, None, "A", 5], [], [None, None, "B", -1]]
    found = problem(workbook({"Data halls": rows}))
    assert (found.sheet, found.row, found.column, found.value) == ("Data halls", 6, "D", -1)


def test_merged_cells_count_for_all_that_they_cover():
    rows = [
        ["Floor"],
        ["Hall", "Row", "First", "max_kw"],
        [None, None, None, None],
        ["East wing"],
        ["H", "A", 1, 40],
        [None, "B", 1, None],
    ]

    def adjust(sheet):
        for area in ("A1:D1", "A2:A3", "B2:B3", "C2:C3", "D2:D3", "A4:D4", "A5:A6", "D5:D6"):
            sheet.merge_cells(area)

    reading = read(workbook({"positions": rows}, adjust))
    assert reading.document["positions"] == [{"hall": "H", "row": row, "first": 1, "max_kw": 40} for row in "AB"]
    assert "counts in full for each row" in reading.notes[-1]


@pytest.mark.parametrize(
    ("value", "number_format", "header", "read_as"),
    [
        (0.8, "0%", "Liquid share (%)", {"liquid_share": 0.8}),
        (1.125, '0.000 "MW"', "Power", {"power_kw": 1125}),
        (1200, "#,##0", "power_kw", {"power_kw": 1200}),
        (12, '_-* #,##0.00_-;[Red]-* #,##0.00_-;_-* "-"??_-', "power_kw", {"power_kw": 12}),
        (101.99999999999999, "General", "power_kw", {"power_kw": 102}),
        (1, "00", "row", {"row": "01"}),
        (1, "00", "number", {"number": 1}),
        (101, "General", "row", {"row": "101"}),
        ("1E5", "@", "row", {"row": "1E5"}),
        (True, "General", "movable", {"movable": True}),
        (datetime.date(2025, 3, 1), "d-mmm", "x_installed", {"x_installed": "2025-03-01"}),
    ],
)
def test_a_format_adds_to_the_meaning(value, number_format, header, read_as):
    assert sheets(formatted(value, number_format, header)).document["racks"] == [{"name": "R"} | read_as]


@pytest.mark.parametrize(
    ("value", "number_format", "header", "cause"),
    [
        ("#DIV/0!", "General", "power_kw", "error #DIV/0!"),
        ("=2*3", "General", "power_kw", "no saved value"),
        ("1,200", "@", "power_kw", "ambiguous"),
        (datetime.date(2025, 5, 1), "d-mmm", "power_kw", "a date"),
        (datetime.date(2025, 1, 2), "d-mmm", "role", "as a date"),
        (100000, "0.00E+00", "role", "as a number"),
    ],
)
def test_a_cell_that_lost_its_meaning_is_refused(value, number_format, header, cause):
    found = sheets(formatted(value, number_format, header)).problems[-1]
    assert (found.row, found.column) == (2, "B")
    assert cause in found.message


def test_a_formula_counts_by_its_value_unless_that_is_a_writers_placeholder():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet("halls")
        sheet.write_row(0, 0, ["name", "power_kw", "cooling_kw"])
        sheet.write_rich_string(1, 0, "Hall ", book.add_format({"bold": True}), "one")
        sheet.write_formula(1, 1, "=2*3", None, 6)
        sheet.write_formula(1, 2, "=2*3")
    reading = read({"book.xlsx": stream.getvalue()})
    assert reading.document["halls"] == [{"name": "Hall one", "power_kw": 6}]
    assert [found.column for found in reading.problems] == ["C"]


def test_a_totals_row_of_formulas_and_errors_in_unused_columns_do_no_harm():
    rows = [["name", "power_kw", "cost"], ["A", 5, "#REF!"], ["Total", "=SUM(B2:B2)"]]
    assert load(workbook({"halls": rows}))["halls"] == [{"name": "A", "power_kw": 5}]


def test_hidden_rows_are_imported_and_named():
    def adjust(sheet):
        sheet.row_dimensions[3].hidden = True

    reading = read(workbook({"halls": [["name"], ["A"], ["B"]]}, adjust))
    assert (len(reading.document["halls"]), reading.notes) == (2, ["halls: hidden rows are imported too (3)."])


def test_prefixes_and_cells_without_addresses_are_read():
    def rewrite(xml):
        xml = re.sub(r' r="[A-Z]*\d+"', "", xml)
        return re.sub(r"<(/?)(?=[a-z])", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")

    contents = edited(workbook({"halls": [["name", "power_kw"], ["A", 5]]}), SHEET, rewrite)
    assert load(contents)["halls"] == [{"name": "A", "power_kw": 5}]


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: xml[:-40],
        lambda xml: '<!DOCTYPE worksheet [<!ENTITY a "aaaa">]>' + xml,
        lambda xml: xml.replace('r="A2"', 'r="2A"'),
        lambda xml: xml.replace("<v>5</v>", "<v>five</v>"),
    ],
)
def test_a_damaged_workbook_says_so(edit):
    assert "damaged" in problem(edited(workbook({"halls": [["name", "power_kw"], ["A", 5]]}), SHEET, edit)).message


def test_a_stray_cell_far_away_costs_nothing():
    contents = workbook({"halls": [["name"], ["A"]]}, lambda sheet: sheet.cell(1_048_576, 16_384, "x"))
    assert "at most 1,000 columns" in problem(contents).message


def test_a_text_cell_that_also_holds_a_value_counts_once():
    both = '<c r="B2" t="inlineStr"><v>75</v><is><t>75</t></is></c>'
    contents = workbook({"halls": [["name", "power_kw"], ["A", 5]]})
    contents = edited(contents, SHEET, lambda xml: re.sub('<c r="B2".*?</c>', both, xml))
    assert load(contents)["halls"] == [{"name": "A", "power_kw": 75}]


def test_dates_may_count_from_1904():
    def adjust(sheet):
        sheet.parent.epoch = CALENDAR_MAC_1904

    contents = workbook({"halls": [["name", "x_ready"], ["A", datetime.date(2028, 6, 1)]]}, adjust)
    assert load(contents)["halls"][0]["x_ready"] == "2028-06-01"


def test_a_macro_module_is_no_sheet_but_a_lost_sheet_is_damage():
    contents = workbook({"halls": [["name"], ["A"]], "pods": [["name"], ["P"]]})
    module = '<sheet name="Module" sheetId="7" state="veryHidden" r:id=""/></sheets>'
    assert load(edited(contents, "xl/workbook.xml", lambda xml: xml.replace("</sheets>", module)))["pods"]
    parts = unzipped(contents["book.xlsx"])
    del parts["xl/worksheets/sheet2.xml"]
    assert "damaged" in problem({"book.xlsx": zipped(parts)}).message


def test_a_formula_may_give_zero_or_nothing_once_it_is_calculated():
    cells = '<c r="B2"><f>1-1</f><v>0</v></c><c r="C2" t="str"><f>""</f><v></v></c>'
    contents = workbook({"halls": [["name", "power_kw", "cooling_kw"], ["A", 5]]})
    contents = edited(contents, SHEET, lambda xml: re.sub('<c r="B2".*?</c>', cells, xml))
    contents = edited(contents, "xl/workbook.xml", lambda xml: xml.replace('fullCalcOnLoad="1"', ""))
    assert load(contents)["halls"] == [{"name": "A", "power_kw": 0}]
