import pytest

from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer import jobs
from optimizer.site.slipping import slipped, slips_of
from optimizer.studies.standard_sizes import standard_size
from planner import api as hallplan
from planner.decisions.whatif.service import try_upgrade
from planner.runs import parts, service
from planner.runs.models import Run
from tests.operations.test_fan_out import Others
from tests.optimizer.sites_of_format_2 import site_with
from tests.roadmaps.sites import STARTS, UPGRADE, one_day, roadmap

TRANCHE = f"capacity/{STARTS[1]}"


def slips(site, ranges, **options):
    document = resolve(validate(site))
    return jobs.study_slips(document, jobs.plan_site(document, time_limit=10), slips=ranges, time_limit=60, **options)


@pytest.mark.parametrize(
    ("ranges", "waiting", "again", "late"),
    [
        ({}, [16, 32, 48], [16, 32, 48], []),
        ({TRANCHE: [1, 1]}, [16, 16, 48], [16, 16, 48], [("P2", "P3")] * 2),
        ({TRANCHE: [11, 11]}, [16, 16, 32], [16, 16, 32], [("P2", "P3")] * 2 + [("P3", None)] * 2),
        ({"deliveries/b": [1, 1]}, [0, 32, 48], [0, 32, 48], [("P1", "P2")] * 2),
        ({"upgrades": [1, 1]}, [16, 32, 32], [16, 32, 32], [("P3", None)] * 2),
        ({"demand": [50, 50]}, [16, 32, 48], [16, 32, 48], []),
    ],
)
def test_a_slip_on_paper(ranges, waiting, again, late):
    study = slips(roadmap(), ranges)
    assert [[each[key] for each in study["periods"]] for key in ("kept_gpus", "replanned_gpus")] == [waiting, again]
    assert sorted((rack["planned"], rack["period"]) for rack in study["late"]) == late
    assert study["replanned"]["runs_out"]["period"] == (
        "P1" if "demand" in ranges else "P2" if TRANCHE in ranges else "P3"
    )


def test_a_late_tranche_is_missing_from_the_tranches_after_it():
    site = roadmap()
    site["capacity_changes"].append(site["capacity_changes"][0] | {"name": "Phase 3", "date": STARTS[2], "value": 70})
    changes = slipped(site, {}, {TRANCHE: 20})["capacity_changes"]
    assert [(each["date"], each["value"]) for each in changes] == [(STARTS[2], 50), ("2999-08-02", 70)]


def test_draws_are_seeded_and_the_same_on_other_workers():
    ranges, crew = {TRANCHE: [0, 1], "deliveries/b": [0, 2]}, Others()
    alone, shared = slips(roadmap(), ranges, runs=30, seed=1), slips(roadmap(), ranges, runs=30, seed=1, crew=crew)
    assert crew.steps and shared["periods"] == alone["periods"] != slips(roadmap(), ranges, runs=30, seed=2)["periods"]
    assert [alone["batch"][key] for key in ("draws", "earliest", "latest")] == [30, STARTS[1], STARTS[2]]
    assert alone["periods"][0]["ran_out"] == 0 < alone["periods"][1]["ran_out"] < alone["periods"][2]["ran_out"] == 1


def test_with_no_slip_no_rack_is_late_and_with_any_the_new_plan_passes_the_check():
    late = 0
    for seed in range(30):
        rules = "dated_racks", "changes", *("deliveries", "upgrades", "budget", "lineups", "support")[seed % 5 :][:2]
        document = resolve(validate(site_with(seed, rules, roadmap=True)))
        plan = jobs.plan_site(document, time_limit=10)
        assert jobs.study_slips(document, plan, slips={}, time_limit=10)["late"] == []
        weeks = {slip.key: 15 for slip in slips_of(document) if slip.unit == "weeks"}
        study = jobs.study_slips(document, plan, slips={key: [15, 15] for key in weeks}, time_limit=10)
        assert all(each["kept_gpus"] <= each["planned_gpus"] for each in study["periods"])
        assert jobs.review_plan(slipped(document, plan, weeks), study["replanned"]["plan"])["faults"] == []
        late += bool(study["late"])
    assert late >= 3


