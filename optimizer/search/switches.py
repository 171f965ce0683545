"""Settles the switches, such as each pod's profile, while racks are still fractional.

A dive fixes a block's pods a few at a time, so that those still open make up for the rounding. Each block keeps near
its part of every link, such as a supply, and what it takes more or less is passed on to the blocks after it. Then
districts try other settings for a few pods at a time.
"""

import threading
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxed
from optimizer.search.master import Proposal
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.pricing import ROOMIER, Box, Pricing
from optimizer.search.settings import Settings
from optimizer.search.structure import Structure
from optimizer.search.trials import CLOSE_ENOUGH, TOLERANCE, Trials, options_of, ranked

# A block pays this share more than a link's price beyond its part of the link, and as much less within it.
GIVE = 0.03
EAGER = 0.2  # and so much less again, for each part that the blocks before it left unused
LONGEST_VISIT = 1.5  # seconds in one district
PATIENCE = 2  # trials without a gain, for each switch


def settle_switches(
    pricing: Pricing, relaxed: Relaxed, settings: Settings, random: Generator, clock: Clock
) -> tuple[Relaxed, Box]:
    """The relaxation of what a plan may use, and the box that holds its switches."""
    matrix, structure = pricing.matrix, pricing.structure
    box, wide = Box(matrix.least.copy(), matrix.most_in_plans.copy()), structure.wide_switches()
    if len(matrix.ghosts):
        relaxed = pricing.relax(clock, box) or relaxed
    for switches in wide:
        relaxed = _settle_wide(pricing, switches, box, clock) or relaxed
    if not (local := [switches for switches in matrix.switches if not any(switches is each for each in wide)]):
        return relaxed, box
    settling = _Settling(structure, pricing.goal, local, box, relaxed, settings)
    ceiling = pricing.state.bound if pricing.state else np.inf
    settling.dive(pricing, clock.share(0.7), clock.after(clock.left))
    pricing.link_prices = relaxed.prices[structure.links]
    relaxed = settling.relaxed(pricing, clock.within(2 * clock.left)) or relaxed
    if structure.groups <= 3 * settings.district_groups and settling.improve(
        ceiling - CLOSE_ENOUGH * abs(ceiling), random, clock.share(0.85)
    ):
        relaxed = settling.relaxed(pricing, clock) or relaxed
    return relaxed, settling.settled()


def _settle_wide(pricing: Pricing, switches: Indices, box: Box, clock: Clock) -> Relaxed | None:
    tried = []
    for on in options_of(switches):
        box.least[switches] = box.most[switches] = on
        if trial := pricing.relax(clock, box):
            tried.append((on, trial))
    on, best = max(tried, key=lambda entry: pricing.goal @ entry[1].x, default=(options_of(switches)[0], None))
    box.least[switches] = box.most[switches] = on
    return best


