"""What a plan document says: status, explanations, headroom and the shape of the layout."""

import json

import pytest

from optimizer.jobs import Unplannable, plan_site, review_plan, survey_site
from tests.optimizer.sites import BUILD, RUN, SERVER, node, paper_site, rack

TWO_FEEDS = paper_site(run={"feeds": ["a", "b"]}, power_nodes=[node("a", 63.1), node("b", 90)])


def plan(site):
    return plan_site(site, time_limit=30)


def test_the_next_server_is_stopped_by_a_named_failure_with_amounts():
    [stop] = plan(TWO_FEEDS)["next_server"]
    assert stop["sentence"] == "Power node a has 3.1 kW left if b fails; a server needs 10 kW there."


def test_limits_give_normal_and_worst_failure_load_with_the_tightest_first():
    first = plan(TWO_FEEDS)["limits"][0]
    assert (first["name"], first["load"], first["headroom"]) == ("a", 30, 33.1)
    assert first["failure"] == {"failed": "b", "load": 60, "limit": 63.1, "headroom": 3.1}


def test_every_empty_position_has_a_reason():
    site = paper_site(
        hall={"power_kw": 45},
        positions=[RUN, RUN | {"row": "B", "blocked": True}, RUN | {"row": "C", "max_kw": 5}],
        reservations=[{"name": "lab", "hall": "H", "row": "A", "first": 4}],
    )
    empty = [(run["row"], run["first"], run["last"], run["kind"]) for run in plan(site)["empty"]]
    assert empty == [
        ("A", 2, 3, "hall_power"),
        ("A", 4, 4, "reserved"),
        ("B", 1, 4, "blocked"),
        ("C", 1, 4, "position_power"),
    ]


def test_stranded_power_counts_failures_and_unknown_cooling_is_not_zero():
    [hall] = plan(TWO_FEEDS)["stranded"]
    assert (hall["power_kw"], hall["cooling_kw"], hall["positions"]) == (3.1, None, 2)
    assert "power nodes (2)" in hall["cause"]


def test_a_plan_of_no_gpus_says_why():
    assert (
        plan(paper_site(run={"max_kw": 9}))["headline"]
        == "No new GPU fits. The position takes 9 kW and the rack would draw 10."
    )


def test_an_infeasible_scenario_says_what_falls_short_and_by_how_much():
    found = plan(paper_site(hall={"power_kw": 100}, build={"at_least": 13}))
    assert (found["status"], found["gpus"], found["racks"]) == ("infeasible", 0, [])
    assert found["shortfalls"] == ["Build b is 3 servers short of the 13 it needs at least."]
    assert "power budget of hall H" in found["next_server"][0]["sentence"]


def test_without_redundancy_the_gpus_that_go_dark_are_counted():
    site = paper_site(
        run={"feeds": ["a"]}, power_nodes=[node("a", 50)], racks=[rack(1, 10, gpus=4)], scenario={"redundancy": False}
    )
    assert plan(site)["dark"] == {"node": "a", "gpus": 36, "new_gpus": 32}
    assert plan(TWO_FEEDS)["dark"]["gpus"] == 0


def test_existing_gpus_count_as_dark_with_fewer_feeds_than_they_need():
    site = TWO_FEEDS | {"racks": [rack(1, 10, gpus=8, feeds_needed=2)]}
    assert survey_site(site)["dark"]["gpus"] == 8


def test_a_survey_reports_overloads_unconnected_racks_and_missing_limits():
    site = TWO_FEEDS | {
        "positions": [*TWO_FEEDS["positions"], RUN | {"row": "B"}],
        "racks": [rack(1, 70), rack(1, 5, "B")],
    }
    survey = survey_site(site)
    assert survey["overloads"] == [
        "Power node a is overloaded today if b fails, with 70 kW against a limit of 63.1 kW, and takes no new load."
    ]
    assert "B1" in survey["notes"][0]
    assert "No cooling zones." in survey["not_given"]
    assert not any("power nodes" in sentence for sentence in survey["not_given"])


def test_a_review_names_the_broken_limit_with_its_amount():
    draft = {"racks": [{"hall": "H", "row": "A", "number": number, "build": "b", "servers": 4} for number in (1, 2)]}
    assert review_plan(TWO_FEEDS, draft)["faults"] == ["Power node a is 16.9 kW over its 63.1 kW if b fails."]


def test_racks_are_full_and_side_by_side():
    racks = plan(paper_site(hall={"power_kw": 90}, run={"last": 8, "max_air_kw": 40}))["racks"]
    assert [(each["number"], each["servers"]) for each in racks] == [(1, 4), (2, 4), (3, 1)]


def test_load_is_spread_evenly_over_feed_pairs():
    runs = [RUN | {"row": row, "feeds": list(row)} for row in ("ab", "bc", "ac")]
    site = paper_site(positions=runs, power_nodes=[node(name, 999) for name in "abc"], build={"supply": 12})
    assert sorted(each["row"] for each in plan(site)["racks"]) == ["ab", "ac", "bc"]


def test_the_order_of_higher_priority_wins():
    order = {"build": "b", "servers": 4, "scope": "row"}
    orders = [order | {"name": "big", "racks": 4, "priority": 2}, order | {"name": "urgent", "racks": 1, "priority": 1}]
    placed = {each["name"]: each["placed"] for each in plan(paper_site(scenario={"orders": orders}))["orders"]}
    assert placed == {"urgent": True, "big": False}


def test_a_target_goes_into_the_roomiest_pods():
    sizes = {"p": 1, "q": 4, "r": 2, "s": 3}
    site = paper_site(
        positions=[RUN | {"row": pod, "pod": pod, "last": size} for pod, size in sizes.items()],
        pods=[{"name": pod} for pod in sizes],
        scenario={"objective": "target", "target_gpus": 200},
    )
    found = plan(site)
    assert {each["row"] for each in found["racks"]} == {"q", "s"}
    assert found["headline"] == "Exactly 200 new GPUs fit in 2 pods. No plan uses fewer."


def test_a_name_is_not_said_twice():
    site = json.loads(json.dumps(paper_site(hall={"power_kw": 15})).replace('"H"', '"Hall 1"'))
    assert plan(site)["next_server"][0]["sentence"].startswith("The power budget of Hall 1 has")


@pytest.mark.parametrize(
    ("site", "remedy"),
    [
        (paper_site(scenario={"builds": []}), "Add one"),
        (paper_site(build={"gpu_cap_watts": 500}, scenario={"objective": "throughput"}), "cap_curve"),
        (
            paper_site(
                server_profiles=[SERVER, SERVER | {"name": "t"}],
                scenario={"objective": "throughput", "builds": [BUILD, BUILD | {"name": "c", "server_profile": "t"}]},
            ),
            "gpu_tflops",
        ),
    ],
)
def test_what_is_not_known_is_never_guessed(site, remedy):
    with pytest.raises(Unplannable, match=remedy):
        plan(site)
