"""Against a provider on loopback: discovery, the code exchange and signed ID tokens, over real HTTP."""

import json
from dataclasses import replace

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from planner.accounts import access, first_admin
from planner.accounts.users import Profile, create_user
from planner.settings.sso import provider_from
from tests.accounts.provider import CLIENT_ID, CLIENT_SECRET, Provider, base64url, new_key

pytestmark = pytest.mark.django_db

VARIABLES = {"HALLPLAN_OIDC_CLIENT_ID": CLIENT_ID, "HALLPLAN_OIDC_CLIENT_SECRET": CLIENT_SECRET}
ANN = {"email": "Ann@example.com", "email_verified": True, "preferred_username": "ann"}
FAILED = "did not succeed"


@pytest.fixture(scope="module")
def provider():
    with Provider() as running:
        yield running
        running.shutdown()


@pytest.fixture(autouse=True)
def configured(settings, provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    settings.OIDC = provider_from(VARIABLES | {"HALLPLAN_OIDC_ISSUER": provider.issuer})


def signed_in(client, address):
    """The user's name, or else what the page says."""
    page = client.get(address, follow=True)
    return page.context["user"].username or str(*page.context["messages"])


def sign_in(provider, claims=ANN, **options):
    client = Client()
    return signed_in(client, provider.authorize(client.get("/sign-in/sso/").url, claims, **options))


def expected(single_sign_on=True):
    return create_user(Profile(username="a.n.n", email="ann@example.com", single_sign_on=single_sign_on))


def test_an_expected_user_is_found_by_email_once_and_then_by_subject(provider, client):
    assert "Continue with single sign-on" in client.get("/sign-in/").text
    expected()
    assert sign_in(provider) == "a.n.n"
    assert sign_in(provider, {"email": "new@example.com"}) == "a.n.n"
    assert "There is no user" in sign_in(provider, ANN | {"sub": "2"})
    User.objects.update(is_active=False)
    assert "deactivated" in sign_in(provider)


def test_an_administrator_by_single_sign_on_closes_the_first_link(provider, settings):
    expected()
    User.objects.update(is_superuser=True)
    assert first_admin.is_needed()
    sign_in(provider)
    assert not first_admin.is_needed()
    settings.OIDC = None
    assert first_admin.is_needed()


def test_the_email_may_come_from_userinfo_about_the_same_subject(provider):
    expected()
    assert sign_in(provider, {}, userinfo=ANN | {"sub": "2"}) != "a.n.n"
    assert sign_in(provider, {}, userinfo=ANN | {"sub": "1"}) == "a.n.n"


@pytest.mark.parametrize(
    ("token", "userinfo", "admitted"),
    [
        ({"email_verified": None}, ANN, True),  # Okta
        ({"email_verified": "true"}, {}, True),  # Cognito
        ({"email_verified": None}, ANN | {"email_verified": "true"}, True),
        ({"email_verified": None}, ANN | {"email_verified": "false"}, False),
        ({"email_verified": None}, ANN | {"sub": "2"}, False),
        ({"email_verified": None}, ANN | {"email": "eve@example.com"}, False),
        ({"email_verified": False}, ANN, False),
        ({"email": None}, ANN | {"email_verified": False}, False),
        ({"email_verified": 1}, {}, False),
    ],
)
def test_the_provider_must_vouch_for_this_subjects_own_address(provider, token, userinfo, admitted):
    expected()
    said = sign_in(provider, ANN | token, userinfo={"sub": "1"} | userinfo)
    assert said == "a.n.n" if admitted else "no verified email" in said


@pytest.mark.parametrize(("verified", "single_sign_on"), [(False, True), ("false", True), (None, True), (True, False)])
def test_an_email_alone_takes_over_nobody(provider, verified, single_sign_on):
    expected(single_sign_on)
    assert "There is no user" in sign_in(provider, ANN | {"email_verified": verified})


@pytest.mark.parametrize(("new_users", "role"), [("no-role", None), ("viewer", 1), ("planner", 2)])
def test_new_users_get_the_configured_role_and_a_name_of_their_own(provider, settings, site, new_users, role):
    settings.OIDC = replace(settings.OIDC, new_users=new_users)
    User.objects.create_superuser("ann", "ann@example.com")
    assert sign_in(provider) == "ann-2"
    user = User.objects.get(username="ann-2")
    assert access.role_on(user, site.pk) == role and not user.has_usable_password()


@pytest.mark.parametrize(("wanted", "reached"), [("/runs/", "/runs/"), ("//example.com/", "/"), ("users", "/")])
def test_it_leads_on_only_within_the_install(client, provider, wanted, reached):
    expected()
    assert client.get(provider.authorize(client.get("/sign-in/sso/", {"next": wanted}).url, ANN)).url == reached


def test_a_callback_works_once_and_only_in_the_browser_that_began(client, provider):
    expected()
    callback = provider.authorize(client.get("/sign-in/sso/").url, ANN)
    assert FAILED in signed_in(Client(), callback)
    assert signed_in(client, callback) == "a.n.n"
    client.post("/sign-out/")
    assert FAILED in signed_in(client, callback)


@pytest.mark.parametrize(
    "claims",
    [{"iss": "https://id.example.com"}, {"aud": "other", "azp": CLIENT_ID}, {"exp": 1}, {"nonce": "x"}, {"sub": None}],
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(provider, claims):
    expected()
    assert FAILED in sign_in(provider, ANN | claims)


def test_a_token_needs_the_providers_signature(provider):
    def unsigned(claims):
        return ".".join(base64url(json.dumps(part).encode()) for part in ({"alg": "none"}, claims)) + "."

    expected()
    assert sign_in(provider) == "a.n.n"
    for sign in (unsigned, lambda claims: provider.sign(claims, new_key()), lambda claims: None):
        assert FAILED in sign_in(provider, sign=sign)


def test_a_denial_or_a_wrong_setting_gives_a_message(client, settings, provider):
    assert FAILED in signed_in(client, "/sign-in/sso/callback/?error=access_denied")
    settings.OIDC = replace(settings.OIDC, client_secret="wrong")
    assert FAILED in sign_in(provider)
    for path in ("nothing", "alias"):
        settings.OIDC = replace(settings.OIDC, issuer=f"{provider.issuer}/{path}")
        assert FAILED in signed_in(client, "/sign-in/sso/")


def test_it_is_off_unless_configured(client, settings):
    settings.OIDC = provider_from({})
    assert [client.get(path).status_code for path in ("/sign-in/sso/", "/sign-in/sso/callback/")] == [404, 404]


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        ({}, "needs HALLPLAN_OIDC_ISSUER"),
        ({"HALLPLAN_OIDC_ISSUER": "http://id.example.com"}, "https://"),
        ({"HALLPLAN_OIDC_ISSUER": "https://id.example.com", "HALLPLAN_OIDC_NEW_USERS": "all"}, "one of refuse"),
    ],
)
def test_a_wrong_setting_is_named(more, complaint):
    with pytest.raises(ImproperlyConfigured, match=complaint):
        provider_from(VARIABLES | more)
