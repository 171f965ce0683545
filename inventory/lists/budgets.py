"""Each hall's power and cooling, and the sources that feed it."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from inventory.files import asking
from inventory.files.asking import Asker
from inventory.generator.halls import TOPOLOGIES, Topology
from inventory.lists.loads import loads_by_hall
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.provenance import assume, assumed_of

KW_PER_POSITION = 10
UNKNOWN = "unknown"
NO_POWER_TREE = "The import gave no power topology. Without power nodes, a plan is not checked against a power failure."


def add_budgets(
    asker: Asker, document: Document, halls: Collection[str], fed_kw: Mapping[str, float] | None = None
) -> None:
    """Gives each hall a record and asks for the budgets that it lacks. Call it once the floor is complete.

    `fed_kw` is what the known feeds of each hall can carry. A hall with feeds needs no power budget.
    """
    spans, loads = _runs_by_hall(document), loads_by_hall(document)
    records = {hall.get("name"): hall for hall in document.setdefault("halls", [])}
    liquid = {}
    for name in halls:
        if name not in records:
            document["halls"].append(records.setdefault(name, {"name": name}))
        positions = sum(len(numbers_of(span)) for span in spans[name])
        guess = max(positions * KW_PER_POSITION, math.ceil(loads[name].kw))
        _ask_budgets(asker, records[name], guess, (fed_kw or {}).get(name, 0))
        liquid[name] = _ask_liquid(asker, name, loads[name].liquid_kw)
    if any(liquid.values()):
        for name in halls:
            _add_zones(asker, document, records[name], spans[name], liquid[name])


def _runs_by_hall(document: Document) -> dict[str, list[Record]]:
    spans = defaultdict(list)
    for span in document.get("positions", ()):
        spans[span["hall"]].append(span)
    return spans


def _about(hall: str, heading: str) -> Record:
    return {"topic": asking.HALLS, "subject": hall, "heading": heading}


def _ask_budgets(asker: Asker, hall: Record, guess: float, fed_kw: float) -> None:
    name = hall["name"]
    if hall.get("power_kw") is None:
        key, why = f"power_kw:{name}", f"{KW_PER_POSITION} kW for each position, or today's load if that is more"
        help = "For all its IT together, today's racks included. "
        help += "Without it, only panels and feeds limit power." if fed_kw else f"The default is a guess: {why}."
        default, about = None if fed_kw else guess, _about(name, "Power budget")
        if (power_kw := asker.ask_optional(key, f"Power budget of {name}", "kW", default, help, **about)) is not None:
            hall["power_kw"] = power_kw
            asker.assume_unless_answered(key, hall, "power_kw", why)
    if hall.get("cooling_kw") is None:
        key, about = f"cooling_kw:{name}", _about(name, "Air cooling")
        help = "Heat that its air handlers take with their spares off. The default assumes that cooling matches power."
        matching = math.ceil(fed_kw if hall.get("power_kw") is None else hall["power_kw"])
        hall["cooling_kw"] = asker.ask_number(key, f"Air cooling of {name}", "kW", matching, help, **about)
        asker.assume_unless_answered(key, hall, "cooling_kw", "taken to match its power")


def _ask_liquid(asker: Asker, hall: str, in_use_kw: float) -> float | None:
    help = "What its CDUs take with their spares off. Liquid-cooled servers need it."
    default, about = math.ceil(in_use_kw) or None, _about(hall, "Liquid cooling")
    return asker.ask_optional(f"liquid_kw:{hall}", f"Liquid cooling of {hall}", "kW", default, help, **about)


def air_zone_of(hall: Record) -> Record:
    zone = {"name": f"{hall['name']} air", "capacity_kw": hall["cooling_kw"]}
    if why := assumed_of(hall).get("cooling_kw"):
        assume(zone, "capacity_kw", why)
    return zone


def _add_zones(asker: Asker, document: Document, hall: Record, spans: list[Record], liquid_kw: float | None) -> None:
    """Once a site has one zone, every position needs an air zone."""
    name = hall["name"]
    zones = {"air_zone": air_zone_of(hall)}
    if liquid_kw:
        zones["liquid_zone"] = {"name": f"{name} liquid", "capacity_kw": liquid_kw}
        asker.assume_unless_answered(f"liquid_kw:{name}", zones["liquid_zone"], "capacity_kw", "today's liquid heat")
    document.setdefault("cooling_zones", []).extend(zones.values())
    for span in spans:
        span |= {field: zone["name"] for field, zone in zones.items()}


def add_power(asker: Asker, document: Document, halls: Collection[str]) -> Topology | None:
    """Feeds the halls' positions from sources that are sized to their budgets. None if the topology is not known.

    PDUs and busways are left out, as nothing says what they are rated for.
    """
    help = "Each hall gets its UPS, sized so that its power budget survives the loss of one."
    choices, labels = (UNKNOWN, *TOPOLOGIES), ("Not known", *(each.label for each in TOPOLOGIES.values()))
    answer = asker.ask_choice("topology", "Power topology", choices, UNKNOWN, help, topic=asking.POWER, labels=labels)
    if answer == UNKNOWN:
        asker.reading.warnings.append(NO_POWER_TREE)
        return None
    topology, spans = TOPOLOGIES[answer], _runs_by_hall(document)
    for hall in document["halls"]:
        if hall.get("name") in halls:
            document.setdefault("power_nodes", []).extend(_wire(hall, spans[hall["name"]], topology))
    if topology.feeds < topology.sources:
        asker.reading.warnings.append("Nothing says which UPS feed which rack, so positions take the pairs in turn.")
    return topology


def source_names(hall: str, count: int = 4) -> list[str]:
    return [f"{hall} UPS {letter}" for letter in "ABCD"[:count]]


def _wire(hall: Record, spans: list[Record], topology: Topology) -> list[Record]:
    names = source_names(hall["name"], topology.sources)
    nodes = [{"name": name, "capacity_kw": math.ceil(hall["power_kw"] / topology.sources_left)} for name in names]
    for node in nodes if "power_kw" in assumed_of(hall) else ():
        assume(node, "capacity_kw", "sized to a power budget that is a guess")
    turns = itertools.cycle(itertools.combinations(names, topology.feeds))
    for span in spans:
        span["feeds"] = list(next(turns))
    return nodes
