"""A user's own password and tokens."""

from typing import cast

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from planner.accounts import tokens
from planner.accounts.access import Role, allowed
from planner.accounts.models import Token
from planner.history import log
from planner.history.models import Kind
from planner.operations.accounts.forms import PasswordForm, TokenForm


@never_cache
@sensitive_post_parameters()
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = PasswordForm(request, request.POST if "old_password" in request.POST else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        log.record(Kind.ACCESS, f"Changed the password of {user}")
        messages.success(request, "Your password is changed.")
        return redirect("account")
    token_form, secret = TokenForm(request.POST if "new_token" in request.POST else None), None
    if token_form.is_valid():
        token_form, secret = TokenForm(), tokens.issue_token(user, **token_form.cleaned_data)
    context = {"form": form, "token_form": token_form, "secret": secret, "person": user}
    return render(request, "operations/accounts/account.html", context | holdings(user))


def holdings(user: User) -> dict[str, object]:
    return {
        "tokens": user.tokens.order_by("-created"),
        "memberships": user.memberships.select_related("site").order_by("site__name"),
    }


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    """One's own; an administrator of the install may revoke anyone's."""
    owned = {} if allowed(request.user, Role.ADMINISTRATOR) else {"user": request.user}
    token = get_object_or_404(Token, pk=pk, **owned)
    tokens.revoke_token(token)
    messages.success(request, "The token is revoked.")
    return redirect("account") if token.user == request.user else redirect("user", token.user_id)
