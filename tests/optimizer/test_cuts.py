"""Cuts and the stand-ins for moves may only ever lower a bound toward the truth."""

import numpy as np
import pytest

from inventory.generator.synthetic import synthetic_site
from inventory.sitefile.resolution import resolve
from optimizer.model.assembly import Model
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.cuts import Rounding, gate_cuts
from optimizer.site.reading import read_problem
from tests.optimizer.sites import awkward_site, random_site


def model_of(site, most_arrivals=10**6):
    ledger = Ledger(read_problem(site))
    return Model(ledger, first_fit(ledger), most_arrivals)


def relaxed(matrix, goal):
    return highs.Relaxation(matrix, goal).solve(Clock.running_for(60)).x


def roundings(matrix, random):
    x = relaxed(matrix, random.random(len(matrix.most)))
    cuts, high = Rounding(matrix).cuts(matrix.rows, matrix.high, x)
    assert np.all(cuts @ x > high)
    return cuts, high


@pytest.mark.parametrize("find", [roundings, lambda matrix, _: gate_cuts(matrix)], ids=["roundings", "gates"])
def test_no_whole_solution_breaks_a_cut(find):
    tried, random = 0, np.random.default_rng(0)
    for seed in range(120):
        site = awkward_site(seed) if seed % 3 == 2 else random_site(seed, seed % 3)
        site["scenario"]["uniform_pods"] = True
        matrix = model_of(site).matrix()
        cuts, high = find(matrix, random) if len(matrix.most) else (None, ())
        for index, room in enumerate(high):
            tried += 1
            assert highs.solve(matrix, cuts[[index]].toarray()[0], clock=Clock.running_for(60)).bound <= room + 1e-6
    assert tried > 20


@pytest.mark.parametrize("seed", range(3))
def test_shortlists_for_moves_keep_the_bound_of_every_destination_within_a_thousandth(seed):
    site = resolve(synthetic_site("hall", "moves", seed))
    bounds = []
    for model in (model_of(site), model_of(site, most_arrivals=200)):
        goal = model.vector(model.gpus)
        bounds.append(goal @ relaxed(model.matrix(), goal))
    assert model.program.ghosts
    assert bounds[0] - 1e-6 <= bounds[1] <= 1.001 * bounds[0]
