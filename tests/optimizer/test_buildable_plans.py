"""Published figures from the general rules, and requests whose plan an installer would otherwise refuse."""

import pytest

from planner import api
from tests.optimizer.sites import RUN, node, paper_site, rack

# 135 kW for a rack of 18 trays, 86% of it to liquid, at 59 to 177 L/min.
GB300 = {"gpus": 4, "gpu_watts": 1400, "other_watts": 1900, "height_u": 1, "liquid_share": 0.86}
GB300_FLOW = [[celsius, lpm / 18] for celsius, lpm in ((25, 59), (30, 71), (35, 89), (40, 119), (45, 177))]
WHOLE_RACKS = {"min_servers": 18, "max_servers": 18}
CIRCUIT = {"volts": 400, "amps": 63, "phases": 3, "power_factor": 1, "derating": 0.8}  # 34.9 kW
PAIR = {"feeds": ["a", "b"]}
ORDER = {"name": "o", "build": "b", "servers": 2}


def plan(site):
    return api.plan_site(site | {"format": 2})


def numbers(found):
    return [each["number"] for each in found["racks"]]


@pytest.mark.parametrize(("supply_c", "racks", "stop"), [(25, 11, "cooling"), (45, 6, "coolant")])
def test_a_cdu_is_held_by_its_heat_when_cold_and_by_its_flow_when_warm(supply_c, racks, stop):
    site = paper_site(
        run={"last": 20, "air_zone": "air", "liquid_zone": "cdu"},
        server=GB300 | {"coolant_curve": GB300_FLOW},
        build=WHOLE_RACKS,
        cooling_zones=[node("air", 9999), node("cdu", 1368, capacity_lpm=1200, supply_c=supply_c)],
    )
    found = plan(site)
    assert (found["status"], len(found["racks"]), found["next_server"][0]["kind"]) == ("optimal", racks, stop)


@pytest.mark.parametrize(("catcher_kw", "racks"), [(2000, 45), (1000, 21)])
def test_three_blocks_of_2_mw_share_one_catcher(catcher_kw, racks):
    blocks = [node(f"ups {row}", 2000) for row in "ABC"]
    switches = [node(row, 2500, parent=f"ups {row}", alternate="catcher", common=True) for row in "ABC"]
    site = paper_site(
        positions=[RUN | {"row": row, "last": 20, "feeds": [row]} for row in "ABC"],
        server={"gpus": 72, "gpu_watts": 1200, "other_watts": 45_600, "height_u": 42},
        power_nodes=[node("catcher", catcher_kw), *blocks, *switches],
    )
    found = plan(site)
    assert (found["status"], len(found["racks"]), found["dark"]["gpus"]) == ("optimal", racks, 0)


def test_a_breaker_is_judged_at_peak_and_a_ups_at_the_typical_draw():
    site = paper_site(run=PAIR, server={"typical_watts": 8000}, scenario={"draw": "typical"})
    on_breakers = plan(site | {"power_nodes": [{"name": name, **CIRCUIT} for name in "ab"]})
    assert on_breakers["gpus"] == 24
    assert "Circuits and positions are judged at peak draw all the same." in on_breakers["assumptions"]
    assert plan(site | {"power_nodes": [node(name, 34.9) for name in "ab"]})["gpus"] == 32


@pytest.mark.parametrize(("hall", "cfm"), [({"cooling_kw": 55}, 10**6), ({}, 55 * 157)])
def test_a_loop_that_the_room_cools_counts_against_its_budget_and_its_airflow(hall, cfm):
    site = paper_site(
        hall=hall,
        run={"air_zone": "air", "liquid_zone": "loop"},
        server={"liquid_share": 0.9},
        cooling_zones=[node("air", 999, capacity_cfm=cfm), node("loop", 999, parent="air")],
    )
    assert plan(site)["gpus"] == 40


def test_servers_that_need_two_feeds_are_offered_slowing_down_and_the_slowed_are_counted():
    site = paper_site(
        run=PAIR,
        server={"feeds_needed": 2},
        power_nodes=[node("a", 999), node("b", 999)],
        racks=[rack(1, 5, gpus=4, feeds=["b"])],
    )
    refused = plan(site)
    assert (refused["gpus"], "slowed" in refused) == (0, False)
    assert "throttle_on_failure" in refused["headline"]
    site["scenario"]["throttle_on_failure"] = True
    found = plan(site)
    assert (found["gpus"], found["slowed"]["gpus"]) == (96, 96)
    assert any("may slow down" in each for each in found["assumptions"])
    assert found["dark"] == {"node": "b", "gpus": 4, "new_gpus": 0}
    assert "If a fails, 96 GPUs slow down until it is repaired. No failure slows more." in found["notes"]


def test_an_adjacent_order_is_not_split_by_existing_racks_and_nothing_else_is_placed():
    scenario = {"objective": "orders", "orders": [ORDER | {"racks": 4, "scope": "adjacent"}]}
    found = plan(paper_site(run={"last": 12}, racks=[rack(2, 5), rack(5, 5), rack(10, 5)], scenario=scenario))
    assert numbers(found) == [6, 7, 8, 9]


def test_the_objective_orders_places_what_was_asked_and_its_support():
    support = [{"name": "net", "power_kw": 5, "per_gpus": 64, "scope": "hall"}]
    scenario = {"objective": "orders", "orders": [ORDER | {"racks": 5, "scope": "hall"}], "support": support}
    found = plan(paper_site(run={"last": 30}, scenario=scenario))
    assert (found["status"], found["summary"]["gpu_racks"], found["summary"]["support_racks"]) == ("optimal", 5, 2)


@pytest.mark.parametrize("scope", ["row", "adjacent"])
def test_an_order_that_a_busway_blocks_is_told_both_amounts(scope):
    site = paper_site(
        run=PAIR,
        power_nodes=[node("a", 70), node("b", 999)],
        scenario={"orders": [ORDER | {"racks": 4, "scope": scope}]},
    )
    [order] = plan(site)["orders"]
    assert order["reason"].endswith("power node a has 70 kW left if b fails, and these racks need 80 kW.")
