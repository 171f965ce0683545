import pytest

from planner.decisions.approvals import service
from planner.decisions.whatif.service import record_of
from planner.runs import parts
from planner.sites import importing
from tests.decisions.test_approvals import accept, refusal
from tests.optimizer.cluster import sites as cluster_sites
from tests.roadmaps.sites import STARTS, UPGRADE, one_day, roadmap


def stored(run):
    return importing.export(run.site), record_of(run.scenario)


def test_period_by_period_the_whole_roadmap_enters_the_inventory_and_leaves_it_again(user, planned):
    run = planned(roadmap(upgrades=[UPGRADE | {"most": 1}]))
    before, approvals = stored(run), []
    for _ in STARTS:
        approvals.append(accept(user, run))
        run = planned(run.scenario)
    assert ([(each.period, each.gpus) for each in approvals], run.gpus) == ([("P1", 16), ("P2", 16), ("P3", 16)], 0)
    site, scenario = stored(run)
    assert [rack["start_on"] for rack in site["racks"]] == sorted(STARTS * 2)
    assert [(each["date"], each["value"]) for each in site["capacity_changes"]] == [(STARTS[1], 40), (STARTS[2], 60)]
    assert [(each["demand_gpus"], each["budget"]) for each in scenario["periods"]] == [(0, 0), (0, 0), (16, 1900)]
    assert (scenario["deliveries"][0]["servers"], scenario["upgrades"][0]["most"]) == (3, 0)
    for approval in reversed(approvals):
        assert service.withdraw(user, approval) == []
    assert stored(run) == before


def test_a_period_is_not_approved_twice_through_two_runs(user, planned):
    first = planned(roadmap())
    second = planned(first.scenario)
    accept(user, first)
    assert "Two racks stand" in refusal(accept, user, second)


def test_an_upgrade_raises_the_later_tranches_and_stays_while_a_later_plan_needs_it(user, planned):
    site = roadmap(upgrades=[UPGRADE | {"ready_on": STARTS[0]}])
    site["scenario"]["periods"][0] |= {"demand_gpus": 24, "budget": 4000}
    site["scenario"]["periods"][1] |= {"demand_gpus": 48, "budget": 4000}
    first = accept(user, run := planned(site))
    assert sorted((each["date"], each["value"]) for each in stored(run)[0]["capacity_changes"]) == [
        (STARTS[0], 40),
        (STARTS[1], 60),
    ]
    other = importing.apply(
        {"scenario": one_day(name="Fill", on=STARTS[1])["scenario"]}, site=run.site, keep_absent=True
    )
    assert accept(user, fill := planned(other.scenario)).gpus == 24
    assert service.withdraw(user, first) == []  # The 30 kW of the later plan fit the tranche alone.
    assert [each["value"] for each in stored(fill)[0]["capacity_changes"]] == [40]


def test_a_bought_rating_that_a_later_plan_has_taken_is_not_withdrawn(user, planned):
    site = one_day(upgrades=[{"name": "UPS", "limit": "node_capacity_kw", "power_node": "U", "adds": 40, "price": 1}])
    site |= {"halls": [{"name": "H"}], "power_nodes": [{"name": "U", "capacity_kw": 5, "failover_kw": 7}]}
    site["positions"][0]["feeds"] = ["U"]
    site["scenario"]["builds"][0]["supply"] = 1
    first = accept(user, run := planned(site))
    changes = {each["limit"]: each["value"] for each in stored(run)[0]["capacity_changes"]}
    assert changes == {"node_capacity_kw": 45, "node_failover_kw": 47}
    other = importing.apply(
        {"scenario": one_day(name="Fill", on=STARTS[0])["scenario"]}, site=run.site, keep_absent=True
    )
    assert accept(user, planned(other.scenario)).gpus == 24
    assert "not withdrawn" in refusal(service.withdraw, user, first)


@pytest.mark.once
@pytest.mark.parametrize("kind", ["infiniband", "roce"])
def test_a_fabric_grows_with_the_periods_and_with_each_approval(user, web, planned, kind):
    periods = [{"name": f"P{n}", "start": STARTS[n - 1], "demand_gpus": 256 * n} for n in (1, 2)]
    more = {"fabric": {"kind": kind}, "storage": {}, "periods": periods, "end": STARTS[2]}
    run = planned(cluster_sites.site(hall_kw=9000, builds=[cluster_sites.TETON], **more) | {"format": 2})
    fabric = parts.load(run, "answer")["fabric"]
    assert [each["gpus"] for each in fabric["periods"]] == [256, 256]
    assert sum(each["cables"] for each in fabric["periods"]) == fabric["cables"]
    for page in ("", "costs/", "power/", "drill/", "report/"):
        assert web.get(f"/runs/{run.pk}/{page}?period=P1").status_code == 200
    assert accept(user, run).gpus == 256
    again = planned(run.scenario)
    assert (again.gpus, parts.load(again, "answer")["fabric"]["standing"]["gpus"]) == (256, 256)
    assert accept(user, again).period == "P2"
