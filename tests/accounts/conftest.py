import pytest
from django.contrib.auth.models import User
from django.test import Client
from rest_framework.test import APIClient

from planner.accounts.tokens import issue_token
from planner.sites import importing
from tests.runs import samples

PASSWORD = "three feeds make two"


def member(name, site, role):
    user = User.objects.create_user(name, password=PASSWORD)
    site.memberships.create(user=user, role=role)
    return user


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def program_with(secret):
    return APIClient(headers={"Authorization": f"Token {secret}"})


def program_of(user, **limits):
    return program_with(issue_token(user, **limits))


@pytest.fixture
def scenario(db):
    return importing.apply(samples.site()).scenario


@pytest.fixture
def site(scenario):
    return scenario.site
