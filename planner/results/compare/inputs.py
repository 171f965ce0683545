"""What differs between the inputs of several runs: in their scenarios, and in the inventory that they saw."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from inventory.sitefile.fields import Document, Field, Record, Table
from inventory.sitefile.overrides import LIMITS, label_of, subject_of
from inventory.sitefile.schema import SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SITE, TABLES
from optimizer.cluster.support import without_support
from planner.accounts.units.conversion import quantity
from planner.planning.scenarios import scenario_as_asked
from planner.results.scenario_facts import in_brief, labelled
from planner.runs import parts
from planner.runs.models import Run

# These fields have no effect on a plan.
UNCOMPARED = ("description", "sources", "assumed", "external_id", "format")
ABSENT = "–"
# More records than this that only some runs have are counted, not listed.
MOST_LISTED = 8
DIFFERENCES_SHOWN = 200


class Difference(NamedTuple):
    label: str
    values: list[str]


def differences_of(runs: list[Run], overviews: list[Document]) -> list[Difference]:
    """One more than DIFFERENCES_SHOWN means that there are more."""
    same_inventory = len({(run.site_id, run.site_revision) for run in runs}) == 1
    of_site = () if same_inventory else inventory_differences([parts.load(run, "input") for run in runs])
    # The time limit is an input of the search, and a hand-edited version had none.
    times = ["Edited by hand" if run.edited_from else f"{run.time_limit:g} s" for run in runs]
    search = [Difference("Time limit", times)] if len(set(times)) > 1 else []
    return list(islice(chain(scenario_differences(overviews), search, of_site), DIFFERENCES_SHOWN + 1))


def scenario_differences(overviews: Sequence[Document]) -> Iterator[Difference]:
    scenarios = [scenario_as_asked({"scenario": overview["scenario"]}) for overview in overviews]
    yield from _overrides([scenario.get("overrides", []) for scenario in scenarios])
    yield from _fields("", SCENARIO, [scenario | {"name": ""} for scenario in scenarios])
    for name, table in SCENARIO_TABLES.items():
        if name != "overrides":
            yield from _records(table, [scenario.get(name, []) for scenario in scenarios])
    for name, table in SCENARIO_SECTIONS.items():
        yield from _record(table.label, table, [scenario.get(name) for scenario in scenarios])


def inventory_differences(documents: Sequence[Document]) -> Iterator[Difference]:
    """Of the figures that were planned with, so an override shows here too."""
    sites = [without_support(document) for document in documents]
    yield from _fields("", SITE, sites)
    for name, table in TABLES.items():
        yield from _records(table, [site.get(name, []) for site in sites])


def _overrides(lists: list[list[Record]]) -> Iterator[Difference]:
    by_subject = [{subject_of(override): override for override in overrides} for overrides in lists]
    for subject, any_one in {key: value for each in by_subject for key, value in each.items()}.items():
        unit = LIMITS[any_one["limit"]].unit
        values = [each[subject]["value"] if subject in each else None for each in by_subject]
        if _differ(values):
            shown = ["As in the inventory" if value is None else quantity(value, unit) for value in values]
            yield Difference(f"What if: {label_of(any_one)}", shown)


def _records(table: Table, lists: list[list[Record]]) -> Iterator[Difference]:
    if not _differ(lists):
        return
    keyed = [{table.key_of(record): record for record in records} for records in lists]
    titles = {key: record for records in keyed for key, record in records.items()}
    partial = {key for key in titles if not all(key in records for records in keyed)}
    if counted := len(partial) > MOST_LISTED:
        label = f"{table.name.replace('_', ' ').capitalize()} that not all runs have"
        yield Difference(label, [f"{len(partial & records.keys()):,}" for records in keyed])
    for key, record in titles.items():
        versions = [records.get(key) for records in keyed]
        if _differ(versions) and not (counted and key in partial):
            yield from _record(f"{table.label} {table.title_of(record)}", table, versions)


def _record(title: str, table: Table, versions: list[Record | None]) -> Iterator[Difference]:
    present = [version for version in versions if version is not None]
    if len(present) == len(versions):
        yield from _fields(title, table, present)
    elif present:
        yield Difference(
            title, [ABSENT if version is None else in_brief(table, version) or "yes" for version in versions]
        )


def _fields(title: str, table: Table, versions: Sequence[Record]) -> Iterator[Difference]:
    for field in table.fields:
        values = [table.value(version, field.name) for version in versions]
        if field.name not in UNCOMPARED and _differ(values):
            yield Difference(f"{title}: {field.label}" if title else field.label, [_shown(v, field) for v in values])


def _shown(value: Any, field: Field) -> str:
    return ABSENT if value is None else labelled(value, field)


def _differ(values: Sequence[Any]) -> bool:
    return any(value != values[0] for value in values)
