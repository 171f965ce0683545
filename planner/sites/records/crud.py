"""The routes that every kind of record shares. A request is all or nothing, whether it holds one record or a list."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from rest_framework import exceptions, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import Findings, InputProblem, InvalidSite, did_you_mean
from inventory.sitefile.schema import TABLES
from inventory.sitefile.values import sort_of
from inventory.store.mapping import batches
from inventory.store.references import InUse
from planner.accounts import access
from planner.rest.errors import body
from planner.rest.filters import LARGEST_ID
from planner.sites.records.shapes import BulkSchema
from planner.sites.records.versions import etag_of, require_match

# Sent back with each record, and ignored in a request so that a fetched record can be sent again.
READ_ONLY = frozenset({"id", "site", "revision", "created", "updated"})

Row = Any  # a model instance


class Crud(viewsets.GenericViewSet):
    """Subclasses say how records are shown and written."""

    schema = BulkSchema()
    table = ""
    filterset_class: Any
    most_at_once = 100_000
    lookup_value_regex = "[0-9]{1,18}"

    def present(self, rows: Sequence[Row]) -> list[Record]:
        raise NotImplementedError

    def add(self, records: list[Record]) -> list[int]:
        """Returns the new ids."""
        raise NotImplementedError

    def change(self, rows: list[Row], records: list[Record], *, replace: bool) -> None:
        raise NotImplementedError

    def remove(self, rows: list[Row]) -> None:
        raise NotImplementedError

    def retrieve(self, request: Request, pk: str) -> Response:
        return self._tagged(self.present([self.get_object()]))

    def create(self, request: Request) -> Response:
        """Takes one record, or a list of them, and answers in kind."""
        many = isinstance(request.data, list)
        with transaction.atomic():
            shown = self._present_ids(self.add(self._records(request.data if many else [request.data])))
        return Response(shown, status=201) if many else self._tagged(shown, status=201)

    def update(self, request: Request, pk: str) -> Response:
        """Replaces the record: fields that are left out are cleared."""
        return self._tagged(self._change([self.get_object()], self._records([request.data]), replace=True))

    def partial_update(self, request: Request, pk: str) -> Response:
        """Changes the fields that are given. Null clears one."""
        return self._tagged(self._change([self.get_object()], self._records([request.data]), replace=False))

    def destroy(self, request: Request, pk: str) -> Response:
        """A record that is in use gets 409, with the names of its users."""
        self._remove([self.get_object()])
        return Response(status=204)

    def bulk_partial_update(self, request: Request) -> Response:
        """Takes a list of records, each with its `id` and the fields to change."""
        records = self._records(request.data)
        return Response(self._change(self._rows_named_by(records), records, replace=False))

    def bulk_destroy(self, request: Request) -> Response:
        """Takes a list of `{"id": ...}`."""
        self._remove(self._rows_named_by(self._records(request.data)))
        return Response(status=204)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InUse):
            return Response(body("in_use", str(exc.problems[0]), exc.problems), status=409)
        # Another request may delete a record while this one waits for the site's lock.
        return super().handle_exception(exceptions.NotFound() if isinstance(exc, ObjectDoesNotExist) else exc)

    def sites_of(self, records: list[Record]) -> list[Site]:
        """The site that each new record names."""
        sites = self._find(access.visible(self.request.user, Site.objects.all(), "pk"), records, "site")
        for site in set(sites):
            access.require(self.request.user, access.Role.PLANNER, site.pk)
        return sites

    def _change(self, rows: list[Row], records: list[Record], *, replace: bool) -> list[Record]:
        findings = Findings()
        for index, (row, record) in enumerate(zip(rows, records, strict=True)):
            for field, stored in (("id", row.pk), ("site", getattr(row, "site_id", None))):
                if record.get(field) not in (None, stored):
                    findings.add(self._problem(index, record, field, "It cannot be changed.", "Leave it out."))
        findings.raise_any()
        with transaction.atomic():
            self._check_precondition(rows)
            self.change(rows, records, replace=replace)
            return self._present_ids([row.pk for row in rows])

    def _remove(self, rows: list[Row]) -> None:
        with transaction.atomic():
            self._check_precondition(rows)
            self.remove(rows)

    def _check_precondition(self, rows: list[Row]) -> None:
        """Takes the sites' locks first, so that the records cannot change between this check and the write."""
        if (if_match := self.request.headers.get("If-Match")) is not None:
            sites = Site.objects.filter(pk__in={getattr(row, "site_id", row.pk) for row in rows})
            list(sites.select_for_update().order_by("pk").values_list("pk"))
            require_match(if_match, self._present_ids([row.pk for row in rows]))

    def _records(self, data: Any) -> list[Record]:
        if not isinstance(data, list) or len(data) > self.most_at_once:
            message = f"The body must be a list of at most {self.most_at_once:,} records."
            raise InvalidSite([InputProblem(table=self.table, message=message, remedy="Send it as [{...}, ...].")])
        findings = Findings()
        findings.extend(
            InputProblem(table=self.table, index=index, message=f"A record must be an object, not {sort_of(record)}.")
            for index, record in enumerate(data)
            if not isinstance(record, dict)
        )
        findings.raise_any()
        return data

    def _rows_named_by(self, records: list[Record]) -> list[Row]:
        rows = self._find(self.filter_queryset(self.get_queryset()), records, "id")
        if len(set(rows)) < len(rows):
            raise InvalidSite([InputProblem(table=self.table, field="id", message="The list names a record twice.")])
        for row in {getattr(row, "site_id", row.pk): row for row in rows}.values():
            self.check_object_permissions(self.request, row)
        return rows

    def _find(self, queryset: Any, records: list[Record], field: str) -> list[Row]:
        ids = [
            value if type(value := record.get(field)) is int and 0 < value <= LARGEST_ID else 0 for record in records
        ]
        found = queryset.in_bulk(set(ids))
        findings = Findings()
        remedy = f"Give the id of an existing {'site' if field == 'site' else 'record'}, as a number."
        for index, record in enumerate(records):
            if ids[index] not in found:
                message = "Nothing has this id." if ids[index] else "It is missing, or is not an id."
                findings.add(self._problem(index, record, field, message, remedy))
        findings.raise_any()
        return [found[pk] for pk in ids]

    def _problem(self, index: int, record: Record, field: str, message: str, remedy: str) -> InputProblem:
        value = record.get(field)
        return InputProblem(table=self.table, index=index, field=field, value=value, message=message, remedy=remedy)

    def _present_ids(self, ids: list[int]) -> list[Record]:
        rows = self.get_queryset().in_bulk(ids)
        if len(rows) < len(ids):
            raise exceptions.NotFound
        return [record for batch in batches(ids) for record in self.present([rows[pk] for pk in batch])]

    @staticmethod
    def _tagged(records: list[Record], status: int = 200) -> Response:
        if not records:
            raise exceptions.NotFound
        return Response(records[0], status=status, headers={"ETag": etag_of(records[0])})

    def filter_queryset(self, queryset: Any) -> Any:
        """A misspelt filter is refused: ignoring it would pass every record off as a match."""
        known = [*self.filterset_class.base_filters, "limit", "offset"]
        if unknown := [name for name in self.request.query_params if name not in known]:
            raise InvalidSite(
                InputProblem(field=name, message="There is no such filter.", remedy=did_you_mean(name, known).strip())
                for name in unknown
            )
        return super().filter_queryset(queryset)

    # Last, since inside the class its name hides the built-in from any annotation below it.
    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(self.present(page or []))


