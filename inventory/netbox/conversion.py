"""NetBox's objects to a site document with a scenario that can be planned at once."""

from collections import Counter

from inventory.files import asking
from inventory.lists import budgets, device_kinds, scenario
from inventory.netbox import cooling, draw, marks
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.cabinets import Cabinets
from inventory.netbox.formats import Export
from inventory.netbox.hardware import DeviceTypes, RackTypes
from inventory.netbox.items import Item, Ref, words
from inventory.netbox.loads import DeviceLoads
from inventory.netbox.pdus import limit_feeds
from inventory.netbox.places import Places, find_places
from inventory.netbox.ports import Ports
from inventory.netbox.positions import Positions
from inventory.netbox.power import PowerTree, usable_kw
from inventory.netbox.rack_loads import RackLoads
from inventory.netbox.racks import Racks
from inventory.netbox.rooms import choose_rooms, list_unracked
from inventory.netbox.scope import Index, Scope, choose_site
from inventory.netbox.weights import add_weight_limits
from inventory.sitefile.fields import Record

TYPES = frozenset({"device-types", "rack-types", "module-types", "power-port-templates"})
WHAT_TO_EXPORT = "Export the racks or the devices, or both. Device types, power ports and power feeds add to them."
# Questions that not every export raises.
KEYS = (
    *("netbox_site", "locations", "free_racks", "fitted_racks", "device_units", "watts_per_u", "rack_kw", "edits"),
    *("panel_failure", "planned_feeds", "power_factor", "max_utilization", "device_kg", "cabinet_kg"),
)
KEEP, REPLACE = "keep", "replace"
# For a stored record that no import has marked, such as an approved rack that has since reached NetBox.
CLEARED_IF_ABSENT = {
    "positions": (
        *("feeds", "max_kw", "air_zone", "liquid_zone", "cabinet", "cabinet_u", "cabinet_max_kg"),
        *(marks.EMPTY_RACK, marks.EMPTY_RACK_ID, marks.LOCATION, marks.LOCATION_ID),
    ),
    "power_nodes": ("common", "volts_basis"),
    "racks": ("power_kw", "weight_kg", "status", "rack_type"),
    "devices": ("position_u", "face", "parent", "power_watts", "status", "uses_reserved"),
}


def convert(builder: NetBoxBuilder, export: Export) -> None:
    if export.lists["racks"] or any(device.ref("rack") for device in export.lists["devices"]):
        _convert_site(builder, export)
    elif export.given <= TYPES and (export.lists["device-types"] or export.lists["rack-types"]):
        _convert_types(builder, export)
    elif export.unread and not export.given:
        message = "These files are named like NetBox's, but their headers are not known."
        builder.fault(message, f"Say which list each holds ({export.unread[0]}:table), or export them in English.")
    else:
        counts = [f"{words(kind)} ({len(export.lists[kind]):,})" for kind in sorted(export.given)]
        held = ", ".join(counts) or "nothing that is used"
        builder.fault(f"This is from NetBox and holds {held}. A site needs its racks.", WHAT_TO_EXPORT)


def _convert_site(builder: NetBoxBuilder, export: Export) -> None:
    scope = Scope(builder, export, choose_site(builder, export))
    if not scope.racks.items or builder.reading.problems:
        return
    _name_site(builder, scope)
    settings = _merge_settings(builder, scope)
    ports, power = Ports(scope), PowerTree(scope)
    list_unracked(scope, ports)
    places, data_halls = choose_rooms(scope, find_places(scope), ports, power)
    if not places:
        return
    halls = {rack: row.hall for row, racks in places.items() for rack in racks.values()}
    devices = DeviceLoads(scope, ports, halls)
    loads = RackLoads(scope, devices, halls, {} if "power-ports" in export.given else power.used_va())
    for rack in halls:
        inside = filter(None, map(devices.distributors.get, scope.contents[rack]))
        limit_feeds(builder, [each for each in inside if each.kind == device_kinds.PDU], power.feeds_of.get(rack, []))
    racks = Racks(scope, devices, loads)
    cabinets, positions = Cabinets(scope, devices, loads, racks.types), Positions(scope, places, power, ports, racks)
    # A cabinet with no feed can take no server, so one that holds patching stays a rack.
    unfed = {rack for rack in halls if power.feeds_of and rack not in power.feeds_of and scope.contents[rack]}
    candidates = (rack for rack, hall in halls.items() if hall in data_halls and rack not in unfed)
    positions.add_racks(cabinets, cabinets.choose(candidates))
    positions.add_floor(data_halls)
    devices.types.finish()
    _add_budgets(scope, places, power, positions)
    # Where this import lacks the feeds that the last had, those stay.
    has_tree = power.feeds_of or (settings["partial"] and "power-feeds" in builder.document[marks.LISTS].split())
    topology = None if has_tree else budgets.add_power(builder, builder.document, set(halls.values()))
    profile = scenario.add_scenario(builder, builder.document, f"From {export.product}", topology)
    _heed_capabilities(builder, positions, racks.types, profile)
    fed = [span for span in positions.free if "feeds" in span or not has_tree]
    scenario.warn_if_nothing_fits(builder, profile, fed)
    add_weight_limits(builder)
    if builder.stored is not None:
        settings["offered"] = positions.offered
        settings["carriers"] = sorted({each.type_name for each in devices.distributors.values()})
    _remember(builder, scope, marks.Import(settings))


