"""CSV files as people save them give the same records as a clean one."""

import codecs

import pytest

from inventory.intake import load_site
from tests.inventory.files.samples import load, problem, problems, read, records, zipped

CLEAN = "name,power_kw,cooling_kw\nHalle Süd,1200.5,900\nB,800,600.25\n"
HALLS = [
    {"name": "Halle Süd", "power_kw": 1200.5, "cooling_kw": 900},
    {"name": "B", "power_kw": 800, "cooling_kw": 600.25},
]
SAVED = {
    "utf-8 mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "pipes": CLEAN.replace(",", "|"),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "german": "name;power_kw;cooling_kw\nHalle Süd;1.200,5;900\nB;800;600,25\n",
    "french": "name;power_kw;cooling_kw\nHalle\u00a0Süd;1\u202f200,5;900\nB;800;600,25\n",
    "swiss": "name;power_kw;cooling_kw\nHalle Süd;1'200.5;900\nB;800;600.25\n",
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "lined up": '"name"      , power_kw, cooling_kw\n"Halle Süd" , 1200.5  , 900\n"B"         , 800     , 600.25\n',
    "title and gaps": "Budgets, as agreed\n\n,name,,power_kw,cooling_kw\n,Halle Süd,,1200.5,900\n,,,,\n,B,,800,600.25",
    "trailing commas": CLEAN.replace("900\n", "900,\n").replace("25\n", "25,\n"),
    "totals": CLEAN + "Total,2000.5,1500.25\n",
    "unlabelled totals": CLEAN + ",2000.5,1500\n",
    "subtotals": CLEAN.replace("\nB", "\nSüd total,1200.5,900\nB") + "B total,800,600.25\nGrand total:,2000.5,\n",
    "notes": "# from the survey\n" + CLEAN + "# checked\n\nSource: facilities\n",
    "header again": CLEAN.replace("\nB", "\nname,power_kw,cooling_kw\nB"),
    "rule": CLEAN.replace("\nH", "\n---,---,---\nH"),
    "columns of notes": "name,power_kw,cooling_kw,Notes,Remarks\nHalle Süd,1200.5,900,a,b\nB,800,600.25,c,d\n",
    "usual wording": "COOLING [kW],Hall name *,IT power (MW)\n900,Halle Süd,1.2005\n600.25,B,0.8\n",
    "row of units": "Hall,Power,Cooling\n,(W),kW\nHalle Süd,1200500,900\nB,800000,600.25\n",
    "units in cells": "Hall,Power,Cooling\nHalle Süd,1.2005 MW,900kW\nB,800 kW,600250 W\n",
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_reads_the_same_halls(saved):
    assert records("halls", saved) == HALLS


@pytest.mark.parametrize("name", ["NA", "01", "1E5", "None", "null", "TRUE", "1-2", "机房一", "Зал 1", "'t Hooft"])
def test_names_stay_as_typed(name):
    assert records("halls", f"name,power_kw\n{name},5\n")[0]["name"] == name


def test_a_single_column_may_hold_other_delimiters():
    assert records("pods", "name\na;b\nc|d\n") == [{"name": "a;b"}, {"name": "c|d"}]


def test_another_code_page_is_asked_for():
    contents = {"halls.csv": "name\nМашзал\n".encode("cp1251")}
    assert "not UTF-8" in problem(contents).message
    assert [question.key for question in read(contents).questions] == ["encoding"]
    assert load(contents, encoding="windows-1251")["halls"] == [{"name": "Машзал"}]
    assert "not a text encoding" in problem(contents, encoding="rot13").message


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        ("name,power_kw\nA,5\nB,1,200\n", 3, "3 cells"),
        ("name,power_kw,cooling_kw\nA,5,5\nB,1,200,\n", 3, "4 cells"),
        ('name,description\nA,"open\nB,x\n', 2, "quotation mark"),
        ("name,power_kw,cooling_kw\nA,500,500\nB,50", 3, "cut short"),
        ("name,power_kw\nA,5\nTotal Energies,#REF!\n", 3, "error"),
        ("name,power_kw\nA,5\nB,6\nTotal,99\n", 4, "does not add up"),
        ("name,power_kw,Power (W)\nA,5,5000\nB,5,6000\n", 3, "disagree"),
    ],
)
def test_a_row_that_may_be_misread_is_refused(text, row, cause):
    found = problem({"halls.csv": text})
    assert found.row == row
    assert cause in found.message


