"""Shares a study's steps with other workers, in rounds: one step is done here while the others are done elsewhere.

A step and its result are JSON-safe, and a step holds all that it needs. `optimizer.jobs.do_step` carries one out.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from optimizer.site.hardware import Record

T = TypeVar("T")


class Crew:
    """The other workers. This one has none."""

    delay = 0.0  # seconds from handing a step out until work on it begins

    def free(self) -> int:
        """How many steps they could begin now."""
        return 0

    def hand_out(self, steps: list[Record]) -> None:
        raise NotImplementedError

    def collect(self) -> list[Record | None]:
        """Waits for the steps under way. None stands for one that nobody took, or that was lost."""
        raise NotImplementedError


ALONE = Crew()


def pace(crew: Crew, steps: int, seconds: float) -> tuple[int, float]:
    """How many steps to take in a round, and the time for each. Help is used only if it gives each step more."""
    alone = seconds / steps
    width = min(steps, 1 + crew.free())
    shared = seconds / math.ceil(steps / width) - crew.delay
    return (width, shared) if shared > alone else (1, alone)


def one_round(
    crew: Crew, items: Sequence[T], here: Callable[[T], Record], as_step: Callable[[T], Record]
) -> tuple[list[tuple[T, Record]], list[T]]:
    """The items that were done, with their results, and those that came back undone. The first is always done."""
    first, *others = items
    if others:
        crew.hand_out([as_step(item) for item in others])
    pairs = list(zip(items, [here(first), *(crew.collect() if others else ())], strict=True))
    done = [(item, result) for item, result in pairs if result is not None]
    return done, [item for item, result in pairs if result is None]