def _name_site(builder: NetBoxBuilder, scope: Scope) -> None:
    site = Index(scope.export.lists["sites"]).only(Ref(scope.site)) or scope.racks.items[0].nested("site")
    builder.ask_site_name(scope.site, "Plans go back to NetBox under NetBox's name, whatever this one is.")
    builder.document["description"] = f"Imported from {scope.export.product}."
    if not scope.export.is_nautobot:
        builder.document[marks.SITE] = scope.site
    if site.id:
        builder.document["external_id"] = marks.external_id("site", site.id)


def _merge_settings(builder: NetBoxBuilder, scope: Scope) -> Record:
    stored, given = builder.stored or {}, scope.export.given
    is_same = builder.earlier_site in (None, scope.site)
    missing = set(str(stored.get(marks.LISTS) or "").split()) - given if is_same else set()
    sentence = "What the last import took from these lists stays, as the files lack them"
    builder.note(sentence, sorted(map(words, missing)))
    builder.document[marks.LISTS] = " ".join(sorted(given | missing))
    edits = KEEP
    if marks.ANSWERS in stored:
        help = "Kept edits are listed where NetBox has changed the same figure."
        about = {"topic": asking.SITE, "labels": ("Keep them", "Take the files' figures")}
        edits = builder.ask_choice("edits", "Edits since the last import", (KEEP, REPLACE), KEEP, help, **about)
    return {"partial": bool(missing) or not is_same, "replace_edits": edits == REPLACE}


def _add_budgets(scope: Scope, places: Places, power: PowerTree, positions: Positions) -> None:
    builder, fed_kw = scope.builder, Counter[str]()
    for row, racks in places.items():
        fed_kw.update({row.hall: sum(usable_kw(power.feeds_of.get(rack, [])) for rack in racks.values())})
    zones = cooling.Cooling(scope, positions.of).zones()
    budgets.add_budgets(builder, builder.document, list(fed_kw), fed_kw)
    # A hall's default liquid capacity is today's liquid heat. Where cooling feeds carry that, it must not count again.
    piped = {positions.of[rack]["hall"] for rack in zones["liquid_zone"]}
    for span in positions.free:
        if span["hall"] in piped and not builder.is_answered(f"liquid_kw:{span['hall']}"):
            span.pop("liquid_zone", None)
    cooling.connect(builder.document, positions.of, zones)


def _heed_capabilities(builder: NetBoxBuilder, positions: Positions, types: RackTypes, profile: Record) -> None:
    liquid_only: list[Item] = []
    for rack, span in positions.of.items():
        capability = cooling.capability(rack, types) if "cabinet" in span else None
        if capability == cooling.AIR_ONLY:
            span.pop("liquid_zone", None)
        elif capability == cooling.LIQUID_ONLY:
            liquid_only.append(rack)
            if not profile.get("liquid_share"):
                span["blocked"] = True
    if profile.get("liquid_share"):
        sentence = "These cabinets are for liquid cooling only, so block them before you plan air-cooled servers"
    else:
        sentence = f"These cabinets are for liquid cooling only, so they are blocked for the {profile['name']}"
    builder.warn(sentence, [rack.name for rack in liquid_only])


def _remember(builder: NetBoxBuilder, scope: Scope, settings: marks.Import) -> None:
    document, answers = builder.document, builder.answers_used()
    answers.pop("edits", None)
    document[marks.ANSWERS] = answers | {"netbox_site": scope.site}
    settings["new_answers"] = any(builder.is_changed(question.key) for question in builder.reading.questions)
    document[marks.IMPORT] = settings
    new_scenario = any(map(builder.is_changed, scenario.KEYS))
    document["scenario"][marks.IMPORT] = marks.Import(replace_edits=settings["replace_edits"], new_answers=new_scenario)
    for table, fields in CLEARED_IF_ABSENT.items() if builder.stored is not None else ():
        for record in document.get(table, ()):
            record |= {field: None for field in fields if field not in record}


def _convert_types(builder: NetBoxBuilder, export: Export) -> None:
    builder.ask_site_name("NetBox types", "These files hold only types, so you may want to import them into a site.")
    device_types, rack_types = DeviceTypes(builder, export), RackTypes(builder, export)
    for item in export.lists["rack-types"]:
        rack_types.add(item)
    unknown = []
    for kind in dict.fromkeys(map(device_types.add, export.lists["device-types"])):
        name, key, proposal = kind.name, f"watts:{kind.name}", kind.proposal(kind.ports)
        if device_kinds.distributor("", name, kind.outlets, kind.record["height_u"]):
            proposal = draw.PASSES_ON
        elif not (proposal or kind.ports) and device_kinds.is_passive("", name):
            proposal = draw.IS_PASSIVE
        why = proposal.why or "stated in the files" if proposal else "none, and the draw stays unknown"
        about: Record = {"topic": asking.DRAWS, "subject": name, "heading": "Peak draw"}
        default = proposal.watts if proposal else None
        watts = builder.ask_optional(key, f"Peak draw of {name}", "W", default, f"The default: {why}.", **about)
        if watts is None:
            unknown.append(name)
        else:
            kind.set_draw(proposal if proposal and not builder.is_answered(key) else draw.Draw(watts))
    device_types.finish()
    builder.note("These files hold NetBox types, and no racks.")
    builder.note("The draw of these types is unknown", unknown)
    sentence = "No list of modules says which devices hold these module types, so they are not used"
    builder.note(sentence, [kind.name for kind in export.lists["module-types"]])
