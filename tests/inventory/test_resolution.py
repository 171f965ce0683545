import pytest

from inventory.sitefile.notices import notices
from inventory.sitefile.ratings import circuit_kw, node_capacity_kw, zone_capacity_kw
from inventory.sitefile.resolution import resolve, unknown_draws
from inventory.sitefile.validation import validate
from tests.inventory.sites import FULL, full, problems_of


def planned(raw):
    return resolve(validate(raw))


def second_rack(changes=None):
    return planned(full(changes))["racks"][1]


@pytest.mark.parametrize(
    ("volts", "phases", "amps", "derating", "listed_kw"),
    [(230, 1, 63, 1, 13.7), (400, 3, 32, 1, 21), (415, 3, 32, 1, 21.8), (415, 3, 60, 0.8, 32.7)],
)
def test_circuits_match_the_superpod_design_guide(volts, phases, amps, derating, listed_kw):
    node = {"volts": volts, "phases": phases, "amps": amps, "derating": derating, "power_factor": 0.95}
    assert listed_kw <= circuit_kw(node) < listed_kw + 0.1


def test_line_to_neutral_volts_count_for_each_phase():
    node = {"volts": 230, "phases": 3, "amps": 16, "derating": 1, "power_factor": 1, "volts_basis": "line-to-neutral"}
    assert circuit_kw(node) == 11.04


def test_the_weaker_of_two_ratings_counts():
    whip, cdu = FULL["power_nodes"][3], FULL["cooling_zones"][1]
    assert [node_capacity_kw(whip | {"capacity_kw": kw}) for kw in (17, 50)] == [17, 21.851]
    assert [zone_capacity_kw(cdu | {"capacity_kw": kw}) for kw in (100, 500)] == [100, 120.2]


def test_capacities_are_filled_in_and_the_input_is_untouched():
    document = validate(FULL)
    resolved = resolve(document)
    assert (resolved["power_nodes"][3]["capacity_kw"], resolved["cooling_zones"][1]["capacity_kw"]) == (21.851, 120.2)
    assert document == FULL


def test_a_rack_adds_up_its_devices_children_and_cabinet():
    rack = second_rack()
    assert (rack["power_kw"], rack["weight_kg"], rack["gpus"]) == (0.7505, 196.1, 1)


def test_stated_figures_win():
    rack = second_rack({"racks.1.power_kw": 4, "racks.1.gpus": 0, "racks.1.cabinet_kg": 100, "devices.0.weight_kg": 1})
    assert (rack["power_kw"], rack["weight_kg"], rack["gpus"]) == (4, 141, 0)


def test_a_chassis_that_includes_its_children_counts_them_once():
    rack = second_rack({"device_types.0.includes_children": True})
    # It gives no GPU count of its own, so the blade's still counts.
    assert (rack["power_kw"], rack["weight_kg"], rack["gpus"]) == (0.3, 190, 1)


def test_liquid_share_is_weighted_by_draw():
    changes = {"racks.1.row": "B", "device_types.1.liquid_share": 0.8, "device_types.1.power_watts": 100}
    assert second_rack(changes)["liquid_share"] == 0.2
    assert second_rack(changes | {"racks.1.power_kw": 0.8})["liquid_share"] == 0.1


def test_unknown_draw_stops_planning_until_a_default_is_given():
    unknown = {"device_types.1.power_watts": None}
    assert [(p.record, p.field) for p in problems_of(full(unknown), planned)] == [("blade 1", "power_watts")]
    assert [notice.record for notice in notices(validate(full(unknown)))] == ["blade 1"]
    with_default = unknown | {"default_device_watts": 200}
    assert second_rack(with_default)["power_kw"] == 0.5
    assert unknown_draws(validate(full(with_default))) == ["blade 1"]


def test_unknown_weight_stops_planning_only_under_a_weight_limit():
    unknown = {"device_types.1.weight_kg": None, "racks.1.rack_type": None}
    assert [p.field for p in problems_of(full(unknown), planned)] == ["cabinet_kg", "weight_kg"]
    assert "weight_kg" not in second_rack(unknown | {"rows": None})


def test_a_rack_that_was_entered_empty_is_not_planned_at_zero_once_it_has_devices():
    assert [(p.record, p.field) for p in problems_of(full({"racks.1.power_kw": 0}), planned)] == [("r2", "power_kw")]


def test_an_obstacle_blocks_the_empty_positions_that_it_touches():
    # Row A starts at 1.8 m, so this covers position 2 (which holds a rack) to 4, and ends where 5 begins.
    column = {"name": "c", "hall": "H", "x_m": 2.9, "y_m": 2, "width_m": 1.3, "depth_m": 0.5}
    runs = planned(full({"obstacles.0": column, "positions.0.x_tag": "t"}))["positions"][:3]
    assert [(run["first"], run["last"], run.get("blocked")) for run in runs] == [
        (1, 2, None),
        (3, 4, True),
        (5, 10, None),
    ]
    assert all(run["feeds"] == ["b", "a"] and run["x_tag"] == "t" for run in runs)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"racks.0.row": "B"}, "reaches no power node"),
        ({"positions.0.air_zone": None}, "reaches no cooling zone"),
        ({"racks.1.power_kw": 0.5}, "devices draw 0.7505 kW"),
        ({"rack_types.0.max_payload_kg": 40}, "payload rating"),
        ({"obstacles.0.hall": "H", "obstacles.0.width_m": 1, "obstacles.0.y_m": 2}, "obstacle overlaps it"),
        ({"rack_types.0.width_m": 0.8}, "0.8 m wide"),
        ({"rows.1": {"hall": "H", "name": "Z"}}, "No positions"),
        ({"reservations.1": {"name": "x", "power_node": "a", "power_kw": 1}}, "no hall's budget"),
    ],
)
def test_doubtful_data_is_reported_without_being_refused(changes, words):
    assert notices(validate(FULL)) == []
    assert words in notices(validate(full(changes)))[0].message
