import pytest

from optimizer.checking.recheck import Recheck
from planner.runs import parts, service
from planner.runs.models import Run
from tests.decisions.editor import Editor
from tests.decisions.sites import at, pinned_site, site_with_a_move
from tests.editors.browsing import Forms
from tests.runs import samples


@pytest.fixture
def editor(web, planned):
    return Editor(web, planned(pinned_site()))


def layout(run):
    return {rack["number"]: rack["servers"] for rack in parts.plan_of(run)["racks"]}


def test_an_edit_that_breaks_a_limit_is_refused_with_its_amount(editor):
    page = editor("move", at(3), to_hall="South", to_row="A", to_number=1)
    assert "The power budget of hall South is 15 kW over its 5 kW." in page
    assert "Power node UPS A is 9 kW over its 60 kW if UPS B fails." in editor("refill", at(3), servers=3)
    assert editor.draft.done == 0


def test_a_draft_that_breaks_a_limit_is_marked_and_goes_nowhere_until_mended(editor, api):
    assert "Draft: breaks 2 rules" in editor("refill", at(3), servers=3, anyway=1)
    assert editor.save() is None
    assert "optimal" not in editor.client.get(f"/runs/{editor.run.pk}/draft/").text
    assert "breaks a rule" in editor.client.get(editor.run.get_absolute_url()).text
    assert api.get(f"/api/v1/runs/{editor.run.pk}/plan.json").json()["gpus"] == samples.GPUS
    assert "keeps every rule" in editor("refill", at(2), servers=2)
    assert layout(editor.save()) == {2: 2, 3: 3}


def test_an_edit_keeps_within_a_cabinet(web, planned):
    site = pinned_site()
    cabinet = {"cabinet": "C8", "cabinet_u": 16, "cabinet_max_kg": 150}
    site["positions"].append({"hall": "North", "row": "A", "first": 8, "feeds": ["UPS A", "UPS B"]} | cabinet)
    editor = Editor(web, planned(site))
    assert "the cabinet has 16U and the rack needs 24U" in editor("move", at(2), to_row="A", to_number=8)
    assert "the cabinet holds 150 kg" in editor("move", at(3), to_row="A", to_number=8)
    assert editor.draft.done == 0


def test_saving_twice_makes_one_version_and_leads_to_it(editor):
    editor("remove", at(3))
    page = editor.client.get(f"/runs/{editor.run.pk}/draft/").text
    form = Forms(page.partition("draft/save/")[2]).forms[0]
    answers = [editor.client.post(f"/runs/{editor.run.pk}/draft/save/", form) for _ in range(2)]
    version = Run.objects.get(edited_from=editor.run.pk)
    assert [answer.url for answer in answers] == [version.get_absolute_url()] * 2


def test_the_full_check_has_the_last_word(editor, monkeypatch):
    monkeypatch.setattr(Recheck, "faults", lambda *_: [])
    editor("refill", at(3), servers=3)
    assert editor.save() is None
    assert "9 kW over" in editor.draft.faults[0]


def test_a_version_is_a_run_of_its_own_and_never_optimal(editor, api, user, work):
    editor("remove", at(3))
    editor("add", at(6), contents="build:b", servers=2)
    editor("move", at(2), to_row="A", to_number=5)
    version, original = editor.save(), editor.run
    assert (original.status, layout(original), editor.draft.done) == ("optimal", {2: 3, 3: 2}, 0)
    assert (version.status, version.gpus, version.bound, layout(version)) == ("feasible", 40, None, {5: 3, 6: 2})
    assert parts.document_of(version)["scenario"]["pins"] == [at(5) | {"build": "b", "servers": 3}]
    service.delete(user, original)
    for tab in ("", "limits/", "assumptions/", "draft/", "approval/"):
        page = editor.client.get(f"/runs/{version.pk}/{tab}").text
        assert "by hand from run" in page
        assert "optimal" not in page.lower()
        assert "None" not in page
    for name in ("plan.json", "layout.xlsx", "netbox.zip"):
        assert api.get(f"/api/v1/runs/{version.pk}/{name}").status_code == 200
    assert work(service.start_study(user, version, "advice", time_limit=2)).state == "done"


