"""What holds for every page."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import patch_vary_headers

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-src 'none'; worker-src 'none'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def browser_policy(get_response: View) -> View:
    """Nothing inline and nothing from another host."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # htmx gets a piece of a page from the page's own address. The Back button must not show that piece alone.
        patch_vary_headers(response, ["HX-Target"])
        return response

    return middleware


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if request.headers.get("HX-Request"):
            # htmx would follow a redirect and put the sign-in page inside the current one.
            return HttpResponse(status=401, headers={"HX-Redirect": reverse("sign-in")})
        return super().handle_no_permission(request, view_func)
