from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory.files.model import SourceFile
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.schema import POSITIONS
from inventory.store.edits import Change
from planner.accounts.access import Role
from planner.accounts.users import change_user, profile_of
from planner.history import log
from planner.history.actor import acting_as
from planner.history.models import Batch, Event
from planner.history.reading import Changes, Search
from planner.imports import service
from planner.planning.answering import answer
from planner.runs import execution
from planner.runs.service import start_plan
from planner.sites import editing, importing
from tests.accounts.conftest import browser_of, member, program_of
from tests.runs import samples

pytestmark = pytest.mark.django_db


def changes_of(event):
    return [(each.title, each.before, each.after) for each in Changes(event, Search())[0:1000]]


def with_halls(count):
    return {"site": "Many", "halls": [{"name": f"Hall {number}"} for number in range(count)]}


def test_an_edit_says_who_how_and_what(site, user, web):
    program_of(user, name="CI").patch(f"/api/v1/racks/{site.racks.get().pk}/", {"power_kw": 7.5, "weight_kg": 300})
    event = site.events.first()
    assert (event.username, event.kind) == ("planner", "edit") and event.via.startswith("token CI (")
    assert event.summary.startswith("Changed rack 'old' (")
    assert changes_of(event) == [("old", {"power_kw": 9}, {"power_kw": 7.5, "weight_kg": 300})]
    page = web.get(event.get_absolute_url()).text
    assert "<del>9</del>" in page and "<ins>7.5</ins>" in page


def test_an_upload_is_its_users_even_in_the_worker(site, user):
    upload = service.start_upload(user, [SourceFile("halls.csv", b"name,power_kw\nNorth,150\nEast,5\n")], site)
    service.request_work(upload, applying=True)
    event = site.events.first()
    assert (event.username, event.kind) == ("planner", "import")
    assert event.summary == "Imported halls.csv: created 1 hall; changed 1 hall"
    assert changes_of(event) == [
        ("North", {"power_kw": 200}, {"power_kw": 150}),
        ("East", None, {"name": "East", "power_kw": 5}),
    ]


def test_an_approval_is_recorded_with_its_racks(scenario, user, web, monkeypatch):
    monkeypatch.setattr(execution, "solve", lambda run, question: answer(question))
    execution.execute((run := start_plan(user, scenario, time_limit=5)).pk)
    run.refresh_from_db()
    before = scenario.site.events.first().pk
    web.post(f"/runs/{run.pk}/approval/")
    events = scenario.site.events.filter(pk__gt=before)
    assert {(event.kind, event.username) for event in events} == {("approval", "planner")}
    added = [after for event in events for _, old, after in changes_of(event) if old is None and "hall" in after]
    assert len(added) == scenario.site.racks.count() - 1 > 0


def test_what_changes_nothing_leaves_no_trace(site):
    importing.apply(samples.site(), site=site)
    importing.preview(with_halls(3), site=site)
    with pytest.raises(InvalidSite):
        editing.create_records(site, "halls", [{"name": "North"}])
    assert [(event.username, event.via) for event in Event.objects.all()] == [("", "command line")]


