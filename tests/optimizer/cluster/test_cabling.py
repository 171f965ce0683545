from dataclasses import replace

import numpy as np
import pytest

from optimizer.cluster.blast import blast_radius
from optimizer.cluster.fabric_report import describe_fabric
from optimizer.cluster.report import cluster_faults
from optimizer.cluster.settings import Fabric
from optimizer.cluster.trays import Trays, round_trip_us
from optimizer.site.planned import planned_site
from optimizer.site.reading import read_problem
from tests.optimizer.cluster.sites import NVL72, TETON, filled, planning_document, site

POD, CORE = "fabric-pod", "fabric-core"


def test_cables_follow_the_row_and_cross_at_its_nearer_end():
    centres = {("H", row, number): (number, y) for row, y in (("A", 0), ("B", 3)) for number in range(1, 21)}
    trays = Trays(centres, Fabric("roce", cable_slack=0))
    ends = trays.spots([("H", "A", 5), ("H", "A", 12), ("H", "B", 5), ("H", "B", 20)])
    assert trays.lengths(np.repeat(ends[0], 4), ends).tolist() == [2, 7 + 4, 4 + 3 + 4 + 4, 15 + 3 + 4]


def test_a_kilometre_takes_ten_microseconds_there_and_back():
    assert round_trip_us(1000) == pytest.approx(9.8, abs=0.05)


def two_halls(metres, kind="roce"):
    raw = site(pods=2, pods_per_hall=1, fabric={"kind": kind})
    raw["halls"][1]["x_m"] = metres
    return filled(raw, [[2] * 4 + [POD] * 2 + [CORE] * 2, [2] * 4 + [POD] * 2])


def test_chooses_media_by_reach_and_flags_what_is_too_long():
    near, far = (describe_fabric(two_halls(metres).cabling) for metres in (100, 900))
    assert [run["media"] for run in near["runs"]] == [
        {"copper": 128, "multimode": 0, "single-mode": 0},
        {"copper": 0, "multimode": 128, "single-mode": 0},
        {"copper": 0, "multimode": 10, "single-mode": 10},
    ]
    assert (near["cables_over_limit"], far["cables_over_limit"]) == (0, 10)
    assert far["halls"][0]["round_trip_us"] == pytest.approx(9.8, abs=0.1)
    assert near["power_kw"] == pytest.approx(8 * 1.2 + 6 * 9.244 + 2 * 148 * 0.010)


def test_the_cable_list_and_the_bill_of_materials_agree():
    cabling = two_halls(100).cabling
    cables, fabric = list(cabling.cables()), describe_fabric(cabling)
    ports = [end for each in cables for end in ((each.a_device, each.a_port), (each.b_device, each.b_port))]
    assert len(set(ports)) == len(ports) == 2 * fabric["cables"]
    total = {
        kind: sum(row["quantity"] for row in fabric["materials"] if row["kind"] == kind) for kind in ("Cable", "Optic")
    }
    assert total == {"Cable": len(cables), "Optic": 2 * sum(each.medium != "copper" for each in cables)}


def test_bisection_is_full_within_a_pod_and_oversubscribed_between():
    roce, infiniband = (describe_fabric(two_halls(100, kind).cabling)["bisection"] for kind in ("roce", "infiniband"))
    assert (roce["within_pod_gbps_per_gpu"], roce["between_pods_gbps_per_gpu"]) == (400, 400 * 10 / 64)
    assert (infiniband["within_pod_tbps"], infiniband["between_pods_tbps"]) == (32 * 0.4, 64 * 0.4)


def test_too_few_network_racks_are_a_fault():
    cluster = filled(site(fabric={"kind": "infiniband"}), [[2] * 17 + [POD]])
    assert cluster_faults(cluster) == ["Pod P1 lacks 1 fabric-pod rack for its 24 switches."]


def test_switches_are_added_up_against_their_racks_power():
    cluster = filled(site(fabric={"kind": "infiniband"}), [[2, POD]])
    assert cluster_faults(cluster) == []
    cluster.document["scenario"]["support"][0]["power_kw"] = 20
    cluster = replace(cluster, fleet=replace(cluster.fleet, problem=read_problem(cluster.document)))
    assert "take 20.64 kW, and the rack has 20." in cluster_faults(cluster)[0]


def test_network_racks_shrink_to_what_positions_take():
    raw = site(fabric={"kind": "infiniband"})
    for run in raw["positions"]:
        run["max_kw"] = 13
    assert planning_document(raw)["scenario"]["support"][0]["power_kw"] == 7 * 1.72


def overhead(build, **fabric):
    document = planning_document(site(builds=[build], fabric={"kind": "roce", **fabric}))
    rules = [rule["name"] for rule in document["scenario"]["support"]]
    return document["rack_types"][0].get("overhead_watts", 0), "fabric-leaves" in rules


def test_rack_switches_are_charged_once_or_go_to_network_racks():
    assert overhead(TETON) == (2000, False)
    assert overhead(TETON, roce_leaf_switch="sn5600") == (1500 + 64 * 17, False)
    assert overhead(TETON | {"rack_type": "eia-48u"}) == (1840, False)
    assert overhead(TETON | {"rack_type": "eia-48u", "max_servers": 4}, nic_gbps=800) == (2 * 1840, False)
    assert overhead(NVL72) == (0, True)


def test_blast_radius_counts_dark_slowed_and_cut_off_gpus():
    raw = site(rows=3, builds=[TETON | {"server_profile": "dgx-h100"}], fabric={"kind": "infiniband"})
    raw["power_nodes"] = [{"name": name, "capacity_kw": 999} for name in "ABC"]
    for run, feeds in zip(raw["positions"], (["A", "B"], ["B"], ["C"]), strict=True):
        run |= {"feeds": feeds, "last": 2}
    cluster = filled(raw, [[2, 2, 2, 1, POD]])
    radius = {
        each["name"]: (each["gpus"], each["cut_off"], each["slowed"])
        for each in blast_radius(planned_site(cluster.fleet.problem, cluster.fleet.plan), cluster.cabling)
    }
    assert [radius[name] for name in ("A", "B", "C", "air", "water")] == [
        (0, 0, 32),
        (24, 0, 32),
        (56, 56, 0),
        (56, 0, 0),
        (0, 0, 0),
    ]
    assert (radius["leaf0001"], radius["spine0001"]) == ((56, 56, 0), (0, 0, 56))


def test_an_existing_rack_is_slowed_when_it_has_fewer_feeds_than_it_needs():
    raw = site(rows=1, failures={})
    raw["power_nodes"] = [{"name": name, "capacity_kw": 999} for name in "AB"]
    raw["positions"][0]["feeds"] = ["A", "B"]
    rack = {"name": "Old", "hall": "H1", "row": "1-1", "number": 9, "power_kw": 20, "gpus": 16, "feeds_needed": 2}
    fleet = filled(raw | {"format": 2, "racks": [rack]}, [[]]).fleet
    radius = {each["name"]: each["slowed"] for each in blast_radius(planned_site(fleet.problem, fleet.plan), None)}
    assert (radius["A"], radius["B"]) == (16, 16)
