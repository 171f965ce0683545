"""Errors outside any view: a page for people, and the API's error shape under /api/."""

import sys

from django.conf import settings
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.exceptions import BadRequest, DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string

from inventory.sitefile.sizes import MAX_UPLOAD_BYTES
from planner.rest import disk
from planner.rest.errors import body


def answer(request: HttpRequest, status: int, code: str, title: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(body(code, detail), status=status)
    # Rendered without the request, as the session or the database may be what failed.
    return HttpResponse(render_to_string("rest/error.html", {"title": title, "detail": detail}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 400, "bad_request", "Bad request", _cause(exception))


def _cause(exception: Exception) -> str:
    match exception:
        case DisallowedHost():
            return (
                "Hallplan does not answer to this host name. Its administrator can add the name to "
                "HALLPLAN_ALLOWED_HOSTS, or set HALLPLAN_URL and have the proxy pass on the Host header."
            )
        case TooManyFilesSent():
            most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return f"One import takes at most {most:,} files. Join some of them, or import them in several goes."
        case TooManyFieldsSent():
            most = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
            return f"The request has more than {most:,} fields. Send fewer files or rows at a time."
        case RequestDataTooBig():
            return f"The request is larger than {MAX_UPLOAD_BYTES // 2**20} MB. Send it in several parts."
        case MultiPartParserError():
            return f"The upload is incomplete or malformed ({str(exception).rstrip('.')}). Send it again."
        case SessionInterrupted():
            return "You were signed out while this request was under way. Sign in again."
        case BadRequest() if str(exception):
            return str(exception)
    return "The request is malformed. The server's log has the details."


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 403, "permission_denied", "Not allowed", str(exception) or "Ask an administrator.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 404, "not_found", "Not found", "There is nothing at this address. It may have been deleted.")


def unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """None unless the disk or the database is at fault."""
    if disk.is_full(error):
        return answer(request, 503, "unavailable", "The disk is full", disk.FULL)
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    response = answer(request, 503, "unavailable", "Not available", "The database is down or busy. Try again shortly.")
    response["Retry-After"] = "10"
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    # The session is read and saved outside any view, where no middleware is asked about an error.
    if response := unavailable(request, sys.exception()):
        return response
    return answer(request, 500, "server_error", "Something went wrong", "The server's log has the details.")
