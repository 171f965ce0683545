"""The preview of a user's upload of readings."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from inventory.files.asking import counted
from planner.accounts.access import Role
from planner.imports import progress
from planner.imports.readings import service
from planner.results.measured.forms import AnswersForm, FilesForm
from planner.results.measured.views import page
from planner.runs.lookups import site_for
from planner.sites.readings import store
from planner.sites.readings.models import ReadingsUpload

RACKS_SHOWN = 200


@require_POST
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    site, form = site_for(request, pk), FilesForm(request.POST, request.FILES)
    if not form.is_valid():
        return page(request, site, form)
    service.start(cast(User, request.user), site, form.cleaned_data["file"])
    return redirect("meters:preview", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    upload = service.upload_of(request.user, site)
    if upload and upload.is_busy:
        seconds = int((timezone.now() - upload.requested).total_seconds())
        busy = {"site": site, "upload": upload, "seconds": seconds, **progress.current(upload.progress_key)}
        return render(request, "results/measured/preview.html", busy)
    if "HX-Request" in request.headers:
        return HttpResponse(headers={"HX-Refresh": "true"})
    if upload is None:
        return redirect("meters:site", pk)
    if upload.state == upload.State.IMPORTED:
        messages.success(request, f"Imported the readings of {counted(len(upload.report['racks']), 'rack')}.")
        return redirect("meters:site", pk)
    form = AnswersForm(upload)
    if request.method == "POST":
        _go_on(request, upload)
        return redirect("meters:preview", pk)
    racks = upload.report.get("racks", [])
    context = {"site": site, "upload": upload, "report": upload.report, "form": form, "racks": racks[:RACKS_SHOWN]}
    return render(request, "results/measured/preview.html", context | {"has_readings": store.rows_of(site).exists()})


def _go_on(request: HttpRequest, upload: ReadingsUpload) -> None:
    """Only what was previewed is ever imported."""
    form = AnswersForm(upload, request.POST)
    if "discard" in request.POST:
        upload.delete()
    elif request.POST.get("attempt") != f"{upload.pk}.{upload.attempt}" or not form.is_valid():
        messages.warning(request, "That page was out of date, so nothing was done. This is the latest preview.")
    else:
        is_same = set(form.changed_data) <= {"replace"}
        if "import" in request.POST and not is_same:
            messages.info(request, "You changed some answers, so here is the new preview. Nothing is imported yet.")
        changes = {"answers": form.answers(), "replace": form.cleaned_data["replace"]}
        service.request_work(upload, applying="import" in request.POST and is_same, **changes)
