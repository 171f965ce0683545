"""Whether what a run was asked still holds. It goes by content, as a revision also rises for what changes no plan."""

from functools import lru_cache
from typing import NamedTuple

from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.schema import PRICED_TABLES
from inventory.sitefile.validation import validate
from optimizer.cluster.support import without_support
from optimizer.site.dates import counts_money
from planner.planning.scenarios import scenario_as_asked
from planner.results.compare.inputs import inventory_differences, scenario_differences
from planner.runs import parts
from planner.runs.models import Run
from planner.sites import importing
from planner.sites.prices import SITE_FIELDS
from planner.sites.readings.store import resolved
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios


class Changes(NamedTuple):
    inventory: bool
    scenario: list[str]  # the label of each rule that differs


def changes_since(run: Run, overview: Document | None = None) -> Changes:
    inventory = run.site_revision != run.site.revision and _inventory_differs(run, run.created, run.site.revision)
    return Changes(inventory, _scenario_changes(run, overview or parts.load(run, "overview")))


def _scenario_changes(run: Run, overview: Document) -> list[str]:
    for stored in load_scenarios(Scenario.objects.filter(pk=run.scenario_id or 0)):
        asked, now = scenario_as_asked({"scenario": overview["scenario"]}), stored.document()
        if run.edited_from or (run.scenario and run.scenario.updated < run.created):
            asked, now = _without_hand_edits(asked), _without_hand_edits(now)
        return [difference.label for difference in scenario_differences([{"scenario": asked}, {"scenario": now}])]
    return []


def _without_hand_edits(scenario: Document) -> Document:
    """A run that was made from a draft has the draft's pins, and the power caps that were chosen for them."""
    builds = scenario.get("builds", [])
    if scenario.get("choose_caps"):
        builds = [{name: value for name, value in build.items() if name != "gpu_cap_watts"} for build in builds]
    return scenario | {"pins": [], "builds": builds}


# Reading a campus takes seconds, and every tab of a result asks.
@lru_cache(maxsize=256)
def _inventory_differs(run: Run, *version: object) -> bool:
    then = parts.load(run, "input")
    asked = scenario_as_asked(then)
    kept = "builds", "overrides", "retirements", "existing_load", "measured_factor"
    rules = {key: asked[key] for key in kept if key in asked}
    try:
        now = resolved(run.site, validate(importing.export(run.site) | {"scenario": rules}))
    except InvalidSite:
        return True
    if then.get("coincidence", {}).get("reliefs") != now.get("coincidence", {}).get("reliefs"):
        return True
    return any(inventory_differences([_in_use(site, asked) for site in (without_support(then), now)]))


def _in_use(site: Document, scenario: Document) -> Document:
    """Without the site's name, the hardware that only other scenarios use, and the prices that decide nothing."""
    builds = scenario.get("builds", ())
    used = {
        "server_profiles": {build["server_profile"] for build in builds},
        "rack_types": {record.get("rack_type") for record in (*builds, *site.get("racks", ()))},
        "device_types": {device.get("device_type") for device in site.get("devices", ())},
    }
    used["rack_pdus"] = {each.get("pdu") for each in site.get("rack_types", ()) if each["name"] in used["rack_types"]}
    if "fabric" not in scenario:
        used["switch_models"] = set()
    tables = {name: [each for each in site.get(name, ()) if each["name"] in used[name]] for name in used}
    if not counts_money(scenario):
        tables |= {name: [each | {"price": None} for each in tables[name]] for name in PRICED_TABLES.values()}
    return site | tables | dict.fromkeys(SITE_FIELDS) | {"site": "", "scenario": {}, "item_prices": []}
