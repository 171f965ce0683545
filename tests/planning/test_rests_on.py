"""What a plan says that it rests on."""

import pytest

from inventory.sitefile.guesses import guesses
from inventory.sitefile.provenance import FLOOR, assume
from inventory.sitefile.validation import validate
from planner import api
from planner.planning import answering, questions
from tests.results.outputs.sites import guessed_site, site


def planned(raw):
    return api.plan_site(raw, time_limit=10)


def reviewed(raw, *numbers):
    racks = [{"hall": "East", "row": "A", "number": number, "build": "b", "servers": 1} for number in numbers]
    plan = answering.review(questions.planning_document(validate(raw)), {"racks": racks, "moves": []})
    assert plan["faults"] == []
    return plan


def with_devices(raw, *devices):
    del raw["racks"][0]["power_kw"]
    return raw | {"devices": [{"name": f"d{n}", "rack": "old"} | device for n, device in enumerate(devices)]}


def test_a_stated_site_has_a_bare_headline_and_nothing_to_acknowledge():
    plan = planned(site())
    assert plan["headline"] == "16 new GPUs fit, and no plan has more."
    assert (plan["rests_on"]["decisive"], plan["rests_on"]["sentences"]) == (False, [])
    assert "Assumed, not stated: 0 kW of existing load, 0 ratings and 0 positions." in plan["assumptions"]


def test_a_plan_counts_what_is_assumed_and_qualifies_its_headline():
    plan = reviewed(guessed_site(), 2, 3)
    found = plan["rests_on"]
    assert (found["assumed_kw"], found["assumed_ratings"], found["assumed_positions"]) == (6, 1, 4)
    assert (found["gpus_on_assumed_floor"], found["decided_by"]) == (8, ["floor", "ratings", "load"])
    assert plan["headline"].endswith(found["qualifier"])
    assert "8 GPUs stand on floor that is not known to exist" in found["qualifier"]
    assert "Two rows of the list were left out." in found["sentences"]
    assert set(found["sentences"]) < set(plan["assumptions"])


def test_a_plan_with_a_cluster_says_so_too():
    raw = guessed_site()
    raw["scenario"]["failures"] = {}
    raw["scenario"]["storage"] = {}
    raw["halls"][0]["power_kw"] = 60
    plan = planned(raw)
    assert "failures" in plan
    assert "floor" in plan["rests_on"]["decided_by"]
    assert plan["headline"].count(plan["rests_on"]["qualifier"]) == 1


def test_a_figure_that_was_corrected_is_no_longer_assumed():
    raw = guessed_site()
    raw["halls"][0]["power_kw"], raw["racks"][0]["power_kw"] = 20, 7
    found = reviewed(raw, 2)["rests_on"]
    assert (found["assumed_kw"], found["assumed_ratings"], found["decisive"]) == (0, 0, False)


def test_guessed_draws_come_from_devices_their_types_and_the_default():
    kind = {"name": "1U", "height_u": 1, "power_watts": 400}
    marked = {"power_watts": 250}
    assume(kind, "power_watts", "typical")
    assume(marked, "power_watts", "typical")
    raw = with_devices(site(), {"device_type": "1U"}, {"device_type": "1U", "power_watts": 900}, marked, {})
    raw |= {"device_types": [kind], "default_device_watts": 500}
    assert reviewed(raw, 2, 3)["rests_on"]["assumed_kw"] == 1.15
    raw["racks"][0]["power_kw"] = 6
    assert reviewed(raw, 2, 3)["rests_on"]["assumed_kw"] == 0
    assume(raw["racks"][0], "power_kw", "typical")
    assert reviewed(raw, 2, 3)["rests_on"]["assumed_kw"] == 6
    assert "the site's default" not in {guess.why for guess in guesses(questions.planning_document(validate(raw)))}


@pytest.mark.parametrize(("budget", "decided_by"), [(30, ["load"]), (300, [])])
def test_guessed_load_decides_only_under_a_limit_that_binds(budget, decided_by):
    raw = with_devices(site(budget, positions=3), {}) | {"default_device_watts": 6000}
    assert planned(raw)["rests_on"]["decided_by"] == decided_by


