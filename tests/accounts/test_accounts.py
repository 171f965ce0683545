import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from planner.accounts import access, first_admin
from planner.accounts.models import Token
from planner.accounts.tokens import issue_token

pytestmark = pytest.mark.django_db

PASSWORD = "three feeds make two"


def status_with(token):
    return APIClient(headers={"Authorization": f"Token {token}"}).get("/api/v1/runs/").status_code


def sign_up(client, link, name="ada"):
    return client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def test_a_poll_after_signing_out_goes_to_the_sign_in_page(client):
    assert client.get("/runs/1/progress/", headers={"HX-Request": "true"}).headers["HX-Redirect"] == "/sign-in/"


def test_the_link_creates_one_administrator(client):
    link = first_admin.link_path()
    assert sign_up(client, link).url == "/"
    assert sign_up(client, link, "eve").url == "/sign-in/"
    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", True)]


def test_a_wrong_link_creates_nobody(client):
    sign_up(client, "/welcome/0123/")
    assert not User.objects.exists()


def test_an_administrator_made_for_a_token_can_get_a_password(client):
    token = issue_token(User.objects.create_superuser("ada"))
    sign_up(client, first_admin.link_path())
    assert User.objects.get().check_password(PASSWORD)
    assert status_with(token) == 200


def test_the_link_takes_over_no_other_user(client, user):
    assert b"already exists" in sign_up(client, first_admin.link_path(), user.username).content


def test_a_token_is_shown_once_stored_hashed_and_revocable(web):
    secret = web.post("/account/", {"new_token": ""}).context["secret"]
    assert secret not in str(Token.objects.values()[0]) + web.get("/account/").text
    assert (status_with(secret), status_with(Token.objects.get().digest)) == (200, 401)
    web.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert status_with(secret) == 401


def test_nobody_revokes_the_token_of_another(web, admin_user):
    secret = issue_token(admin_user)
    web.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert status_with(secret) == 200


def test_a_deactivated_user_has_no_access(user):
    secret = issue_token(user)
    User.objects.update(is_active=False)
    assert status_with(secret) == 401


def test_a_user_changes_their_password(admin_client, admin_user):
    admin_client.post("/account/", {"old_password": "password", "new_password1": PASSWORD, "new_password2": PASSWORD})
    admin_user.refresh_from_db()
    assert admin_user.check_password(PASSWORD)
    assert admin_client.get("/account/").status_code == 200


def test_only_superusers_administer(user, admin_user):
    assert [access.allowed(user, role) for role in access.Role] == [True, True, False]
    assert access.allowed(admin_user, access.Role.ADMINISTRATOR)
