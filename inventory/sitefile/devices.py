"""The devices inside existing racks, and the figures that a rack takes from them."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.ratings import decimal

_NOTHING: Record = {}


class Contents:
    """Which devices are in which rack. It bears with broken references, so that validation can use it too."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        self._device_types = _by_name(tables.get("device_types", ()))
        self._rack_types = _by_name(tables.get("rack_types", ()))
        self.children: dict[str, list[Record]] = {}
        self.mounted: dict[str, list[Record]] = {}
        for device in _by_name(tables.get("devices", ())).values():
            if "parent" in device:
                self.children.setdefault(device["parent"], []).append(device)
            elif "rack" in device:
                self.mounted.setdefault(device["rack"], []).append(device)

    def figure(self, device: Record, field: str) -> Any:
        """The device's own value, or else its type's, or else None."""
        if field in device:
            return device[field]
        return self._device_types.get(device.get("device_type", ""), _NOTHING).get(field)

    def frame(self, rack: Record) -> Record:
        """The rack's type, or an empty record."""
        return self._rack_types.get(rack.get("rack_type", ""), _NOTHING)

    def height_u(self, rack: Record) -> float | None:
        return rack.get("height_u", self.frame(rack).get("height_u"))

    def cabinet_kg(self, rack: Record) -> float | None:
        return rack.get("cabinet_kg", self.frame(rack).get("weight_kg"))

    def counted(self, rack: Record, field: str) -> Iterator[Record]:
        """The devices whose figures add up to the rack's: a child counts unless its chassis's figure covers it."""
        waiting = self.mounted.get(rack["name"], [])[::-1]
        while waiting:
            device = waiting.pop()
            yield device
            inside = self.children.get(device["name"])
            if inside and not (self.figure(device, "includes_children") and self.figure(device, field) is not None):
                waiting += inside[::-1]

    def unknown(self, rack: Record, field: str) -> list[Record]:
        return [device for device in self.counted(rack, field) if self.figure(device, field) is None]

    def amounts(self, rack: Record, field: str, default: float) -> Iterator[tuple[Record, Decimal]]:
        for device in self.counted(rack, field):
            value = self.figure(device, field)
            yield device, decimal(default if value is None else value)

    def total(self, rack: Record, field: str, default: float = 0) -> Decimal:
        return sum((amount for _, amount in self.amounts(rack, field, default)), Decimal(0))

    def guessed(self, rack: Record, field: str, default: float) -> Decimal:
        """The part of the total that is marked as assumed, or is the default."""
        amounts = self.amounts(rack, field, default)
        return sum((amount for device, amount in amounts if self._is_guess(device, field)), Decimal(0))

    def _is_guess(self, device: Record, field: str) -> bool:
        holder = device if field in device else self._device_types.get(device.get("device_type", ""), _NOTHING)
        return field not in holder or ("assumed" in holder and field in assumed_of(holder))

    def has_liquid_heat(self, rack: Record) -> bool:
        if "liquid_share" in rack:
            return bool(rack["liquid_share"] and rack.get("power_kw", 1))
        return any(self.figure(device, "liquid_share") for device in self.counted(rack, "power_watts"))


def _by_name(records: Iterable[Record]) -> dict[str, Record]:
    named: dict[str, Record] = {}
    for record in records:
        if "name" in record:
            named.setdefault(record["name"], record)
    return named
