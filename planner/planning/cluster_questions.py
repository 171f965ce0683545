"""Puts questions about a scenario with a cluster to the optimizer, with the floor's coordinates. Needs no Django."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from inventory.sitefile.catalogue import understated_switches
from inventory.sitefile.fields import Document
from inventory.sitefile.geometry import position_centres
from optimizer import jobs
from optimizer.cluster.comparison import compare_fabrics
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.plan_file import from_plan_file
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.planning import plan_cluster
from optimizer.cluster.replay_report import replay_jobs
from optimizer.cluster.review import review_cluster, with_fabric_checked
from optimizer.cluster.settings import Unbuildable
from optimizer.cluster.support import document_of
from optimizer.site.reading import read_plan
from planner.planning.cluster_plans import planned_cluster, rack_names
from planner.planning.questions import Question, answer_about_racks


def answer(question: Question, control: dict[str, Any]) -> Document:
    document, name_racks = question.document, partial(rack_names, question.document)
    centres = position_centres(document)
    plan_site: Callable[..., Document] = partial(plan_cluster, centres=centres, name_racks=name_racks, **control)
    question = replace(question, plan=question.plan and from_plan_file(question.plan))
    try:
        match question:
            case Question(kind="plan"):
                return _with_switch_notes(document, plan_site(document, previous=question.plan))
            case Question(kind="fabrics", plan=dict(plan)):
                return compare_fabrics(document, plan, plan_site, question.time_limit)
            case Question(kind="replay", plan=dict(plan)):
                options: dict[str, Any] = question.options or {}
                return replay_jobs(planned_cluster(document, plan), **control, **options)
        return _study(question, control)
    except Unbuildable as error:
        raise jobs.Unplannable(str(error)) from error


def _study(question: Question, control: dict[str, Any]) -> Document:
    """Upgrades and power caps are studied under the fabric's support rules."""
    document = dict(document_of(question.document, question.plan or {}))
    study = answer_about_racks(replace(question, document=document), control)
    if "plan" in study.get("replanned", ()):
        return study | {"replanned": with_fabric_checked(_cluster(document, {}), study["replanned"])}
    if "upgrades" not in study:
        return study
    cluster = _cluster(document, {})
    return study | {"upgrades": [with_fabric_checked(cluster, upgrade) for upgrade in study["upgrades"]]}


def _cluster(document: Document, plan: Document) -> PlannedCluster:
    return PlannedCluster.of(Fleet(document, jobs.problem_of(document), read_plan(plan)), position_centres(document))


def review(document: Document, plan: Document) -> Document:
    try:
        return _with_switch_notes(document, review_cluster(_cluster(document, plan), partial(rack_names, document)))
    except Unbuildable as error:
        raise jobs.Unplannable(str(error)) from error


def _with_switch_notes(document: Document, plan: Document) -> Document:
    used = {model["name"] for model in plan.get("fabric", {}).get("switch_models", ())}
    notes = list(understated_switches(model for model in document.get("switch_models", ()) if model["name"] in used))
    return plan | {"notes": [*notes, *plan["notes"]]} if notes else plan
