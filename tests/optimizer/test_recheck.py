"""The incremental check against the full one, on random sites and random edits."""

import random
import re
from collections import Counter
from dataclasses import replace

from optimizer.checking.check import find_faults
from optimizer.checking.recheck import Recheck
from optimizer.site.problem import Move, NewRack, Plan
from optimizer.site.reading import read_problem
from tests.optimizer.sites import random_site

SITES = 300
RULES = {"space", "position", "power", "hall_power", "hall_cooling", "cooling", "row_weight", "pod_gpus"}
RULES |= {"network", "supply", "moves", "orders", "at_least"}


def random_rack(dice, problem, place):
    scenario = problem.scenario
    if scenario.support and dice.random() < 0.3:
        return NewRack(place, support=dice.choice(list(scenario.support)))
    fill = dice.choice(scenario.fills)
    order = dice.choice(scenario.orders).name if scenario.orders and dice.random() < 0.3 else None
    return NewRack(place, fill.build, dice.choice([1, 1, 2, 2, 3, 4]), None, fill.gpu_cap_watts, order)


def random_edit(dice, problem, moves):
    places = list(problem.positions)
    touched = dice.sample(places, dice.choice([0, 1, 1, 2, 3]))
    changes = {place: random_rack(dice, problem, place) if dice.random() < 0.7 else None for place in touched}
    destinations = {move.rack: move.place for move in moves if dice.random() < 0.7}
    if problem.racks and dice.random() < 0.35:
        destinations[dice.choice(list(problem.racks))] = dice.choice(places)
    return changes, tuple(Move(*pair) for pair in destinations.items())


def told(faults):
    """Where two failures load a node alike, or it is overloaded today in several cases, either may be named."""
    return Counter((rule, re.sub(r"(?<=if )\w+(?= fails)|(?<=its limit today).*", "", text)) for rule, text in faults)


def test_it_finds_what_the_full_check_finds():
    seen, valid = set(), Counter()
    for seed in range(SITES):
        dice, problem = random.Random(seed), read_problem(random_site(seed, options=seed % 2))
        problem = replace(problem, scenario=replace(problem.scenario, pins=()))
        recheck, sound = Recheck(problem, Plan()), not find_faults(problem, Plan())
        for _ in range(30):
            changes, moves = random_edit(dice, problem, recheck.plan.moves)
            plan = recheck.changed_plan(changes, moves)
            expected = find_faults(problem, plan)
            if sound:
                assert told(recheck.faults(changes, moves)) == told(expected), (seed, recheck.plan, changes, moves)
                seen |= {fault.rule for fault in expected}
            if not expected:
                # The walk goes on from each valid plan, so that plans fill up and hold moves.
                recheck, sound = Recheck(problem, plan), True
                valid.update(racks=len(plan.racks) > 1, moves=bool(plan.moves))
    assert seen >= RULES
    assert min(valid["racks"], valid["moves"]) > 50
