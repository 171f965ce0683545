import json

import pytest

from inventory.sitefile import sizes
from inventory.sitefile.geometry import position_centres
from inventory.sitefile.notices import notices
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from tests.inventory.sites import FULL, JUNK, full, paths_in, problems_of


def test_a_valid_site_comes_back_equal_and_unshared():
    raw = full()
    document = validate(raw)
    assert document == FULL
    document["positions"][0]["feeds"].clear()
    document["x_owner"]["tags"].clear()
    assert raw == FULL


def test_null_blank_and_absent_are_the_same():
    blanks = {"halls.0.cooling_kw": None, "racks.0.role": "  ", "racks.0.feeds": [], "x_other": "", "synthetic": None}
    assert validate(full(blanks)) == FULL
    assert validate({"site": "s", "racks": [], "halls": None, "scenario": {}}) == {"format": 1, "site": "s"}


def test_whole_numbers_become_integers():
    rack = validate(full({"racks.0.number": 1.0, "racks.0.power_kw": -0.0}))["racks"][0]
    assert json.dumps([rack["number"], rack["power_kw"]]) == "[1, 0]"


@pytest.mark.parametrize(
    ("path", "value", "field", "words"),
    [
        ("racks.0.power_kw", -1, "", "negative"),
        ("racks.0.power_kw", float("inf"), "", "finite"),
        ("racks.0.power_kw", float("nan"), "", "finite"),
        pytest.param("racks.0.power_kw", 10**5000, "", "too large", id="huge"),
        ("racks.0.power_kw", True, "", "must be a number"),
        ("racks.0.power_kw", "10", "", "must be a number"),
        ("racks.0.power_kw", None, "", "no devices"),
        ("racks.0.weight_kg", None, "", "weight limit"),
        ("racks.0.gpus", 1.5, "", "whole"),
        ("racks.0.movable", 1, "", "true or false"),
        ("racks.0.liquid_share", 80, "", "at most 1"),
        ("racks.0.liquid_share", 0.5, "", "no liquid_zone"),
        ("racks.0.name", "a\x00", "", "U+0000"),
        ("racks.0.name", "a\ud800", "", "U+D800"),
        ("racks.0.name", "a" * 201, "", "201 characters"),
        ("racks.0.name", 7, "", "must be text"),
        ("racks.0.status", "planed", "", "Did you mean 'planned'"),
        ("racks.0.powr_kw", 3, "", "Did you mean 'power_kw'"),
        ("racks.0.x_deep", json.loads("[" * 30 + "1" + "]" * 30), "", "nested"),
        ("racks.0.x_text", {"a": ["\x00"]}, "", "U+0000"),
        ("racks.0.hall", "h", "", "Did you mean 'H'"),
        ("racks.0.row", "Z", "", "no positions in a row 'Z'"),
        ("racks.0.number", 11, "", "no position 11"),
        ("racks.1.number", 1, "", "'r1' stands on the same position"),
        ("racks.1.external_id", "1", "", "same external_id"),
        (
            "racks.2",
            {"name": "x", "hall": "H", "row": "B", "number": 5, "power_kw": 1, "weight_kg": 1},
            "number",
            "blocked",
        ),
        ("halls.2", {"name": "H"}, "name", "same name"),
        ("halls.2", "H2", None, "must be an object"),
        ("rows.0.name", "a", "", "no positions in a row"),
        ("positions.0.feeds", ["a", "a"], "", "twice"),
        ("positions.0.feeds", ["a", "c"], "", "no 'c' in power_nodes"),
        ("positions.0.feeds", "a|b", "", "must be a list"),
        ("positions.0.last", 0, "", "below first"),
        ("positions.0.last", "ten", "", "must be a number"),
        ("positions.1.last", 10**9, "", "limit is 500,000"),
        ("positions.2.first", 4, "", "overlaps the run 1..4"),
        ("power_nodes.0.capacity_kw", None, "", "capacity_kw or amps"),
        ("power_nodes.0.parent", "a", "", "cycle: a > a"),
        ("power_nodes.0.parent", "whip", "", "cycle: a > whip > a"),
        ("power_nodes.1.failover_kw", 99, "", "below the capacity"),
        ("power_nodes.3.failover_kw", 30, "", "breaker"),
        ("power_nodes.3.power_factor", None, "", "amps needs it"),
        ("power_nodes.3.phases", 2, "", "1 phase or 3"),
        ("power_nodes.3.volts", 230, "volts_basis", "line to neutral"),
        ("cooling_zones.1.spare_units", 3, "", "Every unit"),
        ("cooling_zones.1.unit_kw", None, "", "units needs it"),
        ("server_profiles.0.height_u", 1.25, "", "halves"),
        ("server_profiles.0.typical_watts", 10_201, "", "peak of 10,200 W"),
        ("server_profiles.0.min_gpu_watts", 701, "", "TDP"),
        ("server_profiles.0.cap_curve", [[500, 1], [700, 0.9]], "", "falls"),
        ("rack_types.0.weight_kg", None, "", "weight limit"),
        ("devices.0.position_u", 9, "", "has no position"),
        ("devices.0.rack", "r1", "", "chassis is in rack 'r2'"),
        ("devices.1.position_u", 0.5, "", "start at 1"),
        ("devices.2", {"name": "x", "rack": "r2", "position_u": 42, "height_u": 1.5}, "position_u", "0.5 U beyond"),
        ("devices.2", {"name": "x", "rack": "r2", "position_u": 5, "height_u": 1}, "position_u", "'box' also takes U5"),
        ("devices.1.position_u", 37, "", "reserved by 'patching'"),
        ("reservations.0.last", 11, "", "no position 11"),
        ("reservations.1", {"name": "x", "power_kw": 5}, "hall", "applies to nothing"),
        ("reservations.1", {"name": "x", "power_node": "a"}, "power_kw", "power_node needs it"),
        ("altitude_m", 50_000, "", "too high"),
        ("site", None, "", "missing"),
        ("power_node", [{"name": "x"}], "", "Did you mean 'power_nodes'"),
        ("scenario.only_halls", ["X"], "", "no 'X' in halls"),
        ("scenario.objective", "target", "target_gpus", "needs it"),
        ("scenario.target_gpus", 8, "", "Only the objective target"),
        ("scenario.choose_caps", True, "", "lowest cap"),
        ("scenario.draw", "typical", "server_profile", "no typical_watts"),
        ("scenario.block_gpus", 0, "", "above 0"),
        ("scenario.builds.0.gpu_cap_watts", 701, "", "above the TDP"),
        ("scenario.builds.0.server_profile", "dgx-h10", "", "Did you mean 'dgx-h100'"),
        ("scenario.support.0.weight_kg", None, "", "weight limit"),
        ("scenario.pins.0.number", 99, "", "no position 99"),
        ("scenario.pins.0.support", "net", "", "names a build too"),
        ("scenario.orders.0.servers", 5, "", "outside"),
    ],
)
def test_a_fault_gives_its_place_and_remedy_and_no_false_alarms(path, value, field, words):
    problem, *others = problems_of(full({path: value}))
    assert problem.field == (path.split(".")[-1] if field == "" else field)
    assert words in str(problem)
    assert problem.remedy
    # The endless run also overlaps its neighbour.
    assert len(others) == (value == 10**9)