def test_undo_and_redo(editor):
    editor("remove", at(3))
    editor("add", at(4), contents="build:b", servers=3, anyway=1)
    assert "24 GPUs" in editor("undo")
    assert editor.draft.faults == []
    assert "48 GPUs" in editor("redo")
    assert editor.draft.faults
    editor("undo")
    editor("refill", at(2), servers=1)
    assert "nothing to redo" in editor("redo")
    editor.post("discard")
    assert "nothing to undo" in editor("undo")


@pytest.mark.parametrize(
    ("action", "number", "fields", "message"),
    [
        ("move", 2, {"to_row": "A", "to_number": 3}, "already stands"),
        ("move", 2, {"to_row": "<b>", "to_number": 3}, "has no position"),
        ("move", 2, {}, "Give the row"),
        ("move", 5, {"to_row": "A", "to_number": 6}, "no new rack"),
        ("remove", 1, {}, "no new rack"),
        ("add", 1, {"contents": "build:b", "servers": 1}, "already stands"),
        ("add", 5, {"contents": "build:other", "servers": 1}, "Choose one"),
        ("add", 5, {"contents": "build:b"}, "number of servers"),
        ("refill", 2, {"servers": 0}, "Servers: "),
        ("refill", 2, {"servers": "many"}, "Servers: "),
        ("refill", "x", {"servers": 1}, "Position: "),
        ("paint", 2, {}, "Action: "),
        ("remove", 2, {"revision": 7}, "another window"),
    ],
)
def test_an_impossible_edit_changes_nothing(editor, action, number, fields, message):
    assert message in editor(action, at(number), anyway=1, **fields)
    assert editor.draft.revision == 0


def test_the_rest_is_optimized_around_the_pins(editor, work):
    editor("unpin_all")
    assert "Pin the racks" in editor.post("optimize", time_limit=5)
    editor("refill", at(2), servers=1)
    editor("move", at(2), to_row="A", to_number=6)
    editor("pin", at(6))
    editor.post("optimize", time_limit=5)
    run = work(Run.objects.first())
    assert (run.gpus, layout(run)[6], run.edited_from) == (40, 1, None)
    assert run.scenario.pins.count() == 2


def test_a_pinned_rack_keeps_the_power_cap_that_was_chosen(web, planned, work):
    site = samples.site(objective="throughput", choose_caps=True)
    site["server_profiles"][0]["other_watts"] = 1000
    editor = Editor(web, planned(site))
    caps = {rack["gpu_cap_watts"] for rack in parts.plan_of(editor.run)["racks"]}
    editor("pin_hall", {"hall": "North"})
    editor.post("optimize", time_limit=5)
    run = work(Run.objects.first())
    assert (run.gpus, {rack["gpu_cap_watts"] for rack in parts.plan_of(run)["racks"]}) == (editor.run.gpus, caps)


def test_a_move_can_be_called_off(web, planned):
    editor = Editor(web, planned(site_with_a_move()))
    back = {"to_hall": "North", "to_row": "A", "to_number": 1}
    assert "hall North is 4 kW over its 25 kW" in editor("move", at(1, "South"), **back)
    editor("refill", at(2), servers=1)
    editor("move", at(1, "South"), **back)
    assert parts.plan_of(editor.save())["moves"] == []


def test_a_run_without_a_plan_has_nothing_to_edit_or_approve(web, planned):
    run = planned(samples.impossible_site())
    assert "no plan to edit" in web.get(f"/runs/{run.pk}/draft/").text
    assert "no plan to approve" in web.post(f"/runs/{run.pk}/approval/").text
    assert web.post(f"/runs/{run.pk}/draft/save/", {"revision": 0}).status_code == 404


@pytest.mark.parametrize(
    ("number", "offer"),
    [(1, "Existing rack old"), (2, "Unpin"), (4, "Add rack"), (7, "is blocked"), (99, "Pick a position")],
)
def test_each_kind_of_position_offers_what_can_be_done_there(editor, number, offer):
    assert offer in editor.client.get(f"/runs/{editor.run.pk}/draft/position/", at(number)).text
