"""The objects of one NetBox site, joined: by id where the files give one, and otherwise by name."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from inventory.netbox.draft import Draft
from inventory.netbox.formats import Export
from inventory.netbox.items import Item, Ref

USE_THE_API = "Rename one in NetBox, or pull the site from NetBox's API, which gives ids."


class Index:
    def __init__(self, items: Iterable[Item]) -> None:
        self.items = list(items)
        self._by_id = {item.id: item for item in self.items if item.id}
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        for item in self.items:
            self._by_name[item.name].append(item)

    def find(self, ref: Ref | None) -> list[Item]:
        if ref is None:
            return []
        if ref.id in self._by_id:
            return [self._by_id[ref.id or ""]]
        return [item for item in self._by_name.get(ref.name, ()) if not (ref.id and item.id)]

    def only(self, ref: Ref | None) -> Item | None:
        found = self.find(ref)
        return found[0] if len(found) == 1 else None

    def shares_name(self, item: Item) -> bool:
        return len(self._by_name[item.name]) > 1


def choose_site(draft: Draft, export: Export) -> str:
    racks = Counter(rack.text("site") for rack in export.lists["racks"] if rack.require("name", "site"))
    in_racks = (item for kind in ("devices", "power-feeds") for item in export.lists[kind] if item.ref("rack"))
    rackless = {item.text("site") for item in in_racks} - {"", *racks}
    draft.note("The files have devices or feeds of these sites but none of their racks", sorted(rackless))
    fullest = max(sorted(racks), key=racks.__getitem__, default="")
    if len(racks) < 2 and not draft.is_answered("netbox_site"):
        return fullest
    help = "One import takes one site."
    return draft.ask_choice("netbox_site", "NetBox site", sorted(racks), fullest, help)


class Scope:
    def __init__(self, draft: Draft, export: Export, site: str) -> None:
        self.draft, self.export, self.site = draft, export, site
        self.locations, self.racks = Index(self._here("locations")), Index(self._here("racks"))
        self.devices = Index(self._here("devices"))
        self.panels = Index(self._here("power-panels"))

    def _here(self, kind: str) -> list[Item]:
        return [item for item in self.export.lists[kind] if item.require("site") and item.text("site") == self.site]

    def path_to(self, location: Ref | None) -> tuple[Ref, ...]:
        """A location with those above it, outermost first."""
        path: list[Ref] = []
        while location:
            item = self.locations.only(location)
            location = Ref(location.name, item.id if item else location.id)
            if location in path:
                break
            path.insert(0, location)
            location = item.ref("parent") if item else None
        return tuple(path)

    def rack_of(self, item: Item, within: Ref | None = None) -> Item | None:
        """The rack that a device, reservation or feed names. Reports it where there is none, or several."""
        racks = self.racks.find(item.ref("rack"))
        if len(racks) > 1 and "location" in item.values:
            racks = [rack for rack in racks if rack.text("location") == item.text("location")]
        elif len(racks) > 1 and within:
            paths = {rack: self.path_to(rack.ref("location")) for rack in racks}
            racks = [rack for rack in racks if within.name in (part.name for part in paths[rack])] or racks
        if len(racks) > 1 and item.kind == "power-feeds":
            return self._ask_for_rack(item, racks)
        if len(racks) > 1:
            item.fault("rack", f"{len(racks)} racks have this name, and the file does not say which.", USE_THE_API)
        elif not racks:
            item.fault("rack", f"The racks of {self.site} do not include it.", "Export the racks again, unfiltered.")
        return racks[0] if len(racks) == 1 else None

    def _ask_for_rack(self, feed: Item, racks: list[Item]) -> Item | None:
        by_location = {rack.text("location") or "No location": rack for rack in racks}
        if len(by_location) < len(racks):
            feed.fault("rack", f"{len(racks)} racks have this name, and the file does not say which.", USE_THE_API)
            return None
        title = f"{feed.text('power_panel')} / {feed.name}"
        label = f"Location of the rack {feed.text('rack')} that {title} feeds"
        answer = self.draft.ask_choice(
            f"feed_location:{title}", label, by_location, "", "Several racks have that name."
        )
        if not answer:
            feed.fault("rack", f"{len(racks)} racks have this name.", f"Answer the question feed_location:{title}.")
        return by_location.get(answer)

    @cached_property
    def contents(self) -> dict[Item, list[Item]]:
        """Each rack's devices. NetBox gives a child its parent's rack."""
        contents: dict[Item, list[Item]] = {rack: [] for rack in self.racks.items}
        loose = []
        for device in self.devices.items:
            if not device.ref("rack"):
                loose.append(device.name or device.text("device_type"))
            elif rack := self.rack_of(device):
                contents[rack].append(device)
        self.draft.note("These devices are in no rack, so their load is not counted", loose)
        return contents

    @cached_property
    def reserved_units(self) -> dict[Item, list[Item]]:
        reserved: dict[Item, list[Item]] = defaultdict(list)
        for reservation in self.export.lists["rack-reservations"]:
            # The API names no site here, only the rack.
            site = reservation.text("site")
            is_here = site == self.site if site else self.racks.find(reservation.ref("rack"))
            if is_here and (rack := self.rack_of(reservation)):
                reserved[rack].append(reservation)
        return dict(reserved)

    @cached_property
    def feeds(self) -> list[Item]:
        all_panels = Index(self.export.lists["power-panels"])
        elsewhere = {rack.name for rack in self.export.lists["racks"] if rack.text("site") != self.site}
        feeds = []
        for feed in self.export.lists["power-feeds"]:
            # Only 'All Data' names a feed's site. Otherwise its panel or its rack must tell.
            sites = {feed.text("site")} - {""} or {p.text("site") for p in all_panels.find(feed.ref("power_panel"))}
            rack = feed.ref("rack")
            if sites == {self.site}:
                feeds.append(feed)
            elif rack and self.racks.find(rack) and (self.site in sites or not sites):
                if rack.id or rack.name not in elsewhere:
                    feeds.append(feed)
                else:
                    feed.fault("rack", "Racks of several sites have this name.", "Export the feeds with 'All Data'.")
        return feeds

    @cached_property
    def ports(self) -> dict[Item, list[Item]]:
        """Each device's power ports. Where a name fits several devices, their type's draw stands in."""
        everywhere = Index(self.export.lists["devices"])
        ports: dict[Item, list[Item]] = defaultdict(list)
        for port in self.export.lists["power-ports"]:
            site = port.text("site")
            if site in ("", self.site) and (device := (self.devices if site else everywhere).only(port.ref("device"))):
                ports[device].append(port)
        return dict(ports)
