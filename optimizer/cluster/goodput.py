"""The share of a job's time that trains the model, when failures arrive at random. All times are in minutes."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

from scipy.special import pdtr

# Rates are quoted for servers of this size, and scale with GPUs for any other.
GPUS_PER_NODE = 8
MINUTES_PER_DAY = 1440
# Beyond this exponent a job makes no progress to any number of decimals, and exp() would soon overflow.
_HOPELESS = 200


def minutes_between_failures(gpus: float, rate: float) -> float:
    """M = 1 / (N r), for a rate in interruptions per 1,000 node-days."""
    per_day = gpus / GPUS_PER_NODE * rate / 1000
    return MINUTES_PER_DAY / per_day if per_day else math.inf


def young_interval(between: float, save: float) -> float:
    return math.sqrt(2 * save * between)


def daly_interval(between: float, save: float) -> float:
    if save >= 2 * between or math.isinf(between):
        return between
    x = save / (2 * between)
    return young_interval(between, save) * (1 + math.sqrt(x) / 3 + x / 9) - save


@dataclass(frozen=True)
class Recovery:
    """How often jobs fail, and what each failure and checkpoint costs."""

    rate: float
    save: float
    detect: float
    reschedule: float
    restart: float
    fixed_interval: float | None = None

    def interval(self, gpus: float) -> float:
        """The training time between two checkpoints."""
        return self.fixed_interval or daly_interval(minutes_between_failures(gpus, self.rate), self.save)

    def shares(self, gpus: float) -> dict[str, float]:
        """Daly's full model, split by where the time goes. A failure during recovery starts recovery again."""
        between, interval = minutes_between_failures(gpus, self.rate), self.interval(gpus)
        if math.isinf(between):
            saving = self.save / (interval + self.save)
            idle = dict.fromkeys(("lost_work", "detection", "rescheduling", "restart"), 0.0)
            return {"training": 1 - saving, "saving": saving, **idle}

        def grown(minutes: float) -> float:
            return math.expm1(min(minutes / between, _HOPELESS))

        failures = grown(interval + self.save)  # for each checkpoint that is written
        times = {
            "training": interval,
            "saving": self.save,
            "lost_work": max(0.0, between * failures - interval - self.save),
            "detection": failures * between * grown(self.detect) * (1 + grown(self.reschedule + self.restart)),
            "rescheduling": failures * between * grown(self.reschedule) * (1 + grown(self.restart)),
            "restart": failures * between * grown(self.restart),
        }
        total = sum(times.values())
        return {name: time / total for name, time in times.items()}

    def goodput(self, gpus: float) -> float:
        return self.shares(gpus)["training"]

    def improvements(self) -> dict[str, "Recovery"]:
        """The same with one thing halved, by the change's name."""
        changes = {
            "Halve the failure rate": replace(self, rate=self.rate / 2),
            "Halve the time to save a checkpoint": replace(self, save=self.save / 2),
            "Halve the time to detect a failure": replace(self, detect=self.detect / 2),
            "Halve the time to reschedule": replace(self, reschedule=self.reschedule / 2),
            "Halve the time to restart": replace(self, restart=self.restart / 2),
        }
        if self.fixed_interval:
            changes["Checkpoint at the best interval"] = replace(self, fixed_interval=None)
        return changes


def spares_needed(mean_in_repair: float, confidence: float) -> int:
    """The smallest pool that covers the servers in repair with this probability: a Poisson quantile."""
    pools = range(math.ceil(mean_in_repair + 10 * math.sqrt(mean_in_repair) + 40))
    return bisect_left(pools, confidence, key=lambda spares: pdtr(spares, mean_in_repair))


def share_waiting(mean_in_repair: float, spares: int) -> float:
    """The share of a job's time in which more servers are in repair than it has spares.

    Nothing fails while the job waits, so this is Erlang's loss formula, which holds for any spread of repair times.
    """
    share = 1.0
    for places in range(1, spares + 2):
        share = mean_in_repair * share / (places + mean_in_repair * share)
        if share < 1e-12:
            return 0.0
    return share
