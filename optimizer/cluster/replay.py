"""Plays a list of jobs through time, with random failures, repairs, spares and requeueing. Times are in minutes."""

import heapq
import itertools
import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from optimizer.cluster.goodput import MINUTES_PER_DAY, Recovery, minutes_between_failures
from optimizer.cluster.settings import FailureMode


@dataclass(frozen=True)
class Task:
    """A job as the replay sees it."""

    name: str
    pool: str
    servers: int
    gpus: int
    arrival: float
    work: float  # with no failures and no checkpoints
    recovery: Recovery


@dataclass(eq=False)
class History:
    """What has become of one task."""

    task: Task
    saved: float = 0  # the work up to its last checkpoint
    resumes: float = 0  # when its current attempt starts to train
    finished: float | None = None
    requeues: int = 0
    failures: list[float] = field(default_factory=list)
    spans: list[list[float]] = field(default_factory=list)  # when it held servers

    def __post_init__(self) -> None:
        self.interval = min(self.task.recovery.interval(self.task.gpus), self.task.work)
        self.between = minutes_between_failures(self.task.gpus, self.task.recovery.rate)

    def time_to_finish(self) -> float:
        left = self.task.work - self.saved
        return left + max(0, math.ceil(left / self.interval - 1e-9) - 1) * self.task.recovery.save

    def bank(self, now: float) -> None:
        """Keeps the work whose checkpoints were written by now."""
        self.saved += max(0.0, now - self.resumes) // (self.interval + self.task.recovery.save) * self.interval


class Replay:
    """Tasks start in the order given, and none overtakes an earlier one that waits for the same pool."""

    def __init__(
        self,
        tasks: Sequence[Task],
        pools: Mapping[str, int],
        spares: Mapping[str, int],
        modes: Sequence[FailureMode],
        seed: int,
    ) -> None:
        self.histories = [History(task) for task in tasks]
        self.pools, self.spares, self.modes = pools, spares, modes
        self.free, self.in_repair = Counter(pools), Counter[str]()
        self.now = 0.0
        self._random = random.Random(seed)
        self._weights = list(itertools.accumulate(mode.rate for mode in modes))
        self._waiting: set[History] = set()
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()

    def run(self, days: float) -> list[History]:
        end = days * MINUTES_PER_DAY
        for arrival in {history.task.arrival for history in self.histories}:
            self._at(arrival, partial(self._arrive, arrival))
        while self._events and self._events[0][0] <= end:
            self.now, _, event = heapq.heappop(self._events)
            event()
        for history in self.histories:
            if history.spans and len(history.spans[-1]) == 1:
                history.bank(end)
                history.spans[-1].append(end)
        return self.histories

    def _at(self, time: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (time, next(self._order), event))

    def _arrive(self, arrival: float) -> None:
        self._waiting.update(history for history in self.histories if history.task.arrival == arrival)
        self._start_what_fits()

    def _start_what_fits(self) -> None:
        blocked = set()
        for history in self.histories if self._waiting else ():
            task = history.task
            if history not in self._waiting or task.pool in blocked:
                continue
            # Each server in repair has used up one spare, so that many fewer are held back.
            held = max(0, min(self.spares[task.pool], self.pools[task.pool] - task.servers) - self.in_repair[task.pool])
            if self.free[task.pool] - held < task.servers:
                blocked.add(task.pool)
                continue
            self._waiting.remove(history)
            self.free[task.pool] -= task.servers
            history.spans.append([self.now])
            self._attempt(history, task.recovery.reschedule + task.recovery.restart)

    def _attempt(self, history: History, delay: float) -> None:
        history.resumes = self.now + delay
        fails = self.now + self._random.expovariate(1) * history.between
        finishes = history.resumes + history.time_to_finish()
        if fails < finishes:
            self._at(fails, partial(self._fail, history))
        else:
            self._at(finishes, partial(self._finish, history))

    def _finish(self, history: History) -> None:
        history.saved, history.finished = history.task.work, self.now
        self._release(history)

    def _release(self, history: History) -> None:
        history.spans[-1].append(self.now)
        self.free[history.task.pool] += history.task.servers
        self._start_what_fits()

    def _fail(self, history: History) -> None:
        task, mode = history.task, self._random.choices(self.modes, cum_weights=self._weights)[0]
        history.bank(self.now)
        history.failures.append(self.now)
        if mode.repair_hours:
            self.free[task.pool] -= 1
            self.in_repair[task.pool] += 1
            self._at(self.now + mode.repair_hours * 60, partial(self._repair, task.pool))
        if self.free[task.pool] >= 0:
            self._attempt(history, task.recovery.detect + task.recovery.reschedule + task.recovery.restart)
        else:
            history.requeues += 1
            self._waiting.add(history)
            self._release(history)

    def _repair(self, pool: str) -> None:
        self.free[pool] += 1
        self.in_repair[pool] -= 1
        self._start_what_fits()
