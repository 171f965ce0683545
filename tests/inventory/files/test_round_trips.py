"""Every export reads back as the site that was written."""

import csv
import io
import shutil
import subprocess
from datetime import date

import openpyxl
import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from inventory.files.references import NOBODY, _Names
from inventory.files.template import EXAMPLE, template_workbook
from inventory.files.vocabulary import SHEET_TABLES, match_header
from inventory.files.writing import WRITERS, save_site, site_csv_files, site_workbook
from inventory.generator.demos import DEMOS
from inventory.generator.synthetic import KINDS, synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Kind
from inventory.sitefile.schema import ALL_TABLES, SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SITE
from inventory.sitefile.validation import validate
from tests.inventory.files.samples import load, read, sheets, unzipped

AWKWARD = [
    *(
        "=1+1",
        "+a",
        "-",
        "@x",
        "'=x",
        "'",
        "''Total",
        "\tx",
        '="01"',
        "{=1}",
        "a|b",
        "a\\|b",
        "a\\",
        "|",
        '"a"',
        'a" b',
    ),
    *("NA", "01", "1E5", "1,200", "1-2", "true", "null", "n/a", "a, b", " a", "b ", "a\u00a0b", "a\r\nb", "#N/A"),
    *("Total", "Sum of all", "# note", "name", "kW", "_x0041_", "<r>a</r>", "&amp;", "sep=;", "机房", "😀", "---"),
]
CHARACTERS = st.characters(exclude_categories=("Cs", "Cc", "Cn")) | st.sampled_from("'\"|\\,;\t\n =_x0")
TEXTS = st.sampled_from(AWKWARD) | st.text(CHARACTERS, min_size=1, max_size=8).filter(str.strip)
NUMBERS = st.integers(0, 10**9) | st.floats(0, 1e9) | st.integers(0, 10**6).map(lambda number: number / 1000)
EXTRAS = st.recursive(
    TEXTS | NUMBERS | st.booleans() | st.integers(-(2**63), 2**63),
    lambda inner: st.lists(inner, min_size=1, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=3,
)
VALUES = {
    Kind.NAME: TEXTS,
    Kind.TEXT: TEXTS,
    Kind.BOOL: st.booleans(),
    Kind.COUNT: st.integers(0, 10**9),
    Kind.NUMBER: NUMBERS,
    Kind.HALVES: st.integers(0, 200).map(lambda halves: halves / 2),
    Kind.SHARE: st.floats(0, 1),
    Kind.LIST: st.lists(TEXTS, min_size=1, max_size=3),
    Kind.DATE: st.dates(date(1990, 1, 1), date(2100, 1, 1)).map(date.isoformat),
    Kind.CURVE: st.lists(st.lists(NUMBERS, min_size=2, max_size=2), min_size=1, max_size=3),
}


def record_of(table, always=()):
    values = {
        field.name: st.sampled_from(field.choices) if field.choices else VALUES[field.kind] for field in table.fields
    }
    for field in table.references:  # These may dangle here, and a dangling n/a rightly reads as a blank.
        name = TEXTS.filter(lambda text: text.casefold() not in NOBODY)
        values[field.name] = st.lists(name, min_size=1, max_size=3) if field.kind is Kind.LIST else name
    required = {name: values.pop(name) for name in {*always, *(field.name for field in table.required)}}
    return st.fixed_dictionaries(required, optional=values | {"x_note": EXTRAS, "x_Owner (2) ": EXTRAS})


@st.composite
def documents(draw):
    """Of the right shape, from the schema, so that a new table or field is covered the day that it is added."""
    site = draw(record_of(SITE)) | {"format": 1}
    scenario = draw(record_of(SCENARIO, ["name"]))
    for name in draw(st.sets(st.sampled_from([*ALL_TABLES, *SCENARIO_SECTIONS]), max_size=3)):
        if name in SCENARIO_SECTIONS:
            scenario[name] = draw(record_of(SCENARIO_SECTIONS[name], [SCENARIO_SECTIONS[name].fields[0].name]))
        else:
            holder = scenario if name in SCENARIO_TABLES else site
            holder[name] = draw(st.lists(record_of(ALL_TABLES[name]), min_size=1, max_size=3))
    assume(not misspells_a_name(site | scenario))
    return site | {"scenario": scenario} if draw(st.booleans()) else site


def misspells_a_name(tables):
    """A dangling reference that differs from a name only in case or spacing rightly reads as that name."""
    for table in ALL_TABLES.values():
        for field in table.references:
            names = _Names(record.get("name") for record in tables.get(field.reference, ()))
            values = (record[field.name] for record in tables.get(table.name, ()) if field.name in record)
            texts = (text for value in values for text in (value if field.kind is Kind.LIST else [value]))
            if any(names.find(text) not in (None, text) for text in texts):
                return True
    return False


def awkward_site():
    return validate(
        {
            "site": "=Site",
            "x_owner": {"team": ["a", 1.5, None]},
            "halls": [{"name": name, "power_kw": 0.1 + 0.2, "description": name, "x_tag": name} for name in AWKWARD],
            "power_nodes": [{"name": name, "capacity_kw": 10.125} for name in AWKWARD],
            "positions": [{"hall": name, "row": name, "first": 1, "feeds": [name]} for name in AWKWARD],
        }
    )


@settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(documents())
@example(awkward_site())
@example({"format": 1, "site": "s", "server_profiles": [{"name": "p", "gpus": 8, "cap_curve": [[25.125, 3.277]]}]})
@example({"format": 1, "site": "no row of units", "altitude_m": 0.1, "description": "A"})
def test_random_documents(document):
    for suffix, write in WRITERS.items():
        data = write(document)
        # Not through `read`, which would derive a floor for racks and devices that have none.
        reading = (read if suffix == ".json" else sheets)(unzipped(data) if suffix == ".zip" else {f"s{suffix}": data})
        assert (reading.problems, reading.notes, reading.document) == ([], [], document)


@pytest.mark.shared
@pytest.mark.parametrize("out", ["site.json", "site.xlsx", "site"])
def test_every_sample_site(shared, tmp_path, out):
    paths = [path for path in (shared / "sites").rglob("*.json") if path.stem not in ("best-known", "small-answers")]
    assert paths
    for path in paths:
        site = load_site(path)
        save_site(site, tmp_path / out)  # over the last one, whose other tables must not come back
        assert load_site(tmp_path / out) == site, path.name


@pytest.mark.parametrize("kind", KINDS)
def test_generated_sites_are_valid_and_the_same(kind):
    site = synthetic_site("hall", kind, seed=7)
    assert all(load({f"site{suffix}": write(site)}) == site for suffix, write in WRITERS.items())


@pytest.mark.parametrize("demo", DEMOS)
def test_the_demos_come_back_the_same(demo):
    site = validate(DEMOS[demo].make())
    assert all(load({f"site{suffix}": write(site)}) == site for suffix, write in WRITERS.items())


def test_no_exported_text_is_a_formula():
    for sheet in openpyxl.load_workbook(io.BytesIO(site_workbook(awkward_site()))):
        assert all(cell.data_type != "f" for row in sheet for cell in row)
        assert sheet.title != "halls" or sheet["A2"].value == "=1+1"
    for data in site_csv_files(awkward_site()).values():
        rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
        assert not any(cell.startswith(("=", "+", "-", "@", "\t", "\r")) for row in rows for cell in row)


def test_every_label_with_its_unit_names_its_field():
    for table in SHEET_TABLES.values():
        for field in table.fields:
            if sum(other.label == field.label for other in table.fields) == 1:
                header = f"{field.label} ({field.unit})" if field.unit else field.label
                assert match_header(table, header).field is field, (table.name, header)


def test_the_template_is_a_site_with_a_sheet_for_every_table_and_drop_downs():
    data = template_workbook()
    assert read({"template.xlsx": data}).notes == []
    assert load({"template.xlsx": data}) == validate(EXAMPLE)
    book = openpyxl.load_workbook(io.BytesIO(data))
    assert set(book.sheetnames) > set(SHEET_TABLES)
    lists = {rule.formula1 for rule in book["racks"].data_validations.dataValidation if rule.type == "list"}
    assert {'"yes,no"', '"active,planned"', "halls!$A$2:$A$1000"} <= lists


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_what_libreoffice_saves_is_the_same_site(tmp_path):
    site = validate(EXAMPLE | {"halls": [*EXAMPLE["halls"], *({"name": name} for name in ("=1+1", "01", "a|b"))]})
    save_site(site, tmp_path / "site.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", "site.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    assert load_site(tmp_path / "saved" / "site.xlsx") == site
