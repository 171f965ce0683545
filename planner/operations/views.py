"""The health check for machines, and the status page for people."""

from collections import Counter
from importlib import metadata

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from planner.accounts import access
from planner.imports.models import Upload
from planner.runs import status
from planner.runs.models import ACTIVE, Run, State, Step
from planner.workers import queues

RUNS_SHOWN = 50


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """Open to all, so it gives no name, address or error text. `?check=` narrows what decides the status code."""
    now = status.look()
    wanted = request.GET.getlist("check") or list(now.checks)
    if set(wanted) - set(now.checks):
        return JsonResponse({"detail": f"`check` must be one of: {', '.join(now.checks)}."}, status=400)
    healthy = all(now.checks[name] for name in wanted)
    body = {
        "status": "ok" if healthy else "failing",
        "database": "down" if now.database_error else "ok",
        "broker": "down" if now.broker_error else "ok",
        "workers": None if now.database_error else len(now.workers),
        "queue": {"queued": now.queued, "running": now.running},
    }
    return JsonResponse(body, status=200 if healthy else 503)


@require_safe
def status_page(request: HttpRequest) -> HttpResponse:
    now = status.look()
    working = [
        Run.objects.filter(state=State.RUNNING),
        Step.objects.filter(state=State.RUNNING),
        Upload.objects.filter(state=Upload.State.WORKING),
    ]
    busy = Counter(name for jobs in working for name in jobs.values_list("worker", flat=True))
    active = access.visible(request.user, Run.objects.filter(state__in=ACTIVE).select_related("site"))
    runs = list(active.order_by("-state", "pk")[:RUNS_SHOWN])
    context = {
        "status": now,
        "version": metadata.version("hallplan"),
        "database": connection.display_name,
        "broker": "Embedded" if queues.is_embedded() else "Redis",
        "workers": [(worker, busy[worker.name]) for worker in now.workers],
        "runs": runs,
        "others": max(0, (now.queued or 0) + (now.running or 0) - len(runs)),
    }
    if access.allowed(request.user, access.Role.ADMINISTRATOR):
        context["places"] = {"database": status.database_place(), "broker": status.broker_place()}
    return render(request, "operations/status.html", context)
