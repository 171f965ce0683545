"""The layers of the floor plan. Each repaints a hall's positions to answer one question."""

import bisect
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import numbers_of
from optimizer.site.amounts import as_float
from optimizer.site.kinds import KINDS
from optimizer.site.problem import LimitKey, Place
from planner.accounts.units.conversion import shown, with_units
from planner.results.occupants import HallPlace, Occupant, Paint, occupants
from planner.results.subjects import Subject

Marks = dict[HallPlace, Paint]

STEPS = 5
GROUP_COLOURS = 8
# Why a position is empty: the plan's kind of reason, and its line of the legend.
REASONS = {kind.name: kind.title for kind in KINDS.values()} | {
    "redundancy": "Too few feeds",
    "warm_coolant": "Coolant too warm",
    "supply": "Supply of servers",
    "support": "Support racks",
    "blocks": "Whole blocks",
    "out_of_scope": "Not planned",
    "fits": "Room left unused",
}


@dataclass
class Hall:
    subject: Subject
    piece: Document
    builds: list[str]

    @cached_property
    def occupants(self) -> dict[HallPlace, Occupant]:
        return occupants(self.piece, self.builds)

    @property
    def racks(self) -> dict[HallPlace, Record]:
        return {place: occupant.rack for place, occupant in self.occupants.items() if occupant.rack}

    def usable_spans(self) -> Iterator[tuple[HallPlace, Record]]:
        for span in self.piece["document"]["positions"]:
            places = ((span["row"], number) for number in numbers_of(span))
            yield from ((place, span) for place in places if self.occupants[place].kind != "blocked")


class Layer(NamedTuple):
    title: str
    note: str
    paint: Callable[[Hall], Marks]


