"""What each device and rack draws. A stated figure beats a guess, and one that is not counted is listed."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from inventory.files import asking
from inventory.lists import device_kinds
from inventory.lists.draws import WATTS_PER_U
from inventory.netbox import custom, draw
from inventory.netbox.draw import Draw
from inventory.netbox.hardware import DeviceType, DeviceTypes
from inventory.netbox.items import Item
from inventory.netbox.ports import Ports
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record

IDLE = ("offline", "inventory", "failed", "decommissioning")
BEHIND, OWN, RATING = "the load behind it", "its own draw", "its rating"
UNSURE = "the highest that ports state for devices of this name"
STATED = "Stated draws"


class Distributor(NamedTuple):
    """`inlet_watts` is the load that it states to be behind it."""

    kind: str
    type_name: str
    ports: list[Item]
    inlet_watts: float
    rating_watts: float


class DeviceLoads:
    """`halls` gives the hall of each rack that is imported."""

    def __init__(self, scope: Scope, ports: Ports, halls: Mapping[Item, str]) -> None:
        self._builder, self._scope, self._ports = scope.builder, scope, ports
        self._halls = {device: hall for rack, hall in halls.items() for device in scope.contents[rack]}
        self.types = DeviceTypes(self._builder, scope.export)
        self.of: dict[Item, Draw] = {}
        # Devices whose draw is theirs alone, and not their type's.
        self.own: set[Item] = set()
        self.distributors: dict[Item, Distributor] = {}
        self._per_u_stake = 0.0
        self.types.tell_racks_from_trays([scope.contents[rack] for rack in halls], ports.stated_watts)
        self._take_stated()
        self._fill_in([device for device in self._halls if device not in self.of])
        self._ask_about_idle()
        self._check_stated()

    def watts(self, device: Item) -> float:
        return self.of[device].watts * quantity(device)

    def is_fitting(self, device: Item) -> bool:
        """A PDU or a piece of patching, which does not stop a plan from filling its cabinet."""
        if self.of[device].watts:
            return False
        if distributor := self.distributors.get(device):
            return distributor.kind == device_kinds.PDU and not distributor.inlet_watts
        return device_kinds.is_passive(device.text("role"), self.types.of(device).name)

    def watts_per_u(self, units: float) -> Draw:
        """The guess for one U. `units` is how many more U depend on it, which raises the question's stake."""
        self._per_u_stake += units
        help = "For devices of which the files give no draw. A GPU server draws several times the default."
        label, about = "Unknown draw for each U", {"topic": asking.DRAWS}
        watts = self._builder.ask_number("watts_per_u", label, "W", WATTS_PER_U, help, **about)
        self._builder.set_stake("watts_per_u", self._per_u_stake * watts / 1000)
        return Draw(watts, draw.BY_HEIGHT)

    def _figured_ports(self, device: Item) -> list[Item]:
        """Its own ports if they give a figure, or else its modules', or else its type's."""
        choices = self._ports.of.get(device, []), self._ports.on_modules.get(device, []), self.types.of(device).ports
        figured = (ports for ports in choices if draw.allocated_watts(ports) or draw.by_rating(ports))
        return next(figured, next(filter(None, choices), []))

    def _take_stated(self) -> None:
        doubtful: dict[DeviceType, list[tuple[Item, str | None]]] = defaultdict(list)
        for device in self._halls:
            kind, watts = self.types.of(device), self._ports.stated_watts(device)
            outlets = device.number("power_outlet_count") or kind.outlets
            passes_on = device_kinds.distributor(device.text("role"), kind.name, outlets, kind.record["height_u"])
            if watts and (passes_on or outlets):
                doubtful[kind].append((device, passes_on))
            elif passes_on:
                self._add_distributor(device, passes_on, RATING)
            elif watts is not None:
                self._take(device, watts)
        for kind, devices in doubtful.items():
            usual = {device: self._usual_meaning(device) if passes_on else OWN for device, passes_on in devices}
            key, name = f"inlet:{kind.name}", kind.name
            stake = sum(self._ports.stated_watts(device) or 0 for device in usual) / 1000
            help = "It has outlets, or is named like a PDU or UPS. Load behind it is not counted twice."
            about = {"topic": STATED, "subject": name, "heading": "The draw on its inlet is", "stake_kw": stake}
            label, default = f"The draw on the inlet of {name} is", Counter(usual.values()).most_common(1)[0][0]
            answer = self._builder.ask_choice(key, label, (BEHIND, OWN, RATING), default, help, **about)
            for device, passes_on in devices:
                meaning = answer if self._builder.is_answered(key) else usual[device]
                if meaning == OWN:
                    self._take(device, self._ports.stated_watts(device) or 0)
                else:
                    self._add_distributor(device, passes_on or device_kinds.PDU, meaning)

    def _take(self, device: Item, watts: float) -> None:
        self.of[device] = Draw(watts, UNSURE if device in self._ports.unsure else "")
        self.own.add(device)

    def _usual_meaning(self, device: Item) -> str:
        """A draw that equals its type's was copied from there by NetBox, so it is a rating and not a measured load."""
        watts = self._ports.stated_watts(device)
        return RATING if watts == draw.allocated_watts(self.types.of(device).ports) else BEHIND

    def _add_distributor(self, device: Item, kind: str, meaning: str) -> None:
        own_type, watts = self.types.of(device), self._ports.stated_watts(device) or 0
        ports = [*self._ports.of.get(device, ()), *self._ports.on_modules.get(device, ()), *own_type.ports]
        ratings = [port.number("maximum_draw", "W") for port in ports]
        rating = next(filter(None, ratings), 0) or (watts if meaning == RATING else 0)
        self.distributors[device] = Distributor(kind, own_type.name, ports, watts * (meaning == BEHIND), rating)
        if watts and meaning == RATING:
            why, hall = "They are taken as ratings, not as load.", self._halls[device]
            self._builder.leave_out("Draws on inlets", why, own_type.name, rows=0, watts=watts, hall=hall)
            if not self._builder.is_answered(f"inlet:{own_type.name}"):
                self._builder.warn(f"The draw on each {own_type.name} is its type's, so it is taken as a rating.")

    def _proposal(self, device: Item) -> Draw | None:
        """None where only its height is known."""
        kind, ports = self.types.of(device), self._figured_ports(device)
        if device in self.distributors:
            return draw.PASSES_ON
        if known := kind.proposal(ports):
            return known
        parent = self._scope.parent_of(device)
        if parent in self._halls and parent is not None and not ports and self._has_figure(parent):
            return draw.IN_CHASSIS
        return draw.IS_PASSIVE if not ports and device_kinds.is_passive(device.text("role"), kind.name) else None

    def _has_figure(self, device: Item) -> bool:
        return bool(self._ports.stated_watts(device) or self.types.of(device).proposal(self._figured_ports(device)))

    def _fill_in(self, devices: list[Item]) -> None:
        """An answer for a type comes before one for a role, and that before any guess but the catalogue's."""
        builder, proposals = self._builder, {device: self._proposal(device) for device in devices}
        heights = {device: max(self.types.of(device).record["height_u"], 1) for device in devices}
        unknown = [device for device, proposal in proposals.items() if proposal is None]
        per_u = self.watts_per_u(sum(heights[device] for device in unknown)).watts if unknown else 0
        by_role: dict[str, list[Item]] = defaultdict(list)
        by_type: dict[DeviceType, list[Item]] = defaultdict(list)
        for device, proposal in proposals.items():
            self.of[device] = proposal or Draw(heights[device] * per_u, draw.BY_HEIGHT)
            by_type[self.types.of(device)].append(device)
            if (role := device.text("role")) and self.of[device].why in (draw.BY_HEIGHT, draw.BY_RATING):
                by_role[role].append(device)
        for role, members in by_role.items():
            help = "For each device of this role whose draw is a guess. An answer for its type comes first."
            about = self._about(f"Role {role}", members)
            label = f"Peak draw of a device with the role {role}"
            if (watts := builder.ask_optional(f"role_watts:{role}", label, "W", None, help, **about)) is not None:
                self.of.update(dict.fromkeys(members, Draw(watts)))
        for kind, members in by_type.items():
            self._ask_for_type(kind, members)
        guessed = [kind.name for kind, members in by_type.items() if self.of[members[0]].why == draw.BY_HEIGHT]
        builder.note("The files give no draw for these types, so it is guessed from their height", guessed)
        builder.accept(*(f"watts:{self.types.of(device).name}" for device in self.own))

    def _about(self, subject: str, devices: list[Item]) -> Record:
        stake_kw = round(sum(map(self.watts, devices)) / 1000, 3)
        subject = f"{subject} ({len(devices):,})"
        return {"topic": asking.DRAWS, "subject": subject, "heading": "Peak draw of one", "stake_kw": stake_kw}

    def _ask_for_type(self, kind: DeviceType, devices: list[Item]) -> None:
        counts, key = Counter(self.of[device] for device in devices), f"watts:{kind.name}"
        usual = max(counts, key=lambda each: (counts[each], each))
        help = f"The default: {usual.why}." if usual.why else "The default is stated in the files, or for its role."
        about = self._about(kind.name, devices)
        watts = self._builder.ask_number(key, f"Peak draw of {kind.name}", "W", usual.watts, help, **about)
        if self._builder.is_answered(key):
            usual = Draw(watts)
            self.of.update(dict.fromkeys(devices, usual))
        kind.set_draw(usual)
        self.own.update(device for device in devices if self.of[device] != usual)

    def _ask_about_idle(self) -> None:
        by_status: dict[str, list[Item]] = defaultdict(list)
        for device in self._halls:
            if (status := device.status()) in IDLE and self.watts(device):
                by_status[status].append(device)
        for status, devices in by_status.items():
            key, kw = f"count_status:{status}", round(sum(map(self.watts, devices)) / 1000, 3)
            help = "With no, they keep their units and draw nothing. Choose it only if they will stay off."
            about = {"topic": STATED, "subject": status.capitalize(), "heading": "Count as load", "stake_kw": kw}
            if self._builder.ask_yes(key, f"Count devices with the status {status} as load", True, help, **about):
                if not self._builder.is_answered(key):
                    self._builder.warn(f"{kw:g} kW of devices with the status {status} count as load, as if they ran.")
                continue
            for device in devices:
                watts = 0 if self.of[device].why not in ("", UNSURE) else self.watts(device)
                why, hall = f"Their status is {status}.", self._halls[device]
                self._builder.leave_out("The draw of devices", why, device.name, rows=0, watts=watts, hall=hall)
                self.of[device] = Draw(0)
                self.own.add(device)

    def _check_stated(self) -> None:
        low, twice = [], []
        for device, load in self.of.items():
            kind, parent = self.types.of(device), self._scope.parent_of(device)
            if load.watts and not load.why and kind.peak_watts and load.watts < kind.peak_watts / 2:
                low.append(f"{kind.name} ({load.watts:g} W, not {kind.peak_watts:g} W)")
            if load.watts and parent in self.of and parent is not None and self.of[parent].watts:
                twice.append(parent.name)
            if (watts := custom.watts(device, "load")) and (
                ports := draw.allocated_watts(self._ports.of.get(device, []))
            ):
                why, hall = "The devices state two draws, and the higher counts.", self._halls[device]
                self._builder.leave_out("Second draws", why, device.name, rows=0, watts=min(watts, ports), hall=hall)
        self._builder.warn("These stated draws are planned, though they are under half of the catalogue's peak", low)
        self._builder.note("These chassis and the devices in them both have a draw, and both are counted", twice)


def quantity(device: Item) -> float:
    count = device.number("quantity")
    return 1 if count is None else count
