from datetime import timedelta

import pytest
from django.utils import timezone

from planner.accounts.models import Token
from planner.accounts.tokens import issue_token
from planner.history.models import Event
from tests.accounts.conftest import program_with

pytestmark = pytest.mark.django_db


def test_a_token_keeps_the_limits_that_it_was_made_with(web, site):
    secret = web.post("/account/", {"new_token": "", "name": "Grafana", "days": 30, "read_only": "on"}).context[
        "secret"
    ]
    program = program_with(secret)
    assert (Token.objects.get().expires - timezone.now()).days == 29
    assert program.get(f"/api/v1/sites/{site.pk}/site.json").status_code == 200
    refused = program.patch(f"/api/v1/sites/{site.pk}/", {"name": "Other"})
    assert (refused.status_code, refused.json()["code"]) == (403, "read_only")
    Token.objects.update(expires=timezone.now() - timedelta(seconds=1))
    expired = program.get("/api/v1/sites/")
    assert expired.status_code == 401 and "expired" in expired.json()["detail"]
    assert "Expired" in web.get("/account/").text


def test_a_token_opens_no_page_and_so_cannot_make_another(user):
    program = program_with(issue_token(user, read_only=True))
    assert program.post("/account/", {"new_token": ""}, format="multipart").url.startswith("/sign-in/")
    assert Token.objects.count() == 1


def test_an_administrator_revokes_the_token_of_another(admin_client, user):
    secret = issue_token(user, name="CI")
    admin_client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert program_with(secret).get("/api/v1/sites/").status_code == 401
    event = Event.objects.first()
    assert (event.username, event.summary) == ("admin", f"Revoked the token CI (…{secret[-4:]}) of planner")
