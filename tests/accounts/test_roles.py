import re

import pytest
from django.contrib.auth.models import User

from inventory.files.model import SourceFile
from inventory.models import Site
from planner.accounts import access
from planner.accounts.access import Role
from planner.accounts.models import Account
from planner.imports import service
from planner.sites import importing
from tests.accounts.conftest import PASSWORD, browser_of, member, program_of
from tests.runs import samples

pytestmark = pytest.mark.django_db


def sent_form(client, path, **changes):
    form = client.get(path).context["form"]
    return {field.name: value for field in form if (value := field.value()) not in (None, False)} | changes


def test_the_higher_of_two_roles_counts(site):
    other, ann = importing.apply(samples.site()).site, member("ann", site, Role.PLANNER)
    assert [access.role_on(ann, each.pk) for each in (site, other)] == [Role.PLANNER, None]
    Account.objects.create(user=ann, role_everywhere=Role.VIEWER)
    assert [access.role_on(ann, each.pk) for each in (site, other)] == [Role.PLANNER, Role.VIEWER]
    assert list(access.holding(ann, Role.PLANNER, Site.objects.all(), "pk")) == [site]
    assert access.visible(ann, Site.objects.all(), "pk").count() == 2


def test_whoever_creates_a_site_administers_it_and_nobody_else_sees_it(site):
    ann, bob = member("ann", site, Role.ADMINISTRATOR), member("bob", site, Role.PLANNER)
    assert program_of(ann).post("/api/v1/imports/", samples.site()).status_code == 403
    Account.objects.create(user=ann, may_create_sites=True)
    new = program_of(ann).post("/api/v1/imports/", samples.site()).json()["site"]
    assert (access.role_on(ann, new), access.role_on(bob, new)) == (Role.ADMINISTRATOR, None)


def test_a_list_that_spans_sites_needs_the_role_on_each(site):
    other, ann = importing.apply(samples.site()).site, member("ann", site, Role.PLANNER)
    other.memberships.create(user=ann, role=Role.VIEWER)
    changes = [{"id": each.racks.get().pk, "power_kw": 1} for each in (site, other)]
    assert program_of(ann).patch("/api/v1/racks/", changes).status_code == 403
    assert site.racks.get().power_kw == 9


def test_an_import_that_outlives_its_role_changes_nothing(site):
    ann = member("ann", site, Role.PLANNER)
    upload = service.start_upload(ann, [SourceFile("halls.csv", b"name,power_kw\nEast,5\n")], site)
    ann.memberships.update(role=Role.VIEWER)
    service.request_work(upload, applying=True)
    upload.refresh_from_db()
    assert (upload.state, site.halls.count()) == ("failed", 2)
    assert "needs the planner role" in upload.message


def test_an_administrator_gives_changes_and_takes_roles(site):
    client, bob = browser_of(member("ann", site, Role.ADMINISTRATOR)), User.objects.create_user("bob")
    path = f"/sites/{site.pk}/members/"
    for fields, role in (({"role": 1}, Role.VIEWER), ({"role": 2}, Role.PLANNER), ({"role": 2, "remove": ""}, None)):
        client.post(path, {"username": "Bob"} | fields)
        assert access.role_on(bob, site.pk) == role
    assert "no user of this name" in client.post(path, {"username": "eve", "role": 1}).text
    assert [event.summary for event in site.events.filter(kind="access", username="ann")] == [
        "Removed bob from the members",
        "Gave bob the planner role",
        "Gave bob the viewer role",
    ]


def test_the_only_administrator_of_a_site_cannot_leave_it(site):
    ann, path = member("ann", site, Role.ADMINISTRATOR), f"/sites/{site.pk}/members/"
    client, leaving = browser_of(ann), {"username": "ann", "role": 3, "remove": ""}
    assert "only administrator" in client.post(path, leaving, follow=True).text
    member("bob", site, Role.ADMINISTRATOR)
    assert client.post(path, leaving).url == "/"
    assert access.role_on(ann, site.pk) is None


