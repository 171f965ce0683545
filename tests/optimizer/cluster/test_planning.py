import dataclasses
import itertools
import json
import random
import subprocess
import sys

import pytest

from inventory.sitefile.cluster_schema import (
    FABRIC,
    FAILURE_MODES,
    FAILURES,
    JOBS,
    RESERVED_SUPPORT_NAMES,
    STORAGE,
)
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.cluster import settings
from optimizer.cluster.report import cluster_faults
from optimizer.cluster.support import CLUSTER_RACKS, with_support, without_support
from planner import api
from planner.planning.answering import answer
from planner.planning.cluster_plans import planned_cluster
from planner.planning.questions import Question
from tests.optimizer.cluster.sites import NVL72, TETON, filled, planning_document, site
from tests.optimizer.cluster.test_topologies import assert_sound

FULL = TETON | {"min_servers": 2}
IB, ROCE = {"kind": "infiniband"}, {"kind": "roce"}
# A unit of two servers takes four of these, and two tiers end at two units.
TINY_SWITCH = {"name": "tiny", "ports": 8, "port_gbps": 400, "height_u": 1, "power_watts": 5000}
TINY_SWITCH |= {"optic_watts": 0, "weight_kg": 10}


def plan_of(raw):
    plan = api.plan_site(raw, time_limit=20)
    assert api.check_plan(raw, plan) == []
    return plan


def tiny_fat_tree(**options):
    return site(rows=1, builds=[FULL], fabric=IB | {"infiniband_switch": "tiny", "rails": 4}, **options) | {
        "switch_models": [TINY_SWITCH]
    }


def test_the_fabric_takes_its_power_from_the_gpus():
    # 224 kW is ten racks. One rack of switches takes 20.64 kW, and two spine racks 24.2 kW.
    gpus = [
        plan_of(site(hall_kw=224, builds=[FULL], **more))["gpus"] for more in ({}, {"fabric": IB}, {"fabric": ROCE})
    ]
    assert gpus == [160, 144, 128]


def test_one_more_unit_must_pay_for_its_own_switches():
    # 33 servers would need 24 switches and so a second rack, and 18 positions do not hold 17 + 2 racks.
    plan = plan_of(site(rows=1, positions=18, fabric=IB))
    assert (plan["gpus"], plan["status"], plan["fabric"]["switches"]) == (
        256,
        "optimal",
        {"leaf": 8, "spine": 4, "core": 0},
    )


def test_storage_takes_positions_unless_it_stands_outside():
    inside, outside = (site(rows=1, storage={"capacity_tb": 8000, "location": where}) for where in ("site", "outside"))
    assert [plan_of(raw)["gpus"] for raw in (inside, outside)] == [18 * 16, 20 * 16]


def test_storage_may_stand_in_a_hall_without_gpus():
    raw = site(rows=1, storage={})
    raw["halls"].append({"name": "Annex"})
    raw["positions"].append({"hall": "Annex", "row": "A", "first": 1, "air_zone": "air"})
    plan = plan_of(raw)
    assert (plan["gpus"], plan["storage"]["racks"][0]["hall"]) == (320, "Annex")


def test_a_small_fat_tree_over_several_pods_keeps_two_tiers():
    plan = plan_of(site(pods=2, rows=4, pod_gpus=1024, fabric=IB))
    assert (plan["gpus"], plan["status"]) == (2048, "optimal")
    assert (plan["fabric"]["switches"], plan["fabric"]["rack_count"]) == ({"leaf": 64, "spine": 32, "core": 0}, 9)


def test_partly_filled_pods_get_the_core_racks_that_they_really_need():
    # 1,000 GPUs would need 32 leaves in full units. These five pods of 200 need 40, and so 32 spines for 16.
    raw = site(pods=5, rows=1, positions=16, pod_gpus=200, fabric=IB)
    plan = plan_of(raw)
    assert (plan["gpus"], plan["fabric"]["switches"]) == (1000, {"leaf": 40, "spine": 32, "core": 0})
    assert sum(len(rack["devices"]) for rack in plan["fabric"]["racks"]) == 72


