import random
from collections import Counter
from dataclasses import replace

import pytest

from optimizer.checking.check import find_faults
from optimizer.jobs import plan_site
from optimizer.placing.arranging import arranged
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.placing.scheduling import first_fit_in_turn
from optimizer.site.reading import read_problem
from planner import api
from tests.optimizer.sites import BUILD, FRAME, RUN, SERVER, node, paper_site, rack

NETWORK = {"name": "network", "power_kw": 10, "weight_kg": 300, "per_gpus": 64, "scope": "hall"}
ZONES = [{"name": "air", "capacity_kw": 9000}, {"name": "water", "capacity_kw": 9000}]
TWO = {"min_servers": 2, "max_servers": 2}


def rows(names, last, **fields):
    return [RUN | {"row": row, "last": last} | fields for row in names]


def drawn(site):
    """Each row as text: a GPU rack's servers, N for a support rack, and a dot for anything else."""
    racks = plan_site(site, time_limit=10)["racks"]
    marks = {(each["row"], each["number"]): str(each.get("servers", "N")) for each in racks}
    floor = {}
    for run in site["positions"]:
        cells = (marks.get((run["row"], number), ".") for number in range(run["first"], run["last"] + 1))
        floor[run["row"]] = floor.get(run["row"], "") + "".join(cells)
    return list(floor.values())


def test_dense_racks_are_spread_over_the_rows_and_stand_apart():
    assert drawn(paper_site(hall={"cooling_kw": 360}, positions=rows("ABC", 8))) == ["4.4.4..."] * 3


def test_like_rows_look_alike_with_their_network_racks_at_the_same_place():
    site = paper_site(positions=rows("ABC", 7), build=TWO | {"supply": 22}, scenario={"support": [NETWORK]})
    assert sorted(drawn(site)) == ["222.N..", "2222N..", "2222N.."]


def test_a_full_floor_trades_racks_until_its_rows_are_alike():
    assert drawn(paper_site(positions=rows("ABC", 5), build=TWO, scenario={"support": [NETWORK]})) == ["2222N"] * 3


def test_network_racks_cross_busways_to_stand_at_the_same_place():
    halves = [
        RUN | {"row": row, "first": first, "last": last, "feeds": [f"{row}{first}"]}
        for row in "AB"
        for first, last in ((1, 3), (4, 5))
    ]
    site = paper_site(
        positions=halves,
        power_nodes=[node(run["feeds"][0], 60) for run in halves],
        build=TWO,
        scenario={"support": [NETWORK], "redundancy": False},
    )
    assert drawn(site) == ["2222N"] * 2


def test_liquid_positions_are_left_to_racks_that_need_them():
    positions = rows("A", 4, air_zone="air", liquid_zone="water") + rows("B", 4, air_zone="air")
    site = paper_site(positions=positions, cooling_zones=ZONES, build=TWO | {"supply": 10})
    assert drawn(site) == ["2...", "2222"]


def test_rows_hold_whole_blocks():
    site = paper_site(positions=rows("ABC", 6), build=TWO | {"supply": 16}, scenario={"block_gpus": 64})
    assert sorted(drawn(site)) == ["......", "2222..", "2222.."]


def test_lineups_move_whole():
    slots = [{"lineup": "l", "slot": 1, "build": "b", "servers": 2, "count": 2}]
    slots.append({"lineup": "l", "slot": 2, "support": "network"})
    scenario = {"lineup_slots": slots, "support": [NETWORK]}
    assert drawn(paper_site(positions=rows("AB", 7), build={"supply": 8}, scenario=scenario)) == ["22N...."] * 2


@pytest.mark.parametrize(
    ("changes", "said"),
    [({}, True), ({"build": {"supply": 8}}, False), ({"run": {"max_air_kw": 40}}, False), ({"build": TWO}, False)],
)
def test_the_headline_says_where_dense_racks_stand_together_with_no_air_limit(changes, said):
    headline = api.plan_site(paper_site(hall={"power_kw": 999}, **changes))["headline"]
    assert ("racks with up to 40 kW to air stand side by side, with no air limit given" in headline) == said


def random_floor(seed):
    """Four rows of two busways, on which each rule that a rack's place bears on is likely to be in force."""
    chance = random.Random(seed)
    pick, maybe = chance.choice, lambda **fields: fields if chance.random() < 0.4 else {}
    runs = [
        RUN
        | {"row": row, "first": first, "last": first + 4, "pod": "PQ"[row > "B"], "air_zone": "air"}
        | {"feeds": [f"{row}{first}", pick("uv")], "max_kw": pick([25, 45, 45])}
        | maybe(liquid_zone="water")
        for row in "ABCD"
        for first in (1, 6)
    ]
    nodes = [node(run["feeds"][0], pick([70, 120, 400])) for run in runs] + [node(n, pick([200, 900])) for n in "uv"]
    builds = [BUILD | {"supply": pick([9, 30])}, BUILD | {"name": "wet", "server_profile": "wet", "supply": 8}]
    builds += [BUILD | {"name": "wide", "rack_type": "wide", "supply": 8}, BUILD | {"name": "lined", "supply": 12}]
    slots = [{"lineup": "l", "slot": 1, "build": "lined", "servers": 2, "count": 2}]
    order = {"name": "o", "build": "b", "servers": 1, "racks": 2, "scope": pick(["row", "pod", "adjacent"])}
    periods = [{"name": "1", "start": "2030-01-01", "demand_gpus": 160}, {"name": "2", "start": "2031-01-01"}]
    scenario = {"builds": builds, "support": [NETWORK | {"scope": pick(["pod", "hall", "site"]), "per_gpus": 128}]}
    scenario |= {"lineup_slots": [*slots, {"lineup": "l", "slot": 2, "support": "network"}]}
    scenario |= maybe(orders=[order]) | maybe(block_gpus=16) | maybe(uniform_pods=True)
    scenario |= maybe(pins=[{"hall": "H", "row": "D", "number": 2, "build": "b", "servers": 2}])
    scenario |= maybe(periods=periods, end="2032-01-01")
    if "periods" in scenario:
        runs[1]["ready_on"] = "2031-01-01"
    change = {"name": "c", "date": "2031-01-01", "limit": "node_capacity_kw", "power_node": "B1", "value": 500}
    return paper_site(
        hall=maybe(stretch_positions=3, stretch_air_kw=70),
        positions=runs,
        pods=[{"name": "P"}, {"name": "Q", "max_gpus": 200}],
        power_nodes=nodes,
        cooling_zones=ZONES,
        capacity_changes=[change],
        racks=[rack(pick(range(1, 11)), pick([5, 30, 90]), row) for row in "BC"],
        server_profiles=[SERVER, SERVER | {"name": "wet", "liquid_share": 0.8}],
        rack_types=[FRAME, FRAME | {"name": "wide", "width_positions": 2}],
        scenario=scenario,
    )


def contents(plan):
    return Counter(replace(each, place=None, lineup_number=None) for each in plan.racks)


@pytest.mark.parametrize("seed", range(60))
def test_arranging_keeps_every_rack_and_rule_whenever_it_is_cut_short(seed):
    problem = read_problem(random_floor(seed))
    ledger = Ledger(problem)
    before = (first_fit_in_turn if problem.has_periods else first_fit)(ledger).plan()
    looks = iter(range(seed))
    whole, cut = arranged(ledger, before, lambda: False), arranged(ledger, before, lambda: next(looks, None) is None)
    assert whole == arranged(Ledger(problem), before, lambda: False)
    for after in (whole, cut):
        assert contents(after) == contents(before)
        assert find_faults(problem, after) == find_faults(problem, before)
