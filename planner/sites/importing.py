"""Site documents into the database and out of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from inventory.models import Site
from inventory.sitefile.fields import Document, Key
from inventory.sitefile.notices import notices
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import SCENARIO, format_of
from inventory.sitefile.validation import check_outline, has_scenario, validate
from inventory.sitefile.values import is_blank
from inventory.store.edits import Change
from inventory.store.merging import Policy, is_whole_site, keep_hardware_in_use, merge
from inventory.store.sites import Progress, load_site
from planner.history.models import Kind
from planner.sites.changes import Changeset, locked
from planner.sites.readings.store import resolved
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios
from planner.sites.snapshot import consistent

CHANGES_LISTED = 200


@dataclass(frozen=True)
class Outcome:
    """What an import does, or would do. In a preview, `site` and `scenario` are None unless they are stored already."""

    site: Site | None
    scenario: Scenario | None
    document: Document
    revision: int | None
    changed: bool
    tables: dict[str, dict[str, int]]
    changes: list[Change]
    notices: list[InputProblem]

    def as_dict(self) -> dict[str, Any]:
        # Changes and deletions come first: they are what someone must look at before applying.
        listed = sorted(self.changes, key=lambda change: change.before is None)[:CHANGES_LISTED]
        return {
            "site": self.site.pk if self.site else None,
            "scenario": self.scenario.pk if self.scenario else None,
            "name": self.document["site"],
            "revision": self.revision,
            "changed": self.changed,
            "tables": self.tables,
            "changes": [change.as_dict() for change in listed],
            "notices": [notice.as_dict() for notice in self.notices],
        }


@dataclass(frozen=True)
class Derived:
    """What a reader worked out: `tables` that its files lack, and the keys of records that are `withdrawn`."""

    tables: Collection[str] = ()
    withdrawn: Mapping[str, Collection[Key]] = field(default_factory=dict)


def preview(
    raw: Any,
    *,
    site: Site | None = None,
    delete_missing: bool = False,
    keep_absent: bool = False,
    derived: Derived | None = None,
) -> Outcome:
    """What `apply` would do. Raises InvalidSite."""
    check_outline(raw)
    changeset = consistent(site, Changeset) if site else Changeset()
    return _outcome(changeset, _merge(changeset, raw, delete_missing, keep_absent, derived or Derived()))


def apply(
    raw: Any,
    *,
    site: Site | None = None,
    delete_missing: bool = False,
    keep_absent: bool = False,
    derived: Derived | None = None,
    expected_revision: int | None = None,
    on_progress: Progress | None = None,
    source: str = "",
) -> Outcome:
    """Makes a new site, or updates `site`: all or nothing. Raises InvalidSite, or StaleSite.

    For an existing site, `raw` may hold only some tables and fields. A record of a whole-site file replaces the stored
    one, unless `keep_absent` is set; in a partial file, fields that it does not mention are kept. `delete_missing`
    deletes the records that the file's tables lack, and, for a whole-site file, those of the tables that it lacks.
    `source` says in the history where it came from.
    """
    check_outline(raw)

    def write(changeset: Changeset) -> Outcome:
        document = _merge(changeset, raw, delete_missing, keep_absent, derived or Derived())
        changeset.save(on_progress, kind=Kind.IMPORT, lead=f"Imported {source}".strip())
        return _outcome(changeset, document)

    if site is None:
        return write(Changeset())
    with locked(site, expected_revision) as current:
        return write(Changeset(current))


def export(site: Site, scenario: Scenario | None = None) -> Document:
    """The site as it was imported or edited, which imports again to an identical one."""

    def read(current: Site) -> Document:
        document = load_site(current).document()
        if scenario is not None:
            found = load_scenarios(Scenario.objects.filter(pk=scenario.pk, site=current))
            if not found:
                raise Scenario.DoesNotExist(f"The site '{current}' has no scenario '{scenario}'.")
            document = document | {"scenario": found[0].document()}
        return document | {"format": format_of(document)}

    return consistent(site, read)


def snapshot(scenario: Scenario) -> Document:
    """The planning document of a scenario. Raises InvalidSite if figures that planning needs are unknown."""
    return resolved(scenario.site, export(scenario.site, scenario))


def default_scenario(site: Site) -> Scenario | None:
    """The one that was saved last."""
    return Scenario.objects.filter(site=site).order_by("updated", "pk").last()


def _merge(changeset: Changeset, raw: Document, delete_missing: bool, keep_absent: bool, derived: Derived) -> Document:
    edit = changeset.inventory
    for name, keys in derived.withdrawn.items():
        edit.delete(name, {entry for entry in edit.entries[name] if edit.schema[name].key_of(entry.record) in keys})
    if derived.tables:
        merge(edit, {name: raw[name] for name in derived.tables}, Policy(keep_fields=True), changeset.scenarios)
        raw = {name: value for name, value in raw.items() if name not in derived.tables}
    whole = is_whole_site(raw)
    policy = Policy(keep_absent or not whole, delete_missing, delete_missing and whole)
    inventory = {name: value for name, value in raw.items() if name != "scenario"}
    if is_blank(inventory.get("site")):
        inventory["site"] = changeset.site.name
    merge(changeset.inventory, inventory, policy, changeset.scenarios)
    if has_scenario(raw):
        scenario = raw["scenario"]
        if not isinstance(scenario, dict):
            validate(changeset.inventory.document() | {"scenario": scenario})
        name = SCENARIO.by_name["name"].default if is_blank(scenario.get("name")) else scenario["name"]
        merge(changeset.open_scenario(name=name), scenario, policy)
    keep_hardware_in_use(changeset.inventory, changeset.scenarios)
    return changeset.check()


def _outcome(changeset: Changeset, document: Document) -> Outcome:
    site, scenario = changeset.site, changeset.scenario
    return Outcome(
        site=site if site.pk else None,
        scenario=changeset.model_of(scenario) if scenario and scenario.head.pk else None,
        document=document,
        revision=site.revision if site.pk else None,
        changed=any(edit.is_dirty for edit in changeset.edits),
        tables=changeset.inventory.counts() | (scenario.counts() if scenario else {}),
        changes=changeset.changes(),
        notices=[changeset.locate(notice) for notice in notices(document)],
    )
