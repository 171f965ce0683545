"""One meter's readings, at whatever times they were taken, to its demand in each quarter of an hour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from inventory.readings.demand import DAY_SECONDS, STEP_SECONDS, STEPS_A_DAY, Demand, date_of

HOUR = 3600
LONGEST_INTERVAL = 1.1 * HOUR
MOST_WATTS = 2_000_000  # Above this, a reading is a meter's code for a fault.
# If this share of a meter's times has differing readings, they are no slips.
MANY = 0.2
CLOCK_MONTHS = (3, 4, 9, 10, 11)


class Series(NamedTuple):
    """Rising steps of a quarter of an hour from 1970, and the watts in each."""

    steps: np.ndarray
    watts: np.ndarray


@dataclass
class Flaws:
    """Of one rack's meters."""

    duplicates: int = 0
    impossible: int = 0
    resets: int = 0
    stuck_steps: int = 0
    half_read_steps: int = 0  # in which only some of its feeds were read
    interval: float = 0  # the longest of its meters' usual times between readings
    clock_days: set[int] = field(default_factory=set)


class Choices(NamedTuple):
    """Each is asked only of a meter that raises the question."""

    adds_repeats: Callable[[], bool]
    is_running_total: Callable[[bool], bool]  # takes what the readings suggest
    trusts_constant: Callable[[], bool]


def series_of(seconds: np.ndarray, figures: np.ndarray, is_energy: bool, choices: Choices, flaws: Flaws) -> Series:
    """`figures` are in W or Wh."""
    possible = (figures >= 0) & (figures < (np.inf if is_energy else MOST_WATTS))
    flaws.impossible += int(np.count_nonzero(~possible & ~np.isnan(figures)))
    seconds, lowest, highest = _once_each(seconds[possible], figures[possible], choices, flaws)
    if len(seconds) < 2:
        return Series(seconds[:0], highest[:0])
    spans = np.diff(seconds)
    interval = float(np.median(spans))
    flaws.interval = max(flaws.interval, interval)
    flaws.clock_days |= _clock_days(seconds[:-1][spans == interval + HOUR])
    watts = highest
    if is_energy and choices.is_running_total(bool(np.mean(np.diff(highest) < 0) < MANY / 2)):
        seconds, watts = seconds[:-1], _rates(spans, lowest, highest, interval, flaws)
    elif is_energy:
        watts = highest * HOUR / interval
    sound = watts < MOST_WATTS
    sound &= ~_stuck(seconds, watts, interval, choices, flaws)
    if interval > LONGEST_INTERVAL or not sound.any():
        return Series(seconds[:0], watts[:0])
    return _in_steps(seconds[sound], watts[sound], interval)


