"""Each rule on a site that can be worked out on paper. Without the rule, the answer changes."""

import copy
import json

import highspy
import pulp
import pytest

from inventory.sitefile.overrides import LIMITS
from optimizer.jobs import plan_site, review_plan
from optimizer.model import rules
from optimizer.model.assembly import Model
from optimizer.model.choices import Program
from optimizer.model.goals import Goal
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.site.kinds import KINDS, POSITION_KINDS
from optimizer.site.reading import read_problem
from optimizer.solving.solve import BrokenPlan
from planner.cli.main import main
from tests.optimizer.sites import BUILD, RUN, SERVER, node, paper_site, rack

PAIR = {"feeds": ["a", "b"]}
NET = {"name": "net", "power_kw": 5, "per_gpus": 64, "scope": "site"}
SMALL = SERVER | {"name": "t", "gpus": 4, "other_watts": 1200}
TWO_PROFILES = {"server_profiles": [SERVER, SMALL]}
BOTH = [BUILD | {"supply": 10}, BUILD | {"name": "c", "server_profile": "t"}]
WET = {"air_zone": "air", "liquid_zone": "cdu"}
PLATED = {"liquid_share": 0.8, "coolant_curve": [[25, 8], [35, 12]]}
CURVED = {"cap_curve": [[450, 0.7], [700, 1]]}
TWO_DAYS = {
    "periods": [{"name": "first", "start": "2027-01-01"}, {"name": "second", "start": "2027-01-02"}],
    "end": "2027-01-03",
    "deliveries": [{"build": "b", "date": day, "servers": n} for day, n in (("2027-01-01", 4), ("2027-01-02", 1))],
}

