"""Device types and rack types. Heights and weights come from NetBox; draws are asked for."""

from collections import defaultdict
from functools import cached_property

from inventory.netbox import draw, marks
from inventory.netbox.draft import Draft
from inventory.netbox.formats import Export
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import Index
from inventory.sitefile.fields import Record

WATTS_PER_U = 500


def full_name(manufacturer: str, model: str) -> str:
    return model if model.casefold().startswith(manufacturer.casefold()) else f"{manufacturer} {model}"


def _matching(types: Index, ref: Ref, manufacturer: str) -> Item | None:
    """The library's YAML and NetBox's own list may both have a type. The one with a weight says more."""
    found = [item for item in types.find(ref) if manufacturer.casefold() in ("", _maker(item).casefold())]
    if len({_maker(item).casefold() for item in found}) > 1:
        return None
    return max(found, key=lambda item: item.raw("weight") is not None, default=None)


def _maker(item: Item, type_field: str = "") -> str:
    return item.nested(type_field).text("manufacturer") or item.text("manufacturer")


class RackTypes:
    def __init__(self, draft: Draft, export: Export) -> None:
        self._draft, self._types = draft, Index(export.lists["rack-types"])
        self._records: dict[Item, Record] = {}

    def of(self, rack: Item) -> Record | None:
        ref = rack.ref("rack_type")
        item = _matching(self._types, ref, _maker(rack, "rack_type")) if ref else None
        return self.add(item) if item else None

    def add(self, item: Item) -> Record:
        if item not in self._records:
            item.require("manufacturer", "model", "u_height")
            name = full_name(item.text("manufacturer"), item.name)
            weight_kg, rating_kg = item.number("weight", "kg"), item.number("max_weight", "kg")
            if rating_kg and rating_kg == weight_kg:
                self._draft.note(f"The Max Weight of {name} is not used: some NetBox versions export its weight there.")
                rating_kg = None
            self._records[item] = self._draft.add_named(
                "rack_types",
                item,
                name,
                height_u=item.number("u_height", "U"),
                weight_kg=weight_kg,
                max_payload_kg=rating_kg or None,
                width_m=item.number("outer_width", "m") or None,
                depth_m=item.number("outer_depth", "m") or None,
            )
        return self._records[item]


class DeviceType:
    """A type's record, with what the devices of that type need to know."""

    def __init__(self, record: Record, item: Item | None, ports: list[Item], *, has_height: bool) -> None:
        self.record, self.item, self.ports, self.has_height = record, item, ports, has_height
        self.profile = draw.profile_like(record["name"])
        self.outlets = (
            (len(item.children("power-outlets")) or item.number("power_outlet_template_count")) if item else 0
        )


class DeviceTypes:
    def __init__(self, draft: Draft, export: Export) -> None:
        self._draft, self._types = draft, Index(export.lists["device-types"])
        self._known: dict[tuple[str, str], DeviceType] = {}
        self._templates: dict[str | None, list[Item]] = defaultdict(list)
        for template in export.lists["power-port-templates"]:
            if ref := template.ref("device_type"):
                self._templates[ref.id].append(template)
        self._guessed: list[str] = []

    def of(self, device: Item) -> DeviceType:
        ref, maker = device.ref("device_type") or Ref("Unknown type"), _maker(device, "device_type")
        if (maker, ref.name) not in self._known:
            if item := _matching(self._types, ref, maker):
                self._known[maker, ref.name] = self.add(item)
            else:
                self._known[maker, ref.name] = self._add_unlisted(device, ref, maker)
        return self._known[maker, ref.name]

    def add(self, item: Item) -> DeviceType:
        maker = item.text("manufacturer")
        if (maker, item.name) not in self._known:
            item.require("manufacturer", "model", "u_height")
            record = self._draft.add_named(
                "device_types",
                item,
                full_name(maker, item.name),
                height_u=item.number("u_height", "U") or 0,
                weight_kg=item.number("weight", "kg"),
                full_depth=item.flag("is_full_depth"),
                manufacturer=maker,
                model=item.name,
            )
            ports = item.children("power-ports") or self._templates.get(item.id, [])
            self._known[maker, item.name] = DeviceType(record, item, ports, has_height=True)
        return self._known[maker, item.name]

    def _add_unlisted(self, device: Item, ref: Ref, maker: str) -> DeviceType:
        height_u = device.number("u_height", "U")
        record = self._draft.add(
            "device_types",
            name=self._draft.unique("device_types", full_name(maker, ref.name)),
            height_u=(0 if device.ref("parent_device") else 1) if height_u is None else height_u,
            full_depth=False,  # Unknown, and this way it cannot clash with a device on the other face.
            manufacturer=maker,
            model=ref.name,
            external_id=marks.external_id("device-type", ref.id),
        )
        return DeviceType(record, None, [], has_height=height_u is not None)

    def ask_draw(self, kind: DeviceType, proposal: draw.Proposal | None) -> None:
        """Once for each type. With no proposal, the draw is guessed from the height."""
        record, name = kind.record, kind.record["name"]
        if "power_watts" in record:
            return
        key = f"watts:{name}"
        if proposal is None:
            proposal = draw.Proposal(max(record["height_u"], 1) * self.watts_per_u, "The default is a guess by height.")
            if not self._draft.is_answered(key):
                self._guessed.append(name)
        record["power_watts"] = self._draft.ask_number(key, f"Peak draw of {name}", "W", *proposal)

    @cached_property
    def watts_per_u(self) -> float:
        help = "For devices of which NetBox has no draw. A GPU server draws several times the default."
        return self._draft.ask_number("watts_per_u", "Unknown draw for each U", "W", WATTS_PER_U, help)

    def finish(self) -> None:
        for kind in self._known.values():
            if kind.profile:
                kind.record["gpus"] = kind.profile["gpus"]
                if "liquid_share" in kind.profile:
                    kind.record["liquid_share"] = kind.profile["liquid_share"]
        self._draft.note("NetBox has no draw for these types, so it is guessed from their height", self._guessed)
        heightless = [kind.record["name"] for kind in self._known.values() if not kind.has_height]
        self._draft.note("The files lack these device types, so they are taken as 1U and not positioned", heightless)
