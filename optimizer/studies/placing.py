"""Where can these racks go? Up to three different options for one order, or else what is in its way."""

from itertools import islice
from typing import Any, NamedTuple

from optimizer.checking.check import find_faults
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.report.document import describe
from optimizer.report.figures import move_records, rack_records
from optimizer.report.orders import order_records
from optimizer.site import words
from optimizer.site.hardware import Record
from optimizer.site.problem import Place, Plan, Problem
from optimizer.studies import placing_room as room
from optimizer.studies.placing_spots import Spots
from optimizer.studies.study import Study

OPTIONS = 3
SPOTS_TRIED = 90
# Ranking a spot fills the whole site, so a large site has fewer ranked: this many positions' worth, within the range.
POSITIONS_FILLED, FEWEST_RANKED, MOST_RANKED = 12_000, 4, 16
# Two options differ if no more than this share of the requested racks stands on the same positions in both.
MOST_SHARED = 1 / 3


class Option(NamedTuple):
    plan: Plan
    gpus_left: int


def place_order(study: Study, document: Record, problem: Problem) -> dict[str, Any]:
    """`problem` has one order, and the objective `orders`.

    `figures` is a plan document of the best option, or else of the site as it stands, with what stops the next server.
    """
    study.phase = "Looking for places"
    spots = Spots(problem)
    options = _by_first_fit(problem, spots)
    answer: dict[str, Any] = {"settled": True, **dict.fromkeys(("obstacle", "most", "moves", "upgrade"))}
    if not options:
        study.phase = "Searching harder"
        search = room.solved(problem, study.clock.share(0.3))
        if search.plan:
            options = [Option(search.plan, spots.gpus_left(spots.of(search.plan)))]
        else:
            options, remedies = _without_room(study, document, problem, spots, search.ending)
            answer |= remedies
    best, floor = (options[0].plan, None) if options else (Plan(), Occupancy(spots.ledger))
    unmoved = (option.gpus_left for option in options if not option.plan.moves)
    return answer | {
        "options": [_record(problem, option) for option in options],
        # What fits beside the order also fits without it.
        "gpus_before": max([spots.filled.total_gpus, *unmoved]),
        "figures": describe(document, problem, best, {}, floor),
    }


def _by_first_fit(problem: Problem, spots: Spots) -> list[Option]:
    found = sorted(islice(spots.found(spots.order.copies), SPOTS_TRIED), key=spots.cost)
    plans = [(spots.plan(spot), spot) for spot in found]
    # The tidiest is always offered, whatever it costs.
    plans = sorted(plans, key=lambda pair: _sprawl(pair[0]))[:1] + plans
    most = max(FEWEST_RANKED, min(MOST_RANKED, POSITIONS_FILLED // max(1, len(problem.positions))))
    ranked: list[Option] = []
    for apart in (MOST_SHARED, 1):
        for plan, spot in plans:
            if len(ranked) < most and all(plan != o.plan and _shared(plan, o.plan) <= apart for o in ranked):
                ranked.append(Option(plan, spots.gpus_left(spot)))
    ranked.sort(key=_rank)
    chosen: list[Option] = []
    for option in [*ranked[:1], *sorted(ranked, key=lambda each: _sprawl(each.plan))[:1], *ranked]:
        differs = all(_shared(option.plan, other.plan) <= MOST_SHARED for other in chosen)
        if len(chosen) < OPTIONS and differs and not find_faults(problem, option.plan):
            chosen.append(option)
    return sorted(chosen, key=_rank)


def _rank(option: Option) -> tuple[object, ...]:
    return -option.gpus_left, _sprawl(option.plan), len(option.plan.racks), option.plan.racks[0].place


def _ordered(plan: Plan) -> set[Place]:
    return {rack.place for rack in plan.racks if rack.order}


def _sprawl(plan: Plan) -> tuple[int, int]:
    """The rows that the order stands in, and how far it stretches along them."""
    rows: dict[tuple[str, str], list[int]] = {}
    for hall, row, number in _ordered(plan):
        rows.setdefault((hall, row), []).append(number)
    return len(rows), sum(max(numbers) - min(numbers) for numbers in rows.values())


def _shared(one: Plan, other: Plan) -> float:
    return len(_ordered(one) & _ordered(other)) / len(_ordered(one))


def _without_room(
    study: Study, document: Record, problem: Problem, spots: Spots, ending: str
) -> tuple[list[Option], dict[str, Any]]:
    """The option with moves, if there is one, and all else that there is to say."""
    study.phase = "Looking for what would make room"
    most = room.most_that_fit(problem, spots, study.clock.share(0.3))
    answer: dict[str, Any] = {"obstacle": _obstacle(room.with_moves(problem, 0), ending), "settled": not ending}
    answer["most"] = most | {"proven": most["proven"] and not ending}
    answer["upgrade"] = room.upgrade_for(document, problem, spots)
    study.phase = "Looking for racks to move"
    search, allowed = room.fewest_moves(problem, study.clock.share(0.8))
    if search.plan is None:
        if allowed:
            answer["moves"] = _obstacle(room.with_moves(problem, allowed), search.ending)
            answer["upgrade"] = answer["upgrade"] or room.upgrade_with_moves(document, problem, allowed, study.clock)
        return [], answer
    moved = len(search.plan.moves)
    proof = "Fewer may do." if search.ending or (ending and moved == 1) else "No fewer would do."
    answer["moves"] = f"It fits with {words.counted(moved, 'move')}. {proof}" if moved else None
    filling = room.for_filling(problem, moved)
    ordered = sum(map(problem.scenario.gpus_of, search.plan.racks))
    found = [Option(search.plan, first_fit(Ledger(filling), search.plan).total_gpus - ordered)]
    return found, answer if moved else {}


def _obstacle(problem: Problem, ending: str) -> str:
    [order], block = problem.scenario.orders, problem.scenario.block_gpus
    if order.copies % room.copies_in_a_block(problem):
        gpus = order.copies * sum(slot.gpus for slot in order.slots)
        return f"Pods grow in blocks of {block:,} GPUs, and these racks hold {gpus:,}."
    return order_records(problem, Plan(), Ledger(problem), [order.name] if ending else (), ending)[0]["reason"]


def _record(problem: Problem, option: Option) -> dict[str, Any]:
    return {
        "gpus_left": option.gpus_left,
        "racks": rack_records(problem, option.plan),
        "moves": move_records(problem, option.plan),
    }
