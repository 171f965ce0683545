import html

import pytest

from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from planner.cli.summary import summary
from planner.exports.csv_tables import table_csv
from planner.planning.scenarios import with_upgrade
from planner.runs import parts, service
from planner.runs.models import Run
from planner.sites import editing, importing
from planner.sites.scenarios.models import Scenario
from tests.decisions.sites import bigger_ups
from tests.inventory.sites import problems_of
from tests.optimizer.sites import node, paper_site
from tests.runs import samples


def wired_site(*overrides):
    site = paper_site(
        hall={"power_kw": 100},
        power_nodes=[node("u", 50, failover_kw=60, volts=400, amps=200, phases=3, power_factor=1, derating=1)],
        cooling_zones=[node("z", 70)],
        pods=[{"name": "p"}],
        scenario={"overrides": [{"name": f"o{index}"} | each for index, each in enumerate(overrides)]},
    )
    run = {"hall": "H", "first": 1, "max_kg": 900}
    return site | {"positions": [run | {"row": "A", "max_kw": 20}, run | {"row": "B", "max_kw": 30}]}


@pytest.mark.parametrize(
    ("override", "table", "field", "values"),
    [
        ({"limit": "hall_power_kw", "hall": "H"}, "halls", "power_kw", [500]),
        ({"limit": "hall_cooling_kw", "hall": "H"}, "halls", "cooling_kw", [500]),
        ({"limit": "node_capacity_kw", "power_node": "u"}, "power_nodes", "capacity_kw", [500]),
        ({"limit": "node_capacity_kw", "power_node": "u"}, "power_nodes", "failover_kw", [500]),
        ({"limit": "node_failover_kw", "power_node": "u"}, "power_nodes", "failover_kw", [500]),
        ({"limit": "zone_capacity_kw", "cooling_zone": "z"}, "cooling_zones", "capacity_kw", [500]),
        ({"limit": "zone_capacity_cfm", "cooling_zone": "z"}, "cooling_zones", "capacity_cfm", [500]),
        ({"limit": "pod_max_gpus", "pod": "p"}, "pods", "max_gpus", [500]),
        ({"limit": "row_max_kg", "hall": "H", "row": "B"}, "rows", "max_kg", [500]),
        ({"limit": "position_max_kg", "hall": "H"}, "positions", "max_kg", [500, 500]),
        ({"limit": "position_max_kw", "hall": "H", "row": "A"}, "positions", "max_kw", [500, 30]),
        ({"limit": "position_max_kw", "hall": "H", "replaces": 30}, "positions", "max_kw", [20, 500]),
        ({"limit": "position_max_kw", "hall": "H", "replaces": 31}, "positions", "max_kw", [20, 30]),
    ],
)
def test_an_override_replaces_its_figure_in_the_planning_document_alone(override, table, field, values):
    site = validate(wired_site(override | {"value": 500}))
    assert [record[field] for record in resolve(site)[table]] == values
    assert site == validate(wired_site(override | {"value": 500}))


@pytest.mark.parametrize(
    ("overrides", "field"),
    [
        ([{"limit": "hall_power_kw"}], "hall"),
        ([{"limit": "hall_power_kw", "hall": "Nowhere"}], "hall"),
        ([{"limit": "hall_power_kw", "hall": "H", "pod": "p"}], "pod"),
        ([{"limit": "row_max_kg", "hall": "H", "row": "Z"}], "row"),
        ([{"limit": "pod_max_gpus", "pod": "p", "value": 1.5}], "value"),
        ([{"limit": "pod_max_gpus", "pod": "p", "value": -1}], "value"),
        ([{"limit": "pod_max_gpus", "pod": "p"}] * 2, "limit"),
        ([{"limit": "colour"}], "limit"),
    ],
)
def test_a_bad_override_is_refused_by_its_field(overrides, field):
    [problem] = problems_of(wired_site(*({"value": 1} | each for each in overrides)))
    assert (problem.table, problem.field) == ("overrides", field)


def test_no_weight_limit_is_tried_on_a_site_whose_weights_may_be_missing():
    override = {"name": "o", "limit": "row_max_kg", "hall": "North", "row": "A", "value": 900}
    assert "no weight limit" in problems_of(samples.site(overrides=[override]))[0].message


