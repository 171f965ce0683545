"""A standard rack of switches or storage units, and the support rule that has the optimizer place such racks."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from optimizer.cluster.settings import Fabric, Storage, Unbuildable, scenario_of
from optimizer.site.amounts import exact
from optimizer.site.hardware import Record

# Twelve QM9700 switches with all their optics, and about what a rack of two eight-GPU servers draws.
DEFAULT_RACK_KW = 21


@dataclass(frozen=True)
class Cabinet:
    """A rack of one kind of device. It is planned full, whatever it holds on the first day."""

    device: str
    holds: int
    device_u: float
    device_watts: float
    device_kg: float
    height_u: float
    empty_kg: float

    def power_kw(self, devices: int) -> float:
        return float(exact(self.device_watts) * devices / 1000)

    def weight_kg(self, devices: int) -> float:
        return float(exact(self.empty_kg) + exact(self.device_kg) * devices)

    def racks_for(self, devices: int) -> int:
        return -(-devices // self.holds)

    def rule(self, name: str, scope: str, devices: Callable[[int], int], ceiling: int) -> dict[str, Any]:
        """The support rule for `devices(gpus)` devices in each scope, up to `ceiling` GPUs."""
        return {
            "name": name,
            "scope": scope,
            "power_kw": self.power_kw(self.holds),
            "weight_kg": self.weight_kg(self.holds),
            "steps": steps_of(lambda gpus: self.racks_for(devices(gpus)), ceiling),
        }


def steps_of(racks: Callable[[int], int], ceiling: int) -> list[list[int]]:
    """A function that never falls, as pairs of the most GPUs for each number of racks."""
    steps, gpus = [], 0
    while gpus < max(ceiling, 1):
        level = racks(gpus + 1)
        gpus = bisect_right(range(max(ceiling, 1) + 1), level, lo=gpus + 1, key=racks) - 1
        steps.append([gpus, level])
    return steps


def design_cabinet(
    document: Record, settings: Fabric | Storage, device: str, *, height_u: float, watts: float, kg: float
) -> Cabinet:
    """As many devices as fit the rack's units and power, and the floor of every pod."""
    rack_kw = settings.rack_kw or min(DEFAULT_RACK_KW, _limit_met_everywhere(document, "max_kw", watts / 1000))
    rack_kg = _limit_met_everywhere(document, "max_kg", settings.cabinet_kg + kg)
    if settings.rack_kw is None:
        rack_kw = max(rack_kw, watts / 1000)
    holds = [exact(settings.rack_u) // exact(height_u)]
    if watts:
        holds.append(exact(round(rack_kw * 1000, 6)) // exact(watts))
    if kg and math.isfinite(rack_kg):
        holds.append(max(1, (exact(rack_kg) - exact(settings.cabinet_kg)) // exact(kg)))
    if min(holds) < 1:
        section = "fabric" if isinstance(settings, Fabric) else "storage"
        raise Unbuildable(
            f"One {device} takes {height_u:g} U and {watts / 1000:g} kW, but the {section}'s racks offer "
            f"{settings.rack_u:g} U and {rack_kw:g} kW. "
            f"Raise the {section}'s rack height or rack power, or choose a smaller model."
        )
    return Cabinet(device, int(min(holds)), height_u, watts, kg, settings.rack_u, settings.cabinet_kg)


def _limit_met_everywhere(document: Record, field: str, at_least: float) -> float:
    """The highest position limit that every pod offers, of the pods that can take one device at all."""
    highest: dict[tuple[str, str | None], float] = defaultdict(float)
    scenario = scenario_of(document)
    halls, pods = scenario.get("only_halls"), scenario.get("only_pods")
    for run in document.get("positions", ()):
        chosen = (not halls or run["hall"] in halls) and (not pods or run.get("pod") in pods)
        if chosen and not run.get("blocked") and (run.get("pod") or not document.get("pods")):
            area = run["hall"], run.get("pod")
            highest[area] = max(highest[area], run.get(field, math.inf))
    return min((limit for limit in highest.values() if limit >= at_least), default=math.inf)
