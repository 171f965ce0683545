"""Approvals, comparisons and history over REST."""

from planner.accounts.access import Role
from planner.runs import service
from tests.accounts.conftest import member, program_of
from tests.decisions.sites import bigger_ups, pinned_site
from tests.runs import samples


def get(api, path):
    response = api.get(f"/api/v1/{path}")
    assert response.status_code == 200, response.content
    return response.json()


def test_a_plan_is_reviewed_approved_withdrawn_and_installed(api, planned):
    site = samples.site(profile_supply=[{"server_profile": "server", "servers": 9}])
    site["power_nodes"][0]["assumed"] = ["capacity_kw=60 (a guess)"]
    run = planned(site)
    review = get(api, f"runs/{run.pk}/review/")
    assert review["faults"] == []
    assert review["assumptions"]
    assert "5 " in review["charges"][0]["sentence"]

    def approve(**body):
        return api.post(f"/api/v1/runs/{run.pk}/approve/", body)

    refused = approve()
    assert (refused.status_code, "not been acknowledged" in refused.json()["detail"]) == (409, True)
    first = approve(acknowledged=review["digest"]).json()
    assert (first["stage"], first["gpus"], first["approved_by"], first["closed_by"]) == (
        "approved",
        40,
        "planner",
        None,
    )
    assert get(api, "racks/?status=planned")["count"] == 2
    assert approve(acknowledged=review["digest"]).status_code == 409
    assert api.post(f"/api/v1/approvals/{first['id']}/withdraw/").json()["approval"]["stage"] == "withdrawn"
    assert get(api, "racks/")["count"] == 1
    second = approve(acknowledged=review["digest"]).json()
    assert api.post(f"/api/v1/approvals/{second['id']}/install/").json()["stage"] == "installed"
    assert [each["stage"] for each in get(api, f"approvals/?run={run.pk}")["results"]] == ["installed", "withdrawn"]
    assert get(api, "racks/?status=active")["count"] == 3


def test_a_review_names_what_a_what_if_breaks(api, planned):
    run = planned(samples.site(overrides=bigger_ups()))
    assert "UPS A" in get(api, f"runs/{run.pk}/review/")["faults"][0]
    assert api.post(f"/api/v1/runs/{run.pk}/approve/").status_code == 409


def test_runs_are_compared_with_the_first(api, planned):
    base, bigger = planned(pinned_site()), planned(pinned_site(overrides=bigger_ups()) | {"site": "Other"})
    found = get(api, f"comparison/?run={base.pk}&run={bigger.pk}")
    assert found["figures"][0] == {"label": "New GPUs", "values": [40, 64], "changes": [None, 24]}
    assert found["differences"][0]["values"] == ["As in the inventory", "90.0 kW"]
    assert [run["floor"]["North"] for run in found["runs"]] == [{"same": 2}, {"same": 2, "added": 1}]


def test_only_finished_runs_of_ones_own_sites_are_compared(api, user, planned):
    run, other = planned(pinned_site()), planned(pinned_site() | {"site": "Other"})
    queued, viewer = (
        service.start_plan(user, run.scenario, time_limit=1),
        program_of(member("v", run.site, Role.VIEWER)),
    )
    assert api.get(f"/api/v1/comparison/?run={run.pk}").status_code == 400
    assert api.get(f"/api/v1/comparison/?run={run.pk}&run={queued.pk}").status_code == 409
    assert viewer.get(f"/api/v1/comparison/?run={run.pk}&run={other.pk}").status_code == 404


def test_the_history_gives_each_change_with_its_values(api, planned):
    site = planned(samples.site()).site
    api.patch(f"/api/v1/racks/{site.racks.get().pk}/", {"power_kw": 11})
    [event] = get(api, f"history/?site={site.pk}&kind=edit")["results"]
    [change] = get(api, f"history/{event['id']}/changes/")["results"]
    assert (event["username"], change["table"], change["title"], change["action"]) == (
        "planner",
        "racks",
        "old",
        "changed",
    )
    assert (change["before"], change["after"]) == ({"power_kw": 9}, {"power_kw": 11})
    imported = get(api, "history/?kind=import")["results"][0]
    whole, page = (get(api, f"history/{imported['id']}/changes/{query}") for query in ("", "?limit=2&offset=3"))
    assert (page["count"], page["results"]) == (len(whole["results"]), whole["results"][3:5])
