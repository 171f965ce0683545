"""What is kept of a rack's readings: its demand in each quarter of an hour, on the days that have any."""

import io
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

STEP_SECONDS = 900
DAY_SECONDS = 86_400
STEPS_A_DAY = DAY_SECONDS // STEP_SECONDS
MOST_DAYS = 732  # the latest are kept
FIRST_DAY = date(1970, 1, 1)


class Demand(NamedTuple):
    """`days` count from 1970 and rise. `watts` has a row for each, in whole watts, with NaN for a gap."""

    days: np.ndarray
    watts: np.ndarray

    @classmethod
    def at(cls, steps: np.ndarray, watts: np.ndarray) -> "Demand":
        """Of two figures for one step, the later in the argument holds."""
        days, rows = np.unique(steps // STEPS_A_DAY, return_inverse=True)
        table = np.full((len(days), STEPS_A_DAY), np.nan, np.float32)
        table[rows, steps % STEPS_A_DAY] = np.round(watts)
        return cls(days[-MOST_DAYS:].astype(np.int32), table[-MOST_DAYS:])

    @classmethod
    def unpacked(cls, data: bytes | memoryview) -> "Demand":
        with np.load(io.BytesIO(data)) as arrays:
            return cls(arrays["days"], arrays["watts"])

    def packed(self) -> bytes:
        np.savez_compressed(stream := io.BytesIO(), days=self.days, watts=self.watts)
        return stream.getvalue()

    def followed_by(self, later: "Demand") -> "Demand":
        """Where both have a figure, the later import's holds."""
        days = np.union1d(self.days, later.days)[-MOST_DAYS:]
        old, new = self.on(days), later.on(days)
        return Demand(days, np.where(np.isnan(new), old, new))

    def on(self, days: np.ndarray) -> np.ndarray:
        if np.array_equal(days, self.days):
            return self.watts
        table = np.full((len(days), STEPS_A_DAY), np.nan, np.float32)
        table[np.isin(days, self.days)] = self.watts[np.isin(self.days, days)]
        return table

    @property
    def peak_kw(self) -> float:
        return float(np.nanmax(self.watts)) / 1000

    @property
    def days_read(self) -> float:
        """Without its gaps."""
        return np.count_nonzero(~np.isnan(self.watts)) / STEPS_A_DAY


def side_by_side(demands: Mapping[str, Demand]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Every day that any rack has, and each rack's watts in all the steps of those days."""
    days = np.unique(np.concatenate([demand.days for demand in demands.values()]))
    return days, {name: demand.on(days).ravel() for name, demand in demands.items()}


def date_of(day: int) -> date:
    return FIRST_DAY + timedelta(int(day))
