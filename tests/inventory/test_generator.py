from collections import Counter

import pytest

from inventory.generator.demos import DEMOS
from inventory.generator.halls import HALL_TOPOLOGIES, HallDesign, assemble, wire_hall
from inventory.generator.shapes import shaped_site
from inventory.generator.synthetic import KINDS, synthetic_site
from inventory.sitefile.notices import notices
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site, survey_site


def count_positions(document):
    return sum(len(numbers_of(run)) for run in document["positions"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "positions"), [("hall", 480), ("building", 2880)])
def test_a_seed_gives_one_site_of_the_right_size(size, positions, kind):
    document = synthetic_site(size, kind, 3)
    assert count_positions(document) == positions
    assert notices(document) == []
    assert document == synthetic_site(size, kind, 3)
    assert document["power_nodes"] != synthetic_site(size, kind, 4)["power_nodes"]


def test_a_campus_has_28800_positions():
    assert count_positions(synthetic_site("campus", "mixed")) == 28_800


@pytest.mark.parametrize("topology", HALL_TOPOLOGIES)
def test_a_wired_hall_carries_its_design_load_through_any_failure(topology):
    sizes = {"rows": 6, "positions_per_row": 7, "stretches_per_row": 2}
    design = HallDesign(name="H", power_kw=600, topology=topology, **sizes)
    hall = wire_hall(design)
    hall["halls"] = [{"name": "H"}]  # so that only the power tree limits it
    hall["server_profiles"] = [
        {"name": "s", "gpus": 1, "gpu_watts": 10_000, "other_watts": 0, "height_u": 1, "weight_kg": 1}
    ]
    scenario = {"builds": [{"name": "b", "server_profile": "s", "rack_type": "eia-42u"}]}
    document = validate(assemble("s", [hall], scenario=scenario | {"redundancy": topology != "single"}))
    assert plan_site(resolve(document), time_limit=20)["gpus"] == 60


def test_four_make_three_uses_every_pair_of_sources_equally():
    hall = wire_hall(HallDesign(name="H", rows=12, positions_per_row=5, power_kw=900, topology="4-make-3"))
    pairs = Counter("".join(feed[-1] for feed in run["feeds"]) for run in hall["positions"])
    assert pairs == dict.fromkeys(["AB", "AC", "AD", "BC", "BD", "CD"], 2)


def test_liquid_rows_and_pods():
    design = HallDesign(name="H", rows=5, positions_per_row=2, power_kw=90, liquid_kw=60, liquid_rows=3, rows_per_pod=4)
    runs = validate(assemble("s", [wire_hall(design)]))["positions"]
    assert [run.get("liquid_zone", " ")[-1] for run in runs] == [" ", " ", "1", "1", "2"]
    assert [run["pod"][-1] for run in runs] == list("11112")
    assert all("air_zone" in run for run in runs)


@pytest.mark.parametrize(
    "wrong", [{"rows": 0}, {"topology": "3N"}, {"liquid_rows": 1}, {"stretches_per_row": 9}, {"topology": "catcher"}]
)
def test_a_design_that_cannot_be_built_is_refused(wrong):
    with pytest.raises(ValueError, match=r"needs|must"):
        HallDesign(**{"name": "H", "rows": 2, "positions_per_row": 4, "power_kw": 1} | wrong)


def test_the_cluster_demo_fills_to_the_published_shape():
    document = DEMOS["grand-teton-24k"].make()
    plan = plan_site(resolve(document), time_limit=30)
    assert (plan["gpus"], plan["summary"]["gpu_racks"], len(document["pods"])) == (24_576, 8 * 192, 8)
    assert document["synthetic"]


def test_the_optimizer_visibly_beats_first_fit_in_the_hall_demo():
    document = resolve(DEMOS["partly-filled-hall"].make())
    assert survey_site(document)["overloads"] == []
    plan = plan_site(document, time_limit=20)
    assert plan["gpus"] >= 1.08 * plan["first_fit_gpus"]


def test_each_shape_is_what_its_name_says():
    breakers, rooms = shaped_site("breakers"), shaped_site("small-halls")
    assert len({feed for span in breakers["positions"] for feed in span["feeds"]}) == 2 * count_positions(breakers)
    assert (len(rooms["halls"]), len(rooms["power_nodes"]) + len(rooms["cooling_zones"])) == (200, 70)
    assert len(shaped_site("twelve-builds")["scenario"]["builds"]) == 12


def test_the_liquid_demo_puts_one_whole_lineup_in_each_row():
    plan = plan_site(resolve(DEMOS["liquid-hall"].make()), time_limit=20)
    rows = Counter((rack["row"], rack["lineup_number"]) for rack in plan["racks"] if rack.get("lineup"))
    assert (plan["status"], plan["gpus"], list(rows.values())) == ("optimal", 6 * 576, [11] * 6)


def test_the_roadmap_demo_goes_through_three_generations_and_runs_out_at_the_end():
    plan = plan_site(resolve(DEMOS["roadmap"].make()), time_limit=20)
    arrivals = {(rack["period"][:4], rack["build"]) for rack in plan["racks"] if rack.get("build")}
    assert arrivals == {("2027", "Grand Teton H100"), ("2028", "DGX B200"), ("2029", "GB300 NVL72")}
    assert plan["upgrades"]
    assert plan["runs_out"]["period"] == "2029 H2"
