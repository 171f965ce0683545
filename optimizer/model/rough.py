"""Whole racks near a fractional solution, for first fit to mend. The plan itself may break limits."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from optimizer.model.assembly import Model
from optimizer.model.choices import Choice, Program
from optimizer.model.moves import read_moves
from optimizer.placing.groups import Group
from optimizer.placing.scheduling import Wanted
from optimizer.search.matrix import Vector
from optimizer.site.problem import Fill, NewRack, Place, Plan, Purchase, Upgrade

TOLERANCE = 1e-3
LEAST_WORTH_BUYING = 0.1  # of an upgrade


def rough_plan(model: Model, x: Vector) -> Plan:
    values = {choice: value for choice in model.program.choices if (value := float(x[model.column[choice.variable]]))}
    moving = {choice: round(value) if choice.kind == "arrive" else value for choice, value in values.items()}
    used = {choice: value for choice, value in values.items() if value > TOLERANCE}
    support = list(_support_racks(used))
    return Plan(
        (*_strip_racks(model, used), *_ordered_racks(used), *support, *_gpu_racks(used, support, model.program)),
        read_moves(model.movers, moving),
        tuple(_purchases(model, x)),
    )


def rough_periods(model: Model, x: Vector) -> list[Wanted]:
    gpus, period_of = model.vector(model.gpus) * x, model.period_of
    bought, wanted = list(_purchases(model, x)), list[Wanted]()
    for period, then in enumerate(model.ledger.periods):
        plan = rough_plan(model, x * (period_of == period))
        plan = replace(plan, upgrades=tuple(each for each in bought if each.period == then.period.name))
        wanted.append(Wanted(plan, math.ceil(gpus[period_of <= period].sum())))
    return wanted


def _purchases(model: Model, x: Vector) -> Iterator[Purchase]:
    wanted, bought = defaultdict[Upgrade, float](float), defaultdict[Upgrade, int](int)
    for (upgrade, period), variable in model.program.purchases.items():
        wanted[upgrade] += x[model.column[variable]]
        if (more := math.ceil(wanted[upgrade] - LEAST_WORTH_BUYING) - bought[upgrade]) > 0:
            bought[upgrade] += more
            yield Purchase(upgrade.name, more, model.ledger.periods[period].period.name)


def _somewhere_in(group: Group) -> Place:
    return group.empty[0] if group.empty else next(iter(group.movers))


def _strip_racks(model: Model, values: dict[Choice, float]) -> Iterator[NewRack]:
    """Whole strips first, then the fractions from the largest down."""
    copies = [
        (min(1, value - copy), choice.strip)
        for choice, value in values.items()
        if choice.strip and choice.kind in ("strip", "order")
        for copy in range(round(value) if choice.order else math.ceil(value - TOLERANCE))
    ]
    lineups, numbers = model.program.scenario.lineups, itertools.count(1)
    for _, strip in sorted(copies, key=lambda copy: -copy[0]):
        yield from strip.racks_from(strip.start, len(lineups.get(strip.pattern.lineup or "", ())), numbers)


def _ordered_racks(values: dict[Choice, float]) -> Iterator[NewRack]:
    for choice, value in values.items():
        if choice.order and choice.group and not choice.strip:
            yield from [choice.order.slots[0].at(_somewhere_in(choice.group), choice.order.name)] * round(value)


def _support_racks(values: dict[Choice, float]) -> Iterator[NewRack]:
    """Each area keeps its total. The groups with the largest fractions get the racks that rounding down loses."""
    in_area: dict[tuple[object, ...], list[Choice]] = defaultdict(list)
    for choice in values:
        if choice.kind == "support" and choice.support:
            in_area[choice.support, choice.hookup.within(choice.support.scope)].append(choice)
    for choices in in_area.values():
        counts = {choice: math.floor(values[choice] + TOLERANCE) for choice in choices}
        lost = round(sum(values[choice] - count for choice, count in counts.items()))
        for rank, choice in enumerate(sorted(choices, key=lambda choice: counts[choice] - values[choice])):
            if choice.group and choice.support:
                place = _somewhere_in(choice.group)
                yield from [NewRack(place, support=choice.support.name)] * (counts[choice] + (rank < lost))


def _gpu_racks(values: dict[Choice, float], support: list[NewRack], program: Program) -> Iterator[NewRack]:
    """Each family keeps its servers of a fill, in full racks in the groups that have most of them."""
    servers: dict[tuple[Group, Fill], float] = defaultdict(float)
    left: dict[tuple[int, Fill], float] = defaultdict(float)
    for choice, value in values.items():
        if choice.kind in ("racks", "servers") and choice.group and choice.fill:
            servers[choice.group, choice.fill] += choice.servers * value
            left[choice.group.family, choice.fill] += choice.servers * value
    taken = Counter(program.ledger.group_at[rack.place] for rack in support)
    for (group, fill), own in sorted(servers.items(), key=lambda entry: -entry[1]):
        full = program.full[group, fill]
        for _ in range(min(math.ceil(own / full - TOLERANCE), group.size - taken[group])):
            if count := min(full, int(left[group.family, fill] + TOLERANCE)):
                left[group.family, fill] -= count
                taken[group] += 1
                yield NewRack(_somewhere_in(group), fill.build, count, None, fill.gpu_cap_watts)
