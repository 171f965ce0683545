"""The questions that can be asked of a site, for runs, the command line and the Python API alike. Needs no Django."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.resolution import resolve
from optimizer.cluster.settings import Unbuildable, has_cluster

# `resolve`, or one that also knows the site's meter readings.
Resolving = Callable[[Document], Document]

DEFAULT_SECONDS = 30
MOST_SECONDS = 86_400
# Their answers are attached to a plan under these keys.
STUDIES = ("advice", "target", "caps", "retire", "fabrics", "replay", "slips")
# These are made of steps that other workers can take.
SHARED_STUDIES = ("advice", "caps", "replay", "slips")
# The kind of a question whose document is one such step.
STEP = "step"
STATUSES_WITH_A_PLAN = ("optimal", "feasible")


@dataclass(frozen=True)
class Question:
    """`plan` is the plan to start from or, for a study, the plan to improve on."""

    kind: str
    document: Document
    time_limit: float
    plan: Document | None = None
    target_gpus: int | None = None
    options: dict[str, Any] | None = None


def seeks_gpus(plan: Document) -> bool:
    """Under any other objective, a plan's `bound` and its proof say nothing of how many GPUs the site could take."""
    return (plan.get("objective") or {}).get("name", "gpus") == "gpus"


def require_builds(site: Document) -> None:
    if not site.get("scenario", {}).get("builds"):
        remedy = "Give it a scenario with at least one build: a server profile in a rack type."
        raise InvalidSite([InputProblem(table="builds", message="The site has nothing to plan.", remedy=remedy)])


def planning_document(site: Document, resolving: Resolving = resolve) -> Document:
    """What the optimizer takes, from a validated site. Raises InvalidSite if the site cannot be planned as it is."""
    require_builds(site)
    return with_cluster_racks(resolving(site))


def with_cluster_racks(resolved: Document) -> Document:
    """Adds the support rules for the scenario's fabric and storage. Raises InvalidSite if they cannot be built."""
    if not has_cluster(resolved):
        return resolved
    from optimizer.cluster.support import with_support

    try:
        return with_support(resolved)
    except Unbuildable as error:
        raise InvalidSite([InputProblem(table="scenario", message=str(error), remedy="")]) from error


def answer_about_racks(question: Question, control: dict[str, Any]) -> Document:
    # Imported here, so that pages and commands which only name these questions do not load the solver.
    from optimizer import jobs

    match question:
        case Question(kind="plan"):
            return jobs.plan_site(question.document, previous=question.plan, **control)
        case Question(kind="advice", plan=dict(plan)):
            return jobs.advise(question.document, plan, **control)
        case Question(kind="target", plan=dict(plan), target_gpus=int(gpus)):
            return jobs.reach_target(question.document, plan, gpus, **control)
        case Question(kind="retire", plan=dict(plan)):
            return jobs.advise_retirements(question.document, plan, **control)
        case Question(kind="slips", plan=dict(plan), options=dict(options)):
            return jobs.study_slips(question.document, plan, **options, **control)
        case Question(kind="caps"):
            return jobs.sweep_caps(question.document, **control)
    raise ValueError(f"The question '{question.kind}' is unknown, or lacks its plan or target.")
