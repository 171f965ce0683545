"""The form, the answer and the holds."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from inventory.models import Site
from inventory.sitefile.problems import InputProblem, InvalidSite
from planner.accounts.access import Role, require, visible
from planner.decisions.approvals import sharing, spending
from planner.decisions.approvals.service import Refused
from planner.decisions.approvals.views import choices_sent
from planner.decisions.requests import asking, display, holds
from planner.decisions.requests.forms import HoldForm, OptionForm, RequestForm
from planner.decisions.requests.models import Hold
from planner.planning import requests
from planner.results import floor_plan
from planner.results.sections import PAGE_SIZE
from planner.runs import parts, surveys
from planner.runs.lookups import run_for, site_for
from planner.runs.models import Kind, Run, State
from planner.ui.forms import posted
from planner.ui.wording import in_words, sentence_of

REQUESTS_SHOWN, OPTIONS_SHOWN = 5, 3


def site_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    form = _form(request, [site], one_site=True)
    if form.is_valid():
        try:
            return redirect(asking.ask(request.user, site, form.asked(), form.cleaned_data.get("scenario")))
        except InvalidSite as error:
            _show_problems(form, list(error.problems))
    context = {"site": site, "form": form} | _lists(request, {"site": site})
    return render(request, "decisions/requests/site.html", context)


def any_site(request: HttpRequest) -> HttpResponse:
    sites = asking.require_sites(request.user) if request.method == "POST" else asking.sites_to_ask(request.user)
    form = _form(request, sites, one_site=False)
    if form.is_valid():
        runs, left_out = asking.ask_everywhere(request.user, form.asked())
        for site, problems in left_out.items():
            if runs:
                messages.warning(request, f"'{site.name}' was not asked. {in_words(problems[0])}")
            else:
                form.add_error(None, f"{site.name}: {in_words(problems[0])}")
        if runs:
            return redirect(f"{reverse('requests:answers')}?{urlencode({'run': [run.pk for run in runs]}, True)}")
    return render(request, "decisions/requests/any.html", {"form": form, "sites": sites} | _lists(request, {}))


def _form(request: HttpRequest, sites: list[Site], *, one_site: bool) -> RequestForm:
    """`?like=` names an earlier request to start from, and `?count=` another count."""
    like = _requests(request).filter(pk__in=_numbers(request, "like")).first()
    initial = RequestForm.initial_of(like.options) if like and like.options else {}
    if counts := _numbers(request, "count"):
        initial["count"] = counts[0]
    return RequestForm(posted(request), scenarios=asking.scenarios_of(sites), one_site=one_site, initial=initial)


def _numbers(request: HttpRequest, name: str) -> list[int]:
    return [int(text) for text in request.GET.getlist(name) if text.isascii() and text.isdigit() and len(text) < 18]


def _requests(request: HttpRequest) -> Any:
    return visible(request.user, Run.objects.filter(kind=Kind.REQUEST).select_related("site"))


def _lists(request: HttpRequest, only: dict[str, Site]) -> dict[str, Any]:
    """Those that are held come first."""
    found = visible(request.user, Hold.objects.filter(**only).select_related("site", "created_by"))
    ordered = found.defer("scenario", "racks").order_by(F("closed").desc(nulls_first=True), "until")
    page = Paginator(ordered, PAGE_SIZE).get_page(request.GET.get("page"))
    return {"page": page, "recent": _requests(request).filter(**only)[:REQUESTS_SHOWN]}


def _show_problems(form: RequestForm, problems: list[InputProblem]) -> None:
    own = {("support", "weight_kg"): "weight_kg", ("orders", "servers"): "servers", ("orders", "racks"): "count"}
    for problem in problems:
        field = "need_by" if problem.field == "need_by" else own.get((problem.table or "", problem.field or ""))
        is_shown = field != "weight_kg" or form.cleaned_data.get("what") == "rack:"
        if field and is_shown:
            form.add_error(field, sentence_of(problem))
        else:
            form.add_error(None, in_words(problem))


@require_safe
def answer_page(request: HttpRequest, pk: int) -> HttpResponse:
    return _answer(request, run_for(request, pk, kind=Kind.REQUEST))


def _answer(
    request: HttpRequest, run: Run, refusal: Refused | None = None, form: HoldForm | None = None
) -> HttpResponse:
    if request.headers.get("HX-Request") and not run.is_active:
        return HttpResponse(headers={"HX-Refresh": "true"})
    context: dict[str, Any] = {"run": run, "site": run.site, "refusal": refusal, "waiting": [run] * run.is_active}
    if run.state == State.DONE:
        answer = parts.load(run, "answer")
        context |= display.summary_of(run, answer)
        context["options"] = display.with_floors(display.options_of(run, answer), form)
    return render(request, "decisions/requests/answer.html", context)


@require_safe
def answers_page(request: HttpRequest) -> HttpResponse:
    """Of one request to several sites."""
    runs = list(_requests(request).filter(pk__in=_numbers(request, "run")).order_by("site__name", "pk"))
    if not runs:
        return redirect("requests:any")
    context: dict[str, Any] = {"first": runs[0], "waiting": [run for run in runs if run.is_active], "runs": runs}
    if request.headers.get("HX-Request") and not context["waiting"]:
        return HttpResponse(headers={"HX-Refresh": "true"})
    if not context["waiting"]:
        answers = {run: parts.load(run, "answer") for run in runs if run.state == State.DONE}
        found = [option for run, answer in answers.items() for option in display.options_of(run, answer)]
        # Each site's best is shown before any site's second.
        best = sorted(found, key=lambda o: (bool(o["moves"]), o["number"] > 1, o["gpus_lost"]))[:OPTIONS_SHOWN]
        context["options"] = display.with_floors(sorted(best, key=lambda o: (bool(o["moves"]), o["gpus_lost"])))
        context["outcomes"] = [(run, answers.get(run)) for run in runs]
    return render(request, "decisions/requests/answers.html", context)


@require_POST
def hold_option(request: HttpRequest, pk: int) -> HttpResponse:
    run, form = run_for(request, pk, kind=Kind.REQUEST), HoldForm(request.POST)
    if not form.is_valid():
        return _answer(request, run, None, form)
    values = form.cleaned_data
    try:
        return redirect(
            holds.hold(request.user, run, values["option"], purpose=values["purpose"], until=values["until"])
        )
    except Refused as refusal:
        return _answer(request, run, refusal, form)


@require_POST
def open_option(request: HttpRequest, pk: int) -> HttpResponse:
    run, form = run_for(request, pk, kind=Kind.REQUEST), OptionForm(request.POST)
    try:
        return redirect(asking.open_as_plan(request.user, run, form.cleaned_data["option"] if form.is_valid() else 0))
    except Refused as refusal:
        return _answer(request, run, refusal)


def _hold_for(request: HttpRequest, pk: int, role: Role) -> Hold:
    held = get_object_or_404(visible(request.user, Hold.objects.select_related("site")), pk=pk)
    require(request.user, role, held.site_id)
    return held


@require_safe
def hold_page(request: HttpRequest, pk: int) -> HttpResponse:
    return _hold_page(request, _hold_for(request, pk, Role.VIEWER))


def _hold_page(request: HttpRequest, held: Hold, refusal: Refused | None = None) -> HttpResponse:
    context: dict[str, Any] = {"hold": held, "site": held.site, "refusal": refusal}
    racks = list(held.racks.values())
    if held.is_held:
        places = holds.racks_of(held).values_list("pk", "hall__name", "row", "number")
        racks = [held.racks[str(pk)] | {"hall": hall, "row": row, "number": number} for pk, hall, row, number in places]
        halls = [hall["hall"] for hall in surveys.load(held.site, "overview")["halls"]]
        pieces = (surveys.load(held.site, f"hall/{halls.index(hall)}") for hall in sorted({r["hall"] for r in racks}))
        used = spending.usage(held.scenario, {"racks": racks, "moves": []})
        context |= {"floors": [floor_plan.draw(piece, []) for piece in pieces], "digest": holds.digest_of(held)}
        context |= {"costs": sharing.costs(Run(site=held.site), used), "gone": len(held.racks) - len(racks)}
    return render(request, "decisions/requests/hold.html", context | {"where": requests.where(racks)})


@require_POST
def release_hold(request: HttpRequest, pk: int) -> HttpResponse:
    def act(held: Hold) -> HttpResponse:
        holds.release(request.user, held)
        return redirect(held)

    return _change_hold(request, pk, act)


@require_POST
def approve_hold(request: HttpRequest, pk: int) -> HttpResponse:
    def act(held: Hold) -> HttpResponse:
        run = holds.approve(request.user, held, **choices_sent(request, held.site))
        return redirect("approvals:run", run.pk)

    return _change_hold(request, pk, act)


def _change_hold(request: HttpRequest, pk: int, act: Callable[[Hold], HttpResponse]) -> HttpResponse:
    held = _hold_for(request, pk, Role.PLANNER)
    try:
        return act(held)
    except Refused as refusal:
        return _hold_page(request, _hold_for(request, pk, Role.PLANNER), refusal)
