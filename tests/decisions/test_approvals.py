import html
import importlib
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import requests
from django.apps import apps

from inventory.sitefile.provenance import assume
from inventory.sitefile.resolution import resolve
from optimizer.jobs import survey_site
from planner.decisions.approvals import service
from planner.decisions.approvals.models import Approval, PlannedRack
from planner.planning.planned_site import Layout
from planner.runs import parts, surveys
from planner.sites import editing, importing
from tests.decisions.sites import at, bigger_ups, pinned_site, site_with_a_move
from tests.editors.browsing import form_in
from tests.optimizer.sites import node, paper_site, random_site
from tests.runs import samples


def inventory(run):
    return importing.export(run.site)


def change(site, table, name, /, **fields):
    editing.update_records(site, table, {getattr(site, table).get(name=name).pk: fields})


def accept(user, run):
    """Approves the plan with whatever it assumes."""
    return service.approve(user, run, acknowledged=service.check(run).digest)


def refusal(act, *arguments):
    with pytest.raises(service.Refused) as caught:
        act(*arguments)
    return " ".join([str(caught.value), *caught.value.reasons])


def test_approved_racks_are_planned_load_under_the_workbooks_names(user, planned):
    run = planned(samples.site())
    service.approve(user, run)
    names = {rack.name for rack in Layout(parts.document_of(run), parts.plan_of(run)).new_racks}
    racks = run.site.racks.filter(status="planned")
    assert ({rack.name for rack in racks}, sum(rack.gpus for rack in racks)) == (names, samples.GPUS)
    assert planned(run.scenario).gpus == 0
    assert "already been approved" in refusal(service.approve, user, run)


def test_a_change_between_the_check_and_the_lock_is_checked_too(user, planned, monkeypatch):
    run, read = planned(paper_site()), service.consistent

    def overtaken(site, prepare):
        prepared, rack = read(site, prepare), parts.load(run, "answer")["racks"][0]
        place = {key: rack[key] for key in ("hall", "row", "number")}
        editing.create_records(run.site, "racks", [place | {"name": "Meanwhile", "power_kw": 1, "weight_kg": 1}])
        return prepared

    monkeypatch.setattr(service, "consistent", overtaken)
    assert "Two racks stand at H / A / 1" in refusal(accept, user, run)
    assert not run.site.racks.filter(status="planned")


@pytest.mark.once
def test_the_inventory_carries_the_loads_that_the_plan_had(user, planned):
    approved = 0
    for seed in range(40):
        site = random_site(seed)
        site["scenario"]["support"] = [rule for rule in site["scenario"].get("support", ()) if "steps" not in rule]
        site["cooling_zones"] = [zone | {"capacity_cfm": 9000} for zone in site.get("cooling_zones", ())]
        site["server_profiles"][0]["airflow_cfm"] = 1100
        del site["server_profiles"][1]["typical_watts"]
        if not (run := planned(site)).gpus:
            continue
        before, approval = inventory(run), accept(user, run)
        now = {limit["label"]: limit["load"] for limit in survey_site(resolve(inventory(run)))["limits"]}
        assert now == pytest.approx({limit["label"]: limit["load"] for limit in parts.load(run, "limits")}), seed
        service.withdraw(user, approval)
        assert inventory(run) == before, seed
        approved += 1
    assert approved > 10


@pytest.mark.parametrize(("air_kw", "liquid_kw"), [(99, 7), (3.3, 99)])
def test_a_zone_that_is_exactly_full_is_not_overloaded_by_rounding(user, planned, air_kw, liquid_kw):
    run = planned(
        paper_site(
            run={"air_zone": "air", "liquid_zone": "loop"},
            server={"liquid_share": 0.7},
            frame={"overhead_watts": 300},
            cooling_zones=[node("air", air_kw), node("loop", liquid_kw)],
        )
    )
    assert accept(user, run).gpus == 8
    assert survey_site(resolve(inventory(run)))["overloads"] == []