def test_slips_over_rest(api, planned, work):
    run = planned(roadmap())

    def start(**fields):
        return api.post("/api/v1/runs/", {"kind": "slips", "base": run.pk} | fields)

    for wrong in ({}, {"slips": {TRANCHE: [3, 1]}}, {"slips": {TRANCHE: [1]}}, {"slips": {}, "options": {"days": 3}}):
        assert start(**wrong).status_code == 400
    unknown = start(slips={"capacity/2001-01-01": [1, 1]}).data["id"]
    with pytest.raises(jobs.Unplannable, match=f"It has: {TRANCHE}, deliveries/b, upgrades, demand"):
        jobs.study_slips(
            parts.document_of(run), parts.plan_of(run), **Run.objects.get(pk=unknown).options, time_limit=1
        )
    work(Run.objects.get(pk=start(slips={TRANCHE: [1, 1]}).data["id"]))
    assert api.get(f"/api/v1/runs/{run.pk}/tables/late-racks.csv").getvalue().count(b"P2,P3") == 2


def test_advice_ranks_the_scenarios_upgrades_by_the_price_of_a_gpu(user, planned, work):
    feed = {key: value for key, value in UPGRADE.items() if key != "ready_on"}
    offers = [feed | {"name": "large", "adds": 40, "price": 6400}, feed | {"name": "small", "adds": 10, "price": 800}]
    offers.append(feed | {"name": "useless", "adds": 1, "price": 1})
    run = planned(one_day(upgrades=offers, budget=2200))
    advice = parts.load(work(service.start_study(user, run, "advice", time_limit=30)), "answer")
    ranked = [
        ([each["name"] for each in upgrade["bought"]], upgrade["gain"], upgrade["price_per_gpu"])
        for upgrade in advice["upgrades"]
    ]
    assert (advice["base_gpus"], ranked) == (
        16,
        [(["small"], 8, 100), (["large", "small"], 40, 180), (["large"], 32, 200)],
    )
    free = planned(one_day(upgrades=offers) | {"site": "No budget"})
    assert work(try_upgrade(user, free, advice["upgrades"][0])).gpus == 24


@pytest.mark.parametrize(
    ("table", "record", "needed", "size"),
    [
        ("power_nodes", {"capacity_kw": 2000}, 2111, (2500, "")),
        ("power_nodes", {"capacity_kw": 5}, 7, (8, "")),
        ("power_nodes", {"capacity_kw": 21.8, "amps": 32}, 35, (40.8, "60 A")),
        ("cooling_zones", {"capacity_kw": 300, "units": 4, "spare_units": 1}, 401, (500, "2 more units")),
        ("halls", {"capacity_kw": 2000}, 2111, (2111, "")),
    ],
)
def test_standard_sizes(table, record, needed, size):
    assert standard_size(table, record, "capacity_kw", needed) == size


def test_advice_without_prices_proposes_a_standard_rating():
    site = one_day() | {
        "halls": [{"name": "H"}],
        "power_nodes": [{"name": "UPS", "capacity_kw": 55, "failover_kw": 72}],
    }
    site["positions"][0]["feeds"] = ["UPS"]
    [upgrade] = hallplan.reach_target(site, hallplan.plan_site(site), 56, time_limit=20)["upgrades"]
    assert [(each["field"], each["after"]) for each in upgrade["changes"]] == [("capacity_kw", 75), ("failover_kw", 75)]
    assert "from 55 to 75 kW (70 would do)" in upgrade["sentence"]


def test_an_earlier_plan_that_buys_an_upgrade_more_often_than_is_allowed_now_is_no_start():
    offer = {key: value for key, value in UPGRADE.items() if key != "ready_on"} | {"adds": 10}
    periods = [
        {"name": f"P{n}", "start": start, "demand_gpus": gpus}
        for n, (start, gpus) in enumerate(zip(STARTS, (24, 48, 48), strict=True))
    ]
    earlier = hallplan.plan_site(roadmap(periods=periods, upgrades=[offer | {"most": 2}]))
    assert [each["period"] for each in earlier["upgrades"]] == ["P0", "P1"]
    assert hallplan.plan_site(roadmap(periods=periods, upgrades=[offer]), start=earlier)["gpus"] == 40
