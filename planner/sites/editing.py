"""Edits of single records, for forms and the REST API. Each is all or nothing, and raises InvalidSite.

Records are in the site file's vocabulary. A problem's index is the record's place in the argument.
Given the `revision` that the caller looked at, an edit of a site that has since changed raises StaleSite.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import holds_positions, share_positions
from inventory.sitefile.problems import InputProblem, InvalidSite, problem_at
from inventory.sitefile.schema import SITE, TABLES
from inventory.sitefile.validation import check_outline
from inventory.store.edits import Change, Entry
from inventory.store.merging import Policy, merge, update_entries
from inventory.store.sites import StaleSite
from planner.history import log
from planner.history.models import Kind
from planner.sites.changes import Changeset, locked
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios


def create_site(fields: Record) -> Site:
    """An empty site. `fields` are those of a site file's top level."""
    changeset = Changeset()
    merge(changeset.inventory, _own_fields(fields), Policy(keep_fields=False))
    changeset.check()
    changeset.save()
    return changeset.site


def update_site(site: Site, fields: Record, *, replace: bool = False, revision: int | None = None) -> None:
    """Changes the site's own fields. With `replace`, those that are not given are cleared."""
    with changing(site, revision) as changeset:
        merge(changeset.inventory, _own_fields(fields), Policy(keep_fields=not replace))


def delete_site(site: Site) -> None:
    with locked(site) as current:
        # Unlike `locked`, this also holds back whoever adds a run or a survey, which the deletion would miss.
        Site.objects.select_for_update().get(pk=current.pk)
        counts = {table: count for table in TABLES if (count := getattr(current, table).count())}
        if "positions" in counts:  # Each record is a span of them.
            spans = current.positions.values_list("first", "last")
            counts["positions"] = sum((last or first) - first + 1 for first, last in spans)
        log.record(Kind.EDIT, f"Deleted the site '{current}'", site=current, before={"name": current.name} | counts)
        # Locked, so that no worker adds an answer to what is being deleted.
        list(current.runs.select_for_update().values_list("pk"))
        current.delete()


def create_records(site: Site, table: str, records: Sequence[Any], *, revision: int | None = None) -> list[int]:
    """Returns the new primary keys."""
    check_outline({table: records})
    entries = [Entry(record, source=index) for index, record in enumerate(records)]
    with changing(site, revision) as changeset:
        changeset.inventory.entries[table] += entries
        _refuse_reserving_twice(changeset, table)
    return [entry.pk for entry in entries if entry.pk]


def update_records(
    site: Site, table: str, updates: Mapping[int, Record], *, replace: bool = False, revision: int | None = None
) -> None:
    """`updates` is keyed by primary key. None clears a field; with `replace`, so does leaving it out."""
    with changing(site, revision) as changeset:
        pairs = list(zip(_find(changeset, table, list(updates)), updates.values(), strict=True))
        update_entries(changeset.edits, TABLES[table], pairs, Policy(keep_fields=not replace))
        _refuse_reserving_twice(changeset, table)


def delete_records(site: Site, table: str, pks: Sequence[int], *, revision: int | None = None) -> None:
    """Raises InUse, a kind of InvalidSite, which names whatever still uses one of them."""
    with changing(site, revision) as changeset:
        changeset.inventory.delete(table, set(_find(changeset, table, pks)))


def save_scenario(
    site: Site,
    raw: Record,
    scenario: Scenario | None = None,
    *,
    replace: bool = True,
    revision: int | None = None,
    along: Callable[[Changeset], None] | None = None,
) -> Scenario:
    """Makes a scenario, or changes `scenario`. Without `replace`, the options and tables that `raw` lacks are kept.

    `revision` is the scenario's own. `along` makes changes to the site that are saved with it, or not at all.
    """
    check_outline({"scenario": raw})
    with changing(site) as changeset:
        edit = changeset.open_scenario(pk=scenario.pk if scenario else None)
        if revision is not None and changeset.model_of(edit).revision != revision:
            raise StaleSite(f"The scenario '{scenario}' has changed in the meantime. Look at it again, and retry.")
        whole = raw if replace else edit.document() | raw
        merge(edit, whole, Policy(keep_fields=False, delete_records=True, delete_tables=True))
        if along:
            along(changeset)
    return changeset.model_of(edit)


def delete_scenario(scenario: Scenario) -> None:
    with locked(scenario.site):
        doomed = Scenario.objects.filter(pk=scenario.pk)
        # Locked, so that no run of it is queued meanwhile.
        list(doomed.select_for_update().values_list("pk"))
        for edit in load_scenarios(doomed):
            changes = [Change(table, entry.stored, None) for table, entries in edit.tables() for entry in entries]
            log.record_changes(Kind.EDIT, scenario.site, {scenario.name: changes})
        doomed.delete()


@contextmanager
def changing(site: Site, revision: int | None = None) -> Iterator[Changeset]:
    """Whatever the block does to the changeset is validated as a whole, and then saved."""
    with locked(site, revision) as current:
        changeset = Changeset(current)
        yield changeset
        changeset.check()
        changeset.save()


def _refuse_reserving_twice(changeset: Changeset, table: str) -> None:
    """Not a part of validation, because files and stored sites that have overlaps must still open and be edited."""
    if table != "reservations":
        return
    changeset.check()
    holding = [entry for entry in changeset.inventory.entries[table] if holds_positions(entry.record)]
    problems = []
    for entry in (entry for entry in holding if entry.is_dirty):
        if other := next((other for other in holding if other is not entry and _newly_overlap(entry, other)), None):
            message = f"It holds positions that '{other.record['name']}' holds too."
            remedy = "Choose other positions, or release those first."
            problems.append(problem_at(TABLES[table], entry.source, entry.record, "first", message, remedy))
    if problems:
        raise InvalidSite(problems)


def _newly_overlap(one: Entry, other: Entry) -> bool:
    if not share_positions(one.record, other.record):
        return False
    before = [entry.stored for entry in (one, other) if entry.stored and holds_positions(entry.stored)]
    return len(before) < 2 or not share_positions(*before)


def _own_fields(fields: Record) -> Record:
    if tables := sorted(fields.keys() & {*TABLES, "scenario"}):
        message, remedy = "It is not a field of the site itself.", "Import it, or edit its records."
        raise InvalidSite(InputProblem(table=SITE.name, field=name, message=message, remedy=remedy) for name in tables)
    return fields


def _find(changeset: Changeset, table: str, pks: Sequence[int]) -> list[Entry]:
    stored = {entry.pk: entry for entry in changeset.inventory.entries[table]}
    message = f"The site has no {TABLES[table].label} with this id."
    missing = [(index, pk) for index, pk in enumerate(pks) if pk not in stored]
    if missing:
        raise InvalidSite(
            InputProblem(
                table=table, index=index, field="id", value=pk, message=message, remedy="It may have been deleted."
            )
            for index, pk in missing
        )
    for index, pk in enumerate(pks):
        stored[pk].source = index
    return [stored[pk] for pk in pks]
