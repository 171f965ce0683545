"""Reads a validated site document into a Problem, and a plan document into a Plan."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction

from optimizer.site.amounts import NO_LOAD, PARTS, WEIGHT, Amount, Load, as_limit, exact
from optimizer.site.hardware import Record, cap_choices, make_fill, make_load, thin_air_factor
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS
from optimizer.site.problem import (
    WHOLE_SITE,
    Build,
    Cabinet,
    Climate,
    ExistingRack,
    Hookup,
    LimitKey,
    Move,
    NewRack,
    Order,
    Place,
    Plan,
    Position,
    Problem,
    Scenario,
    Support,
)
from optimizer.site.wiring import PowerTree, paths_to_root


def read_problem(document: Record) -> Problem:
    zones, nodes = document.get("cooling_zones", ()), document.get("power_nodes", ())
    limits_airflow = any("capacity_cfm" in zone for zone in zones)
    zone_paths = paths_to_root({zone["name"]: zone.get("parent") for zone in zones})
    stated = {zone["name"]: exact(zone["supply_c"]) for zone in zones if "supply_c" in zone}
    supply_c: dict[str | None, Fraction | None] = {
        zone: next((stated[each] for each in path if each in stated), None) for zone, path in zone_paths.items()
    }
    air_factor = thin_air_factor(document.get("altitude_m", 0)) if limits_airflow else None
    climate = Climate(air_factor, tuple(dict.fromkeys([None, *supply_c.values()])))
    scenario = _read_scenario(document, climate)
    positions = _read_positions(document)
    reservations = document.get("reservations", ())
    covered = _covered_places(reservations, positions)
    return Problem(
        name=document.get("site", ""),
        halls=tuple(hall["name"] for hall in document.get("halls", ())),
        positions=positions,
        ratings=dict(_read_ratings(document, scenario)),
        failover={
            node["name"]: _rating(node.get("failover_kw") or node["capacity_kw"], scenario.power_margin)
            for node in nodes
        },
        power=PowerTree(
            {node["name"]: node.get("parent") for node in nodes}, (node["name"] for node in nodes if node.get("common"))
        ),
        zone_paths=zone_paths,
        supply_c=supply_c,
        climate=climate,
        racks={rack["name"]: _read_rack(rack, positions, climate) for rack in document.get("racks", ())},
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


def read_plan(document: Record) -> Plan:
    return Plan(
        tuple(map(_read_new_rack, document.get("racks", ()))),
        tuple(Move(move["rack"], _place(move)) for move in document.get("moves", ())),
    )


def plan_record(plan: Plan) -> Record:
    """What `read_plan` reads, and no figures."""
    racks = [{key: value for key, value in vars(rack).items() if key != "place"} for rack in plan.racks]
    return {
        "racks": [record | rack.place._asdict() for record, rack in zip(racks, plan.racks, strict=True)],
        "moves": [{"rack": move.rack, **move.place._asdict()} for move in plan.moves],
    }


def _place(record: Record) -> Place:
    return Place(record["hall"], record["row"], record["number"])


def _read_new_rack(record: Record) -> NewRack:
    return NewRack(
        _place(record),
        record.get("build"),
        record.get("servers") or 0,
        record.get("support"),
        record.get("gpu_cap_watts"),
        record.get("order"),
    )


def _rating(number: float, margin: Fraction | int = 0) -> Amount:
    return as_limit(exact(number) * (1 - margin) if margin else exact(number))


def _read_ratings(document: Record, scenario: Scenario) -> Iterator[tuple[LimitKey, Amount]]:
    for kind in SHARED_KINDS.values():
        for record in document.get(kind.table, ()):
            if kind.field in record:
                key = LimitKey(kind.name, record["name"], record.get("hall"))
                yield key, _rating(record[kind.field], scenario.margin_of(kind))


def _read_positions(document: Record) -> dict[Place, Position]:
    spans = document.get("positions", ())
    hall_order = {hall["name"]: index for index, hall in enumerate(document.get("halls", ()))}
    row_order = {row: index for index, row in enumerate(dict.fromkeys((span["hall"], span["row"]) for span in spans))}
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
        positions |= dict.fromkeys(_places(span), position)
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


def _read_rack(record: Record, positions: Mapping[Place, Position], climate: Climate) -> ExistingRack:
    place = _place(record)
    hookup = positions[place].hookup
    if record.get("feeds"):
        hookup = hookup._replace(feeds=tuple(sorted(record["feeds"])))
    load = make_load(exact(record["power_kw"]), record, climate)
    traits = record.get("gpus", 0), record.get("movable", False), record.get("feeds_needed", 1)
    return ExistingRack(record["name"], place, hookup, load, *traits)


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


def _read_scenario(document: Record, climate: Climate) -> Scenario:
    record = document.get("scenario") or {}
    orders = (
        Order(order["name"], order["build"], order["racks"], order["servers"], order["scope"], order.get("priority", 1))
        for order in record.get("orders", ())
    )
    return Scenario(
        builds={build["name"]: _read_build(document, build, climate) for build in record.get("builds", ())},
        support={rule["name"]: read_support(rule, climate) for rule in record.get("support", ())},
        redundancy=record.get("redundancy", True),
        power_margin=exact(record.get("power_margin", 0)),
        cooling_margin=exact(record.get("cooling_margin", 0)),
        uniform_pods=record.get("uniform_pods", False),
        block_gpus=record.get("block_gpus", 1),
        max_moves=record.get("max_moves", 0),
        profile_supply={row["server_profile"]: row["servers"] for row in record.get("profile_supply", ())},
        pins=tuple(map(_read_new_rack, record.get("pins", ()))),
        orders=tuple(sorted(orders, key=lambda order: order.priority)),
        only_halls=frozenset(record.get("only_halls", ())),
        only_pods=frozenset(record.get("only_pods", ())),
        objective=record.get("objective", "gpus"),
        target_gpus=record.get("target_gpus") if record.get("objective") == "target" else None,
        draw=record.get("draw", "peak"),
        throughput_unit=_throughput_unit(document),
        stop_gap=record.get("stop_gap", 0.0),
        seed=record.get("seed", 0),
    )


def _throughput_unit(document: Record) -> str:
    record = document.get("scenario") or {}
    used = {build["server_profile"] for build in record.get("builds", ())}
    unrated = [
        row["name"] for row in document.get("server_profiles", ()) if row["name"] in used and "gpu_tflops" not in row
    ]
    if unrated and len(used) > 1 and record.get("objective") == "throughput":
        raise ValueError(f"Throughput cannot be compared between profiles. Give {unrated[0]} its gpu_tflops.")
    return "uncapped GPUs' worth" if unrated else "peak TFLOPS"


def read_support(rule: Record, climate: Climate) -> Support:
    load = make_load(exact(rule["power_kw"]), rule, climate)
    steps = tuple((gpus, racks) for gpus, racks in rule.get("steps", ()))
    return Support(rule["name"], load, rule["scope"], 0 if "steps" in rule else rule["per_gpus"], steps)


def _read_build(document: Record, build: Record, climate: Climate) -> Build:
    scenario = document["scenario"]
    profile = next(row for row in document["server_profiles"] if row["name"] == build["server_profile"])
    frame = next(row for row in document["rack_types"] if row["name"] == build["rack_type"])
    caps = [build.get("gpu_cap_watts") or None]
    # Pins and orders describe finished racks, so their builds keep the cap that they state.
    fixed = any(row.get("build") == build["name"] for table in ("pins", "orders") for row in scenario.get(table, ()))
    if scenario.get("choose_caps") and caps == [None] and not fixed:
        caps += cap_choices(profile)[1:]
    draw = scenario.get("draw", "peak")
    fills = tuple(make_fill(build, profile, frame, cap, draw=draw, climate=climate) for cap in caps)
    return Build(build["name"], profile["name"], fills, build.get("supply"), build.get("at_least", 0))
