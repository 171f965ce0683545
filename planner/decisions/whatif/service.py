"""Clone a scenario, change its overrides, and try a piece of advice. Each raises InvalidSite."""

from collections.abc import Callable

from inventory.models import Site
from inventory.sitefile.fields import Record
from planner.accounts.access import Role, Visitor, require
from planner.decisions.approvals import sharing
from planner.planning.scenarios import free_name, scenario_as_asked, with_only, with_overrides, with_upgrade
from planner.runs import parts
from planner.runs.models import Run
from planner.runs.service import start_plan
from planner.sites import editing
from planner.sites.changes import locked
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios


def record_of(scenario: Scenario) -> Record:
    [stored] = load_scenarios(Scenario.objects.filter(pk=scenario.pk))
    return stored.document()


def clone(user: Visitor, scenario: Scenario) -> Scenario:
    with locked(scenario.site):
        copy = _create(user, scenario.site, record_of(scenario), scenario.name, "copy")
        sharing.inherit(copy, scenario.pk)
    return copy


def on_measured_load(user: Visitor, scenario: Scenario) -> Scenario:
    """The site's scenario that is this one on the measured basis. It is made if there is none."""
    with locked(scenario.site) as site:
        wanted = record_of(scenario) | {"existing_load": "measured", "name": ""}
        for other in (scenario, *site.scenarios.all()):
            if record_of(other) | {"name": ""} == wanted:
                return other
        copy = _create(user, site, wanted, scenario.name, "measured")
        sharing.inherit(copy, scenario.pk)
    return copy


def set_override(user: Visitor, scenario: Scenario, override: Record) -> None:
    _change(user, scenario, lambda record: with_overrides(record, [override]))


def remove_override(user: Visitor, scenario: Scenario, name: str) -> None:
    def without(record: Record) -> Record:
        return record | {"overrides": [each for each in record.get("overrides", ()) if each["name"] != name]}

    _change(user, scenario, without)


def try_upgrade(user: Visitor, run: Run, upgrade: Record) -> Run:
    """Plans a new scenario: the run's, with the upgrade. The search starts from the plan that backs the advice.

    Its name states no gain, which any edit of the site could make untrue.
    """
    asked = scenario_as_asked(parts.load(run, "input"))
    record = with_only(asked, upgrade["bought"]) if "bought" in upgrade else with_upgrade(asked, upgrade["changes"])
    return _plan_instead(user, run, record, "what if", upgrade["plan"])


def try_throttling(user: Visitor, run: Run) -> Run:
    """Plans a new scenario: the run's, with GPUs that may slow down in a power failure."""
    record = scenario_as_asked(parts.load(run, "input")) | {"throttle_on_failure": True}
    return _plan_instead(user, run, record, "GPUs may slow down", None)


def _plan_instead(user: Visitor, run: Run, record: Record, remark: str, start: Record | None) -> Run:
    with locked(run.site) as site:
        scenario = _create(user, site, record, run.scenario_name, remark)
        sharing.inherit(scenario, run.scenario_id, as_of=run.site_revision)
        return start_plan(user, scenario, time_limit=run.time_limit, start=start)


def _create(user: Visitor, site: Site, record: Record, stem: str, remark: str) -> Scenario:
    require(user, Role.PLANNER, site.pk)
    with locked(site):
        name = free_name(stem, set(site.scenarios.values_list("name", flat=True)), remark)
        return editing.save_scenario(site, record | {"name": name})


def _change(user: Visitor, scenario: Scenario, change: Callable[[Record], Record]) -> None:
    require(user, Role.PLANNER, scenario.site_id)
    with locked(scenario.site):
        editing.save_scenario(scenario.site, change(record_of(scenario)), scenario)
