"""What if it slips? The page that asks for the study, and shows it."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from inventory.sitefile.fields import Record
from optimizer.site.slipping import DRAWS, MOST_SLIP, Slip, slips_of
from planner.planning.naming import place_of
from planner.results.cluster.pages import context_for, study_of
from planner.results.sections import PAGE_SIZE
from planner.results.subjects import Subject
from planner.runs import service
from planner.runs.models import Kind
from planner.runs.replay_options import OPTIONS
from planner.ui.charts import roadmap_chart
from planner.ui.forms import TimeLimitForm, posted

LEAST_SECONDS = 30


class SlipsForm(TimeLimitForm):
    runs = forms.IntegerField(label="Draws", initial=DRAWS, min_value=1, max_value=OPTIONS["runs"]["max_value"])
    seed = forms.IntegerField(**OPTIONS["seed"])

    def __init__(self, data: QueryDict | None, slips: list[Slip], earlier: Record) -> None:
        super().__init__(data, initial=earlier)
        self.slips = slips
        for index, slip in enumerate(slips):
            least, most = earlier.get("slips", {}).get(slip.key, (None, None))
            for end, value in (("by", least), ("up to", None if most == least else most)):
                widget = forms.NumberInput({"aria-label": f"{slip.label}: {end}"})
                field = forms.IntegerField(
                    required=False, min_value=0, max_value=MOST_SLIP, initial=value, widget=widget
                )
                self.fields[f"{end[:2]}-{index}"] = field

    def rows(self) -> list[tuple[Slip, forms.BoundField, forms.BoundField]]:
        return [(slip, self[f"by-{index}"], self[f"up-{index}"]) for index, slip in enumerate(self.slips)]

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in ("runs", "seed", "time_limit")]

    def clean(self) -> dict[str, Any]:
        ranges = {}
        for slip, first, last in self.rows():
            least, most = self.cleaned_data.get(first.name) or 0, self.cleaned_data.get(last.name)
            if most is not None and most < least:
                self.add_error(last.name, f"Give {least} or more.")
            elif least or most:
                ranges[slip.key] = [least, most or least]
        if not (ranges or self.errors):
            raise forms.ValidationError("Say how late one thing is, or how much higher the demand.")
        return self.cleaned_data | {"slips": ranges}


def slips_page(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    run = context["run"]
    if not (run.has_plan and context["plan"].get("periods")):
        return render(request, "editors/slips.html", context)
    detail, study = Subject.of_run(run).detail, study_of(run, Kind.SLIPS)
    earlier = {"time_limit": f"{max(run.time_limit, LEAST_SECONDS):g}"}
    form = SlipsForm(
        posted(request), slips_of(detail.document), earlier | (study["latest"].options if study["latest"] else {})
    )
    if form.is_valid():
        options = {name: form.cleaned_data[name] for name in ("slips", "runs", "seed")}
        service.start_study(request.user, run, Kind.SLIPS, time_limit=form.cleaned_data["time_limit"], options=options)
        return redirect("run-slips", pk)
    context |= {"study": study, "form": form}
    if answer := study["answer"]:
        page = Paginator(answer["late"], PAGE_SIZE).get_page(request.GET.get("page"))
        context |= {"page": page, "late": [rack | {"name": detail.new_names[place_of(rack)]} for rack in page]}
        if periods := answer["replanned"].get("periods"):
            context["chart"] = roadmap_chart(periods, answer["replanned"]["runs_out"]["period"])
    return render(request, "editors/slips.html", context)
