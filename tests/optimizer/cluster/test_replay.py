import pytest

from optimizer.cluster.goodput import MINUTES_PER_DAY as DAY
from optimizer.cluster.goodput import Recovery
from optimizer.cluster.replay import Replay, Task
from optimizer.cluster.replay_report import replay_jobs
from optimizer.cluster.settings import FailureMode, Unbuildable
from tests.optimizer.cluster.sites import filled, site

NEVER = Recovery(0, 1, 1, 1, 3)


def play(tasks, servers, days, *, spares=0, repair_hours=24):
    modes = [FailureMode("any", tasks[0].recovery.rate, repair_hours)]
    return Replay(tasks, {"pool": servers}, {"pool": spares}, modes, seed=1).run(days)


def task(name, servers, days, recovery=NEVER, arrival=0):
    return Task(name, "pool", servers, servers * 8, arrival * DAY, days * DAY, recovery)


@pytest.mark.parametrize(("servers", "save", "days"), [(2048, 5, 2000), (2048, 1 / 6, 500), (16_384, 1, 300)])
def test_agrees_with_the_closed_form_while_spares_last(servers, save, days):
    recovery = Recovery(6.5, save, 1, 1, 3)
    [history] = play([task("endless", servers, 10**6, recovery)], 2 * servers, days)
    assert history.requeues == 0
    assert history.saved / (days * DAY) == pytest.approx(recovery.goodput(servers * 8), abs=0.01)


def test_with_no_spare_a_job_waits_for_each_repair():
    [history] = play([task("a", 100, 10**6, Recovery(5, 1, 1, 1, 3))], 100, 400)
    assert history.requeues == len(history.failures) > 50
    gaps = [after[0] - before[1] for before, after in zip(history.spans, history.spans[1:], strict=False)]
    assert gaps == pytest.approx([DAY] * len(gaps))


def test_jobs_queue_in_order_and_none_overtakes():
    first, second, third = play([task("a", 6, 2), task("b", 6, 1), task("c", 1, 1, arrival=1)], 10, 10)
    assert first.finished == 2 * DAY + 4
    assert second.spans[0][0] == third.spans[0][0] == first.finished


def test_spares_are_held_back_unless_a_job_needs_the_whole_pool():
    assert play([task("a", 5, 1), task("b", 5, 1)], 10, 5, spares=1)[1].spans[0][0] > 0
    assert play([task("a", 10, 1)], 10, 5, spares=3)[0].finished


def test_reports_ranges_that_follow_from_the_seed():
    jobs = [
        {"name": "short", "parameters_billions": 7, "tokens_billions": 2000, "data": 60},
        {"name": "long", "parameters_billions": 7, "tokens_billions": 90_000, "data": 60, "priority": 2},
        {"name": "too large", "parameters_billions": 7, "tokens_billions": 1, "data": 600},
    ]
    cluster = filled(site(jobs=jobs, failures={"early_life_factor": 10}), [[2] * 40])
    report = replay_jobs(cluster, days=30, runs=20, seed=3)
    short, long = report["jobs"]
    assert report == replay_jobs(cluster, days=30, runs=20, seed=3) != replay_jobs(cluster, days=30, runs=20, seed=4)
    assert 5.1 < short["finish_day"]["low"] < short["finish_day"]["high"] < 6
    assert long["wait_days"]["median"] == pytest.approx(short["finish_day"]["median"], abs=0.2)
    assert long["finish_day"]["median"] is None
    assert report["useful"]["median"] < report["utilisation"]["median"] == pytest.approx(0.75, abs=0.01)
    assert report["left_out"] == ["too large"]
    assert replay_jobs(cluster, should_stop=lambda: True)["runs"] == 1


def test_refuses_a_replay_with_no_job():
    with pytest.raises(Unbuildable, match="Add a job"):
        replay_jobs(filled(site(failures={}), [[2]]))
