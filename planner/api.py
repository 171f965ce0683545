"""Hallplan's Python API. Every other module is internal.

Sites and plans are plain dicts, in the shape of the site file and the plan file. Nothing here needs a server, a
database or Django.
"""

import hashlib
import json
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

from inventory import intake
from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.cluster.plan_file import from_plan_file
from optimizer.jobs import Progress, Unplannable
from planner.exports import plan_files
from planner.planning.answering import answer, review
from planner.planning.premises.statement import with_rests_on
from planner.planning.questions import (
    DEFAULT_SECONDS,
    MOST_SECONDS,
    STUDIES,
    Question,
    planning_document,
    with_cluster_racks,
)

__all__ = [
    "InvalidSite",
    "Progress",
    "Unplannable",
    "advise",
    "check_plan",
    "load_site",
    "plan_site",
    "reach_target",
    "save_plan",
    "sweep_caps",
]


def load_site(path: str | Path, answers: Mapping[str, str] | None = None) -> Document:
    """Read and validate a site: JSON, a workbook, or a zip or folder of CSV files.

    `answers` say what the files do not, as `--answer` does. What is left out or assumed is given as a warning.
    """
    return intake.load_site(path, answers, lambda note: warnings.warn(note, stacklevel=4))


def plan_site(
    site: Document,
    *,
    time_limit: float = DEFAULT_SECONDS,
    start: Document | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Document:
    """The best checked plan of the site's scenario found in the time, or until `should_stop()` is true.

    `start` is an earlier plan to begin from. It need not fit the site as it now is.
    """
    previous = None if start is None else plan_files.placements(start)
    document = _prepared(site)
    plan = answer(Question("plan", document, _seconds(time_limit), previous), on_progress, should_stop)
    return plan | {"fingerprint": _fingerprint(document, plan)}


def check_plan(site: Document, plan: Document) -> list[str]:
    """A sentence for each rule that the plan's racks and moves break. No solver is involved."""
    return review(_prepared(site), plan_files.placements(plan))["faults"]


def advise(site: Document, plan: Document, *, time_limit: float = DEFAULT_SECONDS) -> Document:
    """The few upgrades that buy the most GPUs, each with a checked plan of the upgraded site."""
    document = _prepared(site)
    return answer(Question("advice", document, _seconds(time_limit), _base_of_study(document, plan)))


def reach_target(site: Document, plan: Document, gpus: int, *, time_limit: float = DEFAULT_SECONDS) -> Document:
    """A small set of upgrades with which the site takes this many new GPUs."""
    if gpus < 1 or gpus != int(gpus):
        raise ValueError("gpus must be a whole number above 0.")
    document = _prepared(site)
    return answer(Question("target", document, _seconds(time_limit), _base_of_study(document, plan), int(gpus)))


def sweep_caps(site: Document, *, time_limit: float = DEFAULT_SECONDS) -> Document:
    """GPUs and training throughput at each GPU power cap."""
    return answer(Question("caps", _prepared(site), _seconds(time_limit)))


def save_plan(site: Document, plan: Document, path: str | Path) -> None:
    """Write .json, .xlsx (layout), .zip (NetBox), .dxf or .html (floor). Raises ValueError for a broken rule."""
    write = plan_files.writer_for(Path(path))
    document = with_cluster_racks(resolve(validate(site)))
    plan_files.write_whole(Path(path), write(document, _checked(document, plan)))


def _base_of_study(document: Document, plan: Document) -> Document:
    """A result that says it has no plan has nothing to check, and is where the question of a target begins."""
    placed = plan_files.placements(plan)
    if plan.get("status") in ("infeasible", "unknown") and not (placed["racks"] or placed["moves"]):
        return plan
    return _checked(document, plan)


def _checked(document: Document, plan: Document) -> Document:
    """Raises InvalidSite if it is no plan, and ValueError if it breaks a rule."""
    plan_files.placements(plan)
    plan = from_plan_file(plan)
    reviewed = review(document, plan)
    if reviewed["faults"]:
        raise ValueError(f"The plan breaks a rule. {' '.join(reviewed['faults'])}")
    # A bound, a status or a study holds only for the site and the plan that it was found for.
    return with_rests_on(document, plan) if plan.get("fingerprint") == _fingerprint(document, plan) else reviewed


def _fingerprint(document: Document, plan: Document) -> str:
    own = {key: value for key, value in plan.items() if key not in ("fingerprint", *STUDIES)}
    return hashlib.sha256(json.dumps([document, own], sort_keys=True).encode()).hexdigest()


def _prepared(site: Document) -> Document:
    return planning_document(validate(site))


def _seconds(time_limit: float) -> float:
    if not 0 < time_limit <= MOST_SECONDS:
        raise ValueError(f"time_limit must be above 0 and at most {MOST_SECONDS:,} seconds.")
    return time_limit