# The rule or kind of limit (None for others that decide which variables exist), the site, and its optimum.
CASES = {
    "space": ("space", paper_site(scenario={"builds": [BUILD, BUILD | {"name": "c"}]}), 128),
    "taken and blocked": (
        None,
        paper_site(positions=[RUN | {"last": 3}, RUN | {"first": 4, "blocked": True}], racks=[rack(1, 5)]),
        64,
    ),
    "rack height": (None, paper_site(frame={"overhead_u": 11}), 96),
    "rack power": (None, paper_site(frame={"max_kw": 30, "overhead_watts": 1}), 64),
    "rack payload": (None, paper_site(frame={"max_payload_kg": 300}), 96),
    "position power": ("position_power", paper_site(run={"max_kw": 20}), 64),
    "position weight": ("position_weight", paper_site(run={"max_kg": 449}), 64),
    "no feed": (None, paper_site(power_nodes=[node("a", 999)]), 0),
    "no air zone": (None, paper_site(cooling_zones=[node("z", 999)]), 0),
    "no liquid zone": (None, paper_site(server={"liquid_share": 0.5}), 0),
    "no pod": (None, paper_site(pods=[{"name": "p"}]), 0),
    "hall power, met exactly": ("hall_power", paper_site(hall={"power_kw": 102}, server={"other_watts": 4600}), 80),
    "hall power, missed by a hair": ("hall_power", paper_site(hall={"power_kw": 99.9999999999}), 72),
    "hall cooling": ("hall_cooling", paper_site(hall={"cooling_kw": 100}, scenario={"cooling_margin": 0.1}), 72),
    "neighbours' air": ("stretch", paper_site(hall={"stretch_positions": 2, "stretch_air_kw": 50}), 80),
    "position air": ("position_air", paper_site(run={"max_air_kw": 29}), 64),
    "budget": ("budget", paper_site(server={"price": 100}, frame={"price": 10}, scenario={"budget": 1029}), 72),
    "wide racks need neighbours": (
        "neighbours",
        paper_site(positions=[RUN | {"last": 3}, RUN | {"first": 5, "last": 7}], frame={"width_positions": 2}),
        64,
    ),
    # Four servers serve both days, and the fifth only the second.
    "deliveries": ("deliveries", paper_site(scenario=TWO_DAYS), 4 * 8 * 2 + 8),
    "row weight": ("row_weight", paper_site(rows=[{"hall": "H", "name": "A", "max_kg": 1350}]), 72),
    "power": ("power", paper_site(run=PAIR, power_nodes=[node("a", 30, failover_kw=99), node("b", 99)]), 48),
    "failover": ("failover", paper_site(run=PAIR, power_nodes=[node("a", 60, failover_kw=70), node("b", 99)]), 56),
    "redundancy": (None, paper_site(run={"feeds": ["a"]}, power_nodes=[node("a", 999)]), 0),
    "no redundancy": (
        None,
        paper_site(run={"feeds": ["a"]}, power_nodes=[node("a", 999)], scenario={"redundancy": False}),
        128,
    ),
    "feeds needed": (
        None,
        paper_site(run=PAIR, power_nodes=[node("a", 999), node("b", 999)], server={"feeds_needed": 2}),
        0,
    ),
    "cooling": (
        "cooling",
        paper_site(run={"air_zone": "z"}, cooling_zones=[node("plant", 50), node("z", 99, parent="plant")]),
        40,
    ),
    "airflow at altitude": (
        "airflow",
        paper_site(
            run={"air_zone": "z"},
            server={"airflow_cfm": 1000},
            altitude_m=1500,
            cooling_zones=[node("z", 999, capacity_cfm=12000)],
        ),
        80,
    ),
    "coolant between two points": (
        "coolant",
        paper_site(
            run=WET, server=PLATED, cooling_zones=[node("air", 999), node("cdu", 999, capacity_lpm=90, supply_c=30)]
        ),
        72,
    ),
    "coolant with no curve": (
        "coolant",
        paper_site(
            run=WET, server={"liquid_share": 0.8}, cooling_zones=[node("air", 999), node("cdu", 999, capacity_lpm=60)]
        ),
        40,
    ),
    "coolant too warm": (
        None,
        paper_site(
            run=WET, server=PLATED, cooling_zones=[node("air", 999, supply_c=36), node("cdu", 999, parent="air")]
        ),
        0,
    ),
    "pod size": (
        "pod_gpus",
        paper_site(run={"pod": "p"}, pods=[{"name": "p", "max_gpus": 50}], racks=[rack(1, 5, gpus=8)]),
        40,
    ),
    "uniform pods": ("uniform_pods", paper_site(scenario={"builds": BOTH, "uniform_pods": True}, **TWO_PROFILES), 80),
    "blocks": ("whole_blocks", paper_site(scenario={"block_gpus": 48}), 96),
    "support": ("support_racks", paper_site(scenario={"support": [NET]}), 64),
    "supply": ("supply", paper_site(build={"supply": 7}), 56),
    "at least": ("supply", paper_site(scenario={"builds": [BUILD, BOTH[1] | {"at_least": 5}]}, **TWO_PROFILES), 96),
    "profile supply": (
        "supply",
        paper_site(
            scenario={
                "builds": [BUILD, BUILD | {"name": "c"}],
                "profile_supply": [{"server_profile": "s", "servers": 9}],
            }
        ),
        72,
    ),
    "moves": (
        "move_limit",
        paper_site(
            positions=[RUN, RUN | {"row": "B", "max_kw": 6}],
            racks=[rack(number, number, movable=True) for number in (1, 2, 3)],
            scenario={"max_moves": 2},
        ),
        96,
    ),
    "today's overload": (None, paper_site(hall={"power_kw": 50}, racks=[rack(1, 51)]), 0),
    "own feeds": (
        None,
        paper_site(run=PAIR, power_nodes=[node("a", 100), node("b", 60)], racks=[rack(1, 40, feeds=["a"])]),
        48,
    ),
    "reserved positions": (
        None,
        paper_site(reservations=[{"name": "r", "hall": "H", "row": "A", "first": 2, "last": 3}]),
        64,
    ),
    "reserved power": (
        None,
        paper_site(hall={"power_kw": 100}, reservations=[{"name": "r", "hall": "H", "power_kw": 30}]),
        56,
    ),
    "power cap": (None, paper_site(hall={"power_kw": 80}, build={"gpu_cap_watts": 450}), 80),
    "typical draw": (
        None,
        paper_site(hall={"power_kw": 80}, server={"typical_watts": 8000}, scenario={"draw": "typical"}),
        80,
    ),
    "one cap for a build": (
        "one_cap_per_build",
        paper_site(
            positions=[RUN | {"last": 1}, RUN | {"first": 2, "max_kw": 16}],
            server=CURVED,
            scenario={"objective": "throughput", "choose_caps": True},
        ),
        80,
    ),
    "whole orders": (
        "whole_orders",
        paper_site(scenario={"orders": [{"name": "o", "build": "b", "racks": 3, "servers": 1, "scope": "row"}]}),
        56,
    ),
    "target": ("exact_target", paper_site(scenario={"objective": "target", "target_gpus": 72}), 72),
}


