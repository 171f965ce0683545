import pytest

from optimizer.cluster import slurm
from optimizer.cluster.report import describe_cluster
from optimizer.cluster.settings import Job
from optimizer.cluster.training import compute_days, memory_gb, training_flops
from tests.optimizer.cluster.sites import NVL72, TETON, filled, site

LLAMA = Job("405B", 405, 15_600, tensor=8, pipeline=16, data=128, mfu=0.41)


def job(name, servers, **fields):
    return {"name": name, "parameters_billions": 7, "tokens_billions": 100, "data": servers} | fields


def placed(contents, *jobs, **options):
    cluster = filled(site(pods=len(contents), jobs=list(jobs), **options), contents)
    return {entry["name"]: entry for entry in describe_cluster(cluster)["jobs"]}


def test_llama_3_takes_its_published_compute_and_fits_an_h100():
    assert training_flops(LLAMA) == pytest.approx(3.8e25, rel=0.005)
    assert compute_days(LLAMA, 989) == pytest.approx(66.0, abs=0.1)
    assert memory_gb(LLAMA) == pytest.approx(405 / 128 * (4 + 12 / 128) + 16)


def test_says_why_a_job_cannot_run():
    jobs = placed(
        [[2] * 4],
        job("heavy", 1, parameters_billions=70),
        job("wide", 1, tensor=16),
        job("large", 9),
        job("sharded", 8, parameters_billions=70, sharding="full"),
    )
    assert "156.0 GB on each GPU, and grand-teton-h100 has 80" in jobs["heavy"]["sentence"]
    assert "groups of 16 exceed the 8 GPUs" in jobs["wide"]["sentence"]
    assert "needs 72 GPUs, and can use 64" in jobs["large"]["sentence"]
    assert [name for name, entry in jobs.items() if entry["placed"]] == ["sharded"]


def test_takes_the_smallest_pod_that_will_do():
    assert placed([[2] * 8, [2] * 3, [2] * 2], job("a", 5))["a"]["pods"] == ["P2"]


def test_takes_the_fewest_pods_and_then_the_fewest_halls():
    # P1 and P2 share a hall, as do P3 and P4.
    contents = [[2] * 6, [2], [2] * 4, [2] * 4]
    assert placed(contents, job("a", 16))["a"]["pods"] == ["P3", "P4"]
    assert placed(contents, job("a", 18))["a"]["pods"] == ["P1", "P3"]


def test_jobs_get_servers_by_priority_and_the_rest_wait():
    jobs = placed([[2] * 5], job("late", 6, priority=2), job("first", 6), job("small", 4, priority=3))
    assert [(name, entry["waits"]) for name, entry in jobs.items()] == [
        ("first", False),
        ("late", True),
        ("small", False),
    ]
    assert (jobs["first"]["nodes"], jobs["small"]["nodes"]) == ("gpu[0001-0006]", "gpu[0007-0010]")


def test_tensor_groups_stay_in_an_nvlink_domain():
    cluster = filled(site(builds=[NVL72], jobs=[job("a", 4, tensor=32)]), [[18, 18, 18]])
    ranks = [server.rack for server, count in cluster.placements[0].hosts for _ in range(count)]
    assert [set(ranks[start : start + 32]) for start in range(0, 128, 32)] == [{0}, {0}, {1}, {1}]


def test_a_host_file_never_splits_a_tensor_group():
    cluster = filled(site(jobs=[job("a", 5, tensor=3)]), [[2, 2]])
    assert slurm.host_file(cluster.placements[0]) == "gpu0001 slots=6\ngpu0002 slots=6\ngpu0003 slots=3\n"


def test_days_include_goodput_and_the_power_cap():
    full = placed([[2] * 8], job("a", 8))["a"]
    capped = placed([[2] * 8], job("a", 8), builds=[TETON | {"gpu_cap_watts": 500}])["a"]
    assert full["days"] == pytest.approx(6 * 7e9 * 100e9 / (64 * 989e12 * 0.4) / 86_400 / full["goodput"])
    assert full["goodput"] < 1
    assert capped["days"] == pytest.approx(full["days"] / 0.915)
