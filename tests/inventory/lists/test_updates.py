"""A list imported into a stored site."""

import pytest

from inventory.files.model import Options
from inventory.files.writing import site_workbook
from inventory.sitefile.provenance import assumed_of
from planner.imports.pipeline import Import
from planner.sites import importing
from tests.inventory.files.samples import example, files_of
from tests.inventory.lists.samples import RACKS, free, named, places

pytestmark = pytest.mark.django_db
ANSWERS = {"added_positions": "2", "power_kw:East": "100", "topology": "2n", "liquid_kw:East": "50"}
DEVICES = "Hostname,Rack,Model,Power (W)\na,A1,R750,\nb,A1,R750,\nc,A2,Patch panel,\n"


def report(text, answers=None, site=None, **options):
    job = Import(files=files_of({"list.csv": text}), options=Options(answers or {}), site=site, **options)
    return job.apply(job.read())


def apply(*arguments, **options):
    done = report(*arguments, **options)
    assert done.problems == []
    return done.outcome


@pytest.fixture
def site():
    return apply(RACKS, ANSWERS).site


@pytest.mark.parametrize("delete_missing", [False, True])
@pytest.mark.parametrize(
    ("text", "answers"),
    [(RACKS, ANSWERS), (RACKS, {}), (DEVICES, {}), (DEVICES, {"watts:R750": "300", "topology": "4-make-3"})],
)
def test_the_same_list_again_changes_nothing(text, answers, delete_missing):
    site = apply(text, answers).site
    assert [change.as_dict() for change in apply(text, {}, site, delete_missing=delete_missing).changes] == []


def test_a_newer_list_keeps_the_answers_and_the_edits(site):
    edits = {
        "halls": [{"name": "East", "power_kw": 80}],
        "positions": [{"hall": "East", "row": "B", "first": 2, "blocked": True}],
    }
    importing.apply(edits, site=site)
    after = apply(RACKS.replace("A02,East,6", "A02,East,7") + "A06,East,1\n", {}, site).document
    assert (named(after, "racks")["A02"]["power_kw"], after["halls"][0]["power_kw"]) == (7, 80)
    assert free(after) == ["A7", "B3"]


def test_an_earlier_answer_can_be_lowered_or_cleared(site):
    after = apply(RACKS, {"added_positions": "1", "added_kw": "15", "power_kw:East": "60"}, site).document
    assert free(after) == ["A6", "B2"]
    assert [(run["max_kw"], "assumed" in run) for run in after["positions"] if "max_kw" in run] == [(15, False)] * 2
    assert [node["capacity_kw"] for node in after["power_nodes"]] == [60, 60]
    after = apply(RACKS, dict.fromkeys(ANSWERS, ""), site).document
    assert (free(after), after.keys() & {"power_nodes", "cooling_zones"}) == ([], set())
    assert "power_kw" in assumed_of(after["halls"][0])


def test_another_topology_rewires_the_hall(site):
    after = apply(RACKS, {"topology": "n+1"}, site).document
    assert {len(run["feeds"]) for run in after["positions"]} == {3}
    assert [node["capacity_kw"] for node in after["power_nodes"]] == [50] * 3


def test_a_guess_gives_way_to_an_answer_and_an_edit_stays():
    site = apply(DEVICES).site
    importing.apply({"devices": [{"name": "b", "power_watts": 123}]}, site=site)
    bare = "Hostname,Rack,Model\na,A1,R750\nb,A1,R750\n"
    devices = named(apply(bare, {"watts:R750": "500"}, site).document, "devices")
    assert [(devices[name]["power_watts"], "assumed" in devices[name]) for name in "ab"] == [(500, False), (123, False)]


def test_the_site_s_own_workbook_keeps_its_guesses_marked():
    site = apply(DEVICES, {"added_positions": "1"}).site
    job = Import(files=files_of({"site.xlsx": site_workbook(importing.export(site))}), site=site)
    assert job.preview(job.read()).outcome.changes == []


def test_a_cabinet_is_filled_and_emptied():
    site = apply(RACKS + "B02,East,0\n").site
    assert free(importing.export(site)) == ["B2"]
    after = apply(RACKS + "B02,East,5\n", {}, site).document
    assert (free(after), any("cabinet" in run for run in after["positions"])) == ([], False)
    assert free(apply(RACKS + "B02,East,0\n", {}, site).document) == ["B2"]


def test_a_hall_can_be_taken_back(site):
    text = RACKS + "C01,West,2\n"
    assert list(named(apply(text, {}, site).document, "halls")) == ["East", "West"]
    after = apply(text, {"data_hall:West": "no"}, site).document
    assert (list(named(after, "halls")), len(after["power_nodes"])) == (["East"], 2)


def test_a_described_site_takes_a_new_hall_only_when_told_to():
    site = importing.apply(example()).site
    before, text = importing.export(site), "Rack,Room,Power (kW)\nZ1,Annex,2\n"
    assert "no 'Annex'" in report(text, {}, site).problems[0].message
    after = apply(text, {"data_hall:Annex": "yes"}, site).document
    assert places(after) == places(before) | {"Z1": ("Annex", "Z", 1)}
    assert after["positions"][:-1] == before["positions"]


@pytest.mark.parametrize("part", ["Rack,Room,Power (kW)\nC01,West,3\n", "Host,Rack,Power (W)\na,A01,90\nb,C01,90\n"])
def test_a_warning_stays_until_a_list_of_the_whole_site_settles_it(part):
    whole = RACKS + "C01,West,2\n"
    site = apply(whole + "X1,Roof,1\n").site
    (caveat,) = apply(part, {"topology": "2n"}, site).document["caveats"]
    assert "Roof" in caveat
    if "Host" not in part:
        assert "caveats" not in apply(whole, {}, site).document


def test_an_answer_confirms_that_a_cabinet_is_empty():
    site = apply(text := RACKS + "B02,East,0\n").site
    assert "cabinet" in assumed_of(importing.export(site)["positions"][-1])
    assert apply(text, {}, site).changes == []
    span = apply(text, {"free_racks": "all empty racks"}, site).document["positions"][-1]
    assert (span["cabinet"], list(assumed_of(span))) == ("B02", ["max_kw"])
