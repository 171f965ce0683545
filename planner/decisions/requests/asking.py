"""Queues a request on one site or several, and turns an option of its answer into a plan."""

from collections.abc import Iterable
from functools import partial

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from inventory.models import Site
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.problems import InputProblem, InvalidSite
from planner.accounts.access import Role, Visitor, holding, require
from planner.decisions.approvals.service import Refused
from planner.history import log
from planner.planning import answering, requests
from planner.planning.premises.statement import qualified
from planner.planning.scenarios import is_what_if
from planner.runs import parts
from planner.runs.locks import keeping_site
from planner.runs.models import Kind, Run, State
from planner.runs.service import queue_plan
from planner.runs.slices import headline_figures, slices
from planner.sites import importing
from planner.sites.readings.store import resolved
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios

# Only a request that first fit cannot place comes near it.
SECONDS = 20


def sites_to_ask(user: Visitor) -> list[Site]:
    return list(holding(user, Role.PLANNER, Site.objects.order_by("name", "pk"), "pk"))


def require_sites(user: Visitor) -> list[Site]:
    if not (sites := sites_to_ask(user)):
        raise PermissionDenied("This needs the planner role on a site. Ask one of the site's administrators.")
    return sites


def scenarios_of(sites: Iterable[Site]) -> dict[int, Record]:
    """By id, the one that was saved last first. What-ifs follow all others."""
    edits = load_scenarios(Scenario.objects.filter(site__in=sites).order_by("-updated", "-pk"))
    records = {edit.head.pk or 0: edit.document() for edit in edits}
    return dict(sorted(records.items(), key=lambda each: is_what_if(each[1])))


def ask(user: Visitor, site: Site, asked: Record, scenario_id: int | None = None) -> Run:
    """The rules are those of that scenario, or else of the first that has what is asked for. Raises InvalidSite."""
    require(user, Role.PLANNER, site.pk)
    revision, today = site.revision, timezone.localdate().isoformat()
    if asked.get("need_by", today) < today:
        raise InvalidSite([InputProblem(field="need_by", message="The need-by date has passed.", remedy="")])
    stored = [record for pk, record in scenarios_of([site]).items() if scenario_id in (None, pk)]
    rules = next((record for record in stored if requests.offers(record, asked)), {})
    for kind in ("build", "lineup", "support"):
        if kind in asked and not rules:
            lacking = "That scenario has no" if scenario_id else "No scenario of the site has a"
            message = f"{lacking} {'support rack' if kind == 'support' else kind} '{asked[kind]}' to place."
            raise InvalidSite([InputProblem(field=kind, message=message, remedy="")])
    document = requests.document_for(importing.export(site), rules, asked, today, partial(resolved, site))
    title = requests.title_of(document["scenario"]["orders"][0])
    options = asked | ({"scenario": scenario_id} if scenario_id else {})
    fields = {"scenario_name": title, "site_revision": revision, "time_limit": SECONDS, "options": options}
    return queue_plan(user, document, None, site_id=site.pk, kind=Kind.REQUEST, **fields)


def ask_everywhere(user: Visitor, asked: Record) -> tuple[list[Run], dict[Site, list[InputProblem]]]:
    """On each site that the user plans. Also says why any site could not be asked."""
    runs, left_out = [], {}
    for site in require_sites(user):
        try:
            runs.append(ask(user, site, asked))
        except InvalidSite as error:
            left_out[site] = list(error.problems)
    return runs, left_out


def option_of(request: Run, number: int) -> Record:
    """They count from 1."""
    options = parts.load(request, "answer")["options"] if request.state == State.DONE else []
    if not 1 <= number <= len(options):
        raise Refused(f"Request {request.pk} has no option {number}.")
    return options[number - 1]


def open_as_plan(user: Visitor, request: Run, number: int) -> Run:
    """A run like any other, with its workbook, drills, hand edits and approval."""
    require(user, Role.PLANNER, request.site_id)
    option, document = option_of(request, number), parts.load(request, "input")
    scenario = document["scenario"]
    document["scenario"] = scenario | {"max_moves": max(scenario.get("max_moves", 0), len(option["moves"]))}
    plan = answering.review(document, option)
    if faults := plan.pop("faults"):
        raise Refused("The option does not pass the check.", faults)
    origin = f"option {number} of request {request.pk}"
    return store_plan(user, request.site, request.site_revision, document, plan, origin)


def store_plan(user: Visitor, site: Site, revision: int, document: Document, plan: Document, origin: str) -> Run:
    """`plan` has passed the check. The run belongs to no scenario, as it is no answer to any."""
    title = requests.title_of(document["scenario"]["orders"][0])
    headline = qualified(f"{title}, from {origin}. The plan keeps every rule.", plan)
    plan = plan | dict.fromkeys(("first_fit_gpus", "seconds", "solver", "ended")) | {"headline": headline}
    pieces = parts.packed(slices(document, plan) | {"input": document, "answer": plan}, site_id=site.pk)
    now = timezone.now()
    with keeping_site(site.pk):
        run = Run.objects.create(
            **{"site": site, "site_revision": revision, "scenario_name": title, "time_limit": SECONDS},
            **{"state": State.DONE, **headline_figures(document, plan)},
            **{"started": now, "finished": now, "heartbeat": now},
            created_by=user if isinstance(user, User) else None,
        )
        parts.attach(pieces, run)
        log.record("plan", f"Saved {origin} as run {run.pk}", site=site, link=run.get_absolute_url())
    return run