@pytest.mark.parametrize(("pods", "positions"), [(2, 3), (2, 5), (3, 4), (2, 7)])
def test_no_layout_beats_the_bound(pods, positions):
    """Tries every count of GPU and pod racks in each pod, with core racks on all that is left."""
    raw, best = tiny_fat_tree(pods=pods, positions=positions), 0
    splits = [(gpu, pod) for gpu in range(positions) for pod in range(gpu, min(2 * gpu, positions - gpu) + 1)]
    for layout in itertools.combinations_with_replacement(splits, pods):
        gpus = 16 * sum(gpu for gpu, _ in layout)
        contents = [[2] * gpu + ["fabric-pod"] * pod + ["fabric-core"] * (positions - gpu - pod) for gpu, pod in layout]
        if gpus > best and any(not cluster_faults(filled(raw, contents, two_tiers=flat)) for flat in (False, True)):
            best = gpus
    plan = plan_of(raw)
    assert 0 < plan["gpus"] == best <= plan["bound"]


def test_a_plan_that_needed_a_second_search_is_not_called_optimal_without_proof():
    raw = site(pods=5, rows=1, positions=6, pod_gpus=200, builds=[FULL], fabric=IB)
    plan = plan_of(raw)
    assert plan["gpus"] < plan["bound"]
    assert (plan["status"], plan["objective"]["proven"]) == ("feasible", False)
    assert f"{plan['bound']:,}" in plan["headline"]


def test_rack_scale_systems_get_their_roce_leaves_in_network_racks():
    plan = plan_of(site(rows=1, positions=8, builds=[NVL72], fabric=ROCE))
    # No leaf is shared between NVLink domains, and 72 GPUs take three leaves of 32.
    assert (plan["gpus"], plan["fabric"]["switches"]["leaf"]) == (4 * 72, 4 * 3)


def test_network_racks_stand_at_the_same_place_in_like_rows():
    plan = plan_of(site(pods=3, rows=1, positions=40, fabric=IB))
    by_row = {}
    for rack in plan["fabric"]["racks"]:
        by_row.setdefault(rack["row"], []).append(rack["number"])
    assert len(by_row) == 3
    assert all(numbers == list(range(41 - len(numbers), 41)) for numbers in by_row.values())


def test_pinned_racks_stay_where_they_are():
    pins = [{"hall": "H1", "row": "1-1", "number": number, "build": "teton", "servers": 2} for number in range(2, 18)]
    assert plan_of(site(rows=1, positions=17, fabric=IB, pins=pins))["fabric"]["racks"][0]["number"] == 1


def test_a_demand_that_leaves_no_room_for_the_fabric_is_infeasible():
    plan = api.plan_site(site(pods=2, rows=1, positions=4, builds=[TETON | {"at_least": 16}], fabric=IB), time_limit=20)
    assert (plan["status"], plan["racks"], "fabric" in plan) == ("infeasible", [], False)


def test_a_target_is_met_with_its_fabric():
    plan = plan_of(site(pods=3, fabric=IB, objective="target", target_gpus=400))
    assert (plan["gpus"], plan["objective"]["value"], plan["status"]) == (400, 1, "optimal")


def test_a_stop_still_gives_a_plan_with_room():
    raw = site(pods=5, rows=1, positions=16, pod_gpus=200, fabric=IB)
    plan = api.plan_site(raw, time_limit=20, should_stop=lambda: True)
    assert plan["gpus"] and api.check_plan(raw, plan) == []


def test_the_check_refuses_a_plan_without_its_network_racks():
    raw = site(fabric=IB)
    plan = plan_of(raw)
    bare = {"racks": [rack for rack in plan["racks"] if "build" in rack]}
    assert "fabric-pod" in api.check_plan(raw, bare)[0]


def test_settings_that_cannot_be_built_are_bad_input():
    with pytest.raises(api.InvalidSite, match="Raise the fabric's rack height or rack power"):
        api.plan_site(site(fabric=ROCE | {"rack_kw": 5}))


def test_the_comparison_plans_the_other_fabric():
    document = planning_document(site(hall_kw=224, builds=[FULL | {"rack_type": "eia-48u"}], fabric=ROCE))
    study = answer(Question("fabrics", document, 20, answer(Question("plan", document, 20))))
    # Racks of 20.4 kW, to which only RoCE adds a 1.84 kW leaf.
    assert [(side["kind"], side["gpus"]) for side in study["fabrics"]] == [("infiniband", 144), ("roce", 128)]
    assert study["sentence"].startswith("InfiniBand leaves room for 144 GPUs, and RoCE for 128. InfiniBand draws")