class _Settling:
    """`x` is fractional but for its switches, which are whole from the start."""

    def __init__(
        self, structure: Structure, goal: Vector, sets: list[Indices], box: Box, relaxed: Relaxed, settings: Settings
    ) -> None:
        self.structure, self.matrix, self.goal, self.settings = structure, structure.matrix, goal, settings
        self.sets, self.box, self.prices = sets, box, relaxed.prices[structure.links]
        self.behind, self.x, self.lock = self.matrix.behind, relaxed.x.copy(), threading.Lock()
        behind = self.behind @ self.x
        for each in sets:
            self.x[each] = ranked(each, self.x, behind, box.most)[0][1]
        self.dived: list[int] = []
        self.fruitless = 0

    def settled(self) -> Box:
        least, most, switches = self.box.least.copy(), self.box.most.copy(), np.concatenate(self.sets)
        least[switches] = most[switches] = np.round(self.x[switches])
        return Box(least, most)

    def relaxed(self, pricing: Pricing, clock: Clock) -> Relaxed | None:
        known = [Proposal(block, self.x[self.structure.blocks[block]]) for block in self.dived]
        if answer := pricing.relax(clock, self.settled(), known):
            self.x = answer.x.copy()
        return answer

    def _trials_of(self, part: Part, free: Indices, goal: Vector) -> Trials:
        within = np.flatnonzero(np.isin([each[0] for each in self.sets], free))
        sets = [np.searchsorted(free, self.sets[index]) for index in within]
        return Trials(part, goal, sets, self.behind[free][:, free])

    def dive(self, pricing: Pricing, clock: Clock, latest: Clock) -> None:
        structure, links = self.structure, self.structure.links
        rows, high, low = self.matrix.rows[links], self.matrix.high[links], self.matrix.low[links]
        # These links only ever fill up. On one with a floor, a block keeps to what it used.
        filling, shares = np.isinf(low) & (high > 0), pricing.shares(self.box)[2]
        used = np.array([rows[:, columns] @ self.x[columns] for columns in structure.blocks])
        uses = np.where(np.isinf(low) & (high >= 0), shares * high, used)
        # Whole switches and racks need room to spare, so a link that binds by less than that is given no price.
        eased = self.prices if pricing.steadied else pricing.sampled_prices(self.box, clock, ROOMIER)
        eased, dearest = eased * filling, np.maximum(eased, self.prices) * filling

        lanes = self.settings.threads if len(uses) > 8 else 1

        def settle(block: int) -> None:
            free, waiting = structure.blocks[block], len(structure.blocks) - block
            share = clock.share(min(1, lanes / waiting))
            with self.lock:
                left = np.maximum(high - uses[:block].sum(axis=0), 0)
                behind = left - high * shares[block:].sum(axis=0)
                quota = np.clip(high * shares[block] + behind * min(1, 2 / waiting + 0.2), 0, left)
                uses[block] = quota = np.where(filling, quota, uses[block])
            unused = np.maximum(behind, 0) / np.maximum(high * shares[block], TOLERANCE)
            give = np.minimum(1, max(GIVE, 1 / waiting) + EAGER * unused)
            inner, _ = structure.block(free)
            part = Part(
                sparse.block_array([[inner.rows, None], [rows[:, free], -sparse.eye_array(len(links))]], format="csr"),
                np.concatenate([inner.low, np.where(np.isinf(low), low, quota - TOLERANCE)]),
                np.concatenate([inner.high, quota + TOLERANCE]),
                np.pad(self.box.least[free], (0, len(links))),
                np.concatenate([self.box.most[free], np.maximum(left - quota, 0) * filling]),
            )
            goal = np.concatenate(
                [self.goal[free] - (1 - give) * eased @ rows[:, free], -2 * max(GIVE, 1 / waiting) * dearest]
            )
            trials = self._trials_of(part, free, goal)
            if (x := trials.finish(trials.sets, latest)) is not None:
                x = trials.polished(x, share)
                with self.lock:
                    self.x[free], uses[block] = x[: len(free)], rows[:, free] @ x[: len(free)]
                    self.dived.append(block)

        side_by_side(settle, range(len(structure.blocks)), lanes)

    def improve(self, enough: float, random: Generator, clock: Clock) -> bool:
        """Says whether it gained anything."""
        structure, before = self.structure, self.goal @ self.x
        blocks = np.unique(structure.block_of_column)
        size = max(1, round(len(blocks) * self.settings.district_groups * 1.4 / structure.groups))
        patience = PATIENCE * sum(map(len, self.sets))

        def going() -> bool:
            return not clock.over and bool(self.goal @ self.x < enough) and self.fruitless < patience

        def visit(random: Generator) -> None:
            while going():
                free = np.flatnonzero(np.isin(structure.block_of_column, random.permutation(blocks)[:size]))
                with self.lock:
                    part, _ = structure.share_of_room(free, self.x, 1 / self.settings.threads)
                    x = self.x[free]
                part = replace(part, low=part.low - TOLERANCE, high=part.high + TOLERANCE, fine=())
                part = replace(part, least=self.box.least[free], most=self.box.most[free]).without_slack_rows()
                trials, stay = self._trials_of(part, free, self.goal[free]), clock.within(LONGEST_VISIT)
                self.fruitless += 1
                while trials.sets and going() and not stay.over:
                    x = self.x[free] if len(free) == len(self.x) else x
                    self.fruitless += 1
                    if (better := trials.try_another(x, random, clock)) is not None:
                        x = better
                        self._keep(free, x)

        side_by_side(visit, random.spawn(self.settings.threads), self.settings.threads)
        self.dived = list(range(len(structure.blocks)))
        return bool(self.goal @ self.x > before)

    def _keep(self, free: Indices, values: Vector) -> None:
        with self.lock:
            merged, links = self.x.copy(), self.structure.links
            merged[free] = values
            excess = self.matrix.rows[links] @ merged - self.matrix.high[links]
            if self.goal @ merged > self.goal @ self.x and np.all(
                excess <= 1e-3 * (1 + np.abs(self.matrix.high[links]))
            ):
                self.x, self.fruitless = merged, 0
