"""Answers a question, or reviews a plan, with or without a cluster. Adds `rests_on` to each plan."""

from collections.abc import Callable
from typing import Any

from inventory.sitefile.fields import Document
from optimizer.cluster.settings import has_cluster
from optimizer.solving.crew import ALONE, Crew
from planner.planning import requests
from planner.planning.premises.statement import with_rests_on
from planner.planning.questions import SHARED_STUDIES, Question, answer_about_racks


def review(document: Document, plan: Document) -> Document:
    """Any plan with its figures and its cluster worked out again, and `faults`: the rules that it breaks."""
    if has_cluster(document):
        from planner.planning import cluster_questions

        return with_rests_on(document, cluster_questions.review(document, plan))
    from optimizer import jobs

    return with_rests_on(document, jobs.review_plan(document, plan))


def answer(
    question: Question,
    on_progress: Callable[[Any], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    crew: Crew = ALONE,
) -> Document:
    control: dict[str, Any] = {
        "time_limit": question.time_limit,
        "on_progress": on_progress,
        "should_stop": should_stop,
    }
    if question.kind == "request":
        return requests.answer(question.document, control)
    if question.kind in SHARED_STUDIES:
        control["crew"] = crew
    if question.kind in ("fabrics", "replay") or has_cluster(question.document):
        from planner.planning import cluster_questions

        found = cluster_questions.answer(question, control)
    else:
        found = answer_about_racks(question, control)
    return with_rests_on(question.document, found) if question.kind == "plan" else found


def do_step(step: Document, should_stop: Callable[[], bool] | None = None) -> Document:
    """Carries out a step that another worker's study has handed on."""
    from optimizer import jobs
    from optimizer.cluster.replay_report import play

    return dict(play(step, should_stop) if step["kind"] == "replay" else jobs.do_step(step, should_stop=should_stop))
