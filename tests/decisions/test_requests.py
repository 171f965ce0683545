"""Requests and holds, on sites that can be worked out on paper."""

import json
from datetime import date, timedelta

import pytest
from django.db.models import Sum
from django.utils import timezone

from inventory.sitefile.validation import validate
from optimizer.jobs import review_plan
from optimizer.studies.changes import with_changes
from planner.decisions.approvals.service import Refused
from planner.decisions.requests import asking, holds
from planner.operations import housekeeping
from planner.planning import requests
from planner.planning.answering import answer
from planner.runs import execution, parts, service, surveys
from planner.sites import editing, importing
from tests.runs import samples

TOMORROW = timezone.localdate() + timedelta(1)
STORAGE = {"name": "storage", "power_kw": 12}


def rows(ratings, positions=4, **scenario):
    """A row on a busway of its own for each rating. A server draws 10 kW, and a rack holds three."""
    return samples.site(redundancy=False, **scenario) | {
        "halls": [{"name": "H"}],
        "power_nodes": [{"name": f"busway {row}", "capacity_kw": kw} for row, kw in ratings.items()],
        "positions": [
            {"hall": "H", "row": row, "first": 1, "last": positions, "feeds": [f"busway {row}"]} for row in ratings
        ],
        "racks": [],
    }


def standing(row, number, kw=1, **fields):
    return {"name": f"{row}{number}", "hall": "H", "row": row, "number": number, "power_kw": kw} | fields


def answered(site, seconds=20, **asked):
    site = validate(site)
    document = requests.document_for(site, site.pop("scenario", {}), {"scope": "row"} | asked, "2030-01-01")
    found = requests.answer(document, {"time_limit": seconds})
    document["scenario"]["max_moves"] = 20
    assert [review_plan(document, option)["faults"] for option in found["options"]] == [[]] * len(found["options"])
    if upgrade := found["upgrade"]:
        assert review_plan(document, upgrade)["faults"]
        assert not review_plan(with_changes(document, upgrade["changes"]), upgrade)["faults"]
    return found


def held_kw(site):
    racks = site.racks.filter(status="planned").exclude(held_for="").order_by()
    return {(pk, hall): kw for pk, hall, kw in racks.values_list("site", "hall__name").annotate(kw=Sum("power_kw"))}


def places(found):
    return [option["where"] for option in found["options"]]


def test_the_option_that_uses_stranded_power_comes_first():
    """Servers of 10 kW strand 0, 9 and 2 kW of these busways: 11 servers in all. Two racks take 12 kW."""
    found = answered(rows({"A": 40, "B": 30, "C": 49, "D": 5}), rack=STORAGE | {"power_kw": 6}, count=2)
    assert found["gpus_before"] == 88
    assert [(option["gpus_left"], option["where"]) for option in found["options"]] == [
        (80, ["Hall H, row C: 1 to 2"]),
        (72, ["Hall H, row A: 1 to 2"]),
        (72, ["Hall H, row B: 1 to 2"]),
    ]


def test_racks_stand_side_by_side_where_they_can_and_bring_their_support():
    site = rows({"A": 500}, 9, support=[{"name": "net", "power_kw": 5, "per_gpus": 40, "scope": "hall"}])
    [first, *_] = answered(site | {"racks": [standing("A", 2), standing("A", 4)]}, build="b", count=3)["options"]
    assert (first["where"], first["gpus"], first["power_kw"]) == (["Hall H, row A: 5 to 7"], 72, 100)
    assert sum("support" in rack for rack in first["racks"]) == 2


def test_wide_racks_and_lineups_are_placed_whole():
    assert places(answered(rows({"A": 99}, 5), rack=STORAGE | {"width_positions": 2}, count=2)) == [
        ["Hall H, row A: 1 to 4"]
    ]
    slots = [{"lineup": "unit", "slot": 1, "build": "b", "servers": 1, "count": 3}]
    site = rows({"A": 99, "B": 99}, lineup_slots=slots)
    assert places(answered(site, lineup="unit", count=2, scope="hall")) == [
        ["Hall H, row A: 1 to 3", "Hall H, row B: 1 to 3"]
    ]
    assert answered(site, lineup="unit", count=2)["most"] == {"count": 1, "proven": True}


