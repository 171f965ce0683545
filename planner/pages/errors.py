"""Errors outside any view: a page for people, and the API's error shape under /api/."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from planner.rest.errors import body


def answer(request: HttpRequest, status: int, code: str, title: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(body(code, detail), status=status)
    # Rendered without the request, as the session or the database may be what failed.
    return HttpResponse(render_to_string("error.html", {"title": title, "detail": detail}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed or too large, or its host name is not in HALLPLAN_ALLOWED_HOSTS."
    return answer(request, 400, "bad_request", "Bad request", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 403, "permission_denied", "Not allowed", str(exception) or "Ask an administrator.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 404, "not_found", "Not found", "There is nothing at this address. It may have been deleted.")


def server_error(request: HttpRequest) -> HttpResponse:
    return answer(request, 500, "server_error", "Something went wrong", "The server's log has the details.")
