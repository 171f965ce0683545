"""Answers for a database that is down, that refuses a value, or from which a request's subject has just gone."""

import logging
from contextlib import suppress
from typing import Any

from django.db import DataError, Error
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from planner.operations import deletions
from planner.rest.error_pages import answer, unavailable
from planner.runs.status import first_line

log = logging.getLogger(__name__)


class DatabaseErrors(MiddlewareMixin):
    async_capable = False

    def __call__(self, request: HttpRequest) -> Any:
        with deletions.noting_rows():
            return super().__call__(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DataError):
            # PostgreSQL is stricter than SQLite: it takes no NUL character, even in a search.
            log.warning("The database refused a value at %r: %s", request.path, first_line(error))
            detail = "A value is too long or too large for the database, or holds a NUL character."
            return answer(request, 400, "bad_request", "Bad request", detail)
        if response := unavailable(request, error):
            log.error("The database or the disk failed at %r: %s", request.path, first_line(error))
            return response
        with suppress(Error):
            if not isinstance(error, Http404) and (noun := deletions.deleted_meanwhile()):
                log.info("The %s was deleted during a request for %r, which ended with %r.", noun, request.path, error)
                return answer(request, 404, "not_found", "Not found", f"The {noun} has just been deleted.")
        return None