def test_advice_on_two_kinds_of_position_does_not_raise_one_twice():
    change = {"table": "positions", "name": "1 position", "hall": "H", "field": "max_kw"}
    site = wired_site()
    changes = [change | {"before": 20.0, "after": 30}, change | {"before": 30.0, "after": 40}]
    changes.append({"table": "builds", "name": "b", "hall": None, "field": "supply", "before": 1, "after": 9})
    upgraded = resolve(validate(site | {"scenario": with_upgrade(site["scenario"], changes)}))
    assert [run["max_kw"] for run in upgraded["positions"]] == [30, 40]
    assert upgraded["scenario"]["builds"][0]["supply"] == 9


def test_overrides_are_planned_with_and_printed_with_the_result(web, planned):
    run = planned(samples.site(overrides=bigger_ups()))
    plan, said = parts.plan_of(run), "What if: the capacity of power node UPS A is 90 kW, not 60."
    assert run.gpus == 64
    assert said in web.get(run.get_absolute_url()).text
    assert said in "\n".join(summary(parts.document_of(run), plan))
    assert said in table_csv(parts.document_of(run), plan, "summary").decode()
    assert set(run.site.power_nodes.values_list("capacity_kw", flat=True)) == {60}


def test_an_override_follows_a_rename_and_survives_a_second_import(db):
    scenario = importing.apply(samples.site(overrides=bigger_ups())).scenario
    site = scenario.site
    assert not importing.apply(samples.site(overrides=bigger_ups()), site=site).changed
    editing.update_records(site, "power_nodes", {site.power_nodes.get(name="UPS A").pk: {"name": "East"}})
    assert [node["capacity_kw"] for node in importing.snapshot(scenario)["power_nodes"]] == [90, 90]


def test_a_clone_is_changed_without_its_original(web, db):
    original = importing.apply(samples.site(max_moves=2)).scenario
    for _ in range(2):
        web.post(f"/scenarios/{original.pk}/clone/")
    _, copy, second = Scenario.objects.all()
    assert (copy.name, second.name, copy.max_moves, copy.builds.count()) == ("Base (copy)", "Base (copy 2)", 2, 1)
    page = f"/scenarios/{copy.pk}/what-if/"
    for value in (150, 30):
        assert web.post(page, {"limit": "hall_power_kw", "hall": "North", "value": value}).status_code == 302
    assert [importing.snapshot(each)["halls"][0]["power_kw"] for each in (original, copy)] == [200, 30]
    assert "There is no 'Nort'" in html.unescape(
        web.post(page, {"limit": "hall_power_kw", "hall": "Nort", "value": 1}).text
    )
    assert "It is missing" in web.post(page, {"limit": "row_max_kg", "value": 1}).text
    web.post(f"{page}remove/", {"name": "Power budget of hall North"})
    assert importing.snapshot(copy)["halls"][0]["power_kw"] == 200


def test_trying_advice_gives_what_it_promised(web, user, planned, work):
    run = planned(samples.site())
    upgrade = parts.load(work(service.start_study(user, run, "advice", time_limit=5)), "answer")["upgrades"][0]
    url = f"/runs/{run.pk}/try/advice/0/"
    assert url in web.get(run.get_absolute_url()).text
    assert "newer study" in web.post(url, {"sentence": "another"}, follow=True).text
    web.post(url, {"sentence": upgrade["sentence"]})
    tried = work(Run.objects.first())
    assert tried.scenario != run.scenario
    assert tried.gpus >= upgrade["gpus"] > run.gpus
    assert tried.site.revision == run.site_revision


def test_trying_old_advice_promises_no_gain(web, user, planned, work):
    run = planned(samples.site())
    upgrade = parts.load(work(service.start_study(user, run, "advice", time_limit=5)), "answer")["upgrades"][0]

    def told():
        page = web.post(f"/runs/{run.pk}/try/advice/0/", {"sentence": upgrade["sentence"]}, follow=True)
        return " ".join(map(str, page.context["messages"]))

    assert told() == ""
    editing.save_scenario(run.site, {"power_margin": 0.1}, run.scenario, replace=False)
    assert told().startswith(f"The scenario has changed since run {run.pk}, so the advice's gain may not hold.")
    editing.update_records(run.site, "racks", {run.site.racks.get().pk: {"power_kw": 50}})
    assert "This gain may no longer hold: the inventory" in web.get(run.get_absolute_url()).text
    assert told().startswith("The inventory and the scenario have changed")
    names = set(run.site.scenarios.values_list("name", flat=True))
    assert names == {"Base", "Base (what if)", "Base (what if 2)", "Base (what if 3)"}
