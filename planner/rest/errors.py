"""The one shape of an API error: `{"code", "detail", "problems": [...]}`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core import exceptions as django_exceptions
from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from inventory.sitefile.problems import InputProblem, InvalidSite, printable
from inventory.store.sites import StaleSite


class Conflict(exceptions.APIException):
    """The request is well formed, but the record's state does not allow it."""

    status_code = 409
    default_code = "conflict"


def body(code: str, detail: str, problems: list[InputProblem] | None = None) -> dict[str, Any]:
    return {"code": code, "detail": printable(detail), "problems": [problem.as_dict() for problem in problems or []]}


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InvalidSite):
        return invalid(error.problems)
    if isinstance(error, django_exceptions.ValidationError):
        return invalid(list(problems_in(as_serializer_error(error), InputProblem(message=""))))
    if isinstance(error, exceptions.ValidationError):
        return invalid(list(problems_in(error.detail, InputProblem(message=""))))
    if isinstance(error, StaleSite):
        error = Conflict(str(error))
    response = exception_handler(error, context)
    if response is not None:
        detail = response.data.get("detail", "") if isinstance(response.data, dict) else ""
        code = "not_found" if isinstance(error, Http404) else getattr(detail, "code", "error")
        response.data = body(code, str(detail or error))
    return response


def invalid(problems: list[InputProblem]) -> Response:
    detail = str(problems[0]) if len(problems) == 1 else f"There are {len(problems):,} problems."
    return Response(body("invalid", detail, problems), status=400)


def problems_in(detail: Any, place: InputProblem) -> Iterator[InputProblem]:
    """Flatten DRF's nested errors, keeping the field and the record's index."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            if isinstance(key, int):
                yield from problems_in(inner, replace(place, index=key))
            elif key == "non_field_errors":
                yield from problems_in(inner, place)
            else:
                yield from problems_in(inner, replace(place, table=place.field or place.table, field=key))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from problems_in(inner, replace(place, index=index) if isinstance(inner, dict) else place)
    else:
        yield replace(place, message=str(detail))