def test_a_site_with_no_scenario_takes_what_the_catalogue_has():
    site = {key: value for key, value in rows({"A": 900}, 9).items() if key not in ("scenario", "power_nodes")}
    site["positions"] = [{"hall": "H", "row": "A", "first": 1, "last": 9}]
    assert answered(site, catalogue_lineup="superpod-h100", count=1)["options"][0]["gpus"] == 256
    site["positions"][0]["max_kw"] = 25
    assert answered(site, server_profile="dgx-h100", count=2)["order"]["servers"] == 2


def test_without_room_it_gives_the_limit_the_most_and_an_upgrade_after_the_margin():
    found = answered(rows({"A": 100, "B": 50}, power_margin=0.2), build="b", count=4)
    assert (found["options"], found["settled"], found["moves"]) == ([], True, None)
    assert "busway A has 80 kW left, and these racks need 120 kW" in found["obstacle"]
    assert found["most"] == {"count": 2, "proven": True}
    assert found["upgrade"]["sentence"] == "Raise power node busway A from 100 to 150 kW."


def test_a_position_that_is_too_weak_is_named_and_upgraded():
    site = rows({"A": 100})
    site["positions"][0]["max_kw"] = 10
    found = answered(site, rack=STORAGE, count=2)
    assert "the position" in found["obstacle"] and found["most"]["count"] == 0
    assert [(change["field"], change["after"]) for change in found["upgrade"]["changes"]] == [("max_kw", 12)]


def crowded(kw):
    """Row B is too weak for a server, and has room for the racks that stand in row A."""
    site = rows({"A": kw, "B": 9}) | {"racks": [standing("A", number, movable=True) for number in (1, 2, 3)]}
    site["positions"][1]["last"] = 3
    return site


def test_it_gives_the_fewest_moves_that_make_room():
    found = answered(crowded(100), build="b", count=3)
    assert found["moves"] == "It fits with 2 moves. No fewer would do."
    assert [len(option["moves"]) for option in found["options"]] == [2]


def test_where_moves_are_not_enough_it_gives_them_with_an_upgrade():
    found = answered(crowded(80), build="b", count=4)
    assert "busway A has 80 kW left, and these racks need 120 kW" in found["moves"]
    assert found["upgrade"]["sentence"] == "Move 3 racks, and raise power node busway A from 80 to 125 kW."


def test_time_is_blamed_only_when_it_ran_out():
    assert "Time ran out" not in json.dumps(answered(crowded(80), build="b", count=4))
    found = answered(crowded(100), 1e-9, build="b", count=3)
    assert found["options"] == [] and found["moves"].startswith("Time ran out")


def test_blocks_are_a_rule_of_the_site():
    found = answered(rows({"A": 500}, block_gpus=48), build="b", count=3)
    assert found["obstacle"] == "Pods grow in blocks of 48 GPUs, and these racks hold 72."
    assert found["most"] == {"count": 2, "proven": True}


def test_the_need_by_date_decides_and_what_ifs_do_not():
    bigger = [{"name": "more", "limit": "node_capacity_kw", "power_node": "busway A", "value": 900}]
    site = rows({"A": 40}, overrides=bigger) | {"racks": [standing("A", 1, 20, retire_on="2031-01-01")]}
    assert places(answered(site, build="b", servers=3, count=1)) == []
    assert places(answered(site, build="b", servers=3, count=1, need_by="2031-01-01")) == [["Hall H, row A: 1"]]


@pytest.mark.shared
@pytest.mark.once
def test_the_shared_cases(shared):
    def case(name):
        site = json.loads((shared / "cases" / "building" / f"{name}.json").read_text())
        [order] = site["scenario"]["orders"]
        return answered(site, 60, count=order["racks"], **{key: order[key] for key in ("build", "servers", "scope")})

    assert [len(option["racks"]) for option in case("twelve-racks")["options"]] == [12, 12, 12]
    assert places(case("order-split-by-racks")) == [["Hall H, row A: 7 to 14"]]
    assert "273.144 kW left if UPS-B fails, and these racks need 367.2 kW" in case("order-blocked-by-busway")["moves"]
    assert [len(option["moves"]) for option in case("order-needs-moves")["options"]] == [4]


