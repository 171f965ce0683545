"""A form that was sent after its session had expired waits in the new session until its user has signed in."""

import json
import re
import secrets

from django.forms.utils import pretty_name
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from planner.ui.stamp import KEY, PRESSED

SESSION_KEY = "unsent"
# Anyone can make the server keep these, so they are few and small.
MOST_FORMS, MOST_CHARACTERS = 3, 500_000
SECRET_FIELD = re.compile(r"(password\d?|token|secret)$")


def came_from(request: HttpRequest, header: str = "Referer") -> str:
    """The page that sent the request, if it is one of ours."""
    address = request.headers.get(header, "")
    return address if url_has_allowed_host_and_scheme(address, request.get_host()) else ""


def keep(request: HttpRequest) -> str | None:
    """The address at which the form can be sent again. Of secrets and files, only the fields' names are kept."""
    # A switch of units that leaves its page standing has no page to return to.
    if KEY not in request.POST or "stay" in request.POST:
        return None
    given = [
        (name, value) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken" for value in values
    ]
    hidden = [name for name, value in given if value and SECRET_FIELD.search(name)]
    form = {
        "action": request.get_full_path(),
        "back": came_from(request) or "/",
        "pressed": request.POST.get(PRESSED, ""),
        "fields": [(name, value) for name, value in given if name not in hidden],
        "asked": [(name, _label(name), "password") for name in hidden]
        + [(name, _label(name), "file") for name in request.FILES],
    }
    if len(json.dumps(form)) > MOST_CHARACTERS:
        return None
    name = secrets.token_hex(8)
    request.session[SESSION_KEY] = [*request.session.get(SESSION_KEY, ()), (name, form)][-MOST_FORMS:]
    return reverse("unsent", query={"form": name})


def _label(name: str) -> str:
    """Django numbers a new password and its repetition."""
    return pretty_name(name.removesuffix("1").replace("password2", "password again"))


@never_cache
@require_GET
def unsent(request: HttpRequest) -> HttpResponse:
    """It waits for a press, since whoever has signed in may not be who filled it in."""
    form = dict(request.session.get(SESSION_KEY, ())).get(request.GET.get("form"))
    return render(request, "operations/accounts/unsent.html", form) if form else redirect("/")
