"""Time left, the wish to stop, and the threads that share the work."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    """HiGHS releases the interpreter's lock, so threads solve side by side. Two even on one core: they take turns."""
    return min(MOST_THREADS, max(2, cores()))


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Clock:
    end: float
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def running_for(cls, seconds: float) -> "Clock":
        return cls(time.monotonic() + seconds)

    @property
    def left(self) -> float:
        return 0.0 if self.stop.is_set() else max(0.0, self.end - time.monotonic())

    @property
    def over(self) -> bool:
        return not self.left

    def check(self) -> None:
        if self.over:
            raise OutOfTime

    def within(self, seconds: float) -> "Clock":
        return Clock(min(self.end, time.monotonic() + seconds), self.stop)

    def share(self, fraction: float) -> "Clock":
        return self.within(self.left * fraction)

    def after(self, seconds: float) -> "Clock":
        """A clock with a little grace, for finishing what is begun."""
        return Clock(self.end + seconds, self.stop)

    def keeping(self, seconds: float) -> "Clock":
        """A clock that ends so much earlier."""
        return Clock(self.end - seconds, self.stop)


def side_by_side(work: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
