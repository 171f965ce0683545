"""Fits failure rates to an uploaded incident log, and puts them into a scenario."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inventory.files.dates import DATE_ORDERS
from inventory.files.model import SourceFile
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.sizes import MAX_NUMBER
from optimizer.cluster.failures import mode_key
from optimizer.site.words import counted, listed
from planner.accounts.access import Role
from planner.planning.incidents.fitting import MOST_BYTES, Log, OpenQuestions, fit_log
from planner.runs.lookups import scenario_for
from planner.sites import editing
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios
from planner.ui.forms import PercentField
from planner.ui.wording import in_words


class LogForm(forms.Form):
    log = forms.FileField(
        label="Incident log (CSV)",
        help_text="A row for each interruption, with a column 'mode'. Optional: 'count', and 'repair (h)' or "
        "times in 'opened' and 'closed'.",
        # So that the file stays chosen while its questions are answered.
        widget=forms.FileInput({"hx-preserve": "true"}),
    )
    gpus = forms.IntegerField(
        label="GPUs that were running", min_value=1, max_value=MAX_NUMBER, help_text="On average."
    )
    days = forms.FloatField(label="Days that the log covers", min_value=0.01, max_value=MAX_NUMBER)
    confidence = PercentField(label="Confidence (%)", min_value=50, max_value=99, initial=0.95)


class AnswersForm(forms.Form):
    count_column = forms.CharField(required=False, empty_value=None)
    date_order = forms.TypedChoiceField(choices=list(DATE_ORDERS.items()), required=False, empty_value=None)


class ModesForm(forms.Form):
    """Carries a fit to the request that accepts it. Saving the scenario validates it like any other input."""

    modes = forms.JSONField(widget=forms.HiddenInput)
    remove_others = forms.BooleanField(required=False)

    def clean_modes(self) -> list[Record]:
        modes = self.cleaned_data["modes"]
        if not isinstance(modes, list) or not all(
            isinstance(m, dict) and isinstance(m.get("name"), str) for m in modes
        ):
            raise forms.ValidationError("These are not fitted rates.")
        return modes


def incidents(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk, Role.PLANNER)
    accepted, answers = ModesForm(request.POST), AnswersForm(request.POST)
    form = (
        LogForm(request.POST, request.FILES) if request.method == "POST" and "modes" not in request.POST else LogForm()
    )
    [stored] = load_scenarios(Scenario.objects.filter(pk=pk))
    own = stored.document().get("failure_modes", [])
    context: Record = {"scenario": scenario, "form": form}
    try:
        if accepted.is_valid():
            messages.success(request, _accept(scenario, own, **accepted.cleaned_data))
            return redirect("scenario", pk)
        if form.is_valid() and answers.is_valid():
            upload = form.cleaned_data.pop("log")
            log = Log(SourceFile(upload.name, upload.read(MOST_BYTES + 1)), **answers.cleaned_data)
            context["questions"] = log.questions
            fit = fit_log(log, **form.cleaned_data)
            modes = [_mode(mode) for mode in fit["modes"]]
            others = _others(own, modes)
            context |= {"fit": fit, "accept": ModesForm(initial={"modes": modes}), "own": own, "others": others}
            context["replaced"] = [mode for mode in own if mode not in others]
    except OpenQuestions as error:
        context["questions"] = error.questions
    except InvalidSite as error:
        context["problems"] = [str(problem) if problem.file else in_words(problem) for problem in error.problems]
    return render(request, "editors/cluster/incidents.html", context)


def _accept(scenario: Scenario, own: list[Record], modes: list[Record], remove_others: bool) -> str:
    """Saves, and says what became of the scenario's own modes. One keeps its repair time if the log gives none."""
    namesakes, others = {mode_key(mode["name"]): mode for mode in own}, _others(own, modes)
    fitted = [namesakes.get(mode_key(mode["name"]), {}) | mode for mode in modes]
    kept = [] if remove_others else others
    editing.save_scenario(scenario.site, {"failure_modes": [*fitted, *kept]}, scenario, replace=False)
    said = f"The scenario now has {counted(len(fitted), 'fitted rate')}."
    if others:
        said += f" {'Removed' if remove_others else 'Kept'}: {listed([mode['name'] for mode in others])}."
    return f"{said} Optimize it to see what they cost."


def _others(own: list[Record], fitted: list[Record]) -> list[Record]:
    keys = {mode_key(mode["name"]) for mode in fitted}
    return [mode for mode in own if mode_key(mode["name"]) not in keys]


def _mode(fit: Record) -> Record:
    hours = {} if fit["repair_hours"] is None else {"repair_hours": round(fit["repair_hours"], 2)}
    return {"name": fit["name"], "rate": float(f"{fit['rate']:.4g}"), **hours}
