"""Reads a site document's scenario."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from optimizer.site import dates
from optimizer.site.amounts import as_float, as_limit, as_load, exact
from optimizer.site.cords import Pdu, cording_of
from optimizer.site.hardware import Record, cap_choices, make_fill, make_load
from optimizer.site.problem import Build, Climate, LimitKey, NewRack, Order, Place, Scenario, Slot, Support, Upgrade

# These tables describe finished racks, so their builds keep the cap that they state.
FINISHED = ("pins", "orders", "lineup_slots")


def read_scenario(document: Record, climate: Climate) -> Scenario:
    record = document.get("scenario") or {}
    scenario = Scenario(
        builds={build["name"]: _read_build(document, build, climate) for build in record.get("builds", ())},
        support={rule["name"]: read_support(rule, climate) for rule in record.get("support", ())},
        redundancy=record.get("redundancy", True),
        throttle_on_failure=record.get("throttle_on_failure", False),
        power_margin=exact(record.get("power_margin", 0)),
        cooling_margin=exact(record.get("cooling_margin", 0)),
        uniform_pods=record.get("uniform_pods", False),
        block_gpus=record.get("block_gpus", 1),
        max_moves=record.get("max_moves", 0),
        profile_supply={row["server_profile"]: row["servers"] for row in record.get("profile_supply", ())},
        only_halls=frozenset(record.get("only_halls", ())),
        only_pods=frozenset(record.get("only_pods", ())),
        objective=record.get("objective", "gpus"),
        target_gpus=record.get("target_gpus") if record.get("objective") in ("target", "cost") else None,
        draw=record.get("draw", "peak"),
        throughput_unit=_throughput_unit(document),
        stop_gap=record.get("stop_gap", 0.0),
        seed=record.get("seed", 0),
    )
    lineups: dict[str, tuple[Slot, ...]] = {}
    for slot in sorted(record.get("lineup_slots", ()), key=lambda slot: slot["slot"]):
        lineups[slot["lineup"]] = lineups.get(slot["lineup"], ()) + (_slot(scenario, slot),) * slot.get("count", 1)
    orders = [_read_order(scenario, lineups, order) for order in record.get("orders", ())]
    return replace(
        scenario,
        lineups=lineups,
        upgrades={upgrade["name"]: _read_upgrade(scenario, upgrade) for upgrade in record.get("upgrades", ())},
        priced=_is_priced(document),
        pins=tuple(_read_pins(record, lineups)),
        orders=tuple(sorted(orders, key=lambda order: order.priority)),
    )


def place_of(record: Record) -> Place:
    return Place(record["hall"], record["row"], record["number"])


def _slot(scenario: Scenario, record: Record) -> Slot:
    if record.get("support"):
        return Slot(support=scenario.support[record["support"]])
    return Slot(scenario.builds[record["build"]].fills[0], record["servers"])


def _read_order(scenario: Scenario, lineups: Mapping[str, tuple[Slot, ...]], order: Record) -> Order:
    lineup, adjacent = order.get("lineup"), order["scope"] == "adjacent"
    slots = lineups[lineup] if lineup else (_slot(scenario, order),)
    scope = "row" if adjacent else order["scope"]
    return Order(order["name"], slots, order["racks"], scope, order.get("priority", 1), adjacent, lineup)


def _read_pins(record: Record, lineups: Mapping[str, tuple[Slot, ...]]) -> Iterator[NewRack]:
    """A pinned lineup pins each of its racks."""
    for number, pin in enumerate(record.get("pins", ()), 1):
        place = place_of(pin)
        if "lineup" not in pin:
            yield NewRack(place, pin.get("build"), pin.get("servers") or 0, pin.get("support"))
            continue
        for slot in lineups[pin["lineup"]][:: -1 if pin.get("reversed") else 1]:
            yield slot.at(place, None, pin["lineup"], number)
            place = place._replace(number=place.number + slot.width)


def _read_upgrade(scenario: Scenario, record: Record) -> Upgrade:
    (kind, name, _), fields = dates.limit_of(record), dates.fields_raised(record)
    adds, price = as_limit(exact(record["adds"]) * (1 - scenario.margin_of(kind))), as_load(exact(record["price"]))
    ratings = {LimitKey("budget", ""): -price} | ({LimitKey(kind.name, name): adds} if kind.field in fields else {})
    failover = {name: adds} if "failover_kw" in fields else {}
    return Upgrade(record["name"], ratings, failover, price, record.get("most", 1), record.get("ready_on", ""))


def _is_priced(document: Record) -> bool:
    record = document.get("scenario") or {}
    needed = list(record.get("support", ()))
    for table, field in (("server_profiles", "server_profile"), ("rack_types", "rack_type")):
        used = {build[field] for build in record.get("builds", ())}
        needed += [each for each in document.get(table, ()) if each["name"] in used]
    unpriced = [each["name"] for each in needed if "price" not in each]
    if unpriced and dates.counts_money(record):
        raise ValueError(f"The scenario counts money, and {unpriced[0]} has no price. Give it one.")
    return not unpriced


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
    if "steps" in rule and not steps:
        steps = ((0, 0),)  # It serves no GPU at all.
    per_gpus = 0 if steps else rule.get("per_gpus", 0)
    return Support(rule["name"], load, rule.get("scope", "site"), per_gpus, steps, rule.get("width_positions", 1))


def _read_build(document: Record, build: Record, climate: Climate) -> Build:
    scenario = document["scenario"]
    profile = next(row for row in document["server_profiles"] if row["name"] == build["server_profile"])
    frame = next(row for row in document["rack_types"] if row["name"] == build["rack_type"])
    caps = [build.get("gpu_cap_watts") or None]
    named_by = {
        table for table in FINISHED if any(row.get("build") == build["name"] for row in scenario.get(table, ()))
    }
    if scenario.get("choose_caps") and caps == [None] and not named_by:
        caps += cap_choices(profile)[1:]
    fills = tuple(make_fill(build, profile, frame, cap, scenario=scenario, climate=climate) for cap in caps)
    if "pdu" in frame:
        pdu = Pdu.of(next(row for row in document["rack_pdus"] if row["name"] == frame["pdu"]))
        fills = tuple(replace(f, cording=cording_of(frame, profile, pdu, as_float(f.server.peak))) for f in fills)
    limits = build.get("supply"), build.get("at_least", 0)
    return Build(build["name"], profile["name"], fills, *limits, in_lineups="lineup_slots" in named_by)
