"""A standard rack of switches or storage units, and the support rule that has the optimizer place such racks."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate
from typing import Any

from optimizer.cluster.settings import Fabric, Storage, Unbuildable
from optimizer.site.amounts import ONE, PEAK, WEIGHT, Load, ceil_div, exact
from optimizer.site.problem import Position, Problem

# Twelve QM9700 switches with all their optics, and about what a rack of two eight-GPU servers draws.
DEFAULT_RACK_KW = 21


@dataclass(frozen=True)
class RackDesign:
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
        return ceil_div(devices, self.holds)

    def sized_for(self, load: Load) -> "RackDesign":
        """The same devices in a rack whose power and weight are given. It may hold none."""
        holds = [exact(self.height_u) // exact(self.device_u)]
        if self.device_watts:
            holds.append(Fraction(load.peak, ONE) * 1000 // exact(self.device_watts))
        if self.device_kg and load.weight:
            holds.append((Fraction(load.weight, ONE) - exact(self.empty_kg)) // exact(self.device_kg))
        return replace(self, holds=max(0, int(min(holds))))

    def rule(
        self, name: str, scope: str, devices: Callable[[int], int], ceiling: int, housed: Fraction = Fraction(0)
    ) -> dict[str, Any]:
        """The support rule for `devices(gpus)` devices in each scope, up to `ceiling` GPUs.

        Lineups bring room for at most `housed` devices with each GPU.
        """
        if housed:
            steps = [[gpus, self.racks_for(max(0, n - int(gpus * housed)))] for gpus, n in steps_of(devices, ceiling)]
            # More GPUs may bring more room than they need, and a rule never asks for less.
            fewest = accumulate((racks for _, racks in reversed(steps)), min)
            most_gpus = {racks: gpus for (gpus, _), racks in zip(steps, list(fewest)[::-1], strict=True)}
            steps = [[gpus, racks] for racks, gpus in most_gpus.items()]
        else:
            steps = steps_of(lambda gpus: self.racks_for(devices(gpus)), ceiling)
        loads = {"power_kw": self.power_kw(self.holds), "weight_kg": self.weight_kg(self.holds)}
        return {"name": name, "scope": scope, **loads, "steps": steps}


def steps_of(racks: Callable[[int], int], ceiling: int) -> list[list[int]]:
    """Pairs of the most GPUs that a number of racks serves, and that number. `racks` must never decrease."""
    steps, gpus = [], 0
    while gpus < max(ceiling, 1):
        level = racks(gpus + 1)
        gpus = bisect_right(range(max(ceiling, 1) + 1), level, lo=gpus + 1, key=racks) - 1
        steps.append([gpus, level])
    return steps


def design_rack(
    positions: Collection[Position],
    settings: Fabric | Storage,
    device: str,
    *,
    height_u: float,
    watts: float,
    kg: float,
) -> RackDesign:
    """As many devices as fit the rack's height and power, and some position of every pod."""
    rack_kw = settings.rack_kw or min(DEFAULT_RACK_KW, _limit_met_everywhere(positions, PEAK, watts / 1000))
    rack_kg = _limit_met_everywhere(positions, WEIGHT, settings.cabinet_kg + kg)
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
    return RackDesign(device, int(min(holds)), height_u, watts, kg, settings.rack_u, settings.cabinet_kg)


def positions_in_scope(problem: Problem) -> set[Position]:
    return {position for position in set(problem.positions.values()) if problem.in_scope(position.hookup)}


def _limit_met_everywhere(positions: Collection[Position], load_field: int, at_least: float) -> float:
    """The highest position limit that every pod offers, of the pods that can take one device at all."""
    highest: dict[tuple[str | None, str], float] = defaultdict(float)
    for position in positions:
        if not position.blocked and position.hookup.pod is not None:
            limits = (most / ONE for kind, most in position.limits if kind.pressed_by == load_field)
            area = position.hookup.hall, position.hookup.pod
            highest[area] = max(highest[area], min(limits, default=math.inf))
    return min((limit for limit in highest.values() if limit >= at_least), default=math.inf)
