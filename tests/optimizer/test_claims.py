"""What a result says of itself: proofs, endings, orders, moves, advice and cabinets."""

import itertools
import json

import numpy as np
import pytest

from optimizer.jobs import advise, plan_site, reach_target, review_plan
from optimizer.model.assembly import Model
from optimizer.model.limits import LARGEST_FACTOR
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.tidy import take_back_moves
from optimizer.search.settings import Settings
from optimizer.site.reading import read_plan, read_problem
from optimizer.studies.changes import thing_of, with_changes
from tests.optimizer.oracle import Oracle
from tests.optimizer.sites import BUILD, RUN, SERVER, awkward_site, node, paper_site, rack, random_site

ONE_EACH = BUILD | {"max_servers": 1}
ORDER = {"name": "o", "build": "b", "racks": 3, "servers": 4, "scope": "row"}


def two_servers(hall_kw, long_watts):
    small = SERVER | {"name": "t", "gpus": 1, "other_watts": long_watts}
    builds = [ONE_EACH, ONE_EACH | {"name": "c", "server_profile": "t"}]
    return paper_site(
        hall={"power_kw": hall_kw}, run={"last": 6}, server_profiles=[SERVER, small], scenario={"builds": builds}
    )


@pytest.mark.parametrize(
    ("site", "gpus"),
    [
        (two_servers(50, 1276.595744680851), 40),
        (two_servers(49.999999999999, 1276.595744680851), 34),
        (paper_site(hall={"power_kw": 20}, server={"other_watts": 1066.6666666666667}), 16),
        (paper_site(hall={"power_kw": 20}, server={"other_watts": 1066.6666666666665}), 24),
        (paper_site(hall={"power_kw": 70.000000007}, server={"other_watts": 4400.000001}), 56),
    ],
)
def test_long_decimals_neither_hide_a_plan_nor_admit_one(site, gpus):
    plan = plan_site(site, time_limit=30)
    assert (plan["status"], plan["gpus"], plan["bound"], plan["ended"]) == ("optimal", gpus, gpus, "proven")


@pytest.mark.parametrize("seed", range(30))
def test_rows_have_small_factors_and_their_parts_judge_as_the_whole_does(seed):
    ledger = Ledger(read_problem(awkward_site(seed)))
    matrix, dice = Model(ledger, Occupancy(ledger), 100).matrix(), np.random.default_rng(seed)
    assert np.abs(matrix.rows.data).max(initial=0) <= LARGEST_FACTOR
    for _ in range(20):
        x, other = (np.floor(dice.random(len(matrix.most)) ** 3 * (matrix.most + 1)) for _ in range(2))
        free = np.flatnonzero(dice.random(len(x)) < 0.5)
        part, rows = matrix.around(free, x, matrix.rows @ x)
        x[free] = other[free]
        assert list(part.broken(x[free])) == list(matrix.broken(x)[rows])
        every = np.ones(len(rows), bool)
        assert part.spelled_out(every).broken(part.with_carries(x[free], every)).any() == part.broken(x[free]).any()


def test_a_search_that_gives_up_does_not_blame_the_clock():
    weak = Settings(tiny_columns=0, whole_groups=0, block_groups=1, most_arrivals=1, patience=1)
    plans = [plan_site(random_site(seed), time_limit=600, settings=weak) for seed in range(25)]
    assert {plan["ended"] for plan in plans} == {"proven", "stalled"}
    assert not any("Time ran out" in plan["headline"] for plan in plans)


def test_a_run_with_no_time_says_so_of_itself_and_of_its_order():
    racks = [rack(number, 1, movable=True) for number in (1, 2)]
    site = paper_site(
        positions=[RUN, RUN | {"row": "B", "max_kw": 2}], racks=racks, scenario={"orders": [ORDER], "max_moves": 1}
    )
    hurried, patient = plan_site(site, time_limit=1e-6), plan_site(site, time_limit=30)
    assert (hurried["ended"], hurried["moves"]) == ("time", [])
    assert hurried["headline"].startswith("Order o is not placed. Time ran out")
    assert hurried["orders"][0]["reason"].startswith("Time ran out before it was found to fit")
    assert patient["orders"][0]["placed"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            {"run": {"feeds": ["a", "b"]}, "power_nodes": [node("a", 90), node("b", 200)]},
            "power node a has 90 kW left if b fails, and these racks need 120 kW.",
        ),
        ({"run": {"last": 2}}, "It needs 3 positions in one row, and none has more than 2 free."),
        ({"run": {"max_kw": 30}}, "On 4 more, the position takes 30 kW and the rack would draw 40."),
        ({"build": {"supply": 11}}, "The supply of build b has 11 servers, and it needs 12."),
    ],
)
def test_an_order_that_is_left_out_names_its_limit_and_the_amount(changes, reason):
    (order,) = plan_site(paper_site(scenario={"orders": [ORDER]}, **changes), time_limit=30)["orders"]
    assert not order["placed"] and order["reason"].endswith(reason)


