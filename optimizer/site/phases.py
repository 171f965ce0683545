"""Three-phase circuits that racks share: the room that is kept on each, since its fullest phase fills first."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from optimizer.site import dates
from optimizer.site.amounts import ONE, PARTS, Amount, as_load, ceil_div, exact
from optimizer.site.cords import Mains, shares_of
from optimizer.site.hardware import Record
from optimizer.site.problem import ExistingRack, LimitKey, Offsets, Problem
from optimizer.site.wiring import PowerTree

PHASE_FIELDS = ("l1_kw", "l2_kw", "l3_kw")


def with_phases(site: Problem, document: Record) -> Problem:
    """No other offset is on a circuit, since circuits are judged at peak."""
    site = replace(site, mains=_read_mains(document, site.power))
    known, more = site.offsets, imbalance(document, site)
    offsets = Offsets(
        {**known.normal, **more.normal}, {**known.failing, **more.failing}, {**known.shifts, **more.shifts}
    )
    return replace(site, offsets=offsets)


def _read_mains(document: Record, power: PowerTree) -> dict[str | None, Mains]:
    """Of each node whose voltage is known, and under None the site's. A transformer may hide a parent's."""
    site = Mains(document["rack_volts"], 3) if "rack_volts" in document else None
    nodes, users = document.get("power_nodes", ()), Counter[str]()
    if any("amps" in node for node in nodes):
        for feeds, count in _users(document):
            users.update({node: count for feed in feeds for node in power.paths[feed]})
    found: dict[str | None, Mains] = {None: site} if site else {}
    for node in nodes:
        if "volts" in node and "phases" in node:
            to_neutral = node["phases"] == 3 and node.get("volts_basis") == "line-to-neutral"
            volts, breaker = node["volts"] * math.sqrt(3 if to_neutral else 1), (node.get("amps"), node.get("derating"))
            more = node.get("failover_kw", 0), users[node["name"]] > 1
            found[node["name"]] = Mains(volts, node["phases"], node.get("power_factor"), *breaker, *more)
        elif site and node.get("volts", site.volts) == site.volts and node.get("phases", 3) == 3:
            found[node["name"]] = site._replace(power_factor=node.get("power_factor"))
    return found


def _users(document: Record) -> Iterator[tuple[list[str], int]]:
    """Nodes, and how many separate loads may hang on them."""
    spans = document.get("positions", ())
    yield from ((span.get("feeds", []), span.get("last", span["first"]) - span["first"] + 1) for span in spans)
    yield from ((rack["feeds"], 1) for rack in document.get("racks", ()) if "feeds" in rack)
    yield from (([held["power_node"]], 1) for held in document.get("reservations", ()) if "power_node" in held)
    yield from (([node["alternate"]], 2) for node in document.get("power_nodes", ()) if "alternate" in node)


def is_three_phase_circuit(problem: Problem, node: str) -> bool:
    return node in problem.circuits and node in problem.mains and problem.mains[node].phases == 3


def shared_circuit(problem: Problem, feed: str | None) -> str | None:
    """The first three-phase circuit, from a feed upward, on which several racks meet."""
    path = problem.power.paths[feed] if feed else ()
    return next((n for n in path if is_three_phase_circuit(problem, n) and problem.mains[n].is_shared), None)


def phases_kw(record: Record, rack: ExistingRack) -> list[Fraction] | None:
    """A rack's stated phase loads, raised in proportion until they add up to its peak."""
    stated = [exact(record.get(field, 0)) for field in PHASE_FIELDS]
    if not any(stated):
        return None
    return [kw * max(Fraction(1), Fraction(rack.load.peak, ONE) / sum(stated)) for kw in stated]


def imbalance(document: Record, problem: Problem) -> Offsets:
    """What each circuit counts beyond its racks' kW, so that it is full when its fullest phase is."""
    if not problem.circuits:
        return Offsets()
    normal, failing, shifts = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for racks in _stating_phases(document, problem):
        on_phases: dict[tuple[str, str | None], list[Amount]] = defaultdict(lambda: [0, 0, 0])
        for rack, loads in racks:
            spread = problem.power.spread(rack.hookup.feeds)
            cases = [*(((node, None), parts) for node, parts in spread.normal.items()), *spread.shifts.items()]
            for case, parts in cases:
                for phase, kw in enumerate(loads if is_three_phase_circuit(problem, case[0]) else ()):
                    on_phases[case][phase] += (as_load(3 * kw) - rack.load.peak) // PARTS * parts
        for (node, failed), change in on_phases.items():
            before = on_phases.get((node, None), [0, 0, 0])
            if failed is None:
                normal[node] += max(before)
            else:
                shifts[node, failed] += max(map(sum, zip(before, change, strict=True))) - max(before)
    for node, (usual, worst) in _odd_supplies(problem).items():
        normal[node] += usual
        failing[node] += worst - usual
    return Offsets({LimitKey("power", node): amount for node, amount in normal.items() if amount}, failing, shifts)


def _stating_phases(document: Record, problem: Problem) -> list[list[tuple[ExistingRack, list[Fraction]]]]:
    """Racks whose phases may even each other out. One with a date stands alone, since it may be there or not."""
    groups, first_day = defaultdict(list), dates.first_day(document)
    for record in (record for record in document.get("racks", ()) if record["name"] in problem.racks):
        rack = problem.racks[record["name"]]
        if "l1_kw" in record and (rack.retire_on or "never") > first_day and (loads := phases_kw(record, rack)):
            groups[rack.name if rack.start_on or rack.retire_on else None].append((rack, loads))
    return list(groups.values())


def _odd_supplies(problem: Problem) -> Mapping[str, tuple[Amount, Amount]]:
    """Room for new racks' supplies that do not divide by three, normally and in any failure.

    Like supplies take a circuit's phases in turn from rack to rack, so one phase has at most one more than the rest.
    That counts as two more supplies on the whole circuit.
    """
    corded = {fill: fill.cording for fill in problem.scenario.fills if fill.cording and fill.cording.supplies}
    kinds = set()
    for feeds in {position.hookup.feeds for position in problem.positions.values()} if corded else ():
        circuits = tuple(sorted(shared_circuit(problem, feed) or "" for feed in feeds))
        for share in shares_of(problem.power, feeds, 1):
            if circuit := shared_circuit(problem, share.feed):
                kinds.add((circuit, circuits, share.live))
    kept: dict[str, tuple[Amount, Amount]] = {}
    for circuit, circuits, live in kinds:
        for fill, cording in corded.items():
            each = max(1, cording.supplies // len(circuits))
            if any(servers * each % 3 for servers in range(fill.min_servers, fill.max_servers + 1)):
                usual, worst = (ceil_div(2 * fill.server.peak, each * among) for among in (len(circuits), live))
                so_far = kept.get(circuit, (0, 0))
                kept[circuit] = so_far[0] + usual, so_far[1] + worst
    return kept
