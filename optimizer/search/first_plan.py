"""A bound and a plan near it, as early as can be: relax, cut, settle the coarse decisions, and round."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from optimizer.search.cuts import gate_cuts
from optimizer.search.diving import settle_lumps, settle_totals
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Vector
from optimizer.search.pricing import Pricing
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.search.structure import Structure
from optimizer.search.switches import settle_switches

# Makes a valid solution near a fractional one.
Repair = Callable[[Vector], Vector | None]
# A relaxation that is this much lower after the cuts was not finished.
MOST_LOST_TO_CUTS = 0.01


class FirstPlan(NamedTuple):
    pricing: Pricing  # with the cuts
    guide: Relaxed  # the relaxation with the switches as chosen
    link_prices: Vector  # with the switches open


def first_plan(
    state: State, structure: Structure, settings: Settings, random: Generator, repair: Repair
) -> FirstPlan | None:
    """Each step has a share of the time that is left, and hands on what it has when that runs out."""
    clock, goal, choosing = state.clock, state.goal, state.matrix.has_choices
    cutting = state.matrix.periods == 1  # Over periods, a round of the relaxation takes too long to repeat.
    if cutting and choosing:
        structure = structure.with_rows(*gate_cuts(state.matrix))
    pricing = Pricing(structure, goal, settings.threads, state)
    relaxed = pricing.relax(clock.share(0.5), briefly=cutting)
    if relaxed is None or state.done or not structure.groups:
        return None
    if cutting and not choosing:
        pricing.tighten(clock.share(0.25))
        relaxed = pricing.relax(clock.share(0.3)) or relaxed
    guide, box = settle_switches(pricing, relaxed, settings, random, clock.share(0.45))
    if cutting and choosing:
        pricing.tighten(clock.share(0.07), box)
        again = pricing.relax(clock.share(0.2), box)
        if again and goal @ again.x > goal @ guide.x - MOST_LOST_TO_CUTS * abs(state.bound):
            guide = again
    x = guide.x
    if not (pricing.steadied and state.matrix.periods > 1):  # With so many links, a district cannot give way.
        x = settle_lumps(pricing.structure, goal, x, box, settings, clock.share(0.15))
    x = settle_totals(pricing.structure, goal, x, box, settings, clock.share(0.15))
    if not clock.stop.is_set() and (mended := repair(x)) is not None:
        state.offer(mended)
    prices = np.pad(guide.prices, (0, len(pricing.matrix.high) - len(guide.prices)))
    return FirstPlan(pricing, Relaxed(guide.x, prices), relaxed.prices[structure.links])
