"""The NetBox page. A pull runs in the request, so that the token never reaches the database or the task queue."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from inventory.files.model import SourceFile
from inventory.models import Site
from inventory.netbox.client import Client, PullError, zipped
from inventory.sitefile.problems import InvalidSite
from planner.accounts import access
from planner.imports.netbox import service
from planner.imports.netbox.forms import AddressForm, PullForm
from planner.imports.service import start_upload


@never_cache
@sensitive_post_parameters("token")
def pull(request: HttpRequest) -> HttpResponse:
    form = _pull_form(request, is_sent=request.method == "POST")
    if form.is_valid():
        site = form.cleaned_data["site"]
        access.require(request.user, access.Role.PLANNER, site and site.pk)
        try:
            pulled = SourceFile("Pulled from NetBox", zipped(_client(request).pull(form.cleaned_data["netbox_site"])))
            return redirect(start_upload(cast(User, request.user), [pulled], site))
        except (PullError, InvalidSite) as error:
            form.add_error(None, str(error))
    return _page(request, form, AddressForm(initial={"address": service.address()}))


@require_POST
@sensitive_post_parameters("token")
def list_sites(request: HttpRequest) -> HttpResponse:
    """Replaces only the site's field, so that the token stays in the browser's form and is never sent back."""
    form, error = _pull_form(request, is_sent=False), ""
    try:
        form.offer_sites([str(site.get("name")) for site in _client(request).sites()])
    except PullError as refusal:
        error = str(refusal)
    return render(request, "imports/netbox/site_field.html", {"form": form, "error": error})


@require_POST
def set_address(request: HttpRequest) -> HttpResponse:
    access.require(request.user, access.Role.ADMINISTRATOR)
    form = AddressForm(request.POST)
    if form.is_valid():
        try:
            service.set_address(request.user, form.cleaned_data["address"])
            messages.success(request, "NetBox's address is saved." if service.address() else "Pulls are turned off.")
            return redirect("netbox:pull")
        except PullError as error:
            form.add_error("address", str(error))
    return _page(request, _pull_form(request, is_sent=False), form)


def _client(request: HttpRequest) -> Client:
    return service.client_for(request.user, request.POST.get("token", ""), request.POST.get("meant_for"))


def _pull_form(request: HttpRequest, *, is_sent: bool) -> PullForm:
    access.require_importer(request.user)
    sites = access.holding(request.user, access.Role.PLANNER, Site.objects.all(), "pk")
    return PullForm(request.POST if is_sent else None, sites=sites, initial={"site": request.GET.get("site")})


def _page(request: HttpRequest, form: PullForm, address_form: AddressForm) -> HttpResponse:
    context = {
        "form": form,
        "address": service.address(),
        "address_form": address_form if access.allowed(request.user, access.Role.ADMINISTRATOR) else None,
    }
    return render(request, "imports/netbox/pull.html", context)
