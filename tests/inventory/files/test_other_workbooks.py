""".xls and .ods workbooks, as LibreOffice saves them."""

from pathlib import Path

import pytest

from inventory.sitefile.problems import InvalidSite
from tests.inventory.files.samples import sheets, unzipped, zipped

# A title, a header from B3, a merged hall, the formula 2*3, a percentage, a date, and 1/0 as the weight in G5.
FOLDER = Path(__file__).parent / "workbooks"


@pytest.mark.parametrize("name", ["racks.xls", "racks.ods"])
def test_values_merges_and_places_are_those_that_the_user_sees(name):
    reading = sheets({name: (FOLDER / name).read_bytes()})
    assert reading.document["racks"] == [
        {
            "name": "01",
            "hall": "Halle Süd",
            "power_kw": 6,
            "liquid_share": 0.8,
            "x_seen": "2026-03-01",
            "weight_kg": 400,
        },
        {"name": "101", "hall": "Halle Süd", "power_kw": 4.5},
    ]
    assert (reading.origins["racks", 1].row, reading.origins["racks", 1].columns["name"]) == (5, "B")


def test_an_error_cell_of_an_ods_is_refused():
    (found,) = sheets({"racks.ods": (FOLDER / "racks.ods").read_bytes()}).problems
    assert (found.row, found.column, found.value) == (5, "G", "#DIV/0!")


def test_an_xls_warns_that_its_blanks_may_be_errors():
    (warning,) = sheets({"racks.xls": (FOLDER / "racks.xls").read_bytes()}).warnings
    assert "'Weight (kg)' is empty in row 5" in warning


def test_repeat_counts_cannot_stand_for_a_huge_sheet():
    parts = unzipped((FOLDER / "racks.ods").read_bytes())
    parts["content.xml"] = parts["content.xml"].replace(
        b"<table:table-row ", b'<table:table-row table:number-rows-repeated="900000000" ', 1
    )
    with pytest.raises(InvalidSite, match="at most"):
        sheets({"racks.ods": zipped(parts)})
