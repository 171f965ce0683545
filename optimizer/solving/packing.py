"""A start for the objective `target`: the roomiest few pods, in the fewest halls, that hold the GPUs.

The search for fewer pods is poor at emptying a whole pod, and good at filling given ones. So it is given ones to fill.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from optimizer.model.assembly import Model
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.search.clock import Clock, OutOfTime
from optimizer.search.settings import Settings
from optimizer.solving.stages import Stages

# Pods that share limits hold less together than each alone. Sets with less to spare than this are not tried.
SPARE = 0.01


def pack_tightly(whole: Stages, target: int, clock: Clock, settings: Settings) -> Occupancy | None:
    ledger = whole.model.ledger
    room = {pod: whole.most_gpus_in(groups, clock) or 0 for pod, groups in ledger.areas("pod").items()}
    ranked = sorted(room, key=lambda pod: -room[pod])
    count = next(
        (count for count in range(1, len(ranked)) if sum(room[pod] for pod in ranked[:count]) >= target), len(ranked)
    )
    while count < len(ranked) and not clock.over:
        missing = 0.0
        for pods in _sets_of(count, ledger, room, target):
            occupancy, missing = _fill(ledger, pods, clock.share(0.4), settings)
            if occupancy:
                return occupancy
        count += max(1, math.floor(missing / max(1, room[ranked[count]])))
    return None


def _sets_of(count: int, ledger: Ledger, room: dict[Area, int], target: int) -> Iterator[set[Area]]:
    """The roomiest pods of the fewest halls that might do, then the roomiest of all."""
    in_hall: dict[str | None, list[Area]] = defaultdict(list)
    for pod in sorted(room, key=lambda pod: -room[pod]):
        in_hall[ledger.areas("pod")[pod][0].hookup.hall].append(pod)
    offered, tried = list[Area](), list[set[Area]]()
    for pods in sorted(in_hall.values(), key=lambda pods: -sum(room[pod] for pod in pods[:count])):
        offered = sorted([*offered, *pods], key=lambda pod: -room[pod])[:count]
        if not tried and sum(room[pod] for pod in offered) >= target * (1 + SPARE):
            tried.append(set(offered))
            yield tried[0]
    if set(offered) not in tried:
        yield set(offered)


def _fill(whole: Ledger, pods: set[Area], clock: Clock, settings: Settings) -> tuple[Occupancy | None, float]:
    """A floor that meets the scenario with GPUs in these pods alone, or else how many are proven to be missing."""
    ledger = Ledger(whole.problem)
    for group in ledger.groups:
        if group.hookup.within("pod") not in pods and not group.pinned:
            group.most.clear()
    ledger.strips.offered = [
        strip for strip in ledger.strips.offered if not strip.pattern.gpus or strip.group.hookup.within("pod") in pods
    ]
    start = first_fit(ledger)
    try:
        stages = Stages(Model(ledger, start, settings.most_arrivals, clock=clock), start, settings)
    except OutOfTime:
        return None, 0
    reached = stages.meet_demands(clock)
    if reached and reached.value == 0:
        return Occupancy.of(whole, stages.model.decode(stages.x).plan()), 0
    return None, -(reached.bound or 0) if reached else 0