def test_a_plan_is_checked_again_after_the_inventory_changes(web, planned):
    run = planned(samples.site())
    page = f"/runs/{run.pk}/approval/"
    change(run.site, "racks", "old", power_kw=12)
    before, said = inventory(run), "UPS A is 2 kW over its 60 kW"
    assert "inventory has changed" in web.get(page).text
    assert "Approve plan" not in web.get(page).text + web.get(f"{page}check/").text
    assert said in web.get(f"{page}check/").text
    assert said in web.post(page).text
    assert inventory(run) == before
    change(run.site, "racks", "old", power_kw=10)
    assert "This plan is approved" in web.post(page, follow=True).text


def test_a_plan_whose_hardware_was_renamed_is_refused_in_words(user, planned):
    run = planned(samples.site())
    change(run.site, "server_profiles", "server", name="other")
    assert "no 'server' in server profiles" in refusal(service.approve, user, run)


def test_what_if_figures_do_not_count_for_approval(user, planned):
    run = planned(samples.site(overrides=bigger_ups()))
    assert "29 kW over its 60 kW" in refusal(service.approve, user, run)
    for name in ("UPS A", "UPS B"):
        change(run.site, "power_nodes", name, capacity_kw=90)
    assert service.approve(user, run).gpus == 64


def test_a_failed_approval_leaves_nothing_behind(user, planned, monkeypatch):
    run = planned(site_with_a_move())
    before = inventory(run)
    monkeypatch.setattr(PlannedRack.objects, "bulk_create", lambda rows: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        service.approve(user, run)
    assert (inventory(run), Approval.objects.count()) == (before, 0)


def test_a_renamed_rack_goes_back_with_its_own_feeds(user, planned):
    run = planned(site_with_a_move())
    [old], approval = inventory(run)["racks"], service.approve(user, run)
    moved = inventory(run)["racks"][0]
    assert (moved["hall"], moved["status"], moved.get("feeds")) == ("South", "planned", None)
    change(run.site, "racks", "old", name="renamed")
    service.withdraw(user, approval)
    assert inventory(run)["racks"] == [old | {"name": "renamed"}]
    assert "already been withdrawn" in refusal(service.withdraw, user, approval)


def test_a_move_cannot_go_back_into_capacity_that_a_later_plan_took(user, planned):
    run = planned(site_with_a_move())
    first = service.approve(user, run)
    editing.create_records(
        run.site, "positions", [{"hall": "North", "row": "B", "first": 1, "feeds": ["UPS A", "UPS B"]}]
    )
    change(run.site, "halls", "North", power_kw=40)
    change(run.site, "power_nodes", "UPS A", capacity_kw=100)
    editing.delete_records(run.site, "racks", list(run.site.racks.filter(role="gpu").values_list("pk", flat=True)))
    second = service.approve(user, planned(run.scenario))
    assert "hall North is 9 kW over" in refusal(service.withdraw, user, first)
    service.withdraw(user, second)
    editing.create_records(run.site, "racks", [{"name": "squatter", **at(1), "power_kw": 1}])
    assert "where rack squatter now stands" in refusal(service.withdraw, user, first)


def test_an_installed_plan_is_active_and_stays_on_record(web, api, planned):
    run = planned(site_with_a_move())
    page = f"/runs/{run.pk}/approval/"
    assert "not been approved" in web.post(f"{page}installed/").text
    web.post(page)
    assert "This plan is installed" in web.post(f"{page}installed/", follow=True).text
    assert set(run.site.racks.values_list("status", flat=True)) == {"active"}
    assert "already been installed" in web.post(f"{page}withdraw/").text
    assert "kept as the record" in web.post(f"/runs/{run.pk}/delete/", follow=True).text
    assert api.delete(f"/api/v1/runs/{run.pk}/").status_code == 409
    assert "Installed" in web.get(f"/sites/{run.site_id}/approvals/").text
    editing.delete_site(run.site)
    assert not Approval.objects.exists()


def test_a_rack_that_was_marked_active_is_not_withdrawn(user, planned):
    run = planned(pinned_site())
    approval = service.approve(user, run)
    change(run.site, "racks", "North-A-02", status="active")
    assert "North-A-02 is already marked as active" in refusal(service.withdraw, user, approval)
    assert run.site.racks.count() == 3


def test_an_approved_rack_keeps_what_was_planned(user, planned):
    site = pinned_site(builds=[samples.build(gpu_cap_watts=700)], redundancy=False)
    site["server_profiles"][0]["feeds_needed"] = 2
    service.approve(user, run := planned(site))
    kept = {"build": "b", "server_profile": "server", "servers": 3, "gpu_cap_watts": 700, "feeds_needed": 2}
    assert kept.items() <= inventory(run)["racks"][1].items()
    [finding, *_] = surveys.load(run.site, "health/too-few-feeds")
    assert finding["sentence"] == "It needs 2 live feeds, and the rack keeps 1 if UPS A fails."


def test_an_approved_rack_takes_its_cabinet_unless_it_replaces_it(user, planned):
    site, wired = pinned_site(replace_cabinets=True), {"hall": "North", "row": "A", "feeds": ["UPS A", "UPS B"]}
    cabinets = [wired | {"first": n, "cabinet": f"C{n}", "cabinet_u": 20, "cabinet_max_kg": 900} for n in (2, 3)]
    site["positions"] = [wired | {"first": 1}, *cabinets]
    run = planned(site)
    before, approval = inventory(run), accept(user, run)
    racks = run.site.racks.filter(role="gpu").order_by("number")
    assert list(racks.values_list("name", "height_u")) == [("North-A-02", None), ("C3", 20)]
    service.withdraw(user, approval)
    assert inventory(run) == before
    service.mark_installed(user, accept(user, run))
    assert inventory(run)["positions"] == [wired | {"first": 1, "last": 2}, cabinets[1]]


def test_assumptions_must_be_acknowledged_as_they_are_now(web, user, planned):
    site = samples.site()
    assume(site["power_nodes"][0], "capacity_kw", "a guess")
    run = planned(site)
    page = f"/runs/{run.pk}/approval/"
    assert "have not been acknowledged" in refusal(service.approve, user, run)
    assert "have not been acknowledged" in web.post(page).text
    [read] = re.findall(r'name="acknowledged" value="(\w+)"', web.get(page).text)
    change(run.site, "racks", "old", assumed=["power_kw=9 (from its label)"])
    assert "have changed since you read them" in web.post(page, {"acknowledged": read}).text
    assert not Approval.objects.exists()
    found = service.check(run)
    assert "Assumptions that were acknowledged" in web.post(page, {"acknowledged": found.digest}, follow=True).text
    assert Approval.objects.get().acknowledged == found.plan["rests_on"]["sentences"] != []


def test_a_plan_says_which_of_its_racks_are_gone(web, user, planned):
    run = planned(pinned_site())
    page, site = f"/runs/{run.pk}/approval/", run.site
    service.approve(user, run)
    unaware = form_in(web.get(page), "without")
    editing.delete_records(site, "racks", [site.racks.get(number=2).pk])
    shown = web.post(f"{page}installed/", unaware)
    assert "was not marked as installed" in shown.text
    assert "Of its 2 racks, 1 was deleted" in shown.text
    assert "Mark the remaining 1 installed" in shown.text
    editing.delete_records(site, "racks", [site.racks.get(number=3).pk])
    assert "None of its racks stands" in web.post(f"{page}installed/", {"without": 2}).text
    assert "The plan is withdrawn" in web.post(f"{page}withdraw/", follow=True).text


def test_a_move_that_an_import_undid_is_not_installed_and_can_be_withdrawn(user, planned):
    run = planned(site := site_with_a_move())
    approval = service.approve(user, run)
    importing.apply(site, site=run.site)
    assert "1 was deleted or moved back" in refusal(service.mark_installed, user, approval)
    service.withdraw(user, approval)
    assert inventory(run)["racks"] == site["racks"]


def test_a_move_from_a_deleted_position_says_how_to_withdraw(user, planned):
    approval = service.approve(user, run := planned(site_with_a_move()))
    editing.delete_records(run.site, "positions", [run.site.positions.get(hall__name="North", first=1).pk])
    assert "North / A / 1, which has been deleted. Add that position again" in refusal(service.withdraw, user, approval)


def test_the_migration_mends_an_approval_of_the_first_release(user, planned):
    run = planned(site_with_a_move())
    [old], first = inventory(run)["racks"], service.approve(user, run)
    origin, racks = PlannedRack.objects.get(origin__isnull=False).origin, run.site.racks
    change(run.site, "halls", "North", name="Main")
    change(run.site, "power_nodes", "UPS A", name="UPS 1")
    editing.create_records(run.site, "rows", [{"hall": "Main", "name": "A"}])
    change(run.site, "rows", "A", name="Z")
    # As that release left them: the names of the day in the origin, and no build on the rack.
    PlannedRack.objects.filter(origin__isnull=False).update(origin=origin)
    racks.update(build="", server_profile="", servers=None)
    importlib.import_module("planner.decisions.approvals.migrations.0003_mend_earlier_approvals").mend(apps, None)
    assert racks.values_list("build", "server_profile", "servers").get(role="gpu") == ("b", "server", 2)
    service.withdraw(user, first)
    assert inventory(run)["racks"] == [old | {"hall": "Main", "row": "Z", "feeds": ["UPS 1"]}]


def test_the_migration_frees_a_rack_that_the_first_release_made_active_too_soon(user, planned):
    first = service.approve(user, run := planned(site_with_a_move()))
    editing.create_records(run.site, "positions", [{"hall": "South", "row": "A", "first": 2, "feeds": ["UPS A"]}])
    change(run.site, "racks", "old", number=2)
    figures = {"gpus": 0, "new_racks": 0, "moves": 1, "power_kw": 0}
    second = Approval.objects.create(site=run.site, run=planned(run.scenario), **figures)
    service.mark_installed(user, first)
    origin = at(1, "South") | {"feeds": None, "status": "planned"}
    PlannedRack.objects.create(approval=second, rack=run.site.racks.get(name="old"), origin=origin)
    importlib.import_module("planner.decisions.approvals.migrations.0003_mend_earlier_approvals").mend(apps, None)
    assert run.site.racks.get(name="old").status == "planned"
    service.withdraw(user, second)
    assert run.site.racks.values_list("number", "status").get(name="old") == (1, "active")


def signed_in(server):
    session = requests.Session()
    session.trust_env = False
    form = session.get(server.url)
    fields = {"username": server.username, "password": server.password}
    session.post(form.url, fields | {"csrfmiddlewaretoken": session.cookies["hallplan_csrf"]})
    session.headers["X-CSRFToken"] = session.cookies["hallplan_csrf"]
    return session


def test_of_approvals_sent_at_once_only_one_takes_the_capacity(server):
    """The plans stand on different positions, so nothing but the check of their power keeps them apart."""
    site = samples.site(pins=[at(2) | {"build": "b", "servers": 5}]) | {
        "rack_types": [{"name": "rack", "height_u": 40}]
    }
    # Enough racks that one approval is still at work when the others arrive.
    site["positions"].append({"hall": "South", "row": "B", "first": 1, "last": 600})
    site["racks"] += [{"name": f"r{n}", "hall": "South", "row": "B", "number": n, "power_kw": 0} for n in range(1, 601)]
    stored = server.import_site(site)
    runs = [server.start_run(scenario=stored["scenario"])]
    pins = {"pins": [at(3) | {"build": "b", "servers": 5}]}
    assert server.api("PATCH", f"scenarios/{stored['scenario']}/", json=pins).status_code == 200
    runs.append(server.start_run(scenario=stored["scenario"]))
    assert [server.wait_for_run(run)["gpus"] for run in runs] == [40, 40]
    together, browser = Barrier(4), signed_in(server)

    def approve(run):
        with requests.Session() as session:
            session.trust_env, session.cookies, session.headers = False, browser.cookies.copy(), browser.headers
            together.wait(60)
            answer = session.post(f"{server.url}/runs/{run}/approval/", allow_redirects=False)
        found = re.search("already been approved|49 kW over", html.unescape(answer.text))
        return found[0] if found else str(answer.status_code)

    with browser, ThreadPoolExecutor(4) as pool:
        outcomes = sorted(pool.map(approve, runs * 2))
    assert outcomes == ["302", "49 kW over", "49 kW over", "already been approved"]
    assert server.api("GET", f"racks/?site={stored['site']}&status=planned").json()["count"] == 1
