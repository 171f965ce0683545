"""The load that a document holds, told apart into what its files state and what was guessed."""

from collections import defaultdict
from dataclasses import dataclass

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.provenance import assumed_of


@dataclass
class Load:
    """`unknown` counts the racks and devices that have no figure at all."""

    racks: int = 0
    stated_kw: float = 0
    guessed_kw: float = 0
    liquid_kw: float = 0
    unknown: int = 0

    @property
    def kw(self) -> float:
        return round(self.stated_kw + self.guessed_kw, 6)

    def add(self, kw: float, liquid_share: float | None, *, is_guess: bool) -> None:
        if is_guess:
            self.guessed_kw += kw
        else:
            self.stated_kw += kw
        self.liquid_kw += kw * (liquid_share or 0)


def loads_by_hall(document: Document) -> dict[str, Load]:
    """A hall with no racks has an empty load. The document need not be validated, and may hold nulls."""
    tables = {
        name: list(map(without_blanks, document.get(name) or ())) for name in ("racks", "devices", "device_types")
    }
    contents, default_watts = Contents(tables), document.get("default_device_watts")
    guessed_types = {kind.get("name") for kind in tables["device_types"] if "power_watts" in assumed_of(kind)}
    loads: dict[str, Load] = defaultdict(Load)
    for rack in tables["racks"]:
        load = loads[rack.get("hall", "")]
        load.racks += 1
        if "power_kw" in rack:
            load.add(rack["power_kw"], rack.get("liquid_share"), is_guess="power_kw" in assumed_of(rack))
        elif rack.get("name") not in contents.mounted:
            load.unknown += 1
        else:
            for device in contents.counted(rack, "power_watts"):
                watts, share = contents.figure(device, "power_watts"), contents.figure(device, "liquid_share")
                if "power_watts" in device:
                    is_guess = "assumed" in device and "power_watts" in assumed_of(device)
                else:
                    is_guess = watts is None or device["device_type"] in guessed_types
                load.unknown += watts is None and default_watts is None
                load.add(((default_watts or 0) if watts is None else watts) / 1000, share, is_guess=is_guess)
    return loads


def without_blanks(record: Record) -> Record:
    if None not in record.values():
        return record
    return {name: value for name, value in record.items() if value is not None}
