"""The pages on which administrators manage the install's users and a site's members."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.paginator import Paginator
from django.db import IntegrityError
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from planner.accounts import users
from planner.accounts.access import Role, allowed, require
from planner.accounts.members import set_role
from planner.operations.accounts.account import holdings
from planner.operations.accounts.forms import MemberForm, UserForm
from planner.runs.lookups import site_for

PAGE_SIZE = 100


def user_list(request: HttpRequest) -> HttpResponse:
    require(request.user, Role.ADMINISTRATOR)
    people = User.objects.select_related("account").annotate(site_count=Count("memberships"))
    page = Paginator(people.order_by("-is_active", "username"), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "operations/accounts/users.html", {"page": page})


@sensitive_post_parameters("password")
def new_user(request: HttpRequest) -> HttpResponse:
    require(request.user, Role.ADMINISTRATOR)
    form = UserForm(None, request.POST or None)
    if form.is_valid():
        try:
            user = users.create_user(form.profile(), form.cleaned_data["password"])
        except IntegrityError:  # Since the form looked, as after a double click.
            form.add_error("username", "A user of this name has just been created.")
        else:
            messages.success(request, f"The user {user} is created. Give them roles on each site's Members tab.")
            return redirect("users")
    return render(request, "operations/accounts/user.html", {"form": form})


@sensitive_post_parameters("password")
def edit_user(request: HttpRequest, pk: int) -> HttpResponse:
    require(request.user, Role.ADMINISTRATOR)
    user = get_object_or_404(User, pk=pk)
    form = UserForm(user, request.POST or None)
    if form.is_valid():
        try:
            password = form.cleaned_data["password"]
            user = users.change_user(request.user, user, form.profile(), password, seen=form.seen_profile())
        except ValidationError as error:
            form.add_error(None, error)
        else:
            update_session_auth_hash(request, user)
            messages.success(request, f"The user {user} is saved.")
            return redirect("users")
    status = 409 if form.has_error(NON_FIELD_ERRORS, "conflict") else 200
    return render(
        request, "operations/accounts/user.html", {"form": form, "person": user} | holdings(user), status=status
    )


def members(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.ADMINISTRATOR)
    form = MemberForm(request.POST or None)
    if form.is_valid():
        user, role = form.cleaned_data["username"], None if "remove" in request.POST else form.cleaned_data["role"]
        try:
            set_role(request.user, site, user, role, seen=request.POST.get("seen", ""))
        except ValidationError as error:
            messages.error(request, error.messages[0])
        else:
            messages.success(request, f"{user} is now {f'a member, as {role.label.lower()}' if role else 'no member'}.")
        return redirect("members", pk) if allowed(request.user, Role.ADMINISTRATOR, pk) else redirect("sites")
    if "seen" in request.POST:
        messages.error(request, "That page was out of date, so nothing was changed.")
        return redirect("members", pk)
    everywhere = User.objects.filter(Q(is_superuser=True) | Q(account__role_everywhere__isnull=False), is_active=True)
    context = {
        "site": site,
        "form": form,
        "roles": Role.choices,
        "memberships": site.memberships.select_related("user").order_by("-role", "user__username"),
        "everywhere": everywhere.select_related("account").order_by("username"),
    }
    return render(request, "operations/accounts/members.html", context)
