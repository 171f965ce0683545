"""Runs a job in a thread of its own, while the calling thread reports progress and listens for a stop."""

import gc
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from optimizer.search.clock import Clock

T = TypeVar("T")
SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True)
class Progress:
    gpus: int
    bound: int | None
    seconds: float
    phase: str


OnProgress = Callable[[Progress], object] | None
ShouldStop = Callable[[], bool] | None


def supervise(
    work: Callable[[], T],
    clock: Clock,
    look: Callable[[], tuple[int, int | None, str]],
    on_progress: OnProgress,
    should_stop: ShouldStop,
) -> T:
    began = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            while not wait([future], SECONDS_BETWEEN_REPORTS).done:
                if on_progress:
                    gpus, bound, phase = look()
                    on_progress(Progress(gpus, bound, time.monotonic() - began, phase))
                if should_stop and should_stop():
                    clock.stop.set()
        except BaseException:
            clock.stop.set()
            raise
        return future.result()


def collect_garbage_seldom() -> None:
    """For a process that only plans. A model is millions of lasting objects, and each collection visits them all."""
    gc.set_threshold(200_000, 20, 100)
