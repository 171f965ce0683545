"""The Jobs, Failures and Replay pages tell one story about spares."""

import pytest

from optimizer.cluster.goodput import share_waiting
from optimizer.cluster.replay_report import replay_jobs
from optimizer.cluster.report import describe_cluster
from tests.optimizer.cluster.sites import filled, site

# 80 servers then have 1.6 in repair on average, and need 5 spares.
MODES = [{"name": "slow", "rate": 5, "repair_hours": 84}, {"name": "quick", "rate": 5, "repair_hours": 12}]


def cluster_with(*sizes):
    jobs = [
        {"name": f"job {n}", "parameters_billions": 7, "tokens_billions": 100_000, "data": size}
        for n, size in enumerate(sizes)
    ]
    return filled(site(jobs=jobs, failure_modes=MODES), [[2] * 40])


def test_the_wait_for_repairs_is_erlangs():
    assert [share_waiting(2, spares) for spares in (0, 1, 500)] == pytest.approx([2 / 3, 2 / 5, 0])


@pytest.mark.parametrize(("servers", "held"), [(80, 0), (79, 1), (78, 2), (60, 5)])
def test_days_to_train_agree_with_the_replay_which_reports_the_spares_that_it_held(servers, held):
    cluster = cluster_with(servers)
    [job], replay = describe_cluster(cluster)["jobs"], replay_jobs(cluster, days=3000, runs=21)
    assert job["days"] == pytest.approx(replay["jobs"][0]["finish_day"]["median"], rel=0.04)
    assert (replay["spares"], replay["spares_wanted"]) == (held, 5)
    assert ("waits for repairs" in job["sentence"]) == ("waits for a repair" in replay["sentence"]) == (held < 5)


def test_a_job_of_every_gpu_is_told_that_it_has_no_spares():
    failures = describe_cluster(cluster_with())["failures"]
    assert failures["repair_wait"] == pytest.approx(1.6 / 2.6)
    assert "needs 5 hot spares for that. This plan leaves it none" in failures["sentence"]
    assert failures["improvements"][0]["change"] == "Keep 5 hot spares"


def test_a_job_that_fits_only_on_the_spares_is_marked_and_waits_in_the_replay():
    cluster = cluster_with(40, 40)
    assert [job["takes_spares"] for job in describe_cluster(cluster)["jobs"]] == [False, True]
    replay = replay_jobs(cluster, days=10, runs=1)
    assert (replay["spares"], replay["jobs"][1]["wait_days"]["median"]) == (5, 10)