def random_site(seed):
    pick = random.Random(seed).choice
    choices = {"nic_gbps": [200, 400, 800], "infiniband_switch": ["qm9700", "small"], "rails": [None, 3]}
    choices |= {"roce_spine_switch": ["sn5600", "small"], "oversubscription": [1, 2.5], "zone_leaves": [None, 3]}
    fabric = (IB, ROCE)[seed % 2] | {name: pick(values) for name, values in choices.items()}
    builds = [TETON, pick([NVL72, NVL72 | {"rack_type": "eia-48u", "min_servers": 1, "max_servers": 5}])]
    shape = {"pods": pick([1, 2, 4]), "pod_gpus": pick([None, 40, 200]), "hall_kw": pick([None, 400])}
    raw = site(positions=pick([7, 12]), builds=builds, fabric=fabric, storage=pick([None, {}]), **shape)
    return raw | {"switch_models": [TINY_SWITCH | {"name": "small", "ports": 12, "power_watts": 700}]}


@pytest.mark.parametrize("seed", range(16))
def test_random_sites_get_plans_with_room_for_a_sound_fabric(seed):
    raw = random_site(seed)
    plan = api.plan_site(raw, time_limit=1)
    assert plan["gpus"] and api.check_plan(raw, plan) == []
    cluster = planned_cluster(planning_document(raw), plan)
    assert_sound(cluster.cabling.topology, cluster.fleet.servers)


def test_upgrade_advice_pays_for_the_fabric():
    raw = site(hall_kw=224, builds=[FULL], fabric=IB)
    upgrade = api.advise(raw, plan_of(raw), time_limit=5)["upgrades"][0]
    raw["halls"][0]["power_kw"] = upgrade["changes"][0]["after"]
    assert upgrade["gain"] > 0 and api.check_plan(raw, upgrade["plan"]) == []


def test_planning_documents_can_be_made_again_and_undone():
    resolved = resolve(validate(site(builds=[TETON | {"rack_type": "eia-48u"}], fabric=ROCE, storage={})))
    document = with_support(resolved)
    assert with_support(document) == document != resolved
    assert without_support(document) == resolved | {"scenario": resolved["scenario"] | {"support": []}}


def test_a_scenario_without_a_cluster_is_left_alone():
    assert planning_document(site()) == resolve(validate(site()))
    assert not {"fabric", "storage", "failures", "jobs"} & plan_of(site(rows=1)).keys()


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        (FABRIC, settings.Fabric),
        (STORAGE, settings.Storage),
        (FAILURES, settings.Failures),
        (FAILURE_MODES, settings.FailureMode),
        (JOBS, settings.Job),
    ],
)
def test_the_optimizer_has_the_site_files_fields_and_defaults(table, kind):
    declared = {field.name: dataclasses.MISSING if field.required else field.default for field in table.fields}
    assert declared == {field.name: field.default for field in dataclasses.fields(kind)}
    assert RESERVED_SUPPORT_NAMES == CLUSTER_RACKS


@pytest.fixture(params=["infiniband", "roce"])
def plan_file(request, tmp_path):
    raw = validate(site(pods=2, rows=1, positions=12, fabric={"kind": request.param}, storage={}))
    api.save_plan(raw, plan_of(raw), tmp_path / "plan.json")
    (tmp_path / "site.json").write_text(json.dumps(raw))
    return raw, json.loads((tmp_path / "plan.json").read_text())


def test_a_plan_file_names_no_unknown_support_and_reads_back(plan_file, tmp_path):
    raw, plan = plan_file
    assert all("build" in rack for rack in plan["racks"])
    assert api.check_plan(raw, plan) == []
    api.save_plan(raw, plan, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text())["fabric"]["materials"] == plan["fabric"]["materials"]


@pytest.mark.shared
def test_the_second_opinion_passes_a_plan_file(plan_file, shared, tmp_path):
    files = (shared / "check_plan.py", tmp_path / "site.json", tmp_path / "plan.json")
    assert subprocess.run([sys.executable, *files], capture_output=True, text=True).stdout.startswith("valid")


def test_network_racks_stay_out_of_cabinets_that_are_too_small():
    raw = site(rows=1, positions=17, fabric=IB)
    [run] = raw["positions"]
    at_the_end = [run | {"first": n, "last": n, "cabinet": f"C{n}", "cabinet_u": 24} for n in range(13, 18)]
    raw["positions"] = [run | {"last": 12}, *at_the_end]
    assert plan_of(raw)["fabric"]["racks"][0]["number"] == 12


def test_an_order_that_is_not_placed_leads_the_headline_of_a_plan_with_a_fabric():
    order = {"name": "Big", "build": "teton", "racks": 30, "servers": 2, "scope": "row"}
    plan = plan_of(site(pods=2, rows=1, positions=8, fabric=IB, orders=[order]))
    assert plan["headline"].startswith("Order Big is not placed.") and "30 positions" in plan["orders"][0]["reason"]
