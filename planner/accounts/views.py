"""The first administrator, and a user's own password and tokens."""

from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from planner.accounts import first_admin
from planner.accounts.models import Token
from planner.accounts.tokens import issue_token


class FirstAdminForm(UserCreationForm):
    """May take over a name that `hallplan token` made, so that the same person keeps their tokens."""

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        return name if name == self.instance.username else super().clean_username()


@login_not_required
@transaction.atomic
def create_first_admin(request: HttpRequest, key: str) -> HttpResponse:
    if not (first_admin.is_needed() and constant_time_compare(key, first_admin.link_key())):
        messages.warning(request, "That link has been used, or belongs to another install.")
        return redirect("sign-in")
    namesake = User.objects.filter(username=request.POST.get("username", ""), is_superuser=True).first()
    form = FirstAdminForm(request.POST or None, instance=namesake or User(is_superuser=True, is_staff=True))
    if form.is_valid():
        login(request, form.save())
        return redirect("/")
    return render(request, "accounts/first_admin.html", {"form": form})


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = PasswordChangeForm(user, request.POST if "old_password" in request.POST else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    secret = issue_token(user) if "new_token" in request.POST else None
    tokens = Token.objects.filter(user=user).order_by("-created")
    return render(request, "accounts/account.html", {"form": form, "secret": secret, "tokens": tokens})


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    Token.objects.filter(user=cast(User, request.user), pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")
