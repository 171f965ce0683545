"""Cuts and the stand-ins for moves may only ever lower a bound toward the truth."""

import numpy as np
import pytest
from scipy import sparse

from inventory.generator.synthetic import synthetic_site
from inventory.sitefile.resolution import resolve
from optimizer.model.assembly import Model
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.cuts import Rounding, gate_cuts
from optimizer.search.matrix import Part
from optimizer.site.reading import read_problem
from tests.optimizer.sites import awkward_site, node, paper_site, random_site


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


def test_a_breaker_that_holds_part_of_a_rack_leaves_no_fraction_of_a_server_in_the_relaxation():
    ratings = {1: 9, 2: 19, 3: 39, 4: 40}
    site = paper_site(power_nodes=[node(f"B{n}", kw) for n, kw in ratings.items()], scenario={"redundancy": False})
    site["positions"] = [site["positions"][0] | {"first": n, "last": n, "feeds": [f"B{n}"]} for n in ratings]
    model = model_of(site)
    assert sorted(model.program.full.values()) == [1, 3, 4]
    assert model.vector(model.gpus) @ relaxed(model.matrix(), model.vector(model.gpus)) == pytest.approx(64)


def test_a_relaxation_on_which_the_primal_method_gives_up_is_still_solved():
    rows, high = sparse.csr_array([[0, 0], [0, 0], [0, 0], [-1.0, 0], [0, -1.0]]), np.array([1.0, 2, 1, -3, -2])
    part = Part(rows, np.full(5, -np.inf), high, np.zeros(2), np.array([3.0, 2]))
    assert all(list(relaxed(part, goal)) == [3, 2] for goal in np.random.default_rng(0).random((20, 2)))