def scale(values: list[float], unit: str) -> Callable[[float], tuple[str, str]]:
    """The style and legend of a value. Few values get a step each; many share steps between round figures."""
    distinct = sorted(set(values))
    if len(distinct) <= STEPS:
        spread = {value: round(i * (STEPS - 1) / max(1, len(distinct) - 1)) for i, value in enumerate(distinct)}
        return lambda value: (f"step-{spread[value]}", f"{figure(value)} {unit}")
    least = (distinct[-1] - distinct[0]) / STEPS
    decade = 10 ** math.floor(math.log10(least))
    widths = (size * decade for size in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15))
    width = next(w for w in widths if (distinct[0] // w + STEPS) * w >= distinct[-1])
    edges = [round((distinct[0] // width + step) * width, 6) for step in range(STEPS + 1)]

    def step_of(value: float) -> tuple[str, str]:
        step = max(0, min(bisect.bisect_right(edges, value), STEPS) - 1)
        return f"step-{step}", f"{figure(edges[step])} to {figure(edges[step + 1])} {unit}"

    return step_of


def figure(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def short(value: float) -> str:
    """To fit on a position."""
    if value < 10:
        return figure(value)
    return f"{value / 1000:.2g}k" if 1000 <= value < 99_500 else f"{value:.0f}"


def by_amount(amounts: Mapping[HallPlace, float], unit: str, about: Callable[[HallPlace], str]) -> Marks:
    step_of = scale(list(amounts.values()), unit)
    return {
        place: Paint(*step_of(value), f"{figure(value)} {unit}{about(place)}", short(value))
        for place, value in amounts.items()
    }


def rack_figures(field: str, stored_unit: str, lacking: str, hall: Hall) -> Marks:
    racks, unit = hall.racks, shown(None, stored_unit)[1]
    # A rack that states no GPUs has none, while a draw or weight that is not stated is unknown.
    known = {
        place: rack[field] for place, rack in racks.items() if rack.get(field) or (field != "gpus" and field in rack)
    }
    amounts = {place: round(shown(value, stored_unit)[0], 1 if unit == "kW" else 0) for place, value in known.items()}
    rest = {place: Paint("muted-rack", lacking, lacking) for place in racks}
    return rest | by_amount(amounts, unit, lambda place: "")


def headroom(way: str, hall: Hall) -> Marks:
    room_at, name = getattr(hall.subject.detail.headroom, way), hall.piece["document"]["halls"][0]["name"]
    rooms = {place: room_at(Place(name, *place)) for place, _ in hall.usable_spans()}
    # Rounded down, so that no position seems to take more than it can.
    spare = {place: math.floor(kw * 10 + 1e-6) / 10 for place, (kw, _) in rooms.items() if kw is not None and kw >= 0}
    marks = by_amount(spare, "kW", lambda place: f" left, set by {rooms[place].cause}")
    marks |= {place: marks[place]._replace(label=f"{kw // 1:.0f}") for place, kw in spare.items() if kw >= 10}
    for place, (kw, cause) in rooms.items():
        if kw is None:
            marks[place] = Paint("muted-rack", cause.capitalize(), cause.capitalize())
        elif kw < 0:
            marks[place] = Paint("fault", "Over a limit", f"Past {cause}", "!")
    return marks


def heat_to_air(hall: Hall) -> Marks:
    """Of a wide rack, what each of its positions gives."""
    site, name = hall.subject.detail.site, hall.piece["document"]["halls"][0]["name"]
    racks = {place: site.rack_at[Place(name, *place)] for place in hall.racks}
    amounts = {place: round(as_float(rack.load.air // rack.needs.width), 1) for place, rack in racks.items()}
    return by_amount(amounts, "kW", lambda place: " to air" + " from each position" * (racks[place].needs.width > 1))


def stretches(hall: Hall) -> Marks:
    """Each position has the use of the fullest stretch that it is part of."""
    site, name = hall.subject.detail.site, hall.piece["document"]["halls"][0]["name"]
    rows = ((row, each) for (where, row), each in site.problem.stretches.items() if where == name)
    keys = {LimitKey("stretch", stretch.name, name): (row, stretch) for row, each in rows for stretch in each}
    marks: Marks = {}
    for key in sorted(keys, key=site.loads.on):
        (row, stretch), load, limit = keys[key], as_float(site.loads.on(key)), as_float(site.problem.ratings[key])
        used = load / limit if limit else 1.0 + bool(load)
        about = f"Positions {stretch.first} to {stretch.last} give {figure(load)} of {figure(limit)} kW to air"
        step = min(int(used * STEPS), STEPS - 1)
        legend = f"{step / STEPS:.0%} to {(step + 1) / STEPS:.0%}"
        paint = Paint(f"step-{step}", legend, about, f"{math.floor(used * 100 + 1e-6)}")
        paint = paint if used <= 1 else Paint("fault", "Over its limit", about, "!")
        marks |= {(row, number): paint for number in range(stretch.first, stretch.last + 1)}
    return marks


def by_group(groups: Mapping[HallPlace, str], about: Mapping[HallPlace, str]) -> Marks:
    """Each group has a letter too, as there may be more groups than colours that all eyes tell apart."""
    order = {group: index for index, group in enumerate(dict.fromkeys(groups.values()))}
    codes = {group: chr(ord("A") + index) if len(order) <= 26 else str(index + 1) for group, index in order.items()}
    return {
        place: Paint(f"group-{order[group] % GROUP_COLOURS}", f"{codes[group]}: {group}", about[place], codes[group])
        for place, group in groups.items()
    }


def pods(hall: Hall) -> Marks:
    spans = dict(hall.usable_spans())
    within = {place: span["pod"] for place, span in spans.items() if "pod" in span}
    outside = {place: Paint("muted-rack", "In no pod", "In no pod") for place in spans}
    return outside | by_group(within, {place: f"Pod {pod}" for place, pod in within.items()})


def why_empty(hall: Hall) -> Marks:
    gaps = {
        (gap["row"], number): gap
        for gap in hall.piece["plan"]["empty"]
        if gap["kind"] not in ("blocked", "reserved")
        for number in numbers_of(gap)
        if hall.occupants[gap["row"], number].kind not in ("booked", "unready")
    }
    kinds = {place: REASONS.get(gap["kind"], gap["kind"].replace("_", " ").capitalize()) for place, gap in gaps.items()}
    taken = {place: Paint("muted-rack", "Has a rack", hall.occupants[place].contents.about) for place in hall.racks}
    return taken | by_group(kinds, {place: with_units(gap["sentence"]) for place, gap in gaps.items()})


SHARED = "Positions share their limits, so these do not add up."
LAYERS = {
    "contents": Layer("Contents", "A number is a new rack's servers.", lambda hall: {}),
    "gpus": Layer("GPUs", "GPUs in each rack.", partial(rack_figures, "gpus", "GPUs", "No GPUs")),
    "kw": Layer("kW", "The draw of each rack.", partial(rack_figures, "power_kw", "kW", "Draw unknown")),
    "heat": Layer("Heat to air", "The kW that each position gives to the room, after doors and sidecars.", heat_to_air),
    "stretch": Layer(
        "Stretches", "How full the air limit is that each position shares with its neighbours, in per cent.", stretches
    ),
    "power": Layer(
        "Power headroom",
        f"The further kW that each position could draw, through any one failure. {SHARED}",
        partial(headroom, "power"),
    ),
    "air": Layer(
        "Cooling headroom",
        f"The further kW of heat that each position could give to air. {SHARED}",
        partial(headroom, "air"),
    ),
    "liquid": Layer(
        "Liquid headroom",
        f"The further kW of heat that each position could give to liquid. {SHARED}",
        partial(headroom, "liquid"),
    ),
    "weight": Layer(
        "Weight", "Each rack with its contents.", partial(rack_figures, "weight_kg", "kg", "Weight unknown")
    ),
    "pod": Layer("Pod", "The network domain of each position.", pods),
    "empty": Layer("Why empty", "What keeps a rack off each empty position.", why_empty),
}


def layers_for(piece: Document, *, has_loads: bool, is_plan: bool) -> dict[str, Layer]:
    """Those that have something to say about this hall."""
    spans = piece["document"]["positions"]
    has_stretches = "stretch_air_kw" in piece["document"]["halls"][0]
    # Without liquid or an air limit, heat to air only repeats the draw.
    air_matters = has_stretches or any("liquid_zone" in span or "max_air_kw" in span for span in spans)
    needs = {
        "heat": has_loads and air_matters,
        "stretch": has_loads and has_stretches,
        "power": has_loads,
        "air": has_loads,
        "liquid": has_loads and any("liquid_zone" in span for span in spans),
        "pod": any("pod" in span for span in spans),
        "empty": is_plan and bool(piece["plan"]["empty"]),
    }
    return {key: layer for key, layer in LAYERS.items() if needs.get(key, True)}
