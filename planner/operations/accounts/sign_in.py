"""The pages for those who are not signed in yet."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from planner.accounts import first_admin, sso
from planner.history import log
from planner.history.models import Kind
from planner.operations.accounts.forms import FirstAdminForm, SignInForm
from planner.ui.links import way_back


class SignIn(LoginView):
    template_name = "operations/accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **more: Any) -> dict[str, Any]:
        provider = settings.OIDC and settings.OIDC.name
        return super().get_context_data(needs_first_admin=first_admin.is_needed, provider=provider, **more)

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        for error in form.errors.as_data().get(NON_FIELD_ERRORS, ()):
            if error.code == "limited":
                response.status_code, response["Retry-After"] = 429, error.params["wait"]
        return response


@login_not_required
def create_first_admin(request: HttpRequest, key: str) -> HttpResponse:
    with transaction.atomic():
        if not (first_admin.is_needed() and constant_time_compare(key, first_admin.link_key())):
            messages.warning(request, "That link has been used, or belongs to another install.")
            return redirect("sign-in")
        namesake = User.objects.filter(username=request.POST.get("username", ""), is_superuser=True).first()
        form = FirstAdminForm(request.POST or None, instance=namesake or User(is_superuser=True, is_staff=True))
        if form.is_valid():
            login(request, form.save())
            log.record(Kind.ACCESS, f"Made {request.user} the first administrator")
            return redirect("/")
    return render(request, "operations/accounts/first_admin.html", {"form": form})


@login_not_required
@never_cache
@require_GET
def start_sso(request: HttpRequest) -> HttpResponse:
    """Reached by a link, as the content security policy stops a form from leading to another host."""
    if not sso.is_on():
        raise Http404
    request.session["after_sso"] = way_back(request, "/")
    try:
        return sso.send_to_provider(request, request.build_absolute_uri(reverse("sso-callback")))
    except sso.Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("sign-in")


@login_not_required
@never_cache
@require_GET
def finish_sso(request: HttpRequest) -> HttpResponse:
    if not sso.is_on():
        raise Http404
    try:
        user = sso.user_from_callback(request)
    except sso.Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("sign-in")
    wanted = request.session.pop("after_sso", "/")
    login(request, user)
    return redirect(wanted)
