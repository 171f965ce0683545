"""A rack's load where its devices do not tell it all: from its PDUs' inlets, its own figure, or an answer."""

from collections import defaultdict
from collections.abc import Mapping

from inventory.files import asking
from inventory.lists import device_kinds
from inventory.lists.draws import RACK_KW
from inventory.netbox import custom
from inventory.netbox.draw import Draw
from inventory.netbox.items import Item
from inventory.netbox.loads import UNSURE, DeviceLoads
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record

BY_COUNT = "the unknown draw of 1U for each device that the files count but do not list"


class RackLoads:
    """`of` holds the racks whose load is not the sum of their devices, and `unlisted` what others add to that sum."""

    def __init__(
        self, scope: Scope, devices: DeviceLoads, halls: Mapping[Item, str], used_va: Mapping[Item, float]
    ) -> None:
        self._builder, self._scope, self._devices = scope.builder, scope, devices
        self.of: dict[Item, Draw] = {}
        self.unlisted: dict[Item, Draw] = {}
        self._missing = {rack: self._count_missing(rack) for rack in halls}
        self._overruled: list[str] = []
        counted = {rack: count for rack, count in self._missing.items() if count}
        if counted:
            watts = devices.watts_per_u(sum(counted.values())).watts
            self.unlisted = {rack: Draw(count * watts, BY_COUNT) for rack, count in counted.items()}
        for rack, hall in halls.items():
            self._take_stated(rack, hall, used_va.get(rack, 0))
        bare = (rack for rack in halls if not scope.contents[rack] and rack not in self.of)
        self._ask([rack for rack in bare if self._missing[rack] != 0])
        self.unlisted = {rack: load for rack, load in self.unlisted.items() if rack not in self.of}
        sentence = "The files count more devices in these racks than they list. Each is given the unknown draw of 1U"
        self._builder.warn(sentence, [f"{rack.name} ({counted[rack]})" for rack in self.unlisted])
        self._builder.note("These racks state less than was guessed for their devices, and that holds", self._overruled)

    def is_unused(self, rack: Item) -> bool:
        """Whether it holds nothing, or only PDUs and patching."""
        if self._missing[rack] or self.of.get(rack, Draw(0)).watts or rack in self._scope.reserved_units:
            return False
        return all(map(self._devices.is_fitting, self._scope.contents[rack]))

    def _count_missing(self, rack: Item) -> int | None:
        """Devices that NetBox counts in the rack, but that the files lack. None if nothing says what it holds."""
        count = rack.number("device_count")
        if count is None:
            return 0 if self._scope.lists_devices or rack.status() == "available" else None
        return max(int(count) - len(self._scope.contents[rack]), 0)

    def _take_stated(self, rack: Item, hall: str, used_va: float) -> None:
        loads, contents = self._devices, self._scope.contents[rack]
        inlets: dict[str, list[float]] = defaultdict(list)
        for distributor in filter(None, map(loads.distributors.get, contents)):
            inlets[distributor.kind].append(distributor.inlet_watts)
        own = custom.watts(rack, "load")
        behind = max([used_va, *map(sum, inlets.values())])
        if own is None and not behind:
            return
        stated = sum(loads.watts(device) for device in contents if loads.of[device].why in ("", UNSURE))
        total = sum(map(loads.watts, contents)) + self.unlisted.get(rack, Draw(0)).watts
        watts = max(own or 0, behind, stated)
        # A UPS, or one PDU of two, may carry only a part of the rack, so it does not overrule the guesses.
        is_whole = bool(own) or (all(inlets.get(device_kinds.PDU, [0])) and behind > stated)
        if watts > total or (is_whole and stated < total) or (own == 0 and not contents and not total):
            self.of[rack] = Draw(watts)
            self._overruled += [rack.name] * (watts < total)
        counted = watts if rack in self.of else stated
        if (twice := stated + (own or 0) + sum(map(sum, inlets.values())) - counted) > 0:
            why = "The same load is stated on a rack, its PDUs, its UPS or its devices. It counts once."
            self._builder.leave_out("Load that is stated twice", why, rack.name, rows=0, watts=twice, hall=hall)

    def _ask(self, racks: list[Item]) -> None:
        """For racks of which the files list no device."""
        if not racks:
            return
        builder, default = self._builder, Draw(RACK_KW * 1000, "nothing says what it holds")
        self.of |= {rack: self.unlisted.get(rack, default) for rack in racks}
        groups = {"": racks}
        for rack in racks:
            if role := rack.text("role"):
                groups.setdefault(role, []).append(rack)
        for role, members in groups.items():
            subject = f"Racks with the role {role}" if role else "Racks whose devices are not listed"
            help = "With 0, a rack that counts no devices is empty. Devices that it counts are guessed as 1U each."
            shown = None if role or any(rack in self.unlisted for rack in members) else RACK_KW
            stake_kw = sum(self.of[rack].watts for rack in members) / 1000
            about: Record = {"subject": f"{subject} ({len(members):,})", "heading": "Load of one rack"}
            about |= {"topic": asking.DRAWS, "stake_kw": stake_kw}
            key = f"rack_kw:{role}" if role else "rack_kw"
            kw = builder.ask_optional(key, f"{subject}: load of one", "kW", shown, help, **about)
            if builder.is_answered(key) and kw is not None:
                self.of |= dict.fromkeys(members, Draw(kw * 1000))
