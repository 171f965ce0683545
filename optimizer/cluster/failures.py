"""Failure modes and their rates: the published defaults, a fit to a site's own incidents, and what they cost."""

import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from scipy.special import gammaincinv

from optimizer.cluster.goodput import (
    GPUS_PER_NODE,
    Recovery,
    daly_interval,
    minutes_between_failures,
    share_waiting,
    spares_needed,
)
from optimizer.cluster.settings import DEFAULT_MODES, FailureMode, Failures, read, scenario_of
from optimizer.site.hardware import Record
from optimizer.site.words import counted

DEFAULT_SAVE_SECONDS = 60
LARGEST_CHARTED_JOB = 500_000


@dataclass(frozen=True)
class Reliability:
    """A scenario's failure modes, early life included, and its way of recovering."""

    settings: Failures
    modes: tuple[FailureMode, ...]
    recovery: Recovery

    def mean_in_repair(self, gpus: float) -> float:
        return gpus / GPUS_PER_NODE * sum(mode.rate / 1000 * mode.repair_hours / 24 for mode in self.modes)

    def spares(self, gpus: float) -> int:
        return spares_needed(self.mean_in_repair(gpus), self.settings.spare_confidence)

    def share_waiting(self, gpus: float, spares: int) -> float:
        return share_waiting(self.mean_in_repair(gpus), spares)


def save_seconds(settings: Failures, write_seconds: float | None) -> float:
    return settings.save_seconds or (settings.pause_seconds + write_seconds if write_seconds else DEFAULT_SAVE_SECONDS)


def read_reliability(document: Record, write_seconds: float | None = None) -> Reliability:
    scenario = scenario_of(document)
    settings = read(Failures, scenario.get("failures", {}))
    modes = [read(FailureMode, record) for record in scenario.get("failure_modes", ())] or DEFAULT_MODES
    aged = tuple(replace(mode, rate=mode.rate * settings.early_life_factor) for mode in modes)
    recovery = Recovery(
        rate=sum(mode.rate for mode in aged),
        save=save_seconds(settings, write_seconds) / 60,
        detect=settings.detect_minutes,
        reschedule=settings.reschedule_minutes,
        restart=settings.restart_minutes,
        fixed_interval=settings.checkpoint_minutes,
    )
    return Reliability(settings, aged, recovery)


def describe_failures(reliability: Reliability, gpus: int) -> dict[str, Any]:
    """What failures cost a job of this size."""
    recovery = reliability.recovery
    between, shares = minutes_between_failures(gpus, recovery.rate), recovery.shares(gpus)
    gains = {name: better.goodput(gpus) for name, better in recovery.improvements().items()}
    return {
        "job_gpus": gpus,
        "rate": recovery.rate,
        "hours_between_interruptions": between / 60 if recovery.rate else None,
        "checkpoint_minutes": recovery.interval(gpus) if recovery.rate or recovery.fixed_interval else None,
        "best_checkpoint_minutes": daly_interval(between, recovery.save) if recovery.rate else None,
        "save_seconds": recovery.save * 60,
        "goodput": shares["training"],
        "time_shares": shares,
        "mean_in_repair": reliability.mean_in_repair(gpus),
        "spare_servers": reliability.spares(gpus),
        "spare_confidence": reliability.settings.spare_confidence,
        "improvements": [
            {"change": name, "goodput": goodput, "gain": goodput - shares["training"]}
            for name, goodput in sorted(gains.items(), key=lambda pair: -pair[1])
        ],
        "modes": [
            asdict(mode) | {"per_day": gpus / GPUS_PER_NODE * mode.rate / 1000}
            for mode in sorted(reliability.modes, key=lambda mode: -mode.rate)
        ],
        "curve": [{"gpus": size, "goodput": recovery.goodput(size)} for size in _charted_sizes(gpus)],
    }


def with_idle_servers(reliability: Reliability, failures: Record, idle: int) -> dict[str, Any]:
    """Adds what it costs the job to have only so many servers to spare."""
    gpus, wanted, changes = failures["job_gpus"], failures["spare_servers"], list(failures["improvements"])
    waiting = reliability.share_waiting(gpus, idle)
    if idle < wanted:
        gain = failures["goodput"] * (waiting - reliability.share_waiting(gpus, wanted))
        changes.append({"change": f"Keep {counted(wanted, 'hot spare')}", "goodput": failures["goodput"], "gain": gain})
        changes.sort(key=lambda change: -change["gain"])
    return {**failures, "idle_servers": idle, "repair_wait": waiting, "improvements": changes}


def _charted_sizes(gpus: int) -> list[int]:
    sizes = {round(2 ** (half / 2) / 8) * 8 for half in range(16, 38)}
    return sorted({*sizes, gpus, LARGEST_CHARTED_JOB})


class Incident(NamedTuple):
    mode: str
    times: int = 1
    repair_hours: float | None = None


class FittedMode(NamedTuple):
    name: str
    incidents: int
    rate: float
    low: float
    high: float
    repair_hours: float | None  # the mean of the incidents that give one


def mode_key(name: str) -> str:
    """Names that differ only in case, Unicode form or a full stop are one mode."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def fit_modes(incidents: Iterable[Incident], *, gpus: int, days: float, confidence: float) -> list[FittedMode]:
    """Each mode's rate, commonest first."""
    by_mode: dict[str, list[Incident]] = defaultdict(list)
    for incident in incidents:
        by_mode[mode_key(incident.mode)].append(incident)
    fits = (fit_rate(each[0].mode, each, gpus=gpus, days=days, confidence=confidence) for each in by_mode.values())
    return sorted(fits, key=lambda fit: -fit.incidents)


def fit_rate(name: str, incidents: Sequence[Incident], *, gpus: int, days: float, confidence: float) -> FittedMode:
    """A Poisson rate with its exact (Garwood) interval."""
    exposure, tail = gpus / GPUS_PER_NODE * days / 1000, (1 - confidence) / 2
    count = sum(incident.times for incident in incidents)
    low = float(gammaincinv(count, tail)) if count else 0.0
    high = float(gammaincinv(count + 1, 1 - tail))
    timed = [(each.repair_hours, each.times) for each in incidents if each.repair_hours is not None and each.times]
    repair = statistics.fmean([hours for hours, _ in timed], [times for _, times in timed]) if timed else None
    return FittedMode(name, count, count / exposure, low / exposure, high / exposure, repair)
