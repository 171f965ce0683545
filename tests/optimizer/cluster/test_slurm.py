"""Slurm's files, and the names in them."""

import csv
import io
import itertools
import random
import re
import zipfile

import pytest

from optimizer.cluster import slurm
from optimizer.cluster.names import host_stems
from planner.decisions.approvals.records import planned_racks
from planner.exports.cluster_files import cluster_zip
from planner.planning.answering import answer
from planner.planning.questions import Question
from tests.optimizer.cluster.sites import NVL72, TETON, filled, planning_document, site


def expanded(hostlist):
    def numbers(ranges):
        spans = [each.split("-") for each in ranges.split(",")]
        return [f"{n:0{len(span[0])}}" for span in spans for n in range(int(span[0]), int(span[-1]) + 1)]

    for expression in re.findall(r"(?:[^,[]|\[.*?\])+", hostlist):
        assert "[" not in expression or expression.endswith("]")
        parts = [numbers(part) if n % 2 else [part] for n, part in enumerate(re.split(r"[][]", expression))]
        yield from map("".join, itertools.product(*parts))


def planned(raw):
    document = planning_document(raw)
    return document, answer(Question("plan", document, 20))


def files_of(document, plan):
    archive = zipfile.ZipFile(io.BytesIO(cluster_zip(document, plan)))
    return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def blocks_of(text):
    return [sorted(expanded(nodes)) for nodes in re.findall(r"^BlockName=\S+ Nodes=(\S+)$", text, re.MULTILINE)]


def test_a_hostlist_is_short_and_names_each_host_once():
    assert slurm.hostlist(["n09", "n01", "n02", "n10", "n05"]) == "n[01-02,05,09-10]"
    hosts = [f"{row}-{rack:02}-s{slot:02}" for row in ("A", "B7") for rack in (1, 2, 99, 100) for slot in (1, 2)]
    assert slurm.hostlist(hosts[:4]) == "A-[01-02]-s[01-02]"
    pick = random.Random(1)
    for _ in range(200):
        some = pick.sample([*hosts, "Edge-s01", "Edge-s02"], pick.randint(1, 18))
        assert sorted(expanded(slurm.hostlist(some))) == sorted(some)


def test_the_tree_names_every_server_once():
    contents = [[2] * 20 + ["fabric-pod"] * 3, [1] + ["fabric-pod"] * 2]
    cluster = filled(site(pods=2, fabric={"kind": "infiniband"}), contents)
    assert slurm.topology_conf(cluster.fleet, cluster.housing.topology).splitlines()[1:] == [
        "SwitchName=unit-gpu0001 Nodes=gpu[0001-0032]",
        "SwitchName=unit-gpu0033 Nodes=gpu[0033-0040]",
        "SwitchName=unit-gpu0041 Nodes=gpu0041",
        "SwitchName=zone-gpu0001 Switches=unit-gpu[0001,0033,0041]",
    ]
    assert "SwitchName=core-gpu0001 Switches=zone-gpu[0001,0041]" in slurm.topology_conf(cluster.fleet, None)
    assert "NodeName=gpu[0001-0041] Gres=gpu:8 " in slurm.nodes_conf(cluster.fleet)


@pytest.mark.parametrize("more", [{"fabric": {"kind": "infiniband"}}, {"failures": {}}])
def test_each_nvlink_domain_is_a_block(more):
    files = files_of(*planned(site(rows=1, positions=6, builds=[NVL72], **more)))
    racks = itertools.groupby(rows(files["hosts.csv"]), key=lambda row: row["Rack"])
    blocks = blocks_of(files["topology.conf"])
    assert blocks == [[row["Host"] for row in hosts] for _, hosts in racks] and {*map(len, blocks)} == {18}
    assert files["topology.conf"].endswith("\nBlockSizes=18\n") and "SwitchName" not in files["topology.conf"]


def test_no_block_is_below_the_base_size_and_no_server_is_outside_one():
    pins = [{"hall": "H1", "row": "1-1", "number": 1, "build": "nvl72", "servers": 16}]
    pins += [{"hall": "H1", "row": "1-1", "number": n, "build": "teton", "servers": 2} for n in range(3, 20)]
    builds = [NVL72 | {"min_servers": 16}, TETON]
    files = files_of(*planned(site(rows=1, positions=19, builds=builds, pins=pins, failures={})))
    blocks = blocks_of(files["topology.conf"])
    assert [*map(len, blocks)] == [16, 18, 16, 18] and "BlockSizes=16\n" in files["topology.conf"]
    assert sorted(itertools.chain(*blocks)) == sorted(row["Host"] for row in rows(files["hosts.csv"]))


@pytest.mark.parametrize("kind", ["infiniband", "roce"])
def test_a_second_phase_joins_the_first_and_repeats_no_name(kind):
    raw, hosts, cables = site(rows=1, objective="target", target_gpus=64, fabric={"kind": kind}, storage={}), [], []
    for _ in range(2):
        document, plan = planned(raw)
        files = files_of(document, plan)
        hosts.append({row["Host"] for row in rows(files["hosts.csv"])})
        cables.append(rows(files["cables.csv"]))
        raw["racks"] = list(planned_racks(document, plan, "phase 1"))
    assert len(hosts[0]) == len(hosts[1]) == 8 and not hosts[0] & hosts[1]
    to_lay = {row["From device"] for row in cables[1] if row["When"] != "in place"}
    assert hosts[1] <= to_lay and not hosts[0] & to_lay
    assert hosts[0] <= {row["From device"] for row in cables[1]}
    assert plan["fabric"]["standing"]["gpus"] == 64
    lists = re.findall(r"Nodes=(\S+)", files["topology.conf"])
    assert {host for each in lists for host in expanded(each)} == hosts[0] | hosts[1]


def test_a_stored_plan_keeps_its_numbered_hosts_and_switches():
    document, plan = planned(site(rows=1, positions=3, fabric={"kind": "infiniband"}))
    del plan["named_by_rack"]
    files = files_of(document, plan)
    host, cable = rows(files["hosts.csv"])[0], rows(files["cables.csv"])[0]
    assert (host["Host"], cable["From device"], cable["To device"]) == ("gpu0001", host["Device name"], "leaf0001")


def test_any_rack_name_gives_a_valid_host_name_of_its_own():
    names = ["Hall 1-A-01", "hall_1-A-01", "Salle é-A-01", "机房一-A-01", "机房二-A-01", "#", "ﬃ" * 50, "B.1"]
    stems = list(host_stems({("H", "A", n): name for n, name in enumerate(names)}, ["b 1"]).values())
    assert (stems[0], stems[2]) == ("Hall-1-A-01", "Salle-e-A-01")
    assert len({"b-1", *map(str.lower, stems)}) == len(names) + 1
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,51}", stem) for stem in stems)