def test_a_new_user_signs_in_and_has_only_what_was_given(admin_client, client, site):
    fields = {"username": "ann", "password": PASSWORD, "is_active": "on"}
    assert "too short" in admin_client.post("/users/new/", fields | {"password": "x"}).text
    assert admin_client.post("/users/new/", fields).status_code == 302
    assert "Another user has this name" in admin_client.post("/users/new/", fields | {"username": "ANN"}).text
    assert client.login(username="ann", password=PASSWORD)
    assert site.name not in client.get("/").text
    assert PASSWORD not in admin_client.get("/history/").text


@pytest.mark.parametrize("change", [{"is_active": ""}, {"password": "another long password"}])
def test_deactivation_or_a_new_password_ends_sessions(admin_client, site, change):
    ann = member("ann", site, Role.VIEWER)
    client, path = browser_of(ann), f"/users/{ann.pk}/"
    assert admin_client.post(path, sent_form(admin_client, path, **change)).status_code == 302
    assert client.get("/").url.startswith("/sign-in/")


@pytest.mark.parametrize("change", [{"is_active": ""}, {"is_superuser": ""}])
def test_an_administrator_cannot_lock_themselves_out(admin_client, admin_user, change):
    path = f"/users/{admin_user.pk}/"
    assert "yourself" in admin_client.post(path, sent_form(admin_client, path, **change)).text
    assert admin_client.get("/users/").status_code == 200


def test_a_stale_form_does_not_reactivate_a_user(admin_client, user):
    path = f"/users/{user.pk}/"
    stale = sent_form(admin_client, path, email="p@example.com")
    admin_client.post(path, sent_form(admin_client, path, is_active=""))
    assert admin_client.post(path, stale).status_code == 409
    assert not User.objects.get(pk=user.pk).is_active


def test_a_viewer_reads_a_scenario_in_a_form_that_is_switched_off(site, scenario):
    page = browser_of(member("ann", site, Role.VIEWER)).get(f"/scenarios/{scenario.pk}/").text
    assert re.search("<fieldset[^>]* disabled>", page) and "Save and optimize" not in page


def test_a_members_page_that_is_out_of_date_changes_nothing(site):
    client, bob = browser_of(member("ann", site, Role.ADMINISTRATOR)), member("bob", site, Role.PLANNER)
    path = f"/sites/{site.pk}/members/"

    def row():
        seen = re.search(r'value="bob">\s*<input type="hidden" name="seen" value="(.+?)"', client.get(path).text)[1]
        return {"username": "bob", "seen": seen, "role": 3}

    def refused(fields):
        return "out of date" in client.post(path, fields, follow=True).text

    stale = row()
    assert not refused(row() | {"role": 1})
    assert refused(stale) and refused(stale | {"remove": ""}) and access.role_on(bob, site.pk) == Role.VIEWER
    assert not refused(row() | {"remove": ""})
    assert refused(stale) and access.role_on(bob, site.pk) is None

    User.objects.filter(pk=bob.pk).update(username="robert")
    assert refused(stale)
    namesake = member("bob", site, Role.PLANNER)
    assert refused(stale) and access.role_on(namesake, site.pk) == Role.PLANNER


def test_a_users_page_that_is_out_of_date_gives_nothing_back(admin_client):
    bob = User.objects.create_superuser("bob")
    path = f"/users/{bob.pk}/"
    seen = admin_client.get(path).context["form"]["seen"].value()
    User.objects.filter(pk=bob.pk).update(is_superuser=False, is_active=False)
    stale = {"username": "bob", "is_superuser": "on", "is_active": "on", "seen": seen}
    assert admin_client.post(path, stale).status_code == 409
    bob.refresh_from_db()
    assert (bob.is_superuser, bob.is_active) == (False, False)
