import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from planner.sites import importing
from planner.sites.scenarios.models import Scenario
from tests.editors.browsing import form_in
from tests.optimizer.cluster.sites import JOB, everything, site
from tests.runs.test_pages import Controls, stored, submit

PAGES = ("fabric", "comparison", "storage", "failures", "blast-radius", "jobs", "replay")


def page(web, run, name, **query):
    response = web.get(f"/runs/{run.pk}/cluster/{name}/", query)
    assert response.status_code == 200
    return response.text


def test_each_page_gives_its_answer(web, run):
    assert "The RoCE fabric takes 38 switches" in page(web, run, "fabric")
    assert "the read rate decides" in page(web, run, "storage")
    assert "A job of 512 GPUs is interrupted every 4.1 days" in page(web, run, "failures")
    assert page(web, run, "blast-radius", kind="switch", q="-LEAF01").count("-leaf01<") == 32
    assert "-leaf01" not in page(web, run, "blast-radius", kind="cooling").split("<table>")[1]
    jobs = page(web, run, "jobs")
    assert "Job Huge cannot run" in jobs and "=Second &lt;b&gt;" in jobs
    assert jobs.count("Small model: 2 servers") == page(web, run, "jobs", job="1").count("&gt;: 2 servers") == 20


@pytest.mark.parametrize("raw", [site(rows=1), site(hall_kw=1, fabric={"kind": "roce"})])
def test_without_a_cluster_each_page_says_what_to_do(web, planned, raw):
    run = planned(raw)
    hint = "Describe the cluster" if run.gpus else "has no GPUs"
    assert all(hint in page(web, run, name) for name in PAGES)


def test_the_comparison_leads_to_a_plan_with_the_other_fabric(web, run, work):
    web.post(f"/runs/{run.pk}/cluster/comparison/", {"time_limit": 10})
    assert "Stop and keep the best" in page(web, run, "comparison")
    assert work().get_absolute_url().endswith("/comparison/")
    assert "Both fabrics leave room for 512 GPUs." in page(web, run, "comparison")
    for name in ("Scenario, InfiniBand", "Scenario, InfiniBand 2"):
        web.post(f"/runs/{run.pk}/cluster/comparison/plan/")
        assert work().scenario_name == name
    assert "The InfiniBand fabric takes 24 switches" in page(web, work(), "fabric")


def test_the_replay_shows_dates_from_the_chosen_start(web, run, work):
    assert "Ensure this value" in web.post(f"/runs/{run.pk}/cluster/replay/", {"days": 0}).text
    web.post(f"/runs/{run.pk}/cluster/replay/", {"days": 3, "runs": 5, "seed": 7})
    work()
    replay = page(web, run, "replay", start="2030-01-01")
    assert "1 of 2 jobs typically finishes" in replay and "2 Jan 2030" in replay and "5 runs with seed 7" in replay
    assert "Enter a valid date" in page(web, run, "replay", start="soon")


def test_a_replay_with_nothing_to_run_says_so(web, planned, work):
    run = planned(site(rows=1, jobs=[JOB | {"data": 999}]))
    web.post(f"/runs/{run.pk}/cluster/replay/", {"days": 3})
    work()
    assert "No job can be replayed" in page(web, run, "replay")


def test_the_scenario_form_keeps_adds_and_removes_parts_of_the_cluster(web):
    scenario = importing.apply(everything()).scenario
    url, before = f"/scenarios/{scenario.pk}/", stored(scenario)
    submit(web, url)
    assert stored(scenario) == before

    values = Controls(web.get(url).text).values
    del values["with-storage"]
    web.post(url, values | {"fabric-kind": "infiniband", "failures-restart_minutes": "12", "copy-modes": "on"})
    after = stored(scenario)
    assert (after["fabric"], after["failures"]) == ({"kind": "infiniband"}, {"restart_minutes": 12})
    assert "storage" not in after and len(after["failure_modes"]) == 8


def test_the_scenario_form_shows_a_problem_beside_its_field(web):
    scenario = importing.apply(everything()).scenario
    response = submit(web, f"/scenarios/{scenario.pk}/", fabric__oversubscription="0.5", jobs__1__tensor="0")
    cluster = response.context["form"].cluster
    assert list(cluster.sections["fabric"].form.errors) == ["oversubscription"]
    assert list(cluster.tables["jobs"].formset[1].errors) == ["tensor"]


def test_fitted_rates_enter_the_scenario_only_once_accepted(web):
    scenario = importing.apply(everything()).scenario
    url, before = f"/scenarios/{scenario.pk}/incidents/", stored(scenario)

    def upload(content):
        return web.post(url, {"log": SimpleUploadedFile("log.csv", content), "gpus": 800, "days": 10, "confidence": 90})

    assert "names no failure mode" in upload(b"mode,count\n,1\n").text
    fitted = upload(b"mode,count,repair_hours\nHBM,4,6\n")
    assert stored(scenario) == before
    web.post(url, {"modes": Controls(fitted.text).values["modes"]})
    assert stored(scenario) == before | {"failure_modes": [{"name": "HBM", "rate": 4, "repair_hours": 6}]}


@pytest.mark.parametrize(("choice", "said"), [({}, "Kept: Leak."), ({"remove_others": "on"}, "Removed: Leak.")])
def test_the_scenarios_own_modes_go_only_when_asked(web, choice, said):
    leak = {"name": "Leak", "rate": 0.5}
    own = [{"name": "hbm", "rate": 1, "repair_hours": 3}, leak]
    scenario = importing.apply(everything(failure_modes=own)).scenario
    url, log = f"/scenarios/{scenario.pk}/incidents/", SimpleUploadedFile("log.csv", b"mode,count\nHBM,4\n")
    fitted = web.post(url, {"log": log, "gpus": 800, "days": 10, "confidence": 90})
    assert "Remove the 1 mode that is not in the log" in fitted.text
    assert said in web.post(url, {"modes": Controls(fitted.text).values["modes"]} | choice, follow=True).text
    assert stored(scenario)["failure_modes"] == [{"name": "HBM", "rate": 4, "repair_hours": 3}, *[leak] * (not choice)]


def test_settings_are_shown_in_the_forms_words(web, run):
    text = page(web, run, "fabric")
    assert "In the GPU racks" in text and "gpu_rack" not in text


@pytest.fixture
def wizard_scenario(web):
    web.post("/sites/new/", form_in(web.get("/sites/new/"), "topology"))
    return Scenario.objects.get()


def test_a_fabric_takes_the_place_of_the_wizards_network_rule(web, wizard_scenario):
    url = f"/scenarios/{wizard_scenario.pk}/"
    assert "With a fabric, remove the support rule" in web.get(url).text
    submit(web, url)
    assert len(stored(wizard_scenario)["support"]) == 1
    submit(web, url, fabric__kind="infiniband")
    assert "support" not in stored(wizard_scenario)


def test_a_rule_that_is_kept_beside_a_fabric_is_named_with_its_cost(web, planned):
    rule = {"name": "network", "power_kw": 15, "per_gpus": 256, "scope": "pod"}
    run = planned(everything(support=[rule]))
    assert "takes 2 racks and 30 kW from the GPUs" in web.get(f"/runs/{run.pk}/").text
    assert "plans those racks twice" in page(web, run, "fabric")
    submit(web, f"/scenarios/{run.scenario_id}/")
    assert stored(run.scenario)["support"] == [rule]