def test_every_problem_is_listed_by_table_record_and_field():
    raw = full({"racks.1.gpus": -8, "positions.0.pod": "q", "power_nodes.2.parent": "a", "scenario.max_moves": "2"})
    assert {(p.table, p.index, p.record, p.field, p.value) for p in problems_of(raw)} == {
        ("racks", 1, "r2", "gpus", -8),
        ("positions", 0, "H / A / 1", "pod", "q"),
        ("power_nodes", 0, "a", "parent", "grid"),
        ("scenario", None, None, "max_moves", "2"),
    }


def test_a_newer_format_is_the_only_problem_named():
    (problem,) = problems_of(full({"format": 3, "turbines": [{}]}))
    assert "newer format" in problem.message


def test_a_scenario_needs_a_build():
    assert [p.field for p in problems_of(full({"scenario": {"max_moves": 1}}))] == ["builds"]


def test_throughput_needs_figures_that_can_be_compared():
    second = {"name": "c", "server_profile": "dgx-h100", "rack_type": "t"}
    raw = full(
        {"scenario.objective": "throughput", "scenario.builds.1": second, "scenario.builds.0.gpu_cap_watts": 400}
    )
    assert [(p.record, p.field) for p in problems_of(raw)] == [("b", "gpu_cap_watts"), ("b", "server_profile")]


