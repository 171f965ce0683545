"""Pages and sheets claim no more than is known, and agree with each other."""

import io

import openpyxl
import pytest

from planner.decisions.approvals import service
from tests.optimizer.cluster.sites import everything
from tests.results.cluster.conftest import planned, work  # noqa: F401
from tests.runs import samples


@pytest.fixture
def plan(planned):  # noqa: F811
    return planned


def sheets(api, run):
    book = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/runs/{run.pk}/layout.xlsx").content))
    return {sheet.title: list(sheet.values) for sheet in book}


def test_a_common_point_is_not_said_to_be_survived(web, plan):
    site = samples.site()
    site["power_nodes"] = [node | {"parent": "Grid"} for node in site["power_nodes"]]
    site["power_nodes"].append({"name": "Grid", "capacity_kw": 500, "common": True})
    run = plan(site)
    assert f'any failure that is <a href="/runs/{run.pk}/assumptions/">' in web.get(run.get_absolute_url()).text
    assert "not planned for: Grid" in web.get(f"/runs/{run.pk}/assumptions/").text


def test_no_plan_is_not_listed_as_a_plan_of_zero(web, plan):
    assert plan(samples.impossible_site()).status == "infeasible"
    assert ">0 GPUs<" not in web.get("/").text
    assert '<td class="num">0</td>' not in web.get("/runs/").text


def test_a_site_says_which_of_its_racks_are_only_planned(web, user, plan):
    run = plan(samples.site())
    assert "only planned" not in web.get(f"/sites/{run.site_id}/").text
    service.approve(user, run)
    assert "2 only planned" in web.get(f"/sites/{run.site_id}/").text


def test_cluster_pages_mark_estimates_and_hide_no_materials(web, plan):
    page = web.get(f"/runs/{plan(everything()).pk}/cluster/fabric/").text
    origin = {row.split("</abbr>")[0].split(">")[-1]: row.split("</tr>")[0] for row in page.split("<abbr")[1:]}
    assert ">estimate<" in origin["Copper reach"] and ">default<" in origin["Multimode reach"]
    assert 'class="scroll" tabindex="0" role="group" aria-label="Bill of materials"' in page


def test_cluster_racks_are_not_ordered_twice_and_the_replay_reads_as_its_page(api, plan, work):  # noqa: F811
    run = plan(everything())
    api.post("/api/v1/runs/", {"kind": "replay", "base": run.pk, "options": {"days": 3, "runs": 3}})
    work()
    book, replay = sheets(api, run), api.get(f"/api/v1/runs/{run.pk}/plan.json").json()["replay"]
    described = {row[2] for row in book["Bill of materials"] if row[0] == "Support rack"}
    assert described == {"Order its parts from Cluster materials"}
    medians = {row[1]: row[3] for row in book["Replay"]}
    assert medians["Utilisation (%)"] == pytest.approx(100 * replay["utilisation"]["median"])


def test_study_sheets_use_words_and_units(api, plan, work):  # noqa: F811
    run = plan(samples.site())
    for kind in ("advice", "caps"):
        api.post("/api/v1/runs/", {"kind": kind, "base": run.pk, "time_limit": 5})
    work()
    book = sheets(api, run)
    assert ("power node UPS A", 60) in {row[4:6] for row in book["Upgrade advice"]}
    assert "Throughput (peak TFLOPS)" in book["Power caps"][0]


def test_a_run_without_a_plan_claims_no_gain_and_no_loads(web, plan, work):  # noqa: F811
    run = plan(samples.impossible_site())
    web.post(f"/runs/{run.pk}/studies/target/", {"target_gpus": 48, "time_limit": 10})
    work()
    page = web.get(run.get_absolute_url()).text
    assert "48 GPUs fit with 2 upgrades" in page and "+48" not in page
    assert "This run has no plan" in web.get(f"/runs/{run.pk}/limits/").text


def test_the_list_of_sites_says_which_scenario_a_plan_is_of(web, plan):
    plan(samples.site(name="With a third UPS"))
    assert "With a third UPS" in web.get("/").text