def wired(rating):
    raw = site(300, positions=3)
    raw["power_nodes"] = [{"name": name, "capacity_kw": rating} for name in ("PA", "PB")]
    raw["power_nodes"].append({"name": "whip", "capacity_kw": 7})
    raw["positions"][0]["feeds"] = ["PA", "PB"]
    raw["racks"][0]["feeds"] = ["whip"]
    return raw


@pytest.mark.parametrize(("rating", "node", "decisive"), [(22, 0, True), (200, 0, False), (22, 2, False)])
def test_an_assumed_rating_decides_if_it_binds_new_racks_even_in_a_failure_alone(rating, node, decisive):
    raw = wired(rating)
    assume(raw["power_nodes"][node], "capacity_kw", "a default")
    found = reviewed(raw, 2, 3)["rests_on"]
    assert (found["assumed_ratings"], found["decisive"]) == (1, decisive)


def test_a_roomy_budget_decides_if_it_is_made_up_and_the_only_one():
    raw = site(1000)
    assume(raw["halls"][0], "power_kw", "a default")
    assert reviewed(raw, 2)["rests_on"]["decided_by"] == ["ratings"]


@pytest.mark.parametrize(("max_kw", "numbers", "decisive"), [(8, (), True), (12, (2,), True), (40, (2,), False)])
def test_an_assumed_limit_of_a_position(max_kw, numbers, decisive):
    raw = site(300)
    raw["positions"][0]["max_kw"] = max_kw
    assume(raw["positions"][0], "max_kw", "a default")
    assert reviewed(raw, *numbers)["rests_on"]["decisive"] is decisive


def test_a_circuit_is_one_rating_and_its_phases_are_taken_as_balanced():
    raw = wired(200)
    circuit = {"name": "whip", "volts": 400, "amps": 32, "phases": 3, "power_factor": 0.95, "derating": 1}
    assume(circuit, "power_factor", "a default")
    assume(circuit, "derating", "a default")
    raw["power_nodes"][2] = circuit
    found = reviewed(raw, 2)["rests_on"]
    assert found["assumed_ratings"] == 1
    assert "three phases of 1 circuit are taken to be balanced" in found["sentences"][-1]


def test_no_power_limit_at_all():
    raw = site()
    del raw["halls"][0]["power_kw"]
    plan = planned(raw)
    assert (plan["gpus"], plan["rests_on"]["decided_by"]) == (40, ["no_power_limit"])


def test_a_site_with_no_free_position_says_how_to_add_floor():
    plan = planned(site(positions=1))
    assert "no free position is known" in plan["headline"]
    assert "Edit floor" in plan["rests_on"]["sentences"][0]


def test_assumed_floor_that_stays_empty_decides_nothing():
    raw = site(positions=3)
    raw["positions"].append({"hall": "East", "row": "B", "first": 1, "last": 4})
    assume(raw["positions"][1], FLOOR, "asked for")
    found = reviewed(raw, 2, 3)["rests_on"]
    assert (found["assumed_positions"], found["decisive"]) == (4, False)


def test_a_rack_deeper_than_its_position():
    raw = site()
    raw["rack_types"][0]["depth_m"] = 1.4
    plan = reviewed(raw, 2)
    assert "a rack 1.4 m deep does not fit its 1.2 m position" in plan["headline"]


@pytest.mark.parametrize(("watts", "decisive"), [(8000, False), (12000, True)])
def test_a_rack_that_states_less_than_its_devices_decides_if_the_rest_would_not_fit(watts, decisive):
    raw = site() | {"devices": [{"name": "d", "rack": "old", "power_watts": watts}]}
    found = reviewed(raw, 2, 3)["rests_on"]
    assert f"1 rack states {watts // 1000 - 6} kW less" in found["sentences"][0]
    assert found["decisive"] is decisive


def test_load_that_reaches_no_node():
    raw = wired(200)
    raw["positions"] = [{"hall": "East", "row": "A", "first": 1}, raw["positions"][0] | {"first": 2}]
    del raw["racks"][0]["feeds"]
    assert "6 kW of existing load reaches no power node" in reviewed(raw, 2)["headline"]


def test_a_saved_plan_keeps_its_proof_and_is_qualified_once(tmp_path):
    plan = planned(guessed_site())
    api.save_plan(guessed_site(), plan, tmp_path / "plan.json")
    assert f'"headline": "{plan["headline"]}"' in (tmp_path / "plan.json").read_text()
    assert plan["status"] == "optimal"
