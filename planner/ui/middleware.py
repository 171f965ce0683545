"""What holds for every page."""

from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import is_valid_path, reverse
from django.utils.cache import patch_vary_headers

from planner.history.actor import View
from planner.ui import unsent

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-src 'none'; worker-src 'none'; frame-ancestors 'none'"
)


def browser_policy(get_response: View) -> View:
    """Sets the content security policy, and redirects a visit to a POST-only address to the page above it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == 405 and _is_a_visit(request):
            response = HttpResponseRedirect(page_above(request))
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # htmx gets a piece of a page from the page's own address. The Back button must not show that piece alone.
        patch_vary_headers(response, ["HX-Target"])
        return response

    return middleware


def _is_a_visit(request: HttpRequest) -> bool:
    wants_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    return wants_page and not request.path.startswith("/api/")


def page_above(request: HttpRequest) -> str:
    """`/runs/7/` for `/runs/7/delete/`. If that takes only POST too, it redirects again."""
    paths = (f"{parent}/" for parent in PurePosixPath(request.path).parents[:-1])
    return next((path for path in paths if is_valid_path(path)), "/")


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if request.headers.get("HX-Request"):
            # htmx would follow a redirect and put the sign-in page inside the current one.
            back = unsent.came_from(request, "HX-Current-URL")
            address = reverse("sign-in", query={"next": _local(back)} if back else None)
            return HttpResponse(status=401, headers={"HX-Redirect": address})
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        # After signing in, a browser asks with GET, which a POST-only address refuses.
        if again := unsent.keep(request):
            return redirect(reverse("sign-in", query={"next": again, "kept": "yes"}))
        return redirect(reverse("sign-in", query={"next": _local(unsent.came_from(request)), "kept": "no"}))


def _local(address: str) -> str:
    """Single sign-on returns only to a path."""
    return urlsplit(address)._replace(scheme="", netloc="").geturl() or "/"