def test_no_change_is_stored_without_its_history(site, monkeypatch):
    monkeypatch.setattr(log, "_batches", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        editing.create_records(site, "halls", [{"name": "East"}])
    assert (site.halls.count(), site.events.count()) == (2, 1)


def test_deletions_keep_what_was_there(scenario, site):
    editing.delete_records(site, "racks", [site.racks.get().pk])
    assert changes_of(site.events.first()) == [("old", samples.site()["racks"][0], None)]
    editing.delete_scenario(scenario)
    assert site.events.first().summary == "Deleted scenario 'Base'"
    assert ("b", samples.build(), None) in changes_of(site.events.first())


def test_only_the_installs_administrators_see_a_deleted_sites_history(site, web, admin_client):
    browser_of(member("ann", site, Role.ADMINISTRATOR)).post(f"/sites/{site.pk}/delete/")
    event = Event.objects.first()
    assert (event.username, event.site, event.site_name) == ("ann", None, "Paper site")
    assert [client.get(event.get_absolute_url()).status_code for client in (web, admin_client)] == [404, 200]
    assert "Paper site" in admin_client.get("/history/").text and "Paper site" not in web.get("/history/").text


def test_a_large_import_takes_few_rows_and_loses_no_record(web):
    site = importing.apply(with_halls(1200)).site
    assert Batch.objects.count() == 4
    path = site.events.get().get_absolute_url()
    with CaptureQueriesContext(connection) as queries:
        page = web.get(path, {"page": 11}).context["page"]
    assert page.paginator.count == 1201 and len(queries) < 15
    assert [change.title for change in page] == [f"Hall {number}" for number in range(499, 549)]
    assert [change.title for change in web.get(path, {"q": "LL 119"}).context["page"]] == [
        f"Hall {number}" for number in (119, *range(1190, 1200))
    ]


def test_the_history_of_one_record(site, web):
    editing.create_records(site, "halls", [{"name": "North <b>2"}])
    editing.update_records(site, "halls", {site.halls.get(name="North").pk: {"power_kw": 1}})

    def found(**query):
        return web.get(f"/sites/{site.pk}/history/", query).context["page"].paginator.count

    assert [found(), found(q="north"), found(q="North", table="halls"), found(kind="edit")] == [3, 3, 2, 2]
    assert [found(q="\0"), found(who="nobody"), found(q="North", table="racks")] == [0, 0, 0]
    assert "<b>" not in web.get(f"/sites/{site.pk}/history/").text


@pytest.mark.parametrize("stored_by_name_alone", [False, True])
def test_a_renamed_user_keeps_their_changes(site, admin_user, admin_client, stored_by_name_alone):
    def edit(user, hall):
        with acting_as(user):
            editing.create_records(site, "halls", [{"name": hall}])

    def rename(user, name):
        with acting_as(admin_user):
            return change_user(admin_user, user, replace(profile_of(user), username=name), seen=profile_of(user))

    def found(name):
        return [(event.who, event.summary) for event in admin_client.get("/history/", {"who": name}).context["page"]]

    edit(ann := member("ann", site, Role.PLANNER), "One")
    edit(rename(ann, "anna"), "Two")
    edit(member("ann", site, Role.PLANNER), "Three")
    rename(admin_user, "root")
    if stored_by_name_alone:
        Event.objects.update(user=None)
        import_module("planner.history.migrations.0003_find_users").find_users(apps, None)
    assert found("Anna") == [("anna", "Created hall 'Two'"), ("anna (then ann)", "Created hall 'One'")]
    assert found("ann") == [("ann", "Created hall 'Three'")]
    assert [who for who, _ in found("root")] == [who for who, _ in found("admin")] == ["root (then admin)"] * 2


def test_it_says_who_started_stopped_and_cancelled_a_run(scenario, site, api):
    run = api.post("/api/v1/runs/", {"scenario": scenario.pk}).json()["id"]
    bob = program_of(member("bob", site, Role.PLANNER))
    codes = [bob.post(f"/api/v1/runs/{run}/{verb}/").status_code for verb in ("stop", "stop", "cancel", "cancel")]
    assert codes == [202, 202, 200, 409]
    assert [(event.who, event.summary) for event in site.events.filter(kind="plan", link=f"/runs/{run}/")] == [
        (who, f"{verb} run {run} (Plan) of 'Base'")
        for who, verb in (("bob", "Cancelled"), ("bob", "Stopped"), ("planner", "Started"))
    ]


def span(first, last, **more):
    return {"hall": "H", "row": "A", "first": first, "last": last} | more


@pytest.mark.parametrize(
    ("pairs", "summary"),
    [
        ([(None, span(1, 20)), (None, span(1, 10, row="B"))], "created 30 positions"),
        ([(span(1, 20), None), (span(21, 21), None)], "deleted 21 positions"),
        (
            [(span(1, 9, x_m=1), span(1, 4, x_m=1)), (None, span(5, 5, blocked=True)), (None, span(6, 9))],
            "changed 1 position",
        ),
        ([(span(1, 9), span(1, 4)), (None, span(7, 12))], "created 3 positions; deleted 2 positions"),
        ([(span(1, 4), span(1, 4, row="B")), (span(5, 9), span(5, 9, row="B"))], "changed 9 positions"),
        ([(span(1, 4), span(1, 9)), (span(5, 9), None)], "regrouped positions"),
    ],
)
def test_positions_are_counted_and_not_their_runs(pairs, summary):
    assert log.summarise({"": [Change(POSITIONS, *pair) for pair in pairs]}) == summary
