"""The wizard's page. Its preview is the same address, asked for by htmx."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from inventory.models import Site
from inventory.sitefile.problems import InputProblem, InvalidSite
from planner.accounts.access import Role, require
from planner.editors.scenario.views import start
from planner.editors.wizard import service
from planner.editors.wizard.design import hall_names
from planner.editors.wizard.forms import HallsForm, NewSiteForm
from planner.editors.wizard.preview import preview
from planner.planning.questions import DEFAULT_SECONDS
from planner.runs.lookups import site_for
from planner.ui.wording import in_form_words

PROBLEMS_SHOWN = 3


def new_site(request: HttpRequest) -> HttpResponse:
    require(request.user, Role.PLANNER)
    form = filled(request, NewSiteForm)
    shown = preview(form)
    if not is_confirmed(request) or form.errors:
        return page(request, form, {"preview": shown})
    scenario = service.create_site(form.cleaned_data)
    if "optimize" in request.POST:
        return start(request, scenario, DEFAULT_SECONDS)
    messages.success(request, "The site is ready. Press Optimize to plan it, or first add what stands on its floor.")
    return redirect("site", scenario.site_id)


def add_halls(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    taken = set(site.halls.values_list("name", flat=True))
    form = filled(
        request, HallsForm, hall=next(name for name in hall_names("Hall 1", len(taken) + 1) if name not in taken)
    )
    shown = preview(form)
    if shown and (clash := taken.intersection(hall_names(form.cleaned_data["hall"], form.cleaned_data["halls"]))):
        form.add_error("hall", f"The site already has a hall '{min(clash)}'. Choose another name.")
    if is_confirmed(request) and not form.errors:
        try:
            service.add_halls(site, form.cleaned_data)
        except InvalidSite as error:
            show_problems(form, error.problems)
        else:
            messages.success(request, "Added, with positions, power and cooling. Everything can be edited.")
            return redirect("records", site.pk, "halls")
    if shown:
        shown["cautions"] = list(side_effects(site, shown["tables"]))
    return page(request, form, {"site": site, "preview": shown})


def filled(request: HttpRequest, kind: type[HallsForm], **defaults: str) -> HallsForm:
    """A first visit counts as sending the defaults, so that it has a preview too."""
    if request.method == "POST":
        return kind(request.POST)
    data = QueryDict(mutable=True)
    given = {name: field for name, field in kind.base_fields.items() if field.initial is not None}
    data.update({name: str(field.prepare_value(field.initial)) for name, field in given.items()} | defaults)
    return kind(data)


def is_confirmed(request: HttpRequest) -> bool:
    return request.method == "POST" and not is_preview(request)


def is_preview(request: HttpRequest) -> bool:
    return request.headers.get("HX-Target") == "preview"


def page(request: HttpRequest, form: HallsForm, context: dict[str, object]) -> HttpResponse:
    template = "editors/wizard/preview.html" if is_preview(request) else "editors/wizard/page.html"
    return render(request, template, context | {"form": form, "refused": is_confirmed(request)})


def show_problems(form: HallsForm, problems: list[InputProblem]) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        form.add_error(
            None, f"'{problem.record}': {in_form_words(f'{problem.message} {problem.remedy}', problem.table)}"
        )


def side_effects(site: Site, generated: set[str]) -> Iterator[str]:
    """Once a site has any power node, zone or pod, a position needs one."""
    for table, part in (("power_nodes", "feeds"), ("cooling_zones", "an air zone"), ("pods", "a pod")):
        had, adds = getattr(site, table).exists(), table in generated
        if had != adds and site.positions.exists():
            which = "The site's present positions" if adds else "The new positions"
            yield f"{which} will take no new GPU racks until you give them {part}, as the others have."
