"""Keep a user's choice of units, and apply it to their requests."""

from functools import cache
from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from planner.accounts.units.conversion import current_system
from planner.accounts.units.models import Preference, System
from planner.history.actor import View
from planner.ui.stamp import UNITS, stamped


def preferred_units(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        @cache
        def system() -> str:
            # A form is read, and answered, in the units that it showed, whatever another tab has chosen since.
            if (of_page := stamped(request, UNITS)) in System.values:
                return of_page
            chosen = Preference.objects.filter(user_id=request.user.pk or 0).first()
            return chosen.system if chosen else System.METRIC

        token = current_system.set(system)
        try:
            return get_response(request)
        finally:
            current_system.reset(token)

    return middleware


@require_POST
def choose_units(request: HttpRequest) -> HttpResponse:
    if request.POST.get("system") not in System.values:
        return HttpResponseBadRequest("Choose metric or us.", content_type="text/plain")
    Preference.objects.update_or_create(user=cast(User, request.user), defaults={"system": request.POST["system"]})
    if "stay" in request.POST:
        # The page holds input that a reload would lose. Its forms say which units they show.
        return HttpResponse(status=204, headers={"HX-Trigger": "units-chosen"})
    back = request.POST.get("next") or request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(back, request.get_host())
    return HttpResponseRedirect(back if is_ours else "/")
