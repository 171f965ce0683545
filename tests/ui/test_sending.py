"""A form acts once, and outlasts an expired session."""

import re

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from planner.operations.submissions import receipts
from planner.operations.submissions.models import Receipt
from planner.runs.models import Run
from planner.sites import importing
from tests.editors.browsing import form_in
from tests.runs import samples

PASSWORD = "a long way round"


@pytest.fixture
def scenario(db):
    return importing.apply(samples.site()).scenario


def stamp_from(web):
    return {name: value for name, value in form_in(web.get("/"), "form-key").items() if name.startswith("form-")}


def sign_in_after(web, user, response):
    user.set_password(PASSWORD)
    user.save()
    form = form_in(web.get(response.url), "password") | {"username": user.username, "password": PASSWORD}
    return web.post(response.url, form, follow=True)


def test_a_button_pressed_twice_acts_once_and_a_new_page_acts_again(web, scenario):
    url, form = f"/scenarios/{scenario.pk}/optimize/", stamp_from(web) | {"time_limit": 5}
    first, second = web.post(url, form), web.post(url, form)
    assert first.url == second.url == Run.objects.get().get_absolute_url()
    web.post(url, form | {"time_limit": 6})
    web.post(url, form | stamp_from(web))
    assert Run.objects.count() == 3


@pytest.mark.parametrize("first_arrived", [True, False])
def test_the_second_answer_brings_the_message_once(web, scenario, first_arrived):
    url, form = f"/scenarios/{scenario.pk}/clone/", stamp_from(web)
    web.post(url, form)
    if not first_arrived:
        del web.cookies["messages"]
    assert web.post(url, form, follow=True).text.count("This is a copy of") == 1
    assert scenario.site.scenarios.count() == 2


def test_a_reload_shows_the_same_token_which_is_not_stored(web, user):
    form = stamp_from(web) | {"new_token": "", "name": "script"}
    first, second = (re.search("<code>([0-9a-f]{40})<", web.post("/account/", form).text)[1] for _ in range(2))
    assert first == second
    assert user.tokens.count() == 1
    kept = bytes(Receipt.objects.get().answer)
    assert kept.startswith(b"gAAAA")  # Fernet's mark.
    assert first.encode() not in kept


def test_an_answer_is_its_sender_s_alone(web, admin_user):
    form, other = stamp_from(web) | {"new_token": ""}, Client()
    other.force_login(admin_user)
    web.post("/account/", form)
    other.post("/account/", form)
    assert admin_user.tokens.count() == 1


def test_a_refusal_is_judged_afresh(web, scenario):
    web.post(f"/scenarios/{scenario.pk}/optimize/", stamp_from(web) | {"time_limit": -1})
    assert not Receipt.objects.exists()


def test_a_second_sending_does_not_act_while_the_first_is_unanswered(web, scenario, monkeypatch):
    url, form = f"/scenarios/{scenario.pk}/clone/", stamp_from(web)
    web.post(url, form)
    Receipt.objects.update(answer=None)
    monkeypatch.setattr(receipts, "PATIENCE_SECONDS", 0)
    assert web.post(url, form).status_code == 503
    assert scenario.site.scenarios.count() == 2


def test_htmx_forms_act_once_and_previews_every_time(web, scenario):
    url, form = f"/scenarios/{scenario.pk}/clone/", stamp_from(web)
    for headers, count in (({"X-Form-Key": "k"}, 2), ({}, 4)):
        for _ in range(2):
            web.post(url, form, headers={"HX-Request": "true"} | headers)
        assert scenario.site.scenarios.count() == count


def test_typed_input_outlasts_the_session(web, user, scenario):
    url = f"/sites/{scenario.site_id}/inventory/settings/"
    web.post("/account/units/", {"system": "us"})
    form = form_in(web.get(url)) | {"description": 'Typed "at length"', "altitude_m": "5000"}
    Session.objects.all().delete()
    offer = sign_in_after(web, user, web.post(url, form))
    assert f'action="{url}"' in offer.text
    web.post(url, form_in(offer))
    scenario.site.refresh_from_db()
    assert (scenario.site.description, scenario.site.altitude_m) == ('Typed "at length"', 1524)


def test_secrets_and_files_are_asked_for_again(web, user):
    secret = dict.fromkeys(("old_password", "new_password1", "token"), "hush-hush")
    form = (
        stamp_from(web)
        | secret
        | {"jobs-0-tokens_billions": "kept", "files": SimpleUploadedFile("a.csv", b"hush-hush")}
    )
    Session.objects.all().delete()
    response = web.post("/account/", form)
    held = str(Session.objects.get().get_decoded())
    assert "kept" in held
    assert "hush" not in held
    offer = sign_in_after(web, user, response).text
    assert (offer.count('type="password"'), offer.count('type="file"')) == (3, 1)


def test_no_way_back_ends_on_a_button_s_address(web, user, scenario):
    url, site = f"/scenarios/{scenario.pk}/optimize/", f"/sites/{scenario.site_id}/"
    assert web.get(url, headers={"Accept": "text/html"}).url == f"/scenarios/{scenario.pk}/"
    Session.objects.all().delete()
    assert web.post("/sign-out/").url == "/sign-in/"
    polled = web.get(site, headers={"HX-Request": "true", "HX-Current-URL": f"http://testserver{site}"})
    assert polled.headers["HX-Redirect"] == f"/sign-in/?next={site.replace('/', '%2F')}"
    landed = sign_in_after(web, user, web.post(url, headers={"Referer": f"http://testserver{site}"}))
    assert (landed.status_code, landed.request["PATH_INFO"]) == (200, site)


def test_switching_units_leaves_a_refusal_standing(web, scenario):
    refused = web.post(f"/scenarios/{scenario.pk}/what-if/", {"limit": "row_max_kg"})
    assert web.post("/account/units/", form_in(refused, "stay") | {"system": "us"}).status_code == 204
    assert "Weight limit of row (lb)" in web.get(f"/scenarios/{scenario.pk}/what-if/").text
