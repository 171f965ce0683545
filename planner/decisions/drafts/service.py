"""Every change to a draft. `revision` is that of the draft which the planner was looking at."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from inventory.sitefile.fields import Document
from optimizer.site.words import counted
from planner.accounts.access import Role, Visitor, require
from planner.decisions.drafts.base_plan import base_plan_of
from planner.decisions.drafts.edited_plan import EditedPlan
from planner.decisions.drafts.edits import Edit, Impossible, step_for
from planner.decisions.drafts.models import Draft
from planner.history import log
from planner.planning import answering
from planner.planning.premises.statement import qualified
from planner.runs import parts
from planner.runs.models import Run, State
from planner.runs.service import queue_plan
from planner.runs.slices import headline_figures, slices

FAULTS_KEPT = 200
OVERTAKEN = "The draft was changed in another window, so nothing was done. This is how it stands now."


class Refused(Exception):
    """The edit would make a valid plan break a rule."""

    def __init__(self, sentence: str, faults: list[str]) -> None:
        super().__init__(sentence)
        self.faults = faults


def draft_of(run: Run) -> Draft:
    """Unsaved until its first edit."""
    return Draft.objects.filter(run=run).first() or Draft(run_id=run.pk)


def edited_plan_of(run: Run, draft: Draft) -> EditedPlan:
    return EditedPlan(base_plan_of(run), draft.history)


def edit(user: Visitor, run: Run, revision: int, change: Edit, *, anyway: bool = False) -> None:
    """A draft that already breaks a rule takes any edit, since the way back to a valid plan may be several."""
    draft = _opened(user, run, revision)
    edited = edited_plan_of(run, draft)
    step = step_for(edited, change)
    edited.apply(step)
    faults = edited.faults()
    if faults and not draft.faults and not anyway:
        raise Refused(step["sentence"], faults[:FAULTS_KEPT])
    _store(user, draft, steps=[*draft.history, step], done=draft.done + 1, faults=faults[:FAULTS_KEPT])


def travel(user: Visitor, run: Run, revision: int, steps: int) -> None:
    """Undo with -1, and redo with 1."""
    draft = _opened(user, run, revision)
    if not 0 <= (done := draft.done + steps) <= len(draft.steps):
        raise Impossible(f"There is nothing to {'undo' if steps < 0 else 'redo'}.")
    _store(user, draft, done=done, faults=EditedPlan(base_plan_of(run), draft.steps[:done]).faults()[:FAULTS_KEPT])


def discard(user: Visitor, run: Run, revision: int) -> None:
    _store(user, _opened(user, run, revision), steps=[], done=0, faults=[])


def save_version(user: Visitor, run: Run, revision: int) -> Run:
    """A new run holds the edited plan, once the full check has passed it. The draft starts afresh."""
    draft = _opened(user, run, revision)
    if not draft.done:
        raise Impossible("Nothing has been edited yet.")
    edited = edited_plan_of(run, draft)
    document = edited.document()
    plan = answering.review(document, edited.records())
    if faults := plan.pop("faults"):
        _store(user, draft, faults=faults[:FAULTS_KEPT])
        raise Impossible("The draft breaks a rule, so it was not saved as a version.")
    plan |= _verdict(plan, run, draft)
    pieces = parts.packed(slices(document, plan) | {"input": document, "answer": plan}, site_id=run.site_id)
    now = timezone.now()
    with transaction.atomic():
        _store(user, draft, steps=[], done=0, faults=[])
        version = Run.objects.create(
            **_origin(run),
            **{"state": State.DONE, "edited_from": run.pk, **headline_figures(document, plan)},
            **{"started": now, "finished": now, "heartbeat": now},
            time_limit=run.time_limit,
            created_by=user if isinstance(user, User) else None,
        )
        parts.attach(pieces, version)
        summary = f"Saved {counted(draft.done, 'hand edit')} of run {run.pk} as run {version.pk}"
        gpus = {"before": {"gpus": run.gpus}, "after": {"gpus": version.gpus}}
        log.record("plan", summary, site=run.site, link=version.get_absolute_url(), **gpus)
    return version


def optimize_rest(user: Visitor, run: Run, revision: int, *, time_limit: float) -> Run:
    """Plans the run's own input again around the pinned racks. The scenario and the draft are left as they are."""
    edited = edited_plan_of(run, _opened(user, run, revision))
    if not edited.pins:
        raise Impossible("Pin the racks that must stay first. Everything else is planned anew.")
    return queue_plan(user, edited.document(), edited.records(), time_limit=time_limit, **_origin(run))


def _origin(run: Run) -> Document:
    return {name: getattr(run, name) for name in ("site_id", "scenario_id", "scenario_name", "site_revision")}


def _verdict(plan: Document, run: Run, draft: Draft) -> Document:
    headline = f"{counted(plan['gpus'], 'new GPU')}, edited by hand. It keeps every rule, and more may fit."
    note = f"Made with {counted(draft.done, 'hand edit')} from run {run.pk}, which has {counted(run.gpus or 0, 'GPU')}."
    unsolved = dict.fromkeys(("first_fit_gpus", "seconds", "solver", "ended"))
    return unsolved | {"headline": qualified(headline, plan), "notes": [note, *plan["notes"]]}


def _opened(user: Visitor, run: Run, revision: int) -> Draft:
    require(user, Role.PLANNER, run.site_id)
    if not run.has_plan:
        raise Impossible(f"Run {run.pk} has no plan to edit.")
    draft = draft_of(run)
    if draft.revision != revision:
        raise Impossible(OVERTAKEN)
    return draft


def _store(user: Visitor, draft: Draft, **fields: object) -> None:
    """The row outlives a discard or a save, so that a revision is never used twice."""
    fields |= {"revision": draft.revision + 1, "updated_by": user if isinstance(user, User) else None}
    with transaction.atomic():
        if draft.pk is None:
            Draft.objects.get_or_create(run_id=draft.run_id)
        if not Draft.objects.filter(run_id=draft.run_id, revision=draft.revision).update(**fields):
            raise Impossible(OVERTAKEN)
