import random

import pytest

from inventory.generator.synthetic import synthetic_site
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.report.drills import cooling_failure, power_failure
from optimizer.report.headroom import Headroom
from optimizer.site.amounts import ONE, Load, as_float
from optimizer.site.loads import Loads
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import LimitKey, Move, NewRack, Place, Plan
from optimizer.site.reading import read_problem
from tests.results.sites import site

NO_PLAN = Plan()


def planned(document=None, plan=NO_PLAN):
    return PlannedSite(read_problem(resolve(validate(document or site()))), plan)


def fates(drill):
    return {f"{hit.rack.place.row}{hit.rack.place.number}": hit.fate for hit in drill.hits}


def test_a_failed_ups_darkens_its_single_fed_rack_and_overloads_the_other_bus():
    drill = power_failure(planned(), "UPS A")
    assert fates(drill) == {"A1": "carried", "A2": "degraded", "B1": "dark"}
    assert (drill.load_kw, drill.lost_kw) == (40, 10)
    assert sorted(drill.shifts) == [
        ("Bus B", 30, 60, 50, True),
        ("Grid", 70, 60, 500, False),
        ("UPS B", 30, 60, 120, False),
    ]


def test_a_failover_rating_may_be_met_exactly():
    document = site()
    document["power_nodes"][-1]["failover_kw"] = 60
    assert not any(shift.overloaded for shift in power_failure(planned(document), "UPS A").shifts)


def test_a_common_node_can_be_drilled_too():
    drill = power_failure(planned(), "Grid")
    assert set(fates(drill).values()) == {"dark"}
    assert (drill.lost_kw, drill.shifts) == (70, [])


def test_a_drill_sees_new_racks_moved_racks_and_reservations():
    document = site() | {"reservations": [{"name": "held", "hall": "North", "row": "A", "power_kw": 6}]}
    plan = Plan((NewRack(Place("North", "B", 2), "b", 2),), (Move("single", Place("North", "A", 3)),))
    drill = power_failure(planned(document, plan), "Bus A")
    assert fates(drill) == {"A1": "carried", "A2": "degraded", "A3": "carried", "B2": "dark"}
    assert drill.lost_kw == 20
    assert {shift.node: shift.after_kw for shift in drill.shifts}["Bus B"] == 40 + 20 + 10 + 6


def test_a_failed_loop_reaches_only_racks_with_liquid_heat():
    assert [(hit.lost, hit.lost_kw) for hit in cooling_failure(planned(), "Loop").hits] == [(("liquid",), 20)]
    plant = cooling_failure(planned(), "Plant")
    assert (plant.load_kw, len(plant.hits), plant.hits[0].lost) == (70, 3, ("air", "liquid"))


def test_headroom_names_the_limit_that_is_met_first():
    headroom = Headroom(planned())
    assert headroom.power(Place("North", "A", 3)) == (-10, "power node Bus B if UPS A fails")
    assert headroom.power(Place("North", "B", 1)) == (4, "the position's power limit")
    # A position on Bus A alone is held back by a failure on the side that it does not hang on.
    assert headroom.power(Place("North", "B", 2)) == (10, "power node Bus A if UPS B fails")
    assert headroom.air(Place("North", "B", 2)) == (50, "cooling zone Air")
    assert headroom.liquid(Place("North", "A", 3)) == (40, "cooling zone Loop")
    assert headroom.liquid(Place("North", "B", 2)).kw is None


def test_airflow_limits_the_heat_to_air():
    document = site()
    document["cooling_zones"][1]["capacity_cfm"] = 157 * 53
    assert Headroom(planned(document)).air(Place("North", "B", 2)) == (3, "the airflow of zone Air")


@pytest.fixture(scope="module")
def generated():
    return PlannedSite(read_problem(resolve(synthetic_site("hall", "mixed", 3))), NO_PLAN)


def test_every_drill_agrees_with_the_loads_that_plans_are_checked_by(generated):
    problem = generated.problem
    expected = {case: shift for case, shift in generated.loads.shifts.items() if shift}
    found = {
        (shift.node, failed): shift.after_kw
        for failed in problem.power.paths.keys() - problem.power.common
        for shift in power_failure(generated, failed).shifts
    }
    assert expected
    assert found == {(n, by): as_float(generated.loads.on(LimitKey("power", n, None, by))) for n, by in expected}


def test_the_headroom_fits_and_a_little_more_does_not(generated):
    problem, headroom = generated.problem, Headroom(generated)
    nothing = generated.staying[0].load.times(0)

    def breaks_a_limit(place, kw):
        more = problem.positions[place].hookup, nothing.plus(Load([round(kw * 1000) * (ONE // 1000)]))
        loads = Loads(problem, [*PlannedSite(problem, NO_PLAN).demands, more])
        keys = [*problem.ratings, *(LimitKey("power", node, None, by) for node, by in loads.shifts)]
        return any(loads.on(key) > max(problem.rating(key), generated.loads.on(key)) for key in keys)

    free = [place for place in problem.positions if place not in generated.racks]
    unlimited = {place: position._replace(limits=()) for place, position in problem.positions.items()}
    problem.positions.update(unlimited)
    for place in random.Random(1).sample(free, 12):
        kw = max(0, headroom.power(place).kw)
        assert not breaks_a_limit(place, max(0, kw - 0.002))
        assert breaks_a_limit(place, kw + 0.002)
