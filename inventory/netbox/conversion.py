"""NetBox's objects to a site document with a scenario that can be planned at once."""

from collections import Counter

from inventory.catalogue import CATALOGUE, DEFAULT_BUILD, suggested_build
from inventory.netbox import budgets, draw, marks
from inventory.netbox.draft import Draft
from inventory.netbox.floor import lay_out
from inventory.netbox.formats import Export, words
from inventory.netbox.hardware import DeviceTypes, RackTypes
from inventory.netbox.items import Ref
from inventory.netbox.positions import Positions
from inventory.netbox.power import NO, YES, PowerTree, usable_kw
from inventory.netbox.scope import Index, Scope, choose_site
from inventory.sitefile.fields import Record
from inventory.sitefile.limits import MAX_TEXT_LENGTH

TYPES = frozenset({"device-types", "rack-types", "module-types", "power-port-templates"})
SCENARIO_NAME = "From NetBox"
USUAL_RACK = "the usual one for that server"
WHAT_TO_EXPORT = "Export the racks, devices, device types, power panels and power feeds, and give them together."

# What an earlier import may have set, and a later one must take back. Other absent fields keep a planner's edits.
CLEARED_IF_ABSENT = {
    "positions": ("feeds", "max_kw", marks.EMPTY_RACK, marks.EMPTY_RACK_ID, marks.LOCATION, marks.LOCATION_ID),
    "power_nodes": ("common", "volts_basis"),
    "racks": ("power_kw", "weight_kg", "status", "rack_type"),
    "devices": ("position_u", "face", "parent", "power_watts", "status", "uses_reserved"),
}


def convert(draft: Draft, export: Export) -> None:
    if export.lists["racks"]:
        _convert_site(draft, export)
    elif export.given <= TYPES and (export.lists["device-types"] or export.lists["rack-types"]):
        _convert_types(draft, export)
    else:
        counts = [f"{words(kind)} ({len(export.lists[kind]):,})" for kind in sorted(export.given - {"module-types"})]
        held = ", ".join(counts) or ("a module type" if export.given else "nothing that is used")
        draft.fault(f"This is from NetBox and holds {held}. A site needs its racks.", WHAT_TO_EXPORT)


def _convert_site(draft: Draft, export: Export) -> None:
    scope = Scope(draft, export, choose_site(draft, export))
    if not scope.racks.items or draft.reading.problems:
        return
    site = Index(export.lists["sites"]).only(Ref(scope.site)) or scope.racks.items[0].nested("site")
    draft.ask_site_name(scope.site, "Plans go back to NetBox under NetBox's name, whatever this one is.")
    draft.document[marks.SITE] = scope.site
    if site.id:
        draft.document["external_id"] = marks.external_id("site", site.id)
    profile = _add_scenario(draft)
    floor, power = lay_out(draft, scope), PowerTree(draft, scope)
    if not power.feeds_of:
        draft.note("The files give no power feeds for this site, so a plan cannot be checked against a power failure.")
    positions = Positions(draft, scope, floor, power)
    positions.add_all()
    fed_kw: Counter[str] = Counter()
    for row, racks in floor.items():
        fed_kw.update({row.hall: sum(usable_kw(power.feeds_of.get(rack, [])) for rack in racks.values())})
    budgets.add_halls(draft, dict(fed_kw))
    budgets.add_weight_limits(draft)
    _warn_if_nothing_fits(draft, profile, positions.free)
    _record_assumptions(draft)
    for table, fields in CLEARED_IF_ABSENT.items():
        for record in draft.document.get(table, ()):
            record |= {field: None for field in fields if field not in record}


def _add_scenario(draft: Draft) -> Record:
    profiles, help = CATALOGUE["server_profiles"], f"From the catalogue, for the scenario '{SCENARIO_NAME}'."
    name = draft.ask_choice("server_profile", "Server to plan", profiles, DEFAULT_BUILD["server_profile"], help)
    frame = draft.ask_choice(
        "rack_type", "Rack for new servers", (USUAL_RACK, *CATALOGUE["rack_types"]), USUAL_RACK, help
    )
    help = "With yes, a new rack needs redundant feeds."
    redundancy = draft.ask_choice("redundancy", "Survive any one power failure", (YES, NO), YES, help) == YES
    build = suggested_build(name) if frame == USUAL_RACK else {"server_profile": name, "rack_type": frame}
    build["name"] = "New servers"  # The same whatever the server, so that another import replaces it.
    draft.document["scenario"] = {"name": SCENARIO_NAME, "redundancy": redundancy, "builds": [build]}
    return profiles[name]


def _warn_if_nothing_fits(draft: Draft, profile: Record, free: list[Record]) -> None:
    server_kw = draw.peak_watts(profile) / 1000
    limits = [run["max_kw"] for run in free if "max_kw" in run]
    if limits and max(limits) < server_kw:
        draft.note(
            f"No free position has more than {max(limits):g} kW, and one {profile['name']} needs {server_kw:g} kW, so "
            "a plan will place none. Add positions to the rows to see what the panels could carry."
        )


def _record_assumptions(draft: Draft) -> None:
    """The defaults that were left alone stay on the site, so that nobody takes them for facts later."""
    description = "Imported from NetBox."
    if draft.assumed:
        description += f" Not in NetBox, and assumed at import: {'; '.join(draft.assumed)}."
    draft.document["description"] = description[:MAX_TEXT_LENGTH]
    draft.document[marks.ANSWERS] = draft.answers_used() | {"netbox_site": draft.document[marks.SITE]}


def _convert_types(draft: Draft, export: Export) -> None:
    draft.ask_site_name("NetBox types", "These files hold only types, so you may want to import them into a site.")
    device_types, rack_types = DeviceTypes(draft, export), RackTypes(draft, export)
    for item in export.lists["rack-types"]:
        rack_types.add(item)
    unknown = []
    for kind in dict.fromkeys(map(device_types.add, export.lists["device-types"])):
        name = kind.record["name"]
        proposal = draw.propose(name, kind.ports, kind.profile)
        if draw.passes_power_on(name, kind.outlets or 0, kind.record["height_u"]):
            proposal = draw.PASSES_ON
        default, help = proposal or (None, "NetBox does not say. With none, the draw stays unknown.")
        watts = draft.ask_optional(f"watts:{name}", f"Peak draw of {name}", "W", default, help)
        if watts is None:
            unknown.append(name)
        else:
            kind.record["power_watts"] = watts
    device_types.finish()
    draft.note("These files hold NetBox types, and no racks.")
    draft.note("The draw of these types is unknown", unknown)
