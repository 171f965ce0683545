import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inventory.files.writing import site_csv_files, site_workbook
from inventory.models import Site
from inventory.sitefile import sizes
from inventory.sitefile.validation import validate
from tests.inventory.files.samples import example

IMPORTS = "/api/v1/imports/"


def upload(api, contents, query="", **form):
    files = [
        SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data) for name, data in contents.items()
    ]
    return api.post(IMPORTS + query, {"file": files, **form}, format="multipart")


def exported(api, site):
    return api.get(f"/api/v1/sites/{site}/site.json").json()


@pytest.fixture
def site(api):
    return api.post(IMPORTS, example()).json()["site"]


def test_a_json_body_makes_a_site_and_its_scenario(api):
    response = api.post(IMPORTS, example())
    assert response.status_code == 201
    stored = Site.objects.get()
    assert (response.json()["site"], response.json()["scenario"]) == (stored.pk, stored.scenarios.get().pk)
    assert exported(api, stored.pk) == validate(example())


def test_a_site_without_a_scenario_answers_null(api):
    document = example()
    del document["scenario"]
    assert api.post(IMPORTS, document).json()["scenario"] is None


@pytest.mark.parametrize("media_type", ["application/x-www-form-urlencoded", "text/plain", "application/octet-stream"])
def test_a_body_is_read_whatever_its_stated_type(api, media_type):
    assert api.post(IMPORTS, json.dumps(example()), content_type=media_type).status_code == 201
    assert api.post(IMPORTS, site_workbook(example()), content_type=media_type).status_code == 201


def test_several_csv_files_make_one_site(api):
    response = upload(api, site_csv_files(example()))
    assert exported(api, response.json()["site"]) == validate(example())


@pytest.mark.parametrize("name", ["site.json", "site.xlsx", "site.zip"])
def test_every_export_imports_as_the_same_site_and_changes_nothing(api, site, name):
    response = api.get(f"/api/v1/sites/{site}/{name}")
    assert response["Content-Disposition"] == f'attachment; filename="my-{name}"'
    copy = upload(api, {name: response.content}).json()["site"]
    assert copy != site
    assert exported(api, copy) == exported(api, site)
    assert upload(api, {name: response.content}, site=site, delete_missing=True).json()["changed"] is False


def test_every_problem_is_listed_and_nothing_is_written(api):
    document = example()
    document["halls"][0]["power_kw"] = -1
    document["racks"][1]["colour"] = "red"
    response = api.post(IMPORTS, document)
    assert response.status_code == 400
    places = {(problem["table"], problem["record"], problem["field"]) for problem in response.json()["problems"]}
    assert places == {("halls", "Hall 1", "power_kw"), ("racks", "Storage 1", "colour")}
    assert not Site.objects.exists()


@pytest.mark.parametrize("body", ["", "{", "[]", "null", "7", '{"site": "a", "site": "b"}', "[" * 100_000, "\0\1"])
def test_a_body_that_is_no_site_gets_400(api, body):
    response = api.post(IMPORTS, body, content_type="application/json")
    assert (response.status_code, bool(response.json()["problems"])) == (400, True)


def test_a_bad_cell_stops_an_import_that_would_be_valid_without_it(api):
    response = upload(api, {"halls.csv": 'name,power_kw\nH,"1,200"\n'})
    (problem,) = response.json()["problems"]
    assert (problem["file"], problem["row"], problem["column"], problem["value"]) == ("halls.csv", 2, "B", "1,200")
    assert "decimal" in [question["key"] for question in response.json()["questions"]]
    assert not Site.objects.exists()
    answered = upload(api, {"halls.csv": 'name,power_kw\nH,"1,200"\n'}, answers='{"decimal": "point"}')
    assert exported(api, answered.json()["site"])["halls"] == [{"name": "H", "power_kw": 1200}]


def test_a_dry_run_reports_and_writes_nothing(api):
    contents = {"halls.csv": "name,owner\nH,Facilities\n"}
    for response in (upload(api, contents, "?dry_run=true"), upload(api, contents, dry_run="true")):
        assert (response.status_code, response.json()["site"]) == (200, None)
        assert response.json()["tables"]["halls"]["created"] == 1
        assert "'owner' was left out" in response.json()["notes"][0]
    assert not Site.objects.exists()


@pytest.mark.parametrize("query", ["dryrun=true", "dry_run=perhaps", "site=99", "delete_missing=true", "answers=[1]"])
def test_a_wrong_option_imports_nothing(api, query):
    assert api.post(f"{IMPORTS}?{query}", example()).status_code == 400
    assert not Site.objects.exists()


def test_an_empty_cell_clears_and_a_missing_column_keeps(api, site):
    response = upload(api, {"halls.csv": "name,power_kw\nHall 1,\n"}, site=site)
    assert response.json()["changes"][0]["fields"] == {"power_kw": {"before": 600, "after": None}}
    assert exported(api, site)["halls"] == [{"name": "Hall 1", "cooling_kw": 600}]
    assert exported(api, site)["site"] == "My site"


def test_records_are_deleted_only_on_request(api, site):
    contents = {"racks.csv": "Rack name,Power (W)\nNetwork 1,9000\n"}
    upload(api, contents, site=site)
    assert [rack["power_kw"] for rack in exported(api, site)["racks"]] == [9, 12.5]
    upload(api, contents, site=site, delete_missing=True)
    assert [rack["name"] for rack in exported(api, site)["racks"]] == ["Network 1"]


def test_an_external_id_makes_a_rename(api, site):
    upload(api, {"racks.csv": "name,external_id\nStorage 1,007\n"}, site=site)
    upload(api, {"racks.csv": "name,external_id\nArchive,007\n"}, site=site)
    assert [rack["name"] for rack in exported(api, site)["racks"]] == ["Network 1", "Archive"]


def test_a_problem_in_an_update_names_the_row_of_the_file(api, site):
    (problem,) = upload(api, {"racks.csv": "name,hall\n\nStorage 1,Hall 9\n"}, site=site).json()["problems"]
    assert (problem["file"], problem["row"], problem["column"]) == ("racks.csv", 3, "B")


def test_an_oversized_body_is_refused(api, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_UPLOAD_BYTES", 100)
    assert "that one import takes" in api.post(IMPORTS, example()).json()["detail"]


def test_an_export_holds_the_chosen_scenario(api, site):
    document = example()
    first = Site.objects.get().scenarios.get().pk
    document["scenario"]["name"] = "Second"
    api.post(f"{IMPORTS}?site={site}", document)
    assert exported(api, site)["scenario"]["name"] == "Second"
    assert api.get(f"/api/v1/sites/{site}/site.json?scenario={first}").json()["scenario"]["name"] == "Fill the hall"
    assert api.get(f"/api/v1/sites/{site}/site.json?scenario=99").status_code == 404


def test_both_directions_need_a_token(client, site):
    assert client.post(IMPORTS, example(), content_type="application/json").status_code == 401
    assert client.get(f"/api/v1/sites/{site}/site.xlsx").status_code == 401