def writable(record: Record) -> Record:
    return {name: value for name, value in record.items() if name not in READ_ONLY}


def in_groups(keys: Iterable[Any], write: Callable[[list[int]], Sequence[int] | None]) -> list[int]:
    """Calls `write` with the indexes that share each key, in one transaction, and gathers all the problems.

    Returns the ids that the calls give, in the order of `keys`.
    """
    groups: dict[Any, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    ids: dict[int, int] = {}
    errors: list[InvalidSite] = []
    with transaction.atomic():
        for indexes in groups.values():
            try:
                ids.update(zip(indexes, write(indexes) or (), strict=False))
            except InvalidSite as error:
                errors.append(type(error)(_renumbered(problem, indexes) for problem in error.problems))
        if errors:
            raise type(errors[0])(problem for error in errors for problem in error.problems)
    return [ids[index] for index in sorted(ids)]


def _renumbered(problem: InputProblem, indexes: list[int]) -> InputProblem:
    """A problem in one of a scenario's own tables keeps its place in that table."""
    if problem.table in ("site", "scenario"):
        return dataclasses.replace(problem, index=indexes[0] if len(indexes) == 1 else None)
    if problem.index is None or problem.table not in TABLES:
        return problem
    return dataclasses.replace(problem, index=indexes[problem.index])
