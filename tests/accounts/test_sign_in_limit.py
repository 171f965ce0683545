import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from planner.accounts.models import SignInAttempt
from planner.accounts.sign_in_limit import WINDOW
from tests.accounts.conftest import PASSWORD, browser_of


@pytest.fixture(autouse=True)
def ann(db):
    return User.objects.create_user("ann", password=PASSWORD)


def sign_in(password, name="ann", address="192.0.2.1", **headers):
    return Client().post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address, headers=headers)


def statuses(count, *arguments, **options):
    return [sign_in(*arguments, **options).status_code for _ in range(count)]


@pytest.mark.parametrize("name", ["ann", "nobody"])
def test_five_wrong_passwords_stop_even_the_right_one(name):
    assert statuses(6, "wrong", name) == [200] * 5 + [429]
    refused = sign_in(PASSWORD, name, X_Forwarded_For="192.0.2.9")
    assert refused.status_code == 429 and "Try again in 15 minutes" in refused.text
    assert 800 < int(refused["Retry-After"]) <= 900
    assert name not in str(list(SignInAttempt.objects.values()))


def test_the_limit_passes_and_spares_other_addresses():
    statuses(8, "wrong")
    assert sign_in(PASSWORD, address="192.0.2.2").status_code == 302
    SignInAttempt.objects.update(time=F("time") - WINDOW)
    assert sign_in(PASSWORD).status_code == 302


def test_signing_in_forgives_only_ones_own_mistakes():
    statuses(4, "wrong")
    statuses(5, "wrong", "bob")
    assert sign_in(PASSWORD).status_code == 302
    assert (statuses(5, "wrong"), statuses(1, "wrong", "bob")) == ([200] * 5, [429])


def test_one_network_cannot_try_many_names():
    answers = [sign_in("wrong", f"user{number}", f"2001:db8::{number}").status_code for number in range(31)]
    assert answers == [200] * 30 + [429]


def test_many_addresses_cannot_try_one_name():
    answers = [sign_in("wrong", address=f"192.0.2.{number}").status_code for number in range(101)]
    assert answers == [200] * 100 + [429]


def test_an_open_session_cannot_guess_the_password_either(ann):
    client, new = browser_of(ann), {"new_password1": "another long one", "new_password2": "another long one"}
    for _ in range(5):
        client.post("/account/", new | {"old_password": "wrong"})
    assert "too many wrong passwords" in client.post("/account/", new | {"old_password": PASSWORD}).text
