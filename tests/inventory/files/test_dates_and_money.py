from datetime import date, datetime

import pytest

from inventory.files.money import typed_amount
from inventory.files.writing import site_csv_files, site_workbook
from inventory.sitefile.validation import validate
from tests.editors.roadmap import roadmap
from tests.inventory.files.samples import load, records, sheets, workbook


def starts(*texts, **answers):
    lines = "".join(f"P{number};{text}\n" for number, text in enumerate(texts))
    return [period["start"] for period in records("periods", f"Name;Start date\n{lines}", **answers)]


def refusal(header, text, **options):
    reading = sheets({"periods.csv": f"Name;Start;{header}\nP;{text}\n"}, **options)
    return str(reading.problems[0]), [question.key for question in reading.questions]


@pytest.mark.parametrize(
    "text",
    [
        "2027-04-01",
        "2027/4/1",
        "2027-04-01 08:30",
        "20270401",
        "1.4.2027",
        "01.04.27",
        "Apr 1, 2027",
        "1st April 2027",
        "1-Apr-27",
        "Apr 2027",
        "2027-04",
        "4/2027",
        "Q2 2027",
        "2027-Q2",
        "Q2'27",
        "2Q27",
        "Thursday, 1 April 2027",
        "2027年4月1日",
    ],
)
def test_dates_as_people_write_them(text):
    assert starts(text) == ["2027-04-01"]


@pytest.mark.parametrize(
    "text", ["46478", "2027", "Apr-27", "1 4 2027", "2027-13-04", "31.2.2027", "Q2 FY27", "27-04-01"]
)
def test_what_takes_a_guess_is_no_date(text):
    assert "2027-04-01, 1 Apr 2027" in refusal("Budget", f"{text};1")[0]


def test_an_ambiguous_date_is_a_question_unless_its_column_proves_the_order():
    message, asked = refusal("Budget", "03/04/2027;1")
    assert "3 April 2027 or 4 March 2027" in message and "date_order" in asked
    assert starts("03/04/2027", date_order="month-first") == ["2027-03-04"]
    assert starts("03/04/2027", "13/04/2027")[0] == "2027-04-03"
    assert starts("3.4.2027", "4.13.2027")[0] == "2027-03-04"
    assert "date_order" in refusal("Budget", "3.4.2027;1\nQ;13.4.2027;1\nR;4.13.2027;1")[1]


def test_date_cells():
    rows = [["Quarter", "Start", "Budget"], ["A", date(2027, 3, 4), 1.125], ["B", datetime(2027, 7, 1, 9), 2]]
    periods = sheets(workbook({"Quarters": rows})).document["scenario"]["periods"]
    assert [(each["start"], each["budget"]) for each in periods] == [("2027-03-04", 1.125), ("2027-07-01", 2)]


@pytest.mark.parametrize("text", ["$1.2M", "1 200 000 €", "1.200.000,00 EUR", "USD 1,200k", "1,2 Mio. €", "1,200,000"])
def test_money_as_people_write_it(text):
    answers = {"decimal": "point"} if text.endswith("k") else {}
    assert records("periods", f"Name;Start;Budget\nP;Q1 2027;{text}\n", **answers)[0]["budget"] == 1_200_000


def test_a_header_may_give_the_scale_and_the_currency():
    document = sheets({"periods.csv": "Name,Start,Budget (€M)\nP,Q1 2027,1.5\nQ,Q2 2027,300k\n"}).document
    assert [each["budget"] for each in document["scenario"]["periods"]] == [1_500_000, 300_000]
    assert document["currency"] == "EUR"


def test_money_is_neither_guessed_nor_converted():
    assert "decimal" in refusal("Budget", "Q1 2027;1,250M")[1]
    assert "counts in USD" in refusal("Budget", "Q1 2027;$5\nQ;Q2 2027;5 €")[0]
    assert typed_amount("250.000", "EUR") == typed_amount("$250,000", "CAD") == 250_000
    for text in ("1.250M", "£5", "5 apples", "-$5"):
        with pytest.raises(ValueError, match="This"):
            typed_amount(text, "USD")


def test_coolant_has_its_units_and_its_own_curve():
    [zone] = records("cooling_zones", "Zone,Capacity (kW),Flow (gpm),Supply temp\nCDU,100,100,30 °C\n")
    assert (zone["capacity_lpm"], zone["supply_c"]) == (378.5411784, 30)
    assert "L/min" in str(sheets({"server_profiles.csv": "name,coolant_curve\nS,warm\n"}).problems)


def test_format_2_comes_back_from_workbooks_and_csv():
    document = validate(roadmap())
    assert load({"site.xlsx": site_workbook(document)}) == load(site_csv_files(document)) == document
