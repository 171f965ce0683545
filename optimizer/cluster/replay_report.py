"""Repeats the replay with several seeds, and reports the middle and the range of what happened."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from optimizer.cluster.goodput import MINUTES_PER_DAY, Recovery, minutes_between_failures
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.replay import History, Replay, Task
from optimizer.cluster.settings import FailureMode, Unbuildable
from optimizer.site.hardware import Record
from optimizer.site.words import counted
from optimizer.solving.crew import ALONE, Crew, one_round
from optimizer.solving.running import OnProgress, Progress, ShouldStop

QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}
MOST_FAILURES_IN_A_RUN = 2_000_000
MOST_FAILURES_DRAWN = 400

OnRun = Callable[[int, int], None] | None


def replay_jobs(
    cluster: PlannedCluster,
    *,
    days: int = 90,
    runs: int = 50,
    seed: int = 0,
    spares: int | None = None,
    time_limit: float = math.inf,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    crew: Crew = ALONE,
) -> dict[str, Any]:
    """`spares` are held back in each pool of like servers. Stopped or out of time, it reports the runs that it has."""
    fleet, reliability = cluster.fleet, cluster.reliability
    tasks = cluster.tasks()
    if not tasks:
        raise Unbuildable("No job can be replayed. Add a job that fits the cluster, on servers whose TFLOPS are known.")
    expected_failures = days * MINUTES_PER_DAY / minutes_between_failures(fleet.gpus, reliability.recovery.rate)
    if expected_failures > MOST_FAILURES_IN_A_RUN:
        raise Unbuildable(f"One run would hold over {MOST_FAILURES_IN_A_RUN:,} failures. Replay fewer days.")
    pools = {name: len(servers) for name, servers in fleet.pools.items()}
    held = {pool: cluster.spares_wanted(pool) if spares is None else spares for pool in pools}
    setting = {"kind": "replay", "days": days, "pools": pools, "spares": held}
    setting |= {"tasks": [asdict(task) for task in tasks], "modes": [asdict(mode) for mode in reliability.modes]}
    seeds = [seed * 1_000_003 + number for number in range(runs)]
    began = time.monotonic()

    def on_run(number: int, of: int) -> None:
        if on_progress:
            on_progress(Progress(fleet.gpus, None, time.monotonic() - began, f"playing run {number} of {of}"))

    played = [
        [History(task, **record) for task, record in zip(tasks, run, strict=True)]
        for run in _play_shared(crew, setting, seeds, time_limit, should_stop, on_run)
    ]
    capacity = fleet.gpus * days * MINUTES_PER_DAY
    useful = [sum(each.saved * each.task.gpus for each in run) / capacity for run in played]
    busy = [sum(_held(each) * each.task.gpus for each in run) / capacity for run in played]
    typical = played[int(np.argsort(useful)[len(played) // 2])]
    reports = [_job(task, [run[index] for run in played], days) for index, task in enumerate(tasks)]
    names = {task.name for task in tasks}
    started = [task for index, task in enumerate(tasks) if any(run[index].spans for run in played)]
    kept = {
        pool: min([held[pool], pools[pool], *(pools[pool] - task.servers for task in started if task.pool == pool)])
        for pool in {task.pool for task in tasks}
    }
    fewest, wanted = sum(kept.values()), sum(held[pool] for pool in kept)
    sentence = _sentence(reports, days, _spread(useful)["median"] or 0)
    if fewest < wanted:
        sentence += (
            f" The largest job leaves {fewest or 'none'} of the {counted(wanted, 'hot spare')} wanted, "
            "and waits for a repair whenever no server is free."
        )
    return {
        "sentence": sentence,
        "days": days,
        "runs": len(played),
        "seed": seed,
        "spares": fewest,
        "spares_wanted": wanted,
        "utilisation": _spread(busy),
        "useful": _spread(useful),
        "interruptions": _spread(sum(len(each.failures) for each in run) for run in played),
        "jobs": reports,
        "left_out": [placed.job.name for placed in cluster.placements if placed.job.name not in names],
        "timeline": [_timeline(history, days) for history in typical],
    }


def _play_shared(
    crew: Crew, setting: Record, seeds: list[int], seconds: float, should_stop: ShouldStop, on_run: OnRun
) -> list[list[Record]]:
    """Each worker plays a stretch of the seeds. Given the time, the result is the same however many there are."""
    deadline = time.monotonic() + seconds
    size = math.ceil(len(seeds) / (1 + crew.free()))

    def step(first: int) -> Record:
        return {**setting, "seeds": seeds[first : first + size], "seconds": max(0, deadline - time.monotonic())}

    def here(first: int) -> Record:
        return play(step(first), should_stop, on_run)

    done, undone = one_round(crew, range(0, len(seeds), size), here, step)
    results = dict(done) | {first: here(first) for first in undone}
    return [run for first in sorted(results) for run in results[first]["runs"]]


def play(step: Record, should_stop: ShouldStop, on_run: OnRun = None) -> Record:
    """Plays each seed until the time is up. The first is always played."""
    tasks = [Task(**task | {"recovery": Recovery(**task["recovery"])}) for task in step["tasks"]]
    modes = [FailureMode(**mode) for mode in step["modes"]]
    kept = [field.name for field in fields(History) if field.name != "task"]
    runs: list[list[Record]] = []
    deadline = time.monotonic() + step["seconds"]
    for seed in step["seeds"]:
        if runs and (time.monotonic() > deadline or (should_stop and should_stop())):
            break
        if on_run:
            on_run(len(runs) + 1, len(step["seeds"]))
        histories = Replay(tasks, step["pools"], step["spares"], modes, seed).run(step["days"])
        runs.append([{name: getattr(history, name) for name in kept} for history in histories])
    return {"runs": runs}


def _sentence(jobs: Sequence[dict[str, Any]], days: int, useful: float) -> str:
    finished = sum(job["finish_day"]["median"] is not None for job in jobs)
    verb = "finishes" if finished == 1 else "finish"
    return (
        f"In {counted(days, 'day')}, {finished} of {counted(len(jobs), 'job')} typically {verb}, "
        f"and {useful:.1%} of all GPU time goes into training that is kept."
    )


def _held(history: History) -> float:
    return sum(end - start for start, end in history.spans)


def _spread(values: Iterable[float]) -> dict[str, float | None]:
    """None stands for a finish that lies beyond the days replayed."""
    ordered = sorted(values)
    picked = {name: ordered[round(share * (len(ordered) - 1))] for name, share in QUANTILES.items()}
    return {name: round(value, 4) if math.isfinite(value) else None for name, value in picked.items()}


def _job(task: Task, histories: Sequence[History], days: int) -> dict[str, Any]:
    end = days * MINUTES_PER_DAY
    waits = (max(0.0, (each.finished or end) - task.arrival - _held(each)) for each in histories)
    goodputs = [each.saved / _held(each) for each in histories if _held(each)]
    return {
        "name": task.name,
        "gpus": task.gpus,
        "wait_days": _spread(wait / MINUTES_PER_DAY for wait in waits),
        "finish_day": _spread((each.finished or math.inf) / MINUTES_PER_DAY for each in histories),
        "done": _spread(each.saved / task.work for each in histories),
        "goodput": _spread(goodputs) if goodputs else None,
        "interruptions": _spread(len(each.failures) for each in histories),
        "requeues": _spread(each.requeues for each in histories),
    }


def _timeline(history: History, days: int) -> dict[str, Any]:
    def day(minutes: float) -> float:
        return round(minutes / MINUTES_PER_DAY, 3)

    every = len(history.failures) // MOST_FAILURES_DRAWN + 1
    return {
        "name": history.task.name,
        "arrival_day": min(days, day(history.task.arrival)),
        "finish_day": None if history.finished is None else day(history.finished),
        "running": [[day(start), day(end)] for start, end in history.spans],
        "failures": [day(minute) for minute in history.failures[::every]],
    }
