"""Stores what the wizard generates."""

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.store.edits import Entry
from planner.editors.wizard.design import halls_of, site_of
from planner.sites import editing, importing
from planner.sites.scenarios.models import Scenario


def create_site(answers: Record) -> Scenario:
    """Returns the new site's scenario."""
    scenario = importing.apply(site_of(answers), source="the wizard").scenario
    assert scenario is not None
    return scenario


def add_halls(site: Site, answers: Record) -> None:
    """Unlike an import, this never updates a record: a name that is taken raises InvalidSite."""
    with editing.changing(site) as changeset:
        for hall in halls_of(answers):
            for table, records in hall.items():
                changeset.inventory.entries[table] += [Entry(record, source=0) for record in records]
