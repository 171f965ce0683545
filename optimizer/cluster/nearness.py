"""Shortens cables by bringing the core's racks, which may stand anywhere, to the halls nearest the servers."""

from itertools import islice

from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.network import CORE_RACK
from optimizer.cluster.trays import Trays
from optimizer.placing.arranging import in_rows
from optimizer.placing.floor import Floor, Piece, Step
from optimizer.placing.ledger import Ledger
from optimizer.site.problem import Plan

# A smaller gain does not pay for gathering the core in one hall.
WORTHWHILE_M = 5
MOST_TRIES = 48
SAMPLE = 17


def nearer_plan(ledger: Ledger, housing: Housing, centres: Centres) -> Plan:
    """A core rack takes an empty position, or trades with a rack that may stand anywhere."""
    plan, servers = housing.fleet.plan, housing.fleet.servers
    if len(ledger.problem.halls) == 1 or not any(rack.support == CORE_RACK for rack in plan.racks):
        return plan
    floor, trays = Floor(ledger, plan), Trays(centres, housing.network.settings)
    served = trays.spots(servers[(2 * n + 1) * len(servers) // (2 * SAMPLE)].place for n in range(SAMPLE))
    spots = trays.spots(section.first for section in floor.sections)
    metres = dict(zip(floor.sections, trays.metres(spots[:, None], served[None, :]).mean(axis=1), strict=True))
    nearest_first, moved = sorted(floor.sections, key=metres.__getitem__), False
    targets = [each for each in nearest_first if each.free or any(map(_is_free_to_go, each.pieces))]
    for source in reversed(nearest_first):
        for piece in [piece for piece in source.pieces if _is_core(piece)]:
            nearer = (t for t in targets if t.first.hall != source.first.hall)
            for target in list(islice(nearer, MOST_TRIES)):
                while piece in source.pieces and metres[target] < metres[source] - WORTHWHILE_M:
                    ways = floor.ways(Step(piece, source, target))
                    if not any(floor.take(*way) for way in ways if all(_is_free_to_go(s.piece) for s in way[1:])):
                        targets.remove(target)
                        break
                    moved = True
    return in_rows(floor, lambda: False) if moved else plan


def _is_core(piece: Piece) -> bool:
    return not piece.gpus and all(slot.support and slot.support.name == CORE_RACK for slot in piece.slots)


def _is_free_to_go(piece: Piece) -> bool:
    return not (piece.gpus or piece.scopes or _is_core(piece))