def _once_each(
    seconds: np.ndarray, figures: np.ndarray, choices: Choices, flaws: Flaws
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times in order, with the lowest and the highest reading of each."""
    if (np.diff(seconds) > 0).all():
        return seconds, figures, figures
    order = np.argsort(seconds, kind="stable")
    seconds, figures = seconds[order], figures[order]
    times, starts, counts = np.unique(seconds, return_index=True, return_counts=True)
    lowest, highest = np.minimum.reduceat(figures, starts), np.maximum.reduceat(figures, starts)
    repeated = times[counts > 1]
    clock_days = _clock_days(repeated[:1]) if len(repeated) and np.ptp(repeated) < HOUR else set()
    if not clock_days and len(repeated) > MANY * len(times) and choices.adds_repeats():
        whole = counts >= np.bincount(counts).argmax()
        total = np.add.reduceat(figures, starts)[whole]
        return times[whole], total, total
    flaws.duplicates += len(seconds) - len(times)
    flaws.clock_days |= _clock_days(times[lowest < highest]) if len(repeated) <= MANY * len(times) else clock_days
    return times, lowest, highest


def _clock_days(seconds: np.ndarray) -> set[int]:
    """Those of these times that fall when clocks are changed: early on a Sunday in spring or autumn."""
    days = np.unique(seconds[seconds % DAY_SECONDS < 4 * HOUR] // DAY_SECONDS).tolist()
    return {day for day in days if date_of(day).weekday() == 6 and date_of(day).month in CLOCK_MONTHS}


def _rates(spans: np.ndarray, lowest: np.ndarray, highest: np.ndarray, interval: float, flaws: Flaws) -> np.ndarray:
    """Watts from each reading of a counter to the next. NaN across a gap, a reset, and a drop that does not last."""
    rises = lowest[1:] - highest[:-1]
    fell = rises < 0
    flaws.resets += int(np.count_nonzero(fell & (lowest == highest)[1:] & (lowest == highest)[:-1]))
    after_drop = np.append(False, fell[:-1]) | ((highest[:-1] == 0) & np.maximum.accumulate(fell))
    return np.where(fell | after_drop | (spans > 1.5 * max(interval, STEP_SECONDS)), np.nan, rises * HOUR / spans)


def _stuck(seconds: np.ndarray, watts: np.ndarray, interval: float, choices: Choices, flaws: Flaws) -> np.ndarray:
    """The readings that repeat a figure for a day or more. The first of them is believed, unless it is all there is."""
    changes = np.append(True, np.abs(np.diff(watts)) > 1e-3) | np.isnan(watts) | np.append(False, np.isnan(watts[:-1]))
    starts = np.flatnonzero(changes)
    ends = np.append(starts[1:], len(watts))
    stuck = np.repeat(
        (seconds[ends - 1] - seconds[starts] + interval >= DAY_SECONDS) & (ends - starts > 9), ends - starts
    )
    if not stuck.any() or choices.trusts_constant():
        return np.zeros(len(watts), bool)
    flaws.stuck_steps += round(np.count_nonzero(stuck) * interval / STEP_SECONDS)
    return stuck if stuck.all() else stuck & ~(changes & (watts > 0))


def _in_steps(seconds: np.ndarray, watts: np.ndarray, interval: float) -> Series:
    if interval < 0.9 * STEP_SECONDS:
        # Each reading holds until the next, or until its step ends.
        steps = seconds // STEP_SECONDS
        weights = np.minimum(np.append(seconds[1:], np.inf), (steps + 1) * STEP_SECONDS) - seconds
        steps, starts = np.unique(steps, return_index=True)
        return Series(steps, np.add.reduceat(watts * weights, starts) / np.add.reduceat(weights, starts))
    # To the nearest step, as a poller is a little early or late. An hourly reading stands for four.
    covers = round(interval / STEP_SECONDS)
    steps = (((seconds + STEP_SECONDS // 2) // STEP_SECONDS)[:, None] + np.arange(covers)).ravel()
    order = np.argsort(steps, kind="stable")
    steps, starts = np.unique(steps[order], return_index=True)
    return Series(steps, np.maximum.reduceat(np.repeat(watts, covers)[order], starts))


def rack_demand(feeds: Sequence[Series], flaws: Flaws) -> Demand | None:
    """The sum of a rack's feeds. None unless some step has all of them.

    A step that lacks a feed is a gap, and so counts at the rack's peak. Only where the other feeds, with that one's
    usual draw, come to more than the peak is it kept. A rack that reads nothing at all has lost its meter.
    """
    if not all(len(feed.steps) for feed in feeds):
        return None
    steps, total = feeds[0]
    whole = np.ones(len(steps), bool)
    if len(feeds) > 1:
        steps = np.unique(np.concatenate([feed.steps for feed in feeds]))
        total, read = np.zeros(len(steps)), np.zeros(len(steps), int)
        for feed in feeds:
            watts, at = np.full(len(steps), np.median(feed.watts)), np.searchsorted(steps, feed.steps)
            watts[at] = feed.watts
            total += watts
            read[at] += 1
        whole = read == len(feeds)
        flaws.half_read_steps += int(np.count_nonzero(~whole))
    whole &= total >= 1
    if not whole.any():
        return None
    kept = whole | (total > total[whole].max())
    return Demand.at(steps[kept], total[kept])


def steps_missing(demand: Demand, first_step: int, last_step: int) -> int:
    return last_step + 1 - first_step - round(demand.days_read * STEPS_A_DAY)


def first_and_last_step(demand: Demand) -> tuple[int, int]:
    first, last = (np.flatnonzero(~np.isnan(demand.watts[row])) for row in (0, -1))
    return int(demand.days[0] * STEPS_A_DAY + first[0]), int(demand.days[-1] * STEPS_A_DAY + last[-1])
