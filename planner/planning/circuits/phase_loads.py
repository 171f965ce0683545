"""The amps on each phase of the site's three-phase circuits, normally and in the failure that loads a phase most."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from optimizer.site.amounts import as_float
from optimizer.site.cords import TOLERANCE, Lines, Mains, even_lines, stated_lines
from optimizer.site.phases import is_three_phase_circuit, phases_kw
from optimizer.site.problem import ExistingRack, LimitKey
from optimizer.site.words import first_few
from planner.planning.circuits.cords import cords_of
from planner.planning.planned_site import Layout, Status

Feeds = tuple[str, ...]
NAMED_CIRCUITS = 3
NOTHING: Lines = (0j, 0j, 0j)


class PhaseLoad(NamedTuple):
    node: str
    mains: Mains
    amps: list[float]
    failed: str | None
    amps_in_failure: list[float]
    limit: float
    limit_in_failure: float
    gains_load: bool

    @property
    def is_over(self) -> bool:
        return max(max(self.amps) - self.limit, max(self.amps_in_failure) - self.limit_in_failure) > TOLERANCE


def phase_loads(layout: Layout) -> list[PhaseLoad]:
    problem = layout.site.problem
    power, circuits = problem.power, {node for node in problem.circuits if is_three_phase_circuit(problem, node)}
    if not circuits:
        return []
    normal: dict[str, Lines] = dict.fromkeys(circuits, NOTHING)
    changes: dict[str, dict[str, Lines]] = defaultdict(dict)
    for feeds, on_feed in _by_feeds(layout).items():
        for failed in (None, *power.spread(feeds).feeds_left):
            carried: dict[str, Lines] = {}
            routes = {feed: route for feed in feeds if (route := power.route(feed, failed))}
            for feed, route in routes.items():
                for node in circuits.intersection(route):
                    carried[node] = _plus(carried.get(node, NOTHING), on_feed[feed], 1 / len(routes))
            if failed is None:
                usual = carried
                normal |= {node: _plus(normal[node], lines) for node, lines in carried.items()}
                continue
            for node in (node for node in {**usual, **carried} if power.route(node, failed)):
                change = _plus(carried.get(node, NOTHING), usual.get(node, NOTHING), -1)
                changes[node][failed] = _plus(changes[node].get(failed, NOTHING), change)
    gaining = {
        node for feeds in {rack.hookup.feeds for rack in layout.site.arriving} for node in power.spread(feeds).nodes
    }
    found = []
    for node in (node for node in power.paths if node in circuits):
        mains, failed, worst = problem.mains[node], None, normal[node]
        for case, change in changes[node].items():
            lines = _plus(normal[node], change)
            # Among equals the later one wins: the higher node, such as the UPS rather than its busway.
            if max(map(abs, lines)) > max(map(abs, worst)) + (-TOLERANCE if failed else TOLERANCE):
                failed, worst = case, lines
        amps, in_failure = ([mains.current(abs(line)) for line in lines] for lines in (normal[node], worst))
        # A what-if, a dated change or an upgrade may have raised the circuit above today's breaker.
        limit, limit_in_failure = (
            max(mains.breaker_limit(in_failure=failing), mains.current(as_float(rating)))
            for failing, rating in ((False, problem.ratings[LimitKey("power", node)]), (True, problem.failover[node]))
        )
        found.append(PhaseLoad(node, mains, amps, failed, in_failure, limit, limit_in_failure, node in gaining))
    return found


def overloaded_by_plan(layout: Layout) -> tuple[str, str] | None:
    """A sentence and a clause for the headline, if the plan adds to a circuit with a phase over its rating.

    Plans keep to the phases of the circuits that racks plug into only where the rack types name their PDUs.
    """
    over = [load.node for load in phase_loads(layout) if load.is_over and load.gains_load]
    if not over:
        return None
    names = first_few(over, NAMED_CIRCUITS)
    sentence = (
        f"The servers' single-phase supplies do not divide evenly, so a phase of {names} is over its rating, though "
        "the three together are not. Name the PDU on each rack type, or hold back a power margin, and plan again."
    )
    return sentence, f"phases are taken to balance, but the plan puts a phase of {names} over its rating"


def _by_feeds(layout: Layout) -> dict[Feeds, dict[str, Lines]]:
    """For the loads on each set of feeds: what each feed would carry, were it the only live one."""
    totals: dict[Feeds, dict[str, Lines]] = defaultdict(dict)
    for feeds, feed, lines in _loads(layout):
        totals[feeds][feed] = _plus(totals[feeds].get(feed, NOTHING), lines)
    return totals


def _loads(layout: Layout) -> Iterator[tuple[Feeds, str, Lines]]:
    """What states no phases is taken to be balanced."""
    for hookup, load in layout.site.problem.reserved_loads:
        yield from ((hookup.feeds, feed, even_lines(as_float(load.peak))) for feed in hookup.feeds)
    cords = cords_of(layout)
    for place, rack in layout.racks.items():
        feeds, source = rack.placed.hookup.feeds, rack.placed.source
        if rack.status is Status.EXISTING and isinstance(source, ExistingRack):
            stated = phases_kw(rack.record, source) if "l1_kw" in rack.record else None
            lines = stated_lines(map(float, stated)) if stated else even_lines(rack.peak_kw)
            yield from ((feeds, feed, lines) for feed in feeds)
        else:
            yield from ((feeds, cord.share.feed, cord.loading.lines) for cord in cords[place] if cord.share.feed)


def _plus(lines: Lines, more: Lines, times: float = 1) -> Lines:
    return lines[0] + times * more[0], lines[1] + times * more[1], lines[2] + times * more[2]
