"""Each device's power ports, its modules' included. A CSV names a port's device, and a name may fit several."""

import re
from collections import defaultdict

from inventory.netbox import custom, marks
from inventory.netbox.draw import allocated_watts
from inventory.netbox.hardware import maker_of, matching, port_templates
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import OTHER_SITES, Index, Scope

# NetBox writes a device's asset tag after its name, and the id after the type of one that has no name.
SUFFIXED = re.compile(r"(.*) \(([^()]+)\)")


class Ports:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._builder = scope, scope.builder
        lists = scope.export.lists
        self._everywhere, self._here = Index(lists["devices"]), set(scope.devices.items)
        self.of: dict[Item, list[Item]] = {}
        self.on_modules: dict[Item, list[Item]] = defaultdict(list)
        self.rows: dict[Item, int] = defaultdict(int)
        # Devices that got the highest of several draws.
        self.unsure: set[Item] = set()
        groups: dict[tuple[Item, ...], list[Item]] = defaultdict(list)
        modules = Index(lists["modules"])
        for port in lists["power-ports"]:
            module = None if port.ref("device") else modules.only(Ref("", port.text("module")))
            groups[self._devices_of(module or port)].append(port)
        for devices, ports in groups.items():
            if devices:
                self._share_out(devices, ports)
            else:
                self._leave_out(ports)
        self._add_modules()
        sentence = "Several devices have these names, and their ports state different draws. Each gets the highest"
        self._builder.warn(sentence, sorted(device.name for device in self.unsure))

    def stated_watts(self, device: Item) -> float | None:
        """What the files state for this very device."""
        load = custom.watts(device, "load")
        watts = allocated_watts(self.of.get(device, []))
        if load is not None:
            return max(load, watts)
        return watts or marks.noted_draw(device.text("description")) or None

    def _devices_of(self, part: Item) -> tuple[Item, ...]:
        ref = part.ref("device")
        found = self._everywhere.find(ref)
        if ref and not found and (match := SUFFIXED.fullmatch(ref.name)):
            unnamed = [device for device in self._everywhere.find(Ref(ref.name, match[2])) if not device.name]
            found = unnamed or self._everywhere.find(Ref(match[1]))
        if site := part.text("site"):
            found = [device for device in found if device.text("site") in (site, "")]
        if len(found) > 1 and part.ref("location"):
            found = self._scope.nearest(found, part) or found
        return tuple(found)

    def _share_out(self, devices: tuple[Item, ...], ports: list[Item]) -> None:
        """A device has one port of each name, so a second port belongs to another device of the same name."""
        here = [device for device in devices if device in self._here]
        if not here:
            self._builder.leave_out(*OTHER_SITES, rows=len(ports), watts=self._foreign_watts(ports))
            return
        by_name: dict[object, list[Item]] = defaultdict(list)
        for port in ports:
            is_exact = len(devices) == 1 and (port.ref("device") or Ref("")).id
            by_name[port if is_exact else port.name or port].append(port)
        chosen = [max(same, key=_figures) for same in by_name.values()]
        is_sure = all(
            len(same) >= len(devices) and len({_figures(port)[0] for port in same}) == 1 for same in by_name.values()
        )
        spare = len(ports)
        for device in here:
            self.of[device] = [*self.of.get(device, ()), *chosen]
            self.rows[device] += min(len(chosen), spare)
            spare -= min(len(chosen), spare)
            if not is_sure and allocated_watts(chosen):
                self.unsure.add(device)
        watts = max(allocated_watts(ports) - len(here) * allocated_watts(chosen), 0)
        if spare or watts:
            why = "They belong to devices of the same names elsewhere."
            self._builder.leave_out("Power ports", why, here[0].name, rows=spare, watts=watts)

    def _foreign_watts(self, ports: list[Item]) -> float:
        """Another site's bad cell must not stop this import."""
        return sum(port.number_if_sound("allocated_draw", "W") or 0 for port in ports)

    def _leave_out(self, ports: list[Item]) -> None:
        lost: dict[str, float] = defaultdict(float)
        for port in ports:
            watts, name = self._foreign_watts([port]), port.text("device") or port.name
            if port.text("site") in ("", self._scope.site):
                self._builder.leave_out("Power ports", "The files lack their devices.", name, watts=watts)
                lost[name] += watts
            else:
                self._builder.leave_out(*OTHER_SITES, watts=watts)
        sentence = f"Power ports state {sum(lost.values()) / 1000:g} kW for devices that the files lack"
        self._builder.warn(f"{sentence}, which is not counted", [name for name, watts in lost.items() if watts])

    def _add_modules(self) -> None:
        lists = self._scope.export.lists
        types, templates = Index(lists["module-types"]), port_templates(self._scope.export, "module_type")
        fitted = set()
        for module in lists["modules"]:
            ref = module.ref("module_type") or Ref("")
            kind = matching(types, ref, maker_of(module, "module_type"))
            ports = (kind and kind.children("power-ports")) or templates[ref.id]
            devices = self._devices_of(module)
            for device in devices:
                # A bay holds one module, so a second belongs to another device of the same name.
                if (bay := (device, module.text("module_bay") or module)) not in fitted:
                    fitted.add(bay)
                    self.on_modules[device] += ports
        if not lists["modules"]:
            sentence = "No list of modules says which devices hold these module types, so they are not used"
            self._builder.note(sentence, [kind.name for kind in types.items])


def _figures(port: Item) -> tuple[float, float]:
    return port.number("allocated_draw", "W") or 0, port.number("maximum_draw", "W") or 0