def test_a_name_with_the_word_total_is_a_record():
    names = [hall["name"] for hall in records("halls", "name,power_kw\nA,5\nTotal Energies,7\n'Total,12\n")]
    assert names == ["A", "Total Energies", "Total"]


def test_all_that_is_left_out_is_listed():
    halls = "name,power_kw,descripton,x_owner\nA,5,1,Ops\nB,n/a,2,\nTotal,5,3,\n"
    reading = read({"halls.csv": halls, "budget.csv": "item,cost\nx,1\n", "README.md": "Hello"})
    assert reading.document["halls"] == [{"name": "A", "power_kw": 5, "x_owner": "Ops"}, {"name": "B"}]
    notes = "\n".join(reading.notes)
    for part in ("'descripton' was left out. Did you mean 'description'?", "row 4 left out", "'n/a' under 'power_kw'"):
        assert part in notes
    for name in ("budget.csv", "README.md"):
        assert name in notes


def test_problems_of_cells_and_of_the_site_come_together_once_each():
    racks = "Racks\n\nRack name,Hall,Row,Position,Power (kW)\nR1,H,A,1,lots\n\nR2,G,A,2,5\n"
    found = problems({"halls.csv": "name\nH\n", "positions.csv": "hall,row,first,last\nH,A,1,4\n", "racks.csv": racks})
    assert [(each.file, each.row, each.column, each.value) for each in found] == [
        ("racks.csv", 4, "E", "lots"),
        ("racks.csv", 6, "B", "G"),
    ]
    assert all(each.remedy for each in found)


def test_a_missing_column_is_one_problem():
    found = problem({"halls.csv": "name\nH\n", "positions.csv": "hall,first\nH,1\nH,2\nH,3\n"})
    assert (found.row, found.field) == (1, "row")


@pytest.mark.parametrize("name", ["Power Nodes.CSV", "03-power_nodes (1).tsv", "site power nodes 2025.txt"])
def test_a_table_is_found_by_a_loose_name(name):
    assert load({name: "name\tcapacity_kw\na\t5\n"})["power_nodes"] == [{"name": "a", "capacity_kw": 5}]


def test_a_table_is_found_by_its_headers_unless_several_fit():
    assert "racks" in read({"export.csv": "Rack,Hall,Row,Position,kW\nR,H,A,1,5\n"}).document
    assert "not one of a site's tables" in problem({"export.csv": "name,capacity_kw,parent\na,5,\n"}).message


def test_a_misspelt_table_is_not_passed_over():
    found = problem({"halls.csv": "name\nH\n", "reservatons.csv": "name,hall\nr,H\n"})
    assert "Did you mean 'reservations'?" in found.remedy


def test_columns_can_be_mapped():
    contents = {"liste.csv": "Schrank;Reihe;Platz;Leistung\nR1;A;1;4500\n"}
    mapping = {
        "table": "racks",
        "A": "name",
        "B": "row",
        "C": "number",
        "D": "power_kw",
        "D:unit": "W",
        "all:hall": "H",
    }
    reading = read(contents, **{f"liste.csv:{key}": value for key, value in mapping.items()})
    assert reading.document["racks"] == [{"name": "R1", "hall": "H", "row": "A", "number": 1, "power_kw": 4.5}]


