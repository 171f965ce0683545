"""Reads a validated site document into a Problem, and a plan document into a Plan."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from fractions import Fraction
from functools import cache

from optimizer.site import words
from optimizer.site.amounts import NO_LOAD, PARTS, WEIGHT, Amount, Load, as_limit, as_load, exact
from optimizer.site.hardware import Record, make_load, thin_air_factor
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS
from optimizer.site.phases import with_phases
from optimizer.site.problem import (
    WHOLE_SITE,
    Cabinet,
    Climate,
    ExistingRack,
    Hookup,
    LimitKey,
    Move,
    NewRack,
    Offsets,
    Place,
    Plan,
    Position,
    Problem,
    Purchase,
    Scenario,
    Stretch,
)
from optimizer.site.scenario_reading import place_of, read_scenario
from optimizer.site.timeline import Ratings, over_time
from optimizer.site.wiring import PowerTree, paths_to_root

Stretches = Mapping[tuple[str, str], list[Stretch]]

# What `make_load` reads of an existing rack, but for its weight.
FIGURES = ("liquid_share", "airflow_cfm", "coolant_lpm", "gpus")


_last_read: ContextVar[list[tuple[Record, Problem]]] = ContextVar("last_read")


@contextmanager
def reading_once() -> Iterator[None]:
    """Within it, a document that is read twice in a row is read once. None may be changed in place meanwhile."""
    token = _last_read.set([])
    try:
        yield
    finally:
        _last_read.reset(token)


def read_problem(document: Record) -> Problem:
    last = _last_read.get([])
    if not (last and last[0][0] == document):
        last[:] = [(document, _read_problem(document))]
    return last[0][1]


def _read_problem(document: Record) -> Problem:
    zones, nodes = document.get("cooling_zones", ()), document.get("power_nodes", ())
    limits_airflow = any("capacity_cfm" in zone for zone in zones)
    zone_paths = paths_to_root({zone["name"]: zone.get("parent") for zone in zones})
    stated = {zone["name"]: exact(zone["supply_c"]) for zone in zones if "supply_c" in zone}
    supply_c: dict[str | None, Fraction | None] = {
        zone: next((stated[each] for each in path if each in stated), None) for zone, path in zone_paths.items()
    }
    air_factor = thin_air_factor(document.get("altitude_m", 0)) if limits_airflow else None
    climate = Climate(air_factor, tuple(dict.fromkeys([None, *supply_c.values()])))
    scenario = read_scenario(document, climate)
    positions = _read_positions(document)
    stretches = _read_stretches(document)
    reservations = document.get("reservations", ())
    covered = _covered_places(reservations, positions)

    def read_ratings(source: Record) -> Ratings:
        in_failure = {
            node["name"]: _rating(node.get("failover_kw") or node["capacity_kw"], scenario.power_margin)
            for node in source.get("power_nodes", ())
        }
        return dict(_read_ratings(source, scenario, stretches)), in_failure

    ratings, failover = read_ratings(document)
    site = Problem(
        name=document.get("site", ""),
        halls=tuple(hall["name"] for hall in document.get("halls", ())),
        positions=positions,
        ratings=ratings,
        failover=failover,
        power=PowerTree(
            {node["name"]: node.get("parent") for node in nodes},
            (node["name"] for node in nodes if node.get("common")),
            {node["name"]: node["alternate"] for node in nodes if "alternate" in node},
        ),
        circuits=frozenset(node["name"] for node in nodes if "amps" in node),
        stretches=stretches,
        zone_paths=zone_paths,
        supply_c=supply_c,
        climate=climate,
        racks=read_racks(document, positions, climate),
        reserved_loads=tuple(
            pair
            for held in reservations
            for pair in _reserved_loads(held, [positions[place] for place in covered[held["name"]]], climate)
        ),
        reserved_places={
            place: held["name"] for held in reservations if _holds_positions(held) for place in covered[held["name"]]
        },
        cabinets={
            place: (span.get("cabinet"), _cabinet(span))
            for span in document.get("positions", ())
            if "cabinet" in span or _cabinet(span) != Cabinet()
            for place in _places(span)
        },
        scenario=scenario,
    )
    return over_time(document, with_phases(_with_reliefs(site, document), document), read_ratings)


def _with_reliefs(site: Problem, document: Record) -> Problem:
    """Those that `coincidence.reliefs` found in meter readings."""
    reliefs = {LimitKey(*key): _rating(amount) for *key, amount in document.get("coincidence", {}).get("reliefs", ())}
    normal = {key: -relief for key, relief in reliefs.items() if not key.failed}
    shifts = {
        (key.name, key.failed): reliefs.get(key.normal, 0) - relief
        for key, relief in reliefs.items()
        if key.failed and key.failed not in site.power.common
    }
    return replace(site, reliefs=reliefs, offsets=Offsets(normal, shifts=shifts)) if reliefs else site


def read_plan(document: Record) -> Plan:
    return Plan(
        tuple(map(_read_new_rack, document.get("racks", ()))),
        tuple(Move(move["rack"], place_of(move)) for move in document.get("moves", ())),
        tuple(Purchase(each["name"], each["count"], each.get("period")) for each in document.get("upgrades", ())),
    )


def plan_record(plan: Plan) -> Record:
    """What `read_plan` reads, and no figures."""
    racks = [{key: value for key, value in vars(rack).items() if key != "place"} for rack in plan.racks]
    return {
        "racks": [record | rack.place._asdict() for record, rack in zip(racks, plan.racks, strict=True)],
        "moves": [{"rack": move.rack, **move.place._asdict()} for move in plan.moves],
        "upgrades": [{"name": name, "count": times, "period": period} for name, times, period in plan.upgrades],
    }


def _read_new_rack(record: Record) -> NewRack:
    return NewRack(
        place_of(record),
        record.get("build"),
        record.get("servers") or 0,
        record.get("support"),
        record.get("gpu_cap_watts"),
        record.get("order"),
        record.get("lineup"),
        record.get("lineup_number"),
        record.get("period"),
    )


def _rating(number: float, margin: Fraction | int = 0) -> Amount:
    return as_limit(exact(number) * (1 - margin) if margin else exact(number))


def _read_ratings(document: Record, scenario: Scenario, stretches: Stretches) -> Iterator[tuple[LimitKey, Amount]]:
    in_hall: dict[str, list[str]] = {}
    for (hall, _), each in stretches.items():
        in_hall.setdefault(hall, []).extend(stretch.name for stretch in each)
    for kind in SHARED_KINDS.values():
        for record in kind.records(document):
            if kind.field in record:
                rating, name = _rating(record[kind.field], scenario.margin_of(kind)), record["name"]
                if kind.name == "stretch":
                    yield from ((LimitKey(kind.name, stretch, name), rating) for stretch in in_hall.get(name, ()))
                else:
                    yield LimitKey(kind.name, name, record.get("hall")), rating


def _read_stretches(document: Record) -> Stretches:
    """Only those that start on a position and are no part of another: the rest can bind no sooner."""
    lengths = {
        hall["name"]: hall["stretch_positions"] for hall in document.get("halls", ()) if "stretch_air_kw" in hall
    }
    numbers: dict[tuple[str, str], list[int]] = {}
    for span in document.get("positions", ()):
        if span["hall"] in lengths:
            numbers.setdefault((span["hall"], span["row"]), []).extend(place.number for place in _places(span))
    stretches = {}
    for (hall, row), each in numbers.items():
        each.sort()
        firsts: dict[int, int] = {}
        for first in each:
            firsts.setdefault(each[bisect.bisect_left(each, first + lengths[hall]) - 1], first)
        where = words.named("row", row)
        stretches[hall, row] = [Stretch(f"{first} to {last} of {where}", first, last) for last, first in firsts.items()]
    return stretches


def _read_positions(document: Record) -> dict[Place, Position]:
    spans = document.get("positions", ())
    hall_order = {hall["name"]: index for index, hall in enumerate(document.get("halls", ()))}
    row_order = {row: index for index, row in enumerate(dict.fromkeys((span["hall"], span["row"]) for span in spans))}
    stretched = {hall["name"] for hall in document.get("halls", ()) if "stretch_air_kw" in hall}
    positions: dict[Place, Position] = {}
    for span in sorted(
        spans, key=lambda span: (hall_order[span["hall"]], row_order[span["hall"], span["row"]], span["first"])
    ):
        hall, row = span["hall"], span["row"]
        pod = span.get("pod") if document.get("pods") else WHOLE_SITE
        position = Position(
            Hookup(hall, row, tuple(sorted(span.get("feeds", ()))), span.get("air_zone"), span.get("liquid_zone"), pod),
            tuple((kind, _rating(span[kind.field])) for kind in POSITION_KINDS.values() if kind.field in span),
            span.get("blocked", False),
            Cabinet() if (document.get("scenario") or {}).get("replace_cabinets") else _cabinet(span),
        )
        for place in _places(span):
            numbered = hall in stretched and position._replace(hookup=position.hookup._replace(number=place.number))
            positions[place] = numbered or position
    return positions


def _places(span: Record) -> list[Place]:
    return [
        Place(span["hall"], span["row"], number) for number in range(span["first"], span.get("last", span["first"]) + 1)
    ]


def _cabinet(span: Record) -> Cabinet:
    return Cabinet(
        exact(span["cabinet_u"]) if "cabinet_u" in span else None,
        _rating(span["cabinet_max_kg"]) if "cabinet_max_kg" in span else None,
    )


def read_racks(document: Record, positions: Mapping[Place, Position], climate: Climate) -> dict[str, ExistingRack]:
    """Whatever their dates."""

    @cache  # Racks differ in their weight far more often than in all the rest.
    def weightless(power_kw: float, peak_kw: float, *figures: tuple[str, float]) -> Load:
        return make_load(exact(power_kw), dict(figures), climate, peak_kw=exact(peak_kw))

    return {rack["name"]: _read_rack(rack, positions, weightless) for rack in document.get("racks", ())}


def _read_rack(record: Record, positions: Mapping[Place, Position], weightless: Callable[..., Load]) -> ExistingRack:
    place = place_of(record)
    hookup = positions[place].hookup
    if record.get("feeds"):
        hookup = hookup._replace(feeds=tuple(sorted(record["feeds"])))
    # On the measured basis, `stated_kw` is the rack's own figure and `power_kw` what it counts as.
    width, figures = record.get("width_positions", 1), ((name, record[name]) for name in FIGURES if name in record)
    peak_kw = max(record.get("stated_kw", record["power_kw"]), record.get("circuit_peak_kw", 0))
    light = weightless(record["power_kw"], peak_kw, *figures)
    load = Load((*light[:WEIGHT], as_load(exact(record.get("weight_kg", 0))), *light[WEIGHT + 1 :]))
    traits = record.get("gpus", 0), record.get("movable", False), record.get("feeds_needed", 1)
    days = record.get("start_on", ""), record.get("retire_on")
    return ExistingRack(record["name"], place, hookup.taking(width), load, *traits, width, *days)


def _covered_places(reservations: list[Record], positions: Mapping[Place, Position]) -> dict[str, list[Place]]:
    """The positions that each reservation names: a run, a row or a hall."""
    within: dict[tuple[str | None, str | None], list[Place]] = {}
    for place in positions if reservations else ():
        within.setdefault((place.hall, place.row), []).append(place)
        within.setdefault((place.hall, None), []).append(place)
    covered = {}
    for held in reservations:
        places = within.get((held.get("hall"), held.get("row")), [])
        if "first" in held:
            places = [place for place in places if held["first"] <= place.number <= held.get("last", held["first"])]
        covered[held["name"]] = places
    return covered


def _holds_positions(held: Record) -> bool:
    return "first" in held or not ("power_kw" in held or "weight_kg" in held)


def _reserved_loads(held: Record, over: list[Position], climate: Climate) -> Iterator[tuple[Hookup, Load]]:
    """Power goes to the node and zone that the reservation names. The rest spreads evenly over its positions."""
    load = make_load(exact(held.get("power_kw", 0)), held, climate)
    if "power_node" in held or "cooling_zone" in held or not over:
        feeds = (held["power_node"],) if "power_node" in held else ()
        yield Hookup(held.get("hall"), None, feeds, held.get("cooling_zone")), load.plus(load.only(WEIGHT), -1)
        load = load.only(WEIGHT)
    # Where it can, the load goes to positions that pass it on, so that none of it vanishes from the power tree.
    wired = [position for position in over if position.hookup.feeds and not position.blocked] or over
    counted, given = 0, NO_LOAD
    for hookup, count in Counter(position.hookup for position in wired).items():
        counted += count
        due = Load(amount // PARTS * counted // len(wired) * PARTS for amount in load)
        yield hookup, due.plus(given, -1)
        given = due
