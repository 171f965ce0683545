"""How sites, scenarios and the records of each table are shown and written."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.models import MODELS, Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.schema import SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, TABLES
from inventory.store.sites import MAPPINGS, SITE_MAPPING
from planner.accounts import access
from planner.rest.filters import filter_set
from planner.sites import editing
from planner.sites.records import shapes
from planner.sites.records.crud import Crud, Row, in_groups, writable
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios


class Sites(Crud):
    """A site's own fields. Deleting a site deletes all that is in it."""

    table = "site"
    most_at_once = 100
    site_lookup = "pk"
    delete_role = access.Role.ADMINISTRATOR
    queryset = Site.objects.all()
    serializer_class = shapes.site_shape()
    filterset_class = filter_set(Site, shapes.SITE_FIELDS)

    def present(self, rows: Sequence[Row]) -> list[Record]:
        found = {entry.pk: entry.record for entry in SITE_MAPPING.load(Site.objects.filter(pk__in=_ids(rows)))}
        return [
            {"id": row.pk, **dict.fromkeys(shapes.SITE_FIELDS), "name": record.pop("site"), **record, **_stamps(row)}
            for row in rows
            if (record := found.get(row.pk))
        ]

    def add(self, records: list[Record]) -> list[int]:
        access.require(self.request.user, access.Role.PLANNER)
        with _name_as_site():
            return in_groups(range(len(records)), lambda at: [editing.create_site(_site_fields(records[at[0]])).pk])

    def change(self, rows: list[Row], records: list[Record], *, replace: bool) -> None:
        with _name_as_site():
            in_groups(rows, lambda at: editing.update_site(rows[at[0]], _site_fields(records[at[0]]), replace=replace))

    def remove(self, rows: list[Row]) -> None:
        in_groups(rows, lambda at: editing.delete_site(rows[at[0]]))


class Scenarios(Crud):
    """A scenario with its tables, as in a site file. A table that a request gives replaces the stored one."""

    table = "scenario"
    most_at_once = 100
    queryset = Scenario.objects.all()
    serializer_class = shapes.scenario_shape()
    filterset_class = filter_set(Scenario, SCENARIO.by_name)

    def present(self, rows: Sequence[Row]) -> list[Record]:
        found = {edit.head.pk: edit.document() for edit in load_scenarios(Scenario.objects.filter(pk__in=_ids(rows)))}
        blank: Record = dict.fromkeys([*SCENARIO.by_name, *SCENARIO_SECTIONS]) | {name: [] for name in SCENARIO_TABLES}
        return [
            {"id": row.pk, "site": row.site_id, **blank, "name": row.name, **found[row.pk], **_stamps(row)}
            for row in rows
            if row.pk in found
        ]

    def add(self, records: list[Record]) -> list[int]:
        sites = self.sites_of(records)
        return in_groups(
            range(len(records)), lambda at: [editing.save_scenario(sites[at[0]], writable(records[at[0]])).pk]
        )

    def change(self, rows: list[Row], records: list[Record], *, replace: bool) -> None:
        def save(at: list[int]) -> None:
            editing.save_scenario(rows[at[0]].site, writable(records[at[0]]), rows[at[0]], replace=replace)

        in_groups(rows, save)

    def remove(self, rows: list[Row]) -> None:
        in_groups(rows, lambda at: editing.delete_scenario(rows[at[0]]))


class Catalogue(APIView):
    """The built-in hardware, by table. To copy an entry, add `site` to it and post it to its table."""

    @extend_schema(responses=shapes.catalogue_shape())
    def get(self, request: Request) -> Response:
        return Response({table: list(entries.values()) for table, entries in CATALOGUE.items()})


class TableRecords(Crud):
    """The records of one table. Those of one site are validated together, so two may swap names or positions."""

    def present(self, rows: Sequence[Row]) -> list[Record]:
        entries = MAPPINGS[self.table].load(self.get_queryset().filter(pk__in=_ids(rows)))
        found, blank = {entry.pk: entry.record for entry in entries}, dict.fromkeys(TABLES[self.table].by_name)
        return [{"id": row.pk, "site": row.site_id, **blank, **found[row.pk]} for row in rows if row.pk in found]

    def add(self, records: list[Record]) -> list[int]:
        sites = self.sites_of(records)
        return in_groups(
            sites, lambda at: editing.create_records(sites[at[0]], self.table, [writable(records[i]) for i in at])
        )

    def change(self, rows: list[Row], records: list[Record], *, replace: bool) -> None:
        def save(at: list[int]) -> None:
            updates = {rows[index].pk: writable(records[index]) for index in at}
            editing.update_records(rows[at[0]].site, self.table, updates, replace=replace)

        in_groups([row.site_id for row in rows], save)

    def remove(self, rows: list[Row]) -> None:
        in_groups(
            [row.site_id for row in rows],
            lambda at: editing.delete_records(rows[at[0]].site, self.table, [rows[index].pk for index in at]),
        )


def table_view(table: str) -> type[Crud]:
    model: Any = MODELS[table]
    attributes = {
        "__doc__": TABLES[table].help,
        "table": table,
        "queryset": model.objects.only("site").order_by("site_id", "ordinal"),
        "serializer_class": shapes.record_shape(table),
        "filterset_class": filter_set(model, TABLES[table].by_name),
    }
    return type(f"{model.__name__}Records", (TableRecords,), attributes)


def _ids(rows: Sequence[Row]) -> list[int]:
    return [row.pk for row in rows]


def _stamps(row: Site | Scenario) -> Record:
    return {"revision": row.revision, "created": row.created, "updated": row.updated}


def _site_fields(record: Record) -> Record:
    return {("site" if name == "name" else name): value for name, value in writable(record).items()}


@contextmanager
def _name_as_site() -> Iterator[None]:
    """Problems must speak of the API's `name`, which a site file calls `site`."""
    try:
        yield
    except InvalidSite as error:
        raise InvalidSite(
            dataclasses.replace(problem, field="name", remedy=problem.remedy.replace("Give site.", "Give name."))
            if (problem.table, problem.field) == ("site", "site")
            else problem
            for problem in error.problems
        ) from None
