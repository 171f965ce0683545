"""The cooling sources and feeds of NetBox 4.7 as cooling zones, and what a rack says of its own cooling."""

from collections import defaultdict
from collections.abc import Mapping

from inventory.lists.budgets import air_zone_of
from inventory.netbox.hardware import RackTypes
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import OTHER_SITES, Index, Scope
from inventory.sitefile.fields import Record

AIR_HANDLERS = ("crac", "crah")
CAPABILITIES = AIR_ONLY, _, LIQUID_ONLY = "air-only", "hybrid", "liquid-only"
TOPIC = "Cooling"


def capability(rack: Item, types: RackTypes) -> str | None:
    stating = rack if rack.raw("cooling_capability") else types.item_of(rack)
    return stating.choice("cooling_capability", CAPABILITIES) if stating else None


class Cooling:
    """`spans` are the positions of the racks that are imported."""

    def __init__(self, scope: Scope, spans: Mapping[Item, Record]) -> None:
        self._builder, self._scope, self._spans = scope.builder, scope, spans
        self._sources = Index(scope.here("cooling-sources"))
        self._feeds: dict[Ref, dict[Item, Item]] = defaultdict(dict)
        everywhere = Index(scope.export.lists["cooling-sources"])
        for feed in scope.export.lists["cooling-feeds"]:
            ref = feed.ref("cooling_source") or Ref("Cooling source")
            sites = {feed.text("site")} - {""} or {source.text("site") for source in everywhere.find(ref)} - {""}
            source = self._sources.only(ref)
            if sites and scope.site not in sites:
                self._builder.leave_out(*OTHER_SITES)
            elif not (scope.is_live(feed) and (source is None or scope.is_live(source))):
                self._builder.leave_out("Cooling feeds", "They or their sources are not in service.", feed.name)
            elif feed.ref("rack") and (rack := scope.rack_of(feed)) and rack in spans:
                self._feeds[Ref(ref.name, source.id if source else ref.id)][feed] = rack
            else:
                self._builder.leave_out("Cooling feeds", "They go to no rack of a data hall.", feed.name)

    def zones(self) -> dict[str, dict[Item, str]]:
        """Adds the zones. For `air_zone` and `liquid_zone`, returns the zone of each rack that has one."""
        options: dict[tuple[str, Item], list[Record]] = defaultdict(list)
        for ref, feeds in self._feeds.items():
            source = self._sources.only(ref)
            field = "air_zone" if source and source.word("type") in AIR_HANDLERS else "liquid_zone"
            parent = self._add_source(ref, source, list(feeds))
            for feed, rack in feeds.items():
                if zone := self._add_feed(feed, ref, parent) or parent:
                    options[field, rack].append(zone)
        idle = [source for source in self._sources.items if Ref(source.name, source.id) not in self._feeds]
        for source in idle:
            self._builder.leave_out("Cooling sources", "They feed no rack.", source.name)
        rated = [f"{each.name} ({kw:g} kW)" for each in idle if (kw := each.number("cooling_capacity", "kW"))]
        self._builder.warn("No cooling feed says which racks these cool, so give their halls' cooling yourself", rated)
        several = [rack.name for (_, rack), zones in options.items() if len(zones) > 1]
        self._builder.warn("These racks have several cooling feeds, and only the strongest counts", several)
        chosen: dict[str, dict[Item, str]] = {"air_zone": {}, "liquid_zone": {}}
        for (field, rack), zones in options.items():
            chosen[field][rack] = max(zones, key=lambda zone: zone["capacity_kw"])["name"]
        return chosen

    def _add_source(self, ref: Ref, source: Item | None, feeds: list[Item]) -> Record | None:
        builder, key = self._builder, f"cooling_source_kw:{ref.name}"
        stated = source.number("cooling_capacity", "kW") if source else None
        summed = sum(feed.number("cooling_capacity", "kW") or 0 for feed in feeds) or None
        help = "With its spare units off. The default is its rated capacity, or else the sum of its feeds."
        about: Record = {"topic": TOPIC, "subject": ref.name, "heading": "Capacity"}
        kw = builder.ask_optional(
            key, f"Capacity of {ref.name}", "kW", summed if stated is None else stated, help, **about
        )
        if kw is None:
            builder.warn(f"The capacity of {ref.name} is not known, so it cools nothing until you give it.")
            return None
        name, external_id = builder.unique("cooling_zones", ref.name), source.external_id if source else None
        zone = builder.add("cooling_zones", source, name=name, capacity_kw=kw, external_id=external_id)
        if stated is None:
            builder.assume_unless_answered(key, zone, "capacity_kw", "the sum of its feeds")
        return zone

    def _add_feed(self, feed: Item, ref: Ref, parent: Record | None) -> Record | None:
        kw = feed.number("cooling_capacity", "kW")
        if kw is None or parent is None:
            return None
        name = f"{ref.name} / {feed.name}"
        return self._builder.add_named("cooling_zones", feed, name, capacity_kw=kw, parent=parent["name"])


def connect(document: Record, spans: Mapping[Item, Record], zones: dict[str, dict[Item, str]]) -> None:
    """After the halls have their budgets. Once a site has one zone, every position needs an air zone."""
    for field, of_rack in zones.items():
        for rack, zone in of_rack.items():
            spans[rack][field] = zone
    air = {hall["name"]: air_zone_of(hall) for hall in document["halls"]}
    names = {zone["name"] for zone in document.get("cooling_zones", ())}
    for span in document["positions"] if names else ():
        if span.setdefault("air_zone", air[span["hall"]]["name"]) not in names:
            names.add(span["air_zone"])
            document["cooling_zones"].append(air[span["hall"]])
