"""Hand edits and approval of plans with lineups, wide racks, dates and money."""

import random

import pytest

from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.checking.check import find_faults
from optimizer.jobs import plan_site
from optimizer.site.amounts import as_float
from optimizer.site.planned import loads_today
from optimizer.site.problem import LimitKey
from optimizer.site.reading import read_problem
from planner.decisions.approvals import service
from planner.decisions.approvals.records import planned_racks
from planner.decisions.drafts.base_plan import BasePlan
from planner.decisions.drafts.edited_plan import EditedPlan
from planner.decisions.drafts.edits import Edit, Impossible, step_for
from planner.decisions.whatif.service import record_of
from planner.planning.planned_site import Layout
from planner.runs import parts
from planner.sites import editing
from tests.decisions.editor import Editor
from tests.decisions.sites import at, lineup_site
from tests.decisions.test_approvals import accept, inventory, refusal
from tests.optimizer.sites import paper_site
from tests.optimizer.sites_of_format_2 import FLOOR_RULES, site_with

DAY = "2999-01-01"


def row_of(run):
    return {rack["number"]: rack.get("build") or rack["support"] for rack in parts.load(run, "answer")["racks"]}


def solved_sites(rules):
    for seed, rule in enumerate(rules * 3):
        site = site_with(seed, (rule, "zones", "tree", "widths", "coolant")[: 1 + seed % 5])
        site["server_profiles"][0]["airflow_cfm"] = 1100
        site["cooling_zones"] = [zone | {"capacity_cfm": 90_000} for zone in site.get("cooling_zones", ())]
        try:
            site = validate(site)
        except InvalidSite:
            continue
        if (plan := plan_site(resolve(site), time_limit=5))["racks"]:
            yield site, plan


@pytest.fixture(scope="module")
def solved():
    return list(solved_sites((*FLOOR_RULES, "circuits", "dated_racks", "changes")))


def test_a_lineup_is_moved_turned_and_pinned_whole(web, planned):
    edit = Editor(web, planned(lineup_site()))
    assert "positions 7 to 10. The site has no position H / A / 10" in edit("move", at(3, "H"), to_row="A", to_number=9)
    assert "Move lineup L #1 from H / A / 1 to H / A / 2" in edit("move", at(3, "H"), to_row="A", to_number=4)
    assert "filled as the scenario says" in edit("refill", at(3, "H"), servers=1)
    edit("turn", at(3, "H"))
    version = edit.save()
    assert row_of(version) == {2: "net", 3: "net", 4: "b"}
    assert parts.load(version, "input")["scenario"]["pins"] == [at(2, "H") | {"lineup": "L", "reversed": True}]


def test_a_lineup_is_added_and_removed_whole(web, planned):
    edit = Editor(web, planned(lineup_site()))
    assert "already stands at H / A / 2" in edit("add", at(2, "H"), contents="lineup:L")
    assert "uses 4 servers of a supply of 2" in edit("add", at(6, "H"), contents="lineup:L")
    edit("remove", at(2, "H"))
    assert "stands only in lineups" in edit("add", at(1, "H"), contents="build:b", servers=1)
    edit("add", at(6, "H"), contents="lineup:L")
    assert row_of(edit.save()) == {6: "b", 8: "net", 9: "net"}


def test_an_edit_keeps_what_a_roadmap_buys(web, planned):
    upgrade = {"name": "feed", "limit": "hall_power_kw", "hall": "H", "adds": 20, "price": 1}
    periods = {"periods": [{"name": "Q1", "start": DAY}], "end": "2999-04-01"}
    site = paper_site(hall={"power_kw": 20}, scenario={"upgrades": [upgrade]} | periods) | {"format": 2}
    edit = Editor(web, run := planned(site))
    edit("pin_hall", at(1, "H"))
    assert edit.save().gpus == run.gpus == 32


@pytest.mark.once
def test_the_live_check_finds_what_the_full_check_finds(solved):
    dice, broken = random.Random(0), set()
    for site, plan in solved:
        edited = EditedPlan(base := BasePlan(Layout(resolve(site), plan)))
        places = list(base.problem.positions)
        for action in dice.choices(("move", "turn", "add", "remove", "refill"), k=25):
            contents = dice.choice(("build:b", "lineup:L", "support:side"))
            try:
                edited.apply(step_for(edited, Edit(action, *dice.sample(places, 2), contents, dice.randint(1, 3))))
            except Impossible:
                continue
            full = find_faults(base.problem, base.recheck.changed_plan(edited.changes, edited.moves))
            assert set(edited.faults()) == {fault.sentence for fault in full}, site["site"]
            broken |= {fault.rule for fault in full}
    assert broken >= {"stretch", "position", "lineups", "coolant", "power"}


@pytest.mark.once
def test_the_inventory_carries_the_loads_that_the_plan_had(solved):
    assert len(solved) > 20
    for site, plan in solved:
        layout = Layout(resolve(site), plan)
        racks = [*site.get("racks", ()), *planned_racks(layout.document, plan, "a test")]
        after = loads_today(read_problem(resolve(validate(site | {"racks": racks}))))
        cases = [*layout.site.problem.ratings, *failures(layout.site.loads), *failures(after)]
        expected = {key: as_float(layout.site.loads.on(key)) for key in cases}
        assert {key: as_float(after.on(key)) for key in cases} == pytest.approx(expected), site["site"]


def failures(loads):
    return [LimitKey("power", node, None, failed) for node, failed in loads.shifts]


def test_approval_keeps_the_plan_and_uses_up_pins_orders_deliveries_and_budget(web, user, planned):
    site = lineup_site(
        on=DAY,
        budget=1000.1,
        orders=[
            {"name": "more", "lineup": "L", "racks": 1, "scope": "row"},
            {"name": "spare", "support": "net", "racks": 1, "scope": "row"},
        ],
        deliveries=[{"build": "b", "date": day, "servers": 3} for day in ("2998-01-01", "2998-06-01")],
    )
    del site["scenario"]["builds"][0]["supply"]
    site["server_profiles"][0]["price"], site["rack_types"][0]["price"] = 100, 10
    site["scenario"]["support"][0]["price"] = 0.1
    run = planned(site)
    before, asked = inventory(run), record_of(run.scenario)
    assert "420.50 of the budget" in web.get(f"/runs/{run.pk}/approval/").text
    approval = accept(user, run)
    first, left = inventory(run)["racks"][0], record_of(run.scenario)
    assert (first["width_positions"], first["lineup"], first["start_on"]) == (2, "L", DAY)
    assert ([each["servers"] for each in left["deliveries"]], left["budget"]) == ([0, 2], 579.6)
    assert not (left.get("pins") or left.get("orders"))
    assert f"Booked for H-A-01 from {DAY}" in web.get(f"/sites/{run.site_id}/").text
    assert service.withdraw(user, approval) == []
    assert (inventory(run), record_of(run.scenario)) == (before, asked)


def test_a_budget_that_another_plan_has_spent_is_not_spent_again(user, planned):
    site = paper_site(server={"price": 100}, frame={"price": 0}, scenario={"budget": 100}) | {"format": 2}
    site["scenario"]["pins"] = [at(1, "H") | {"build": "b", "servers": 1}]
    first = planned(site)
    site["scenario"]["pins"][0]["number"] = 2
    second = planned(editing.save_scenario(first.site, site["scenario"], first.scenario))
    accept(user, first)
    assert "budget" in refusal(accept, user, second)
