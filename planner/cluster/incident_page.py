"""Fits failure rates to an uploaded incident log, and puts them into a scenario."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inventory.files.model import SourceFile
from inventory.sitefile.fields import Record
from inventory.sitefile.limits import MAX_NUMBER
from inventory.sitefile.problems import InvalidSite
from planner import editing
from planner.access import Role
from planner.cluster.incidents import MOST_BYTES, fit_incidents
from planner.pages.forms import PercentField
from planner.pages.lookups import scenario_for


class LogForm(forms.Form):
    log = forms.FileField(
        label="Incident log (CSV)",
        help_text="A row for each interruption, with a column 'mode'. Optional: 'count', and 'repair (h)' or ISO "
        "times in 'opened' and 'closed'.",
    )
    gpus = forms.IntegerField(
        label="GPUs that were running", min_value=1, max_value=MAX_NUMBER, help_text="On average."
    )
    days = forms.FloatField(label="Days that the log covers", min_value=0.01, max_value=MAX_NUMBER)
    confidence = PercentField(label="Confidence (%)", min_value=50, max_value=99, initial=0.95)


class ModesForm(forms.Form):
    """Carries a fit to the request that accepts it. Saving the scenario validates it like any other input."""

    modes = forms.JSONField(widget=forms.HiddenInput)


def incidents(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk, Role.PLANNER)
    accepted = ModesForm(request.POST)
    form = (
        LogForm(request.POST, request.FILES) if request.method == "POST" and "modes" not in request.POST else LogForm()
    )
    context: Record = {"scenario": scenario, "form": form}
    try:
        if accepted.is_valid():
            editing.save_scenario(
                scenario.site, {"failure_modes": accepted.cleaned_data["modes"]}, scenario, replace=False
            )
            messages.success(request, "The scenario now has the fitted rates. Optimize it to see what they cost.")
            return redirect("scenario", pk)
        if form.is_valid():
            upload = form.cleaned_data.pop("log")
            fit = fit_incidents(SourceFile(upload.name, upload.read(MOST_BYTES + 1)), **form.cleaned_data)
            context |= {"fit": fit, "accept": ModesForm(initial={"modes": [_mode(mode) for mode in fit["modes"]]})}
    except InvalidSite as error:
        context["problems"] = [str(problem) for problem in error.problems]
    return render(request, "cluster/incidents.html", context)


def _mode(fit: Record) -> Record:
    hours = {} if fit["repair_hours"] is None else {"repair_hours": round(fit["repair_hours"], 2)}
    return {"name": fit["name"], "rate": float(f"{fit['rate']:.4g}"), **hours}
