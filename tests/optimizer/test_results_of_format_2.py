"""Explanations, caveats and studies under the rules of format 2."""

import pytest

from inventory.sitefile.validation import validate
from optimizer.jobs import advise, plan_site, reach_target, review_plan
from planner.planning.questions import planning_document
from tests.optimizer.sites import node, paper_site, rack

JUNE = "2027-06-01"
FALL = {"name": "fall", "date": JUNE, "limit": "hall_power_kw", "hall": "H", "value": 35}
PRICED = {"server": {"price": 100}, "frame": {"price": 0}}


def plan(site):
    return plan_site(planning_document(validate(site | {"format": 2})), time_limit=30)


def quarters(*demands, **scenario):
    starts = ("2027-01-01", "2027-04-01", "2027-07-01")
    periods = [{"name": f"Q{n + 1}", "start": starts[n], "demand_gpus": gpus} for n, gpus in enumerate(demands)]
    return {"periods": periods, "end": "2027-10-01", **scenario}


def stops(found):
    return [stop["sentence"] for stop in found["next_server"]]


def test_a_rating_that_falls_is_told_with_its_day_and_never_with_the_old_rating():
    site = paper_site(hall={"power_kw": 100}, capacity_changes=[FALL])
    found = plan(site)
    assert stops(found) == [f"The power budget of hall H has 5 kW left on {JUNE}; a server needs 10 kW."]
    too_many = {"racks": [found["racks"][0] | {"servers": 4}]}
    assert review_plan(site, too_many)["faults"] == [f"The power budget of hall H is 5 kW over its limit on {JUNE}."]
    assert plan(site | {"racks": [rack(1, 42)]})["overloads"] == [
        f"The power budget of hall H is overloaded on {JUNE}, by 7 kW, and takes no new load."
    ]


def test_a_failover_rating_that_falls_is_told_with_its_day():
    site = paper_site(
        run={"feeds": ["a", "b"]},
        power_nodes=[node("a", 30, failover_kw=60), node("b", 999)],
        capacity_changes=[{"name": "fall", "date": JUNE, "limit": "node_failover_kw", "power_node": "a", "value": 35}],
    )
    assert stops(plan(site)) == [f"Power node a has 5 kW left on {JUNE} if b fails; a server needs 10 kW there."]


def test_an_overload_that_ends_before_the_last_period_is_told():
    site = paper_site(hall={"power_kw": 40}, racks=[rack(1, 42, retire_on="2027-04-01")], scenario=quarters(8, 8))
    [overload] = plan(site)["overloads"]
    assert "overloaded on 2027-01-01, with 42 kW against a limit of 40 kW" in overload


def test_one_hot_rack_is_one_overload_however_many_stretches_it_is_in():
    site = paper_site(hall={"stretch_positions": 3, "stretch_air_kw": 30}, run={"last": 9}, racks=[rack(5, 31)])
    found = plan(site)
    assert (len(found["overloads"]), found["gpus"]) == (1, 48)
    assert [each["air_kw"] for each in found["racks"]] == [30, 30]


def test_a_period_is_held_back_by_a_day_of_a_later_one():
    found = plan(paper_site(hall={"power_kw": 100}, capacity_changes=[FALL], scenario=quarters(64, 64)))
    assert f"5 kW left on {JUNE}" in found["periods"][0]["stop"]["sentence"]
    assert found["runs_out"]["period"] == "Q1"


def test_a_limit_that_is_first_set_in_a_later_period_holds_for_the_racks_before_it():
    found = plan(paper_site(capacity_changes=[FALL], scenario=quarters(64, 64, 64)))
    assert (found["status"], found["gpus"]) == ("optimal", 24)


def test_capacity_does_not_run_out_where_only_servers_are_late():
    deliveries = [{"build": "b", "date": "2027-01-01", "servers": 2}, {"build": "b", "date": JUNE, "servers": 9}]
    found = plan(paper_site(scenario=quarters(16, 32, 64, deliveries=deliveries)))
    assert found["runs_out"]["period"] is None
    assert found["runs_out"]["sentence"].endswith("in Q2: 16 of 32 GPUs, held back by the supply of servers.")


