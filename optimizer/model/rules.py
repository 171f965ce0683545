"""One function for each rule but the shared limits. Its rows, and its maths in docs/model.md, have its name."""

from collections import defaultdict
from itertools import pairwise

import pulp

from optimizer.model.choices import Choice, Program, Step, Terms, gpus_of, greatest
from optimizer.model.limits import whole_numbers
from optimizer.placing.ledger import Area, Group
from optimizer.site.problem import Support


def space(program: Program) -> None:
    """One rack on a position. A moved rack takes only a position that is empty today."""
    for group in program.ledger.groups:
        choices = program.in_group[group]
        program.at_most({choice.variable: choice.positions for choice in choices if choice.positions}, len(group.empty))
        if group.movers and (arriving := [choice for choice in choices if choice.kind in ("arrive", "ghost")]):
            program.at_most({choice.variable: 1 for choice in arriving}, len(group.empty))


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
            racks = {choice.variable: 1 for choice in program.choices if choice.fill is fill and choice.positions}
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
        if choice.group and choice.positions > 0:
            racks_in[choice.group][choice.variable] = 1
    for group, racks in racks_in.items():
        program.at_most(racks | {switch: -min(greatest(racks), len(group.empty) + len(group.movers))}, 0)
    return switch


def whole_blocks(program: Program) -> None:
    """Each pod grows in steps of `block_gpus`."""
    block = program.scenario.block_gpus
    for _, choices in program.areas("pod"):
        gpus = gpus_of(choices)
        if any(count % block for count in gpus.values()):
            program.exactly(gpus | {program.add_variable("blocks", greatest(gpus) // block): -block}, 0)


def support_racks(program: Program) -> None:
    """Each pod, hall or the site holds the support racks that its new GPUs need."""
    for rule in program.scenario.support.values():
        for area, choices in program.areas(rule.scope):
            gpus, racks = gpus_of(choices), [choice.variable for choice in choices if choice.support is rule]
            if gpus and rule.per_gpus and rule.scope == "site":
                program.at_most(*whole_numbers(gpus | dict.fromkeys(racks, -min(rule.per_gpus, greatest(gpus))), 0))
            elif gpus and rule.per_gpus:
                # A variable for the total lets the solver branch on it, which proves bounds far sooner.
                total = program.add_variable("support_total", greatest(dict.fromkeys(racks, 1)))
                program.at_most(*whole_numbers(gpus | {total: -min(rule.per_gpus, greatest(gpus))}, 0))
                program.at_most(dict.fromkeys(racks, -1) | {total: 1}, 0)  # Presolve would remove an equation.
                for choice in choices:
                    choice.total = total if choice.support is rule else choice.total
            elif gpus:
                _stepped_support(program, rule, area, gpus, dict.fromkeys(racks, -1))


def _stepped_support(program: Program, rule: Support, area: Area, gpus: Terms, racks: Terms) -> None:
    most, steps = greatest(gpus), []
    for (gpus_before, racks_before), (gpus_after, racks_after) in pairwise([(0, 0), *rule.steps]):
        if gpus_before < most:
            steps.append(program.add_variable("step", 1))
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
            servers[choice.fill.build][choice.variable] = choice.servers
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
        builds = [name for name, build in scenario.builds.items() if build.profile == profile]
        program.at_most({variable: count for name in builds for variable, count in servers[name].items()}, most)


def move_limit(program: Program) -> None:
    """No more than `max_moves` racks leave their positions."""
    leaving = {choice.variable: 1 for choice in program.choices if choice.kind == "leave"}
    if len(leaving) > program.scenario.max_moves:
        program.at_most(leaving, program.scenario.max_moves)


def whole_orders(program: Program) -> None:
    """All racks of an order stand in one row, pod or hall, or none is placed."""
    for order in program.scenario.orders:
        placed = program.placed[order] = {}
        for _, choices in program.areas(order.scope):
            racks = {choice.variable: 1 for choice in choices if choice.order is order}
            if racks:
                here = program.add_variable("order_here", 1)
                program.exactly(racks | {here: -order.racks}, 0)
                placed[here] = 1
        program.at_most(placed, 1)


def exact_target(program: Program) -> None:
    target = program.scenario.target_gpus
    if target is not None:
        missing = program.add_variable("missing_gpus", target)
        program.shortfall[missing] = 1
        program.exactly(gpus_of(program.choices) | {missing: 1}, target)


RULES = (
    space,
    uniform_pods,
    whole_blocks,
    support_racks,
    supply,
    move_limit,
    one_cap_per_build,
    whole_orders,
    exact_target,
)
