"""Cabinets that a plan may fill: which are offered, and how much each can take."""

import math
from collections.abc import Iterable
from itertools import groupby

from inventory.files import asking
from inventory.lists.free_floor import is_no_place_for_servers
from inventory.netbox import marks
from inventory.netbox.hardware import RackTypes, load_rating_kg
from inventory.netbox.items import Item
from inventory.netbox.loads import DeviceLoads
from inventory.netbox.rack_loads import RackLoads
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume
from inventory.sitefile.sizes import MAX_HEIGHT_U

ALL_EMPTY, AVAILABLE, NONE = "all empty racks", "empty racks with the status Available", "no racks"
FREE_STATUSES = {ALL_EMPTY: {"available", "active", "planned", ""}, AVAILABLE: {"available"}, NONE: set()}
USUAL_U = 42


class Cabinets:
    def __init__(self, scope: Scope, devices: DeviceLoads, loads: RackLoads, types: RackTypes) -> None:
        self._builder, self._scope = scope.builder, scope
        self._devices, self._loads, self._types = devices, loads, types

    def choose(self, racks: Iterable[Item]) -> set[Item]:
        builder, contents = self._builder, self._scope.contents
        racks = (rack for rack in racks if not is_no_place_for_servers(rack.name))
        unused = [rack for rack in racks if self._loads.is_unused(rack) and self._free_units(rack)[1] >= 1]
        if not unused:
            return set()
        help = f"A plan may fill such a rack, on the feeds that it has. Empty racks in all: {len(unused):,}."
        answer = builder.ask_choice(
            "free_racks", "Free for new servers", FREE_STATUSES, ALL_EMPTY, help, topic=asking.FLOOR
        )
        free = [rack for rack in unused if rack.status() in FREE_STATUSES[answer]]
        if fitted := [rack.name for rack in free if contents[rack]]:
            label, help = "Racks with only PDUs or patching are empty", f"They are {asking.listed(fitted)}."
            if not builder.ask_yes("fitted_racks", label, True, help, topic=asking.FLOOR):
                free = [rack for rack in free if not contents[rack]]
            elif not builder.is_answered("fitted_racks"):
                builder.warn("Racks with only PDUs or patching were taken to be free for new servers", fitted)
        return set(free)

    def describe(self, rack: Item, span: Record) -> None:
        first, span["cabinet_u"] = self._free_units(rack)
        if self._scope.contents[rack]:
            self._builder.assume_unless_answered("fitted_racks", span, "cabinet", "it holds only PDUs or patching")
        if self._height(rack) is None:
            assume(span, "cabinet_u", f"the files do not give its height, and {USUAL_U}U is usual")
        if first != 1:
            span[marks.FIRST_FREE_UNIT] = first
        rating = load_rating_kg(self._builder, rack) or (self._types.of(rack) or {}).get("max_payload_kg")
        if rating:
            weights = (
                self._devices.types.of(device).record.get("weight_kg", 0) for device in self._scope.contents[rack]
            )
            span["cabinet_max_kg"] = max(round(rating - sum(weights), 3), 0)

    def _height(self, rack: Item) -> float | None:
        return rack.number("u_height", "U") or (self._types.of(rack) or {}).get("height_u")

    def _free_units(self, rack: Item) -> tuple[int, float]:
        """The first unit of its longest free stretch, and how many units that has."""
        lowest, height = int(rack.number("starting_unit") or 1), min(int(self._height(rack) or USUAL_U), MAX_HEIGHT_U)
        taken: set[int] = set()
        loose = 0
        for device in self._scope.contents[rack]:
            kind, position = self._devices.types.of(device), device.number("position", "U")
            if position:
                taken.update(range(int(position), min(math.ceil(position + kind.record["height_u"]), lowest + height)))
            elif kind.has_height and not device.ref("parent_device"):
                loose += kind.record["height_u"]
        stretches = groupby(range(lowest, lowest + height), key=taken.__contains__)
        longest = max((list(units) for is_taken, units in stretches if not is_taken), key=len, default=[])
        return (longest[0], len(longest) - loose) if longest else (lowest, 0)