def test_capacity_runs_out_on_a_limit_of_the_site_and_never_on_money():
    found = plan(paper_site(**PRICED, hall={"power_kw": 50}, scenario=quarters(64, budget=200)))
    assert found["runs_out"]["sentence"] == (
        "Capacity runs out in Q1: 40 of 64 GPUs, held back by the hall's power budget. "
        "The plan first falls short in Q1: 16 of 64 GPUs, held back by the budget."
    )


def test_a_scenario_with_no_plan_does_not_blame_the_capacity():
    found = plan(paper_site(build={"at_least": 99}, scenario=quarters(8, 8)))
    assert (found["status"], found["runs_out"]["period"]) == ("infeasible", None)


def test_a_roadmap_in_which_nothing_fits_is_proven_empty():
    found = plan(paper_site(run={"max_kw": 1}, scenario=quarters(8, 8)))
    assert (found["status"], found["gpu_days"]) == ("optimal", 0)


def test_throughput_keeps_within_a_demand_that_falls_and_says_so():
    found = plan(paper_site(scenario=quarters(64, 20, objective="throughput")))
    assert (found["status"], found["gpus"]) == ("optimal", 16)
    assert found["periods"][0]["stop"]["sentence"] == "More GPUs would pass the demand of 20, and none may stand idle."


def test_a_supply_that_is_too_small_for_a_lineup_is_not_called_used_up():
    slots = [{"lineup": "L", "slot": 1, "build": "b", "servers": 4, "count": 2}]
    assert stops(plan(paper_site(build={"supply": 11}, scenario={"lineup_slots": slots}))) == [
        "The supply of build b is down to 3 servers."
    ]


@pytest.mark.parametrize(("scenario", "noted", "gpus"), [({}, True, 96), ({"on": JUNE}, False, 128)])
def test_a_scenario_says_its_day_or_that_it_has_none(scenario, noted, gpus):
    found = plan(paper_site(racks=[rack(1, 5, retire_on=JUNE)], scenario=scenario))
    assert found["gpus"] == gpus
    assert any("has no day" in note for note in found["notes"]) == noted
    assert any(f"Racks arrive on {JUNE}" in each for each in found["assumptions"]) != noted


def test_a_rack_that_has_retired_from_a_circuit_is_left_out():
    circuits = [
        {"name": name, "volts": 400, "amps": 63, "phases": 3, "power_factor": 1, "derating": 0.8} for name in "ab"
    ]
    site = paper_site(
        run={"feeds": ["a", "b"]}, power_nodes=circuits, racks=[rack(1, 9, retire_on=JUNE)], scenario={"on": JUNE}
    )
    assert plan(site)["gpus"] == 24


def test_the_measured_basis_and_the_coolant_estimate_are_among_the_assumptions():
    site = paper_site(
        run={"air_zone": "z", "liquid_zone": "z"},
        cooling_zones=[node("z", 999, capacity_lpm=99)],
        racks=[rack(1, 20, measured_kw=4), rack(2, 20)],
        scenario={"existing_load": "measured"},
    )
    text = " ".join(plan(site)["assumptions"])
    assert "with a measurement (1 of 2) count as 1.25 times it" in text
    assert "estimated at 1.5 L/min for each kW" in text


def test_advice_starts_from_the_rating_of_the_day_and_raises_later_ratings_too():
    changes = [FALL | {"name": "rise", "date": "2027-01-01", "value": 60}, FALL]
    site = paper_site(hall={"power_kw": 10}, capacity_changes=changes, scenario={"on": "2027-02-01"})
    [upgrade] = reach_target(site, plan(site), 40, time_limit=30)["upgrades"]
    assert upgrade["sentence"].endswith("hall H (and its later ratings by as much) from 60 to 75 kW.")


def test_a_study_of_a_roadmap_says_which_day_it_looks_at():
    site = paper_site(**PRICED, scenario=quarters(8, 64, budget=400))
    answer = advise(site, plan(site), time_limit=30)
    assert answer["upgrades"][0]["sentence"].endswith("raise the budget from 400 to 800.")
    assert answer["sentence"].endswith("This looks only at the last period, from 2027-04-01, whatever its demand.")


def test_a_target_raises_a_supply_that_the_plan_has_not_yet_used_up():
    site = paper_site(hall={"power_kw": 20}, build={"supply": 10})
    [upgrade] = reach_target(site, plan(site), 96, time_limit=30)["upgrades"]
    assert {change["field"]: change["after"] for change in upgrade["changes"]} == {"power_kw": 120, "supply": 12}