@pytest.mark.parametrize("name", CASES)
def test_the_optimum_is_proven(name):
    _, site, gpus = CASES[name]
    plan = plan_site(site, time_limit=30)
    value, bound = ("gpu_days", "gpu_days_bound") if "periods" in plan else ("gpus", "bound")
    assert (plan["status"], plan[value], plan[bound]) == ("optimal", gpus, gpus)
    assert review_plan(site, plan)["faults"] == []


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[0] and case[0] not in POSITION_KINDS])
def test_without_its_rows_the_model_goes_wrong_and_the_check_says_so(name, monkeypatch):
    rule, site, gpus = CASES[name]
    add_row = Program._add_row
    monkeypatch.setattr(
        Program, "_add_row", lambda self, *row: add_row(self, *(row if self.rule != rule else ({}, -1, 0)))
    )
    try:
        plan = plan_site(copy.deepcopy(site), time_limit=30)
    except (BrokenPlan, ValueError, KeyError):  # The last two: the racks do not even go onto the positions.
        return
    assert plan.get("gpu_days", plan["gpus"]) != gpus


def test_every_rule_has_a_case():
    assert {rule.__name__ for rule in rules.RULES} | {"failover"} <= {case[0] for case in CASES.values()}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_of_limit_has_a_case_that_it_decides_and_that_the_check_guards(kind):
    _, site, gpus = next(case for case in CASES.values() if case[0] == kind.name)
    lifted = [record | {kind.field: 10**6} if kind.field in record else record for record in kind.records(site)]
    lifted = lifted[0] if kind.table == "scenario" else lifted
    more = plan_site(site | {kind.table: lifted}, time_limit=30)
    assert more["gpus"] > gpus
    assert review_plan(site, more)["faults"]


def test_every_kind_of_limit_has_a_what_if():
    assert {(kind.table, kind.field) for kind in KINDS.values() if kind.table != "scenario"} <= {
        (each.table, each.field) for each in LIMITS.values()
    }


LONG = paper_site(hall={"power_kw": 20}, server={"other_watts": 1066.6666666666667})


@pytest.mark.parametrize("case", [*CASES.values(), (None, LONG, 16)], ids=[*CASES, "long decimals"])
def test_the_model_alone_gives_the_same_optimum(case):
    _, site, gpus = case
    ledger = Ledger(read_problem(site))
    model = Model(ledger, Occupancy(ledger), 10**9)
    whole = model.standalone()
    whole.solve(pulp.HiGHS(msg=False, threads=1))
    goal = next((goal for goal in model.goals if goal.name in ("throughput", "gpu_days")), Goal("gpus", model.gpus, 1))
    best = plan_site(site, time_limit=30)["objective"]["value"] if goal.name == "throughput" else gpus
    assert pulp.LpAffineExpression(goal.terms).value() * goal.unit == pytest.approx(best)


@pytest.mark.parametrize("ending", [".mps", ".lp"])
def test_a_written_model_names_its_rows_and_solves_elsewhere(ending, tmp_path):
    (site := tmp_path / "site.json").write_text(json.dumps(CASES["failover"][1]))
    path = tmp_path / f"model{ending}"
    assert main(["plan", str(site), "--write-model", str(path)]) == 0
    solver = highspy.Highs()
    solver.setOptionValue("threads", 1)
    solver.readModel(str(path))
    solver.run()
    assert solver.getInfo().objective_function_value == pytest.approx(56)
    assert "failover_" in path.read_text()


def test_awkward_decimals_cannot_tip_a_plan_over_a_limit():
    site = paper_site(
        hall={"power_kw": 100.0000003}, server={"other_watts": 4400.000001}, frame={"overhead_watts": 0.0001}
    )
    assert plan_site(site, time_limit=30)["gpus"] == 72
