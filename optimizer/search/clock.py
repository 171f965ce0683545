"""Time left, the wish to stop, and the threads that share the work."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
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


@dataclass
class Work:
    """Seconds' worth of work done, by count and not by measurement. `deadline` is the real clock, which still holds."""

    deadline: "Clock"
    done: float = 0


@dataclass(frozen=True)
class Clock:
    """With `work`, time passes only as steps are charged, so one thread does the same on any machine."""

    end: float
    stop: threading.Event = field(default_factory=threading.Event)
    work: Work | None = None

    @classmethod
    def running_for(cls, seconds: float) -> "Clock":
        return cls(time.monotonic() + seconds)

    def counting(self, seconds: float) -> "Clock":
        return Clock(seconds, self.stop, Work(self))

    def charge(self, seconds: float) -> None:
        if self.work:
            self.work.done += seconds

    @property
    def now(self) -> float:
        return self.work.done if self.work else time.monotonic()

    @property
    def left(self) -> float:
        ended = self.work.deadline.over if self.work else self.stop.is_set()
        return 0.0 if ended else max(0.0, self.end - self.now)

    @property
    def over(self) -> bool:
        return not self.left

    def check(self) -> None:
        if self.over:
            raise OutOfTime

    def within(self, seconds: float) -> "Clock":
        return replace(self, end=min(self.end, self.now + seconds))

    def share(self, fraction: float) -> "Clock":
        return self.within(self.left * fraction)

    def after(self, seconds: float) -> "Clock":
        """A clock with a little grace, for finishing what is begun."""
        return replace(self, end=self.end + seconds)

    def keeping(self, seconds: float) -> "Clock":
        """A clock that ends so much earlier."""
        return replace(self, end=self.end - seconds)


def side_by_side(work: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
