"""Whole racks near a fractional solution, for first fit to mend. The plan itself may break limits."""

import math
from collections import defaultdict
from collections.abc import Iterator

from optimizer.model.assembly import Model
from optimizer.model.choices import Choice
from optimizer.model.moves import read_moves
from optimizer.placing.ledger import Group
from optimizer.search.matrix import Vector
from optimizer.site.problem import Fill, NewRack, Place, Plan

TOLERANCE = 1e-3


def rough_plan(model: Model, x: Vector) -> Plan:
    values = {choice: float(x[model.column[choice.variable]]) for choice in model.program.choices}
    moving = {choice: round(value) if choice.kind == "arrive" else value for choice, value in values.items()}
    used = {choice: value for choice, value in values.items() if value > TOLERANCE}
    return Plan((*_support_racks(used), *_gpu_racks(used)), read_moves(model.movers, moving))


def _somewhere_in(group: Group) -> Place:
    return group.empty[0] if group.empty else group.movers[0].place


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


def _gpu_racks(values: dict[Choice, float]) -> Iterator[NewRack]:
    servers: dict[tuple[Group, Fill], float] = defaultdict(float)
    for choice, value in values.items():
        if choice.kind in ("racks", "servers") and choice.group and choice.fill:
            servers[choice.group, choice.fill] += choice.servers * value
    for (group, fill), total in sorted(servers.items(), key=lambda entry: -entry[1]):
        full, rest = divmod(int(total + TOLERANCE), group.most[fill])
        for count in [group.most[fill]] * full + [rest] * (rest > 0):
            yield NewRack(_somewhere_in(group), fill.build, count, None, fill.gpu_cap_watts)