def test_weights_are_optional_without_a_weight_limit():
    assert "rows" not in validate(full({"rows": [], "racks.0.weight_kg": None, "rack_types.0.weight_kg": None}))


def test_half_depth_devices_share_a_unit_and_reserved_units_can_be_used_on_request():
    half = {"rack": "r2", "device_type": "half", "position_u": 40, "uses_reserved": True}
    changes = {
        "device_types.2": {"name": "half", "height_u": 1, "full_depth": False},
        "devices.2": half | {"name": "front"},
        "devices.3": half | {"name": "rear", "face": "rear"},
    }
    assert len(validate(full(changes))["devices"]) == 4
    assert [p.record for p in problems_of(full(changes | {"devices.3.face": "front"}))] == ["rear"]


@pytest.mark.parametrize("step", [1, -1])
def test_tree_depth_is_limited(step):
    def chain(length):
        nodes = [{"name": f"n{i}", "capacity_kw": 1, "parent": f"n{i - 1}" if i else None} for i in range(length)]
        return {"site": "s", "power_nodes": nodes[::step]}

    validate(chain(sizes.MAX_TREE_DEPTH))
    assert [p.record for p in problems_of(chain(5000))] == [f"n{sizes.MAX_TREE_DEPTH}"]


def test_obstacles_in_one_hall_are_limited():
    obstacles = [FULL["obstacles"][0] | {"name": str(index)} for index in range(sizes.MAX_OBSTACLES + 1)]
    assert "more than 5,000 obstacles" in str(*problems_of(full({"obstacles": obstacles})))


def test_only_the_first_problems_pay_for_a_hint():
    nodes = [{"name": f"busway {index}", "capacity_kw": 1, "parent": f"buswy {index}"} for index in range(200)]
    hinted = ["Did you mean" in problem.remedy for problem in problems_of({"site": "s", "power_nodes": nodes})]
    assert (len(hinted), hinted[0], hinted[-1]) == (200, True, False)


def test_too_many_records_and_problems_are_cut_short():
    assert "limit is 1,000,000" in str(*problems_of({"site": "s", "halls": [{}] * (sizes.MAX_RECORDS + 1)}))
    assert len(problems_of({"site": "s", "halls": [{}] * 50_000})) == sizes.MAX_PROBLEMS + 1


@pytest.mark.parametrize("raw", [None, [], "site", 3])
def test_only_an_object_is_a_site_file(raw):
    assert "one JSON object" in str(*problems_of(raw))


def test_junk_anywhere_is_refused_cleanly_or_gives_a_usable_site():
    refused = 0
    for path in paths_in(FULL):
        for junk in JUNK:
            try:
                document = validate(full({path: junk}))
                assert validate(document) == document
                notices(document)
                position_centres(document)
                json.dumps(resolve(document), allow_nan=False, ensure_ascii=False).encode()
            except InvalidSite as error:
                refused += 1
                json.dumps([p.as_dict() for p in error.problems], allow_nan=False, ensure_ascii=False).encode()
                str(error).encode()
    assert refused > 2000


@pytest.mark.shared
def test_the_sample_sites_are_valid_as_they_are(shared):
    paths = [*shared.glob("sites/*-*80*.json"), *shared.glob("sites/small/*.json")]
    assert len(paths) > 25
    for path in paths:
        raw = json.loads(path.read_text())
        assert validate(raw) == raw, path.name
