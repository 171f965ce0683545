"""An approval uses up supply, pins and orders, and a withdrawal gives them back."""

import pytest

from planner.decisions.approvals import service
from planner.decisions.whatif import service as whatif
from planner.decisions.whatif.service import record_of
from planner.sites import editing, importing
from tests.decisions.editor import Editor
from tests.decisions.sites import at
from tests.decisions.test_approvals import change, refusal
from tests.editors.browsing import form_in
from tests.runs import samples

PIN = at(2) | {"build": "b", "servers": 1}
ORDER = {"name": "first", "build": "b", "racks": 1, "servers": 2, "scope": "row"}


def roomy(**scenario):
    """Fifteen servers fit, so that only the scenario limits a plan."""
    nodes = [{"name": name, "capacity_kw": 200} for name in ("UPS A", "UPS B")]
    return samples.site(**scenario) | {"power_nodes": nodes}


def supply(scenario):
    return record_of(scenario)["builds"][0]["supply"]


def on(number, servers=3, **fields):
    return {"builds": [samples.build(supply=servers)], "pins": [at(number) | {"build": "b", "servers": 3}], **fields}


def test_planning_again_places_nothing_twice_and_withdrawing_gives_all_back(user, web, planned):
    stock = [{"server_profile": "server", "servers": 7}]
    run = planned(roomy(builds=[samples.build(supply=4, at_least=3)], profile_supply=stock, pins=[PIN], orders=[ORDER]))
    before, page = record_of(run.scenario), f"/runs/{run.pk}/approval/"
    said = (
        "4 servers of the supply of build b; 3 servers of the least that build b needs; "
        "4 servers of the supply of server; order first; the pin at North / A / 2."
    )
    assert said in web.get(page).text
    approval = service.approve(user, run)
    assert said in web.get(page).text
    assert record_of(run.scenario) == {
        "name": "Base",
        "builds": [samples.build(supply=0, at_least=0)],
        "profile_supply": [{"server_profile": "server", "servers": 3}],
    }
    again = planned(run.scenario)
    assert (again.status, again.gpus) == ("optimal", 0)
    assert service.withdraw(user, approval) == []
    assert record_of(run.scenario) == before


@pytest.mark.parametrize("second", ["same", "clone", "deleted"])
@pytest.mark.parametrize("table", ["builds", "profile_supply"])
def test_two_runs_cannot_spend_one_supply(user, planned, second, table):
    shared = {"builds": [samples.build()], "profile_supply": [{"server_profile": "server", "servers": 3}]}
    one = planned(roomy(**on(2) | (shared if table == "profile_supply" else {})))
    scenario = one.scenario if second == "same" else whatif.clone(user, one.scenario)
    editing.save_scenario(one.site, {"pins": on(3)["pins"]}, scenario, replace=False)
    other = planned(scenario)
    if second == "deleted":
        editing.delete_scenario(scenario)
        other.refresh_from_db()
    approval = service.approve(user, one)
    assert "servers of a supply of 0" in refusal(service.approve, user, other)
    service.withdraw(user, approval)
    assert service.approve(user, other, acknowledged=service.check(other).digest).gpus == 24


def test_two_runs_cannot_place_one_order(user, planned):
    site = roomy(builds=[samples.build(supply=2)], orders=[ORDER], only_halls=["North"])
    site["halls"][1]["power_kw"] = 200
    one = planned(site)
    other = planned(editing.save_scenario(one.site, {"only_halls": ["South"]}, one.scenario, replace=False))
    editing.save_scenario(one.site, {"builds": [samples.build(supply=9)]}, one.scenario, replace=False)
    service.approve(user, one)
    assert f"Order first has been placed by run {one.pk}" in refusal(service.approve, user, other)


def test_a_scenario_that_is_unticked_keeps_its_own_supply(web, user, planned):
    run = planned(roomy(**on(2)))
    later, clone = editing.save_scenario(run.site, on(3, name="Later")), whatif.clone(user, run.scenario)
    other, page = planned(later), f"/runs/{run.pk}/approval/"
    form = form_in(web.get(page), "offered")
    assert form["shares"] == [str(later.pk), str(clone.pk)]
    web.post(page, form | {"shares": [clone.pk]})
    assert [supply(each) for each in (run.scenario, later, clone)] == [0, 3, 0]
    assert service.approve(user, other, acknowledged=service.check(other).digest).gpus == 24


def test_copies_stand_as_their_original_does(user, planned):
    run = planned(roomy(**on(2)))
    asked, approval = record_of(run.scenario), service.approve(user, run)
    clone = whatif.clone(user, run.scenario)
    tried = whatif.try_upgrade(user, run, {"changes": [], "plan": None}).scenario
    assert (supply(clone), supply(tried), "pins" in record_of(tried)) == (0, 0, False)
    editing.delete_scenario(run.scenario)
    service.withdraw(user, approval)
    assert [record_of(each) | {"name": "Base"} for each in (clone, tried)] == [asked, asked]


def test_a_pinned_rack_that_was_moved_by_hand_meets_its_pin(web, user, planned):
    editor = Editor(web, planned(roomy(**on(2))))
    editor("move", at(2), to_row="A", to_number=5)
    service.approve(user, editor.save())
    assert "pins" not in record_of(editor.run.scenario)


def test_what_is_given_back_follows_renames(user, planned):
    run = planned(roomy(**on(2, profile_supply=[{"server_profile": "server", "servers": 5}])))
    approval, site = service.approve(user, run), run.site
    change(site, "halls", "North", name="Main")
    change(site, "server_profiles", "server", name="node")
    assert site.racks.get(role="gpu").server_profile == "node"
    runs = site.positions.filter(hall__name="Main").values_list("pk", flat=True)
    editing.update_records(site, "positions", {pk: {"row": "Z"} for pk in runs})
    build = samples.build(name="new", server_profile="node")
    editing.save_scenario(site, {"builds": [build | {"supply": 10}]}, run.scenario, replace=False)
    assert service.withdraw(user, approval) == []
    assert record_of(run.scenario) == {
        "name": "Base",
        "builds": [build | {"supply": 13}],
        "profile_supply": [{"server_profile": "node", "servers": 5}],
        "pins": [{"hall": "Main", "row": "Z", "number": 2, "build": "new", "servers": 3}],
    }


def test_a_scenario_that_was_imported_again_gets_nothing_twice(user, planned):
    run = planned(site := roomy(**on(2)))
    approval = service.approve(user, run)
    importing.apply(site, site=run.site)
    service.withdraw(user, approval)
    assert record_of(run.scenario) == site["scenario"]


def test_what_a_changed_scenario_cannot_take_back_is_named(user, planned):
    run = planned(roomy(**on(2)))
    approval = service.approve(user, run)
    editing.save_scenario(run.site, {"builds": [samples.build(supply=0, max_servers=2)]}, run.scenario, replace=False)
    assert service.withdraw(user, approval) == [
        "'Base' has changed since, and did not get back the pin at North / A / 2."
    ]
    assert supply(run.scenario) == 3
