"""A plan says which of its hardware figures are estimates."""

from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.validation import validate
from planner import api


def site(**scenario):
    positions = [{"hall": "H", "row": "A", "first": 1, "last": 8}]
    raw = {"site": "S", "halls": [{"name": "H", "power_kw": 100}], "positions": positions}
    return validate(raw | {"scenario": {"builds": [DEFAULT_BUILD], **scenario}})


def notes(document):
    return " ".join(api.plan_site(document, time_limit=10)["notes"])


def test_a_plan_names_the_estimates_that_it_rests_on():
    assert "grand-teton-h100 (power, weight, height) and orv3 (power, weight, height)" in notes(site())


def test_a_figure_of_one_s_own_is_no_estimate():
    document = site()
    document["server_profiles"][0]["other_watts"] = 4321
    assert "grand-teton-h100 (weight, height)" in notes(document)


def test_hardware_that_the_plan_does_not_use_is_not_named():
    document = site()
    document["halls"][0]["power_kw"] = 1
    assert notes(document) == ""


def test_a_fabric_names_its_estimated_switches():
    assert "The fabric rests on estimates for minipack2 (power," in notes(site(fabric={"kind": "roce"}))


def test_the_sweep_says_when_its_curve_is_an_estimate():
    document, caveat = site(), "The speed of grand-teton-h100 under a cap is an estimate."
    assert api.sweep_caps(document, time_limit=10)["sentence"].endswith(caveat)
    document["server_profiles"][0]["cap_curve"] = [[500, 0.9], [700, 1]]
    assert "estimate" not in api.sweep_caps(document, time_limit=10)["sentence"]
