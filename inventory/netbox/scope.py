"""The objects of one NetBox site, joined: by id where the files give one, and otherwise by name."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from inventory.files import asking
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.formats import Export
from inventory.netbox.items import LEAVE_OUT, Item, Ref, words

OTHER_SITES = "Rows of other sites", "One import takes one site."
UNNAMED_SITE = "Imported site"
DEEPEST_BAY = 8


class Index:
    def __init__(self, items: Iterable[Item]) -> None:
        self.items = list(items)
        self._by_id = {item.id: item for item in self.items if item.id}
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        for item in self.items:
            self._by_name[item.name.casefold()].append(item)

    def find(self, ref: Ref | None) -> list[Item]:
        """A name in another case fits where none is spelled the same."""
        if ref is None:
            return []
        if ref.id in self._by_id:
            return [self._by_id[ref.id or ""]]
        alike = [item for item in self._by_name.get(ref.name.casefold(), ()) if ref.name and not (ref.id and item.id)]
        return [item for item in alike if item.name == ref.name] or alike

    def only(self, ref: Ref | None) -> Item | None:
        found = self.find(ref)
        return found[0] if len(found) == 1 else None

    def shares_name(self, item: Item) -> bool:
        return any(other is not item and other.name == item.name for other in self._by_name[item.name.casefold()])


def choose_site(builder: NetBoxBuilder, export: Export) -> str:
    """The default is the site with most racks."""
    listed = [rack for rack in export.lists["racks"] if rack.require("name")]
    racks = Counter(rack.text("site") for rack in listed)
    named = {(item.text("site"), item.text("location"), item.text("rack")) for item in export.lists["devices"]}
    racks |= Counter(site for site, _, rack in named if rack)
    if racks.pop("", 0) and len(racks) > 1:
        builder.warn("Some racks or devices name no site, so they are taken to be in this one.")
    fullest = max(sorted(racks), key=racks.__getitem__, default=UNNAMED_SITE)
    if len(racks) < 2 and not builder.is_answered("netbox_site"):
        return fullest
    help, label = "One import takes one site.", f"{export.product} site"
    earlier = builder.earlier_site
    default = fullest if earlier in (None, *racks) or not racks else ""
    site = builder.ask_choice("netbox_site", label, sorted(racks) or [fullest], default, help, topic=asking.SITE)
    if not site:
        message = f"This site came from {earlier}, and the files have none of its racks."
        builder.fault(message, "Choose the site to import into it (netbox_site).", field="netbox_site")
    return site


class Scope:
    """`implied` are the racks that only their devices name."""

    def __init__(self, builder: NetBoxBuilder, export: Export, site: str) -> None:
        self.builder, self.export, self.site = builder, export, site
        self._paths: dict[Ref | None, tuple[Ref, ...]] = {}
        self.locations, self.racks = Index(self.here("locations")), Index(self.here("racks"))
        self.devices, self.panels = Index(self.here("devices")), Index(self.here("power-panels"))
        self.implied = set(implied := self._implied_racks())
        if self.racks.items:
            builder.warn("The list of racks lacks these, which its devices name", [rack.name for rack in implied])
        elif implied:
            builder.note("The racks are those that the devices name. Empty racks show only in an export of the racks.")
        self.racks = Index([*self.racks.items, *implied])

    def here(self, kind: str) -> list[Item]:
        """The other sites' objects are counted as left out, so ask once for a kind."""
        items = [item for item in self.export.lists[kind] if item.text("site") in (self.site, "")]
        others = [item for item in self.export.lists[kind] if item.text("site") not in (self.site, "")]
        if others and not (kind == "locations" and self.export.is_nautobot):
            loads = (("load_w", "W", 1), ("load_kw", "kW", 1000))
            watts = sum((item.number_if_sound(name, unit) or 0) * n for item in others for name, unit, n in loads)
            self.builder.leave_out(*OTHER_SITES, rows=len(others), watts=watts)
        return items

    def _implied_racks(self) -> list[Item]:
        implied: dict[tuple[Ref, str], Item] = {}
        for device in self.devices.items:
            if (ref := device.ref("rack")) and not self._racks_named(device):
                values = {"name": ref.name, "id": ref.id} | {
                    key: device.values.get(key) for key in ("site", "location")
                }
                key = Ref(ref.name.casefold(), ref.id), "" if ref.id else device.text("location")
                implied.setdefault(key, device.like("racks", values))
        return list(implied.values())

    @cached_property
    def lists_devices(self) -> bool:
        """Whether a rack that no device names is empty. A file of other sites' devices says nothing of these racks."""
        return bool(self.devices.items) or ("devices" in self.export.given and not self.export.lists["devices"])

    def is_live(self, feed: Item) -> bool:
        """For a power feed, a cooling feed or a cooling source."""
        if feed.status() != "planned":
            return feed.status() in ("active", "")
        help = "Choose no to plan only on feeds that are active today."
        return self.builder.ask_yes("planned_feeds", "Count planned feeds", True, help, topic=asking.POWER)

    def path_to(self, location: Ref | None) -> tuple[Ref, ...]:
        """A location with those above it, outermost first."""
        if location not in self._paths:
            path: list[Ref] = []
            place = location
            while place:
                item = self.locations.only(place)
                place = Ref(place.name, item.id if item else place.id)
                if place in path:
                    break
                path.insert(0, place)
                place = item.ref("parent") if item else None
            self._paths[location] = tuple(path)
        return self._paths[location]

    def nearest(self, candidates: list[Item], item: Item) -> list[Item]:
        """Those in the item's location, or else those above or below it, or with none."""
        own = self.path_to(item.ref("location"))
        paths = {each: self.path_to(each.ref("location")) for each in candidates}
        same = [each for each, path in paths.items() if path == own]
        return same or [each for each, path in paths.items() if all(map(_is_same, path, own))]

    def _racks_named(self, item: Item) -> list[Item]:
        ref = item.ref("rack")
        racks = self.racks.find(ref)
        is_placed = "location" in item.values and not (item.kind.endswith("-feeds") and not item.ref("location"))
        if not is_placed or (ref and ref.id):
            return racks
        # A feed's location may be its panel's.
        return self.nearest(racks, item) or (racks if item.kind != "devices" else [])

    def rack_of(self, item: Item, within: Ref | None = None) -> Item | None:
        """The rack that a device, reservation or feed names. Asks where several have that name."""
        racks = self._racks_named(item)
        if len(racks) > 1 and within:
            paths = {rack: self.path_to(rack.ref("location")) for rack in racks}
            racks = [rack for rack in racks if within.name in (part.name for part in paths[rack])] or racks
        return self._ask_for_rack(item, racks) if len(racks) > 1 else next(iter(racks), None)

    def _ask_for_rack(self, item: Item, racks: list[Item]) -> Item | None:
        choices = {rack.text("location") or "No location": rack for rack in racks}
        if len(choices) < len(racks):
            choices = {f"{rack.text('location')} #{rack.id or at}".strip(): rack for at, rack in enumerate(racks, 1)}
        if item.kind == "power-feeds":
            title = f"{item.text('power_panel')} / {item.name}"
            key = f"feed_location:{title}"
        else:
            title = f"{words(item.kind)} {item.name or item.id or item.origin.row}"
            key = f"rack_location:{item.kind}:{item.name or item.id or item.origin.row}"
        label, help = f"Location of the rack {item.text('rack')} of {title}", "Several racks have that name."
        about = {"topic": "Racks of one name", "subject": title, "heading": "Location of its rack"}
        labels = (*choices, "Leave it out")
        answer = self.builder.ask_choice(key, label, (*choices, LEAVE_OUT), "", help, labels=labels, **about)
        if not answer:
            item.fault("rack", f"{len(racks)} racks have this name.", f"Answer the question {key}.")
        return choices.get(answer)

    def parent_of(self, device: Item) -> Item | None:
        found = self.devices.find(device.ref("parent_device"))
        if len(found) > 1:
            found = [each for each in self.nearest(found, device) if each.text("rack") == device.text("rack")]
        return found[0] if len(found) == 1 and found[0] is not device else None

    @cached_property
    def contents(self) -> dict[Item, list[Item]]:
        """Each rack's devices. A file for NetBox's import names no rack for a child."""
        contents: dict[Item, list[Item]] = {rack: [] for rack in self.racks.items}
        for device in self.devices.items:
            mounted = device
            for _ in range(DEEPEST_BAY):
                if mounted.ref("rack") or not (parent := self.parent_of(mounted)):
                    break
                mounted = parent
            if mounted.ref("rack") and (rack := self.rack_of(mounted)):
                contents[rack].append(device)
        return contents

    @cached_property
    def reserved_units(self) -> dict[Item, list[Item]]:
        reserved: dict[Item, list[Item]] = defaultdict(list)
        for reservation in self.here("rack-reservations"):
            if rack := self.rack_of(reservation):
                reserved[rack].append(reservation)
            else:
                self.builder.leave_out("Reservations", "This site lacks their racks.", reservation.text("rack"))
        return dict(reserved)

    @cached_property
    def feeds(self) -> list[Item]:
        all_panels = Index(self.export.lists["power-panels"])
        elsewhere = {rack.name for rack in self.export.lists["racks"] if rack.text("site") not in (self.site, "")}
        feeds = []
        for feed in self.export.lists["power-feeds"]:
            # Only 'All Data' names a feed's site. Otherwise its panel or its rack must tell.
            sites = {feed.text("site")} - {""} or {p.text("site") for p in all_panels.find(feed.ref("power_panel"))}
            rack = feed.ref("rack")
            if sites - {""} == {self.site} or not (sites - {""} or elsewhere):
                is_here = True
            elif rack and self.racks.find(rack) and (self.site in sites or not sites):
                is_here = bool(rack.id) or rack.name not in elsewhere or self._ask_if_here(feed)
            else:
                is_here = False
            if is_here:
                feeds.append(feed)
            else:
                self.builder.leave_out(*OTHER_SITES)
        return feeds

    def _ask_if_here(self, feed: Item) -> bool:
        panel, choices = feed.text("power_panel"), (asking.YES, asking.NO)
        key, help = f"panel_here:{panel}", "Racks of several sites have the names that its feeds give."
        answer = self.builder.ask_choice(key, f"{panel} is in {self.site}", choices, "", help, topic=asking.POWER)
        if not answer:
            feed.fault("rack", "Racks of several sites have this name.", f"Answer {key}, or export with 'All Data'.")
        return answer == asking.YES


def _is_same(one: Ref, other: Ref) -> bool:
    return one.name.casefold() == other.name.casefold()
