"""A form that is sent twice, by a double click or a reload, acts once and gives the same answer both times."""

import base64
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from inventory.sitefile.fields import Record
from planner.operations.middleware import DatabaseErrors
from planner.operations.submissions.receipts import Sending, StillWorking
from planner.rest.error_pages import answer
from planner.ui.stamp import KEY, stamped

log = logging.getLogger(__name__)


@dataclass
class Watch:
    """Notes whether a request wrote. One that did not, such as a refusal, is judged afresh when it comes again."""

    sending: Sending | None = None
    wrote: bool = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.wrote |= self.sending is not None and sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *rest)


class ActOnce:
    """Must come after the CSRF, sign-in and messages middleware."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return self.get_response(request)
        watch = request.META[__name__] = Watch()
        with connection.execute_wrapper(watch):
            response = self.get_response(request)
        try:
            if watch.sending and watch.wrote and response.status_code < 400 and not response.streaming:
                watch.sending.keep(_packed(request, response))
            elif watch.sending:
                watch.sending.release()
        except DatabaseError:
            # What the user asked for is done, and they must be told so.
            log.exception("The answer at %r could not be kept.", request.path)
        return response

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if request.method != "POST" or not (key := stamped(request, KEY)) or not request.user.is_authenticated:
            return None
        sending = Sending(request, key)
        try:
            earlier = sending.claim()
        except StillWorking:
            detail = "This was sent twice, and the first has not finished. Reload, or look whether it has been done."
            return answer(request, 503, "unavailable", "Still working", detail)
        except DatabaseError as error:
            # Django passes only a view's own exceptions to that middleware.
            if response := DatabaseErrors(self.get_response).process_exception(request, error):
                return response
            raise
        if earlier is not None:
            return _unpacked(request, earlier)
        request.META[__name__].sending = sending
        return None


def _waiting(request: HttpRequest) -> list[list[Any]]:
    """The messages for the next page. Reading them would use them up."""
    storage: Any = messages.get_messages(request)
    if storage.used:
        return []
    found = [[message.level, str(message.message)] for message in storage]
    storage.used = False
    return found


def _packed(request: HttpRequest, response: HttpResponse) -> Record:
    return {
        "status": response.status_code,
        "headers": dict(response.headers),
        "content": base64.b64encode(response.content).decode(),
        "messages": _waiting(request),
    }


def _unpacked(request: HttpRequest, kept: Record) -> HttpResponse:
    """A browser drops the first answer of a double click, and with it the cookie that held its messages."""
    waiting = _waiting(request)
    for message in kept["messages"]:
        if message not in waiting:
            messages.add_message(request, *message)
    headers = dict(kept["headers"])
    if "Location" in headers:
        return HttpResponseRedirect(headers.pop("Location"), status=kept["status"], headers=headers)
    return HttpResponse(base64.b64decode(kept["content"]), status=kept["status"], headers=headers)
