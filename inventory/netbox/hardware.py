"""Device types and rack types, with the heights, weights and ports that NetBox gives them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from inventory.lists import device_kinds
from inventory.netbox import custom, draw, marks
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.formats import Export
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import Index
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume


def full_name(manufacturer: str, model: str) -> str:
    return model if model.casefold().startswith(manufacturer.casefold()) else f"{manufacturer} {model}"


def matching(types: Index, ref: Ref, manufacturer: str) -> Item | None:
    """The library's YAML and NetBox's own list may both have a type. The one with a weight is preferred."""
    found = [item for item in types.find(ref) if manufacturer.casefold() in ("", maker_of(item).casefold())]
    if len({maker_of(item).casefold() for item in found}) > 1:
        return None
    return max(found, key=lambda item: item.raw("weight") is not None, default=None)


def maker_of(item: Item, type_field: str = "") -> str:
    return item.nested(type_field).text("manufacturer") or item.text("manufacturer")


def load_rating_kg(builder: NetBoxBuilder, item: Item) -> float | None:
    """Of a rack or a rack type."""
    rating_kg = item.number("load_rating_kg", "kg") or item.number("max_weight", "kg")
    if rating_kg and rating_kg == item.number("weight", "kg"):
        builder.warn("A Max Weight that equals the weight is not used: some NetBox versions export the weight there.")
        return None
    return rating_kg or None


def port_templates(export: Export, owner: str) -> dict[str | None, list[Item]]:
    """The power ports of each device type or module type by its id, as the REST API lists them."""
    templates: dict[str | None, list[Item]] = defaultdict(list)
    for template in export.lists["power-port-templates"]:
        if (ref := template.ref(owner)) and ref.id:
            templates[ref.id].append(template)
    return templates


class RackTypes:
    def __init__(self, builder: NetBoxBuilder, export: Export) -> None:
        self._builder, self._types = builder, Index(export.lists["rack-types"])
        self._records: dict[Item, Record] = {}

    def item_of(self, rack: Item) -> Item | None:
        ref = rack.ref("rack_type")
        return matching(self._types, ref, maker_of(rack, "rack_type")) if ref else None

    def of(self, rack: Item) -> Record | None:
        item = self.item_of(rack)
        return self.add(item) if item else None

    def cooling_kw(self, rack: Item) -> float | None:
        item = self.item_of(rack)
        return item.number("cooling_capacity", "kW") or None if item else None

    def add(self, item: Item) -> Record:
        if item not in self._records:
            item.require("model", "u_height")
            name = full_name(item.text("manufacturer"), item.name)
            self._records[item] = self._builder.add_named(
                "rack_types",
                item,
                name,
                height_u=item.number("u_height", "U"),
                weight_kg=item.number("weight", "kg"),
                max_payload_kg=load_rating_kg(self._builder, item),
                width_m=item.number("outer_width", "m") or None,
                depth_m=item.number("outer_depth", "m") or None,
            )
        return self._records[item]


class DeviceType:
    """A type's record, with what the devices of that type need to know."""

    def __init__(self, record: Record, item: Item | None, ports: list[Item], *, has_height: bool) -> None:
        self.record, self.item, self.ports, self.has_height = record, item, ports, has_height
        self.name: str = record["name"]
        self.outlets = (
            (len(item.children("power-outlets")) or item.number("power_outlet_template_count") or 0) if item else 0
        )
        self.profile = device_kinds.profile_like(self.name)
        self.servers = device_kinds.servers_in(self.profile, record["height_u"]) if self.profile else 1
        self.trays = device_kinds.trays_of(self.profile) if self.profile else 1

    @property
    def peak_watts(self) -> float | None:
        return device_kinds.peak_watts(self.profile) * self.servers if self.profile else None

    def proposal(self, ports: list[Item]) -> draw.Draw | None:
        if watts := (self.item and custom.watts(self.item, "load")) or draw.allocated_watts(ports):
            return draw.Draw(watts)
        if self.profile and self.peak_watts:
            count = f"{self.servers} trays of " * (self.servers > 1)
            return draw.Draw(self.peak_watts, f"the peak of {count}the catalogue's {self.profile['name']}")
        return draw.by_rating(ports)

    def set_draw(self, load: draw.Draw) -> None:
        self.record["power_watts"] = load.watts
        if load.why:
            assume(self.record, "power_watts", load.why)


