"""Turns hardware records into loads: what a server, a frame or a whole rack draws, heats and weighs."""

import itertools
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeVar

from optimizer.site.amounts import Load, as_load, exact
from optimizer.site.problem import Climate, Fill

Record = Mapping[str, Any]
Number = TypeVar("Number", float, Fraction)

# Stands in where a record gives no airflow: the minimum in NVIDIA's DGX SuperPOD design guide.
ESTIMATED_CFM_PER_KW = 157
# Stands in where a record gives no coolant flow: water that warms by about 10 K.
ESTIMATED_LPM_PER_KW = Fraction(3, 2)


def thin_air_factor(altitude_m: float) -> Fraction:
    """How much more air carries the same heat at this altitude (standard atmosphere, equal inlet temperature)."""
    return exact(round((1 - 2.25577e-5 * altitude_m) ** -5.25588, 4))


def make_load(
    power_kw: Fraction,
    record: Record,
    climate: Climate,
    *,
    peak_kw: Fraction | None = None,
    frame: Record | None = None,
) -> Load:
    """All power becomes heat. The `frame` around it may turn liquid heat to air, or some of the rest to liquid."""
    own_kw, door_share = power_kw * exact(record.get("liquid_share", 0)), exact((frame or {}).get("door_share", 0))
    plates_kw = Fraction(0) if frame and frame.get("liquid_to_air") else own_kw
    door_kw = (power_kw - plates_kw) * door_share
    airflow, stated = Fraction(0), record.get("airflow_cfm")
    if climate.air_factor is not None:
        # Air that leaves a door cold needs no cooling, and sidecars need air of their own.
        airflow = (power_kw - own_kw) * ESTIMATED_CFM_PER_KW if stated is None else exact(stated)
        airflow = (airflow * (1 - door_share) + (own_kw - plates_kw) * ESTIMATED_CFM_PER_KW) * climate.air_factor
    # Validation demands every weight on a site that limits weight, so an absent one meets no limit.
    weight, gpus = exact(record.get("weight_kg", 0)), Fraction(record.get("gpus", 0))
    heat = power_kw - plates_kw - door_kw, plates_kw + door_kw
    flows = (_coolant_lpm(record, plates_kw, each) + door_kw * ESTIMATED_LPM_PER_KW for each in climate.supplies_c)
    price = exact(record.get("price", 0))  # Likewise, a budget demands every price.
    return Load(
        map(as_load, (power_kw, *heat, weight, gpus, airflow, power_kw if peak_kw is None else peak_kw, price, *flows))
    )


def _coolant_lpm(record: Record, liquid_kw: Fraction, supply_c: Fraction | None) -> Fraction:
    """Above its curve a server may not stand, so that flow is never asked for."""
    if "coolant_lpm" in record:
        return exact(record["coolant_lpm"])
    if not (liquid_kw and record.get("coolant_curve")) or supply_c is None:
        return liquid_kw * ESTIMATED_LPM_PER_KW
    curve = sorted((exact(celsius), exact(lpm)) for celsius, lpm in record["coolant_curve"])
    return curve[0][1] if supply_c <= curve[0][0] else _interpolate(curve, supply_c) or curve[-1][1]


def server_watts(profile: Record, gpu_cap_watts: float | None, draw: str) -> Fraction:
    peak = int(profile["gpus"]) * exact(gpu_cap_watts or profile["gpu_watts"]) + exact(profile["other_watts"])
    return min(peak, exact(profile["typical_watts"])) if draw == "typical" else peak


def relative_throughput(profile: Record, gpu_cap_watts: float | None) -> float | None:
    """A capped GPU's throughput against an uncapped one, linear between the curve's points. None if unknown."""
    if not gpu_cap_watts or gpu_cap_watts >= profile["gpu_watts"]:
        return 1.0
    curve = sorted(map(tuple, profile.get("cap_curve", ())))
    if curve and curve[-1][0] < profile["gpu_watts"]:
        curve.append((profile["gpu_watts"], 1.0))
    capped, full = _interpolate(curve, gpu_cap_watts), _interpolate(curve, profile["gpu_watts"])
    return capped / full if capped is not None and full else None


def _interpolate(curve: list[tuple[Number, Number]], at: Number) -> Number | None:
    for (low, at_low), (high, at_high) in itertools.pairwise(curve):
        if low <= at <= high and low < high:
            return at_low + (at_high - at_low) * (at - low) / (high - low)
    return None


def cap_choices(profile: Record) -> list[float]:
    """The TDP, then the points of the profile's curve down to its lowest cap."""
    points = {watts for watts, _ in profile.get("cap_curve", ())}
    lowest = profile.get("min_gpu_watts", 0)
    return [
        profile["gpu_watts"],
        *sorted((w for w in points if w and lowest <= w < profile["gpu_watts"]), reverse=True),
    ]


def make_fill(
    build: Record, profile: Record, frame: Record, cap: float | None, *, scenario: Record, climate: Climate
) -> Fill:
    watts, peak = server_watts(profile, cap, scenario.get("draw", "peak")), server_watts(profile, cap, "peak")
    overhead_watts = exact(frame.get("overhead_watts", 0))
    most = [build.get("max_servers", math.inf)]
    most.append(_how_many(exact(frame["height_u"]) - exact(frame.get("overhead_u", 0)), exact(profile["height_u"])))
    if "max_kw" in frame:
        most.append(_how_many(exact(frame["max_kw"]) * 1000 - overhead_watts, peak))
    if "max_payload_kg" in frame:
        most.append(_how_many(exact(frame["max_payload_kg"]), exact(profile["weight_kg"])))
    if min(most) == math.inf:
        raise ValueError(f"Build {build['name']} has no ceiling on its servers. Give it max_servers.")
    plated = profile.get("liquid_share") and not frame.get("liquid_to_air")
    curve = profile.get("coolant_curve") if plated else None
    relative = relative_throughput(profile, cap)
    own = {field: frame[field] for field in ("weight_kg", "price") if field in frame}
    if "price" in profile:
        for_each_gpu = sum(exact(scenario.get(part, {}).get("price_per_gpu", 0)) for part in ("fabric", "storage"))
        profile = {**profile, "price": float(exact(profile["price"]) + profile["gpus"] * for_each_gpu)}
    return Fill(
        build=build["name"],
        profile=profile["name"],
        gpu_cap_watts=cap,
        server=make_load(watts / 1000, profile, climate, peak_kw=peak / 1000, frame=frame),
        frame=make_load(overhead_watts / 1000, own, climate, frame=frame),
        gpus=int(profile["gpus"]),
        throughput=math.nan if relative is None else profile["gpus"] * profile.get("gpu_tflops", 1) * relative,
        feeds_needed=int(profile.get("feeds_needed", 1)),
        live_feeds=1 if scenario.get("throttle_on_failure") else int(profile.get("feeds_needed", 1)),
        width=int(frame.get("width_positions", 1)),
        min_servers=max(1, int(build.get("min_servers", 1))),
        max_servers=int(min(most)),
        warmest_c=max(exact(c) for c, _ in curve) if curve else None,
        server_u=exact(profile["height_u"]),
        overhead_u=exact(frame.get("overhead_u", 0)),
    )


def _how_many(room: Fraction, each: Fraction) -> float:
    if room < 0:
        return 0
    return room // each if each else math.inf
