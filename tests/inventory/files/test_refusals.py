"""Files that are no site, or too large, get a message that says what they are."""

import random
import subprocess
import sys

import pytest

from inventory.files.writing import site_csv_files, site_csv_zip, site_json, site_workbook
from inventory.intake import load_site
from inventory.sitefile import sizes
from inventory.sitefile.problems import InvalidSite
from tests.inventory.files.samples import example, load, problem, problems, unzipped, workbook, zipped

SITE = '{"site": "s", "halls": [{"name": "H", %s}]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_json_is_read_in_the_usual_encodings(encoding):
    assert load({"s.json": (SITE % '"description": "Süd"').encode(encoding)})["halls"][0]["description"] == "Süd"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("s.json", SITE % '"power_kw": 5, "power_kw": 9', "'power_kw' is given 2 times"),
        ("s.json", SITE % '"power_kw": NaN', "halls 'H', power_kw: It is not a finite number"),
        ("s.json", SITE % f'"power_kw": {"9" * 5000}', "thousands of digits"),
        ("s.json", SITE % '"power_kw": 5,', "Remove the comma"),
        ("s.json", SITE[:25], "cut short"),
        ("s.json", "[" * 100_000, "nested too deeply"),
        ("s.json", " ", "empty"),
        ("s.json", '{"site": "s", "status": "optimal", "gpus": 8, "bound": 8, "halls": []}', "a plan, not a site"),
        ("s.json", '{"dependencies": {}}', "Its keys are dependencies"),
        ("s.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "password"),
        ("s.xls", "<html><table></table></html>", "web page"),
        ("s.ods", zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "Excel workbook (.xlsx)"),
        ("s.xlsx", site_workbook(example())[:-200], "cut short"),
        ("s.zip", zipped({"logo.png": "x"}), "no site files"),
        ("s.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81", "neither text nor a workbook"),
        ("notes.txt", 'Dear all,\n"Hall" is a room\nwith racks\nin it\n', "holds no table"),
        ("halls.csv", "\n\n", "empty"),
        ("halls.csv", "name,power_kw\n", "no records"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_says_what_the_file_is(name, data, cause):
    assert cause in str(problem({name: data}))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidSite, match=r"nowhere\.json: It cannot be read"):
        load_site(tmp_path / "nowhere.json")


@pytest.mark.parametrize(
    ("limit", "contents", "cause"),
    [
        ("MAX_UPLOAD_BYTES", {"halls.csv": "name\n" + "a" * 3_000}, "that one import takes"),
        ("MAX_UNZIPPED_BYTES", {"s.zip": zipped({"halls.csv": "a" * 3_000})}, "unzips to"),
        ("MAX_UNZIPPED_BYTES", {"s.zip": zipped({"b.xlsx": zipped({"part": "a" * 3_000})})}, "unzips to"),
        ("MAX_RECORDS", {"halls.csv": "name\n" + "a\n" * 4_000}, "at most 2,000 rows"),
        ("MAX_RECORDS", {"s.json": "[" + "{}," * 20_000}, "at most 2,000 rows"),
        ("MAX_UPLOAD_BYTES", {"s.zip": zipped({"s.json": " " * 3_000})}, "that one import takes"),
        ("MAX_RECORDS", workbook({"halls": [["a"]] * 4_000}), "at most 2,000 rows"),
    ],
)
def test_limits(monkeypatch, limit, contents, cause):
    monkeypatch.setattr(sizes, limit, 2_000)
    assert cause in problem(contents).message


def test_a_run_of_a_billion_positions_is_refused():
    found = problem({"halls.csv": "name\nH\n", "positions.csv": "hall,row,first,last\nH,A,1,1000000000\n"})
    assert f"{sizes.MAX_POSITIONS:,}" in str(found)


def test_a_flood_of_problems_is_cut_off():
    assert len(problems({"halls.csv": "name,power_kw\n" + "".join(f"h{n},x\n" for n in range(5_000))})) <= 1_001


def mangled(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data))
        junk = chance.choice([b"", b",", b'"', b"\n", b"|", b"-", b"9" * 30, b"e", b"\0", b"\xff", b"<", b"[", b"%"])
        data[at : at + chance.randint(0, 6)] = junk
    return bytes(data)


@pytest.mark.parametrize("kind", ["json", "csv", "zip", "xlsx"])
def test_mangled_files_are_read_or_refused_and_never_crash(kind):
    chance, refused = random.Random(kind), 0
    parts = {
        "json": {"s.json": site_json(example())},
        "csv": site_csv_files(example()),
        "zip": {"s.zip": site_csv_zip(example())},
        "xlsx": unzipped(site_workbook(example())),
    }[kind]
    for _ in range(80):
        name = chance.choice(sorted(parts))
        contents = parts | {name: mangled(parts[name], chance)}
        try:
            load({"s.xlsx": zipped(contents)} if kind == "xlsx" else contents)
        except InvalidSite as error:
            refused += bool(error.problems)
    assert refused > 20


def test_reading_json_loads_no_spreadsheet_code(tmp_path):
    (tmp_path / "s.json").write_bytes(site_json(example()))
    code = "import sys, inventory.intake as intake; intake.load_site(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "s.json"], text=True).split()
    assert not {"django", "pandas", "xlsxwriter", "yaml", "inventory.files.spreadsheets"} & set(modules)


@pytest.mark.shared
def test_every_sample_file_imports_or_is_explained(shared):
    imported = 0
    for path in filter(lambda path: path.is_file(), (shared / "data").rglob("*")):
        try:
            imported += bool(load_site(path))
        except InvalidSite as error:
            assert all(found.message.startswith(("This ", "NetBox ")) and found.remedy for found in error.problems), (
                path
            )
    assert imported > 15
