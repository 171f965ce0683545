"""Answers a question, or reviews a plan, with or without a cluster. Adds `rests_on` to each plan."""

from collections.abc import Callable
from typing import Any

from inventory.sitefile.fields import Document
from optimizer.cluster.settings import has_cluster
from optimizer.site.reading import reading_once
from optimizer.solving.crew import ALONE, Crew
from planner.planning import bases, requests, room
from planner.planning.premises.statement import with_rests_on
from planner.planning.questions import SHARED_STUDIES, Question, answer_about_racks


@reading_once()
def review(document: Document, plan: Document) -> Document:
    """Any plan with its figures and its cluster worked out again, and `faults`: the rules that it breaks."""
    if has_cluster(document):
        from planner.planning import cluster_questions

        return _reviewed(document, cluster_questions.review(document, plan))
    from optimizer import jobs

    return _reviewed(document, jobs.review_plan(document, plan))


def _reviewed(document: Document, plan: Document) -> Document:
    """Whoever approves a plan acknowledges what it rests on, so the measured basis is part of that."""
    plan = with_rests_on(document, bases.with_basis(document, plan))
    if found := plan.get("measured"):
        sentences = [
            *found["warnings"],
            " ".join([found["basis"], *found["sentences"]]),
            *plan["rests_on"]["sentences"],
        ]
        return plan | {"rests_on": plan["rests_on"] | {"sentences": sentences}}
    return plan


@reading_once()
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
    if question.kind == "room":
        return room.answer(question.document, question.options or {}, control)
    if question.kind in SHARED_STUDIES:
        control["crew"] = crew
    if question.kind != "plan":
        return _found(question, control)
    document, stated = question.document, None
    seconds = question.time_limit * bases.STATED_SHARE * bases.is_measured(document)
    plan = _found(question, control | {"time_limit": question.time_limit - seconds})
    if seconds and not (should_stop and should_stop()):
        other = Question("plan", bases.on_stated_basis(document), seconds)
        stated = _found(other, control | {"time_limit": seconds, "on_progress": None})
    return with_rests_on(document, bases.with_basis(document, plan, stated))


def _found(question: Question, control: dict[str, Any]) -> Document:
    if question.kind in ("fabrics", "replay") or has_cluster(question.document):
        from planner.planning import cluster_questions

        return cluster_questions.answer(question, control)
    return answer_about_racks(question, control)


def do_step(step: Document, should_stop: Callable[[], bool] | None = None) -> Document:
    """Carries out a step that another worker's study has handed on."""
    from optimizer import jobs
    from optimizer.cluster.replay_report import play

    return dict(play(step, should_stop) if step["kind"] == "replay" else jobs.do_step(step, should_stop=should_stop))