@pytest.fixture
def site(db, monkeypatch):
    """It has room for 51 kW."""
    monkeypatch.setattr(execution, "solve", lambda run, question: answer(question))
    return importing.apply(samples.site()).site


def done(run):
    execution.execute(run.pk)
    run.refresh_from_db()
    return run


def request_for(user, site, **asked):
    site.refresh_from_db()
    return done(asking.ask(user, site, {"build": "b", "servers": 3, "count": 1, "scope": "hall"} | asked))


def hold_of(user, site, **asked):
    return holds.hold(user, request_for(user, site, **asked), 1, purpose="Atlas", until=TOMORROW)


def gpus_that_fit(user, site):
    return done(service.start_plan(user, site.scenarios.get(), time_limit=10)).gpus


def test_a_hold_counts_everywhere_until_it_lapses(user, web, site, monkeypatch):
    rival = request_for(user, site)
    held = hold_of(user, site)
    site.refresh_from_db()
    assert held_kw(site) == {(site.pk, "North"): 30}
    assert surveys.load(site, "overview")["summary"]["existing_kw"] == 39
    assert gpus_that_fit(user, site) == 16
    assert parts.load(request_for(user, site), "answer")["options"] == []
    assert "Held for Atlas" in web.get(f"/sites/{site.pk}/").text
    with pytest.raises(Refused, match="no longer fits"):
        holds.hold(user, rival, 1, purpose="Borealis", until=TOMORROW)

    for days, state in ((0, "held"), (1, "lapsed")):
        monkeypatch.setattr(timezone, "localdate", lambda days=days: TOMORROW + timedelta(days))
        monkeypatch.setattr(housekeeping.queues, "tidy", lambda: None)
        housekeeping.sweep()
        held.refresh_from_db()
        assert held.state == state
    assert held_kw(site) == {} and gpus_that_fit(user, site) == samples.GPUS
    assert "Lapsed" in web.get(f"/sites/{site.pk}/requests/").text
    assert site.events.filter(summary__startswith="The hold for 'Atlas' lapsed").count() == 1
    with pytest.raises(Refused, match="lapsed"):
        holds.approve(user, held)


def test_a_hold_for_a_later_day_keeps_its_room_today(user, web, site):
    held = hold_of(user, site, need_by=(TOMORROW + timedelta(90)).isoformat())
    assert gpus_that_fit(user, site) == 16
    assert "Held for Atlas" in web.get(held.get_absolute_url()).text
    holds.approve(user, held, acknowledged=holds.digest_of(held))
    assert site.racks.get(gpus=24).start_on == held.scenario["on"]


def test_approval_follows_a_rename_and_uses_up_the_supply(user, site):
    editing.save_scenario(site, {"builds": [samples.build(supply=5)]}, site.scenarios.get(), replace=False)
    held = hold_of(user, site)
    editing.update_records(site, "halls", {site.halls.get(name="North").pk: {"name": "East"}})
    run = holds.approve(user, held, acknowledged=holds.digest_of(held))
    assert (held.state, run.approvals.get().gpus) == ("approved", 24)
    assert list(site.racks.filter(status="planned").values_list("hall__name", "held_for")) == [("East", "")]
    assert site.scenarios.get().builds.get().supply == 2


def test_a_refused_approval_leaves_the_hold_as_it_was(user, site):
    held = hold_of(user, site)
    editing.update_records(site, "power_nodes", {site.power_nodes.first().pk: {"capacity_kw": 20}})
    with pytest.raises(Refused, match="does not fit"):
        holds.approve(user, held, acknowledged=holds.digest_of(held))
    assert held.is_held and holds.racks_of(held).count() == 1 and not site.runs.filter(kind="plan")