class DeviceTypes:
    def __init__(self, builder: NetBoxBuilder, export: Export) -> None:
        self._builder, self._types = builder, Index(export.lists["device-types"])
        self._known: dict[tuple[str, str], DeviceType] = {}
        self._of_device: dict[Item, DeviceType] = {}
        self._templates = port_templates(export, "device_type")

    def of(self, device: Item) -> DeviceType:
        if device not in self._of_device:
            ref, maker = device.ref("device_type") or Ref("Unknown type"), maker_of(device, "device_type")
            if (maker, ref.name) not in self._known:
                item = matching(self._types, ref, maker)
                self._known[maker, ref.name] = self.add(item) if item else self._add_unlisted(device, ref, maker)
            self._of_device[device] = self._known[maker, ref.name]
        return self._of_device[device]

    def add(self, item: Item) -> DeviceType:
        maker = item.text("manufacturer")
        if (maker, item.name) not in self._known:
            item.require("model", "u_height")
            record = self._builder.add_named(
                "device_types",
                item,
                full_name(maker, item.name),
                height_u=item.number("u_height", "U") or 0,
                weight_kg=item.number("weight", "kg"),
                full_depth=item.flag("is_full_depth"),
                manufacturer=maker,
                model=item.name,
            )
            ports = item.children("power-ports") or self._templates[item.id]
            self._known[maker, item.name] = DeviceType(record, item, ports, has_height=True)
        return self._known[maker, item.name]

    def _add_unlisted(self, device: Item, ref: Ref, maker: str) -> DeviceType:
        height_u = device.number("u_height", "U")
        record = self._builder.add(
            "device_types",
            name=self._builder.unique("device_types", full_name(maker, ref.name)),
            height_u=(0 if device.ref("parent_device") else 1) if height_u is None else height_u,
            full_depth=False,  # Unknown, and this way it cannot clash with a device on the other face.
            manufacturer=maker,
            model=ref.name,
            external_id=marks.external_id("device-type", ref.id),
        )
        assume(record, "full_depth", "the files lack its type")
        if height_u is None:
            assume(record, "height_u", "the files lack its type")
        return DeviceType(record, None, [], has_height=height_u is not None)

    def tell_racks_from_trays(self, racks: Iterable[list[Item]], stated: Callable[[Item], float | None]) -> None:
        """Where its height does not tell, an NVL72 is whole unless it is called a tray, or is used like one."""
        trays: set[DeviceType] = set()
        for devices in racks:
            kinds = {device: kind for device in devices if (kind := self.of(device)).trays > kind.servers}
            trays.update(kind for kind, count in Counter(kinds.values()).items() if count > 1)
            trays.update(
                kind for device, kind in kinds.items() if 0 < (stated(device) or 0) < 2 * (kind.peak_watts or 0)
            )
        for kind in self._known.values():
            is_measured = kind.has_height and kind.record["height_u"]
            if not (is_measured or kind in trays or "tray" in kind.name.casefold()):
                kind.servers = kind.trays

    def finish(self) -> None:
        kinds = dict.fromkeys(self._known.values())
        for kind in kinds:
            if profile := kind.profile:
                figures = {"gpus": profile["gpus"] * kind.servers, "liquid_share": profile.get("liquid_share")}
                for field in (field for field, value in figures.items() if value):
                    kind.record[field] = figures[field]
                    assume(kind.record, field, f"as for the catalogue's {profile['name']}")
        heightless = [kind.name for kind in kinds if not kind.has_height]
        self._builder.note("The files lack these device types, so they are taken as 1U and not positioned", heightless)
