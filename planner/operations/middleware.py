"""Answers for a database that is down, or that refuses a value."""

import logging

from django.db import DataError, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from planner.operations.status import first_line
from planner.pages.errors import answer

log = logging.getLogger(__name__)


class DatabaseErrors(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DataError):
            # PostgreSQL is stricter than SQLite: it takes no NUL character, even in a search.
            log.warning("The database refused a value at %r: %s", request.path, first_line(error))
            detail = "A value is too long or too large for the database, or holds a NUL character."
            return answer(request, 400, "bad_request", "Bad request", detail)
        if isinstance(error, OperationalError | InterfaceError):
            log.error("The database failed at %r: %s", request.path, first_line(error))
            detail = "The database is down or busy. Try again shortly."
            response = answer(request, 503, "unavailable", "Not available", detail)
            response["Retry-After"] = "10"
            return response
        return None