def test_a_support_rack_may_be_pinned_outside_every_pod():
    net = {"name": "net", "power_kw": 5, "per_gpus": 64, "scope": "pod"}
    site = paper_site(
        positions=[RUN | {"last": 3, "pod": "p"}, RUN | {"first": 4}],
        pods=[{"name": "p"}],
        scenario={"support": [net], "pins": [{"hall": "H", "row": "A", "number": 4, "support": "net"}]},
    )
    plan = plan_site(site, time_limit=30)
    assert (plan["status"], plan["gpus"]) == ("optimal", 64)


def test_a_move_that_buys_nothing_is_taken_back():
    site = paper_site(
        positions=[RUN | {"last": 2}, RUN | {"row": "B", "last": 1, "max_kw": 45}, RUN | {"row": "C", "max_kw": 6}],
        racks=[rack(1, 5, movable=True), rack(2, 5, movable=True)],
        scenario={"max_moves": 2},
    )
    moves = [{"rack": "A1", "hall": "H", "row": "B", "number": 1}, {"rack": "A2", "hall": "H", "row": "C", "number": 1}]
    racks = [{"hall": "H", "row": "A", "number": number, "build": "b", "servers": 4} for number in (1, 2)]
    occupancy = Occupancy.of(Ledger(read_problem(site)), read_plan({"racks": racks, "moves": moves}))
    take_back_moves(occupancy)
    assert ([move.rack for move in occupancy.moves], occupancy.total_gpus) == (["A2"], 64)


def test_a_proven_run_gives_the_same_layout_whatever_the_threads():
    pairs = list(itertools.combinations("abcd", 2))
    site = paper_site(
        power_nodes=[node(name, 150 + 7 * index, failover_kw=190 + 9 * index) for index, name in enumerate("abcd")],
        positions=[RUN | {"row": f"{x}{y}", "feeds": [x, y]} for x, y in pairs],
        frame={"overhead_watts": 1300},
    )
    plans = [
        plan_site(site, time_limit=300, settings=Settings(threads=threads, tiny_columns=0)) for threads in (2, 3, 4)
    ]
    assert {plan["status"] for plan in plans} == {"optimal"}
    assert len({json.dumps([plan["racks"], plan["moves"]]) for plan in plans}) == 1


@pytest.mark.parametrize("seed", range(24))
def test_no_change_of_an_upgrade_can_be_taken_back(seed):
    site = random_site(seed)
    plan = plan_site(site, time_limit=30)
    if plan["status"] != "optimal":
        assert Oracle(site).best() is None
        return
    advice, target = advise(site, plan, time_limit=60), reach_target(site, plan, plan["gpus"] + 16, time_limit=60)
    assert advice["base"] == target["base"] == {"gpus": plan["gpus"], "bound": plan["gpus"]}
    wanted = [(each, each["gpus"]) for each in advice["upgrades"]]
    for upgrade, gpus in [*wanted, *((each, plan["gpus"] + 16) for each in target["upgrades"])]:
        assert upgrade["pared"] and not upgrade["within_gap"]
        for thing in set(map(thing_of, upgrade["changes"])):
            lesser = with_changes(site, [change for change in upgrade["changes"] if thing_of(change) != thing])
            assert plan_site(lesser, time_limit=30)["gpus"] < gpus


def test_a_gain_inside_the_gap_of_its_base_is_marked():
    site = paper_site(hall={"power_kw": 100})
    plan = plan_site(site, time_limit=30)
    (upgrade,) = reach_target(site, plan | {"bound": 96}, 96, time_limit=30)["upgrades"]
    assert upgrade["within_gap"]


@pytest.mark.parametrize(("cabinet", "gpus"), [({"cabinet_u": 24}, 96), ({"cabinet_max_kg": 199}, 32)])
def test_a_cabinet_holds_unless_the_plan_lists_it_for_replacement(cabinet, gpus):
    site = paper_site(run={"cabinet": "old", **cabinet})
    kept = plan_site(site, time_limit=30)
    replaced = plan_site(site | {"scenario": site["scenario"] | {"replace_cabinets": True}}, time_limit=30)
    assert (kept["gpus"], kept["replaced_cabinets"]) == (gpus, [])
    assert (replaced["gpus"], len(replaced["replaced_cabinets"])) == (128, 4)
    assert all(each["replaces_cabinet"] for each in replaced["racks"])
    assert "the cabinet" in review_plan(site, replaced)["faults"][0]
