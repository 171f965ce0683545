"""The upload page and its preview."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from inventory.files.archives import megabytes
from inventory.files.template import template_workbook
from inventory.models import Site
from inventory.sitefile import sizes
from planner.accounts import access
from planner.imports import progress, service
from planner.imports.forms import AnswersForm, UploadForm
from planner.imports.models import Upload
from planner.imports.summary import counts, differences, gathered, sentence
from planner.ui.downloads import attachment


@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    access.require_importer(user)
    sites = _sites(request)
    form = UploadForm(sites=sites, initial={"site": request.GET.get("site")})
    if request.method == "POST":
        form = UploadForm(request.POST, request.FILES, sites=sites)
        if form.is_valid():
            site = form.cleaned_data["site"]
            access.require(user, access.Role.PLANNER, site and site.pk)
            return redirect(service.start_upload(user, form.cleaned_data["files"], site))
    context = {
        "form": form,
        "unfinished": user.uploads.exclude(state=Upload.State.IMPORTED).defer("report").order_by("-pk")[:10],
        "largest": megabytes(sizes.MAX_UPLOAD_BYTES),
        "most_rows": sizes.MAX_RECORDS,
    }
    return render(request, "imports/upload.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own_upload(request, pk)
    if upload.state == Upload.State.IMPORTED:
        outcome = upload.report["outcome"]
        messages.success(request, sentence(outcome) + " Press Optimize to plan it." * bool(outcome["scenario"]))
        return redirect("site", upload.site_id)
    if upload.is_busy:
        return render(request, "imports/working.html", _progress(upload))
    form = AnswersForm(upload, _sites(request))
    if request.method == "POST":
        if request.POST.get("attempt") != str(upload.attempt):
            messages.warning(request, "That page was out of date, so nothing was done. This is the latest preview.")
            return redirect(upload)
        form = AnswersForm(upload, _sites(request), request.POST)
        if form.is_valid():
            _go_on(request, upload, form)
            return redirect(upload)
    outcome = upload.report.get("outcome")
    context = {"upload": upload, "form": form, "report": upload.report, "outcome": outcome}
    faulty = {problem["file"] for problem in upload.report.get("problems", ())}
    context["is_a_file_at_fault"] = not faulty.isdisjoint(upload.report.get("files", ()))
    if outcome:
        context |= {
            "counts": counts(outcome),
            "notices": gathered(outcome["notices"]),
            "tables": [(name.replace("_", " ").capitalize(), table) for name, table in outcome["tables"].items()],
            "changes": [change | {"lines": differences(change)} for change in outcome["changes"]],
            "has_namesake": not upload.site and _sites(request).filter(name=outcome["name"]).exists(),
        }
    return render(request, "imports/preview.html", context)


def _go_on(request: HttpRequest, upload: Upload, form: AnswersForm) -> None:
    """Only what was previewed is ever imported."""
    importing = "import" in request.POST and bool(upload.report.get("outcome"))
    if importing and form.has_changed():
        messages.info(request, "You changed some choices, so here is the new preview. Nothing is imported yet.")
    site = form.cleaned_data["site"]
    access.require(request.user, access.Role.PLANNER, site and site.pk)
    deleting = form.cleaned_data["delete_missing"] and site is not None and site == upload.site
    changes = {"answers": form.answers(), "site": site, "delete_missing": deleting}
    service.request_work(upload, applying=importing and not form.has_changed(), **changes)


@require_safe
def poll(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own_upload(request, pk)
    # Polling must stop before the redirect, or it goes on redirecting while a slow page loads.
    if "finished" not in request.GET:
        return render(request, "imports/progress.html", _progress(upload))
    return HttpResponse(headers={"HX-Redirect": upload.get_absolute_url()})


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    upload = _own_upload(request, pk)
    discarded, _ = Upload.objects.filter(pk=pk).exclude(state=Upload.State.IMPORTED).delete()
    return redirect("imports:upload" if discarded else upload)


@require_safe
def template(request: HttpRequest) -> HttpResponse:
    return attachment(template_workbook(), "hallplan-template.xlsx")


def _sites(request: HttpRequest) -> QuerySet[Site]:
    return access.holding(request.user, access.Role.PLANNER, Site.objects.order_by("name", "pk"), "pk")


def _own_upload(request: HttpRequest, pk: int) -> Upload:
    upload = get_object_or_404(Upload, pk=pk, user=request.user)
    access.require(request.user, access.Role.PLANNER, upload.site_id)
    return upload


def _progress(upload: Upload) -> dict[str, object]:
    seconds = int((timezone.now() - upload.requested).total_seconds())
    return {"upload": upload, "seconds": seconds, **progress.current(upload.progress_key)}
