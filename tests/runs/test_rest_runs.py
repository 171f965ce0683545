import io
import json
import zipfile

import openpyxl
import pytest
from drf_spectacular.validation import validate_schema

from planner.runs import service
from planner.runs.models import Run
from planner.sites import importing
from tests.runs.samples import GPUS, impossible_site

RUNS = "/api/v1/runs/"


def test_starting_a_run_answers_202(api, scenario):
    response = api.post(RUNS, {"scenario": scenario.pk, "time_limit": 7})
    assert (response.status_code, response.data["state"], response.data["time_limit"]) == (202, "queued", 7)
    assert api.get(response.headers["Location"]).data["id"] == response.data["id"]
    assert api.post(RUNS, {"scenario": scenario.pk}).data["time_limit"] == 30


@pytest.mark.parametrize(
    ("fields", "wrong"),
    [
        *(({"time_limit": value}, "time_limit") for value in (0, -1, "NaN", "inf", "soon", 10**400, [])),
        *(({"scenario": value}, "scenario") for value in (None, 999, 10**30, "x", True, 1.5, [1])),
        ({"kind": "guess"}, "kind"),
        ({"objective": "racks"}, "objective"),
        ({"target_gpus": 8}, "target_gpus"),
        ({"kind": "advice", "scenario": None}, "base"),
    ],
)
def test_a_bad_request_names_its_field_and_starts_nothing(api, scenario, fields, wrong):
    response = api.post(RUNS, {"scenario": scenario.pk} | fields)
    assert (response.status_code, response.data["code"]) == (400, "invalid")
    assert [problem["field"] for problem in response.data["problems"]] == [wrong]
    assert not Run.objects.exists()


def test_every_error_has_one_shape(api, client, queued):
    def sent(body, content_type="application/json"):
        return api.post(RUNS, body, content_type=content_type)

    answers = [client.get(RUNS), api.get(f"{RUNS}999/"), api.get(f"{RUNS}{10**30}/"), api.get("/api/v1/nothing/")]
    answers += [api.put(RUNS), api.get(f"{RUNS}{queued.pk}/plan.json"), api.get(f"{RUNS}?state=tired")]
    answers += [sent("{"), sent("[" * 100_000), sent("[]"), sent("null"), sent("x", "text/plain")]
    assert [answer.status_code for answer in answers] == [401, 404, 404, 404, 405, 409, 400, 400, 400, 400, 400, 415]
    assert all(answer.json().keys() == {"code", "detail", "problems"} and answer.json()["detail"] for answer in answers)


def test_a_finished_run_gives_its_result_and_files(api, done):
    url = f"{RUNS}{done.pk}/"
    run = api.get(url).data
    assert (run["state"], run["status"], run["gpus"], run["gap"]) == ("done", "optimal", GPUS, 0)
    assert "UPS" in " ".join(stop["sentence"] for stop in run["result"]["next_server"])
    assert sum(rack["servers"] for rack in json.loads(api.get(url + "plan.json").content)["racks"]) == 5
    layout = api.get(url + "layout.xlsx", headers={"Accept": "application/vnd.ms-excel"})
    assert "Summary" in openpyxl.load_workbook(io.BytesIO(layout.content)).sheetnames
    assert f"paper-site-run-{done.pk}-layout.xlsx" in layout.headers["Content-Disposition"]
    assert zipfile.ZipFile(io.BytesIO(api.get(url + "netbox.zip").content)).namelist()
    assert b"North" in api.get(url + "tables/racks.csv").content
    assert api.get(url + "tables/other.csv").status_code == 404


def test_an_infeasible_run_has_a_plan_file_that_says_why_and_no_layout(api, user, work):
    run = work(service.start_plan(user, importing.apply(impossible_site()).scenario, time_limit=10))
    plan = api.get(f"{RUNS}{run.pk}/plan.json").json()
    assert (run.state, plan["status"], plan["racks"]) == ("done", "infeasible", [])
    assert plan["shortfalls"]
    assert api.get(f"{RUNS}{run.pk}/layout.xlsx").status_code == 409


def test_studies_join_the_plan_file(api, done, work):
    for kind, more in {"advice": {}, "target": {"target_gpus": 56}, "caps": {}}.items():
        started = api.post(RUNS, {"kind": kind, "base": done.pk, "time_limit": 5} | more)
        assert work(Run.objects.get(pk=started.data["id"])).state == "done"
    plan = api.get(f"{RUNS}{done.pk}/plan.json").json()
    assert plan["advice"]["upgrades"][0]["gain"] > 0
    assert plan["target"]["upgrades"][0]["gpus"] >= 56
    assert max(point["gpus"] for point in plan["caps"]["points"]) > GPUS
    assert api.get(f"{RUNS}{done.pk}/").data["result"]["advice"]["sentence"] == plan["advice"]["sentence"]
    assert api.get(f"{RUNS}?base={done.pk}").data["count"] == 3
    assert api.get(f"{RUNS}{done.pk}/layout.xlsx").status_code == 200


def test_a_study_needs_a_finished_plan(api, queued):
    assert api.post(RUNS, {"kind": "advice", "base": queued.pk}).status_code == 409


def test_an_ended_run_cannot_be_cancelled_but_can_be_deleted(api, done):
    assert [api.post(f"{RUNS}{done.pk}/{verb}/").status_code for verb in ("cancel", "stop")] == [409, 409]
    assert api.delete(f"{RUNS}{done.pk}/").status_code == 204
    assert api.get(RUNS).data["count"] == 0


def test_the_schema_is_valid_and_lists_the_runs(api):
    schema = api.get("/api/v1/schema/").json()
    validate_schema(schema)
    assert schema["paths"][RUNS]["post"]["responses"].keys() == {"202", "4XX"}