def test_release_leaves_a_rack_that_was_put_to_use(user, site):
    held = hold_of(user, site, servers=1, count=3)
    active, filled, _ = holds.racks_of(held)
    editing.update_records(site, "racks", {active.pk: {"status": "active"}})
    editing.create_records(site, "devices", [{"name": "d", "rack": filled.name, "power_watts": 10, "height_u": 1}])
    with pytest.raises(Refused):
        holds.approve(user, held, acknowledged=holds.digest_of(held))
    holds.release(user, held)
    assert set(site.racks.values_list("name", flat=True)) == {"old", active.name, filled.name}
    assert held_kw(site) == {}
    hold_of(user, site, servers=1)
    editing.delete_site(site)


def test_an_option_with_moves_is_approved_and_not_held(user, web, site):
    site = importing.apply(crowded(100) | {"site": "Crowded"}).site
    request = request_for(user, site, count=3, scope="row")
    assert "It fits with 2 moves" in web.get(request.get_absolute_url()).text
    with pytest.raises(Refused, match="moves racks"):
        holds.hold(user, request, 1, purpose="Atlas", until=TOMORROW)
    run = asking.open_as_plan(user, request, 1)
    assert "It keeps every rule" in web.get(f"/runs/{run.pk}/approval/").text
    assert web.get(f"/api/v1/runs/{run.pk}/layout.xlsx").status_code == 200


def test_any_site_is_asked_and_the_least_loss_comes_first(web, site):
    """The paper site strands 1 kW, so 5 kW cost it a server. The other strands 9 kW."""
    importing.apply(rows({"A": 49}) | {"site": "Roomy"})
    form = {"count": 1, "what": "rack:", "power_kw": 5, "scope": "hall"}
    address = web.post("/requests/", form).url
    assert "Waiting for a free worker" in web.get(address).text
    for run in site.runs.model.objects.all():
        done(run)
    best = web.get(address).context["options"][0]
    assert (best["run"].site.name, best["gpus_lost"]) == ("Roomy", 0)


def test_the_form_names_what_is_wrong_and_keeps_what_was_typed(web, site):
    address, form = f"/sites/{site.pk}/requests/", {"count": 7, "what": "rack:", "scope": "row"}
    assert web.post(address, form).context["form"].errors == {"power_kw": ["Give what one rack draws."]}
    assert list(web.post(address, form | {"power_kw": 5, "need_by": "2001-01-01"}).context["form"].errors) == [
        "need_by"
    ]
    editing.update_records(site, "racks", {site.racks.get().pk: {"weight_kg": 1}})
    editing.update_records(site, "rack_types", {site.rack_types.get().pk: {"weight_kg": 1}})
    editing.update_records(site, "positions", {site.positions.first().pk: {"max_kg": 900}})
    page = web.post(address, form | {"power_kw": 5})
    assert list(page.context["form"].errors) == ["weight_kg"] and 'value="7"' in page.text
    assert not site.runs.exists()


def test_the_api_takes_a_request_to_an_approval(api, site):
    asked = {"site": site.pk, "count": 2, "rack": STORAGE, "scope": "adjacent"}
    for wrong in ({"build": "b"}, {"racks": 2}, {"scope": "near"}, {"servers": 2}, {"scenario": 0}, {"site": 0}):
        assert api.post("/api/v1/requests/", asked | wrong).status_code == 400
    [started] = api.post("/api/v1/requests/", asked).json()["requests"]
    address, body = f"/api/v1/requests/{started['id']}/", {"purpose": "Atlas", "until": TOMORROW.isoformat()}
    assert api.post(f"{address}hold/", body).status_code == 409
    execution.execute(started["id"])
    assert api.get(address).json()["result"]["options"][0]["where"] == ["Hall North, row A: 2 to 3"]
    assert api.post(f"{address}hold/", body | {"until": date(2001, 1, 1)}).status_code == 409
    first = api.post(f"{address}hold/", body).json()
    assert api.post(f"{address}hold/", body).status_code == 409
    assert api.post(f"/api/v1/holds/{first['id']}/release/").json()["state"] == "released"
    held = api.post(f"{address}hold/", body).json()
    approved = api.post(f"/api/v1/holds/{held['id']}/approve/", {"acknowledged": held["digest"]}).json()
    assert (approved["state"], site.approvals.get().run_id) == ("approved", approved["plan"])
    assert [each["id"] for each in api.get("/api/v1/holds/?state=released").json()["results"]] == [first["id"]]
