"""One function for each rule but the shared limits. Its rows, and its maths in docs/model.md, have its name."""

from collections import defaultdict
from itertools import pairwise

import pulp

from optimizer.model.choices import Choice, Program, Step, Terms, gpus_of, greatest, summed
from optimizer.model.limits import whole_numbers
from optimizer.placing.groups import Group
from optimizer.placing.ledger import Area
from optimizer.site.problem import Support


def space(program: Program) -> None:
    """One rack on a position. A moved rack takes only a position that is empty today."""
    for group in program.ledger.groups:
        choices = program.in_group[group]
        program.at_most(summed(choices, lambda choice: choice.positions), len(group.empty))
        if group.movers and (arriving := _arriving(choices)) and not program.ledger.strips.empty_today:
            program.at_most(arriving, len(group.empty))


def _arriving(choices: list[Choice]) -> Terms:
    return {choice.variable: 1 for choice in choices if choice.kind in ("arrive", "ghost") and choice.positions}


def neighbours(program: Program) -> None:
    """The strips in a segment fit its length, and one at most crosses each seam."""
    strips, taking = program.ledger.strips, defaultdict[int, Terms](dict)
    for choice in program.choices:
        if choice.strip:
            for space, positions in choice.strip.spaces.items():
                taking[space][choice.variable] = positions
    for group, space in strips.empty_today.items():
        taking[space] |= _arriving(program.in_group[group])
    for place, leave in program.leaving.items():
        if (segment := strips.segment_at.get(place)) and taking[segment.space]:
            taking[segment.space][leave] = -1
    for space, terms in taking.items():
        if greatest(terms) > (room := strips.room[space]):
            program.at_most(terms, room)
            # Whole strips fill a segment less well than fractions do. These rows cut off no plan, and say so.
            for width in sorted({pattern.width for pattern in strips.patterns} | {room // 2 + 1}):
                rounded = {variable: positions // width for variable, positions in terms.items() if positions >= width}
                if room > width and room % width and greatest(rounded) > room // width:
                    program.at_most(rounded, room // width)


def uniform_pods(program: Program) -> None:
    """Each pod gains one server profile only."""
    if not program.scenario.uniform_pods:
        return
    for _, choices in program.areas("pod"):
        by_profile: dict[str, list[Choice]] = defaultdict(list)
        for choice in choices:
            if choice.fill:
                by_profile[choice.fill.profile].append(choice)
        if len(by_profile) > 1:
            _one_of(program, [add_switch(program, "profile", choices) for choices in by_profile.values()])


def one_cap_per_build(program: Program) -> None:
    """One row for each cap, not one for each group: a few wide rows leave the halls to be solved apart."""
    for build in program.scenario.builds.values():
        switches = [program.add_variable("cap", 1) for _ in build.fills] if len(build.fills) > 1 else []
        for fill, switch in zip(build.fills, switches, strict=False):
            racks = {choice.variable: 1 for choice in program.choices if choice.fill is fill and choice.racks}
            program.at_most(racks | {switch: -greatest(racks)}, 0)
        _one_of(program, switches)


def _one_of(program: Program, switches: list[pulp.LpVariable]) -> None:
    if switches:
        program.at_most(dict.fromkeys(switches, 1), 1)
        program.switches.append(switches)


def add_switch(program: Program, name: str, choices: list[Choice]) -> pulp.LpVariable:
    """A binary without which none of these racks may stand."""
    switch = program.add_variable(name, 1)
    racks_in: dict[Group, Terms] = defaultdict(dict)
    for choice in choices:
        if choice.group and choice.racks:
            racks_in[choice.group][choice.variable] = 1
    for group, racks in racks_in.items():
        program.at_most(racks | {switch: -min(greatest(racks), group.size)}, 0)
    return switch


def whole_blocks(program: Program) -> None:
    """Each pod grows in steps of `block_gpus`."""
    block = program.scenario.block_gpus
    for _, choices in program.areas_in_each_period("pod") if block > 1 else ():
        gpus = gpus_of(choices)
        if any(count % block for count in gpus.values()):
            program.exactly(gpus | {program.add_variable("blocks", greatest(gpus) // block): -block}, 0)


def support_racks(program: Program) -> None:
    """Each pod, hall or the site holds the support racks that its new GPUs need."""
    for rule in program.scenario.support.values():
        if not rule.is_rule:
            continue
        for area, choices in program.areas_in_each_period(rule.scope):
            own = [choice for choice in choices if choice.support is rule]
            gpus, racks = gpus_of(choices), summed(own, lambda choice: choice.racks)
            each = min(rule.per_gpus, greatest(gpus))
            if gpus and rule.per_gpus and (rule.scope == "site" or len(program.periods) > 1):
                program.at_most(*whole_numbers(_less(gpus, racks, each), 0))
            elif gpus and rule.per_gpus:
                # A variable for the total lets the solver branch on it, which proves bounds far sooner.
                total = program.add_variable("support_total", greatest(racks))
                program.at_most(*whole_numbers(gpus | {total: -each}, 0))
                program.at_most(_less({total: 1}, racks), 0)  # Presolve would remove an equation.
                for choice in own:
                    choice.total = total
            elif gpus:
                _stepped_support(program, rule, area, gpus, _less({}, racks))


def _less(terms: Terms, others: Terms, times: int = 1) -> Terms:
    return terms | {variable: terms.get(variable, 0) - times * factor for variable, factor in others.items()}


def _stepped_support(program: Program, rule: Support, area: Area, gpus: Terms, racks: Terms) -> None:
    most, steps = greatest(gpus), []
    for (gpus_before, racks_before), (gpus_after, racks_after) in pairwise([(0, 0), *rule.steps]):
        if gpus_before < most:
            steps.append(program.add_variable("step", 1))
            if len(program.periods) == 1:
                program.steps[steps[-1]] = Step(rule, area, gpus_before, racks_after)
            gpus[steps[-1]], racks[steps[-1]] = gpus_before - min(gpus_after, most), racks_after - racks_before
    for lower, higher in pairwise(steps):
        program.at_most({higher: 1, lower: -1}, 0)
    program.at_most(*whole_numbers(gpus, 0))
    program.at_most(racks, 0)


def supply(program: Program) -> None:
    """`supply` and `at_least`. What is missing of the latter is a shortfall, which is minimised first."""
    scenario = program.scenario
    servers: dict[str, Terms] = defaultdict(dict)
    for choice in program.choices:
        if choice.fill:
            terms = servers[choice.fill.build]
            terms[choice.variable] = terms.get(choice.variable, 0) + choice.servers
    for name, build in scenario.builds.items():
        if build.supply is not None and build.supply < greatest(servers[name]):
            program.at_most(*whole_numbers(servers[name], build.supply))
        if build.at_least:
            missing = program.add_variable("missing_servers", build.at_least)
            program.shortfall[missing] = max(1, build.fills[0].gpus)
            program.at_most(
                {variable: -count for variable, count in servers[name].items()} | {missing: -1}, -build.at_least
            )
    for profile, most in scenario.profile_supply.items():
        used = (choice for choice in program.choices if choice.fill and choice.fill.profile == profile)
        program.at_most(summed(used, lambda choice: choice.servers), most)


def deliveries(program: Program) -> None:
    """By each earlier period, no more servers stand than have been delivered."""
    periods = program.ledger.periods
    for name in program.scenario.builds if len(periods) > 1 else ():
        own = [choice for choice in program.choices if choice.fill and choice.fill.build == name]
        for period, (then, later) in enumerate(pairwise(each.scenario.builds[name].supply for each in periods)):
            if then and then != later:
                servers = summed((choice for choice in own if choice.period <= period), lambda choice: choice.servers)
                program.at_most(*whole_numbers(servers, then))


def move_limit(program: Program) -> None:
    """No more than `max_moves` racks leave their positions."""
    leaving = {choice.variable: 1 for choice in program.choices if choice.kind == "leave"}
    if len(leaving) > program.scenario.max_moves:
        program.at_most(leaving, program.scenario.max_moves)


def whole_orders(program: Program) -> None:
    """All racks of an order stand in one row, pod or hall, or none is placed."""
    for order in program.scenario.orders:
        placed = program.placed[order] = {}
        for choices in program.ordered[order]:
            racks, wanted = {choice.variable: 1 for choice in choices}, 1 if order.adjacent else order.copies
            if greatest(racks) >= wanted:
                here = program.add_variable("order_here", 1)
                program.exactly(racks | {here: -wanted}, 0)
                placed[here] = 1
            elif racks:
                program.at_most(racks, 0)
        program.at_most(placed, 1)


def exact_target(program: Program) -> None:
    """The cheapest way to a target may pass it."""
    target = program.scenario.target_gpus
    if target is not None:
        missing = program.add_variable("missing_gpus", target)
        program.shortfall[missing] = 1
        if program.scenario.objective == "cost":
            program.at_most(_less({missing: -1}, gpus_of(program.choices)), -target)
        else:
            program.exactly(gpus_of(program.choices) | {missing: 1}, target)


RULES = (
    space,
    neighbours,
    uniform_pods,
    whole_blocks,
    support_racks,
    supply,
    deliveries,
    move_limit,
    one_cap_per_build,
    whole_orders,
    exact_target,
)