@pytest.mark.parametrize("cells", ["a|b,", "a | b,", '"a, b",', "a + b,-", "a,b"])
def test_feeds_are_read_from_one_cell_or_several(cells):
    positions = f"hall,row,positions,Feed A,Feed B\nH,A,1-8,{cells}\n"
    nodes = "name,capacity_kw,parent\na,5,-\nb,5,none\n"
    site = load({"halls.csv": "name\nH\n", "positions.csv": positions, "power_nodes.csv": nodes})
    assert site["positions"] == [{"hall": "H", "row": "A", "first": 1, "last": 8, "feeds": ["a", "b"]}]
    assert not any("parent" in node for node in site["power_nodes"])


def test_a_loose_reading_is_noted_and_an_unrelated_sheet_is_left_out():
    reading = read({"old power.csv": "Node,Rating (kW)\na,5\n", "hall contacts.csv": "Name,Phone\nDesk,1\n"})
    assert set(reading.document) == {"site", "power_nodes"}
    assert "read as power_nodes, going by its headers" in reading.notes[0]
    assert "is read as capacity_kw. Usable, after derating" in reading.notes[1]


def test_decimal_commas_in_one_file_settle_its_fellows():
    contents = {"halls.csv": "name;power_kw\nH;1.200\n", "power_nodes.csv": "name;capacity_kw\na;2,5\n"}
    assert load(contents)["halls"][0]["power_kw"] == 1200


def test_a_loosely_headed_device_position_is_asked_about():
    contents = {"devices.csv": "Name,Rack,Type,U\nd,R,t,11\n", "device_types.csv": "name,height_u\nt,2\n"}
    assert "device_position" in [question.key for question in read(contents).questions]
    assert read(contents).document["devices"][0]["position_u"] == 11
    assert read(contents, device_position="highest-numbered unit").document["devices"][0]["position_u"] == 10
    del contents["device_types.csv"]
    assert "without its height" in read(contents, device_position="highest-numbered unit").problems[0].message


def test_settings_may_run_downward():
    contents = {"scenario.csv": "Setting,Value\nSite,North\nAltitude (ft),1000\n", "halls.csv": "name\nH\n"}
    assert load(contents) == {"format": 1, "site": "North", "altitude_m": 304.8, "halls": [{"name": "H"}]}
    found = problem(contents | {"scenario.csv": "Site,North\n\nAltitude (m),-4\n"})
    assert (found.row, found.column) == (3, "B")


def test_a_zip_or_folder_names_a_site_that_the_files_do_not(tmp_path):
    inside = {"a/halls.csv": CLEAN, "__MACOSX/a/._halls.csv": b"\0", "a/logo.png": b"\0"}
    assert load({"North.zip": zipped(inside)}) == {"format": 1, "site": "North", "halls": HALLS}
    (tmp_path / "halls.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "plan.json").write_text('{"site": "x", "status": "optimal", "gpus": 0, "bound": 0, "halls": []}')
    assert load_site(tmp_path) == {"format": 1, "site": tmp_path.name, "halls": HALLS}


@pytest.mark.parametrize("data", [b"", b"\r\n", codecs.BOM_UTF8])
def test_an_empty_file_is_a_failed_export(data):
    contents = {"halls.csv": CLEAN, "racks.csv": data}
    assert (problem(contents).file, "export has probably failed" in problem(contents).message) == ("racks.csv", True)
    assert load(contents, **{"racks.csv:table": "-"})["halls"] == HALLS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["Sü", "±5°|m³/h|€|%|é"])
def test_short_or_untidy_text_keeps_its_letters(encoding, name):
    answers = {"encoding": "windows-1252"} if "%" in name else {}
    assert records("pods", f'name\n"{name}"\n'.encode(encoding), **answers) == [{"name": name}]


def test_a_short_file_in_another_code_page_raises_the_question():
    contents = {"halls.csv": "name,power_kw\n机房,90\n".encode("gbk")}
    assert "garbled" in next(question.help for question in read(contents).questions if question.key == "encoding")
    assert load(contents, encoding="gbk")["halls"][0]["name"] == "机房"
