"""The one path by which a site or scenario changes: load, edit in memory, validate the whole, write the difference."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.dispatch import Signal

from inventory.models import Site
from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.schema import FORMAT, SCENARIO
from inventory.sitefile.validation import has_scenario, validate
from inventory.store import sites
from inventory.store.edits import Change, Edit
from inventory.store.obstacles import keep_on_positions
from inventory.store.references import refuse_deleting_used
from inventory.store.renames import Renames
from planner.accounts.access import Role, require
from planner.accounts.members import appoint_founder
from planner.history import actor, log
from planner.history.models import Kind
from planner.sites.scenarios import store
from planner.sites.scenarios.models import Scenario

# Sent with `site` and `renames`, in the transaction that saves them.
renamed = Signal()


class Changeset:
    """A site with all its scenarios, since a change to the site must leave each of them valid."""

    def __init__(self, site: Site | None = None) -> None:
        self.site = site or Site()
        self.inventory = sites.load_site(site) if site else sites.new_site()
        self.scenarios = store.load_scenarios(Scenario.objects.filter(site=site)) if site else []
        # The scenario that the caller edits, if any.
        self.scenario: Edit | None = None

    @property
    def edits(self) -> list[Edit]:
        return [self.inventory, *self.scenarios]

    def open_scenario(self, *, pk: int | None = None, name: object = None) -> Edit:
        """The stored scenario with this primary key; or the one with this name, or else a new one."""
        found = [edit for edit in self.scenarios if (edit.head.pk == pk if pk else _name_of(edit) == name)]
        if pk and not found:
            raise Scenario.DoesNotExist("The scenario has been deleted.")
        if not found:
            found.append(store.new_scenario())
            self.scenarios += found
        self.scenario = found[0]
        return self.scenario

    def check(self) -> Document:
        """Validates the site as it would be. Each problem's index is the record's place in the caller's input."""
        refuse_deleting_used(self.edits)
        raw = self.inventory.document()
        if self.scenario:
            raw = raw | {"scenario": self.scenario.document()}
            if not has_scenario(raw):
                raw["scenario"] = {"name": _name_of(self.scenario)}  # so that it is refused, not taken for none
        others = [edit for edit in self.scenarios if edit is not self.scenario]
        try:
            document = validate(raw, other_scenarios=[edit.document() for edit in others])
        except InvalidSite as error:
            raise InvalidSite(map(self.locate, error.problems)) from None
        # The format is not stored: it follows from the fields in use.
        self.inventory.accept(
            {name: value for name, value in document.items() if name != "scenario"} | {"format": FORMAT}
        )
        if "obstacles" in document:
            keep_on_positions(self.inventory)
            document["obstacles"] = [entry.record for entry in self.inventory.entries["obstacles"]]
            if not document["obstacles"]:
                del document["obstacles"]
        if self.scenario:
            self.scenario.accept(document["scenario"])
            _refuse_taken_name(self.scenario, others)
        return document

    def locate(self, problem: InputProblem) -> InputProblem:
        entries = self.inventory.entries | (self.scenario.entries if self.scenario else {})
        table = entries.get(problem.table or "", [])
        source = table[problem.index].source if problem.index is not None and problem.index < len(table) else None
        return dataclasses.replace(problem, index=source)

    def changes(self) -> list[Change]:
        return [change for edit in self.edits for change in edit.changes()]

    def save(self, on_progress: sites.Progress | None = None, *, kind: str = Kind.EDIT, lead: str = "") -> None:
        """Writes a changeset that `check` has passed. Every write but the deletion of a site or scenario ends here.

        `kind` and `lead` describe it in the history.
        """
        user, is_new = actor.current().user, self.site.pk is None
        if user:  # Views have asked already, but a role can be taken away while an import waits for the worker.
            require(user, Role.PLANNER, self.site.pk)
        dirty = [edit for edit in self.edits if edit.is_dirty]
        with transaction.atomic():
            changes = {}
            for edit in dirty:
                changes["" if edit is self.inventory else _name_of(edit)] = list(edit.changes())
                if edit is self.inventory:
                    sites.save_site(self.site, edit, on_progress)
                else:
                    store.save_scenario(self.model_of(edit), edit, sites.ids_of(self.inventory))
            if renames := Renames(self.inventory):
                renamed.send(Changeset, site=self.site, renames=renames)
            if dirty:
                log.record_changes(kind, self.site, changes, lead)
            if user and is_new:
                appoint_founder(self.site, user)

    def model_of(self, scenario: Edit) -> Scenario:
        return Scenario.objects.get(pk=scenario.head.pk) if scenario.head.pk else Scenario(site=self.site)


@contextmanager
def locked(site: Site, expected_revision: int | None = None) -> Iterator[Site]:
    """A transaction in which nobody else writes the site. Gives the site as it now is, and refreshes `site` after."""
    with transaction.atomic():
        # no_key: on PostgreSQL, runs of the site can still be queued and stored meanwhile.
        current = Site.objects.select_for_update(no_key=True).get(pk=site.pk)
        if expected_revision is not None and current.revision != expected_revision:
            raise sites.StaleSite(f"The site '{current}' has changed in the meantime. Look at it again, and retry.")
        yield current
    if current.pk:
        site.refresh_from_db()


def _name_of(scenario: Edit) -> str:
    return SCENARIO.value(scenario.head.record, "name") or SCENARIO.by_name["name"].default


def _refuse_taken_name(scenario: Edit, others: list[Edit]) -> None:
    if (name := _name_of(scenario)) in map(_name_of, others):
        message = "Another scenario of this site has the same name."
        raise InvalidSite(
            [InputProblem(table="scenario", field="name", value=name, message=message, remedy="Change it.")]
        )
