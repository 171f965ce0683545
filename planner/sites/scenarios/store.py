"""Reads scenarios into Edits, and writes a validated Edit back."""

from django.db.models import QuerySet

from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES
from inventory.store.edits import Edit, Entry
from inventory.store.mapping import Ids, TableMapping
from planner.sites.scenarios.models import MODELS, Scenario

SCENARIO_MAPPING = TableMapping(SCENARIO, Scenario)
MAPPINGS = {name: TableMapping(SCENARIO_TABLES[name], model) for name, model in MODELS.items()}
# Tables without a model are kept in the scenario's own row.
INLINE_TABLES = [name for name in SCENARIO_TABLES if name not in MODELS]


def new_scenario() -> Edit:
    return Edit(SCENARIO, SCENARIO_TABLES)


def load_scenarios(scenarios: QuerySet[Scenario]) -> list[Edit]:
    """In a fixed number of queries."""
    edits = {head.pk: Edit(SCENARIO, SCENARIO_TABLES, head) for head in SCENARIO_MAPPING.load(scenarios)}
    for pk in edits.keys() & scenarios.filter(name_given=False).values_list("pk", flat=True):
        del edits[pk].head.record["name"]
    for name, mapping in MAPPINGS.items():
        rows = mapping.model._default_manager.filter(scenario__in=edits).order_by("ordinal")
        owners = dict(rows.values_list("pk", "scenario"))
        for entry in mapping.load(rows):
            if entry.pk in owners:  # else it was written since the last query
                edits[owners[entry.pk]].entries[name].append(entry)
    for edit in edits.values():
        for name in INLINE_TABLES:
            records = edit.head.record.pop(name, ())
            edit.entries[name] = [Entry(record, record, ordinal=index) for index, record in enumerate(records)]
    return list(edits.values())


def save_scenario(scenario: Scenario, edit: Edit, site_ids: Ids) -> None:
    """A scenario's tables are small and nothing else refers to their rows, so they are replaced whole."""
    head = {name: value for name, value in edit.document().items() if name not in MODELS}
    for name, value in SCENARIO_MAPPING.attributes(head).items():
        setattr(scenario, name, value)
    scenario.name, scenario.name_given = SCENARIO.value(head, "name"), "name" in head
    scenario.revision += 1
    scenario.save()
    edit.head.pk = scenario.pk
    SCENARIO_MAPPING.unlink([edit.head])
    SCENARIO_MAPPING.link([edit.head], site_ids)
    ids = dict(site_ids)
    for name, mapping in MAPPINGS.items():
        entries = [Entry(entry.record, ordinal=index) for index, entry in enumerate(edit.entries[name])]
        mapping.model._default_manager.filter(scenario=scenario).delete()
        mapping.insert(scenario, entries, ids)
        ids[name] = {entry.record.get("name"): entry.pk for entry in entries if entry.pk}
