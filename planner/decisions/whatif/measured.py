"""The button "Plan on measured load"."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from inventory.sitefile.problems import InvalidSite
from planner.decisions.whatif import service
from planner.decisions.whatif.views import PROBLEMS_SHOWN
from planner.runs.lookups import site_for
from planner.runs.service import start_plan
from planner.ui.forms import TimeLimitForm
from planner.ui.wording import in_words


@require_POST
def plan_on_measured(request: HttpRequest, pk: int) -> HttpResponse:
    site, form = site_for(request, pk), TimeLimitForm(request.POST)
    form.fields["scenario"] = forms.ModelChoiceField(site.scenarios.all())
    if not form.is_valid():
        messages.error(request, "Choose one of the site's scenarios, and a time limit in seconds.")
        return redirect("meters:site", pk)
    try:
        scenario = service.on_measured_load(request.user, form.cleaned_data["scenario"])
        return redirect(start_plan(request.user, scenario, time_limit=form.cleaned_data["time_limit"]))
    except InvalidSite as error:
        for problem in error.problems[:PROBLEMS_SHOWN]:
            messages.error(request, in_words(problem))
        return redirect("meters:site", pk)
