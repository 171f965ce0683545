import pytest

from optimizer.jobs import Unplannable, advise, plan_site, reach_target, review_plan, sweep_caps
from optimizer.studies.changes import with_changes
from tests.optimizer.oracle import Oracle
from tests.optimizer.sites import RUN, node, paper_site, rack, random_site

TWO_FEEDS = paper_site(run={"feeds": ["a", "b"]}, power_nodes=[node("a", 60), node("b", 60)])


def advice(site):
    return advise(site, plan_site(site, time_limit=30), time_limit=60)["upgrades"]


def target(site, gpus):
    return reach_target(site, plan_site(site, time_limit=30), gpus, time_limit=60)


def changed(upgrade):
    return {(change["name"], change["field"]): change["after"] for change in upgrade["changes"]}


def test_limits_that_only_pay_together_are_raised_together():
    [upgrade] = advice(TWO_FEEDS)
    assert (upgrade["gain"], changed(upgrade)) == (32, {("a", "capacity_kw"): 100, ("b", "capacity_kw"): 100})


def test_moves_and_supply_are_advised():
    site = paper_site(positions=[RUN, RUN | {"row": "B", "max_kw": 6}], racks=[rack(1, 5, movable=True)])
    assert {("moves", "max_moves"): 1} in map(changed, advice(site))
    assert [changed(upgrade) for upgrade in advice(paper_site(build={"supply": 8}))] == [{("b", "supply"): 12}]


def test_a_full_floor_gets_no_advice():
    assert advice(paper_site()) == []


@pytest.mark.parametrize("seed", range(30))
def test_every_claimed_gain_is_real(seed):
    site = random_site(seed)
    plan = plan_site(site, time_limit=30)
    upgrades = target(site, plan["gpus"] + 8)["upgrades"]
    if plan["status"] == "optimal":
        upgrades += advice(site)
    else:
        with pytest.raises(Unplannable):
            advise(site, plan, time_limit=60)
    for upgrade in upgrades:
        upgraded = with_changes(site, upgrade["changes"])
        assert review_plan(upgraded, upgrade["plan"])["faults"] == []
        assert Oracle(upgraded).best()[2] >= upgrade["gpus"] == plan["gpus"] + upgrade["gain"] > plan["gpus"]


def test_a_target_takes_the_fewest_upgrades_and_no_more_of_each_than_it_needs():
    site = TWO_FEEDS | {"halls": [{"name": "H", "power_kw": 80}]}
    answer = target(site, 64)
    assert changed(answer["upgrades"][0]) == {("a", "capacity_kw"): 80, ("b", "capacity_kw"): 80}
    assert "No fewer shared limits would do, unless one were more than tripled." in answer["sentence"]
    assert len(target(site, 72)["upgrades"][0]["changes"]) == 3


def test_a_target_without_the_exact_solve(monkeypatch):
    monkeypatch.setattr("optimizer.studies.target.EXACT_COLUMNS", 0)
    [upgrade] = target(TWO_FEEDS | {"halls": [{"name": "H", "power_kw": 200}]}, 96)["upgrades"]
    assert upgrade["gpus"] >= 96
    assert {name for name, _ in changed(upgrade)} == {"a", "b"}


def test_a_target_beyond_the_floor_says_how_many_could_fit():
    answer = target(TWO_FEEDS, 200)
    assert answer["upgrades"] == []
    assert "at most 128 GPUs" in answer["sentence"]


def test_the_sweep_names_the_cap_with_the_most_throughput():
    site = paper_site(hall={"power_kw": 90}, server={"cap_curve": [[325, 0.5], [575, 0.95], [700, 1]]})
    answer = sweep_caps(site, time_limit=60)
    points = [(point["caps"]["b"], point["gpus"], point["throughput"], point["best"]) for point in answer["points"]]
    assert points == [(700, 72, 72, False), (575, 80, 76, True), (325, 96, 48, False)]
    assert answer["sentence"] == "A cap of 575 W is best: 80 GPUs give 5.6% more throughput than full power."


def test_a_sweep_needs_a_curve():
    with pytest.raises(Unplannable, match="cap_curve"):
        sweep_caps(paper_site(), time_limit=60)


@pytest.mark.parametrize("budget", [0, 1, 5])
def test_a_tiny_budget_is_not_taken_for_a_lack_of_positions(budget):
    site = paper_site(hall={"power_kw": budget}, run={"last": 100})
    [upgrade] = target(site, 3000)["upgrades"]
    assert upgrade["sentence"] == f"For 3,000 GPUs, raise the power budget of hall H from {budget} to 3,750 kW."
    assert "at most 3,200 GPUs" in target(site, 9000)["sentence"]
